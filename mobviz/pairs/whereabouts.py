"""Everyone's cell or place at each tick of one clock: the symbols that MI is taken between."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr

from mobviz.dataset import Dataset
from mobviz.errors import InputError, InsufficientData
from mobviz.mobility.clock import DAY_S, wall_seconds
from mobviz.mobility.geodesy import METRES_PER_DEGREE, centre, distance_m
from mobviz.mobility.grid import STEPS, Grid, choose_step, grid_of_fixes, grid_of_spans
from mobviz.mobility.trace import Trace
from mobviz.parallel import thread_map
from mobviz.tables import Floats, Ints, codes, rows_by_id, to_seconds

Source = Literal["cells", "places"]

CELL_SIZES_M = tuple(m * 10**power for power in range(1, 6) for m in (1, 2, 5))
_SMALLEST_USUAL_CELL_M = 50  # below this, cells record GPS noise
_SPREAD_SAMPLE = 1_000
_PEOPLE_SAMPLE = 200
_LONGEST_VISIT_STEPS = 4_000  # a visit with a mistyped year must not fill decades of ticks
_VISIT_STEP = timedelta(minutes=15)


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Entries bounds[i]:bounds[i + 1] of each array belong to users[i].

    Ticks count steps of the local clock, so a shift by whole days keeps the hour of day across a
    change to summer time. Each person's symbols are numbered from 1, and `by_symbol` lists their
    entries in order of symbol.
    """

    users: tuple[str, ...]
    step: timedelta
    bounds: Ints
    ticks: Ints
    symbols: NDArray[np.uint32]
    by_symbol: NDArray[np.uint32]
    labels: tuple[Ints, ...]  # per person: the cell or place number behind each symbol
    nats_per_move: Floats  # per person: the entropy of their symbols over the changes of symbol
    cell_m: float | None = None  # None where the symbols are places
    place_ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, located: Mapping[str, tuple[Ints, Ints]], step: timedelta) -> "Whereabouts":
        """From each person's rising ticks and the label of where they were at each."""
        ticks = [each for each, _ in located.values()]
        numbered = [pd.factorize(labels) for _, labels in located.values()]
        symbols = [numbers.astype(np.uint32) + 1 for numbers, _ in numbered]
        by_symbol = [np.argsort(each, kind="stable").astype(np.uint32) for each in symbols]
        none = np.empty(0, np.uint32)
        return cls(
            tuple(located),
            step,
            np.cumsum([0, *map(len, ticks)]),
            np.concatenate([np.empty(0, np.int64), *ticks]),
            np.concatenate([none, *symbols]),
            np.concatenate([none, *by_symbol]),
            tuple(labels for _, labels in numbered),
            np.array([_nats_per_move(each) for each in symbols]),
        )

    def located(self, user: str) -> tuple[Ints, Ints]:
        """This person's ticks, and the label at each."""
        index = self.index(user)
        rows = slice(self.bounds[index], self.bounds[index + 1])
        return self.ticks[rows], self.labels[index][self.symbols[rows] - 1]

    def index(self, user: str) -> int:
        if user not in self.users:
            raise InsufficientData(f"{user} has no positions or places to compare.")
        return self.users.index(user)


def _nats_per_move(symbols: NDArray[np.uint32]) -> float:
    moves = np.count_nonzero(np.diff(symbols))
    return float(entr(np.bincount(symbols) / len(symbols)).sum() / moves) if moves else 0.0


def sources(data: Dataset) -> tuple[Source, ...]:
    """What people can be compared by here, the default first."""
    offered: dict[Source, bool] = {"cells": len(data.fixes) > 0, "places": bool(data.visit_source)}
    return tuple(source for source, present in offered.items() if present)


def whereabouts(
    data: Dataset,
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
) -> Whereabouts:
    """Everyone but the copies, on one clock. None lets the data decide."""
    if source not in (None, "cells", "places"):
        raise InputError(f'The source must be "cells" or "places", not {source!r}.')
    if source and source not in sources(data):
        raise InsufficientData(f"This dataset has no records that give {source}.")
    if step is not None and not (
        isinstance(step, timedelta) and step >= STEPS[0] and DAY_S % step.total_seconds() == 0
    ):
        raise InputError(f"The step must be a timedelta of 1 s or more that divides a day: {step}.")
    if cell_m is not None and not (isinstance(cell_m, Real) and 1 <= float(cell_m) <= 1e7):
        raise InputError(f"The cell size must be from 1 m to 10,000 km, in metres, not {cell_m!r}.")
    by_cells = source != "places" and len(data.fixes) > 0
    return data.memo.get(
        ("whereabouts", by_cells, step, cell_m),
        lambda: _in_cells(data, step, cell_m) if by_cells else _at_places(data, step),
    )


