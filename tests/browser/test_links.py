"""The address restores a view of a sample, and holds nothing of an upload."""

from urllib.parse import parse_qs, urlsplit

from tests.browser.dashboard import Dashboard


def in_address(dashboard):
    return parse_qs(urlsplit(dashboard.page.url).query)


def test_a_copied_address_gives_the_same_answer(browser, dashboard):
    dashboard.open("Trajectories", "City calls").select("Individual", "C007")
    dashboard.click("Settings").enter("Present around an event (min)", 40).page.keyboard.press(
        "Escape"
    )
    dashboard.go("Pairs").go("Trajectories")
    assert in_address(dashboard)["event_window"] == ["40"]
    colleague = Dashboard(browser, dashboard.address).follow(dashboard.page.url)
    assert colleague.answer == dashboard.answer
    assert colleague.answer.startswith("C007")
    assert in_address(colleague) == in_address(dashboard)
    colleague.close()


def test_each_press_of_back_undoes_one_step(dashboard):
    dashboard.open("Trajectories", "Campus").select("Individual", "S007")
    dashboard.select("Individual", "S009").go("Pairs")
    for person in ("S009", "S007"):
        dashboard.page.go_back()
        assert dashboard.settle().answer.startswith(f"{person} ")
        assert "/trajectories" in dashboard.page.url


def test_nonsense_in_the_address_is_named_and_ignored(dashboard):
    plain = dashboard.open("Trajectories").answer
    nonsense = "min_stay=1e99&stay_radius_m=0&source=events&<b>=1"
    assert dashboard.follow(f"{dashboard.address}/trajectories?{nonsense}").answer == plain
    assert "do not apply here: <b>, min_stay, stay_radius_m." in dashboard.text


def test_an_upload_leaves_only_the_page_in_the_address(dashboard, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("user,time,lat,lon\nsecret,2024-03-01T10:00Z,48.1,11.5\n")
    dashboard.open("Trajectories").select("Individual", "T07").go("Data").upload(path)
    dashboard.click("Filter").select("Individuals", "secret").page.keyboard.press("Escape")
    assert dashboard.go("Trajectories").answer.startswith("secret")
    assert in_address(dashboard) == {"dataset": ["Your data"]}
