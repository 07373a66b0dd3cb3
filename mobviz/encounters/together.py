"""People who move together, found from GPS fixes that need not be simultaneous."""

from datetime import timedelta

import numpy as np
import pandas as pd
from numba import njit

from mobviz.dataset import Dataset
from mobviz.encounters.checks import as_duration, as_positive
from mobviz.errors import InputError, InsufficientData
from mobviz.mobility import geodesy
from mobviz.mobility.grid import grid_of_spans
from mobviz.mobility.stays import find_stays
from mobviz.mobility.trace import Trace
from mobviz.parallel import thread_map
from mobviz.tables import Floats, Ints, from_seconds, id_type, row_bounds, to_seconds

DISTANCE_M = 100.0
MIN_DURATION = timedelta(minutes=5)
MIN_TRAVEL_M = 300.0
MAX_POSITIONS = 40_000_000
MAX_CLOSE_MOMENTS = 20_000_000

_TOLERANCE_INTERVALS = 1.25  # bridges one lost fix, with room for jitter
_SHORTEST_TOLERANCE = timedelta(seconds=30)
_FINEST_STEP = timedelta(seconds=5)


def find_moving_together(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    time_tolerance: timedelta | None = None,
    min_duration: timedelta = MIN_DURATION,
    min_travel_m: float = MIN_TRAVEL_M,
) -> pd.DataFrame:
    """Spells in which two people stay within `distance_m` of each other and neither is in a stay.

    Everyone is placed at common instants, on the line between their fixes before and after, but
    only if those are at most twice `time_tolerance` apart. By default it follows the sampling.
    A spell must last `min_duration` and get `min_travel_m` away from where it began.

    Returns user_a, user_b, start, end, path_m and apart_m (their mean distance), by start.
    """
    distance_m = as_positive(distance_m, "distance_m")
    min_travel_m = as_positive(min_travel_m, "min_travel_m") if min_travel_m != 0 else 0.0
    min_duration = as_duration(min_duration, "min_duration")
    people = id_type(user for user in data.tracked_users if user not in data.copies)
    if len(people.categories) < 2:
        raise InsufficientData("Moving together needs the GPS fixes of at least two individuals.")
    tolerance = usual_tolerance(data) if time_tolerance is None else time_tolerance
    as_positive(as_duration(tolerance, "time_tolerance").total_seconds(), "time_tolerance")
    step = max(min(tolerance, _sampling(data)), _FINEST_STEP)

    user, tick, lat, lon = _positions_on_the_move(data, people.categories, tolerance, step)
    one, other = _close_pairs(tick, lat, lon, distance_m)
    swap = user[one] > user[other]
    one, other = np.where(swap, other, one), np.where(swap, one, other)
    order = np.lexsort((tick[one], user[other], user[one]))
    one, other = one[order], other[order]

    opens = np.ones(len(one), dtype=bool)
    opens[1:] = (np.diff(user[one]) != 0) | (np.diff(user[other]) != 0) | (np.diff(tick[one]) != 1)
    spell, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
    moments = np.bincount(spell)

    def metres(here: Ints, there: Ints) -> Floats:
        return geodesy.distance_m(lat[here], lon[here], lat[there], lon[there])

    def both_from(rows: Ints) -> Floats:
        return (metres(one, one[rows]) + metres(other, other[rows])) / 2

    start, step_s = tick[one[firsts]], step.total_seconds()
    spells = pd.DataFrame(
        {
            "user_a": pd.Categorical.from_codes(user[one[firsts]], dtype=people),
            "user_b": pd.Categorical.from_codes(user[other[firsts]], dtype=people),
            "start": from_seconds(start * step_s, data.timezone),
            "end": from_seconds((start + moments - 1) * step_s, data.timezone),
            "path_m": np.bincount(spell, both_from(np.arange(len(one)) - ~opens)),
            "apart_m": np.bincount(spell, metres(one, other)) / moments,
        }
    )
    reach_m = np.maximum.reduceat(both_from(firsts[spell]), firsts)
    lasts = (moments > 1) & (spells["end"] - spells["start"] >= min_duration)
    kept = spells[lasts & (reach_m >= min_travel_m)]
    return kept.sort_values("start", kind="stable", ignore_index=True)


