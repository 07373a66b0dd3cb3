"""The person, partner and visit rules in the page's address. Bound widgets add the other settings.

Only samples are linked: an address is logged, shared and kept in history, so it must hold nothing
of a visitor's own data.
"""

from dataclasses import fields
from datetime import timedelta
from typing import Any

import streamlit as st

from mobviz.core.visits import VisitRules
from mobviz.ui import session
from mobviz.ui.visit_rules import METRES, MINUTE, MINUTES

_RULES = [rule.name for rule in fields(VisitRules)]
_NAMES = ("person", "partner", *_RULES)


def follow() -> None:
    """Adopt an address that the visitor opened or went back to."""
    given = _in_address()
    if not given or given == st.session_state.get("link") or not session.is_sample():
        return
    work = session.workspace()
    work.person, work.partner = (
        given.get(role) if given.get(role) in work.loaded.users else None
        for role in ("person", "partner")
    )
    rules = {name: _rule(name, given[name]) for name in _RULES if name in given}
    usable = {name: value for name, value in rules.items() if value is not None}
    session.change_scope(rules=VisitRules(**usable))


def write() -> None:
    wanted = _of_workspace() if session.is_sample() else {}
    st.session_state.link = wanted
    for name in _in_address().keys() - wanted.keys():
        del st.query_params[name]
    if wanted != _in_address():
        st.query_params.update(wanted)


def _in_address() -> dict[str, str]:
    return {name: st.query_params[name] for name in _NAMES if name in st.query_params}


def _of_workspace() -> dict[str, str]:
    work, default = session.workspace(), VisitRules()
    values = {"person": work.person, "partner": work.partner}
    for name in _RULES:
        if (value := getattr(work.scope.rules, name)) != getattr(default, name):
            value = value / MINUTE if isinstance(value, timedelta) else value
            values[name] = value if isinstance(value, str) else f"{value:.0f}"
    return {name: value for name, value in values.items() if value is not None}


def _rule(name: str, text: str) -> Any:
    """None for anything that the rule's own input would refuse."""
    if name == "source":
        return text if text in session.workspace().loaded.visit_sources else None
    lowest, highest = METRES if name.endswith("_m") else MINUTES
    if not (text.isdecimal() and lowest <= float(text) <= highest):
        return None
    return float(text) if name.endswith("_m") else float(text) * MINUTE
