"""The scripts that draw charts and maps. They come from their packages, so no page needs a CDN."""

from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

from streamlit.components.v1 import declare_component

_BUNDLES = {"pydeck": "nbextension/static/index.js", "plotly": "package_data/plotly.min.js"}


@cache
def address(package: str) -> str:
    """Where the browser finds the script of "pydeck" or "plotly"."""
    script = Path(str(files(package)), _BUNDLES[package])
    folder = declare_component(f"{package}-{version(package)}", script.parent)
    return f"component/{folder.name}/{script.name}"
