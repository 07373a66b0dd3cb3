"""Place individuals at common instants, and find who is within a distance of whom at each.

Instant k of a step is k * step after 1970 UTC. A position is interpolated on the straight line
between the fixes before and after, since holding the last fix would turn a difference between two
clocks into a distance.
"""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil, floor

import numpy as np
import pandas as pd

from mobviz.core import geodesy
from mobviz.core.errors import InputError
from mobviz.core.tables import Bools, Floats, Ints, ranges, row_bounds, to_micros
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, core_count, thread_map

MAX_POSITIONS = 40_000_000
MAX_RUNS = 20_000_000
MAX_CLOSE_MOMENTS = 400_000_000

_TOLERANCE_STEPS = 1.25  # bridges one lost fix, with room for jitter
_SHORTEST_TOLERANCE = timedelta(seconds=30)
_MICROSECOND = timedelta(microseconds=1)
_BLOCK_POSITIONS = 30_000
_DEGREES_PER_INSTANT = 400  # more than any two latitudes and a distance differ by


@dataclass(frozen=True, eq=False)
class Positions:
    """Where individuals were at the instants of one step, in order of individual, then instant."""

    step: timedelta
    user: np.ndarray  # positions among the categories of the fixes' `user`
    tick: Ints
    lat: Floats
    lon: Floats
    continues: Bools  # whether the next row is the same individual, one step later

    def seconds(self, rows: Ints | slice = slice(None)) -> Floats:
        return self.tick[rows].astype(float) * self.step.total_seconds()

    def metres(self, here: Ints, there: Ints) -> Floats:
        """The distances between the positions in these rows and those."""
        return geodesy.distance_m(self.lat[here], self.lon[here], self.lat[there], self.lon[there])


@dataclass(frozen=True, eq=False)
class Runs:
    """Unbroken runs of instants at which two individuals are close."""

    first_a: Ints  # rows of the positions at the first instant; a is the lower individual
    first_b: Ints
    length: Ints  # in instants
    apart_m: Floats  # the mean distance

    def rows(self) -> tuple[Ints, Ints]:
        """The two rows of the positions at every instant of every run."""
        return ranges(self.first_a, self.length), ranges(self.first_b, self.length)

    def take(self, kept: Bools) -> "Runs":
        return Runs(*(column[kept] for column in vars(self).values()))


def usual_tolerance(step: timedelta) -> timedelta:
    """Half the longest silence that is bridged when comparing at this step."""
    return max(_TOLERANCE_STEPS * step, _SHORTEST_TOLERANCE)


