from contextlib import closing

from mobviz import run_batch
from tests.batch.folders import QUICK, campus
from tests.browser.dashboard import Dashboard, serve


def test_a_reload_keeps_the_view_and_individual_for_that_browser_alone(browser, tmp_path):
    run_batch(campus(), tmp_path, only="encounters", **QUICK)
    user = campus().users[7]
    with serve(str(tmp_path)) as address, closing(Dashboard(browser, address)) as dashboard:
        dashboard.open().click("Individual").select("Individual", user)
        assert dashboard.answer.startswith(f"{user} met")
        assert dashboard.follow(dashboard.page.url).answer.startswith(f"{user} met")
        assert user not in dashboard.page.url
        with closing(Dashboard(browser, address)) as other:
            assert other.follow(dashboard.page.url).answer.startswith("The run on 40 individuals")
