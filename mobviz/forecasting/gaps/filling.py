"""Find the gaps of a record and fill them."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration
from mobviz.core.clock import DAY_S
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, from_seconds, ranges
from mobviz.forecasting.gaps.model import GapFiller
from mobviz.forecasting.gaps.polyline import Gaps
from mobviz.forecasting.gaps.references import Evidence
from mobviz.forecasting.track import to_degrees
from mobviz.runtime.parallel import Progress, single_threaded, thread_map

SHORTEST_GAP_STEPS = 1.5
STEPS_AFTER_LAST_FIX = 256

_MOST_TIMES_PER_GAP = 500
_MOST_ROWS = 2_000_000
_ROWS_AT_ONCE = 4_000
_ESTIMATES = {"point": complex, "radius_m": float, "companion": int}
_ESTIMATES |= {"companion_weight": float, "habit_weight": float}


def fill_gaps(
    data: Dataset,
    user: str,
    *,
    step: timedelta | None = None,
    after_last_fix: bool = False,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Estimated positions inside the gaps of one individual's record.

    This is no forecast: it uses the fixes on both sides of a gap, the individual's own paths at
    other times, and everyone who is seen to move with them. A gap is a silence of over one and a
    half of the individual's grid steps. One longer than a third of the tracked time is left out.

    Parameters
    ----------
    step : timedelta, optional
        Each gap is cut into equal parts of about this length. By default that is the
        individual's grid step, or a 500th of a very long gap.
    after_last_fix : bool
        Add the time after the last fix for as long as a companion reports, up to 256 steps.

    Returns
    -------
    DataFrame
        In time order: time, lat, lon, radius_m (the circle that holds the truth 80% of the time),
        gap_start and gap_end (the fixes around it; gap_end is missing after the last fix), line_lat
        and line_lon (the straight line, or the last fix), companion (the one who counts most, if
        any), and companion_weight and habit_weight (shares of the estimate, from 0 to 1).
    """
    if step is not None and as_duration(step, "step") < timedelta(seconds=1):
        raise InputError(f"step must be a second or more, not {step}.")
    evidence = Evidence(data, data.trace(user))
    tables = [fill(evidence, _inside_gaps(evidence, step), data.timezone, progress)]
    if after_last_fix:
        tables.append(fill(evidence, _after_last_fix(data, evidence, step), data.timezone))
    return pd.concat(tables, ignore_index=True)


def longest_gap_s(seconds: Floats, step_s: float) -> float:
    """The longest gap that a record can teach how to fill: a third of its tracked time."""
    return float(np.minimum(np.diff(seconds), max(DAY_S, 4 * step_s)).sum() / 3)


def fill(
    evidence: Evidence, gaps: Gaps, zone: str, progress: Progress | None = None
) -> pd.DataFrame:
    """The table of `fill_gaps` for these times."""
    starts = range(0, len(gaps.seconds), _ROWS_AT_ONCE)
    found = [pd.DataFrame(columns=list(_ESTIMATES)).astype(_ESTIMATES)]
    if parts := [gaps.take(slice(first, first + _ROWS_AT_ONCE)) for first in starts]:
        silences_s = np.diff(evidence.own.seconds)[_gap_rows(evidence)]
        lengths_s = gaps.length_s if gaps.open_ended or not len(silences_s) else silences_s
        with single_threaded():
            found = thread_map(
                GapFiller(evidence, lengths_s, gaps.open_ended).fill, parts, progress
            )
    filled = pd.concat(found, ignore_index=True)
    lat, lon = to_degrees(evidence.plane, filled.pop("point").to_numpy())
    line_lat, line_lon = to_degrees(evidence.plane, evidence.line(gaps))
    names = pd.Index(evidence.companions, dtype="str")
    columns = {
        "time": from_seconds(gaps.seconds, zone),
        "lat": lat,
        "lon": lon,
        "radius_m": filled.pop("radius_m"),
        "gap_start": from_seconds(gaps.start_s[gaps.gap], zone),
        "gap_end": from_seconds(gaps.end_s[gaps.gap], zone).where(np.isfinite(gaps.away_s[1])),
        "line_lat": line_lat,
        "line_lon": line_lon,
        "companion": pd.Categorical.from_codes(filled.pop("companion"), names),
    }
    return pd.DataFrame(columns).join(filled)


def _gap_rows(evidence: Evidence) -> Ints:
    """The fixes that start a gap."""
    seconds, step_s = evidence.own.seconds, evidence.step_s
    silence_s = np.diff(seconds)
    is_gap = silence_s > SHORTEST_GAP_STEPS * step_s
    return np.flatnonzero(is_gap & (silence_s <= longest_gap_s(seconds, step_s)))


def _inside_gaps(evidence: Evidence, step: timedelta | None) -> Gaps:
    rows = _gap_rows(evidence)
    start_s, end_s = evidence.own.seconds[rows], evidence.own.seconds[rows + 1]
    step_s = step.total_seconds() if step else evidence.step_s
    parts = np.rint((end_s - start_s) / step_s).clip(2, None if step else _MOST_TIMES_PER_GAP)
    counts = parts.astype(np.int64) - 1
    _check_size(counts.sum())
    gap = np.repeat(np.arange(len(rows)), counts)
    since_s = ranges(np.ones_like(counts), counts) * ((end_s - start_s) / parts)[gap]
    decimals = 0 if min(step_s, evidence.step_s) >= 5 else 3
    return Gaps(start_s, end_s, gap, start_s[gap] + since_s.round(decimals))


def _after_last_fix(data: Dataset, evidence: Evidence, step: timedelta | None) -> Gaps:
    seconds, step_s = evidence.own.seconds, step.total_seconds() if step else evidence.step_s
    reporting_s = max(
        (data.trace(each).seconds[-1] for each in evidence.companions), default=-np.inf
    )
    limit_s = min(STEPS_AFTER_LAST_FIX * evidence.step_s, longest_gap_s(seconds, evidence.step_s))
    count = int(np.clip(reporting_s - seconds[-1], 0, limit_s) // step_s)
    _check_size(count)
    times_s = seconds[-1] + step_s * np.arange(1, count + 1)
    gap = np.zeros(count, np.int64)
    return Gaps(seconds[-1:], seconds[-1:] + count * step_s, gap, times_s, open_ended=True)


def _check_size(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise InputError(
            f"That would be {rows:,} positions, and the limit is {_MOST_ROWS:,}. "
            "Give a longer step or select a shorter period."
        )
