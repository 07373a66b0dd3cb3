def test_a_ticked_row_and_a_clicked_mark_play_their_event(dashboard):
    page = dashboard.open("Groups", "Herd").page
    assert "8 splits and 8 merges" in dashboard.answer
    assert "H03 travels" in dashboard.text
    page.get_by_test_id("stDataFrame").first.click(position={"x": 18, "y": 117})
    assert "The split of 12 Apr 2024" in dashboard.settle().text
    page.locator(".scatterlayer .point").first.hover(force=True)
    page.locator(".scatterlayer .point").first.click(force=True)
    assert "The split of 18 Apr 2024" in dashboard.settle().text
    assert dashboard.maps == 1