def positions_at(
    fixes: pd.DataFrame,
    step: timedelta,
    tolerance: timedelta | None = None,
    usable: Bools | None = None,
) -> Positions:
    """Interpolate between consecutive fixes that are at most twice `tolerance` apart.

    `usable` has an entry for each fix: whether the way from it to the next may be used.
    """
    reach = 2 * (tolerance or usual_tolerance(step))
    usable = np.ones(len(fixes), bool) if usable is None else usable
    records = to_micros(fixes["time"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    for column in records:
        column.flags.writeable = False  # one array type, so the kernel is compiled once
    bounds = row_bounds(fixes["user"])
    counts = np.zeros(len(bounds) - 1, np.int64)

    def place(size: int) -> tuple[Ints, Floats, Floats, Bools]:
        placed = np.empty(size, np.int64), np.empty(size), np.empty(size), np.zeros(size, bool)
        rows = bounds, np.cumsum(counts) - counts, counts
        given = *records, usable, *rows, step / _MICROSECOND, reach / _MICROSECOND
        batches = np.array_split(np.arange(len(counts)), 4 * core_count())
        thread_map(lambda users: _interpolate(users, *given, *placed), batches)
        return placed

    place(0)
    if counts.sum() > MAX_POSITIONS:
        raise InputError(
            f"That would compare over {MAX_POSITIONS:,} positions. Choose a shorter time "
            "tolerance, fewer individuals or a shorter period."
        )
    user = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return Positions(step, user, *place(len(user)))


def close_runs(
    positions: Positions,
    distance_m: float,
    involving: tuple[Bools, ...] = (),
    progress: Progress | None = None,
) -> Runs:
    """Every run of instants at which two individuals are within the distance, in no set order.

    Each of `involving` marks some individuals, and a pair counts only with one of each.
    """
    lacks = np.zeros(positions.user[-1:].sum() + 1, np.uint8)  # a bit for each of `involving`
    for bit, marked in enumerate(involving):
        lacks |= (~marked[: len(lacks)]).astype(np.uint8) << bit
    arrays = positions.user, positions.lat, positions.lon, positions.continues, lacks
    by_tick = np.argsort(positions.tick, kind="stable")
    edges = positions.tick[by_tick[_BLOCK_POSITIONS::_BLOCK_POSITIONS]]
    cuts = np.unique(np.searchsorted(positions.tick, edges, sorter=by_tick))
    band = distance_m / geodesy.METRES_PER_DEGREE
    runs, moments = [0], [0]  # of each finished block

    def search(block: Ints) -> Floats:
        instant, lat = (
            np.cumsum(np.diff(positions.tick[block], prepend=0) != 0),
            positions.lat[block],
        )
        key = instant * _DEGREES_PER_INSTANT + lat
        order = np.argsort(key)
        rows = block[order]
        # No way between two close points comes nearer a pole than this.
        shrink = np.cos(np.radians(min(np.abs(lat).max(initial=0) + band, 90)))
        swept = key[order], positions.lon[rows], rows, min(band, 180.0), band / shrink
        found, room = np.empty((0, 4)), len(block) + 1
        while len(found) < room:
            found = np.empty((room, 4))
            spare = MAX_CLOSE_MOMENTS - sum(moments)
            count, close = _sweep(*swept, *arrays, distance_m, spare, found)
            if close > spare or sum(runs) + count > MAX_RUNS:
                raise InputError(
                    f"Pairs are that close in over {MAX_RUNS:,} spells or at over "
                    f"{MAX_CLOSE_MOMENTS:,} moments. Choose a shorter distance, fewer "
                    "individuals or a shorter period."
                )
            room = 8 * room if count == room else room
        runs.append(count)
        moments.append(close)
        return found[:count].copy()

    found = np.concatenate(thread_map(search, np.split(by_tick, cuts), progress))
    first_a, first_b, length = found[:, :3].T.astype(np.int64)
    return Runs(first_a, first_b, length, found[:, 3] / length)


@kernel
def _interpolate(
    users: Ints,
    micros: Ints,
    fix_lat: Floats,
    fix_lon: Floats,
    usable: Bools,
    bounds: Ints,
    first_rows: Ints,
    counts: Ints,
    step_us: float,
    reach_us: float,
    tick: Ints,
    lat: Floats,
    lon: Floats,
    continues: Bools,
) -> None:
    """Count these users' positions and, if there is room for them, write them."""
    for user in users:
        row, latest = first_rows[user], -(2**62)
        for fix in range(bounds[user], bounds[user + 1] - 1):
            leg_us = micros[fix + 1] - micros[fix]
            if not usable[fix] or leg_us > reach_us:
                continue
            since = max(ceil(micros[fix] / step_us), latest + 1)
            for now in range(since, floor(micros[fix + 1] / step_us) + 1):
                if len(tick):
                    along = (now * step_us - micros[fix]) / leg_us
                    east = geodesy.longitude_near(fix_lon[fix + 1] - fix_lon[fix], 0.0)
                    tick[row] = now
                    lat[row] = fix_lat[fix] + along * (fix_lat[fix + 1] - fix_lat[fix])
                    lon[row] = geodesy.longitude_near(fix_lon[fix] + along * east, 0.0)
                    if now == latest + 1:
                        continues[row - 1] = True
                row, latest = row + 1, now
        counts[user] = row - first_rows[user]


@kernel
def _sweep(
    key: Floats,
    east: Floats,
    rows: Ints,
    lat_band: float,
    lon_band: float,
    user: np.ndarray,
    lat: Floats,
    lon: Floats,
    continues: Bools,
    lacks: np.ndarray,
    distance_m: float,
    most_moments: int,
    found: Floats,
) -> tuple[int, int]:
    """Follow each run that begins in these rows, which are sorted by instant and latitude.

    A run is found where it begins and followed from there, so blocks of instants need not be
    joined. Returns the runs written to `found`, until it is full, and their close moments.
    """
    count, moments = 0, 0
    for i in range(len(rows)):
        for j in range(i + 1, len(rows)):
            if key[j] - key[i] > lat_band:
                break
            if 180 - abs(abs(east[j] - east[i]) - 180) > lon_band:
                continue
            a, b = min(rows[i], rows[j]), max(rows[i], rows[j])
            if lacks[user[a]] & lacks[user[b]]:
                continue
            if (
                continues[a - 1]
                and continues[b - 1]
                and geodesy.distance_m(lat[a - 1], lon[a - 1], lat[b - 1], lon[b - 1]) <= distance_m
            ):
                continue
            k, total_m = 0, 0.0
            while k == 0 or (continues[a + k - 1] and continues[b + k - 1]):
                apart_m = geodesy.distance_m(lat[a + k], lon[a + k], lat[b + k], lon[b + k])
                if apart_m > distance_m:
                    break
                k, total_m = k + 1, total_m + float(apart_m)
            if k:
                found[count, 0], found[count, 1], found[count, 2] = a, b, k
                found[count, 3] = total_m
                count, moments = count + 1, moments + k
                if count == len(found) or moments > most_moments:
                    return count, moments
    return count, moments
