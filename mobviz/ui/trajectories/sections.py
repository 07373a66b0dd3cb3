"""The sections of the Trajectories page."""

from functools import partial
from math import isnan

import pandas as pd
import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.individual import Portrait, companions, measure_individuals, peers, people, portray
from mobviz.plots import trajectories as plots
from mobviz.ui import session, show, snippet
from mobviz.ui.compute import compute, recall
from mobviz.ui.trajectories.inputs import Subject, can_be_mapped, draw_beside
from mobviz.ui.trajectories.report import basis, figures, sentence
from mobviz.ui.trajectories.whereabouts import HOURS_COLUMN

_MOST_ROWS = 1_000


def portraits(data: Dataset, subject: Subject) -> list[Portrait]:
    drawn = [recall(portray, data, user, **subject.limits) for user in subject.users]
    if drawn[0].is_empty:
        raise InputError(
            f"{drawn[0].user} has no records in {subject.period}. Pick another period."
        )
    if absent := [each.user for each in drawn if each.is_empty]:
        show.note(f"No records of {', '.join(absent)} in this period.")
    return drawn


def lead(portrait: Portrait) -> None:
    text, stressed = sentence(portrait)
    show.answer(text, *stressed)


def figures_section(portrait: Portrait) -> None:
    show.heading("Habits")
    shown = figures(portrait)
    labels = list(shown)
    for pair in zip(labels[::2], labels[1::2], strict=True):
        for column, label in zip(st.columns(2), pair, strict=True):
            value, explanation = shown[label]
            column.metric(label, show.plain(value), help=show.plain(explanation), border=True)
    show.note(basis(portrait))


def standing_section(data: Dataset, subject: Subject, portrait: Portrait, color: str) -> None:
    show.heading("Among the others", "Each grey dot is another individual, over the same period.")
    compared, everyone = recall(peers, data), recall(people, data)
    table = compute(measure_individuals, data, compared, **subject.limits, label="Comparing")
    has_records = (table["places"] > 0) | table["gyration_m"].notna()
    others = table[has_records & (table["user"] != portrait.user)]
    if figure := plots.standing_figure(portrait, others, color):
        show.chart(figure, key="standing")
    else:
        show.missing("Nobody else has records in this period.")
    if len(compared) < len(everyone):
        show.note(f"Compared with a random {len(compared):,} of {phrases.people(len(everyone))}.")
    with st.container(horizontal=True, horizontal_alignment="right"):
        measures = partial(measure_individuals, data, None, **subject.limits)
        show.download(measures, "individual_measures", "Everyone's measures", type="tertiary")
        visits = partial(_all_visits, data, subject)
        show.download(visits, "visits", "Everyone's visits", type="tertiary")


def _all_visits(data: Dataset, subject: Subject) -> pd.DataFrame:
    places = data.places.astype({"place": str})
    within = Dataset(sessions=data.visits, timezone=data.timezone).select(**subject.limits)
    return within.sessions.astype({"place": str}).merge(places, "left", "place")


def places_section(portrait: Portrait) -> None:
    show.heading("Places")
    if portrait.places.empty:
        show.missing(f"{portrait.user} stopped nowhere in this period.")
    else:
        share = st.column_config.ProgressColumn("Share of time", format="percent", step=0.001)
        show.table(
            portrait.places.filter(["place", "name", "visits", "hours", "share"]).head(_MOST_ROWS),
            visible_rows=7,
            name="places",
            full=portrait.places,
            column_config={
                "place": "Place",
                "name": "Name",
                "visits": "Visits",
                "hours": HOURS_COLUMN,
                "share": share,
            },
        )


def companions_section(data: Dataset, subject: Subject) -> None:
    user = subject.users[0]
    tick = " Tick one to draw them." * can_be_mapped(data)
    show.heading("Companions", f"Who was at the same place at once, as under Encounters.{tick}")
    met = compute(companions, data, user, **subject.limits, label="Finding companions")
    if met.empty:
        show.missing(f"{user} shared no visit with anyone in this period.")
        return
    key = session.key(f"companions_{user}_{subject.period}")

    def draw_ticked() -> None:
        for row in st.session_state[key].selection.rows:
            draw_beside(met["user"][row])

    show.table(
        met.head(_MOST_ROWS),
        visible_rows=7,
        name="companions",
        full=met,
        column_config={"user": "Individual", "encounters": "Encounters", "hours": HOURS_COLUMN},
        key=key,
        on_select=draw_ticked if tick else "ignore",
        selection_mode="single-row",
    )


@st.fragment
def travel_section(portrait: Portrait, color: str) -> None:
    if portrait.movement and len(portrait.movement.trace) > 1:
        folder = st.expander(
            "Travel day by day", icon=":material/bar_chart:", key="travel", on_change="rerun"
        )
        if folder.open:
            with folder:
                show.chart(plots.travel_figure(portrait.movement, color))


def python_section(subject: Subject, portrait: Portrait) -> None:
    measures = portrait.measures
    call = snippet.arguments([portrait.user], **subject.limits)
    lines = [f"person = mobviz.measure_individuals(data, {call}).iloc[0]"]
    lines += [
        f'print(f"likely {role}: {{person.{role}}}")'
        for role in ("home", "work")
        if getattr(measures, role).place
    ]
    lines.append('print(f"places: {person.places:,}")')
    for label, column in (
        ("radius of gyration", "gyration_m"),
        ("daily distance", "daily_distance_m"),
    ):
        if not isnan(metres := getattr(measures, column)):
            distance = _distance_code(f"person.{column}", metres)
            lines.append(f'print(f"{label}: {distance}")')
    for name in ("hourly", "next"):
        if not isnan(getattr(measures, f"entropy_{name}_bits")):
            lines += [
                f'print(f"entropy, {name}: {{person.entropy_{name}_bits:.2f}} bits")',
                f'print(f"predictability, {name}: {{person.predictability_{name}:.0%}}")',
            ]
    snippet.python("\n".join(lines))


def _distance_code(expression: str, metres: float) -> str:
    """The inside of an f-string that writes a distance as the page does."""
    number, unit = phrases.distance(metres).split()
    if unit == "m":
        return f"{{{expression}:.0f}} m"
    return f"{{{expression} / 1000:,.{int('.' in number)}f}} km"
