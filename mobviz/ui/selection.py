"""For pages that are not views yet."""

from collections.abc import Callable, Sequence

import streamlit as st

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.ui import session
from mobviz.ui.widgets import bound
from mobviz.views.settings import Subject


def pick_person(data: Dataset, among: Sequence[str], label: str = "Individual") -> str:
    if not len(among):
        raise InsufficientData("Nobody in this dataset has the records that this page needs.")
    return _pick("person", label, among, person())


def pick_partner(
    among: Sequence[str], label: str = "Partner", format_func: Callable[[str], str] = str
) -> str:
    return _pick("partner", label, among, partner(), format_func)


def person() -> str | None:
    return session.choices().settings(Subject).person


def partner() -> str | None:
    return session.choices().settings(Subject).partner


def set_pair(person: str, partner: str | None) -> None:
    session.change(Subject, {"person": person, "partner": partner})


def _pick(
    role: str, label: str, among: Sequence[str], last: str | None, write: Callable[[str], str] = str
) -> str:
    value = last if last in among else among[0]
    options = bound(session.key(role), value, lambda new: session.change(Subject, {role: new}))
    return st.selectbox(label, among, format_func=write, width=240, **options)
