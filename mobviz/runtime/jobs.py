"""Share a server between visitors: jobs queue, report their progress, and stop when left.

Whoever watches a job may raise from their callback to end it, so a job calls back whenever it
waits or makes progress. A script has no watcher, and its jobs run at once.
"""

from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Condition, Event, Thread, current_thread
from time import monotonic, sleep, thread_time

from mobviz.runtime import memory
from mobviz.runtime.parallel import Progress, checkpoint

Watcher = Callable[[str | None, float], None]
"""Told what is going on and the fraction done, or None when nothing is."""

_POLL_S = 0.2
_LONG_CPU_S = 1.0  # not by the clock, or a busy server would call every job long
_TURN_S = 2.0
_GIVE_WAY_S = 2.0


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
            is_due = self._changed.wait_for(lambda: job in self._jobs[: self._at_once], _POLL_S)
            return 0 if is_due else self._jobs.index(job)


# A job starts in the short queue and moves to the long one, so a click never waits for a survey.
_SHORT, _LONG = Queue(at_once=8), Queue(at_once=1)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_running: ContextVar["_Job | None"] = ContextVar("running", default=None)
_clicks: set[Watcher] = set()  # the page runs that wait for no long job
_in_hand: dict[Hashable, "_Job"] = {}


@contextmanager
def watched_by(watch: Watcher) -> Iterator[None]:
    token = _watcher.set(watch)
    _clicks.add(watch)
    try:
        yield
    finally:
        _clicks.discard(watch)
        _watcher.reset(token)


@contextmanager
def job(label: str, task: Hashable = None, *, is_long: bool = False) -> Iterator[Progress | None]:
    """Run the block in its turn, once nobody else is on the same `task`.

    Any job becomes long by running, unless it `is_long` from the start. A job within a job is part
    of it.
    """
    watch, outer = _watcher.get(), _running.get()
    if watch is None or outer:
        if outer:
            outer.report(outer.done)
        yield outer.report if outer else None
        return
    this = _Job(label, watch)
    task = task or this
    while (other := _in_hand.setdefault(task, this)) is not this:
        other.follow(watch)
    tokens = _running.set(this), checkpoint.set(this.checkpoint)
    try:
        this.queue_in(_LONG if is_long else _SHORT)
        yield this.report
    finally:
        _running.reset(tokens[0])
        checkpoint.reset(tokens[1])
        this.queue.leave(this)
        del _in_hand[task]
        this.ended.set()
        memory.note_work()
        watch(None, 0)


class _Job:
    def __init__(self, label: str, watch: Watcher) -> None:
        self.queue, self.done, self.ended = _SHORT, 0.0, Event()
        self._label, self._watch = label, watch
        self._turn_began = self._next_report = 0.0
        self._cpu_s: dict[Thread, float] = {}  # a job's other threads are new, and start at zero
        self._cpu_before_s = thread_time()
        self._is_left = False

    def queue_in(self, queue: Queue) -> None:
        self.queue.leave(self)
        self.queue = queue
        if queue is _LONG:
            _clicks.discard(self._watch)
        queue.wait(self, lambda ahead: self._say(f": number {ahead + 1} in the queue"))
        self._turn_began = monotonic()
        self._say()

    def report(self, fraction: float) -> None:
        """On the job's own thread, where it may have to queue again."""
        self.done = min(max(float(fraction), 0.0), 1.0)
        self.checkpoint()
        if self.queue is _SHORT:
            is_over = sum(self._cpu_s.values()) - self._cpu_before_s >= _LONG_CPU_S
        else:
            is_over = _LONG.is_crowded and self._turn_s >= _TURN_S
        if is_over:
            self.queue_in(_LONG)
        elif monotonic() >= self._next_report:
            self._say()

    def checkpoint(self) -> None:
        """On any of its threads. Clicks go first, but leave a long job a part of each turn."""
        self._cpu_s[current_thread()] = thread_time()
        cycle_s = _GIVE_WAY_S + _POLL_S
        while _clicks and self._watch not in _clicks and self._turn_s % cycle_s < _GIVE_WAY_S:
            sleep(0.02)
        if self._is_left:
            raise CancelledError

    def follow(self, watch: Watcher) -> None:
        """Wait for this job's end, and show its progress, without taking a turn from anyone."""
        while not self.ended.wait(_POLL_S):
            if self.queue is _LONG:
                _clicks.discard(watch)
            watch(self._title, self.done)

    @property
    def _turn_s(self) -> float:
        return monotonic() - self._turn_began

    @property
    def _title(self) -> str:
        return self._label + " (a long job)" * (self.queue is _LONG)

    def _say(self, where: str = "") -> None:
        try:
            self._watch(self._title + where, self.done)
        except BaseException:  # as Streamlit stops a page
            self._is_left = True
            raise
        self._next_report = monotonic() + _POLL_S
