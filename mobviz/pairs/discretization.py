"""Turn records into the symbols that mutual information is taken between.

Each individual has a step and a cell size that follow their own record, and a pair is compared at
the longer of its two steps. So nobody else in the dataset affects a pair's result.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import gcd
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core import phrases
from mobviz.core.clock import DAY_S, HOUR_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import distance_m, longitude_near
from mobviz.core.grid import (
    MAX_AGE_STEPS,
    STEPS,
    grid_of_fixes,
    grid_of_spans,
    round_steps_s,
    sampling,
)
from mobviz.core.tables import Bools, Floats, Ints, blocks_of_ids, codes, row_bounds, to_seconds
from mobviz.pairs.sequences import MIN_OVERLAP, Block, SymbolSequences, cell_of, group_by_symbol
from mobviz.runtime.parallel import thread_map

Source = Literal["cells", "places"]

MOST_VISIT_STEPS = 100_000_000  # 800 MB
CELL_SIZES_M = tuple(m * 10**power for power in range(1, 6) for m in (1, 2, 5))
TOO_BRIEF = (
    "No two individuals were tracked at the same time for long enough to compare their "
    f"whereabouts, which takes {MIN_OVERLAP} steps at which both are located."
)

_USUAL_CELLS_M = CELL_SIZES_M[2:]  # smaller cells record GPS noise
_SCALE_SAMPLE = 1_000
_VISIT_STEP_S = 900.0
_EVENT_STEPS_S = (_VISIT_STEP_S, 3 * HOUR_S, DAY_S)  # few, since each is held for everyone
_LONGEST_VISIT_STEPS = 4_000  # a visit with a mistyped year must not fill decades of ticks
_ZONE_UNIT_MS = 900_000  # every zone's offset is a multiple of this
_BLOCK_ROWS = 2**17


@dataclass(frozen=True, eq=False)
class Discretization:
    """Everyone's symbols. Individuals are positions in `ids`."""

    ids: pd.Index
    steps_s: Floats  # NaN for those with too few records, copies and erratic traces
    cells_m: Floats  # 0 where the symbols are places
    by_step: Mapping[float, SymbolSequences]  # each holds those whose own step is no longer
    sizes: Ints  # steps at which each is located, at their own step

    @property
    def comparable(self) -> Ints:
        """Those who are located often enough to have a pair."""
        return np.flatnonzero(self.sizes >= MIN_OVERLAP)

    @property
    def usual_scales(self) -> tuple[timedelta, float | None]:
        """The step and the cell size of the median individual."""
        middle = (np.sort(each[self.comparable]) for each in (self.steps_s, self.cells_m))
        step_s, cell_m = (float(each[len(each) // 2]) for each in middle)
        return timedelta(seconds=step_s), cell_m or None

    def index(self, user: str) -> int:
        if user not in self.ids or np.isnan(self.steps_s[self.ids.get_loc(user)]):
            raise InsufficientData(f"{user} has too few sound positions or places to compare.")
        return self.ids.get_loc(user)


def sources(data: Dataset) -> tuple[Source, ...]:
    """What individuals can be compared by here, the default first."""
    offered: dict[Source, bool] = {"cells": len(data.fixes) > 0, "places": bool(data.visit_source)}
    return tuple(source for source, present in offered.items() if present)


def check_scales(step: timedelta | None, cell_m: float | None) -> None:
    if step is not None and not (
        isinstance(step, timedelta) and step >= STEPS[0] and DAY_S % step.total_seconds() == 0
    ):
        raise InputError(f"The step must be a timedelta of 1 s or more that divides a day: {step}.")
    if cell_m is not None and not (isinstance(cell_m, Real) and 1 <= float(cell_m) <= 1e7):
        raise InputError(f"The cell size must be from 1 m to 10,000 km, in metres, not {cell_m!r}.")


def discretize(
    data: Dataset,
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
    until_s: float = np.inf,
) -> Discretization:
    """None lets each record decide. `until_s` cuts fixes, and spares a copy of the dataset."""
    if source not in (None, "cells", "places"):
        raise InputError(f'The source must be "cells" or "places", not {source!r}.')
    if source and source not in sources(data):
        raise InsufficientData(f"This dataset has no records that give {source}.")
    check_scales(step, cell_m)
    by_cells = source != "places" and len(data.fixes) > 0

    def make() -> Discretization:
        if not by_cells:
            records = data.events if data.visit_source == "events" else data.visits
            columns = ["time"] if data.visit_source == "events" else ["start", "end"]
            return _discretize(data, records[["user", "place", *columns]], step, 0.0)
        fixes = data.fixes[["user", "time", "lat", "lon"]]
        past = fixes if until_s == np.inf else fixes[to_seconds(fixes["time"]) < until_s]
        return _discretize(data, past, step, cell_m)

    return data.memo.get((discretize, by_cells, step, cell_m, until_s), make)


def local_seconds(seconds: Floats, zone: str, whose: Ints | None = None) -> Floats:
    """Readings of a local clock that waits through the hour that repeats in autumn."""
    wall = pd.Series(wall_seconds(seconds, zone))
    return (wall.cummax() if whose is None else wall.groupby(whose).cummax()).to_numpy()


def _discretize(
    data: Dataset, records: pd.DataFrame, step: timedelta | None, cell_m: float | None
) -> Discretization:
    ids = records["user"].cat.categories
    steps_s = _own_steps_s(records, step)
    steps_s[ids.isin([*data.copies, *data.erratic_users])] = np.nan
    levels_s = np.unique(steps_s[np.isfinite(steps_s)]).tolist()
    if "time" in records and levels_s:
        records = _thinned(records, levels_s)
    blocks = [records.iloc[rows] for rows in blocks_of_ids(records["user"], _BLOCK_ROWS)]
    cells_m = np.full(len(ids), float(cell_m or 0))
    if cell_m is None:
        scales_m = pd.concat(thread_map(lambda fixes: _scales_m(fixes, steps_s), blocks))
        cells_m[scales_m.index] = _nearest(scales_m, _USUAL_CELLS_M)

    def at_step(step_s: float) -> SymbolSequences:
        step = timedelta(seconds=step_s)

        def locate(block: pd.DataFrame) -> Block:
            block = block[steps_s[codes(block["user"])] <= step_s]
            return group_by_symbol(*_locate(block, step, cells_m, data.timezone), step)

        return SymbolSequences.of(thread_map(locate, blocks), step, cells_m)

    by_step = {each: at_step(each) for each in levels_s}
    sizes = np.zeros(len(ids), np.int64)
    for step_s, sequences in by_step.items():
        np.copyto(sizes, sequences.sizes, where=steps_s == step_s)
    return Discretization(pd.Index(ids, dtype="str"), steps_s, cells_m, by_step, sizes)


def _own_steps_s(records: pd.DataFrame, step: timedelta | None) -> Floats:
    counts = np.diff(row_bounds(records["user"]))
    if "start" in records:
        step_s = step.total_seconds() if step else _VISIT_STEP_S
        if step_s < _VISIT_STEP_S:
            _refuse_too_fine(records, timedelta(seconds=step_s))
        return np.where(counts > 0, step_s, np.nan)
    if step:
        steps_s = np.full(len(counts), step.total_seconds())
    elif "lat" in records:
        steps_s = round_steps_s(*sampling(records))
    else:
        steps_s = _nearest(np.nan_to_num(sampling(records)[0]), _EVENT_STEPS_S)
    return np.where(counts * (MAX_AGE_STEPS + 1) >= MIN_OVERLAP, steps_s, np.nan)


def _refuse_too_fine(visits: pd.DataFrame, step: timedelta) -> None:
    ticks = ((visits["end"] - visits["start"]) / step).clip(upper=_LONGEST_VISIT_STEPS).sum()
    if ticks > MOST_VISIT_STEPS:
        raise InputError(
            f"Steps of {phrases.duration(step)} would take about {ticks:,.0f} positions, past the "
            f"limit of {MOST_VISIT_STEPS:,}. Choose a longer step, or filter the data."
        )


def _scales_m(fixes: pd.DataFrame, steps_s: Floats) -> pd.Series:
    """By individual, the geometric mean of how far they range and how far they go in a step.

    Larger cells would hide most moves, and smaller ones would each be seen too rarely to count.
    """
    own_s = steps_s[codes(fixes["user"])]
    fixes = fixes[_is_last_of_step(fixes, own_s) & np.isfinite(own_s)]
    whose, lat, lon = codes(fixes["user"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    _, firsts, counts = np.unique(whose, return_index=True, return_counts=True)
    first, count = np.repeat(firsts, counts), np.repeat(counts, counts)
    rows = np.flatnonzero((np.arange(len(whose)) - first) % (count // _SCALE_SAMPLE + 1) == 0)
    later = np.minimum(rows + 1, (first + count - 1)[rows])
    here, whose = (lat[rows], longitude_near(lon[rows], lon[first[rows]])), whose[rows]
    centre = (pd.Series(each).groupby(whose).transform("median").to_numpy() for each in here)
    range_m = pd.Series(distance_m(*here, *centre)).groupby(whose).quantile(0.75)
    moves_m = np.minimum(distance_m(*here, lat[later], lon[later]), range_m[whose].to_numpy())
    return np.sqrt(range_m * pd.Series(moves_m).groupby(whose).mean())


def _nearest(values: ArrayLike, sizes: tuple[float, ...]) -> Floats:
    """The size that differs from each value by the smallest factor."""
    ladder = np.array(sizes, dtype=float)
    return ladder[np.searchsorted(np.sqrt(ladder[1:] * ladder[:-1]), values)]


def _thinned(records: pd.DataFrame, steps_s: list[float]) -> pd.DataFrame:
    """Without the records that count at no tick, so that memory follows the grid."""
    unit_s = gcd(_ZONE_UNIT_MS, *(round(1_000 * each) for each in steps_s)) / 1_000
    chunks = (records.iloc[at : at + _BLOCK_ROWS] for at in range(0, len(records), _BLOCK_ROWS))
    return records[np.concatenate([_is_last_of_step(chunk, unit_s) for chunk in chunks])]


def _is_last_of_step(records: pd.DataFrame, step_s: Floats | float) -> Bools:
    tick, whose = np.ceil(to_seconds(records["time"]) / step_s), codes(records["user"])
    return (tick != np.roll(tick, -1)) | (np.diff(whose, append=-1) != 0)


def _locate(
    records: pd.DataFrame, step: timedelta, cells_m: Floats, zone: str
) -> tuple[np.ndarray, Ints, np.ndarray]:
    """Whose, tick and label. A visit holds while it lasts; a fix, call or check-in for a while."""
    whose = codes(records["user"])
    if "time" in records:
        since = local_seconds(to_seconds(records["time"]), zone, whose)
        grid = grid_of_fixes(since, step, whose=whose)
    else:
        since = local_seconds(to_seconds(records["start"]), zone, whose)
        until = wall_seconds(to_seconds(records["end"]), zone)
        until = np.minimum(until, since + _LONGEST_VISIT_STEPS * step.total_seconds())
        grid = grid_of_spans(since, until, step, whose)
    if "place" in records:
        labels: np.ndarray = codes(records["place"])
    else:
        labels = cell_of(records["lat"].to_numpy(), records["lon"].to_numpy(), cells_m[whose])
    return whose[grid.rows], grid.ticks, labels[grid.rows]
