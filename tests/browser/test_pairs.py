import re

import numpy as np

from tests.pairs.people import commuter, hourly_fixes

HOSTILE = ("<b>x</b>", "![](x)", "=1+1")


def picked(dashboard, label):
    return dashboard.page.get_by_role("combobox", name=label).first.input_value()


def test_the_town_opens_on_its_ties_and_names_a_leader(dashboard):
    dashboard.open("Pairs")
    assert re.search(r"within 100 m of each other for \d+%.* of 780 pairs move", dashboard.answer)
    assert "15 of 15 known ties" in dashboard.text
    assert (dashboard.charts, dashboard.maps) == (5, 1)
    assert "T01 leads by about 30 min" in dashboard.select("Individual", "T22").text
    assert "raw mutual information" in dashboard.click("Raw MI").answer


def test_a_ticked_row_sets_the_pair_and_one_click_forecasts_it(dashboard):
    dashboard.open("Pairs")
    first = picked(dashboard, "Individual"), picked(dashboard, "Partner")
    dashboard.page.get_by_test_id("stDataFrame").click(position={"x": 18, "y": 84})
    dashboard.settle()
    second = picked(dashboard, "Individual"), picked(dashboard, "Partner")
    assert second != first
    dashboard.click("Forecast this pair")
    dashboard.page.get_by_role("heading", name="Location forecast", level=1).wait_for()
    assert picked(dashboard.settle(), "Individual") == second[0]
    assert second[1] in dashboard.text


def test_choosing_someone_else_clears_the_tick(dashboard):
    table = dashboard.open("Pairs").page.get_by_test_id("stDataFrame")
    table.click(position={"x": 18, "y": 84})
    ticked = picked(dashboard.settle(), "Individual")
    assert picked(dashboard.select("Individual", "T07"), "Individual") == "T07"
    table.click(position={"x": 18, "y": 84})  # would untick a row that was still ticked
    assert picked(dashboard.settle(), "Individual") == ticked


def test_a_tick_that_the_page_sets_does_not_swap_the_pair(dashboard):
    dashboard.open("Pairs").select("Individual", "T22")
    for tab in ("Where they spend time", "Who leads"):
        assert picked(dashboard.click(tab), "Individual") == "T22"


def test_symbolic_places_work_with_and_without_coordinates(dashboard):
    assert "Time together, day by day" in dashboard.open("Pairs", "Campus").text
    assert dashboard.open("Pairs", "City calls").click("Where they spend time").maps == 2


def test_phone_numbers_stay_distinguishable(dashboard, tmp_path):
    rng, numbers = np.random.default_rng(0), [f"39333123456789{last}" for last in range(3)]
    hourly_fixes({user: commuter(21, rng) for user in numbers}).to_csv(tmp_path / "phones.csv")
    dashboard.open().upload(tmp_path / "phones.csv").go("Pairs")
    for axis in "xy":
        assert set(numbers) <= set(dashboard.page.locator(f".{axis}tick text").all_text_contents())


def test_hostile_ids_stay_text(dashboard, tmp_path):
    rng = np.random.default_rng(0)
    fixes = hourly_fixes({user: commuter(21, rng) for user in HOSTILE}, lon=180.0)
    fixes.assign(lat=fixes["lat"] + rng.normal(0, 1e-4, len(fixes))).to_csv(tmp_path / "ids.csv")
    dashboard.open().upload(tmp_path / "ids.csv").go("Pairs")
    assert sum(user in dashboard.answer for user in HOSTILE) == 2
    assert set(HOSTILE) <= set(dashboard.page.locator(".ytick text").all_text_contents())
    assert dashboard.page.get_by_test_id("stMain").locator("img[src$='x']").count() == 0
    with dashboard.page.expect_download() as download:
        dashboard.click("CSV")
    assert "'=1+1" in download.value.path().read_text()
