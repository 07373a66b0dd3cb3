"""The map of the Trajectories page, the diary beside it, and the visits to a chosen place."""

from collections.abc import Sequence
from datetime import timedelta

import streamlit as st

from mobviz.core import phrases
from mobviz.individual import Portrait
from mobviz.plots import trajectory_map as maps
from mobviz.plots.trajectories import diary_figure
from mobviz.ui import session, show

HOURS_COLUMN = st.column_config.NumberColumn("Hours", format="%.1f")

_MAP_SHARE = (2.1, 1)


@st.fragment
def whereabouts_section(portraits: Sequence[Portrait], colors: Sequence[str]) -> None:
    portrait = portraits[0]
    has_map = any(each.movement for each in portraits)
    left, right = st.columns(_MAP_SHARE if has_map else _MAP_SHARE[::-1], gap="medium")
    with right if has_map else left:
        chosen = _pick_place(portrait, has_map)
    with left:
        if has_map:
            _map(portraits, colors, chosen)
        else:
            _visits(portrait, chosen or portrait.places["place"][0], rows=9)
            show.note("These places have no coordinates. Add a table of places to get a map.")
    with right:
        if portrait.diary.empty:
            show.missing("No visits in this period. The rules at the foot of the page define them.")
        else:
            named = maps.place_colors(portrait, colors)
            show.chart(diary_figure(portrait, named, chosen), key="diary")
    if has_map and chosen:
        _visits(portrait, chosen, rows=5)


def choose_place(place: str) -> None:
    """For a callback. Choosing the same place again lets it go."""
    key = session.key("place")
    st.session_state[key] = None if st.session_state.get(key) == place else place


def _pick_place(portrait: Portrait, has_map: bool) -> str | None:
    return st.selectbox(
        "Visits to a place",
        portrait.places["place"].tolist(),
        index=None,
        placeholder="Click one on the map" if has_map else "Choose one",
        help="The diary has a row for each day. Blank time is travel, or was not recorded.",
        **session.linked("place"),
    )


def _map(portraits: Sequence[Portrait], colors: Sequence[str], chosen: str | None) -> None:
    has_speed = all(each.movement.has_fixes for each in portraits if each.movement)
    with st.container(horizontal=True, gap="medium"):
        color_by = st.segmented_control(
            "Colour paths by",
            [maps.PERSON, maps.TIME, *[maps.SPEED] * has_speed],
            default=maps.PERSON,
            required=True,
            **session.linked("colour"),
        )
        layers = st.segmented_control(
            "Layers",
            [maps.PATHS, maps.PLACES, maps.DENSITY],
            selection_mode="multi",
            default=[maps.PATHS, maps.PLACES],
            **session.linked("layers"),
        )
    if view := maps.trajectory_map(portraits, colors, color_by, layers, chosen):
        show.map_view(view, name="trajectories", on_click=choose_place)


def _visits(portrait: Portrait, place: str, rows: int) -> None:
    visits = portrait.visits[portrait.visits["place"] == place]
    usual = phrases.duration(timedelta(hours=visits["hours"].median()))
    count, name = phrases.count(len(visits), "visit"), maps.place_name(portrait, place)
    st.markdown(show.plain(f"{count} to {name}, typically for {usual}."))
    show.table(
        visits.drop(columns="place"),
        rows,
        name="visits_to_place",
        full=visits,
        column_config={
            "start": st.column_config.DatetimeColumn("Arrived", format="ddd D MMM YYYY, HH:mm"),
            "end": st.column_config.DatetimeColumn("Left", format="ddd D MMM, HH:mm"),
            "hours": HOURS_COLUMN,
        },
    )
