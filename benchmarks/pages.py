"""Time each page in Chromium, from the click to its first sentence and to its last figure."""

import argparse
from time import perf_counter, sleep

from tests.browser.dashboard import Dashboard, chromium, serve

PAGES = ("Trajectories", "Dynamics", "Pairs", "Forecast", "Encounters", "Predictor", "Data")
WARM_UP_S = 12
IDLE = '[data-test-script-state="notRunning"]'


def visit(dashboard: Dashboard, title: str) -> tuple[float, float]:
    page = dashboard.page
    before = page.locator("h5").first.text_content()
    start = perf_counter()
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).dispatch_event("click")
    page.wait_for_function(
        "before => (document.querySelector('h5')?.textContent ?? before) != before",
        arg=before,
        polling=20,
    )
    answered = perf_counter()
    page.wait_for_function("idle => document.querySelector(idle)", arg=IDLE, polling=20)
    return answered - start, perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", help="GPS data; the town sample by default")
    with serve(*parser.parse_args().paths) as address, chromium() as browser:
        dashboard, start = Dashboard(browser, address), perf_counter()
        dashboard.page.goto(address)
        dashboard.page.locator("h5").wait_for()
        print(f"First screen of a fresh server: {perf_counter() - start:.1f} s")
        sleep(WARM_UP_S)
        for title in PAGES:
            answered_s, finished_s = visit(dashboard.settle(), title)
            print(f"{title}: answer {answered_s:.1f} s, all {finished_s:.1f} s", flush=True)
            sleep(2)  # maps drawn in software would slow the next page


if __name__ == "__main__":
    main()
