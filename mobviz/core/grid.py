"""The common clock on which traces are compared.

Tick k is the instant k * step after 1970 UTC. Only ticks that have a position are stored, so a
grid's size follows the data and not the calendar span: a mistyped year costs nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numba import njit

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.core.trace import Trace

MAX_AGE_STEPS = 2
STEPS = (
    *(timedelta(seconds=s) for s in (1, 5, 10, 30)),
    *(timedelta(minutes=m) for m in (1, 2, 5, 10, 15, 20, 30)),
    *(timedelta(hours=h) for h in (1, 2, 3, 4, 6, 8, 12, 24)),
)
_FINEST_USUAL_STEP = timedelta(minutes=5)
_FEWEST_TICKS = 500


@dataclass(frozen=True, eq=False)
class Grid:
    """The ticks at which one person has a position, and the record that gives it."""

    step: timedelta
    ticks: Ints
    rows: Ints

    @property
    def seconds(self) -> Floats:
        return self.ticks.astype(float) * self.step.total_seconds()

    def rows_at(self, ticks: Ints) -> Ints:
        """The record in force at each tick (any shape), or -1."""
        if not len(self.ticks):
            return np.full(np.shape(ticks), -1)
        at = np.minimum(np.searchsorted(self.ticks, ticks), len(self.ticks) - 1)
        return np.where(self.ticks[at] == ticks, self.rows[at], -1)


def choose_step(interval: timedelta, tracked: timedelta) -> timedelta:
    """The round step for a sampling interval; under 5 minutes only for short records."""
    wanted = max(0.9 * interval, min(_FINEST_USUAL_STEP, tracked / _FEWEST_TICKS))
    return next((step for step in STEPS if step >= wanted), STEPS[-1])


def common_step(traces: Iterable[Trace]) -> timedelta:
    """The step at which to compare these individuals: that of the most sparsely sampled.

    It depends on nobody else in the dataset. A trace of one fix has no say.
    """
    steps = (choose_step(gap, gap * (len(each) - 1)) for each in traces if (gap := each.interval))
    return max(steps, default=_FINEST_USUAL_STEP)


def grid_of_fixes(seconds: Floats, step: timedelta, max_age_steps: float = MAX_AGE_STEPS) -> Grid:
    """Each tick takes the last fix at or before it, up to an age limit. It never looks ahead."""
    return grid_of_spans(seconds, seconds + max_age_steps * step.total_seconds(), step)


def grid_of_spans(start: Floats, end: Floats, step: timedelta, whose: Ints | None = None) -> Grid:
    """Of the spans that run at a tick, it takes the one that started last. `start` is sorted.

    With `whose`, the spans are those of several people, end to end, and so are the ticks.
    """
    step_s = step.total_seconds()
    if step_s <= 0:
        raise InputError(f"The grid step must be positive, not {step}.")
    first = np.ceil(start / step_s).astype(np.int64)
    stop = np.floor(end / step_s).astype(np.int64) + 1
    next_first = np.full(len(first), np.iinfo(np.int64).max)
    np.copyto(next_first[:-1], first[1:], where=True if whose is None else np.diff(whose) == 0)
    since, counts, rows = _uncovered_pieces(first, stop, next_first)
    return Grid(step, ranges(since, counts), np.repeat(rows, counts))


@njit(nogil=True, cache=True)
def _uncovered_pieces(first: Ints, stop: Ints, next_first: Ints) -> tuple[Ints, Ints, Ints]:
    """First tick, length and row of each piece of a span that no later span covers."""
    pieces, count = np.empty((3, 2 * len(first)), np.int64), 0
    running, depth = np.empty(len(first), np.int64), 0
    for row in range(len(first)):
        running[depth], tick = row, first[row]
        depth += 1
        while depth:
            latest = running[depth - 1]
            until = min(stop[latest], next_first[row])
            if until > tick:
                pieces[0, count], pieces[1, count], pieces[2, count] = tick, until - tick, latest
                tick, count = until, count + 1
            if stop[latest] > next_first[row]:
                break
            depth -= 1
    return pieces[0, :count], pieces[1, :count], pieces[2, :count]
