"""People who move together, found from GPS fixes that need not be simultaneous."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
from numba import njit

from mobviz.core import geodesy
from mobviz.core.checks import as_duration, as_positive
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import grid_of_spans
from mobviz.core.tables import (
    Bools,
    Floats,
    Ints,
    from_seconds,
    id_type,
    ranges,
    row_bounds,
    to_seconds,
)
from mobviz.core.trace import Trace
from mobviz.runtime.parallel import Progress, part_of, thread_map

DISTANCE_M = 100.0
MIN_DURATION = timedelta(minutes=5)
MIN_TRAVEL_M = 300.0
MAX_POSITIONS = 40_000_000
MAX_CLOSE_MOMENTS = 20_000_000

_TOLERANCE_INTERVALS = 1.25  # bridges one lost fix, with room for jitter
_SHORTEST_TOLERANCE = timedelta(seconds=30)
_FINEST_STEP = timedelta(seconds=5)
_BLOCK_POSITIONS = 100_000
_STRIDE = 100  # of the sample of ticks by which blocks are cut


@dataclass(frozen=True, eq=False)
class _Positions:
    """Rows bounds[i]:bounds[i + 1] are the i-th person's, by rising tick."""

    bounds: Ints
    tick: Ints
    lat: Floats
    lon: Floats


def find_moving_together(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    time_tolerance: timedelta | None = None,
    min_duration: timedelta = MIN_DURATION,
    min_travel_m: float = MIN_TRAVEL_M,
    progress: Progress | None = None,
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

    placed = _positions_on_the_move(
        data, people.categories, tolerance, step, part_of(progress, 0, 0.4)
    )
    tick, lat, lon = placed.tick, placed.lat, placed.lon
    one, other, pair, opens = _runs(
        placed, _close_pairs(placed, distance_m, part_of(progress, 0.4, 1))
    )
    spell, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
    moments = np.bincount(spell)

    def metres(here: Ints, there: Ints) -> Floats:
        return geodesy.distance_m(lat[here], lon[here], lat[there], lon[there])

    def both_from(rows: Ints) -> Floats:
        return (metres(one, one[rows]) + metres(other, other[rows])) / 2

    a, b = np.divmod(pair[firsts], len(people.categories))
    start, step_s = tick[one[firsts]], step.total_seconds()
    spells = pd.DataFrame(
        {
            "user_a": pd.Categorical.from_codes(a, dtype=people),
            "user_b": pd.Categorical.from_codes(b, dtype=people),
            "start": from_seconds(start * step_s, data.timezone),
            "end": from_seconds((start + moments - 1) * step_s, data.timezone),
            "path_m": np.bincount(spell, both_from(np.arange(len(one)) - ~opens)),
            "apart_m": np.bincount(spell, metres(one, other)) / moments,
        }
    )
    reach_m = np.maximum.reduceat(both_from(firsts[spell]), firsts)
    lasts = spells["end"] - spells["start"] >= min_duration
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
    data: Dataset,
    people: pd.Index,
    tolerance: timedelta,
    step: timedelta,
    progress: Progress | None,
) -> _Positions:
    stays = data.stays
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

    def count_positions(name: str) -> float:
        trace, legs = legs_of(name)
        return np.diff(trace.seconds)[legs].sum() / step.total_seconds()

    def place(name: str) -> list[np.ndarray]:
        trace, legs = legs_of(name)
        grid = grid_of_spans(trace.seconds[legs], trace.seconds[legs + 1], step)
        east = np.unwrap(trace.lon, period=360) if np.ptp(trace.lon) > 180 else trace.lon
        return [grid.ticks, *(np.interp(grid.seconds, trace.seconds, v) for v in (trace.lat, east))]

    if sum(thread_map(count_positions, people, part_of(progress, 0, 0.3))) > MAX_POSITIONS:
        raise InputError(
            f"That would compare over {MAX_POSITIONS:,} positions. Choose a shorter time "
            "tolerance, fewer people or a shorter period."
        )
    placed = thread_map(place, people, part_of(progress, 0.3, 1))
    sizes = [len(ticks) for ticks, _, _ in placed]
    # Popped, so that only one column at a time is held twice.
    columns = [np.concatenate([each.pop(0) for each in placed]) for _ in range(3)]
    return _Positions(np.cumsum([0, *sizes]), *columns)


