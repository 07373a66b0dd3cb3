"""Find where each person stopped."""

from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m, longitude_near
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, row_bounds, to_micros
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import core_count, thread_map

DEFAULT_MIN_STAY = timedelta(minutes=5)

_GAP_INTERVALS = 3.5  # two fixes in a row may be lost, with room for jitter
_SHORTEST_GAP_S = 900.0
_LONGEST_GAP_S = 86_400.0
_INTERVAL_SAMPLE = 255
_MOST_VAGUE_IN_A_ROW = 500  # bounds the look ahead


@register_jitable
def gap_limit_s(interval_s: Any) -> Any:
    """The silence that counts as a gap in a trace with this median interval, or in each of many."""
    return np.minimum(np.maximum(_GAP_INTERVALS * interval_s, _SHORTEST_GAP_S), _LONGEST_GAP_S)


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
    micros, lat, lon = to_micros(fixes["time"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    accuracy_m = fixes["accuracy"].to_numpy() if "accuracy" in fixes else np.empty(0)
    min_micros = _micros(DEFAULT_MIN_STAY if min_stay is None else min_stay)
    gap_micros = -1 if max_gap is None else _micros(max_gap)
    bounds = row_bounds(fixes["user"])
    for column in (micros, lat, lon, accuracy_m):
        column.flags.writeable = False  # one array type, so the kernel is compiled once

    def scan(users: Ints) -> Floats:
        limits = float(radius_m), min_micros, gap_micros
        return _scan(micros, lat, lon, accuracy_m, bounds, users, *limits)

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


def _micros(duration: timedelta) -> int:
    return round(duration.total_seconds() * MICROS_PER_SECOND)


@kernel
def _usual_max_gap(micros: Ints) -> int:
    """A few of this person's median intervals, judged from an even sample of them."""
    gaps = len(micros) - 1
    sample = np.empty(min(gaps, _INTERVAL_SAMPLE))
    for k in range(len(sample)):
        row = k * gaps // len(sample)
        gap, at = micros[row + 1] - micros[row], k
        while at and sample[at - 1] > gap:  # insertion: numba takes seconds to compile a median
            sample[at] = sample[at - 1]
            at -= 1
        sample[at] = gap
    median_s = sample[(len(sample) - 1) // 2] / MICROS_PER_SECOND
    return int(gap_limit_s(median_s) * MICROS_PER_SECOND)


@kernel
def _scan(
    micros: Ints,
    lat: Floats,
    lon: Floats,
    accuracy_m: Floats,
    bounds: Ints,
    users: Ints,
    radius_m: float,
    min_micros: int,
    gap_micros: int,
) -> Floats:
    """One row per stay: first fix, last fix, mean latitude, mean longitude."""
    rows = bounds[users[-1] + 1] - bounds[users[0]] if len(users) else 0
    stays = np.empty((rows // 2, 4))
    count = 0
    radius_deg = radius_m / METRES_PER_DEGREE
    for user in users:
        first, stop = bounds[user], bounds[user + 1]
        if stop - first < 2:
            continue
        max_gap = gap_micros if gap_micros >= 0 else _usual_max_gap(micros[first:stop])
        while first < stop:
            last, size, north_sum, east_sum = first, 1, 0.0, 0.0
            for row in range(first + 1, stop):
                if micros[row] - micros[row - 1] > max_gap or row - last > _MOST_VAGUE_IN_A_ROW:
                    break
                north = lat[row] - lat[first]
                slack_m = accuracy_m[row] if len(accuracy_m) and accuracy_m[row] > 0 else 0.0
                if abs(north) * METRES_PER_DEGREE > radius_m + slack_m:
                    break
                east = longitude_near(lon[row], lon[first]) - lon[first]
                # Most fixes are settled without trigonometry: a degree east is at most one north.
                if north**2 + east**2 > radius_deg**2:
                    apart_m = distance_m(lat[first], lon[first], lat[row], lon[row])
                    if apart_m > radius_m + slack_m:
                        break
                    if apart_m > radius_m:
                        continue
                last, size, north_sum, east_sum = row, size + 1, north_sum + north, east_sum + east
            if last > first and micros[last] - micros[first] >= min_micros:
                stays[count, 0], stays[count, 1] = first, last
                stays[count, 2] = lat[first] + north_sum / size
                stays[count, 3] = longitude_near(lon[first] + east_sum / size, 0.0)
                count += 1
            first = last + 1
    return stays[:count]
