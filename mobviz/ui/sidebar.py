"""The choices that hold for all pages: dataset, filter and base map."""

from datetime import timedelta

import streamlit as st

from mobviz.core import phrases
from mobviz.core.coverage import calendar_span
from mobviz.ui import link, session, show


def sidebar() -> None:
    with st.sidebar:
        names = session.choices()
        st.selectbox(
            "Dataset",
            list(names),
            format_func=names.__getitem__,
            key=session.CHOICE_KEY,
            bind="query-params",
        )
        link.follow()  # only now is the dataset of the address known
        summary = st.container(gap="xsmall")
        _filter()
        with summary:
            _summary()
        base_map_switch()
    link.write()


def base_map_switch() -> None:
    st.toggle(
        "Base map",
        value=True,
        key=show.MAP_TILES_KEY,
        bind="query-params",
        help="Your browser fetches map tiles from a map server, which learns the area you "
        "look at. Your records are never sent.",
    )


def _summary() -> None:
    work, data = session.workspace(), session.current()
    with st.container(horizontal=True, gap="xsmall"):
        if data.synthetic:
            st.badge("Synthetic data", icon=":material/science:", color="orange")
        if work.scope.selection:
            st.badge("Filtered", icon=":material/filter_alt:")
    zones = f", and {len(data.user_timezones):,} in other zones" if data.user_timezones else ""
    show.note(f"{data.name}: {phrases.people(len(data.users))}. Times in {data.timezone}{zones}.")


def _filter() -> None:
    loaded = session.workspace().loaded
    if not loaded.users:
        return
    first, last = span = loaded.memo.get(calendar_span, lambda: calendar_span(loaded))
    with st.expander("Filter", icon=":material/filter_alt:"):
        users = st.multiselect(
            "Individuals", loaded.users, placeholder="Everyone", **session.linked("only")
        )
        days = st.date_input(
            "Period",
            span,
            min_value=first - timedelta(days=1),
            max_value=last + timedelta(days=1),
            format="YYYY-MM-DD",
            **session.linked("during"),
        )
    session.change_scope(users=tuple(sorted(users)))
    if len(days) != 1:  # one day is a range half picked
        session.change_scope(days=days if days and days != span else None)
