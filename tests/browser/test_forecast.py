import json
import re

from tests.forecasting.journeys import dataset, errands, noise

HOSTILE = ("<b>x</b>", "![](x)", "=1+1")
WHEN = re.compile(r"\d\d \w{3} \d{4}, \d\d:\d\d to \d\d:\d\d")


def test_the_town_follower_gains_and_a_replayed_forecast_survives_a_reload(dashboard):
    dashboard.open("Forecast").select("Individual", "T22")
    assert "after the last fix, T22" in dashboard.answer
    assert "Adding the past of T01 helps: error −" in dashboard.text
    assert "T01 ranks 1 of 39" in dashboard.text

    before = WHEN.search(dashboard.click("Replay the test period").text)[0]
    assert (dashboard.charts, dashboard.maps) == (2, 1)
    dashboard.page.get_by_role("slider").focus()
    dashboard.page.keyboard.press("ArrowRight")
    moved = WHEN.search(dashboard.settle().text)[0]
    assert moved != before
    dashboard.page.reload()
    dashboard.page.get_by_role("slider").wait_for()
    assert WHEN.search(dashboard.settle().text)[0] == moved


def test_a_region_on_the_antimeridian_is_saved_and_ids_stay_text(dashboard, tmp_path):
    leader = errands(901, 0)
    paths = [leader[:-1] + noise(900, 10, 1), leader[1:], errands(900, 3)]
    centred = {name: path - paths[0][-1] for name, path in zip(HOSTILE, paths, strict=True)}
    dataset(centred, centre=(0, 180)).fixes.to_csv(tmp_path / "herd.csv", index=False)
    dashboard.open().upload(tmp_path / "herd.csv").go("Location forecast")

    assert "![](x) ranks 1 of 2" in dashboard.select("Individual", HOSTILE[0]).text
    assert dashboard.page.get_by_test_id("stMain").locator("img[src$='x']").count() == 0
    features = json.loads(dashboard.download("GeoJSON"))["features"]
    [region] = [each for each in features if each["properties"]["layer"] == "80% region"]
    outlines = [part[0] for part in region["geometry"]["coordinates"]]
    assert region["properties"]["user"] == HOSTILE[0]
    assert all(abs(lon) > 179.9 for outline in outlines for lon, _ in outline)
