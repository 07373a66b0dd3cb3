"""Everyone's cell or place at each tick of one clock: the symbols that MI is taken between."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import METRES_PER_DEGREE, centre, distance_m
from mobviz.core.grid import MAX_AGE_STEPS, STEPS, choose_step, grid_of_fixes, grid_of_spans
from mobviz.core.tables import Floats, Ints, blocks_of_ids, codes, row_bounds, to_seconds
from mobviz.core.trace import Trace
from mobviz.pairs.symbols import Block, join_blocks, number_symbols
from mobviz.runtime.parallel import thread_map

Source = Literal["cells", "places"]

CELL_SIZES_M = tuple(m * 10**power for power in range(1, 6) for m in (1, 2, 5))
_SMALLEST_USUAL_CELL_M = 50  # below this, cells record GPS noise
_SPREAD_SAMPLE = 1_000
_PEOPLE_SAMPLE = 200
_LONGEST_VISIT_STEPS = 4_000  # a visit with a mistyped year must not fill decades of ticks
_VISIT_STEP = timedelta(minutes=15)
_BLOCK_ROWS = 2**17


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
    labels: Ints  # the cell or place number behind each symbol, person after person
    label_bounds: Ints
    nats_per_move: Floats  # per person: the entropy of their symbols over the changes of symbol
    cell_m: float | None = None  # None where the symbols are places
    place_ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, located: Mapping[str, tuple[Ints, Ints]], step: timedelta) -> "Whereabouts":
        """From each person's rising ticks and the label of where they were at each."""
        blocks = [number_symbols(np.array([len(each[0])]), *each) for each in located.values()]
        return cls(tuple(located), step, **join_blocks(blocks))

    def located(self, user: str) -> tuple[Ints, Ints]:
        """This person's ticks, and the label at each."""
        index = self.index(user)
        rows = slice(self.bounds[index], self.bounds[index + 1])
        return self.ticks[rows], self.labels[self.label_bounds[index] :][self.symbols[rows] - 1]

    def index(self, user: str) -> int:
        if user not in self.ids:
            raise InsufficientData(f"{user} has no positions or places to compare.")
        return self.ids.get_loc(user)

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.users, dtype="str")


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
    check_scales(step, cell_m)
    by_cells = source != "places" and len(data.fixes) > 0
    return data.memo.get(
        ("whereabouts", by_cells, step, cell_m),
        lambda: in_cells(data, step, cell_m) if by_cells else _at_places(data, step),
    )


def check_scales(step: timedelta | None, cell_m: float | None) -> None:
    if step is not None and not (
        isinstance(step, timedelta) and step >= STEPS[0] and DAY_S % step.total_seconds() == 0
    ):
        raise InputError(f"The step must be a timedelta of 1 s or more that divides a day: {step}.")
    if cell_m is not None and not (isinstance(cell_m, Real) and 1 <= float(cell_m) <= 1e7):
        raise InputError(f"The cell size must be from 1 m to 10,000 km, in metres, not {cell_m!r}.")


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


def in_cells(
    data: Dataset,
    step: timedelta | None = None,
    cell_m: float | None = None,
    until_s: float = np.inf,
) -> Whereabouts:
    """Of the fixes before `until_s`, which spares a copy of the table."""
    whole = (data.trace(user) for user in data.tracked_users if user not in data.copies)
    cut = (trace.take(slice(np.searchsorted(trace.seconds, until_s))) for trace in whole)
    traces = [trace for trace in cut if len(trace)]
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
    if data.copies:
        table = table[~table["user"].isin(list(data.copies))]
    blocks = [table.iloc[rows] for rows in blocks_of_ids(table["user"], _BLOCK_ROWS)]
    step = step or (_event_step(blocks, data.timezone) if are_points else _VISIT_STEP)
    step_s = step.total_seconds()

    def locate(block: pd.DataFrame) -> Block:
        start = _wall(block["time" if are_points else "start"], data.timezone)
        whose = np.cumsum(np.diff(codes(block["user"]), prepend=-1) != 0) - 1
        since = pd.Series(start).groupby(whose).cummax().to_numpy()  # as in `_never_back`
        if are_points:
            end = since + MAX_AGE_STEPS * step_s
        else:
            end = np.minimum(
                _wall(block["end"], data.timezone), start + _LONGEST_VISIT_STEPS * step_s
            )
        grid = grid_of_spans(since, end, step, whose)
        sizes = np.bincount(whose[grid.rows], minlength=whose.max(initial=-1) + 1)
        return number_symbols(sizes, grid.ticks, codes(block["place"])[grid.rows])

    users = table["user"].cat.categories[np.diff(row_bounds(table["user"])) > 0]
    return Whereabouts(
        tuple(users.tolist()),
        step,
        **join_blocks(thread_map(locate, blocks)),
        place_ids=tuple(table["place"].cat.categories),
    )


def _event_step(blocks: list[pd.DataFrame], zone: str) -> timedelta:
    def usual_intervals(block: pd.DataFrame) -> Floats:
        whose = codes(block["user"])
        is_own = whose[1:] == whose[:-1]
        gaps = pd.Series(np.diff(_wall(block["time"], zone))[is_own])
        return gaps.groupby(whose[1:][is_own]).median().to_numpy()

    intervals = np.concatenate(thread_map(usual_intervals, blocks))
    if not len(intervals):
        return _VISIT_STEP
    return max(choose_step(timedelta(seconds=np.median(intervals)), timedelta(0)), _VISIT_STEP)


def _wall(times: pd.Series, zone: str) -> Floats:
    return wall_seconds(to_seconds(times), zone)


def _never_back(wall: Floats) -> Floats:
    """The clock waits through the hour that repeats in autumn."""
    return np.maximum.accumulate(wall)
