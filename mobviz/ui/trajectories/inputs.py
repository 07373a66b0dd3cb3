"""Whom the Trajectories page shows, and over which period."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.individual import people
from mobviz.individual.period import Period, Timeline, timeline
from mobviz.plots import theme
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute, recall
from mobviz.ui.trajectories.timeline import brush

_MOST_BESIDE = 5


@dataclass(frozen=True)
class Subject:
    """The person comes first in `users`. No period means all records."""

    users: tuple[str, ...]
    period: Period | None

    @property
    def limits(self) -> dict[str, Any]:
        """The period as arguments for the library."""
        if self.period is None:
            return {}
        return {"start": str(self.period.start), "end": str(self.period.end)}


def pick_subject(data: Dataset) -> Subject:
    everyone = compute(people, data, label="Finding stays and places")
    with st.container(horizontal=True, gap="medium"):
        user = selection.pick_person(data, everyone)
        beside = _pick_others(everyone) if len(everyone) > 1 and can_be_mapped(data) else []
        activity = recall(timeline, data, user)
        typed = st.text_input(
            "Period",
            placeholder=str(activity.period),
            help="Two dates, with times if you like, or one day, month or year. The year comes "
            "first: 2024-04-08 07:00 to 2024-04-09. Empty means the whole record.",
            width=290,
            **session.linked("period"),
        )
    period = None
    try:
        period = Period.parse(typed) if typed.strip() else None
    finally:  # the timeline stays, as a way out of a mistyped period
        brush(activity, period, theme.person_color(data, user), _type_period)
    session.workspace().settings["Trajectories"] = period
    if activity.other_days and not period:
        days = phrases.count(activity.other_days, "day")
        show.note(f"Left out: {days} over a year from the rest. Type a period to include them.")
    users = (user, *(each for each in beside if each != user))
    return Subject(users, period or usual_period(activity))


def can_be_mapped(data: Dataset) -> bool:
    return bool(len(data.fixes) or len(data.listed_places))


def usual_period(activity: Timeline) -> Period | None:
    """Everything, unless a mistyped year would stretch every axis."""
    return activity.period if activity.other_days else None


def draw_beside(user: str) -> None:
    """For a callback: add someone to the map."""
    drawn = [each for each in st.session_state.get(session.key("beside"), []) if each != user]
    st.session_state[session.key("beside")] = [*drawn, user][-_MOST_BESIDE:]


def _pick_others(everyone: tuple[str, ...]) -> list[str]:
    """A partner chosen on another page is drawn too, until removed."""
    partner, adopted = selection.partner(), session.key("adopted_partner")
    is_linked = adopted not in st.session_state and session.key("beside") in st.query_params
    if partner in everyone and partner != st.session_state.get(adopted) and not is_linked:
        st.session_state[session.key("beside")] = [partner]
    st.session_state[adopted] = partner
    return st.multiselect(
        "Draw beside",
        everyone,
        placeholder="Nobody",
        max_selections=_MOST_BESIDE,
        select_all=False,
        **session.linked("beside"),
    )


def _type_period(period: Period | None) -> None:
    st.session_state[session.key("period")] = str(period or "")
