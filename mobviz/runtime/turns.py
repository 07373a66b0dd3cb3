"""A first-come queue that lets a few jobs run at a time."""

from collections.abc import Callable
from threading import Condition

_POLL_S = 0.2


class Turns:
    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._line: list[object] = []
        self._changed = Condition()

    @property
    def is_crowded(self) -> bool:
        return len(self._line) > self._at_once

    def wait(self, job: object, on_wait: Callable[[int], None] = lambda ahead: None) -> None:
        """Block until it is the job's turn. `on_wait` may raise to give up; `leave` either way."""
        with self._changed:
            self._line.append(job)
        while ahead := self._ahead_of(job):
            on_wait(ahead)

    def leave(self, job: object) -> None:
        with self._changed:
            if job in self._line:
                self._line.remove(job)
                self._changed.notify_all()

    def _ahead_of(self, job: object) -> int:
        with self._changed:
            is_due = self._changed.wait_for(lambda: job in self._line[: self._at_once], _POLL_S)
            return 0 if is_due else self._line.index(job)
