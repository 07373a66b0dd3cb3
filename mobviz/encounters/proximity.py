"""Who was within a distance of whom, moving or still, from fixes that need not be simultaneous."""

from collections.abc import Collection, Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration, as_positive, check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.geodesy import longitude_near
from mobviz.core.grid import round_steps_s, sampling
from mobviz.core.tables import Bools, Floats, codes, from_seconds, ranges, to_micros, to_seconds
from mobviz.encounters.instants import Positions, Runs, close_runs, positions_at
from mobviz.runtime.parallel import Progress, part_of

DISTANCE_M = 100.0
MIN_DURATION = timedelta(minutes=5)
MIN_TRAVEL_M = 300.0

_FINEST_STEP_S = 5.0


def find_proximity(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    time_tolerance: timedelta | None = None,
    min_duration: timedelta = timedelta(0),
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Spells in which two individuals are within `distance_m` of each other, moving or still.

    Two are compared at common instants, as often as the more sparsely sampled of them has fixes,
    so nobody else affects their result. An instant stands for half a step either side, as far as
    both were observed.

    time_tolerance: fixes more than twice this apart are a gap, which ends a spell. By default
        it is 1.25 of the pair's steps, and at least 30 s.
    min_duration: shorter spells are left out.
    users: only the spells of these individuals, with anyone.

    Returns user_a, user_b, start, end, apart_m (their mean distance in metres), and lat, lon
    (midway between them, halfway through), in order of start.
    """
    min_duration = as_duration(min_duration, "min_duration")
    tables, uncut = [], _at_all_times(data)
    for positions, runs in compare_by_step(uncut, distance_m, time_tolerance, users, progress):
        start, end = spell_edges(positions, runs)
        kept = (end > start) & (end - start >= min_duration.total_seconds())
        runs = runs.take(kept)
        a, b = (first + runs.length // 2 for first in (runs.first_a, runs.first_b))
        lat, lon = positions.lat, positions.lon
        tables.append(
            _spells(data, positions, runs, start[kept], end[kept]).assign(
                apart_m=runs.apart_m,
                lat=(lat[a] + lat[b]) / 2,
                lon=longitude_near((lon[a] + longitude_near(lon[b], lon[a])) / 2),
            )
        )
    return data.selection.narrow(_by_start(tables))


def find_moving_together(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    time_tolerance: timedelta | None = None,
    min_duration: timedelta = MIN_DURATION,
    min_travel_m: float = MIN_TRAVEL_M,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The parts of the spells of `find_proximity` in which neither individual is in a stay.

    A part runs from its first instant to its last. It must last `min_duration` and get
    `min_travel_m` away from where it began. One that touches a selected period is given whole.

    Returns user_a, user_b, start, end, path_m and apart_m (their mean distance), by start.
    """
    min_travel_m = as_positive(min_travel_m, "min_travel_m") if min_travel_m != 0 else 0.0
    least_s = as_duration(min_duration, "min_duration").total_seconds()
    tables, uncut = [], _at_all_times(data)
    compared = compare_by_step(uncut, distance_m, time_tolerance, users, progress, moving=True)
    for positions, runs in compared:
        step_s = positions.step_s
        runs = runs.take((runs.length > 1) & ((runs.length - 1) * step_s >= least_s))
        path_m, reach_m = _travel(positions, runs)
        start = positions.seconds(runs.first_a)
        spells = _spells(data, positions, runs, start, start + (runs.length - 1) * step_s)
        tables.append(spells.assign(path_m=path_m, apart_m=runs.apart_m)[reach_m >= min_travel_m])
    return data.selection.touching(_by_start(tables))


def own_steps_s(data: Dataset) -> Floats:
    """The round step of each individual's sampling, by category of the fixes' `user`.

    It is that of the whole record, so that a filter does not change it. NaN with under two fixes.
    """

    def measure() -> Floats:
        return np.maximum(round_steps_s(sampling(data.whole.fixes)[0]), _FINEST_STEP_S)

    return data.whole.memo.get(own_steps_s, measure)


def compare_by_step(
    data: Dataset,
    distance_m: float,
    time_tolerance: timedelta | None = None,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
    moving: bool = False,
) -> Iterator[tuple[Positions, Runs]]:
    """For each step, the close runs of the pairs whose sparser member is sampled at that step."""
    distance_m = as_positive(distance_m, "distance_m")
    ids, whose = data.fixes["user"].cat.categories, codes(data.fixes["user"])
    is_compared = ids.isin(data.sound_users)
    if is_compared.sum() < 2:
        raise InsufficientData("Distances need the GPS fixes of at least two individuals.")
    is_chosen = is_compared if users is None else ids.isin(data.checked_users(users))
    steps_s = np.where(is_compared, own_steps_s(data), np.nan)
    if time_tolerance is not None:
        tolerance_s = as_duration(time_tolerance, "time_tolerance").total_seconds()
        longest_s = max(as_positive(tolerance_s, "time_tolerance"), _FINEST_STEP_S)
        steps_s = np.minimum(steps_s, longest_s)
    may_leave = _is_leaving(data) if moving else True
    # The finest of all makes no pair alone; the last step stands in where nobody has two fixes.
    levels = np.unique(np.sort(steps_s[np.isfinite(steps_s)])[1:]).tolist() or [_FINEST_STEP_S]
    for number, step_s in enumerate(levels):
        usable = (steps_s <= step_s)[whose] & may_leave
        positions = positions_at(data.fixes, timedelta(seconds=step_s), time_tolerance, usable)
        stage = part_of(progress, number / len(levels), (number + 1) / len(levels))
        yield positions, close_runs(positions, distance_m, (steps_s == step_s, is_chosen), stage)


def spell_edges(positions: Positions, runs: Runs) -> tuple[Floats, Floats]:
    """Each run's start and end in seconds: half a step out, where both were observed there."""
    a, b, last, continues = runs.first_a, runs.first_b, runs.length - 1, positions.continues
    start = positions.tick[a] - (continues[a - 1] & continues[b - 1]) / 2
    end = positions.tick[a] + last + (continues[a + last] & continues[b + last]) / 2
    return start * positions.step_s, end * positions.step_s


def _at_all_times(data: Dataset) -> Dataset:
    """The same individuals without a selection's period, which must not shorten a spell."""
    check_dataset(data)
    is_cut = data.selection.since is not None or data.selection.until is not None
    return data.whole.select(data.selection.users) if is_cut else data


def _is_leaving(data: Dataset) -> Bools:
    """Whether each fix lies outside every stay, or is the last of one."""
    span_s = np.ptp(to_seconds(data.whole.fixes["time"])) + 1

    def in_line(table: pd.DataFrame, time: str) -> Floats:
        """Times on one axis, with the individuals end to end."""
        return codes(table["user"]) * span_s + to_seconds(table[time])

    fixes = in_line(data.fixes, "time")
    edges = np.column_stack([in_line(data.whole.stays, edge) for edge in ("start", "end")])
    return np.searchsorted(edges.ravel(), fixes, "right") % 2 == 0


def _travel(positions: Positions, runs: Runs) -> tuple[Floats, Floats]:
    """Each run's path, and its furthest reach from where it began: the means of the two."""
    opens = np.cumsum(runs.length) - runs.length
    path_m, reach_m = np.zeros((2, runs.length.sum()))
    for first in (runs.first_a, runs.first_b):
        rows = ranges(first, runs.length)
        path_m += positions.metres(rows, rows - 1) / 2
        reach_m += positions.metres(rows, np.repeat(first, runs.length)) / 2
    path_m[opens] = 0
    return np.add.reduceat(path_m, opens), np.maximum.reduceat(reach_m, opens)


def _spells(
    data: Dataset, positions: Positions, runs: Runs, start: Floats, end: Floats
) -> pd.DataFrame:
    ids = data.fixes["user"].dtype
    return pd.DataFrame(
        {
            "user_a": pd.Categorical.from_codes(positions.user[runs.first_a], dtype=ids),
            "user_b": pd.Categorical.from_codes(positions.user[runs.first_b], dtype=ids),
            "start": from_seconds(start, data.timezone),
            "end": from_seconds(end, data.timezone),
        }
    )


def _by_start(tables: list[pd.DataFrame]) -> pd.DataFrame:
    spells = pd.concat(tables)
    pair = codes(spells["user_b"]), codes(spells["user_a"])
    return spells.iloc[np.lexsort((*pair, to_micros(spells["start"])))].reset_index(drop=True)
