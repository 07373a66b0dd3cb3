"""Mutual information between two individuals' symbols (Eq. 6), and how much of it is habit.

Habit is what remains when each day of one is set against a like day of the other: the next
workday or weekend day, or the same day of the next week.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.pairs.discretization import MIN_OVERLAP, cell_of, centre_of
from mobviz.pairs.sequences import Small, SymbolSequences
from mobviz.pairs.significance import FEWEST_CONTRASTS, sum_over_days
from mobviz.runtime.kernels import kernel

_DAYS_APART = (1, 7, 2)
_SHORT_DAYS = 42  # only shorter records need the last of those
_ROUNDING = 1e-9

_inlined = kernel(inline="always")  # compiled once with the kernel, not alone and then again


@dataclass(frozen=True, eq=False)
class Information:
    """An entry for each pair that has the minimum overlap, in nats."""

    rows: Ints  # positions among the pairs that were asked for
    overlap: Floats  # steps at which both are located
    mi: Floats
    contrasts: Floats  # as `dependence_p` takes them, by the days of the pair's first individual
    compared: Floats  # (pairs, 2): the steps behind the contrasts with the next day, and week

    @property
    def counts(self) -> Ints:
        """(pairs, 2): how many days were compared with the next day, and with the next week."""
        return np.isfinite(self.contrasts[:, 0, :2]).sum(axis=2)

    @property
    def excess_mi(self) -> Floats:
        """MI above the better of the two accounts of habit. NaN without two like days."""
        with np.errstate(divide="ignore", invalid="ignore"):
            daily, weekly = (sum_over_days(self.contrasts[:, 0, :2]) / self.compared).T
        weekly[self.counts[:, 1] < FEWEST_CONTRASTS] = np.nan
        return np.minimum(np.fmin(daily, weekly), self.mi)


class _Scratch(NamedTuple):
    """The kernel's working space. In a pair, a is the first individual and b the second."""

    log: Floats  # of each count, and 0 for none
    line: Small  # b's symbols from 1, a day after a day; 0 is unknown, as is all the first day
    tallies: Small  # _JOINT and _MARGIN, by b's symbol
    symbols: Floats  # _SURPRISE and _CELL, by b's symbol
    seen: Small  # by row of one symbol of a's: b's symbol that day, on the other, and the contrast
    days: Ints  # _BESIDE to _UNTIL by a's day, _IS_SHARED by b's, and _LATEST by weekday


_JOINT, _MARGIN = _SURPRISE, _CELL = 0, 1
_BESIDE, _OTHER, _CONTRAST, _SINCE, _UNTIL, _IS_SHARED, _LATEST = range(7)


def mutual_information(
    sequences: SymbolSequences, first: Ints, second: Ints, *, with_habit: bool = True
) -> Information:
    """For these pairs of individuals. Memory grows with pairs times days."""
    pairs = np.column_stack([first, second]).astype(np.int64)
    bounds = sequences.symbol_bounds[[pairs, pairs + 1]]
    symbols, rows, days = (
        int(np.ptp(each, axis=0).max(initial=0))
        for each in (bounds, sequences.row_bounds[bounds], sequences.day_bounds[[pairs, pairs + 1]])
    )
    scratch = _Scratch(
        np.log(np.maximum(np.arange(2 * rows + 1), 1)),
        np.zeros((days + 1) * sequences.steps_a_day, np.uint32),
        np.zeros((2, symbols + 1), np.uint32),
        np.full((2, symbols + 1), 0.5),  # the number of no cell
        np.zeros((3, rows), np.uint32),
        np.zeros((7, max(days, 7)), np.int64),
    )
    own_days = np.diff(sequences.day_bounds)[first].max(initial=0) * with_habit
    totals, contrasts = np.zeros((len(pairs), 5)), np.empty((len(pairs), 2, 3, own_days))
    _measure(sequences, scratch, pairs, totals, contrasts)
    kept = np.flatnonzero(totals[:, 0] >= MIN_OVERLAP)
    totals, contrasts = totals[kept], contrasts[: len(kept)]
    mi = np.where(totals[:, 1] < _ROUNDING, 0, totals[:, 1])
    contrasts[(contrasts < _ROUNDING) & (contrasts > -_ROUNDING)] = 0
    contrasts[mi == 0] *= 0  # one who never moves agrees with nobody
    return Information(kept, totals[:, 0], mi, contrasts, totals[:, 2:4])