def usual_tolerance(data: Dataset) -> timedelta:
    tolerance = max(_TOLERANCE_INTERVALS * _sampling(data), _SHORTEST_TOLERANCE)
    return timedelta(seconds=round(tolerance.total_seconds()))


def _sampling(data: Dataset) -> timedelta:
    """The median person's time between fixes."""

    def measure() -> timedelta:
        intervals = [each for user in data.tracked_users if (each := data.trace(user).interval)]
        return timedelta(seconds=round(np.median([i.total_seconds() for i in intervals] or [0])))

    return data.memo.get(_sampling, measure)


def _positions_on_the_move(
    data: Dataset, people: pd.Index, tolerance: timedelta, step: timedelta
) -> tuple[Ints, Ints, Floats, Floats]:
    """user, tick, lat, lon, sorted by tick and latitude."""
    rules = data.rules
    stays = find_stays(
        data.fixes, radius_m=rules.stay_radius_m, min_stay=rules.min_stay, max_gap=rules.max_gap
    )
    bounds, stopped = (
        row_bounds(stays["user"]),
        (to_seconds(stays["start"]), to_seconds(stays["end"])),
    )

    def legs_of(name: str) -> tuple[Trace, Ints]:
        """The fixes from which the person moves on to the next, soon enough to be followed."""
        trace, code = data.trace(name), stays["user"].cat.categories.get_loc(name)
        began, ended = (edge[bounds[code] : bounds[code + 1]] for edge in stopped)
        leaves = trace.seconds[:-1]
        in_stay = np.searchsorted(began, leaves, "right") > np.searchsorted(ended, leaves, "right")
        is_bridged = np.diff(trace.seconds) <= 2 * tolerance.total_seconds()
        return trace, np.flatnonzero(is_bridged & ~in_stay)

    def place(moving: tuple[Trace, Ints]) -> tuple[Ints, Floats, Floats]:
        trace, legs = moving
        grid = grid_of_spans(trace.seconds[legs], trace.seconds[legs + 1], step)
        east = np.unwrap(trace.lon, period=360)
        lat, lon = (np.interp(grid.seconds, trace.seconds, each) for each in (trace.lat, east))
        return grid.ticks, lat, lon

    everyone = thread_map(legs_of, people)
    moving_s = sum(np.diff(trace.seconds)[legs].sum() for trace, legs in everyone)
    if moving_s / step.total_seconds() > MAX_POSITIONS:
        raise InputError(
            f"That would compare over {MAX_POSITIONS:,} positions. Choose a shorter time "
            "tolerance, fewer people or a shorter period."
        )
    placed = thread_map(place, everyone)
    user = np.repeat(np.arange(len(people)), [len(ticks) for ticks, _, _ in placed])
    tick, lat, lon = map(np.concatenate, zip(*placed, strict=True))
    order = np.argsort(lat)
    order = order[np.argsort(tick[order], kind="stable")]
    return user[order], tick[order], lat[order], lon[order]


def _close_pairs(tick: Ints, lat: Floats, lon: Floats, distance_m: float) -> Ints:
    """(2, pairs) rows that are within the distance at one tick, counted before they are listed."""
    count = _sweep(tick, lat, lon, distance_m, MAX_CLOSE_MOMENTS, np.empty((2, 0), dtype=np.int64))
    if count > MAX_CLOSE_MOMENTS:
        raise InputError(
            f"Pairs are that close at over {MAX_CLOSE_MOMENTS:,} moments. Choose a shorter "
            "distance, fewer people or a shorter period."
        )
    pairs = np.empty((2, count), dtype=np.int64)
    _sweep(tick, lat, lon, distance_m, count, pairs)
    return pairs


@njit(nogil=True, cache=True)
def _sweep(tick: Ints, lat: Floats, lon: Floats, distance_m: float, most: int, out: Ints) -> int:
    band = distance_m / geodesy.METRES_PER_DEGREE
    count = 0
    for one in range(len(tick)):
        other = one + 1
        while other < len(tick) and tick[other] == tick[one] and lat[other] - lat[one] <= band:
            if geodesy.distance_m(lat[one], lon[one], lat[other], lon[other]) <= distance_m:
                if count < out.shape[1]:
                    out[0, count], out[1, count] = one, other
                count += 1
            other += 1
        if count > most:
            break
    return count