def cell_of(lat: Floats, lon: Floats, cell_m: float) -> Ints:
    """Number the squares of a worldwide grid laid like bricks, in rows of equal latitude."""
    height = cell_m / METRES_PER_DEGREE
    row = np.floor(lat / height)
    column = np.floor(lon % 360 * np.cos(np.radians((row + 0.5) * height)) / height)
    return (row.astype(np.int64) << 32) + column.astype(np.int64)


def choose_cell_m(traces: list[Trace], step: timedelta) -> float:
    """The round size between how far the median person ranges and how far they go in a step.

    Larger cells would hide most moves, and smaller ones would each be seen too rarely to count.
    """
    sample = traces[:: len(traces) // _PEOPLE_SAMPLE + 1]
    scales = [_scale_m(trace, step) for trace in sample if len(trace) > 1]
    wanted = max(np.median(scales) if scales else 0, _SMALLEST_USUAL_CELL_M)
    return float(min(CELL_SIZES_M, key=lambda size: abs(np.log(size / wanted))))


def _scale_m(trace: Trace, step: timedelta) -> float:
    rows = np.arange(0, len(trace) - 1, len(trace) // _SPREAD_SAMPLE + 1)
    lat, lon, seconds = trace.lat[rows], trace.lon[rows], trace.seconds[rows]
    range_m = np.quantile(distance_m(lat, lon, *centre(lat, lon)), 0.75)
    later = np.searchsorted(trace.seconds, seconds + 0.9 * step.total_seconds())
    later = np.minimum(later, len(trace) - 1)
    moves_m = distance_m(lat, lon, trace.lat[later], trace.lon[later])
    return float(np.sqrt(range_m * np.minimum(moves_m, range_m).mean()))


def _in_cells(data: Dataset, step: timedelta | None, cell_m: float | None) -> Whereabouts:
    traces = [data.trace(user) for user in data.tracked_users if user not in data.copies]
    step = step or data.step
    cell_m = cell_m or choose_cell_m(traces, step)

    def locate(trace: Trace) -> tuple[Ints, Ints]:
        grid = grid_of_fixes(_never_back(wall_seconds(trace.seconds, data.timezone)), step)
        return grid.ticks, cell_of(trace.lat[grid.rows], trace.lon[grid.rows], cell_m)

    users = [trace.user for trace in traces]
    located = dict(zip(users, thread_map(locate, traces), strict=True))
    return replace(Whereabouts.of(located, step), cell_m=cell_m)


def _at_places(data: Dataset, step: timedelta | None) -> Whereabouts:
    # Calls and check-ins are too rare to coincide, so each holds for a while, as a fix does.
    are_points = data.visit_source == "events"
    table = data.events if are_points else data.visits
    start, end = (
        wall_seconds(to_seconds(table[column]), data.timezone)
        for column in (("time", "time") if are_points else ("start", "end"))
    )
    everyone = rows_by_id(table["user"])
    people = {user: rows for user, rows in everyone.items() if user not in data.copies}
    if step is None:
        step = _event_step([start[rows] for rows in people.values()]) if are_points else _VISIT_STEP
    end = np.minimum(end, start + _LONGEST_VISIT_STEPS * step.total_seconds())
    place = codes(table["place"])

    def locate(rows: slice) -> tuple[Ints, Ints]:
        since = _never_back(start[rows])
        grid: Grid = (
            grid_of_fixes(since, step) if are_points else grid_of_spans(since, end[rows], step)
        )
        return grid.ticks, place[rows][grid.rows].astype(np.int64)

    located = {user: locate(rows) for user, rows in people.items()}
    return replace(Whereabouts.of(located, step), place_ids=tuple(table["place"].cat.categories))


def _event_step(times: list[Floats]) -> timedelta:
    intervals = [np.median(np.diff(each)) for each in times if len(each) > 1]
    if not intervals:
        return _VISIT_STEP
    return max(choose_step(timedelta(seconds=np.median(intervals)), timedelta(0)), _VISIT_STEP)


def _never_back(wall: Floats) -> Floats:
    """The clock waits through the hour that repeats in autumn."""
    return np.maximum.accumulate(wall)
