"""Find where each person stopped."""

from datetime import timedelta
from math import cos, radians
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.geodesy import METRES_PER_DEGREE, offset_m, wrapped
from mobviz.core.tables import (
    MICROS_PER_SECOND,
    MICROSECOND,
    Floats,
    Ints,
    fix_arrays,
    ranges,
    row_bounds,
)
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import core_count, thread_map

DEFAULT_MIN_STAY = timedelta(minutes=5)

_GAP_INTERVALS = 3.5  # two fixes in a row may be lost, with room for jitter
_SHORTEST_GAP_S = 900.0
_LONGEST_GAP_S = 86_400.0
_INTERVAL_SAMPLE = 255
_MOST_VAGUE_IN_A_ROW = 500  # bounds the look ahead


def gap_limit_s(interval_s: Any) -> Any:
    """The silence that counts as a gap in a trace with this median interval, or in each of many."""
    return np.clip(_GAP_INTERVALS * interval_s, _SHORTEST_GAP_S, _LONGEST_GAP_S)


def find_stays(
    fixes: pd.DataFrame,
    *,
    radius_m: float = 100.0,
    min_stay: timedelta | None = None,
    max_gap: timedelta | None = None,
) -> pd.DataFrame:
    """Runs of fixes within `radius_m` of their first, lasting `min_stay` or more (Li et al. 2008).

    A stay runs from its first fix to its last, so it holds only time that was observed, and a
    silence longer than `max_gap` ends it. By default `max_gap` follows each person's sampling.
    Fixes outside the radius do not end a stay if their stated accuracy reaches into it and the
    trace then comes back.

    Returns user, start, end, lat, lon (the mean position) and fixes (their number).
    """
    (micros, lat, lon), bounds = fix_arrays(fixes), row_bounds(fixes["user"])
    accuracy_m = fixes["accuracy"].to_numpy() if "accuracy" in fixes else lat[:0]
    least = (DEFAULT_MIN_STAY if min_stay is None else min_stay) // MICROSECOND
    if max_gap is None:
        gaps = gap_limit_s(_usual_intervals_s(micros, bounds)) * MICROS_PER_SECOND
    else:
        gaps = np.full(len(bounds), max_gap / MICROSECOND)

    def scan(users: Ints) -> Floats:
        stays = np.empty(((bounds[users + 1] - bounds[users]).sum() // 2, 4))
        records = micros, lat, lon, accuracy_m
        return stays[: _scan(users, bounds, *records, float(radius_m), least, gaps, stays)]

    batches = np.array_split(np.arange(len(bounds) - 1), 4 * core_count())
    found = np.concatenate(thread_map(scan, batches))
    first, last = found[:, 0].astype(np.int64), found[:, 1].astype(np.int64)
    return pd.DataFrame(
        {
            "user": fixes["user"].array[first],
            "start": fixes["time"].array[first],
            "end": fixes["time"].array[last],
            "lat": found[:, 2],
            "lon": found[:, 3],
            "fixes": last - first + 1,
        }
    )


def _usual_intervals_s(micros: Ints, bounds: Ints) -> Floats:
    """Each user's median interval, judged from an even sample."""
    intervals = np.diff(bounds) - 1
    counts = intervals.clip(0, _INTERVAL_SAMPLE)
    user = np.repeat(np.arange(len(counts)), counts)
    row = bounds[user] + ranges(np.zeros_like(counts), counts) * intervals[user] // counts[user]
    medians = pd.Series(micros[row + 1] - micros[row]).groupby(user).quantile(0.5, "lower")
    return medians.reindex(range(len(counts))).to_numpy() / MICROS_PER_SECOND


@kernel
def _scan(
    users: Ints,
    bounds: Ints,
    micros: Ints,
    lat: Floats,
    lon: Floats,
    accuracy_m: Floats,
    radius_m: float,
    min_micros: int,
    gap_micros: Floats,
    stays: Floats,
) -> int:
    """Write and count rows of first fix, last fix, mean latitude and mean longitude."""
    count = 0
    for user in users:
        first, stop, max_gap = bounds[user], bounds[user + 1], gap_micros[user]
        while first < stop:
            last, size, north_sum, east_sum = first, 1, 0.0, 0.0
            origin_lat, origin_lon = lat[first], lon[first]
            for row in range(first + 1, stop):
                if micros[row] - micros[row - 1] > max_gap or row - last > _MOST_VAGUE_IN_A_ROW:
                    break
                north, east = lat[row] - origin_lat, wrapped(lon[row] - origin_lon)
                slack_m = accuracy_m[row] if len(accuracy_m) and accuracy_m[row] > 0 else 0.0
                if abs(north) * METRES_PER_DEGREE > radius_m + slack_m:
                    break
                # Most fixes are settled without trigonometry: a degree east is at most one north.
                if offset_m(north, east, 1.0) > radius_m:
                    cosines = cos(radians(origin_lat)) * cos(radians(origin_lat + north))
                    apart_m = offset_m(north, east, cosines)
                    if apart_m > radius_m + slack_m:
                        break
                    if apart_m > radius_m:
                        continue
                last, size, north_sum, east_sum = row, size + 1, north_sum + north, east_sum + east
            if last > first and micros[last] - micros[first] >= min_micros:
                stays[count, 0], stays[count, 1] = first, last
                stays[count, 2] = origin_lat + north_sum / size
                stays[count, 3] = wrapped(origin_lon + east_sum / size)
                count += 1
            first = last + 1
    return count
