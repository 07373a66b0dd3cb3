"""The whole path through the dashboard, and the frame around its pages."""

from pathlib import Path

import pytest

from tests.browser.dashboard import Dashboard, serve

PAGES = [
    "Trajectories",
    "Dynamics",
    "Pairs",
    "Location forecast",
    "Encounters",
    "Encounter predictor",
]
NEED_FIXES = {"Dynamics", "Location forecast"}


@pytest.mark.parametrize(
    ("sample", "has_fixes"),
    [("Town", True), ("Harbor", True), ("Campus", False), ("City calls", False)],
)
def test_each_page_answers_or_offers_a_sample_that_can(dashboard, sample, has_fixes):
    assert dashboard.open(sample=sample).answer.startswith(sample)
    for page in PAGES:
        dashboard.go(page)
        if has_fixes or page not in NEED_FIXES:
            assert dashboard.answer.endswith("."), page
            assert dashboard.charts or dashboard.maps, page
        else:
            assert "Try it on the Town sample" in dashboard.text


def test_the_first_screen_shows_the_town_labelled_as_synthetic(dashboard):
    assert dashboard.open().answer.startswith("Town (synthetic) holds")
    assert dashboard.maps == 1


def test_a_deep_link_on_a_fresh_server_gets_the_whole_app(browser):
    with serve() as address:
        visitor = Dashboard(browser, address).open("Trajectories", "Campus")
        assert visitor.answer.startswith("S")
        assert visitor.go("Data").answer.startswith("Campus")
        visitor.close()


def test_the_person_carries_across_pages(dashboard):
    dashboard.open("Trajectories").select("Individual", "T07")
    assert "T07" in dashboard.go("Dynamics").answer
    assert dashboard.go("Trajectories").answer.startswith("T07")


def test_the_filter_holds_on_every_page(dashboard):
    dashboard.open().click("Filter").select("Individuals", "T03")
    dashboard.page.keyboard.press("Escape")
    assert "of 1 individual," in dashboard.answer
    assert dashboard.go("Trajectories").answer.startswith("T03")
    assert "two" in dashboard.go("Pairs").text.lower()


def test_a_stay_threshold_changes_the_places(dashboard):
    before = dashboard.open("Trajectories").answer
    assert dashboard.click("Settings").enter("Shortest stay (min)", 240).answer != before


def test_without_the_base_map_nothing_leaves_the_machine(dashboard):
    dashboard.open(sample="Campus").click("Base map").click("Town")
    assert dashboard.maps == 1
    assert dashboard.outside_requests == []


def test_a_tables_own_download_holds_no_formula(dashboard, tmp_path):
    (tmp_path / "id.csv").write_text("user,time,lat,lon\n=1+1,2024-03-01T10:00Z,48.1,11.5\n")
    page = dashboard.page
    page.add_init_script("delete window.showSaveFilePicker")  # so that it is a plain download
    dashboard.open().upload(tmp_path / "id.csv")
    page.get_by_test_id("stDataFrame").first.hover()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").first.click()
    assert "\n\u2060=1+1," in download.value.path().read_text(encoding="utf-8")


def test_ids_stay_text_on_every_page_and_in_downloads(dashboard, tmp_path):
    from mobviz import synthetic

    fixes = synthetic.town(people=7, weeks=2).data.fixes
    ids = ["![](x)", "<b>x</b>", "=1+1", ":red[x]", "$x$", "<img src=x>", "@@=x"]
    fixes.assign(user=fixes["user"].cat.rename_categories(ids)).to_csv(
        tmp_path / "ids.csv", index=False
    )
    dashboard.open().upload(tmp_path / "ids.csv").go("Trajectories").select("Individual", "![](x)")
    assert dashboard.answer.startswith("![](x) ")
    with dashboard.page.expect_download() as download:
        dashboard.click("Everyone's visits")
    assert "\n'=1+1," in Path(download.value.path()).read_text(encoding="utf-8")
    main = dashboard.page.get_by_test_id("stMain")
    for page in PAGES:
        assert dashboard.go(page).charts or dashboard.maps, page
        assert main.locator("img[src='x'], .katex, b:text-is('x')").count() == 0, page
