"""Which dataset this visitor is looking at, and through which filter and visit rules."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, cast

import streamlit as st

from mobviz.core.dataset import Dataset
from mobviz.core.visits import VisitRules
from mobviz.readers.samples import SAMPLES, SampleKey, load_sample
from mobviz.ui.launch import launch_request, load_launch_data

OWN = "own"
CHOICE_KEY = "dataset"


@dataclass(frozen=True)
class Scope:
    """What every page sees of the loaded dataset."""

    users: tuple[str, ...] = ()
    days: tuple[date, date] | None = None
    rules: VisitRules = field(default_factory=VisitRules)

    @property
    def selection(self) -> dict[str, Any]:
        """The arguments of `Dataset.select`; none without a filter."""
        days = {"start": self.days[0], "end": self.days[1] + timedelta(days=1)} if self.days else {}
        return ({"users": self.users} if self.users else {}) | days


@dataclass
class Workspace:
    """One visitor's work on one dataset."""

    loaded: Dataset
    tag: str  # tells its widgets from those of other datasets
    files: list[str] = field(default_factory=list)  # names alone: a path would show the server
    choices: dict[str, Any] = field(default_factory=dict)  # how they were read
    scope: Scope = field(default_factory=Scope)
    view: Dataset | None = None
    person: str | None = None
    partner: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # each page's last, for the report


def open_session() -> None:
    """Settle the choice of dataset. Runs before the widget that shows it."""
    state = st.session_state
    if "workspaces" not in state:
        state.workspaces = {}
        if launched := _launch_data():
            use_dataset(launched, *launch_request(launch_arguments()))
    if "next_choice" in state:
        state[CHOICE_KEY] = state.pop("next_choice")


def choices() -> dict[str, str]:
    """The datasets on offer and their labels. A visitor's own stays while they try a sample."""
    own = {OWN: "Your data"} if OWN in st.session_state.workspaces else {}
    return {**{str(key): sample.name for key, sample in SAMPLES.items()}, **own}


def choice() -> str:
    return st.session_state.get("next_choice") or st.session_state.get(CHOICE_KEY) or "town"


def is_sample() -> bool:
    return choice() != OWN


def choose(key: str) -> None:
    st.session_state.next_choice = key


def use_dataset(data: Dataset, files: Sequence[str], choices: dict[str, Any]) -> None:
    """Make this the visitor's own dataset and show it. Call from a callback, or rerun after."""
    st.session_state.serial = serial = st.session_state.get("serial", 0) + 1
    names = [Path(file).name for file in files]
    st.session_state.workspaces[OWN] = Workspace(data, f"{OWN}{serial}", names, dict(choices))
    choose(OWN)


def workspace() -> Workspace:
    if choice() not in st.session_state.workspaces:
        sample = _sample(cast(SampleKey, choice()))
        st.session_state.workspaces[choice()] = Workspace(sample, tag=choice())
    return st.session_state.workspaces[choice()]


def current() -> Dataset:
    """The loaded dataset, narrowed to the scope."""
    work = workspace()
    if work.view is None:
        data, scope = work.loaded, work.scope
        if scope.selection:
            data = data.select(**scope.selection)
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
    return f"{workspace().tag}.{name}"


def kept(name: str) -> dict[str, Any]:
    """Widget arguments for a value that outlives a change of page, but not of dataset."""
    return {"key": key(name), "persist_state": "session"}


def linked(name: str) -> dict[str, Any]:
    """As `kept`, and on a sample the value is also in the page's address."""
    return kept(name) | ({"bind": "query-params"} if is_sample() else {})


def launch_arguments() -> list[str]:
    """What followed `app.py` on the command line. A test runner's arguments are not ours."""
    return sys.argv[1:] if Path(sys.argv[0]).name == "app.py" else []


@st.cache_resource(show_spinner="Opening the sample…", max_entries=len(SAMPLES))
def _sample(name: SampleKey) -> Dataset:
    return load_sample(name)


@st.cache_resource(show_spinner="Reading the files named at launch…", max_entries=1)
def _launch_data() -> Dataset | None:
    return load_launch_data(launch_arguments())
