"""Navigation, and the frame around every page."""

from contextvars import ContextVar
from pathlib import Path
from threading import Thread

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.readers.samples import SAMPLES, SampleKey
from mobviz.runtime.locations import APP_ROOT
from mobviz.ui import session, show
from mobviz.ui.access import require_own_name
from mobviz.ui.jobs import sweep_memory
from mobviz.ui.launch import names_results
from mobviz.ui.report import report_button
from mobviz.ui.sidebar import sidebar
from mobviz.ui.warm_up import warm_up_in_background

# Each page: its icon, its question, and a sample that can answer it.
_PAGES: dict[str, tuple[str, str, SampleKey]] = {
    "Data": ("database", "What did I load, where and when is it, and how good is it?", "town"),
    "Trajectories": ("route", "Where do they go, when, with whom, and how regularly?", "town"),
    "Dynamics": ("cyclone", "Is this movement nonlinear, with what delay and dimension?", "town"),
    "Pairs": ("join", "Who moves with whom, beyond chance?", "town"),
    "Forecast": ("near_me", "Where will they be, and does a partner help?", "town"),
    "Encounters": ("hub", "Who met whom, where and when?", "campus"),
    "Predictor": ("event", "At this weekday and hour: where, how long, with whom, why?", "campus"),
    "Population": ("groups", "Does all this hold across everyone?", "town"),
    # Alone, and only for a folder of batch results: the other pages need the records.
    "Results": ("inventory_2", "What did the batch run find, for everyone and for each?", "town"),
}
_ASSETS = Path(__file__).parent / "assets"
_framed = ContextVar("framed", default=False)


def run_app() -> None:
    st.set_option("client.showErrorDetails", "none")  # Community Cloud overrides config.toml
    st.set_page_config(page_icon=str(_ASSETS / "icon.svg"), layout="wide")
    has_results = names_results(session.launch_arguments())
    page = st.navigation([_page(title) for title in _PAGES if (title == "Results") == has_results])
    st.set_page_config(page_title=f"{page.title} · mobviz")
    st.logo(str(_ASSETS / "logo.svg"), size="large", icon_image=str(_ASSETS / "icon.svg"))
    st.html(_ASSETS / "style.css")
    _, question, sample = _PAGES[page.title]
    header = st.container(horizontal=True, key="page_title")
    header.title(page.title, anchor=False, width="content")
    header.caption(question)

    token = _framed.set(True)
    try:
        require_own_name()
        if not has_results:
            _open_dataset(header)
        page.run()
    except InsufficientData as lack:
        _explain(lack, sample)
    except InputError as error:
        show.problem(str(error))
    finally:
        _framed.reset(token)
        if not has_results:  # nothing is computed there, so nothing need be compiled
            _start_housekeeping()


def _open_dataset(header: DeltaGenerator) -> None:
    try:
        session.open_session()
    except InputError as error:
        show.problem(f"The files named at launch could not be read. {error}")
    sidebar()
    if session.current().users:
        with header.container(width="content"):
            report_button()


def enter_frame() -> None:
    """On a fresh server, Streamlit answers a deep link by running the page without app.py."""
    if not _framed.get():
        run_app()
        st.stop()


def open_page(*, may_be_empty: bool = False) -> Dataset:
    """Every page starts with this. An InputError raised on the page becomes a message."""
    enter_frame()
    data = session.current()
    if not may_be_empty:
        require_records(data)
    return data


def require_records(data: Dataset) -> None:
    if not session.workspace().loaded.users:
        raise InsufficientData(
            f"{data.name} holds no timed records. Load it together with fixes, visits or events."
        )
    if not data.users:
        raise InsufficientData("No records are left. Widen the filter in the sidebar.")


def go_to(title: str) -> None:
    st.switch_page(_page(title))


@st.cache_resource(show_spinner=False)
def _start_housekeeping() -> None:
    """Once per server, and only after its first page is drawn."""
    if st.context.url:  # a script under test has no browser waiting
        for chore in (warm_up_in_background, sweep_memory):
            Thread(target=chore, daemon=True).start()


def _page(title: str) -> st.Page:
    script = APP_ROOT / "pages" / f"{title.lower()}.py"
    return st.Page(script, title=title, icon=f":material/{_PAGES[title][0]}:")


def _explain(lack: InsufficientData, sample: SampleKey) -> None:
    show.missing(str(lack))
    if session.choice() != sample:
        label = f"Try it on the {SAMPLES[sample].name} sample"
        st.button(label, type="primary", on_click=session.choose, args=(sample,))
