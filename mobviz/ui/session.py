"""What this tab is looking at: whose work, which dataset, and under which settings."""

import secrets
import sys
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, cast
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from mobviz.core.dataset import Dataset
from mobviz.core.visits import VisitRules
from mobviz.readers.samples import SAMPLES, SampleKey, load_sample
from mobviz.ui import access, browser, visitors
from mobviz.ui.launch import launch_request, load_launch_data
from mobviz.ui.visitors import Visitor, Workspace
from mobviz.views import PAGES, snippet
from mobviz.views.scope import Scope
from mobviz.views.settings import Choices, declared
from mobviz.views.study import saved_choices

OWN = "own"
DATASETS = {**{str(key): sample.name for key, sample in SAMPLES.items()}, OWN: "Your data"}


@dataclass
class _Look:
    """One tab's settings on one dataset, and the dataset under them."""

    choices: Choices
    under_rules: Dataset
    narrowed: tuple[Any, Dataset] | None = None


@dataclass
class Tab:
    """It holds no dataset strongly, so work that is removed or expires leaves memory."""

    token: str | None = None
    dataset: str = "town"
    has_uploaded: bool = False
    next_page: str | None = None
    address: tuple[str, dict[str, list[str]]] | None = None  # as last written
    was_clicked: bool = False  # in this run, so the address is behind the settings
    looks: WeakKeyDictionary[Workspace, _Look] = field(default_factory=WeakKeyDictionary)


def tab() -> Tab:
    if "tab" not in st.session_state:
        st.session_state.tab = this = Tab()
        if (cookie := browser.read_cookie()) and cookie.dataset in DATASETS:
            this.token, this.dataset, this.has_uploaded = astuple(cookie)
            if is_gone() and not has_lost_upload():  # those were an earlier server's launch files
                this.dataset = Tab.dataset
    return st.session_state.tab


def visitor() -> Visitor:
    this = tab()
    found = visitors.visit(this.token, access.is_hosted())
    this.token = found.token
    this.has_uploaded |= bool(found.held_bytes)
    return found


def leave_cookie() -> None:
    browser.connect(browser.Cookie(visitor().token, tab().dataset, tab().has_uploaded))


def has_lost_upload() -> bool:
    return not visitor().held_bytes and tab().has_uploaded


def open_launch_data() -> None:
    """Give a new visitor the files named at launch, and show them first."""
    is_new = OWN not in visitor().workspaces and visitor().files is None
    if is_new and (data := _launch_data()):
        paths, choices = launch_request(launch_arguments())
        arguments = snippet.arguments([Path(each).name for each in paths], **choices)
        _open_own(data, [f"data = mobviz.load({arguments})"])


def use_dataset(data: Dataset, opening: Sequence[str], *, keep_settings: bool = False) -> None:
    """Make this the visitor's own dataset and show it. `opening` is the Python that loads it.

    Raises an InputError, and changes nothing, if a hosted server has no room for it.
    """
    tables = (each for each in vars(data.whole).values() if isinstance(each, pd.DataFrame))
    visitors.reserve(visitor(), "data", sum(int(each.memory_usage().sum()) for each in tables))
    before = visitor().workspaces.get(OWN) if keep_settings else None
    _open_own(data, opening)
    if before:  # places from stays have new numbers, so only other places keep their names
        workspace().choices = before.choices
        workspace().place_names[None] = before.place_names.get(None, {})


def keep_files(files: Any, size_bytes: int) -> None:
    """Hold the Data page's list of files as `visitor().files`. Raises as `use_dataset` does."""
    visitors.reserve(visitor(), "files", size_bytes)
    visitor().files = files


def remove_own() -> None:
    found = visitor()
    if work := found.workspaces.pop(OWN, None):
        work.loaded.memo.clear()
    found.files, found.held_bytes = None, {}
    forget_upload()


def forget_upload() -> None:
    tab().has_uploaded = False


def _open_own(data: Dataset, opening: Sequence[str]) -> None:
    """A study that the dashboard saved has its filter among its settings, to be lifted."""
    choices, page = saved_choices(data)
    loaded = data.whole if page else data
    opening = [*opening, *["data = data.whole"] * (loaded.selection != data.selection)]
    visitor().workspaces[OWN] = Workspace(loaded, OWN + secrets.token_hex(4), opening, choices)
    choose(OWN)
    place_names(data).update(data.place_names)
    tab().next_page = page


def choose(dataset: str) -> None:
    tab().dataset, tab().was_clicked = dataset, True


def is_sample() -> bool:
    return tab().dataset in SAMPLES


def is_gone() -> bool:
    """Whether the tab is on its own data, and the server has none."""
    return not is_sample() and OWN not in visitor().workspaces


def workspace() -> Workspace:
    name, workspaces = tab().dataset, visitor().workspaces
    if name not in workspaces:
        opening = [f"data = mobviz.load_sample({name!r})"]
        workspaces[name] = Workspace(_sample(cast(SampleKey, name)), name, opening)
    return workspaces[name]


def _look() -> _Look:
    work = workspace()
    if work not in tab().looks:
        tab().looks[work] = _Look(work.choices.copy(), work.loaded)
    work.choices = tab().looks[work].choices
    return tab().looks[work]


def choices() -> Choices:
    return _look().choices


def scope() -> Scope:
    return choices().settings(Scope)


def change(kind: type, values: Mapping[str, Any] | None, chosen: Choices | None = None) -> None:
    """For a callback: apply a control's or a click's change to the Scope or a view's Settings."""
    values, chosen = dict(values or {}), chosen or choices()
    if page := values.pop("page", None):
        tab().next_page, kind = page, PAGES[page].view.Settings
    in_scope = {name: values.pop(name) for name in values.keys() - declared(kind).keys()}
    chosen.change(Scope, **in_scope)
    chosen.change(kind, **values)
    tab().was_clicked = True


def current() -> Dataset:
    """The loaded dataset under the visit rules and the filter, with the analyst's place names."""
    look, loaded, rules = _look(), workspace().loaded, scope().rules
    if rules.source not in loaded.visit_sources:
        rules = replace(rules, source=None)
    if rules != look.under_rules.rules:
        look.under_rules = loaded.with_rules(rules)
    data, selection = look.under_rules, scope().selection(loaded)
    names = dict(place_names(data))
    if look.narrowed is None or look.narrowed[0] != (rules, selection, names):
        data = data.select(**selection) if selection else data
        look.narrowed = (rules, selection, names), data.with_place_names(names)
    return look.narrowed[1]


def place_names(data: Dataset) -> dict[str, str]:
    """The analyst's own names for the places of this dataset. Change it to name one."""
    rules: VisitRules | None = data.rules if data.visit_source == "stays" else None
    return workspace().place_names.setdefault(rules, {})


def opening() -> list[str]:
    """The Python that makes `data` as the pages have it."""
    lines = [*workspace().opening, *scope().python(workspace().loaded, current().rules)]
    if names := place_names(current()):
        lines.append(f"data = data.with_place_names({names!r})")
    return lines


def launch_arguments() -> list[str]:
    """What followed `app.py` on the command line. A test runner's arguments are not ours."""
    return sys.argv[1:] if Path(sys.argv[0]).name == "app.py" else []


@st.cache_resource(show_spinner="Opening the sample…", max_entries=len(SAMPLES))
def _sample(name: SampleKey) -> Dataset:
    return load_sample(name)


@st.cache_resource(show_spinner="Reading the files named at launch…", max_entries=1)
def _launch_data() -> Dataset | None:
    return load_launch_data(launch_arguments())
