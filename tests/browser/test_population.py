import re

from playwright.sync_api import expect

from tests.browser.dashboard import PATIENCE_MS


def studied(dashboard):
    return int(re.search(r"random sample of (\d+) of the 30", dashboard.answer)[1])


def test_cancel_keeps_the_finished_and_a_curve_opens_its_person(dashboard):
    page = dashboard.open("population", "Harbor&sample=1").page
    assert (studied(dashboard), dashboard.charts) == (1, 7)

    page.get_by_role("button", name="Run on all 30").click()
    several = re.compile(r"sample of \W?[48]\W? of the")
    expect(page.get_by_role("heading", level=5)).to_contain_text(several, timeout=PATIENCE_MS)
    page.get_by_role("button", name="Cancel").click()
    dashboard.settle()
    kept = studied(dashboard)
    assert 4 <= kept < 30
    assert f"sample={kept}" in page.url

    chart = page.get_by_test_id("stPlotlyChart").nth(5)
    chart.scroll_into_view_if_needed()
    dot = chart.locator(".scatterlayer .point").nth(3).bounding_box()
    page.mouse.move(dot["x"] + 2, dot["y"] + 2, steps=3)
    person = chart.locator(".hovertext").text_content()[:9]
    page.mouse.down()
    page.mouse.up()
    page.get_by_role("heading", name="Dynamics", level=1).wait_for()
    assert person in dashboard.settle().answer
