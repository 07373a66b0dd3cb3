"""Hide fixes, fill the gaps that leaves, and compare with the straight line."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.checks import as_duration
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.forecasting.gaps.filling import fill, longest_gap_s
from mobviz.forecasting.gaps.polyline import Gaps, nearest
from mobviz.forecasting.gaps.references import Evidence
from mobviz.runtime.parallel import Progress

_ONE_IN = 6
_LENGTH_TOLERANCE = 0.25
_MOST_SCORED = 20_000


@dataclass(frozen=True, eq=False)
class GapBacktest:
    """`fills` has the columns of `fill_gaps` at the times of the hidden fixes, and true_lat,
    true_lon, error_m and line_error_m. `companions` are those found without the hidden fixes."""

    fills: pd.DataFrame
    companions: tuple[str, ...]

    @property
    def stretches(self) -> int:
        return self.fills["gap_start"].nunique()

    @property
    def error_m(self) -> float:
        """The mean distance from a hidden fix to the fill."""
        return float(self.fills["error_m"].mean())

    @property
    def line_error_m(self) -> float:
        """The same for the straight line between the ends, travelled at constant speed."""
        return float(self.fills["line_error_m"].mean())

    @property
    def ratio(self) -> float:
        """Below 1, the fill beats the line. NaN if the line is exact to a millimetre."""
        return self.error_m / self.line_error_m if self.line_error_m > 1e-3 else np.nan

    @property
    def coverage(self) -> float:
        """The share of the hidden fixes that lie in their 80% region."""
        return float((self.fills["error_m"] <= self.fills["radius_m"]).mean())


def backtest_gaps(
    data: Dataset,
    user: str,
    length: timedelta | None = None,
    *,
    start: Moment | timedelta | None = None,
    end: Moment | timedelta | None = None,
    rng: int = 0,
    progress: Progress | None = None,
) -> GapBacktest:
    """Hide some of an individual's fixes, and score `fill_gaps` on them beside the straight line.

    Nothing is learned from the hidden fixes. Everyone else stays in view.

    Parameters
    ----------
    length : timedelta, optional
        Hide about a sixth of the record, in stretches of this length at random times.
    start, end : optional
        With `length`, the period in which stretches are hidden. Without it, the one stretch to
        hide: every fix from `start` until before `end`, except the record's first and last.
    """
    trace = data.trace(user)
    if length is None and (start is None or end is None):
        raise InputError("Give the length of the stretches to hide, or the start and end of one.")
    start_s = -np.inf if start is None else data.instant(start).timestamp()
    end_s = np.inf if end is None else data.instant(end).timestamp()
    if end_s <= start_s:
        raise InputError("The end must come after the start.")
    first, stop = np.searchsorted(trace.seconds, [start_s, end_s])
    if length is None:
        hidden = np.arange(max(first, 1), min(stop, len(trace) - 1))
        lack = "no fix to hide in that stretch"
    elif length_s := as_duration(length, "length").total_seconds():
        hidden = first + _stretches(trace.seconds[first:stop], length_s, np.random.default_rng(rng))
        lack = f"no stretch of {phrases.duration(length)} with a fix at each end and one between"
    else:
        raise InputError("length must be more than zero.")
    if not len(hidden):
        raise InsufficientData(f"{user} has {lack}.")

    evidence = Evidence(data, trace.take(np.delete(np.arange(len(trace)), hidden)))
    truth, seen_s = trace.take(hidden[:: len(hidden) // _MOST_SCORED + 1]), evidence.own.seconds
    after, gap = np.unique(np.searchsorted(seen_s, truth.seconds), return_inverse=True)
    gaps = Gaps(seen_s[after - 1], seen_s[after], gap, truth.seconds)
    if gaps.length_s.max() > (longest_s := longest_gap_s(seen_s, evidence.step_s)):
        left, most = (phrases.duration(timedelta(0, s)) for s in (gaps.length_s.max(), longest_s))
        rest = f"the rest of the record of {user} can teach how to fill {most} at most"
        raise InsufficientData(f"That leaves a gap of {left}, and {rest}.")
    fills = fill(evidence, gaps, data.timezone, progress)
    fills = fills.assign(true_lat=truth.lat, true_lon=truth.lon)
    for of in ("", "line_"):
        fills[f"{of}error_m"] = distance_m(
            truth.lat, truth.lon, fills[f"{of}lat"], fills[f"{of}lon"]
        )
    return GapBacktest(fills, evidence.companions)


def _stretches(seconds: Floats, length_s: float, rng: np.random.Generator) -> Ints:
    """The rows inside one stretch in each six lengths. Its place varies, and so its time of day."""
    slot_s = _ONE_IN * length_s
    opens = np.flatnonzero(np.diff((seconds - seconds[:1]) // slot_s, prepend=-1))
    latest_s = seconds[:1] + ((seconds[opens] - seconds[:1]) // slot_s + 1) * slot_s
    latest_s = np.minimum(latest_s, seconds[-1:]) - (1 + _LENGTH_TOLERANCE) * length_s
    choices = np.searchsorted(seconds, latest_s) - opens
    first = opens[choices > 0] + rng.integers(choices[choices > 0])
    last = nearest(seconds, seconds[first] + length_s)
    fits = np.abs((seconds[last] - seconds[first]) / length_s - 1) <= _LENGTH_TOLERANCE
    return ranges(first[fits] + 1, (last - first - 1)[fits])
