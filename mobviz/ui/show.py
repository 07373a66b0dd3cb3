"""Put results on the page. Whatever these take as text is shown as text, never as Markdown."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mobviz.export import to_csv, without_formulas
from mobviz.plots.maps import Map
from mobviz.plots.theme import rgb

MAP_TILES_KEY = "map_tiles"

_ROW_PX = 33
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
    """A key for a map: label -> hex colour."""
    entries = [
        f':color[●]{{foreground="#{bytes(rgb(color)).hex()}"}} {plain(name)}'
        for name, color in colors.items()
    ]
    st.markdown(f":small[{'&emsp;'.join(entries)}]")


def chart(figure: go.Figure, **options: Any) -> Any:
    """Options are `st.plotly_chart`'s, such as `key` and `on_select`."""
    return st.plotly_chart(figure, config=_TOOLBAR, **options)


def map_view(view: Map, **options: Any) -> None:
    tiles = st.session_state.get(MAP_TILES_KEY, True)
    st.pydeck_chart(view.deck(tiles=tiles), height=view.height_px, **options)


def table(rows: pd.DataFrame, visible_rows: int = 10, **options: Any) -> Any:
    """Longer tables scroll. Options are `st.dataframe`'s."""
    height = _ROW_PX * (min(len(rows), visible_rows) + 1) + 3
    defaults: dict[str, Any] = {
        "hide_index": True,
        "placeholder": "–",
        "row_height": _ROW_PX,
        "height": height,
    }
    # The table has its own download and copy; an invisible mark keeps ids inert there too.
    return st.dataframe(without_formulas(rows, "\u2060"), **(defaults | options))


def download(rows: pd.DataFrame | Callable[[], pd.DataFrame], name: str, label: str) -> None:
    """A CSV that is only written on a click. `name` has no extension."""
    st.download_button(
        plain(label),
        lambda: to_csv(rows() if callable(rows) else rows),
        file_name=f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)}.csv",
        mime="text/csv",
        icon=":material/download:",
        on_click="ignore",
    )
