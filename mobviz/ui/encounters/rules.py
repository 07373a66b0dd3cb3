"""The thresholds that define an encounter, shared by the Encounters and Predictor pages."""

from datetime import timedelta

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.encounters.extraction import (
    PING_PONG,
    EncounterRules,
)
from mobviz.encounters.index import EncounterIndex
from mobviz.ui import session, show
from mobviz.ui.compute import compute
from mobviz.ui.visit_rules import note_assumed_lengths, visit_rule_inputs

_MINUTE = timedelta(minutes=1)


def pick_rules(data: Dataset, panel: DeltaGenerator) -> EncounterRules:
    """Fills the panel with the inputs and the counts they lead to. Waiting shows outside it."""
    with panel:
        rules = _rule_inputs(data)
    session.workspace().settings["Encounters"] = rules
    index = compute(_index, data, rules, label="Finding encounters")
    change = index.count - compute(_index, data, EncounterRules()).count
    with panel, st.container(horizontal=True):
        for step, rows in index.steps.items():
            st.metric(step, f"{rows:,}", width="content")
        against = f"{change:+,} against the defaults" if change else None
        st.metric("Encounters", f"{index.count:,}", against, delta_color="off", width="content")
    return rules


def _meaning(data: Dataset) -> str:
    if EncounterRules().source(data) == "listed":
        return "Encounters are as listed in the files."
    if data.visit_source == "stays":
        return (
            "To meet is to stop at the same place at once. Time on the move is not counted: "
            "see Moving together."
        )
    return "To meet is to be at the same place at once, and a tower or building is one place."


def note_meaning(data: Dataset) -> None:
    show.note(_meaning(data))
    note_assumed_lengths(data)


def changed_rules(rules: EncounterRules) -> dict[str, object]:
    """The arguments with which `find_encounters` follows these rules."""
    usual = vars(EncounterRules())
    return {name: value for name, value in vars(rules).items() if value != usual[name]}


def rules_in_words(data: Dataset, rules: EncounterRules) -> dict[str, str]:
    shortest = EncounterRules().shortest_visit(data) if rules.min_visit is None else rules.min_visit
    words = {_shortest_label(data): phrases.duration(shortest) if shortest else "any length"}
    if EncounterRules().is_wifi(data):
        words["Ping-pong smoothing"] = phrases.duration(rules.ping_pong) if rules.smooth else "off"
    return words


def _shortest_label(data: Dataset) -> str:
    return f"Shortest {'encounter' if (EncounterRules().source(data) == 'listed') else 'visit'}"


def _rule_inputs(data: Dataset) -> EncounterRules:
    if EncounterRules().source(data) != "listed":
        visit_rule_inputs(data)
    smooth, ping_pong = True, PING_PONG
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if EncounterRules().is_wifi(data):
            smooth = st.toggle(
                "Smooth ping-pong",
                True,
                help="A still device often hops between access points. This joins visits to one "
                "place across a short absence, and drops the hops in between.",
                **session.linked("smooth"),
            )
            ping_pong = minutes_input("Absence bridged (min)", "ping_pong", PING_PONG, not smooth)
        label = f"{_shortest_label(data)} (min)"
        usual = EncounterRules().shortest_visit(data)
        min_visit = minutes_input(label, f"min_visit_{data.visit_source}", usual)
    return EncounterRules(None if min_visit == usual else min_visit, smooth, ping_pong)


def minutes_input(label: str, key: str, usual: timedelta, disabled: bool = False) -> timedelta:
    minutes = st.number_input(
        label,
        0,
        10_080,
        usual // _MINUTE,
        step=5,
        disabled=disabled,
        width=156,
        **session.linked(key),
    )
    return minutes * _MINUTE


def _index(data: Dataset, rules: EncounterRules) -> EncounterIndex:
    return rules.index(data)
