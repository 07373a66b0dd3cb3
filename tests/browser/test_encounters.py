from datetime import datetime, timedelta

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


def test_from_the_network_to_one_individual_a_pair_and_a_named_place(dashboard):
    dashboard.open("encounters", "Town")
    assert dashboard.download("GraphML").count(b"<node ") == 40
    dashboard.page.locator(".scatterlayer .point").first.click(force=True)
    person, _, rest = dashboard.settle().answer.partition(" met ")
    closest = rest.removesuffix(".").split()[-1]
    assert dashboard.click("One pair").answer.startswith(f"{person} and {closest} had")
    place = dashboard.answer.removesuffix(".").split()[-1]
    dashboard.select("Name a place", place).enter(f"Name for {place}", "Home")
    assert dashboard.answer.endswith("at Home.")
    assert "Home leads" in dashboard.click("Exposure").answer
    assert "moved together" in dashboard.click("Moving together").answer


def test_a_threshold_shows_its_effect_and_holds_on_the_next_page(dashboard):
    before = dashboard.open("encounters", "Campus").answer
    dashboard.click("Settings").enter("Shortest visit (min)", 60)
    assert dashboard.answer != before
    assert dashboard.page.get_by_text("against the defaults").is_visible()
    dashboard.page.keyboard.press("Escape")
    dashboard.go("Encounter predictor").click("Settings")
    assert dashboard.page.get_by_label("Shortest visit (min)").input_value() == "60"


def test_ids_stay_text_and_a_stray_date_does_no_harm(dashboard, tmp_path):
    days = [*range(12), 11_000]
    stays = zip(HOSTILE, (11, 11, 10), strict=True)
    rows = [(user, "<i>hall</i>", day, 9, leaves) for user, leaves in stays for day in days]
    dashboard.open().upload(visits_file(tmp_path, rows)).go("Encounters")
    assert "![](x) and <b>x</b> were together longest" in dashboard.answer
    assert "<i>hall</i>" in dashboard.page.locator(".ytick").all_text_contents()
    assert b",'=1+1," in dashboard.download("All encounters")
    for view in ("One individual", "One pair", "Exposure"):
        assert "<i>hall</i>" in dashboard.click(view).answer
        assert dashboard.page.get_by_test_id("stMain").locator("img, b, i").count() == 0