def _runs(placed: _Positions, close: Ints) -> tuple[Ints, Ints, Ints, Bools]:
    """Close rows by pair and tick, their pair's number, and which of them open a run of ticks."""
    people = len(placed.bounds) - 1
    user = np.repeat(np.arange(people, dtype=np.min_scalar_type(people**2)), np.diff(placed.bounds))
    pair = user[close[0]] * people + user[close[1]]
    order = np.argsort(pair, kind="stable")
    pair, opens = pair[order], np.ones(len(order), dtype=bool)
    opens[1:] = (pair[1:] != pair[:-1]) | (np.diff(placed.tick[close[0][order]]) != 1)
    # Most close moments are a passing, and one moment is no spell.
    lasting = ~(opens & np.roll(opens, -1))
    one, other = close[:, order[lasting]]
    return one, other, pair[lasting].astype(np.int64), opens[lasting]


def _close_pairs(placed: _Positions, distance_m: float, progress: Progress | None) -> Ints:
    """(2, pairs) rows, the lower first, that are within the distance at one tick; by tick."""
    edges = np.unique(np.sort(placed.tick[::_STRIDE])[:: _BLOCK_POSITIONS // _STRIDE])[1:]
    cuts = np.array(
        [
            [first, *(first + placed.tick[first:stop].searchsorted(edges)), stop]
            for first, stop in pairwise(placed.bounds)
        ]
    )
    counts: list[int] = []

    def close_in(block: int) -> Ints:
        rows = ranges(cuts[:, block], cuts[:, block + 1] - cuts[:, block])
        rows = rows[np.argsort(placed.lat[rows])]
        since = placed.tick[rows] - placed.tick[rows].min(initial=np.iinfo(np.int64).max)
        small = since.astype(np.min_scalar_type(since.max(initial=0)))  # sorted by radix
        rows = rows[np.argsort(small, kind="stable")]
        positions = placed.tick[rows], placed.lat[rows], placed.lon[rows]
        pairs = _sweep(*positions, distance_m, MAX_CLOSE_MOMENTS - sum(counts))
        counts.append(len(pairs))
        if sum(counts) > MAX_CLOSE_MOMENTS:
            raise InputError(
                f"Pairs are that close at over {MAX_CLOSE_MOMENTS:,} moments. Choose a shorter "
                "distance, fewer people or a shorter period."
            )
        return np.sort(rows[pairs], axis=1).astype(np.int32)

    return np.concatenate(thread_map(close_in, range(len(edges) + 1), progress)).T


@njit(nogil=True, cache=True)
def _sweep(tick: Ints, lat: Floats, lon: Floats, distance_m: float, most: int) -> Ints:
    """(pairs, 2) close rows, of rows sorted by tick and latitude. It stops once past `most`."""
    band = distance_m / geodesy.METRES_PER_DEGREE
    pairs, count = np.empty(2 * len(tick), np.int64), 0
    for one in range(len(tick)):
        if len(pairs) < count + 2 * len(tick):
            pairs = np.concatenate((pairs, pairs))
        # No way between two close points comes nearer a pole than this.
        shrink = np.cos(np.radians(min(abs(lat[one]) + band, 90.0)))
        other = one + 1
        while other < len(tick) and tick[other] == tick[one] and lat[other] - lat[one] <= band:
            east = lon[other] - lon[one]
            if abs(east - 360 * np.rint(east / 360)) * shrink <= band and (
                geodesy.distance_m(lat[one], lon[one], lat[other], lon[other]) <= distance_m
            ):
                pairs[count], pairs[count + 1] = one, other
                count += 2
            other += 1
        if count > 2 * most:
            break
    return pairs[:count].reshape(-1, 2)
