"""Place individuals at common instants, and find who is within a distance of whom at each.

Instant k of a step is k * step after 1970 UTC. A position is interpolated on the straight line
between the fixes before and after, since holding the last fix would turn a difference between two
clocks into a distance.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from math import ceil, cos, floor, radians
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m, offset_m, wrapped
from mobviz.core.tables import MICROSECOND, Bools, Floats, Ints, Spans, fix_arrays, row_bounds
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, core_count, thread_map

MAX_POSITIONS = 40_000_000
MAX_RUNS = 20_000_000
MAX_CLOSE_MOMENTS = 400_000_000

_TOLERANCE_STEPS = 1.25  # bridges one lost fix, with room for jitter
_SHORTEST_TOLERANCE = timedelta(seconds=30)
_BLOCK_POSITIONS = 30_000
_DEGREES_PER_INSTANT = 400  # more than any two latitudes and a distance differ by


class Positions(NamedTuple):  # a tuple, so that kernels can take it
    """Where individuals were at the instants of one step, in order of individual, then instant."""

    step_s: float
    user: np.ndarray  # positions among the categories of the fixes' `user`
    tick: Ints
    lat: Floats
    lon: Floats
    cosine: Floats  # of the latitude
    continues: Bools  # whether the next row is the same individual, one step later

    def seconds(self, rows: Ints | slice = slice(None)) -> Floats:
        return self.tick[rows].astype(float) * self.step_s

    def metres(self, here: Ints, there: Ints) -> Floats:
        """The distances between the positions in these rows and those."""
        return distance_m(self.lat[here], self.lon[here], self.lat[there], self.lon[there])

    def observed(self) -> Spans:
        """The stretches between gaps."""
        first, last = np.flatnonzero(~np.roll(self.continues, 1)), np.flatnonzero(~self.continues)
        return self.user[first], self.seconds(first), self.seconds(last)


class Runs(NamedTuple):
    """Unbroken runs of instants at which two individuals are close."""

    first_a: Ints  # rows of the positions at the first instant; a is the lower individual
    first_b: Ints
    length: Ints  # in instants
    apart_m: Floats  # the mean distance

    def take(self, rows: Bools | Ints) -> "Runs":
        return Runs._make(column[rows] for column in self)


def positions_at(
    fixes: pd.DataFrame,
    step: timedelta,
    tolerance: timedelta | None = None,
    usable: Bools | None = None,
) -> Positions:
    """Interpolate between consecutive fixes that are at most twice `tolerance` apart.

    `usable` has an entry for each fix: whether the way from it to the next may be used.
    """
    reach = 2 * (tolerance or max(_TOLERANCE_STEPS * step, _SHORTEST_TOLERANCE))
    usable = np.ones(len(fixes), bool) if usable is None else usable
    given = *fix_arrays(fixes), usable, step / MICROSECOND, reach / MICROSECOND
    bounds = row_bounds(fixes["user"])
    counts = np.zeros(len(bounds) - 1, np.int64)

    def place() -> Positions:
        user, size = np.repeat(np.arange(len(counts), dtype=np.int32), counts), counts.sum()
        columns = np.empty(size, np.int64), *np.empty((3, size)), np.zeros(size, bool)
        at, rows = Positions(step.total_seconds(), user, *columns), np.cumsum(counts) - counts
        batches = np.array_split(np.arange(len(counts)), 4 * core_count())
        thread_map(lambda users: _interpolate(users, bounds, *given, rows, counts, at), batches)
        return at

    place()  # without room, so it only counts
    if counts.sum() > MAX_POSITIONS:
        raise InputError(
            f"That would compare over {MAX_POSITIONS:,} positions. Choose a shorter time "
            "tolerance, fewer individuals or a shorter period."
        )
    return place()


def close_runs(
    at: Positions, within_m: float, involving: tuple[Bools, Bools], progress: Progress | None = None
) -> Runs:
    """Every run of instants at which two individuals are within the distance, in no set order.

    Each of `involving` marks some individuals, and a pair counts only with one of each.
    """
    lacks = ~involving[0] + 2 * ~involving[1]
    by_tick = np.argsort(at.tick, kind="stable")
    edges = at.tick[by_tick[_BLOCK_POSITIONS::_BLOCK_POSITIONS]]
    cuts = np.unique(np.searchsorted(at.tick, edges, sorter=by_tick))
    band = min(within_m / METRES_PER_DEGREE, 180.0)
    runs, moments = [0], [0]  # of each finished block

    def search(block: Ints) -> Floats:
        tick, lat = at.tick[block], at.lat[block]
        key = np.cumsum(tick != np.roll(tick, 1)) * _DEGREES_PER_INSTANT + lat
        order = np.argsort(key)
        rows = block[order]
        # No way between two close points comes nearer a pole than this.
        shrink = np.cos(np.radians(min(np.abs(lat).max(initial=0) + band, 90)))
        swept = key[order], at.lon[rows], rows, band, band / shrink, at, lacks, within_m
        spare = MAX_RUNS - sum(runs), MAX_CLOSE_MOMENTS - sum(moments)
        found = filled(partial(_sweep, *swept, *spare), np.empty((8 * len(block), 4)))
        runs.append(len(found))
        moments.append(int(found[:, 2].sum()))
        if sum(runs) > MAX_RUNS or sum(moments) > MAX_CLOSE_MOMENTS:
            raise InputError(
                f"Pairs are that close in over {MAX_RUNS:,} spells or at over "
                f"{MAX_CLOSE_MOMENTS:,} moments. Choose a shorter distance, fewer "
                "individuals or a shorter period."
            )
        return found

    found = np.concatenate(thread_map(search, np.split(by_tick, cuts), progress))
    first_a, first_b, length = found[:, :3].T.astype(np.int64, order="C")
    return Runs(first_a, first_b, length, found[:, 3] / length)


def filled(fill: Callable[[np.ndarray], int], room: np.ndarray) -> np.ndarray:
    """The rows of a kernel that counts them all, and writes those for which it has room."""
    if (count := fill(room)) > len(room):
        fill(room := np.empty((count, room.shape[1]), room.dtype))
    return room[:count].copy()


@kernel
def _interpolate(
    users: Ints,
    bounds: Ints,
    micros: Ints,
    lat: Floats,
    lon: Floats,
    usable: Bools,
    step_us: float,
    reach_us: float,
    first_rows: Ints,
    counts: Ints,
    at: Positions,
) -> None:
    """Count these users' positions and, if there is room for them, write them."""
    for user in users:
        row, latest = first_rows[user], -(2**62)
        for fix in range(bounds[user], bounds[user + 1] - 1):
            start, end = micros[fix], micros[fix + 1]
            if not usable[fix] or end - start > reach_us:
                continue
            for now in range(max(ceil(start / step_us), latest + 1), floor(end / step_us) + 1):
                if len(at.tick):
                    along = (now * step_us - start) / (end - start)
                    north = lat[fix] + along * (lat[fix + 1] - lat[fix])
                    east = lon[fix] + along * wrapped(lon[fix + 1] - lon[fix])
                    at.tick[row], at.lat[row], at.lon[row] = now, north, wrapped(east)
                    at.cosine[row] = cos(radians(north))
                    if now == latest + 1:
                        at.continues[row - 1] = True
                row, latest = row + 1, now
        counts[user] = row - first_rows[user]


