"""Each individual's cell or place at each step of the local clock, laid out for counting."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mobviz.core.tables import Floats, Ints

Small = NDArray[np.uint32]
Block = tuple[np.ndarray, ...]

_DAY = timedelta(days=1)


class SymbolSequences(NamedTuple):  # a tuple, so that kernels can take it
    """A symbol is one individual's cell or place, and a row is one step that they spent there.

    Individual i has the symbols symbol_bounds[i]:symbol_bounds[i + 1], and symbol s has the rows
    row_bounds[s]:row_bounds[s + 1]. Days are local, so that moving a record by whole days keeps
    the hour across a change to summer time.
    """

    steps_a_day: int
    cells_m: Floats  # by individual; 0 where the symbols are places
    labels: Ints  # by symbol: the number of its cell or place
    symbol_bounds: Ints
    row_bounds: Ints
    day: Small  # by row: a position among the individual's `days`
    time: Small  # by row: steps since midnight
    day_bounds: Ints
    days: Ints  # since 1970: days[day_bounds[i]:day_bounds[i + 1]] are those of individual i
    periods: Ints  # (individuals, 2): the first and the last tick

    @classmethod
    def of(cls, blocks: Sequence[Block], step: timedelta, cells_m: Floats) -> "SymbolSequences":
        """From the results of `group_by_symbol`, in order of individual."""
        parts = map(np.concatenate, zip(*blocks, strict=True))
        owner, labels, sizes, day, time, day_owner, days, present, limits = parts
        everyone, periods = np.arange(len(cells_m) + 1), np.zeros((len(cells_m), 2), np.int64)
        periods[present] = limits
        symbol_bounds, day_bounds = (np.searchsorted(each, everyone) for each in (owner, day_owner))
        row_bounds = np.append(0, np.cumsum(sizes))
        symbols = labels, symbol_bounds, row_bounds
        return cls(_DAY // step, cells_m, *symbols, day, time, day_bounds, days, periods)

    @property
    def step(self) -> timedelta:
        return _DAY / self.steps_a_day

    @property
    def sizes(self) -> Ints:
        """The number of steps at which each individual is located."""
        return np.diff(self.row_bounds[self.symbol_bounds])

    def located(self, individual: int) -> tuple[Ints, Ints]:
        """An individual's rising ticks of the local clock, and the label at each."""
        first, stop = self.symbol_bounds[individual : individual + 2]
        bounds = self.row_bounds[first : stop + 1]
        day, time = (each[bounds[0] : bounds[-1]] for each in (self.day, self.time))
        ticks = self.days[self.day_bounds[individual] :][day] * self.steps_a_day + time
        order = np.argsort(ticks)
        return ticks[order], np.repeat(self.labels[first:stop], np.diff(bounds))[order]


def group_by_symbol(whose: Ints, ticks: Ints, labels: Ints, step: timedelta) -> Block:
    """Some individuals' part of `SymbolSequences`, from rows sorted by individual and tick."""
    whose = whose.astype(np.int64)
    spot, spots = pd.factorize(labels.astype(np.int64))
    symbol, keys = pd.factorize(whose * len(spots) + spot)  # numbered individual by individual
    owner, spot = np.divmod(keys, max(len(spots), 1))
    order = np.argsort(symbol.astype(np.min_scalar_type(len(keys))), kind="stable")  # by radix

    day, time = np.divmod(ticks, _DAY // step)
    opens = np.diff(whose, prepend=-1) != 0
    dawns = opens | (day != np.roll(day, 1))
    number = np.cumsum(dawns)
    own_day = number - np.maximum.accumulate(number * opens)
    rows = own_day.astype(np.uint32)[order], time.astype(np.uint32)[order]
    limits = np.column_stack([ticks[opens], ticks[np.roll(opens, -1)]])
    symbols = owner, spots[spot], np.bincount(symbol)
    return *symbols, *rows, whose[dawns], day[dawns], whose[opens], limits
