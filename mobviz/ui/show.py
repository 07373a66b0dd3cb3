"""Text and downloads. Whatever these take as text is shown as text, never as Markdown."""

import re
from collections.abc import Mapping
from concurrent.futures import CancelledError
from threading import BoundedSemaphore
from typing import Any

import pandas as pd
import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from mobviz.plots.downloads import file_name, to_csv
from mobviz.plots.theme import rgb
from mobviz.runtime import jobs
from mobviz.runtime.locations import APP_ROOT
from mobviz.views import Page
from mobviz.views.sections import Download

_writing = BoundedSemaphore(2)  # Streamlit writes downloads outside any page run, on demand
# Only what Markdown acts on, since a screen reader is given a label with its escapes.
_MARKUP = re.compile(r"[!#$&*+\-:<=>@\[-`{-~]|(?<=\d)[.)](?= |$)")
# Links, emoji and icons are found after escapes are resolved; an invisible joiner stops them.
_AUTOMATIC = re.compile(r"(?<=:)(?=//|[a-z+-][\w/+-]*:)|(?<=www)(?=\.)|(?<=\w@)(?=\w)", re.I)


def plain(text: object) -> str:
    """Text made safe for a label, option, help or alert, all of which render Markdown."""
    return _MARKUP.sub(r"\\\g<0>", _AUTOMATIC.sub("\u2060", " ".join(str(text).split())))


def answer(sentence: str, *emphasis: str) -> None:
    """The page's lead. Where each `emphasis` first stands as words of its own, it is bold."""
    found = (re.search(rf"(?<!\w){re.escape(each)}(?!\w)", sentence) for each in emphasis if each)
    text, done = "", 0
    for start, end in sorted(each.span() for each in found if each):
        if start >= done:
            text += f"{_spaced(sentence[done:start])}**\u2060{plain(sentence[start:end])}\u2060**"
            done = end
    st.markdown(f"##### {text}{_spaced(sentence[done:])}", anchors=False)


def _spaced(text: str) -> str:
    return " " * text[:1].isspace() + plain(text) + " " * text[-1:].isspace()


def text(words: str) -> None:
    st.markdown(plain(words))


def caution(text: str) -> None:
    st.warning(plain(text), icon=":material/warning:")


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


def metrics(
    values: Mapping[str, str], helps: Mapping[str, str] | None = None, columns: int | None = None
) -> None:
    """Figures by label, in a row or in a grid."""
    labels = list(values)
    for first in range(0, len(labels), columns or len(labels) or 1):
        cells = st.columns(columns) if columns else [st.container(horizontal=True)] * len(labels)
        for cell, label in zip(cells, labels[first:], strict=False):
            about = (helps or {}).get(label)
            cell.metric(
                plain(label), plain(values[label]), help=about and plain(about), border=True
            )


def legend(colors: Mapping[str, str], stacked: bool = False) -> None:
    """A key: label -> hex colour."""
    entries = [
        f':small[:color[●]{{foreground="#{bytes(rgb(color)).hex()}"}} {plain(name)}]'
        for name, color in colors.items()
    ]
    st.markdown(("  \n" if stacked else "&emsp;").join(entries))


def script(page: Page) -> st.Page:
    """A page as Streamlit knows it."""
    path = APP_ROOT / "pages" / f"{page.name}.py"
    return st.Page(path, title=page.title, icon=f":material/{page.icon}:")


def page_link(page: Page, remark: str, enabled: bool) -> None:
    with st.container(gap=None, key=f"link-{page.name}"):
        st.page_link(script(page), disabled=not enabled)
        note(remark)


def download(file: Download, **options: Any) -> None:
    """Options are `st.download_button`'s."""
    context = get_script_run_ctx()

    def stop_if_closed(label: str | None, done: float) -> None:
        if context and not runtime.get_instance().is_active_session(context.session_id):
            raise CancelledError

    def write() -> bytes:
        with jobs.watched_by(stop_if_closed), jobs.job(file.label):
            content = file.content() if callable(file.content) else file.content
        with _writing:
            return to_csv(content) if isinstance(content, pd.DataFrame) else content

    st.download_button(
        plain(file.label),
        write,
        file_name(file.name, file.extension),
        icon=":material/download:",
        on_click="ignore",
        **options,
    )
