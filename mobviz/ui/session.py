"""Which dataset this visitor is looking at, and through which filter and visit rules."""

import sys
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, cast

import streamlit as st

from mobviz.cli import load_launch_data
from mobviz.dataset import Dataset
from mobviz.mobility.visits import VisitRules
from mobviz.samples import SAMPLES, SampleKey, load_sample

OWN = "own"
CHOICE_KEY = "dataset"


@dataclass(frozen=True)
class Scope:
    """What every page sees of the loaded dataset."""

    users: tuple[str, ...] = ()
    days: tuple[date, date] | None = None
    rules: VisitRules = field(default_factory=VisitRules)


@dataclass
class Workspace:
    """One visitor's work on one dataset."""

    loaded: Dataset
    serial: int
    scope: Scope = field(default_factory=Scope)
    view: Dataset | None = None
    person: str | None = None
    partner: str | None = None


def open_session() -> None:
    """Settle the choice of dataset. Runs before the widget that shows it."""
    state = st.session_state
    if "workspaces" not in state:
        state.workspaces = {}
        if launched := _launch_data():
            use_dataset(launched)
    if "next_choice" in state:
        state[CHOICE_KEY] = state.pop("next_choice")


def choices() -> dict[str, str]:
    """The datasets on offer and their labels. A visitor's own stays while they try a sample."""
    own = {OWN: "Your data"} if OWN in st.session_state.workspaces else {}
    return {**{str(key): sample.name for key, sample in SAMPLES.items()}, **own}


def choice() -> str:
    return st.session_state.get("next_choice") or st.session_state.get(CHOICE_KEY) or "town"


def choose(key: str) -> None:
    st.session_state.next_choice = key


def use_dataset(data: Dataset) -> None:
    """Make this the visitor's own dataset and show it. Call from a callback, or rerun after."""
    _add_workspace(OWN, data)
    choose(OWN)


def workspace() -> Workspace:
    if choice() not in st.session_state.workspaces:
        _add_workspace(choice(), _sample(cast(SampleKey, choice())))
    return st.session_state.workspaces[choice()]


def current() -> Dataset:
    """The loaded dataset, narrowed to the scope."""
    work = workspace()
    if work.view is None:
        data, scope = work.loaded, work.scope
        if scope.users or scope.days:
            first, last = scope.days or (None, None)
            end = last and last + timedelta(days=1)
            data = data.select(scope.users or None, first, end)
        usable = scope.rules.source in data.visit_sources
        work.view = data.with_rules(scope.rules if usable else replace(scope.rules, source=None))
    return work.view


def change_scope(**changes: Any) -> None:
    work = workspace()
    scope = replace(work.scope, **changes)
    if scope != work.scope:
        work.scope, work.view = scope, None


def key(name: str) -> str:
    """A widget key that starts afresh with each dataset."""
    return f"{name}_{workspace().serial}"


def _add_workspace(name: str, data: Dataset) -> None:
    st.session_state.serial = st.session_state.get("serial", 0) + 1
    st.session_state.workspaces[name] = Workspace(data, st.session_state.serial)


def kept(name: str) -> dict[str, Any]:
    """Widget arguments for a value that outlives a change of page, but not of dataset."""
    return {"key": key(name), "persist_state": "session"}


def launch_arguments() -> list[str]:
    """What followed `app.py` on the command line. A test runner's arguments are not ours."""
    return sys.argv[1:] if Path(sys.argv[0]).name == "app.py" else []


@st.cache_resource(show_spinner="Opening the sample…", max_entries=len(SAMPLES))
def _sample(name: SampleKey) -> Dataset:
    return load_sample(name)


@st.cache_resource(show_spinner="Reading the files named at launch…", max_entries=1)
def _launch_data() -> Dataset | None:
    return load_launch_data(launch_arguments())
