import re

import pandas as pd

from tests.forecasting.journeys import dataset, noise, wander, with_gaps

HOSTILE = ("<b>x</b>", "![](x)", "=1+1")
WHEN = re.compile(r"\w{3} \d\d \w{3} \d{4}, \d\d:\d\d →")


def test_the_town_follower_gains_and_the_origin_can_be_moved(dashboard):
    dashboard.open("Forecast").select("Individual", "T22")
    assert "Adding the past of T01 helps: error −" in dashboard.answer
    assert "T01 ranks 1 of 39" in dashboard.text
    assert (dashboard.charts, dashboard.maps) == (2, 1)

    before = WHEN.search(dashboard.text)[0]
    dashboard.page.get_by_role("slider").focus()
    dashboard.page.keyboard.press("ArrowRight")
    assert WHEN.search(dashboard.settle().text)[0] != before

    dashboard.click("End of the data")
    assert "What happened next was not recorded" in dashboard.text
    assert "80% region" in dashboard.text
    assert "Nonlinear, scored on" in dashboard.click("Nonlinear").text
    assert "Auto" not in dashboard.click("Error against horizon").text.split("afresh")[1]
    assert dashboard.charts == 3


def test_the_address_restores_the_very_forecast(dashboard):
    dashboard.open("Forecast", "Harbor").select("Horizon", "10 min")
    dashboard.page.get_by_role("slider").focus()
    dashboard.page.keyboard.press("ArrowRight")
    seen = dashboard.settle().answer, WHEN.search(dashboard.text)[0]
    dashboard.page.reload()
    dashboard.page.get_by_role("slider").wait_for()
    assert (dashboard.settle().answer, WHEN.search(dashboard.text)[0]) == seen
    assert seen[0].startswith("10 min ahead")


def test_the_harbor_works_and_data_without_positions_says_so(dashboard):
    assert "ahead, the forecast alone misses" in dashboard.open("Forecast", "Harbor").answer
    assert "Forecasts need position fixes" in dashboard.open("Forecast", "Campus").text


def test_gap_filling_with_hostile_ids_on_the_antimeridian(dashboard, tmp_path):
    herd = wander(700, 0)
    paths = [herd + noise(700, 40, 1), herd + noise(700, 40, 2), wander(700, 3)]
    paths[0] = with_gaps(paths[0], (300, 330))
    fixes = dataset(dict(zip(HOSTILE, paths, strict=True)), centre=(0, 180)).fixes
    fixes.to_csv(tmp_path / "herd.csv", index=False)
    dashboard.open().upload(tmp_path / "herd.csv").go("Forecast").select("Individual", HOSTILE[0])

    dashboard.click("More").click("Partner still reporting (gap filling)")
    dashboard.page.keyboard.press("Escape")
    assert "Gap filling from ![](x) helps" in dashboard.answer
    assert "Gap filling from" in dashboard.go("Data").go("Forecast").answer
    assert "Auto + live ![](x)" in dashboard.page.locator(".legendtext").all_text_contents()
    dashboard.click("Gap filling")
    assert "<b>x</b> has 1 gap during which ![](x) reported" in dashboard.text
    assert dashboard.click("Fill these gaps").maps == 2
    assert dashboard.page.get_by_test_id("stMain").locator("img[src$='x']").count() == 0
    with dashboard.page.expect_download() as download:
        dashboard.click("All estimates")
    estimates = pd.read_csv(download.value.path())
    assert len(estimates) == 28
    assert (estimates["lon"].abs() > 179.8).all()
