"""Photograph the dashboard for the manual: `python -m scripts.take_tour [PICTURE...]`.

Needs Chromium. Tiles are not fetched, so the maps show the data alone.
"""

import sys
from io import BytesIO
from urllib.parse import urlencode

from PIL import Image

from tests.browser.dashboard import ROOT, Dashboard, chromium, serve

FOLDER = ROOT / "docs" / "tour"
WIDTH_PX, HEIGHT_PX = 1440, 940
_STUDENT = {"dataset": "Campus", "person": "S007"}
PICTURES = {
    "trajectories": ("trajectories", {"person": "T22"}),
    "forecast": ("forecast", {"person": "T22", "partner": "T01", "at": "2024-05-16 07:40"}),
    "population": ("population", {}),
    "predictor": ("predictor", _STUDENT),
    "exposure": (
        "encounters",
        _STUDENT | {"view": "Exposure", "window": ["2024-04-15", "2024-04-19"]},
    ),
    "meetings": ("predictor", _STUDENT | {"question": "Who will meet", "day": "2024-04-22"}),
    "groups": ("groups", {"dataset": "Herd"}),
}


def main(names: list[str]) -> None:
    with serve() as address, chromium() as browser:
        for name in names or PICTURES:
            page, settings = PICTURES[name]
            tab = Dashboard(browser, address, width=WIDTH_PX, height=HEIGHT_PX)
            tab.follow(f"{address}/{page}?{urlencode({'dataset': 'Town'} | settings, doseq=True)}")
            print(f"{name} ({tab.maps} maps): {tab.answer}")
            tab.page.wait_for_timeout(1_500)  # charts are painted after the page run ends
            picture = Image.open(BytesIO(tab.page.screenshot())).convert("RGB")
            picture.quantize(method=Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png")
            tab.close()


if __name__ == "__main__":
    main(sys.argv[1:])
