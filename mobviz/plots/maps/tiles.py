"""Where the base map comes from."""

import os

_OPENSTREETMAP = {
    "url": "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    "credit": "© OpenStreetMap contributors",
    "link": "https://www.openstreetmap.org/copyright",
}


def tile_source() -> dict[str, str]:
    """url, credit and perhaps link."""
    if url := os.environ.get("MOBVIZ_TILE_URL"):
        return {"url": url, "credit": os.environ.get("MOBVIZ_TILE_CREDIT", "")}
    return _OPENSTREETMAP
