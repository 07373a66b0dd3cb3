from datetime import datetime, timedelta

import pytest

HOSTILE = ["![](x)", "<b>x</b>", "=1+1"]


def visits_file(folder, rows):
    """Rows of (user, place, day, first hour, last hour)."""
    lines = ["user,place,start,end"]
    for user, place, day, *hours in rows:
        start, end = (datetime(2024, 1, 1) + timedelta(day, hours=hour) for hour in hours)
        lines.append(f"{user},{place},{start},{end}")
    path = folder / "visits.csv"
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("sample", ["Town", "Campus", "City calls", "Harbor"])
def test_both_pages_open_on_a_result(dashboard, sample):
    dashboard.open("encounters", sample)
    assert "individuals met" in dashboard.answer
    assert dashboard.charts + dashboard.maps == 5
    assert "is likeliest at" in dashboard.go("Predictor").answer
    assert "Weight of weekday" in dashboard.text


def test_from_the_network_to_one_person_and_one_pair(dashboard):
    dashboard.open("encounters", "Town")
    dashboard.page.locator(".scatterlayer .point").first.click(force=True)
    person, _, rest = dashboard.settle().answer.partition(" met ")
    closest = rest.removesuffix(".").split()[-1]
    assert dashboard.click("One pair").answer.startswith(f"{person} and {closest} met")
    assert "moved together" in dashboard.click("Moving together").answer
    assert dashboard.maps == 1


def test_a_threshold_shows_its_effect_and_holds_on_the_next_page(dashboard):
    before = dashboard.open("encounters", "Campus").answer
    dashboard.click("Thresholds").enter("Shortest visit (min)", 60)
    assert dashboard.answer != before
    assert dashboard.page.get_by_text("against the defaults").is_visible()
    dashboard.page.keyboard.press("Escape")
    dashboard.go("Predictor").click("Settings")
    assert dashboard.page.get_by_label("Shortest visit (min)").input_value() == "60"


def test_ids_stay_text_and_a_stray_date_does_no_harm(dashboard, tmp_path):
    days = [*range(12), 11_000]
    rows = [(user, "<i>hall</i>", day, 9, 10) for user in HOSTILE for day in days]
    dashboard.open().upload(visits_file(tmp_path, rows)).go("Encounters")
    assert "![](x) and <b>x</b> were together longest" in dashboard.answer
    assert "<i>hall</i>" in dashboard.page.locator(".ytick").all_text_contents()
    with dashboard.page.expect_download() as download:
        dashboard.click("All encounters")
    assert ",'=1+1," in download.value.path().read_text()
    assert "at <i>hall</i>" in dashboard.click("One individual").answer
    assert "at <i>hall</i>" in dashboard.click("One pair").answer
    assert "at <i>hall</i>" in dashboard.go("Predictor").answer
    assert "Auto names the place 100%" in dashboard.click("How well it predicts").text
    assert dashboard.page.get_by_test_id("stMain").locator("img, b, i").count() == 0


def test_both_pages_say_when_nobody_meets(dashboard, tmp_path):
    dashboard.open().upload(visits_file(tmp_path, [("a", "X", 0, 9, 10), ("b", "X", 0, 10, 11)]))
    for page in ("Encounters", "Predictor"):
        assert "Nobody ever meets" in dashboard.go(page).text
    assert "meets someone" in dashboard.click("Try it on the Campus sample").answer
