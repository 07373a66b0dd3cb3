"""Share a server between visitors: jobs queue, report their progress, and stop when left.

Whoever watches a job may raise from their callback to end it, so a job calls back whenever it
waits or makes progress. A script has no watcher, and its jobs run at once.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Condition
from time import monotonic, sleep

from mobviz.runtime import memory
from mobviz.runtime.parallel import Progress

Watcher = Callable[[str | None, float], None]
"""Told what is going on and the fraction done, or None when nothing is."""

POLL_S = 0.2

_SHORT_S, _TURN_S = 0.6, 2.0
_GIVE_WAY_S = 1.0


class Queue:
    """First come, first served, a few at a time. A semaphore would lose the order of waiting."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._jobs: list[object] = []
        self._changed = Condition()

    @property
    def is_crowded(self) -> bool:
        return len(self._jobs) > self._at_once

    def wait(self, job: object, on_wait: Callable[[int], None]) -> None:
        """Block until it is the job's turn. `on_wait` may raise to give up; `leave` either way."""
        with self._changed:
            self._jobs.append(job)
        while ahead := self._ahead_of(job):
            on_wait(ahead)

    def leave(self, job: object) -> None:
        with self._changed:
            if job in self._jobs:
                self._jobs.remove(job)
                self._changed.notify_all()

    def _ahead_of(self, job: object) -> int:
        with self._changed:
            is_due = self._changed.wait_for(lambda: job in self._jobs[: self._at_once], POLL_S)
            return 0 if is_due else self._jobs.index(job)


# A job starts in the short queue and moves to the long one, so a click never waits for a survey.
_SHORT, _LONG = Queue(at_once=3), Queue(at_once=1)
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_running: ContextVar[Progress | None] = ContextVar("running", default=None)
_clicks: set[Watcher] = set()  # the page runs that have started no long job


@contextmanager
def watched_by(watch: Watcher) -> Iterator[None]:
    token = watcher.set(watch)
    _clicks.add(watch)
    try:
        yield
    finally:
        _clicks.discard(watch)
        watcher.reset(token)


@contextmanager
def job(label: str) -> Iterator[Progress | None]:
    """Run the block in its turn. A job within a job is part of it."""
    watch = watcher.get()
    if watch is None or is_in_job():
        yield _running.get()
        return
    started = _Job(label, watch)
    token = _running.set(started.report)
    try:
        started.queue_in(_SHORT)
        yield started.report
    finally:
        _running.reset(token)
        started.queue.leave(started)
        memory.note_work()
        watch(None, 0)


def is_in_job() -> bool:
    return _running.get() is not None


class _Job:
    def __init__(self, label: str, watch: Watcher) -> None:
        self.queue = _SHORT
        self._label, self._watch = label, watch
        self._done = self._turn_ends = self._next_report = 0.0

    def queue_in(self, queue: Queue) -> None:
        self.queue.leave(self)
        self.queue = queue
        queue.wait(self, self._say_queued)
        self._turn_ends = monotonic() + (_SHORT_S if queue is _SHORT else _TURN_S)
        self._next_report = monotonic() + POLL_S
        self._watch(self._label, self._done)

    def report(self, fraction: float) -> None:
        self._done = min(max(float(fraction), 0.0), 1.0)
        if monotonic() >= self._turn_ends and (self.queue is _SHORT or self.queue.is_crowded):
            _clicks.discard(self._watch)
            self.queue_in(_LONG)
        resumes = monotonic() + _GIVE_WAY_S  # clicks go first, but cannot starve a long job
        while self.queue is _LONG and _clicks and monotonic() < resumes:
            sleep(0.02)
        if monotonic() >= self._next_report:
            self._watch(self._label, self._done)
            self._next_report = monotonic() + POLL_S

    def _say_queued(self, ahead: int) -> None:
        which = "queue" if self.queue is _SHORT else "queue of long jobs"
        self._watch(f"{self._label}: number {ahead + 1} in the {which}", self._done)