@kernel(error_model="numpy")
def _measure(s: SymbolSequences, w: _Scratch, pairs: Ints, totals: Floats, found: Floats) -> None:
    """Fill in each pair's overlap, MI and steps compared; and contrasts, if the overlap will do."""
    kept = 0
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        shared_days = _match_days(s, w, a, b)
        if shared_days * s.steps_a_day < MIN_OVERLAP:
            continue
        _spread(s, w, a, b)
        totals[pair, 0], totals[pair, 1] = _mutual(s, w, a, b)
        if found.size and totals[pair, 0] >= MIN_OVERLAP:
            for k in range(6):
                for day in range(found.shape[3]):
                    found[kept, k // 3, k % 3, day] = np.nan
            for turn in range(6 if shared_days < _SHORT_DAYS else 4):
                kind, backwards = turn // 2, turn % 2
                _choose_like_days(s, w, a, b, _DAYS_APART[kind], backwards)
                totals[pair, 2 + kind] += _add_contrasts(s, w, a, b, found, kept, kind)
            kept += 1
        for row in range(s.row_bounds[s.symbol_bounds[b]], s.row_bounds[s.symbol_bounds[b + 1]]):
            w.line[(s.day[row] + 1) * s.steps_a_day + s.time[row]] = 0


@_inlined
def _match_days(s: SymbolSequences, w: _Scratch, a: int, b: int) -> int:
    """Note where on the line each of a's days begins, and count those that b has too."""
    first, days, j, shared = s.day_bounds[b], s.day_bounds[b + 1] - s.day_bounds[b], 0, 0
    for k in range(days):
        w.days[_IS_SHARED, k] = 0
    for i in range(s.day_bounds[a + 1] - s.day_bounds[a]):
        date, w.days[_BESIDE, i] = s.days[s.day_bounds[a] + i], 0
        while j < days and s.days[first + j] < date:
            j += 1
        if j < days and s.days[first + j] == date:
            w.days[_BESIDE, i], w.days[_IS_SHARED, j] = (j + 1) * s.steps_a_day, 1
            shared += 1
    return shared


@_inlined
def _spread(s: SymbolSequences, w: _Scratch, a: int, b: int) -> None:
    """Write b along the line, and note how rare each symbol is on the shared days."""
    before, located = s.symbol_bounds[b] - 1, 0
    for symbol in range(1, s.symbol_bounds[b + 1] - before):
        count = 0
        for row in range(s.row_bounds[before + symbol], s.row_bounds[before + symbol + 1]):
            w.line[(s.day[row] + 1) * s.steps_a_day + s.time[row]] = symbol
            count += w.days[_IS_SHARED, s.day[row]]
        w.symbols[_SURPRISE, symbol], located = -w.log[count], located + count
        w.symbols[_CELL, symbol] = _in_larger(s.labels[before + symbol], s.cells_m[b], s.cells_m[a])
    for symbol in range(1, s.symbol_bounds[b + 1] - before):
        w.symbols[_SURPRISE, symbol] += w.log[located]


@_inlined
def _mutual(s: SymbolSequences, w: _Scratch, a: int, b: int) -> tuple[int, float]:
    """The overlap and the MI.

    The joint table is tallied for one symbol of a's at a time, so it stays in cache however many
    cells there are.
    """
    overlap, total, tallies = 0, 0.0, w.tallies
    for symbol in range(s.symbol_bounds[a], s.symbol_bounds[a + 1]):
        first, size = s.row_bounds[symbol], s.row_bounds[symbol + 1] - s.row_bounds[symbol]
        for k in range(size):
            w.seen[0, k] = w.line[w.days[_BESIDE, s.day[first + k]] + s.time[first + k]]
            tallies[_JOINT, w.seen[0, k]] += 1
        both = size - tallies[_JOINT, 0]
        tallies[_JOINT, 0] = 0
        for k in range(size):
            now = w.seen[0, k]
            if tallies[_JOINT, now]:
                total += tallies[_JOINT, now] * (w.log[tallies[_JOINT, now]] - w.log[both])
                tallies[_MARGIN, now] += tallies[_JOINT, now]
                tallies[_JOINT, now] = 0
        overlap += both
    for symbol in range(1, s.symbol_bounds[b + 1] - s.symbol_bounds[b] + 1):
        total += tallies[_MARGIN, symbol] * (w.log[overlap] - w.log[tallies[_MARGIN, symbol]])
        tallies[_MARGIN, symbol] = 0
    return overlap, total / max(overlap, 1)


@_inlined
def _choose_like_days(
    s: SymbolSequences, w: _Scratch, a: int, b: int, apart: int, backwards: int
) -> None:
    """Give each of a's days the next, or the previous, like day of b's, if there is one."""
    begins, ends = max(s.periods[a, 0], s.periods[b, 0]), min(s.periods[a, 1], s.periods[b, 1])
    for weekday in range(7):
        w.days[_LATEST, weekday] = -1
    for i in range(s.day_bounds[a + 1] - s.day_bounds[a]):
        w.days[_OTHER, i], w.days[_UNTIL, i] = 0, -1
        if not w.days[_BESIDE, i]:
            continue
        date = s.days[s.day_bounds[a] + i]
        earlier = w.days[_LATEST, date % apart]
        w.days[_LATEST, date % apart] = i
        earlier_date = s.days[s.day_bounds[a] + earlier]
        if earlier >= 0 and ((date + 3) % 7 >= 5) == ((earlier_date + 3) % 7 >= 5):  # weekends
            this, that = (i, earlier) if backwards else (earlier, i)
            w.days[_OTHER, this], w.days[_CONTRAST, this] = w.days[_BESIDE, that], earlier
            # The first and the last day are compared only at the hours that they have.
            w.days[_SINCE, this] = begins - earlier_date * s.steps_a_day
            w.days[_UNTIL, this] = ends - date * s.steps_a_day


@_inlined
def _add_contrasts(
    s: SymbolSequences, w: _Scratch, a: int, b: int, found: Floats, pair: int, kind: int
) -> float:
    """Add how much better each of a's days agrees with b's same day than with the other.

    Agreement is pointwise MI, from one table of both versions so that it favours neither; and
    being in the same cell, weighted by how rare that cell is for each. Returns the steps compared.
    """
    days, joint, log = w.days, w.tallies[_JOINT], w.log
    for i in range(s.day_bounds[a + 1] - s.day_bounds[a]):
        if days[_OTHER, i] and np.isnan(found[pair, 0, kind, days[_CONTRAST, i]]):
            found[pair, 0, kind, days[_CONTRAST, i]] = 0.0
            found[pair, 1, kind, days[_CONTRAST, i]] = 0.0
    located = s.row_bounds[s.symbol_bounds[a + 1]] - s.row_bounds[s.symbol_bounds[a]]
    compared = 0
    for symbol in range(s.symbol_bounds[a], s.symbol_bounds[a + 1]):
        first, size = s.row_bounds[symbol], 0
        for row in range(first, s.row_bounds[symbol + 1]):
            day, time = s.day[row], s.time[row]
            if days[_SINCE, day] <= time and time <= days[_UNTIL, day]:
                now, then = w.line[days[_BESIDE, day] + time], w.line[days[_OTHER, day] + time]
                joint[now] += 1
                joint[then] += 1
                w.seen[0, size], w.seen[1, size], w.seen[2, size] = now, then, days[_CONTRAST, day]
                size += 1
        both = 2 * size - joint[0]
        compared += both
        cell = _in_larger(s.labels[symbol], s.cells_m[a], s.cells_m[b])
        rarity = log[located] - log[s.row_bounds[symbol + 1] - first]
        for k in range(size):
            now, then, day = w.seen[0, k], w.seen[1, k], w.seen[2, k]
            if now != then:
                gain = (now > 0) * (log[joint[now]] - log[both] + w.symbols[_SURPRISE, now])
                loss = (then > 0) * (log[joint[then]] - log[both] + w.symbols[_SURPRISE, then])
                found[pair, 0, kind, day] += gain - loss
                if w.symbols[_CELL, now] == cell:
                    found[pair, 1, kind, day] += rarity + w.symbols[_SURPRISE, now]
                if w.symbols[_CELL, then] == cell:
                    found[pair, 1, kind, day] -= rarity + w.symbols[_SURPRISE, then]
        for k in range(size):
            joint[w.seen[0, k]] = joint[w.seen[1, k]] = 0
    return compared / 2


@_inlined
def _in_larger(label: int, own_m: float, other_m: float) -> float:
    """Of the larger of two sizes, the cell that holds the middle of this one."""
    if own_m >= other_m:
        return float(label)
    lat, lon = centre_of(label, own_m)
    return float(cell_of(lat, lon, other_m))
