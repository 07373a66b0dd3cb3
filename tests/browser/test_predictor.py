def click_cell(dashboard, weekday, slot):
    cells = dashboard.page.locator("[class*='week_grid'] .barlayer .point")
    cells.nth(12 * (weekday - 1) + slot).click(force=True)
    return dashboard.settle()


def test_a_click_on_a_cell_asks_that_question(dashboard):
    dashboard.open("predictor", "Campus")
    lunch = click_cell(dashboard, 2, 6).answer
    assert "Tuesdays 12:00–14:00" in lunch
    assert "Dining" in lunch
    night = click_cell(dashboard, 7, 2).answer
    assert "never observed on Sundays 04:00–06:00" in night
    assert "Lecture" not in night


def test_place_model_and_slot_change_the_answer(dashboard):
    dashboard.open("predictor", "Campus").select("Model", "KL-weighted Bayes")
    assert "Auto's evidence" not in dashboard.text
    assert "With whom at Dining 1" in dashboard.select("At place", "Dining 1").text
    assert "at Dining 1 would last" in dashboard.answer
    before = dashboard.answer
    assert dashboard.click("Settings").select("Slot length", "6 h").answer != before


def test_evaluation_offers_the_papers_folds(dashboard):
    day_ahead = dashboard.open("predictor", "Harbor").click("How well it predicts").text
    assert "Auto names the place" in day_ahead
    folds = dashboard.click("The paper's 4 folds").text
    assert "Calibration" in folds
    assert folds != day_ahead


def test_the_address_restores_a_clicked_cell(dashboard):
    dashboard.open("predictor", "Campus").select("Individual", "S007")
    asked = click_cell(dashboard, 1, 4).answer
    dashboard.page.reload()
    dashboard.page.get_by_role("heading", level=5).wait_for()
    assert dashboard.settle().answer == asked
    assert "Mondays 08:00–10:00" in asked
