"""The choices that hold for all pages: dataset, filter and base map."""

import streamlit as st

from mobviz.core import phrases
from mobviz.ui import session, show, visitors
from mobviz.ui.render import Renderer
from mobviz.ui.widgets import bound
from mobviz.views.scope import Scope, filter_controls


def sidebar() -> None:
    with st.sidebar:
        has_own = session.OWN in session.visitor().workspaces or session.is_gone()
        names = [name for name in session.DATASETS if name != session.OWN or has_own]
        picked = bound("dataset", session.tab().dataset, session.choose)
        st.selectbox("Dataset", names, format_func=session.DATASETS.__getitem__, **picked)
        if not session.is_gone():
            _summary()
            _filter()
        _own_data()
        base_map_switch()


def base_map_switch() -> None:
    visitor = session.visitor()
    st.toggle(
        "Base map",
        help="Your browser fetches map tiles from a map server, which learns the area you "
        "look at. Your records are never sent.",
        **bound("map_tiles", visitor.shows_tiles, lambda on: setattr(visitor, "shows_tiles", on)),
    )


def _summary() -> None:
    data = session.current()
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            if data.synthetic:
                st.badge("Synthetic data", icon=":material/science:", color="orange")
            if session.scope().selection(session.workspace().loaded):
                st.badge("Filtered", icon=":material/filter_alt:")
        clock = f"Times in {data.timezone}"
        if data.relative_time:
            clock = "Times count from an unknown start"
        elif data.user_timezones:
            clock += f", and {len(data.user_timezones):,} in other zones"
        show.note(f"{data.name}: {phrases.people(len(data.users))}. {clock}.")


def _filter() -> None:
    work = session.workspace()
    if work.loaded.users:
        renderer = Renderer(Scope, session.choices(), work.tag)
        with st.expander("Filter", icon=":material/filter_alt:"):
            for control in filter_controls(work.loaded, session.scope()):
                renderer.draw([control])


def _own_data() -> None:
    visitor = session.visitor()
    if not visitor.held_bytes:
        return
    until = "the server stops"
    if visitor.is_remote:
        until = f"{phrases.duration(visitors.KEPT_FOR)} after you close its last tab"
    show.note(f"Your data stays in the server's memory, for this browser only, until {until}.")
    with st.popover("Remove my data", icon=":material/delete:", type="tertiary"):
        show.note("This removes your files, their settings and place names from the server.")
        st.button("Remove", type="primary", on_click=session.remove_own)
