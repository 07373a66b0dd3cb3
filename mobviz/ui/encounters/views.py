"""The sections of the Encounters page."""

from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core import phrases
from mobviz.core.clock import WEEKDAYS
from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import EncounterIndex
from mobviz.encounters.network import TIES_EACH, NetworkLayout, lay_out
from mobviz.encounters.summary import EncounterSummary as Summary
from mobviz.encounters.summary import (
    encounters_of,
    summarise_encounters,
)
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.ui import selection, session, show, snippet
from mobviz.ui.compute import compute
from mobviz.ui.encounters.rules import changed_rules, note_meaning

EVERYONE, PERSON, PAIR, MOVING = "Everyone", "One individual", "One pair", "Moving together"
MOST_DOWNLOADED = 2_000_000

_RANKED = 14
_NAMED_PLACES = 6
_BUSIEST = 'print("Most often at:", events.groupby("place").size().idxmax())'


def pick_view(data: Dataset) -> str:
    views = [EVERYONE, PERSON, PAIR, *([MOVING] if data.tracked_users else [])]
    return st.segmented_control(
        "View",
        views,
        default=EVERYONE,
        required=True,
        **session.linked("view"),
    )


def everyone_view(data: Dataset, rules: EncounterRules) -> None:
    index = require_encounters(data, rules)
    summary = compute(summarise_encounters, data, **vars(rules), label="Summarising encounters")
    times, top = phrases.count(index.count, "time"), summary.pairs.iloc[0]
    typical, pair = _median(summary), f"{top['user_a']} and {top['user_b']}"
    together = phrases.duration(pd.Timedelta(hours=top["hours"]))
    show.answer(
        f"{phrases.people(len(index.sociable))} met {times}, typically for {typical}; {pair} were "
        f"together longest, {together}.",
        times,
        typical,
        pair,
    )
    if summary.sampled:
        show.note(
            "Counts, ties and places cover every encounter. Hours of the week and lengths are "
            f"estimated from {phrases.people(summary.sampled)}, drawn at random."
        )
    note_meaning(data)
    if data.copies:
        copied = ", ".join(list(data.copies)[:10])
        show.note(f"Left out, as copies of another's trace: {copied}.")

    left, right = st.columns(2, gap="large")
    with left:
        _network_section(data, index, summary)
    with right:
        places_section(summary.places)
    _rhythm_section(summary, theme.BLUE)
    _downloads(index, summary)
    _python(
        rules,
        None,
        [
            'print(f"Encounters: {len(events):,}")',
            "time = (events.end - events.start).groupby([events.user_a, events.user_b]).sum()",
            'print("Together longest: {} and {}".format(*time.idxmax()))',
        ],
    )


def person_view(data: Dataset, rules: EncounterRules, pickers: DeltaGenerator) -> None:
    with pickers:
        user = selection.pick_person(data, require_encounters(data, rules).sociable)
    own, summary = compute(own_and_summary, data, rules, user)
    top = summary.pairs.head(_RANKED)
    contacts, colors = top_contacts(data, summary)
    show.answer(*about_person(user, own, summary))
    note_meaning(data)
    left, right = st.columns([2, 1], gap="large")
    with left:
        show.heading("Timeline", "A disc for each encounter with a top contact, larger if longer.")
        show.chart(plots.timeline_figure(own, contacts, colors))
    with right:
        show.heading("Top contacts")
        hours = top["hours"].to_numpy()
        figure = plots.ranking_figure(
            pd.Index(contacts), hours, colors, x="Hours together", height=440
        )
        show.chart(figure)
    _rhythm_section(summary, theme.person_color(data, user))
    with st.container(horizontal=True):
        show.download(own, f"encounters_{user}", "This individual's encounters")
        show.download(summary.pairs, f"contacts_{user}", "Totals by contact")
    _python(rules, user, ['print(f"Encounters: {len(events):,}")', _BUSIEST])


def pair_view(data: Dataset, rules: EncounterRules, pickers: DeltaGenerator) -> None:
    with pickers:
        user = selection.pick_person(data, require_encounters(data, rules).sociable)
    contacts = compute(own_and_summary, data, rules, user)[1].pairs["user_b"].tolist()
    wanted = selection.partner()
    with pickers:
        other = selection.pick_partner(contacts, "Contact, by time together")
    own, summary = compute(own_and_summary, data, rules, user, other)
    show.answer(*about_pair(user, other, own, summary))
    note_meaning(data)
    if wanted not in (None, user, other):
        show.note(f"{user} never met {wanted}, the partner chosen elsewhere.")
    show.chart(pair_figure(own, summary))
    records_table(own.drop(columns="contact"), f"encounters_{user}_{other}", full=own)
    theirs = f"events = events[(events.user_a == {other!r}) | (events.user_b == {other!r})]"
    _python(rules, user, [theirs, 'print(f"Encounters: {len(events):,}")', _BUSIEST])


def own_and_summary(
    data: Dataset, rules: EncounterRules, user: str, other: str | None = None
) -> tuple[pd.DataFrame, Summary]:
    own = encounters_of(rules.index(data), user, other)
    return own, summarise_encounters(data, user, other, **vars(rules))


def about_person(user: str, own: pd.DataFrame, summary: Summary) -> tuple[str, ...]:
    """The sentence, then the phrases to stress."""
    people = phrases.count(len(summary.pairs), "other")
    sentence = (
        f"{user} met {people} in {phrases.count(len(own), 'encounter')}, most often at "
        f"{summary.places['place'][0]}, and spent longest with {summary.pairs['user_b'][0]}."
    )
    return sentence, user, people


