"""Charts and maps on a page, with the controls that save them."""

from collections.abc import Callable
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mobviz.plots.files import file_name
from mobviz.plots.maps import Map
from mobviz.ui.map_view import draw_map

_TOOLBAR = {"displaylogo": False, "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"]}


def chart(figure: go.Figure, title: str, name: str, **options: Any) -> Any:
    """`title` heads the saved figure and names its file. `name` is unique on the page.

    Options are `st.plotly_chart`'s, such as `key` and `on_select`.
    """
    saving = {"format": "svg", "filename": file_name(title, "svg").removesuffix(".svg")}
    config = _TOOLBAR | {"toImageButtonOptions": saving}
    return st.plotly_chart(figure, config=config, **({"key": f"chart-{name}"} | options))


def map_view(
    view: Map,
    title: str,
    name: str,
    tiles: bool = True,
    on_click: Callable[[str], None] | None = None,
) -> None:
    """`title` and `name` are as for a chart. `on_click` is told a disc's id."""
    with draw_map(view, name, tiles=tiles, on_click=on_click):
        st.download_button(
            "GeoJSON",
            view.to_geojson,
            file_name(title, "geojson"),
            "application/geo+json",
            icon=":material/download:",
            on_click="ignore",
        )
