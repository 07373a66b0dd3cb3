"""Run an analysis once per dataset and settings, showing progress meanwhile.

Results are kept on the Dataset itself. An upload lives in one visitor's session, so its results
are theirs alone and go when it goes; and no key can be stale, since none is a digest of the data.
"""

import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mobviz.core.dataset import Dataset
from mobviz.ui.jobs import is_in_job, waiting

Result = TypeVar("Result")

_POLL_S = 0.3
_in_hand: dict[Hashable, Event] = {}


def compute(
    analysis: Callable[..., Result],
    data: Dataset,
    *args: Any,
    label: str = "Working",
    **kwargs: Any,
) -> Result:
    """`analysis(data, *args, **kwargs)`, remembered. Do not change what it returns.

    An analysis with a `progress` parameter gets a bar, any other a spinner.
    """
    slot = st.empty()  # there on every run, so that what follows keeps its place in the page

    def run() -> Result:
        with slot.container(), waiting(label) as progress:
            reports = "progress" in inspect.signature(analysis).parameters
            return analysis(data, *args, **kwargs, **({"progress": progress} if reports else {}))

    key = _key((analysis, args, kwargs))
    if key in data.memo:
        return data.memo.get(key, run)
    with _alone((data, key), slot, label):
        result = data.memo.get(key, run)
    slot.empty()
    return result


def recall(analysis: Callable[..., Result], data: Dataset, *args: Any, **kwargs: Any) -> Result:
    """As `compute`, and sharing its results, but drawing nothing: for downloads and reports."""
    return data.memo.get(_key((analysis, args, kwargs)), lambda: analysis(data, *args, **kwargs))


@contextmanager
def _alone(task: Hashable, slot: DeltaGenerator, label: str) -> Iterator[None]:
    """Wait while another visitor computes the same, without taking a turn from anyone."""
    if is_in_job():  # it holds a turn, which the other may be waiting for
        yield
        return
    done = Event()
    while (other := _in_hand.setdefault(task, done)) is not done:
        while not other.wait(_POLL_S):
            slot.caption(f"{label}…")
    try:
        yield
    finally:
        del _in_hand[task]
        done.set()


class _Same:
    """Equal only for the very same object, which it keeps alive so that its id is not reused."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other._value is self._value


def _key(value: object) -> Hashable:
    if isinstance(value, dict):
        return tuple((name, _key(each)) for name, each in sorted(value.items()))
    if isinstance(value, list | tuple):
        return tuple(_key(each) for each in value)
    try:
        hash(value)
    except TypeError:
        return _Same(value)
    return value
