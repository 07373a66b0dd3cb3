"""Run an analysis once per dataset and settings, showing progress meanwhile.

Results are kept on the Dataset itself. An upload lives in one visitor's session, so its results
are theirs alone and go when it goes; and no key can be stale, since none is a digest of the data.
"""

import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, TypeVar

import streamlit as st

from mobviz.dataset import Dataset
from mobviz.parallel import Progress

Result = TypeVar("Result")

_QUIET_S = 0.4
_REDRAW_S = 0.15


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
            result = analysis(data, *args, **kwargs, **({"progress": progress} if reports else {}))
        slot.empty()
        return result

    return data.memo.get((analysis, _key(args), _key(kwargs)), run)


@contextmanager
def waiting(label: str) -> Iterator[Progress]:
    """A spinner once the wait is noticeable, and a bar once progress is reported."""
    next_draw = monotonic() + _QUIET_S

    def report(fraction: float) -> None:
        nonlocal next_draw
        if monotonic() >= next_draw:
            bar.progress(min(max(float(fraction), 0.0), 1.0))
            next_draw = monotonic() + _REDRAW_S

    with st.spinner(f"{label}…", show_time=True):
        bar = st.empty()
        try:
            yield report
        finally:
            bar.empty()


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
