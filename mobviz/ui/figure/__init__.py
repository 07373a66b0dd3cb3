"""Charts and maps on a page, with the controls that save them."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mobviz.plots import publication
from mobviz.plots.downloads import file_name
from mobviz.plots.maps import Map, still_figure
from mobviz.plots.maps.deck import scene, tile_source
from mobviz.ui import scripts

_LACKS_WEBGL = "lacks_webgl"
_TOOLBAR = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d", "toImage"],
}


def _asset(*names: str) -> str:
    """A component is one inline module, so scripts are joined and lose their imports."""
    text = "\n".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)
    return re.sub(r"^import [^;]+;", "", text, flags=re.MULTILINE)


_map = st.components.v2.component(
    "map",
    html=_asset("map.html"),
    css=_asset("map.css"),
    js=_asset("deckgl.js", "overlays.js", "playback.js", "map.js"),
)
_menu = st.components.v2.component(
    "save", html=_asset("save.html"), css=_asset("save.css"), js=_asset("save.js")
)


def chart(figure: go.Figure, title: str, name: str, *, source: str = "", **options: Any) -> Any:
    """`title` heads the saved figure and names its file, and `source` stands under it.

    `name` is unique on the page. Options are `st.plotly_chart`'s, such as `key` and `on_select`.
    """
    key = _key(name)
    options.setdefault("key", f"chart-{key}")
    with st.container(key=f"figure-{key}", gap=None):
        event = st.plotly_chart(figure, config=_TOOLBAR, **options)
        _downloads(partial(_printed_chart, figure, title, source), title, key)
    return event


def map_view(
    view: Map,
    title: str,
    name: str,
    tiles: bool = True,
    on_click: Callable[[str], None] | None = None,
    *,
    source: str = "",
) -> None:
    """`title`, `name` and `source` are as for a chart. `on_click` is told a disc's id."""
    key = _key(name)
    with st.container(key=f"figure-{key}", gap=None):
        if st.session_state.get(_LACKS_WEBGL):
            _still_map(view, f"still-{key}", on_click)
        else:
            _live_map(view, f"map-{key}", tiles, on_click)
        _downloads(partial(_printed_map, view, title, source), title, key, view.to_geojson)


def _live_map(view: Map, key: str, tiles: bool, on_click: Callable[[str], None] | None) -> None:
    def report_click() -> None:
        if on_click and (clicked := st.session_state[key].get("clicked")) is not None:
            on_click(str(clicked))

    data = {
        "scene": scene(view),
        "tiles": tile_source() if tiles else None,
        "isClickable": on_click is not None,
        "bundle": scripts.address("pydeck"),
    }
    _map(
        key=key,
        data=data,
        on_clicked_change=report_click,
        on_lacks_webgl_change=lambda: st.session_state.update({_LACKS_WEBGL: True}),
    )


def _still_map(view: Map, key: str, on_click: Callable[[str], None] | None) -> None:
    def report_click() -> None:
        points = st.session_state[key]["selection"]["points"]
        if on_click and points and "customdata" in points[0]:
            on_click(str(points[0]["customdata"]))

    st.plotly_chart(
        still_figure(view),
        key=key,
        config=_TOOLBAR,
        on_select=report_click if on_click else "ignore",
        selection_mode="points",
    )


@st.fragment
def _downloads(
    printed: Callable[[Mapping[str, Any]], go.Figure],
    title: str,
    key: str,
    geojson: Callable[[], bytes] | None = None,
) -> None:
    """Nothing is laid out for print until the browser asks, and then only this runs again."""
    data = None
    if asked := st.session_state.get(f"save-{key}", {}).get("asked"):
        data = {
            "figure": printed(asked).to_json(),
            "at": asked["at"],  # or the same figure, asked for twice, would be no news
            "name": file_name(title, "png" if asked["extension"] == "png" else "svg"),
            "scale": publication.DPI / publication.PX_PER_INCH,
            "millimetres": 25.4 / publication.PX_PER_INCH,
            "bundle": scripts.address("plotly"),
        }
    with st.container(horizontal=True, horizontal_alignment="right"):
        if geojson:
            st.download_button(
                "GeoJSON",
                geojson,
                file_name(title, "geojson"),
                "application/geo+json",
                key=f"geojson-{key}",
                icon=":material/download:",
                type="tertiary",
                on_click="ignore",
            )
        _menu(key=f"save-{key}", data=data, width="content", on_asked_change=lambda: None)


def _printed_chart(
    figure: go.Figure, title: str, source: str, asked: Mapping[str, Any]
) -> go.Figure:
    shown = publication.as_shown(figure, asked["axes"], asked["hidden"], asked.get("eye"))
    return publication.for_print(shown, title, asked["width"], source)


def _printed_map(view: Map, title: str, source: str, asked: Mapping[str, Any]) -> go.Figure:
    return publication.map_for_print(view, title, asked["width"], source, asked.get("camera"))


def _key(name: str) -> str:
    """A name may be in any script, and a component's key may not."""
    return hashlib.blake2b(name.encode(), digest_size=6).hexdigest()
