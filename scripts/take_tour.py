"""Photograph the dashboard for the README: `python -m scripts.take_tour`. Needs Chromium."""

from urllib.parse import urlencode

from tests.browser.dashboard import ROOT, Dashboard, chromium, serve

FOLDER = ROOT / "docs" / "tour"
WIDTH_PX, HEIGHT_PX = 1440, 940
STOPS = {
    "trajectories": ("light", {"person": "T22"}),
    "pairs": ("dark", {}),
    "forecast": ("light", {"person": "T22", "partner": "T01"}),
    "encounters": ("light", {"dataset": "Campus"}),
    "predictor": ("dark", {"dataset": "Campus"}),
    "dynamics": ("dark", {"dataset": "Harbor"}),
    "population": ("light", {}),
}


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with serve() as address, chromium() as browser:
        for page, (theme, view) in STOPS.items():
            tab = Dashboard(browser, address, theme=theme, width=WIDTH_PX, height=HEIGHT_PX)
            tab.follow(f"{address}/{page}?{urlencode(view | {'map_tiles': 'false'})}")
            tab.page.wait_for_timeout(1_500)  # charts are painted after the page run ends
            tab.page.screenshot(path=FOLDER / f"{page}.png")
            print(f"{page}: {tab.answer}")
            tab.close()


if __name__ == "__main__":
    main()
