"""Put results on the page. Whatever these take as text is shown as text, never as Markdown."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.plots.csv import to_csv, without_formulas
from mobviz.plots.maps import Map
from mobviz.plots.theme import rgb
from mobviz.ui.jobs import in_background
from mobviz.ui.map_view import draw_map

MAP_TILES_KEY = "map_tiles"

Rows: TypeAlias = pd.DataFrame | Callable[[], pd.DataFrame]

_ROW_PX = 33
_MEDIA_TYPES = {"csv": "text/csv", "geojson": "application/geo+json", "html": "text/html"}
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji and icons are found after escapes are resolved; an invisible joiner stops them.
_AUTOMATIC = re.compile(r"(?<=:)(?=//|[a-z+-][\w/+-]*:)|(?<=www)(?=\.)|(?<=\w@)(?=\w)", re.I)
_TOOLBAR = {
    "displaylogo": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
    "toImageButtonOptions": {"format": "svg"},
}


def plain(text: object) -> str:
    """Text made safe for a label, option, help or alert, all of which render Markdown."""
    return _PUNCTUATION.sub(r"\\\g<0>", _AUTOMATIC.sub("\u2060", " ".join(str(text).split())))


def answer(sentence: str, *emphasis: str) -> None:
    """The page's lead. The first occurrence of each `emphasis` is set in bold."""
    text = ""
    for phrase in sorted(
        (each for each in emphasis if each and each in sentence), key=sentence.find
    ):
        before, found, after = sentence.partition(phrase)
        if found:
            text, sentence = f"{text}{_spaced(before)}**\u2060{plain(phrase)}\u2060**", after
    st.markdown(f"##### {text}{_spaced(sentence)}", anchors=False)


def _spaced(text: str) -> str:
    return " " * text[:1].isspace() + plain(text) + " " * text[-1:].isspace()


def note(text: str) -> None:
    st.caption(plain(text))


def missing(text: str) -> None:
    """Say what a section lacks."""
    st.info(plain(text), icon=":material/info:")


def problem(text: str) -> None:
    st.error(plain(text), icon=":material/error:")


def heading(text: str, explanation: str | None = None) -> None:
    """A section's title, with an explanation behind a help icon."""
    st.subheader(plain(text), anchor=False, help=explanation and plain(explanation))


def metrics(values: Mapping[str, str], helps: Mapping[str, str] | None = None) -> None:
    """A row of figures, by label."""
    with st.container(horizontal=True):
        for name, value in values.items():
            explanation = (helps or {}).get(name)
            st.metric(
                plain(name), plain(value), help=explanation and plain(explanation), border=True
            )


def legend(colors: Mapping[str, str]) -> None:
    """A key: label -> hex colour."""
    entries = [
        f':color[●]{{foreground="#{bytes(rgb(color)).hex()}"}} {plain(name)}'
        for name, color in colors.items()
    ]
    st.markdown(f":small[{'&emsp;'.join(entries)}]")


def chart(figure: go.Figure, **options: Any) -> Any:
    """Options are `st.plotly_chart`'s, such as `key` and `on_select`."""
    return st.plotly_chart(figure, config=_TOOLBAR, **options)


def map_view(view: Map, name: str, on_click: Callable[[str], None] | None = None) -> None:
    """A map and its GeoJSON. `name` is unique on the page. `on_click` is told a disc's id."""
    tiles = st.session_state.get(MAP_TILES_KEY, True)
    with draw_map(view, name, tiles=tiles, on_click=on_click):
        save(view.to_geojson, name, "geojson", "GeoJSON")


def table(
    rows: pd.DataFrame,
    visible_rows: int = 10,
    *,
    name: str,
    full: Rows | None = None,
    **options: Any,
) -> Any:
    """A table that scrolls if long, and its CSV. `full` is for one that is shown cut or rounded.

    Options are `st.dataframe`'s.
    """
    height = _ROW_PX * (min(len(rows), visible_rows) + 1) + 3
    defaults: dict[str, Any] = {
        "hide_index": True,
        "placeholder": "–",
        "row_height": _ROW_PX,
        "height": height,
    }
    with st.container(gap=None, horizontal_alignment="right"):
        # The table has its own download and copy; an invisible mark keeps ids inert there too.
        event = st.dataframe(without_formulas(rows, "\u2060"), **(defaults | options))
        download(rows if full is None else full, name, "CSV", type="tertiary")
    return event


def download(rows: Rows, name: str, label: str, **options: Any) -> None:
    """A CSV that is only written on a click. `name` has no extension."""
    save(lambda: to_csv(rows() if callable(rows) else rows), name, "csv", label, **options)


def save(write: Callable[[], bytes], name: str, extension: str, label: str, **options: Any) -> None:
    """A file that is only written on a click. Options are `st.download_button`'s."""
    st.download_button(
        plain(label),
        lambda: in_background(write),
        file_name=f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)}.{extension}",
        mime=_MEDIA_TYPES[extension],
        icon=":material/download:",
        on_click="ignore",
        **options,
    )
