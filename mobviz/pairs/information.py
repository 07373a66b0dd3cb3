"""Mutual information between two people's symbols (Eq. 6), as observed and under time shifts."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import stdtr, xlogy

from mobviz.pairs.whereabouts import Whereabouts
from mobviz.parallel import Progress, thread_map
from mobviz.tables import Floats, Ints

MIN_OVERLAP = 48  # ticks
FEWEST_SHIFTS = 5
MOST_SHIFTS = 30

_SPARE = 0.15  # a last day or week that lacks no more than this share counts as whole
_ROUNDING = 1e-9
_TICKS_PER_TASK = 2_000_000

Symbols = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Information:
    """One entry per pair. `mi` is in nats, and NaN below the minimum overlap."""

    overlap: Floats  # ticks at which both are located
    mi: Floats
    excess_mi: Floats
    chance_sd: Floats
    shifts: Floats
    shift_days: Floats

    @property
    def p_value(self) -> Floats:
        """One-sided prediction t-test: could the observed MI be one more of the shifted values?"""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = self.excess_mi / (self.chance_sd * np.sqrt(1 + 1 / self.shifts))
        by_rank = np.where(self.excess_mi > 0, 1 / (self.shifts + 1), 1.0)
        p = np.where(self.chance_sd > _ROUNDING, stdtr(self.shifts - 1, -t), by_rank)
        return np.where(self.shifts >= FEWEST_SHIFTS, p, np.nan)


def information(
    where: Whereabouts,
    first: Ints,
    second: Ints,
    *,
    lag: Ints | int = 0,
    most_shifts: int = MOST_SHIFTS,
    progress: Progress | None = None,
) -> Information:
    """MI between each `first` person now and the `second` person `lag` ticks later."""
    pairs = np.column_stack(np.broadcast_arrays(first, second, lag)).astype(np.int64)
    sizes = np.diff(where.bounds)
    counts = np.arange(sizes.max(initial=0) + 1)
    n_log_n = xlogy(counts, counts)
    day = timedelta(days=1) // where.step
    found = np.zeros((len(pairs), 6))
    found[:, 1:4] = np.nan

    def measure(rows: slice) -> None:
        people = where.bounds, where.ticks, where.symbols, where.by_symbol
        _measure(*people, pairs[rows], day, most_shifts, n_log_n, found[rows])

    batch = _TICKS_PER_TASK // len(counts) + 1
    thread_map(measure, (slice(at, at + batch) for at in range(0, len(pairs), batch)), progress)
    found[np.abs(found) < _ROUNDING] = 0.0
    return Information(*found.T)


@njit(nogil=True, cache=True)
def _measure(
    bounds: Ints,
    ticks: Ints,
    symbols: Symbols,
    by_symbol: Symbols,
    pairs: Ints,
    day: int,
    most_shifts: int,
    n_log_n: Floats,
    found: Floats,
) -> None:
    longest = len(n_log_n)
    tallies = np.zeros((2, longest), np.uint32)
    scratch = np.zeros((3, longest), np.uint32)
    beside, slots, group_ends = scratch[0], scratch[1], scratch[2]
    places = np.zeros((2, longest), np.int64)
    for row in range(len(pairs)):
        a = slice(bounds[pairs[row, 0]], bounds[pairs[row, 0] + 1])
        b = slice(bounds[pairs[row, 1]], bounds[pairs[row, 1] + 1])
        ticks_a, symbols_a, order, ticks_b = ticks[a], symbols[a], by_symbol[a], ticks[b]
        symbols_b, lag = symbols[b], pairs[row, 2]

        overlap, since, until, j = 0, 0, 0, 0
        for i in range(len(ticks_a)):
            while j < len(ticks_b) and ticks_b[j] - lag < ticks_a[i]:
                j += 1
            beside[i] = 0
            if j < len(ticks_b) and ticks_b[j] - lag == ticks_a[i]:
                beside[i] = symbols_b[j]
                since, until = since if overlap else ticks_a[i], ticks_a[i] + 1
                overlap += 1
        found[row, 0] = overlap
        if overlap < MIN_OVERLAP:
            continue
        kinds_a, kinds_b = symbols_a[order[-1]], 0
        for symbol in symbols_b:
            kinds_b = max(kinds_b, symbol)
        for i in range(len(order)):
            group_ends[symbols_a[order[i]]] = i + 1
        groups = group_ends[: kinds_a + 1]
        found[row, 1] = _mutual(order, groups, beside, kinds_b, tallies, n_log_n)[0]
        if not most_shifts:
            continue

        period = 7 * day
        cycle = _line_up(ticks_a, ticks_b, lag, since, until, period, places)
        if cycle <= FEWEST_SHIFTS:
            period = day
            cycle = _line_up(ticks_a, ticks_b, lag, since, until, period, places)
        length, kept = cycle * period, 0
        twice_round = np.zeros(2 * length, np.uint32)
        for j in range(len(ticks_b)):
            if places[1, j] >= 0:
                twice_round[places[1, j]] = twice_round[places[1, j] + length] = symbols_b[j]
        for i in order:
            if places[0, i] >= 0:
                slots[kept] = places[0, i]
                kept += 1
            group_ends[symbols_a[i]] = kept

        tries = min(cycle - 1, most_shifts)
        observed, count, total, squares = 0.0, 0, 0.0, 0.0
        for k in range(tries + 1):
            shifted = twice_round[k * cycle // (tries + 1) * period :]
            mi, size = _mutual(slots, groups, shifted, kinds_b, tallies, n_log_n)
            if k == 0:
                observed = mi
            elif 2 * size >= MIN_OVERLAP:
                count += 1
                total += observed - mi
                squares += (observed - mi) ** 2
        if count:
            found[row, 2] = total / count
            found[row, 3] = (max(squares - total**2 / count, 0.0) / max(count - 1, 1)) ** 0.5
            found[row, 4], found[row, 5] = count, period // day


@njit(nogil=True, cache=True)
def _line_up(
    ticks_a: Ints, ticks_b: Ints, lag: int, since: int, until: int, period: int, places: Ints
) -> int:
    """Put end to end the whole periods in which both have records, and count them.

    `places` receives each tick's position on that line, or -1: row 0 for a, row 1 for b.
    """
    stop = since + int((until - since) / period + _SPARE) * period
    for k in range(places.shape[1]):
        places[0, k] = places[1, k] = -1
    i, j, cycle = 0, 0, 0
    while i < len(ticks_a) and j < len(ticks_b):
        ahead = max(ticks_a[i], ticks_b[j] - lag, since)
        start = ahead - (ahead - since) % period
        if start >= stop:
            break
        if ticks_a[i] < start:
            i += 1
        elif ticks_b[j] - lag < start:
            j += 1
        else:
            while i < len(ticks_a) and ticks_a[i] < start + period:
                places[0, i] = cycle * period + ticks_a[i] - start
                i += 1
            while j < len(ticks_b) and ticks_b[j] - lag < start + period:
                places[1, j] = cycle * period + ticks_b[j] - lag - start
                j += 1
            cycle += 1
    return cycle


@njit(nogil=True, cache=True)
def _mutual(
    slots: Symbols,
    group_ends: Symbols,
    other: Symbols,
    kinds: int,
    tallies: Symbols,
    n_log_n: Floats,
) -> tuple[float, int]:
    """MI and sample size. `slots` index `other` (0 where missing), grouped by one's own symbol.

    The joint table is tallied one row at a time, so it stays in cache however many cells there are.
    """
    joint, margin = tallies[0], tallies[1]
    total, size = 0.0, 0
    for g in range(1, len(group_ends)):
        group = slots[group_ends[g - 1] : group_ends[g]]
        for slot in group:
            joint[other[slot]] += 1
        both = len(group) - joint[0]
        joint[0] = 0
        for k in range(min(len(group), kinds)):
            symbol = other[group[k]] if len(group) < kinds else np.uint32(k + 1)
            total += n_log_n[joint[symbol]]
            margin[symbol] += joint[symbol]
            joint[symbol] = 0
        total -= n_log_n[both]
        size += both
    for k in range(1, kinds + 1):
        total -= n_log_n[margin[k]]
        margin[k] = 0
    return (total + n_log_n[size]) / max(size, 1), size
