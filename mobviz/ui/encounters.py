"""The sections of the Encounters page."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.encounters.extraction import EncounterIndex, EncounterRules
from mobviz.encounters.network import TIES_EACH, Network, contact_network
from mobviz.encounters.summary import (
    Summary,
    encounters_of,
    require_encounters,
    summarise_everyone,
)
from mobviz.mobility.clock import WEEKDAYS
from mobviz.plots import encounters as plots
from mobviz.plots import theme
from mobviz.ui import selection, session, show
from mobviz.ui.compute import compute
from mobviz.ui.visit_rules import note_assumed_lengths

EVERYONE, PERSON, PAIR, MOVING = "Everyone", "One individual", "One pair", "Moving together"
MOST_DOWNLOADED = 2_000_000

_RANKED = 14
_NAMED_PLACES = 6


def pick_view(data: Dataset) -> str:
    views = [EVERYONE, PERSON, PAIR, *([MOVING] if data.tracked_users else [])]
    key = session.key("encounters_view")
    if st.session_state.get(key) not in views:
        st.session_state[key] = EVERYONE
    st.segmented_control(
        "View", views, required=True, key=key, persist_state="session", label_visibility="collapsed"
    )
    return st.session_state[key]


def everyone_view(data: Dataset, rules: EncounterRules) -> None:
    index = require_encounters(data, rules)
    summary = compute(summarise_everyone, data, rules, label="Summarising encounters")
    times, top = phrases.count(index.count, "time"), summary.pairs.iloc[0]
    typical, pair = _median(summary), f"{top['user_a']} and {top['user_b']}"
    sentence = f"{phrases.people(len(index.sociable))} met {times}, typically for {typical}"
    if summary.sampled:
        show.answer(f"{sentence}.", times, typical)
        show.note(
            f"The counts are exact. The typical length and the pictures come from the encounters "
            f"of {phrases.people(summary.sampled)}, drawn at random."
        )
    else:
        together = phrases.duration(pd.Timedelta(hours=top["hours"]))
        show.answer(f"{sentence}; {pair} were together longest, {together}.", times, typical, pair)

    note_assumed_lengths(data)
    if data.copies:
        copied = ", ".join(list(data.copies)[:10])
        show.note(f"Left out, as copies of another's trace: {copied}.")

    left, right = st.columns(2, gap="large")
    with left:
        _network_section(data, index, summary)
    with right:
        _places_section(summary)
    _rhythm_section(summary, theme.BLUE)
    _downloads(index, summary)


def person_view(data: Dataset, rules: EncounterRules) -> None:
    user = selection.pick_person(data, require_encounters(data, rules).sociable)
    own, summary = compute(encounters_of, data, rules, user)
    top = summary.pairs.head(_RANKED)
    contacts = top["user_b"].astype(str).tolist()
    people = phrases.count(len(summary.pairs), "other")
    show.answer(
        f"{user} met {people} in {phrases.count(len(own), 'encounter')}, most often at "
        f"{summary.places['place'][0]}, and spent longest with {contacts[0]}.",
        user,
        people,
    )
    note_assumed_lengths(data)
    colors = [theme.person_color(data, contact) for contact in contacts]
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
    show.download(own, f"encounters_{user}", "This individual's encounters")


def pair_view(data: Dataset, rules: EncounterRules) -> None:
    with st.container(horizontal=True, gap="medium"):
        user = selection.pick_person(data, require_encounters(data, rules).sociable)
        contacts = compute(encounters_of, data, rules, user)[1].pairs["user_b"].astype(str).tolist()
        wanted = selection.partner()
        other = selection.pick_partner(contacts, "Contact, by time together")
    own, summary = compute(encounters_of, data, rules, user, other)
    times = phrases.count(len(own), "time")
    total = phrases.duration(pd.Timedelta(minutes=own["minutes"].sum()))
    show.answer(
        f"{user} and {other} met {times}, for {total} in all, most often at "
        f"{summary.places['place'][0]}.",
        times,
        total,
    )
    note_assumed_lengths(data)
    if wanted not in (None, user, other):
        show.note(f"{user} never met {wanted}, the partner chosen elsewhere.")
    show.chart(plots.pair_figure(own, summary.places["place"].head(_NAMED_PLACES).tolist()))
    records_table(own.drop(columns="contact"))
    show.download(own, f"encounters_{user}_{other}", "This pair's encounters")


def records_table(own: pd.DataFrame) -> None:
    """Rows of contact, place, start, end and minutes, the latest first."""
    latest = own.tail(plots.MOST_MARKS).iloc[::-1]
    ids = latest.select_dtypes("category").columns
    moment = partial(st.column_config.DatetimeColumn, format="ddd D MMM YYYY, HH:mm")
    clock = {edge: latest[edge].dt.tz_localize(None) for edge in ("start", "end")}
    show.table(
        latest.astype(dict.fromkeys(ids, str)).assign(**clock),
        visible_rows=7,
        column_config={
            "contact": "Contact",
            "place": "Place",
            "start": moment("Start (local)"),
            "end": moment("End (local)"),
            "minutes": st.column_config.NumberColumn("Minutes", format="%.0f"),
        },
    )


def _network_section(data: Dataset, index: EncounterIndex, summary: Summary) -> None:
    people = len(index.sociable)
    network = compute(_network, data, index, summary, label="Laying out the network")
    users, key = network.nodes["user"], session.key("network")

    def open_person() -> None:
        if points := st.session_state[key].selection.points:
            selection.set_pair(users[points[0]["point_index"]], None)
            st.session_state[session.key("encounters_view")] = PERSON

    show.heading(
        "Contact network",
        f"Each individual is joined to the {TIES_EACH} they spent longest with. Thicker lines and "
        "larger discs mean more time.",
    )
    figure = plots.network_figure(network, [theme.person_color(data, user) for user in users])
    show.chart(figure, key=key, on_select=open_person, selection_mode="points")
    part = f"The {len(users)} individuals in the longest ties. " if len(users) < people else ""
    show.note(f"{part}Click one to see their encounters.")


def _network(_: Dataset, index: EncounterIndex, summary: Summary) -> Network:
    return contact_network(index, summary.pairs)


def _places_section(summary: Summary) -> None:
    show.heading("Places")
    places, view = summary.places, plots.places_map(summary.places)
    if view:
        show.map_view(view)
    else:
        top = places.head(_RANKED)
        counts = top["encounters"].to_numpy()
        show.chart(
            plots.ranking_figure(top["place"], counts, theme.BLUE, x="Encounters", height=440)
        )
    share = places["encounters"][0] / places["encounters"].sum()
    busiest = f"The busiest of {phrases.count(len(places), 'place')} is {places['place'][0]}"
    show.note(f"{busiest}, with {share:.0%} of the encounters.")


def _rhythm_section(summary: Summary, color: str) -> None:
    day, hour = np.unravel_index(summary.week.argmax(), summary.week.shape)
    show.heading("When")
    show.chart(plots.week_figure(summary.week, color))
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
        if summary.gaps.median is None:
            show.missing("No pair met twice.")
        else:
            show.chart(plots.lengths_figure(summary.gaps, "Time until a pair meets again", color))
            show.note(f"The median is {phrases.duration(summary.gaps.median)}.")


def _median(summary: Summary) -> str:
    return phrases.duration(summary.durations.median or pd.Timedelta(0))


def _downloads(index: EncounterIndex, summary: Summary) -> None:
    with st.container(horizontal=True):
        if index.count <= MOST_DOWNLOADED:
            show.download(index.table, "encounters", "All encounters")
        if not summary.sampled:
            show.download(summary.pairs, "contact_network", "Totals by pair")
            show.download(summary.places, "encounter_places", "Totals by place")
    if index.count > MOST_DOWNLOADED:
        show.note(
            f"A download holds up to {MOST_DOWNLOADED:,} encounters. Filter the data in the "
            "sidebar, or call mobviz.find_encounters from Python."
        )
