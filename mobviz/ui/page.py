"""Navigation, and the frame around every page."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from threading import Thread
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.batch.manifest import MANIFEST
from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.plots.publication import source_line
from mobviz.readers.samples import SAMPLES
from mobviz.runtime import jobs, memory
from mobviz.runtime.cache import compute
from mobviz.runtime.terminal import as_path
from mobviz.ui import access, link, session, show, visitors
from mobviz.ui.launch import launch_request, launch_results, names_results
from mobviz.ui.render import Renderer
from mobviz.ui.saving import report_button, save_button
from mobviz.ui.sidebar import base_map_switch, sidebar
from mobviz.ui.warm_up import warm_up_in_background
from mobviz.views import PAGES, RESULTS, Page
from mobviz.views.scope import CLEAR_FILTER, Scope
from mobviz.views.settings import Choices

_ASSETS = Path(__file__).parent / "assets"
_open_page: ContextVar[Page | None] = ContextVar("open_page", default=None)


def run_app() -> None:
    st.set_option("client.showErrorDetails", "none")  # Community Cloud overrides config.toml
    st.set_page_config(page_icon=str(_ASSETS / "icon.svg"), layout="wide")
    pages = [RESULTS] if names_results(session.launch_arguments()) else list(PAGES.values())
    script = st.navigation(
        {
            group: [show.script(page) for page in pages if page.group == group]
            for group in dict.fromkeys(page.group for page in pages)
        },
        expanded=True,
    )
    page = next(page for page in pages if page.title == script.title)
    st.set_page_config(page_title=f"{page.title} · mobviz")
    st.logo(str(_ASSETS / "logo.svg"), size="large", icon_image=str(_ASSETS / "icon.svg"))
    st.html(_ASSETS / "style.css")
    status, unseen = st.container(key="status").empty(), st.container(key="unseen")
    header = st.container(horizontal=True, key="page_title")
    header.title(page.title, anchor=False, width="content")
    header.caption(page.question)

    def watch(label: str | None, done: float) -> None:
        status.progress(done, f"{show.plain(label)}…") if label else status.empty()

    token = _open_page.set(page)
    try:
        with jobs.watched_by(watch):
            if launch_request(session.launch_arguments())[0]:
                access.require_own_name()
            if page != RESULTS:
                _open_dataset(page, header)
            with unseen:
                session.leave_cookie()
                _stay()
            script.run()
    except InsufficientData as lack:
        _explain(lack, page)
    except InputError as error:
        show.problem(str(error))
    finally:
        _open_page.reset(token)
        memory.note_work()
    if page != RESULTS:  # nothing is computed there, so nothing need be compiled
        link.write(page)
        _start_housekeeping()


def _open_dataset(page: Page, header: DeltaGenerator) -> None:
    with st.container(key="notices"):
        try:
            session.open_launch_data()
        except InputError as error:
            show.problem(f"The files named at launch could not be read. {error}")
        if name := session.tab().next_page:
            session.tab().next_page = None
            st.switch_page(show.script(PAGES[name]))
        if unknown := link.follow(page):
            show.caution(f"The address has settings that do not apply here: {', '.join(unknown)}.")
        if session.tab().address:
            link.write(page)  # already now, in case the page is reloaded while it computes
        if session.has_lost_upload() and not session.is_gone():
            show.caution(f"{_why_gone()} This is other data. Open yours again on the Data page.")
            st.button("Dismiss", on_click=session.forget_upload)
    sidebar()
    if not session.is_gone() and session.current().users:
        with header.container(horizontal=True, wrap=False, width="content"):
            save_button(page)
            report_button()


@st.fragment(run_every=min(600, visitors.KEPT_FOR.total_seconds() / 2))
def _stay() -> None:
    """Keeps an open tab's work. With a timer, Streamlit also redraws after a lost connection."""
    session.visitor()


def enter_frame() -> Page:
    """On a fresh server, Streamlit answers a deep link by running the page without app.py."""
    if (page := _open_page.get()) is None:
        run_app()
        st.stop()
    return page


def show_view(panel: Callable[[], None] | None = None) -> None:
    """All that a page's script does. `panel` is drawn where the view has a Panel."""
    view = enter_frame().view
    try:
        data = _records()
    except InsufficientData as lack:
        if panel is None:
            raise
        show.missing(str(lack))
        panel()
        return
    choices, tag = session.choices(), session.workspace().tag
    renderer = Renderer(
        view.Settings, choices, tag, session.opening(), panel, compute(source_line, data)
    )
    renderer.draw(view.sections(data, choices.settings(view.Settings)))


def show_results() -> None:
    """The same for the folder of batch results that was named at launch."""
    view, arguments = enter_frame().view, tuple(session.launch_arguments())
    manifest = as_path(launch_request(arguments)[0][0]) / MANIFEST
    results = _results(arguments, manifest.exists() and manifest.stat().st_mtime_ns)
    with st.sidebar:
        base_map_switch()
    choices = session.visitor().results
    opening = [f"results = mobviz.open_results({results.folder.name!r})"]
    renderer = Renderer(view.Settings, choices, "results", opening)
    renderer.draw(view.sections(results, choices.settings(view.Settings)))


@st.cache_resource(show_spinner=False, max_entries=1)
def _results(arguments: tuple[str, ...], written_ns: int) -> Any:
    """Opened afresh if the folder is written again while the server runs."""
    return launch_results(arguments)


def _records() -> Dataset:
    if session.is_gone():
        lead = _why_gone() if session.has_lost_upload() else "This browser has no data open here."
        raise InsufficientData(f"{lead} Open your files or a saved study to go on.")
    data = session.current()
    if not session.workspace().loaded.users:
        raise InsufficientData(
            f"{data.name} holds no timed records. Load it together with fixes, visits or events."
        )
    if not data.users:
        raise InsufficientData("No records are left. Widen the filter in the sidebar.")
    return data


def _why_gone() -> str:
    limit = f", or {phrases.duration(visitors.KEPT_FOR)} passed without an open tab"
    cause = f"it was restarted{limit * session.visitor().is_remote}"
    return f"The server no longer has the data that you uploaded: {cause}."


def _explain(lack: InsufficientData, page: Page) -> None:
    show.missing(str(lack))
    if page == RESULTS:
        return
    if session.is_gone():
        opens = {"page": "data"}
        st.button(
            "Open your data",
            type="primary",
            on_click=session.change,
            args=(Scope, opens, Choices()),
        )
    elif session.scope().selection(session.workspace().loaded):
        clear = Scope, CLEAR_FILTER.change
        st.button(CLEAR_FILTER.label, type="primary", on_click=session.change, args=clear)
    elif session.tab().dataset != page.sample:
        label = f"Try it on the {SAMPLES[page.sample].name} sample"
        st.button(label, type="primary", on_click=session.choose, args=(page.sample,))


@st.cache_resource(show_spinner=False)
def _start_housekeeping() -> None:
    """Once per server, and only after its first page is drawn."""
    if st.context.url:  # a script under test has no browser waiting
        sys.setswitchinterval(0.001)  # after each numpy call, a page waits this long for the GIL
        for chore in (warm_up_in_background, memory.sweep, visitors.expire_forever):
            Thread(target=chore, daemon=True).start()
