"""Mutual information between two individuals' symbols (Eq. 6), and its contrasts between days.

Habit is what remains when each day of one is set against a like day of the other, such as the next
workday or the same day of the next week. A contrast is their agreement on two like days as
recorded, less that with the days swapped for one of them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobviz.core.tables import Bools, Floats, Ints, ranges
from mobviz.pairs.sequences import MIN_OVERLAP, Small, SymbolSequences, cell_of, centre_of
from mobviz.runtime.kernels import kernel

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Contrasts:
    """In nats. Agreement is of two kinds: pointwise MI, and being in the same cell or place."""

    by_day: Floats  # (2, slots): at the earlier of the two days, and NaN on days without one
    earlier: Small  # by slot: the day with which it is the later of the two, or 0
    counts: Ints  # by pair: how many contrasts there are
    totals: Floats  # (2, pairs): their sums
    steps: Floats  # by pair: the steps behind them, or NaN


class _Layout(NamedTuple):
    """What the kernels read. In a pair, a is the first individual and b the second."""

    a: Small  # (symbols, 3): the pair, first row and stop row of each symbol of a's
    day: Small  # by row
    time: Small
    slot: Small  # (pairs, dates)
    of_b: Small  # (pairs, 2): which distinct b it is, and where its symbols begin among all pairs'
    page: Small  # (distinct b, dates): the row of `sheets` for that day, or 0
    sheets: Small  # (pages, steps a day): b's symbol, or 0 for unknown
    log: Floats  # of each count, and 0 for none
    joint: Small  # room for counts by b's symbol
    seen: Small  # room for three numbers by row


class Comparison:
    """Pairs of individuals, compared at one step. Memory grows with pairs times days.

    The days that a pair shares each have a slot, and slot 0 stands for all other days.

    Attributes:
        overlap, mi: by pair, the steps at which both are located, and the MI over them in nats.
        days: by pair, how many days they share. Those of too few for `MIN_OVERLAP` share none.
        pair, day: by slot, whose it is and its position among the sequences' dates.
    """

    def __init__(self, s: SymbolSequences, first: Ints, second: Ints) -> None:
        is_shared = s.has_day[first] & s.has_day[second]
        days = np.count_nonzero(is_shared, axis=1)
        is_long = days * s.steps_a_day >= MIN_OVERLAP
        self.days = days * is_long
        pair, day = np.nonzero(is_shared & is_long[:, None])
        self.pair, self.day = np.append(0, pair), np.append(0, day)
        self._sequences, slot = s, np.zeros(is_shared.shape, np.uint32)
        slot[pair, day] = np.arange(1, len(self.pair))
        begins, ends = s.periods[[first, second]].T
        self._span = np.column_stack([begins.max(axis=1), ends.min(axis=1) + 1])

        cells_m = np.maximum(s.cells_m[first], s.cells_m[second])
        a, cells_a = _symbols(s, first, is_long, cells_m)
        b, cells_b = _symbols(s, second, is_long, cells_m)
        sheet, distinct = pd.factorize(second)
        of_b = np.column_stack([sheet, np.searchsorted(b[:, 0], np.arange(len(second)))])
        has_page = s.has_day[distinct]
        page = np.cumsum(has_page, dtype=np.uint32).reshape(has_page.shape) * has_page
        sheets = np.zeros((page.max(initial=0) + 1, s.steps_a_day), np.uint32)
        self._pages = np.append(0, page[sheet[pair], day])
        most = s.sizes[[first, second]].max() + 1
        log = np.log(np.maximum(np.arange(2 * most), 1))
        room = np.zeros(most, np.uint32), np.empty((most, 3), np.uint32)
        where = slot, of_b.astype(np.uint32), page, sheets
        self._layout = _Layout(a, s.day, s.time, *where, log, *room)

        def by_pair(values: np.ndarray) -> np.ndarray:
            return np.bincount(b[:, 0], values, len(first))

        (counts, margin), sums = np.zeros((2, len(b)), np.int64), np.zeros(len(first))
        _tally(self._layout, b, counts, margin, sums)
        self.overlap = by_pair(margin).astype(np.int64)
        sums -= by_pair(margin * log[margin])
        mi = sums / np.maximum(self.overlap, 1) + log[self.overlap]
        self.mi = np.where(mi < _ROUNDING, 0, mi)

        # How rare each symbol is: a's over its whole record, and b's over the shared days.
        rarity_a = log[s.sizes[first]][a[:, 0]] - log[a[:, 2] - a[:, 1]]
        rarity_b = (log[by_pair(counts).astype(int)][b[:, 0]] - log[counts]) * (counts > 0)
        self._weights = np.column_stack([rarity_a, cells_a]), np.column_stack([rarity_b, cells_b])

    def contrasts(self, apart: int, wanted: Bools) -> Contrasts:
        """Between each day and the next like one a multiple of `apart` days on, for some pairs."""
        s, like = self._sequences, np.zeros((len(self.pair), 2, 4), np.uint32)
        calendar = np.column_stack([s.dates % apart, (s.dates + 3) % 7 >= 5, s.dates])
        latest, earlier = np.zeros(apart, np.int64), like[:, 1, 0]
        slots = self.pair, self.day, self._pages
        _pair_days(*slots, wanted, calendar, s.steps_a_day, self._span, latest, like)
        gains, compared = np.zeros((2, len(self.pair))), np.zeros(len(wanted))
        _add_gains(self._layout, *self._weights, wanted, like, gains, compared)
        gains[np.abs(gains) < _ROUNDING] = 0
        is_moving = self.mi > 0  # one who never moves agrees with nobody
        is_known = like[:, 0, 0] > 0
        counts, *totals = (np.bincount(self.pair, each, len(wanted)) for each in (is_known, *gains))
        steps = np.where(compared > 0, compared / 2, np.nan)
        by_day = np.where(is_known, gains, np.nan)
        return Contrasts(
            by_day, earlier, counts.astype(int), np.array(totals, float) * is_moving, steps
        )

    def padded(self, by_slot: Floats, pairs: Bools) -> Floats:
        """(2, slots) values as (2, these pairs, days), filled up with NaN."""
        days = self.days[pairs]
        padded = np.full((2, len(days), days.max(initial=1)), np.nan)
        is_filled, is_taken = np.arange(padded.shape[2]) < days[:, None], pairs[self.pair[1:]]
        for kind in range(2):
            padded[kind][is_filled] = by_slot[kind, 1:][is_taken]
        return padded


def _symbols(
    s: SymbolSequences, individuals: Ints, is_wanted: Bools, cells_m: Floats
) -> tuple[Small, Floats]:
    """The symbols of one side of each pair, each pair's led by an empty one for "unknown".

    Returns (symbols, 3) pair, first row and stop row; and each one's cell of the pair's size.
    """
    before = s.symbol_bounds[individuals] - 1
    counts = (s.symbol_bounds[individuals + 1] - before) * is_wanted
    symbol, pair = ranges(before, counts), np.repeat(np.arange(len(counts)), counts)
    is_real = symbol != before[pair]
    cells, own_m = s.labels[symbol], s.cells_m[individuals]
    finer = np.flatnonzero((own_m < cells_m)[pair] & is_real)
    cells[finer] = cell_of(*centre_of(cells[finer], own_m[pair[finer]]), cells_m[pair[finer]])
    spans = [pair, s.row_bounds[symbol] * is_real, s.row_bounds[symbol + 1] * is_real]
    return np.stack(spans, 1, dtype=np.uint32, casting="unsafe"), np.where(is_real, cells, np.nan)


@kernel
def _tally(layout: _Layout, b: Small, counts: Ints, margin: Ints, sums: Floats) -> None:
    """Fill in the sheets, and add up log p(b | a) for each pair.

    b's symbols are counted on the shared days (`counts`), and where a is located too (`margin`).
    The joint table is tallied for one symbol of a's at a time, so it stays in cache however many
    cells there are.
    """
    a, day, time, slot, of_b, page, sheets, log, joint, seen = layout
    for symbol in range(len(b)):
        pair, shared = b[symbol, 0], 0
        sheet, number = of_b[pair, 0], symbol - of_b[pair, 1]
        for row in range(b[symbol, 1], b[symbol, 2]):
            sheets[page[sheet, day[row]], time[row]] = number
            shared += slot[pair, day[row]] > 0
        counts[symbol] = shared
    for symbol in range(len(a)):
        pair, distinct, both = a[symbol, 0], 0, 0
        sheet, offset = of_b[pair, 0], of_b[pair, 1]
        for row in range(a[symbol, 1], a[symbol, 2]):
            now = seen[distinct, 0] = sheets[page[sheet, day[row]], time[row]]
            count, is_known = joint[now], now > 0
            joint[now] = count + is_known
            distinct, both = distinct + ((count == 0) & is_known), both + is_known
        for k in range(distinct):
            now = seen[k, 0]
            count, joint[now] = joint[now], 0
            sums[pair] += count * (log[count] - log[both])
            margin[offset + now] += count


@kernel
def _pair_days(
    pair: Ints,
    day: Ints,
    pages: Ints,
    wanted: Bools,
    calendar: Ints,
    steps_a_day: int,
    span: Ints,
    latest: Ints,
    like: Small,
) -> None:
    """Note each slot's like days, onward and back: the earlier slot, the other's page, and hours.

    `calendar` has each day's series, whether it is on a weekend, and its date. The first and the
    last day are compared only at the hours that both records `span`.
    """
    for later in range(1, len(pair)):
        own, then = pair[later], day[later]
        earlier, latest[calendar[then, 0]] = latest[calendar[then, 0]], later
        now = day[earlier]
        is_alike = pair[earlier] == own and calendar[now, 1] == calendar[then, 1]
        if earlier and is_alike and wanted[own]:
            since = max(span[own, 0] - calendar[now, 2] * steps_a_day, 0)
            until = min(max(span[own, 1] - calendar[then, 2] * steps_a_day, 0), steps_a_day)
            for way in range(2):
                this, other = (later, earlier) if way else (earlier, later)
                like[this, way, 0], like[this, way, 1] = earlier, pages[other]
                like[this, way, 2], like[this, way, 3] = since, until


@kernel
def _add_gains(
    layout: _Layout,
    weights_a: Floats,
    weights_b: Floats,
    wanted: Bools,
    like: Small,
    gains: Floats,
    compared: Floats,
) -> None:
    """Add how much better each of a's days agrees with b's same day than with the like one.

    Pointwise MI is read from one table of both versions, so that it favours neither. Being in the
    same cell is weighted by how rare that cell is for each. Rows are gathered without a
    branch, and counted unsigned, since both are faster.
    """
    a, day, time, slot, of_b, page, sheets, log, joint, seen = layout
    for symbol in range(len(a)):
        pair, rarity, cell = a[symbol, 0], weights_a[symbol, 0], weights_a[symbol, 1]
        sheet, offset = of_b[pair, 0], of_b[pair, 1]
        for way in range(2 * wanted[pair]):
            size = np.uint64(0)
            for row in range(a[symbol, 1], a[symbol, 2]):
                date, at = day[row], time[row]
                today = slot[pair, date]
                now, then = sheets[page[sheet, date], at], sheets[like[today, way, 1], at]
                seen[size, 0], seen[size, 1], seen[size, 2] = now, then, like[today, way, 0]
                is_inside = (like[today, way, 2] <= at) & (at < like[today, way, 3])
                size += np.uint64(is_inside & (now + then > 0))
            for k in range(size):
                joint[seen[k, 0]] += 1
                joint[seen[k, 1]] += 1
            both, joint[0] = size + size - joint[0], 0
            compared[pair] += both
            log_both = log[both]
            for k in range(size):
                now, then, earlier = seen[k, 0], seen[k, 1], seen[k, 2]
                if now == then:
                    continue
                gain = log[joint[now]] + weights_b[offset + now, 0] - (now > 0) * log_both
                loss = log[joint[then]] + weights_b[offset + then, 0] - (then > 0) * log_both
                gains[0, earlier] += gain - loss
                if weights_b[offset + now, 1] == cell:
                    gains[1, earlier] += rarity + weights_b[offset + now, 0]
                if weights_b[offset + then, 1] == cell:
                    gains[1, earlier] -= rarity + weights_b[offset + then, 0]
            for k in range(size):
                joint[seen[k, 0]] = joint[seen[k, 1]] = 0
