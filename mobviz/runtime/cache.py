"""Run an analysis once per dataset and settings.

Results are kept on the dataset itself, so those of an upload are its owner's alone and go when it
goes; and no key can be stale, since none is a digest of the data.
"""

import inspect
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import Any, Protocol, TypeVar

from mobviz.runtime import jobs
from mobviz.runtime.memo import Memo

Result = TypeVar("Result")

_in_hand: dict[Hashable, Event] = {}


class Source(Protocol):
    @property
    def memo(self) -> Memo: ...


def compute(
    analysis: Callable[..., Result],
    data: Source,
    *args: Any,
    label: str | None = None,
    **kwargs: Any,
) -> Result:
    """`analysis(data, *args, **kwargs)`, remembered. Do not change what it returns.

    Give a `label` to whatever can take over a tenth of a second. On a server it then takes its
    turn and shows that label, with a bar if the analysis has a `progress` parameter.
    """
    key = _key((analysis, args, kwargs))
    if label is None or key in data.memo:
        return data.memo.get(key, lambda: analysis(data, *args, **kwargs))

    def run() -> Result:
        with jobs.job(label) as progress:
            reports = "progress" in inspect.signature(analysis).parameters
            return analysis(data, *args, **kwargs, **({"progress": progress} if reports else {}))

    with _alone((id(data), key), label):
        return data.memo.get(key, run)


@contextmanager
def _alone(task: Hashable, label: str) -> Iterator[None]:
    """Wait while another visitor computes the same, without taking a turn from anyone."""
    watch = jobs.watcher.get()
    if watch is None or jobs.is_in_job():  # a job holds a turn, which the other may be waiting for
        yield
        return
    done = Event()
    while (other := _in_hand.setdefault(task, done)) is not done:
        while not other.wait(jobs.POLL_S):
            watch(label, 0)
        watch(None, 0)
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