def about_pair(user: str, other: str, own: pd.DataFrame, summary: Summary) -> tuple[str, ...]:
    times = phrases.count(len(own), "time")
    total = phrases.duration(pd.Timedelta(minutes=own["minutes"].sum()))
    place = summary.places["place"][0]
    return (
        f"{user} and {other} met {times}, for {total} in all, most often at {place}.",
        times,
        total,
    )


def top_contacts(data: Dataset, summary: Summary) -> tuple[list[str], list[str]]:
    """Their ids and colours."""
    contacts = summary.pairs["user_b"].head(_RANKED).tolist()
    return contacts, [theme.person_color(data, contact) for contact in contacts]


def pair_figure(own: pd.DataFrame, summary: Summary) -> go.Figure:
    return plots.pair_figure(own, summary.places["place"].head(_NAMED_PLACES).tolist())


def records_table(own: pd.DataFrame, name: str, full: pd.DataFrame) -> None:
    """Rows of contact, place, start, end and minutes, the latest first."""
    latest = own.tail(plots.MOST_MARKS).iloc[::-1]
    ids = latest.select_dtypes("category").columns
    moment = partial(st.column_config.DatetimeColumn, format="ddd D MMM YYYY, HH:mm")
    clock = {edge: latest[edge].dt.tz_localize(None) for edge in ("start", "end")}
    show.table(
        latest.astype(dict.fromkeys(ids, str)).assign(**clock),
        visible_rows=7,
        name=name,
        full=full,
        column_config={
            "contact": "Contact",
            "place": "Place",
            "start": moment("Start (local)"),
            "end": moment("End (local)"),
            "minutes": st.column_config.NumberColumn("Minutes", format="%.0f"),
        },
    )


def _python(rules: EncounterRules, user: str | None, lines: list[str]) -> None:
    given = changed_rules(rules) | ({} if user is None else {"users": [user]})
    snippet.python("\n".join([f"events = {snippet.call('find_encounters', given)}", *lines]))


def _network_section(data: Dataset, index: EncounterIndex, summary: Summary) -> None:
    people = len(index.sociable)
    network = compute(_network, data, index, summary, label="Laying out the network")
    users, key = network.nodes["user"], session.key("network")

    def open_person() -> None:
        if points := st.session_state[key].selection.points:
            selection.set_pair(users[points[0]["point_index"]], None)
            st.session_state[session.key("view")] = PERSON

    show.heading(
        "Contact network",
        f"Each individual is joined to the {TIES_EACH} they spent longest with. Thicker lines and "
        "larger discs mean more time.",
    )
    figure = plots.network_figure(network, [theme.person_color(data, user) for user in users])
    show.chart(figure, key=key, on_select=open_person, selection_mode="points")
    part = f"The {len(users)} individuals in the longest ties. " if len(users) < people else ""
    show.note(f"{part}Click one to see their encounters.")


def _network(_: Dataset, index: EncounterIndex, summary: Summary) -> NetworkLayout:
    return lay_out(index, summary.pairs, summary.individuals)


def places_section(places: pd.DataFrame) -> None:
    show.heading("Places")
    view = plots.places_map(places)
    if view:
        show.map_view(view, name="encounter_places")
    else:
        top = places.head(_RANKED)
        counts = top["encounters"].to_numpy()
        show.chart(
            plots.ranking_figure(top["place"], counts, theme.BLUE, x="Encounters", height=440)
        )
    share = places["encounters"][0] / places["encounters"].sum()
    busiest = f"The busiest of {phrases.count(len(places), 'place')} is {places['place'][0]}"
    show.note(f"{busiest}, with {share:.{0 if share >= 0.1 else 1}%} of the encounters.")


def _rhythm_section(summary: Summary, color: str) -> None:
    day, hour = np.unravel_index(summary.begun.argmax(), summary.begun.shape)
    show.heading("When")
    show.chart(plots.week_figure(summary.begun, color))
    show.note(f"The busiest hour is {WEEKDAYS[day]} from {hour:02}:00.")
    left, right = st.columns(2, gap="large")
    with left:
        show.heading("How long")
        show.chart(plots.lengths_figure(summary.durations, "Length of an encounter", color))
        show.note(f"The median is {_median(summary)}.")
    with right:
        show.heading(
            "Time between contacts", "From the end of a pair's encounter to the start of its next."
        )
        if summary.inter_contact.median is None:
            show.missing("No pair met twice.")
        else:
            show.chart(
                plots.lengths_figure(summary.inter_contact, "Time until a pair meets again", color)
            )
            show.note(f"The median is {phrases.duration(summary.inter_contact.median)}.")


def _median(summary: Summary) -> str:
    return phrases.duration(summary.durations.median or pd.Timedelta(0))


def _downloads(index: EncounterIndex, summary: Summary) -> None:
    with st.container(horizontal=True):
        if index.count <= MOST_DOWNLOADED:
            show.download(index.table, "encounters", "All encounters")
        label = "Totals of the closest pairs" if summary.sampled else "Totals by pair"
        show.download(summary.pairs, "contact_network", label)
        show.download(summary.places, "encounter_places", "Totals by place")
    if index.count > MOST_DOWNLOADED:
        show.note(
            f"A download holds up to {MOST_DOWNLOADED:,} encounters. Filter the data in the "
            "sidebar, or use the Python below."
        )
