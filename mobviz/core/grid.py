"""The common clock on which traces are compared.

Tick k is the instant k * step after 1970 UTC. Only ticks that have a position are stored, so a
grid's size follows the data and not the calendar span: a mistyped year costs nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from mobviz.core.errors import InputError
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, ranges, row_bounds, to_micros
from mobviz.core.trace import Trace
from mobviz.runtime.kernels import kernel

MAX_AGE_STEPS = 2
STEPS = (
    *(timedelta(seconds=s) for s in (1, 5, 10, 30)),
    *(timedelta(minutes=m) for m in (1, 2, 5, 10, 15, 20, 30)),
    *(timedelta(hours=h) for h in (1, 2, 3, 4, 6, 8, 12, 24)),
)
_STEPS_S = np.array([step.total_seconds() for step in STEPS])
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


def sampling(records: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each user's median seconds between records, and that times the number of intervals.

    `records` is sorted by user and time. Entries follow the categories of its `user`, and are NaN
    with under two records.
    """
    gaps, bounds = np.diff(to_micros(records["time"])), row_bounds(records["user"])
    counts = np.diff(bounds) - 1
    interval_s = np.full(len(counts), np.nan)
    for count in np.unique(counts[counts > 0]):  # one call for all records of a length
        alike = np.flatnonzero(counts == count)
        own = sliding_window_view(gaps, count)[bounds[alike]]
        interval_s[alike] = np.median(own, axis=1, overwrite_input=True) / MICROS_PER_SECOND
    return interval_s, interval_s * counts


def round_steps_s(interval_s: ArrayLike, tracked_s: ArrayLike = 0.0) -> Floats:
    """The round step for each sampling interval; under 5 minutes only for short records."""
    finest_s = np.minimum(_FINEST_USUAL_STEP.total_seconds(), np.divide(tracked_s, _FEWEST_TICKS))
    wanted_s = np.maximum(np.multiply(interval_s, 0.9), finest_s)
    return np.where(np.isnan(wanted_s), np.nan, _STEPS_S[np.searchsorted(_STEPS_S[:-1], wanted_s)])


def choose_step(interval: timedelta, tracked: timedelta) -> timedelta:
    """`round_steps_s` for one record."""
    step_s = round_steps_s(interval.total_seconds(), tracked.total_seconds())
    return timedelta(seconds=float(step_s))


def common_step(traces: Iterable[Trace]) -> timedelta:
    """The step at which to compare these individuals: that of the most sparsely sampled.

    It depends on nobody else in the dataset. A trace of one fix has no say.
    """
    steps = (choose_step(gap, gap * (len(each) - 1)) for each in traces if (gap := each.interval))
    return max(steps, default=_FINEST_USUAL_STEP)


def grid_of_fixes(
    seconds: Floats,
    step: timedelta,
    max_age_steps: float = MAX_AGE_STEPS,
    whose: Ints | None = None,
) -> Grid:
    """Each tick takes the last fix at or before it, up to an age limit. It never looks ahead.

    With `whose`, the fixes are those of several individuals, end to end, and so are the ticks.
    """
    until = seconds + max_age_steps * step.total_seconds()
    first, stop, next_first = _ticks_of_spans(seconds, until, step, whose)
    counts = np.maximum(np.minimum(stop, next_first) - first, 0)
    return Grid(step, ranges(first, counts), np.repeat(np.arange(len(seconds)), counts))


def grid_of_spans(start: Floats, end: Floats, step: timedelta, whose: Ints | None = None) -> Grid:
    """Of the spans that run at a tick, it takes the one that started last. `start` is sorted."""
    pieces, running = np.empty((3, 2 * len(start)), np.int64), np.empty(len(start), np.int64)
    count = _uncovered_pieces(*_ticks_of_spans(start, end, step, whose), running, pieces)
    since, counts, rows = pieces[:, :count]
    return Grid(step, ranges(since, counts), np.repeat(rows, counts))


def cut_spans(start: Floats, end: Floats, length_s: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Spans cut at each multiple of a length: for each piece its span, slot, start and end."""
    first = (start // length_s).astype(np.int64)
    pieces = np.maximum(np.ceil(end / length_s).astype(np.int64) - first, 1)
    span, slot = np.repeat(np.arange(len(start)), pieces), ranges(first, pieces)
    opens = np.maximum(start[span], slot * length_s)
    return span, slot, opens, np.minimum(end[span], (slot + 1) * length_s)


def _ticks_of_spans(
    start: Floats, end: Floats, step: timedelta, whose: Ints | None
) -> tuple[Ints, Ints, Ints]:
    """Each span's first tick, the tick after its last, and the first of its owner's next span."""
    step_s = step.total_seconds()
    if step_s <= 0:
        raise InputError(f"The grid step must be positive, not {step}.")
    first = np.ceil(start / step_s).astype(np.int64)
    next_first = np.full(len(first), np.iinfo(np.int64).max)
    np.copyto(next_first[:-1], first[1:], where=True if whose is None else np.diff(whose) == 0)
    return first, np.floor(end / step_s).astype(np.int64) + 1, next_first


@kernel
def _uncovered_pieces(
    first: Ints, stop: Ints, next_first: Ints, running: Ints, pieces: Ints
) -> int:
    """Write and count the first tick, length and row of each piece that no later span covers."""
    count = depth = 0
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
    return count
