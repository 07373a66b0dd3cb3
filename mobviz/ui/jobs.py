"""Share the server between visitors: jobs queue, show their progress, and stop when left.

Streamlit ends an abandoned page run by raising from its next drawing call, so a job draws
whenever it waits or reports progress.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic, sleep

import streamlit as st

from mobviz.core import phrases
from mobviz.runtime.memory import keep_heaps_small, release_unused
from mobviz.runtime.parallel import Progress, core_count
from mobviz.runtime.turns import Turns

# A job starts in the short line and moves to the long one, so a click never waits for a survey.
SHORT_JOBS, LONG_JOBS = Turns(at_once=1 if core_count() <= 2 else 2), Turns(at_once=1)
DOWNLOADS = Turns(at_once=2)

_TURN_S = 2.0
_SWEEP_S = 15
_QUIET_S = 0.4
_REDRAW_S = 0.15
_running: ContextVar[Progress | None] = ContextVar("running", default=None)


@contextmanager
def waiting(label: str) -> Iterator[Progress]:
    """Run the block in its turn, with a spinner, and a bar once it reports progress."""
    if outer := _running.get():
        yield outer
        return
    with st.spinner(f"{label}…", show_time=True):
        job = _Job()
        token = _running.set(job.report)
        try:
            job.queue_in(SHORT_JOBS)
            yield job.report
        finally:
            _running.reset(token)
            job.end()


def in_background(write: Callable[[], bytes]) -> bytes:
    """Write a download in its turn. Streamlit does that outside any page run."""
    job = object()
    try:
        DOWNLOADS.wait(job)
        return write()
    finally:
        DOWNLOADS.leave(job)


def is_in_job() -> bool:
    return _running.get() is not None


def sweep_memory() -> None:
    """For the server's lifetime. A Dataset and its results form cycles, which Python frees late."""
    keep_heaps_small()
    while True:
        for _ in range(_SWEEP_S):
            sleep(1)
            release_unused()
        gc.collect()


class _Job:
    def __init__(self) -> None:
        self._status = st.empty()
        self._line = SHORT_JOBS
        self._turn_ends = self._next_draw = self._quiet_until = monotonic() + _QUIET_S

    def queue_in(self, line: Turns) -> None:
        self._line.leave(self)
        self._line = line
        line.wait(self, self._say_queued)
        self._turn_ends = monotonic() + _TURN_S

    def report(self, fraction: float) -> None:
        if monotonic() >= self._turn_ends and (self._line is SHORT_JOBS or self._line.is_crowded):
            self.queue_in(LONG_JOBS)
        if monotonic() >= self._next_draw:
            self._status.progress(min(max(float(fraction), 0.0), 1.0))
            self._next_draw = monotonic() + _REDRAW_S

    def end(self) -> None:
        self._line.leave(self)
        if monotonic() > self._quiet_until:
            release_unused()
        self._status.empty()

    def _say_queued(self, ahead: int) -> None:
        self._status.caption(f"Queued behind {phrases.count(ahead, 'other job')}.")
