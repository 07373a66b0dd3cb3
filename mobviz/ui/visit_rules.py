"""The thresholds that turn records into visits. They hold for all pages."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from typing import Any

import streamlit as st

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.stays import DEFAULT_MIN_STAY
from mobviz.ui import session, show

SOURCE_NAMES = {
    "sessions": "Visits as read",
    "events": "Calls or check-ins",
    "sightings": "Repeated sightings",
    "stays": "GPS stays",
}
_LABELS: dict[str | None, dict[str, str]] = {
    "events": {"event_window": "Present around an event (min)"},
    "sightings": {"sighting_silence": "Silence ends a visit (min)"},
    "stays": {
        "stay_radius_m": "Stay radius (m)",
        "min_stay": "Shortest stay (min)",
        "max_gap": "Gap ends a stay (min)",
        "place_radius_m": "Place radius (m)",
    },
}
_FROM_SAMPLING = "Automatic"
MINUTE = timedelta(minutes=1)
METRES, MINUTES = (5, 50_000), (1, 10_080)  # the least and most that a rule may be


def visit_rule_inputs(data: Dataset) -> None:
    """Inputs for the thresholds that apply to this dataset; none for visits as read."""
    with st.container(horizontal=True):
        if len(data.visit_sources) > 1:
            key = _bind("source", data.visit_source)
            st.selectbox(
                "Visits come from",
                data.visit_sources,
                format_func=SOURCE_NAMES.__getitem__,
                key=key,
                on_change=_apply,
                args=("source", key, str),
            )
        for rule, (label, value) in _thresholds(data).items():
            (_metres if rule.endswith("_m") else _minutes)(rule, label, value)


def describe_rules(data: Dataset) -> dict[str, str]:
    """The rules in force, by label."""
    told = {"Visits come from": SOURCE_NAMES[data.visit_source]} if data.visit_source else {}
    for label, value in _thresholds(data).values():
        number = value / MINUTE if isinstance(value, timedelta) else value
        told[label] = _FROM_SAMPLING if number is None else f"{number:g}"
    return told


def _thresholds(data: Dataset) -> dict[str, tuple[str, Any]]:
    """The label and value of each rule that applies."""
    rules = data.rules
    if rules.min_stay is None:
        rules = replace(rules, min_stay=DEFAULT_MIN_STAY)
    labels = _LABELS.get(data.visit_source, {})
    return {rule: (label, getattr(rules, rule)) for rule, label in labels.items()}


def note_assumed_lengths(data: Dataset) -> None:
    if data.visit_source == "events":
        show.note(
            "Lengths are assumed, not measured: each call or check-in counts as presence for "
            f"{phrases.duration(data.rules.event_window)} before and after it."
        )


def _metres(rule: str, label: str, value: float) -> None:
    key = _bind(rule, round(value))
    st.number_input(label, *METRES, step=25, key=key, on_change=_apply, args=(rule, key, float))


def _minutes(rule: str, label: str, value: timedelta | None) -> None:
    key = _bind(rule, None if value is None else round(value / MINUTE))
    st.number_input(
        label,
        *MINUTES,
        value=None if rule == "max_gap" else "min",
        step=5,
        placeholder=_FROM_SAMPLING,
        key=key,
        on_change=_apply,
        args=(rule, key, lambda minutes: minutes and minutes * MINUTE),
    )


def _bind(rule: str, value: object) -> str:
    key = session.key(f"rule_{rule}")
    st.session_state[key] = value
    return key


def _apply(rule: str, key: str, convert: Callable[[Any], Any]) -> None:
    rules = session.workspace().scope.rules
    session.change_scope(rules=replace(rules, **{rule: convert(st.session_state[key])}))
