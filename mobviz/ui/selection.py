"""The person and partner, which carry from page to page."""

from collections.abc import Callable, Sequence
from typing import Literal

import streamlit as st

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.ui import link, session

_CANDIDATES = 8
_MOVE_M = 50


def pick_person(data: Dataset, among: Sequence[str], label: str = "Individual") -> str:
    """A picker that opens on the last choice, else on someone with a full and sound record."""
    if not len(among):
        raise InsufficientData("Nobody in this dataset has the records that this page needs.")
    fullest = data.record_counts.index.intersection(among, sort=False)[:_CANDIDATES]
    default = data.memo.get((_liveliest, *fullest), lambda: _liveliest(data, list(fullest)))
    chosen = _pick("person", label, among, default)
    work = session.workspace()
    work.person = work.person or chosen
    link.write()
    return chosen


def _liveliest(data: Dataset, users: list[str]) -> str:
    """Whoever has the most fixes on the move: a moored vessel makes a dull first page."""

    def moves(user: str) -> int:
        if user not in data.tracked_users or user in data.erratic_users:
            return -1
        return int((data.trace(user).steps_m > _MOVE_M).sum())

    return max(users, key=moves)


def pick_partner(
    among: Sequence[str], label: str = "Partner", format_func: Callable[[str], str] = str
) -> str:
    """A picker that opens on the last choice, else on the first of `among`."""
    link.write()
    return _pick("partner", label, among, among[0], format_func)


def person() -> str | None:
    return session.workspace().person


def partner() -> str | None:
    return session.workspace().partner


def set_pair(person: str, partner: str | None) -> None:
    work = session.workspace()
    work.person, work.partner = person, partner
    link.write()


def _pick(
    role: Literal["person", "partner"],
    label: str,
    among: Sequence[str],
    default: str,
    format_func: Callable[[str], str] = str,
) -> str:
    work, key = session.workspace(), session.key(role)
    remembered = getattr(work, role)
    st.session_state[key] = remembered if remembered in among else default

    def remember() -> None:
        work.partner = None  # a new person starts from their own best partner
        setattr(work, role, st.session_state[key])

    return st.selectbox(
        label, among, format_func=format_func, key=key, on_change=remember, width=240
    )