@kernel
def _sweep(
    key: Floats,
    east: Floats,
    rows: Ints,
    lat_band: float,
    lon_band: float,
    at: Positions,
    lacks: Ints,
    within_m: float,
    most_runs: int,
    most_moments: int,
    found: Floats,
) -> int:
    """Follow each run that begins in these rows, which are sorted by instant and latitude.

    A run is found where it begins and followed from there, so blocks of instants need not be
    joined. It stops once it is past either limit.
    """
    _, user, _, lat, lon, cosine, continues = at
    count, moments = 0, 0
    for i in range(len(rows)):
        for j in range(i + 1, len(rows)):
            if key[j] - key[i] > lat_band:
                break
            if 180 - abs(abs(east[j] - east[i]) - 180) > lon_band:
                continue
            first_a, first_b = min(rows[i], rows[j]), max(rows[i], rows[j])
            if lacks[user[first_a]] & lacks[user[first_b]]:
                continue
            # Begin an instant early: if they were close then, the run has been found already.
            k, total_m = -(continues[first_a - 1] & continues[first_b - 1] & 1), 0.0
            while k <= 0 or (continues[first_a + k - 1] and continues[first_b + k - 1]):
                a, b = first_a + k, first_b + k
                apart_m = offset_m(lat[a] - lat[b], lon[a] - lon[b], cosine[a] * cosine[b])
                if (apart_m > within_m) != (k < 0):
                    break
                k, total_m = k + 1, total_m + apart_m * (k >= 0)
            if k > 0:
                if count < len(found):
                    found[count, 0], found[count, 1] = first_a, first_b
                    found[count, 2], found[count, 3] = k, total_m
                count, moments = count + 1, moments + k
                if count > most_runs or moments > most_moments:
                    return count
    return count
