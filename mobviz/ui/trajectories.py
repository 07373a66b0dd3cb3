"""The sections of the Trajectories page."""

from datetime import date

import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.errors import InsufficientData
from mobviz.individual import Portrait, companions, portray, recorded_days
from mobviz.plots import theme
from mobviz.plots import trajectories as plots
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute

_HOURS = st.column_config.NumberColumn("Hours", format="%.1f")


def pick_subject(data: Dataset) -> list[Portrait]:
    """The chosen person over the chosen days, and whoever is drawn beside them."""
    people = compute(_people_with_whereabouts, data, label="Finding stays and places")
    with st.container(horizontal=True, gap="medium"):
        user = selection.pick_person(data, people)
        others = [each for each in data.tracked_users if each != user]
        beside, partner = None, selection.partner() or ""
        if others:
            beside = st.selectbox(
                "Draw beside",
                others,
                index=others.index(partner) if partner in others else None,
                placeholder="Nobody",
                width=240,
            )
        first, last = _pick_days(data, user)
    return [compute(portray, data, each, first, last) for each in (user, beside) if each]


def _people_with_whereabouts(data: Dataset) -> list[str]:
    people = sorted({*data.tracked_users, *data.visits["user"].unique()})
    if not people:
        raise InsufficientData("Trajectories need fixes, visits or events; this data has none.")
    return people


def _pick_days(data: Dataset, user: str) -> tuple[date, date]:
    days, main = compute(recorded_days, data, user)
    if len(days) == 1:
        return main
    key = session.key(f"days_{user}_{days[0]}_{days[-1]}")
    return st.select_slider("Days", days, main, format_func="{:%d %b %Y}".format, key=key)


def lead(portrait: Portrait) -> None:
    places, movement, parts, emphasis = portrait.places, portrait.movement, [], [portrait.user]
    if movement and len(movement.trace) == 1:
        parts.append("has a single fix, too few for a path or a stay")
    elif movement and not movement.travelled_m and movement.gyration_m < 1:
        parts.append("never moves")
    elif movement:
        emphasis.append(phrases.distance(movement.gyration_m))
        parts.append(f"ranges about {emphasis[-1]} around their centre")
    if len(places) and places["hours"].any():
        emphasis.append(f"{places['share'][0]:.0%}")
        which = "only place" if len(places) == 1 else f"main place of {len(places):,}"
        main = f"{places['place'][0]} (their {which})"
        parts.append(f"spends {emphasis[-1]} of their stopped time at {main}")
    if portrait.same_place:
        days = max(portrait.same_place)
        emphasis.append(f"{portrait.same_place[days]:.0%} of the time")
        parts.append(
            f"is where they were a {'week' if days == 7 else 'day'} earlier {emphasis[-1]}"
        )
    parts = parts or [f"was seen at {phrases.count(len(places), 'place')}"]
    told = " and ".join(parts) if len(parts) < 3 else f"{parts[0]}, {parts[1]}, and {parts[2]}"
    show.answer(f"{portrait.user} {told}.", *emphasis)


def map_section(data: Dataset, portraits: list[Portrait]) -> None:
    users = [portrait.user for portrait in portraits]
    colors = theme.distinct_colors(data, users)
    view = plots.trajectory_map(portraits, colors)
    if view is None:
        show.note("These places have no coordinates. Add a table of places to see them on a map.")
        return
    show.map_view(view)
    paths = {
        f"Path of {each.user}": c
        for each, c in zip(portraits, colors, strict=True)
        if each.movement
    }
    show.legend(paths | plots.place_colors(portraits[0], colors))
    movement = portraits[0].movement
    if movement and (stride := plots.map_stride(movement)) > 1:
        show.note(f"One fix in {stride} is drawn. Choose fewer days to see them all.")


def figures_section(portrait: Portrait) -> None:
    figures = {}
    if movement := portrait.movement:
        figures["Fixes"] = f"{len(movement.trace):,}"
        figures["Path length"] = phrases.distance(movement.travelled_m)
        figures["Radius of gyration"] = phrases.distance(movement.gyration_m)
    figures["Visits"] = f"{portrait.places['visits'].sum():,}"
    for days, name in ((1, "As a day earlier"), (7, "As a week earlier")):
        if days in portrait.same_place:
            figures[name] = f"{portrait.same_place[days]:.0%}"
    same = "How often they are at the same place, among half-hours observed both times."
    helps = {
        "Path length": "The sum of distances between consecutive fixes, noise included, gaps not.",
        "Radius of gyration": "Root mean square distance from the mean position, weighted by time.",
    }
    show.metrics(figures, helps | {"As a day earlier": same, "As a week earlier": same})


def time_section(data: Dataset, portraits: list[Portrait]) -> None:
    portrait = portraits[0]
    colors = theme.distinct_colors(data, [each.user for each in portraits])
    show.heading("Day by day", "Each column is a day. Blank time is travel, or was not recorded.")
    if len(portrait.diary):
        show.chart(plots.diary_figure(portrait, plots.place_colors(portrait, colors)))
    else:
        show.missing("No visits in these days. The thresholds at the foot of the page define them.")
    if portrait.movement and len(portrait.movement.trace) > 1:
        show.chart(plots.range_figure(portrait, portrait.movement, colors[0]))


def places_section(data: Dataset, portrait: Portrait) -> None:
    show.heading("Places")
    show.table(
        portrait.places.filter(["place", "name", "visits", "hours", "share"]),
        visible_rows=7,
        column_config={
            "place": "Place",
            "name": "Name",
            "visits": "Visits",
            "hours": _HOURS,
            "share": st.column_config.ProgressColumn("Share of time", format="percent", step=0.001),
        },
    )

    def all_visits() -> pd.DataFrame:
        places = data.places.astype({"place": str})
        return data.visits.astype({"place": str}).merge(places, "left", "place")

    show.download(all_visits, "visits", "Everyone's visits")


def companions_section(data: Dataset, portrait: Portrait) -> None:
    user = portrait.user
    show.heading("Companions", "Who was at the same place at the same time, as under Encounters.")
    met = compute(companions, data, user, *portrait.days, label="Finding companions")
    if met.empty:
        show.missing(f"{user} shared no visit with anyone in these days.")
        return
    show.table(
        met,
        visible_rows=7,
        column_config={"user": "Individual", "encounters": "Encounters", "hours": _HOURS},
    )
