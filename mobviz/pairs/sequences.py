"""Each individual's cell or place at each step of the local clock, laid out for counting."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import Bools, Floats, Ints, changes, stable_order
from mobviz.runtime.lazy import cached_property

Small = NDArray[np.uint32]
Block = tuple[np.ndarray, ...]

MIN_OVERLAP = 48  # steps at which both of a pair are located

_DAY = timedelta(days=1)
_ROW = 2**26  # more than the cells of 1 m round the equator


@dataclass(frozen=True, eq=False)
class SymbolSequences:
    """A symbol is one individual's cell or place, and a row is one step that they spent there.

    Individual i has the symbols symbol_bounds[i]:symbol_bounds[i + 1], and symbol s has the rows
    row_bounds[s]:row_bounds[s + 1]. Days are local, so that moving a record by whole days keeps
    the hour across a change to summer time.
    """

    step: timedelta
    cells_m: Floats  # by individual; 0 where the symbols are places
    labels: Ints  # by symbol: the number of its cell or place
    symbol_bounds: Ints
    row_bounds: Ints
    day: Small  # by row: a position in `dates`
    time: Small  # by row: steps since midnight
    dates: Ints  # the days since 1970 on which anyone is located
    has_day: Bools  # (individuals, dates)
    periods: Ints  # (individuals, 2): the first and the last tick

    @classmethod
    def of(cls, blocks: Sequence[Block], step: timedelta, cells_m: Floats) -> "SymbolSequences":
        """From the results of `group_by_symbol`, in order of individual."""
        parts = map(np.concatenate, zip(*blocks, strict=True))
        owner, labels, sizes, day, time, day_owner, days, present, limits = parts
        dates, everyone = np.unique(days), len(cells_m)
        for part in np.array_split(day, len(blocks)):  # in place, to spare memory
            part[:] = pd.Index(dates).get_indexer(part)
        has_day, periods = np.zeros((everyone, len(dates)), bool), np.zeros((everyone, 2), np.int64)
        has_day[day_owner, np.searchsorted(dates, days)], periods[present] = True, limits
        bounds = np.searchsorted(owner, np.arange(everyone + 1)), np.append(0, np.cumsum(sizes))
        rows = day.view(np.uint32), time
        return cls(step, cells_m, labels, *bounds, *rows, dates, has_day, periods)

    @property
    def steps_a_day(self) -> int:
        return _DAY // self.step

    @cached_property
    def sizes(self) -> Ints:
        """The number of steps at which each individual is located."""
        return np.diff(self.row_bounds[self.symbol_bounds])

    @cached_property
    def day_counts(self) -> Ints:
        return self.has_day.sum(axis=1)

    def ticks(self, rows: Ints | slice) -> Ints:
        """Of the local clock."""
        return self.dates[self.day[rows]] * self.steps_a_day + self.time[rows]

    def located(self, individual: int) -> tuple[Ints, Ints]:
        """An individual's rising ticks of the local clock, and the label at each."""
        first, stop = self.symbol_bounds[individual : individual + 2]
        bounds = self.row_bounds[first : stop + 1]
        ticks = self.ticks(slice(bounds[0], bounds[-1]))
        order = np.argsort(ticks)
        return ticks[order], np.repeat(self.labels[first:stop], np.diff(bounds))[order]


def group_by_symbol(whose: Ints, ticks: Ints, labels: Ints, step: timedelta) -> Block:
    """Some individuals' part of `SymbolSequences`, from rows sorted by individual and tick."""
    whose = whose.astype(np.int64)
    spot, spots = pd.factorize(labels.astype(np.int64))
    symbol, keys = pd.factorize(whose * len(spots) + spot)  # numbered individual by individual
    owner, spot = np.divmod(keys, max(len(spots), 1))
    order = stable_order(symbol)

    day, time = np.divmod(ticks, _DAY // step)
    opens = changes(whose)
    dawns = opens | changes(day)
    rows = day.astype(np.int32)[order], time.astype(np.uint32)[order]
    limits = np.column_stack([ticks[opens], ticks[np.roll(opens, -1)]])
    symbols = owner, spots[spot], np.bincount(symbol)
    return *symbols, *rows, whose[dawns], day[dawns], whose[opens], limits


def cell_of(lat: Floats, lon: Floats, cell_m: Floats | float) -> Floats:
    """Number the squares of a worldwide grid laid like bricks, in rows of equal latitude."""
    height = cell_m / METRES_PER_DEGREE
    row = np.floor(lat / height)
    return row * _ROW + np.floor(lon % 360 * np.cos(np.radians((row + 0.5) * height)) / height)


def centre_of(cell: Ints, cell_m: Floats) -> tuple[Floats, Floats]:
    height = cell_m / METRES_PER_DEGREE
    lat = (cell // _ROW + 0.5) * height
    return lat, (cell % _ROW + 0.5) * height / np.cos(np.radians(lat))
