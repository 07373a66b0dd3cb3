def click_cell(dashboard, weekday, slot):
    week = dashboard.page.get_by_test_id("stPlotlyChart").filter(has_text="Wednesday")
    week.scroll_into_view_if_needed()
    week.locator(".barlayer .point").nth(12 * (weekday - 1) + slot).click(force=True)
    return dashboard.settle()


def test_a_click_on_a_cell_asks_that_question_and_it_stays(dashboard):
    dashboard.open("predictor", "Campus")
    assert "never observed on Sundays 04:00–06:00" in click_cell(dashboard, 7, 2).answer
    assert "Tuesdays 12:00–14:00" in click_cell(dashboard, 2, 6).answer
    dashboard.select("Individual", "S007")
    dashboard.page.get_by_role("heading", name="S007", level=5).wait_for(timeout=30_000)
    asked = dashboard.settle().answer
    assert "Tuesdays 12:00–14:00" in asked
    assert dashboard.follow(dashboard.page.url).answer == asked


def test_who_will_meet_for_one_and_for_everyone(dashboard):
    dashboard.open("predictor", "Harbor").click("Who will meet")
    assert "can expect to meet" in dashboard.answer
    assert "expected number of pairs" in dashboard.click("Everyone").answer
