"""From an individual's fixes to an evenly spaced series of real positions."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.core import phrases
from mobviz.core.checks import check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import LocalPlane
from mobviz.core.grid import choose_step
from mobviz.core.tables import Floats, Ints
from mobviz.core.trace import Trace
from mobviz.dynamics.series import MOST_POINTS, spread_out

FEWEST_FIXES = 100
DEFAULT_COMPONENTS = ("north", "east")

_STILL_M = 0.01
_MOST_INTERVALS = 1_000_000  # of a longer record, a sample tells the sampling rate
_JITTER = 0.3  # of a step; a fix further from its due time opens a new stretch


@dataclass(frozen=True, eq=False)
class Movement:
    """Fixes about one `step` apart, in metres. A jump in `ticks` is a gap."""

    components: tuple[str, ...]
    values: Floats  # (n, components)
    ticks: Ints
    seconds: Floats
    step: timedelta
    zone: str

    def series(self, longest_lag: int) -> Floats:
        """With NaN in the gaps, which are kept only as long as this lag needs."""
        return spread_out(self.ticks, self.values, longest_lag)[0]

    def delay_rows(self, delay: int, size: int) -> Ints:
        """Shape (vectors, size): the rows of each complete delay vector."""
        wanted = self.ticks[:, None] + delay * np.arange(size)
        rows = np.minimum(np.searchsorted(self.ticks, wanted), len(self.ticks) - 1)
        return rows[(self.ticks[rows] == wanted).all(axis=1)]

    @property
    def stretches(self) -> int:
        return int((np.diff(self.ticks) > 1).sum()) + 1


def trace_of(data: Dataset, user: str) -> Trace:
    """For public functions, which may be handed anything as `data`."""
    check_dataset(data)
    return data.trace(user)


def components_of(trace: Trace) -> tuple[str, ...]:
    return DEFAULT_COMPONENTS if trace.alt is None else (*DEFAULT_COMPONENTS, "altitude")


def movement_of(
    trace: Trace,
    components: Sequence[str] = DEFAULT_COMPONENTS,
    *,
    step: timedelta | None = None,
    all_fixes: bool = False,
) -> Movement:
    """Real fixes a step apart, never held or interpolated ones: those would fake nonlinearity."""
    offered = components_of(trace)
    if not components or not set(components) <= set(offered):
        raise InputError(f"Choose one or more components of {', '.join(offered)}.")
    if step is not None and not (isinstance(step, timedelta) and step > timedelta(0)):
        raise InputError(f"The step must be a positive timedelta, not {step!r}.")
    if "altitude" in components and trace.alt is not None:
        trace = trace.take(np.isfinite(trace.alt))
    if len(trace) < FEWEST_FIXES:
        raise InsufficientData(
            f"This analysis needs {FEWEST_FIXES} fixes or more, and {trace.user} has {len(trace)}."
        )
    intervals = _intervals(trace.seconds)
    interval = timedelta(seconds=np.median(intervals))
    if all_fixes:
        step, ticks = interval, np.arange(min(len(trace), MOST_POINTS + 1))
    else:
        wanted = step or _usual_step(interval, trace)
        finest = interval * max(round(wanted / interval), 1)
        steps = [finest] if step else _likely_steps(intervals, finest)
        walks = {each: _a_step_apart(trace.seconds, each.total_seconds()) for each in steps}
        step = max(walks, key=lambda each: (np.diff(walks[each][1]) == 1).sum())
        rows, ticks = walks[step]
        trace = trace.take(rows)
    if len(ticks) > MOST_POINTS:
        raise InputError(
            f"At one every {phrases.duration(step)}, {trace.user} has more fixes than the limit of "
            f"{MOST_POINTS:,}. Set a longer step or a shorter period."
        )

    east, north = LocalPlane.around(trace.lat, trace.lon).to_metres(trace.lat, trace.lon).T
    columns = {"north": north, "east": east, "altitude": trace.alt}
    moving = {name: columns[name] for name in components if np.ptp(columns[name]) > _STILL_M}
    if not moving:
        raise InsufficientData(f"{trace.user} never moves, so there are no dynamics to study.")
    values = np.column_stack(list(moving.values()))
    return Movement(tuple(moving), values, ticks, trace.seconds, step, trace.zone)


def _intervals(seconds: Floats) -> Floats:
    if len(seconds) <= _MOST_INTERVALS:
        return np.diff(seconds)
    rows = np.random.default_rng(0).integers(1, len(seconds), _MOST_INTERVALS)
    return seconds[rows] - seconds[rows - 1]


def _usual_step(interval: timedelta, trace: Trace) -> timedelta:
    """The grid's, unless the record is so long that it would give too many points."""
    step = choose_step(interval, interval * len(trace))
    if len(trace) <= MOST_POINTS:
        return step
    return max(step, choose_step(2 * interval * len(trace) / MOST_POINTS, timedelta(0)))


def _likely_steps(intervals: Floats, finest: timedelta) -> list[timedelta]:
    """A device that changes its rate, or records in bursts, is steadiest at its slower pace."""
    pauses = intervals[intervals > (1 + _JITTER) * finest.total_seconds()]
    slower = [timedelta(seconds=np.median(pauses))] if len(pauses) else []
    return [finest, 2 * finest, 3 * finest, *slower]


def _a_step_apart(seconds: Floats, step_s: float) -> tuple[Ints, Ints]:
    """Rows and ticks, hopping from the first fix to the one nearest a step later, and so on.

    The fixes between hops are never read, and the walk ends once it is past the limit.
    """
    times, rows = seconds.data, [0]
    while len(rows) <= MOST_POINTS:
        due = times[rows[-1]] + step_s
        after = bisect_left(times, due, rows[-1] + 1)
        late = times[after] - due if after < len(times) else np.inf
        if due - times[after - 1] <= min(late, _JITTER * step_s):
            rows.append(after - 1)
        elif after < len(times):
            rows.append(after)
        else:
            break
    hops = np.diff(seconds[rows]) / step_s
    advance = np.where(hops <= 1 + _JITTER, 1, np.maximum(np.rint(hops), 2)).astype(np.int64)
    return np.array(rows), np.concatenate([[0], np.cumsum(advance)])
