"""The script and styles that draw a scene on a canvas, in the dashboard or in a saved page."""

import json
from pathlib import Path
from typing import Any

_ASSETS = Path(__file__).parent / "assets"
_PARTS = ("elements", "camera", "gestures", "basemap", "layers", "density", "playback", "map")

# The parts share one scope, so that they can be inlined. They define `showMap`.
SCRIPT = "\n".join((_ASSETS / f"{part}.js").read_text("utf-8") for part in _PARTS)
STYLE = (_ASSETS / "map.css").read_text("utf-8")


def fragment(scene: dict[str, Any]) -> str:
    # With "<" escaped, nobody's text can end the script element.
    data = json.dumps(scene).replace("<", "\\u003c")
    return (
        f"<div><script>{{\n{SCRIPT}\n"
        "const root = document.currentScript.parentElement.attachShadow({ mode: 'open' });\n"
        f"root.append(element('style', '', {json.dumps(STYLE)}));\n"
        f"showMap(root, {data});\n"
        "}</script></div>"
    )
