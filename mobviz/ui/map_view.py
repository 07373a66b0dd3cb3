"""A map on the page, with its base tiles."""

import os
import re
from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.plots.maps import Map, renderer

_OPENSTREETMAP = {
    "url": "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
    "credit": "© OpenStreetMap contributors",
    "link": "https://www.openstreetmap.org/copyright",
}
_MOUNT = """
export default function ({ parentElement, data, setTriggerValue }) {
  const onclick = data.isClickable ? (id) => setTriggerValue("clicked", id) : null;
  const view = showMap(parentElement, data.scene, { tiles: data.tiles, onclick });
  return () => view.close();
}
"""
_component = st.components.v2.component("map", css=renderer.STYLE, js=renderer.SCRIPT + _MOUNT)


def draw_map(
    view: Map, name: str, *, tiles: bool = True, on_click: Callable[[str], None] | None = None
) -> DeltaGenerator:
    """Returns a place for a button in the map's corner."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", name)
    key = f"map-{name}"

    def report_click() -> None:
        if on_click and (clicked := st.session_state[key].get("clicked")) is not None:
            on_click(str(clicked))

    data = {
        "scene": view.scene(),
        "tiles": _tile_source() if tiles else None,
        "isClickable": on_click is not None,
    }
    with st.container(key=f"mapbox-{name}", gap=None):
        _component(key=key, data=data, on_clicked_change=report_click)
        return st.container(key=f"mapcorner-{name}", width="content")


def _tile_source() -> dict[str, str]:
    if url := os.environ.get("MOBVIZ_TILE_URL"):
        return {"url": url, "credit": os.environ.get("MOBVIZ_TILE_CREDIT", "")}
    return _OPENSTREETMAP
