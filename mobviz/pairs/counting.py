"""Compiled loops that count two people's symbols side by side, as observed and shifted in time."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from mobviz.core.tables import Floats, Ints

MIN_OVERLAP = 48  # ticks
FEWEST_SHIFTS = 5

_MOST_SHIFTS = 30
_SPARE = 0.15  # a last day or week that lacks no more than this share counts as whole

Symbols = NDArray[np.uint32]
# One person's slots and the ends of their groups, the other's count of symbols, and work tables.
Tallying = tuple[Symbols, Symbols, int, Symbols, Floats]


@njit(nogil=True, cache=True)
def measure_pairs(
    bounds: Ints,
    ticks: Ints,
    symbols: Symbols,
    by_symbol: Symbols,
    pairs: Ints,
    day: int,
    with_null: bool,
    n_log_n: Floats,
    found: Floats,
) -> None:
    """For each (first, second, lag), fill a row of `found` with the fields of `Information`."""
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
        for i in range(len(order)):
            group_ends[symbols_a[order[i]]] = i + 1
        groups, kinds = group_ends[: symbols_a[order[-1]] + 1], symbols_b[by_symbol[b][-1]]
        found[row, 1] = _mutual((order, groups, kinds, tallies, n_log_n), beside)[0]
        if not with_null:
            continue

        for days in (7, 1):
            period, kept = days * day, 0
            if days == 1:  # days run from midnight, so that each is a workday or not
                since, until = (since + day // 2) // day * day, (until + day // 2) // day * day
            cycle = _line_up(ticks_a, ticks_b, lag, since, until, period, places)
            if cycle < 2:
                continue
            twice_round = np.zeros(2 * cycle * period, np.uint32)
            is_weekend = np.zeros(cycle, np.uint32)
            for j in range(len(ticks_b)):
                at = places[1, j]
                if at >= 0:
                    twice_round[at] = twice_round[at + cycle * period] = symbols_b[j]
                    is_weekend[at // period] = ((ticks_b[j] - lag) // day + 3) % 7 >= 5
            for i in order:
                if places[0, i] >= 0:
                    slots[kept] = places[0, i]
                    kept += 1
                group_ends[symbols_a[i]] = kept
            own = slots, groups, kinds, tallies, n_log_n
            _compare_with_shifts(own, twice_round, is_weekend, days, day, found[row])
            if found[row, 4] >= FEWEST_SHIFTS:
                break


@njit(nogil=True, cache=True)
def _compare_with_shifts(
    own: Tallying, twice_round: Symbols, is_weekend: Symbols, days: int, day: int, found: Floats
) -> None:
    """Chance has its mean from copies that keep the weekly rhythm, and its spread from shifts.

    From six weeks up, shifts by weeks serve both. Fewer weeks give too few of them for a spread,
    so every day shift counts towards it. Under two weeks, the mean comes from copies in which
    workdays trade places with workdays, and weekend days with each other.
    """
    cycle = len(is_weekend)
    phases = days if cycle <= FEWEST_SHIFTS else 1
    turns = min(cycle, _MOST_SHIFTS + 1)
    observed, count, total, squares, in_phase, excess = 0.0, 0, 0.0, 0.0, 0, 0.0
    for k in range(turns * phases):
        shift = (k // phases * cycle // turns * days + k % phases) * day
        mi, size = _mutual(own, twice_round[shift:])
        if k == 0:
            observed = mi
        elif 2 * size >= MIN_OVERLAP:
            lost = observed - mi
            count, total, squares = count + 1, total + lost, squares + lost**2
            if days == 7 and k % phases == 0:
                in_phase, excess = in_phase + 1, excess + lost
    if days == 1:
        weekend_days = 0
        for flag in is_weekend:
            weekend_days += flag
        for k in range(min(max(weekend_days, cycle - weekend_days) - 1, _MOST_SHIFTS)):
            mi, size = _mutual(own, _trade_like_days(twice_round, is_weekend, day, k))
            if 2 * size >= MIN_OVERLAP:
                in_phase, excess = in_phase + 1, excess + observed - mi
    if in_phase and count:
        if days == 1:  # trading days breaks up a slow drift, which a shift keeps
            excess = min(excess, in_phase * total / count)
        found[2], found[3] = excess / in_phase, (squares - total**2 / count) / max(count - 1, 1)
        found[4], found[5], found[6] = count, in_phase, days


@njit(nogil=True, cache=True)
def _trade_like_days(line: Symbols, is_weekend: Symbols, day: int, turn: int) -> Symbols:
    """Each kind of day turned round among its own, never by a full circle unless it is alone."""
    traded, alike = np.zeros(len(is_weekend) * day, np.uint32), np.zeros(len(is_weekend), np.uint32)
    for kind in range(2):
        count = 0
        for block in range(len(is_weekend)):
            if is_weekend[block] == kind:
                alike[count] = block
                count += 1
        for k in range(count):
            source = alike[(k + 1 + turn % max(count - 1, 1)) % count]
            for tick in range(day):
                traded[alike[k] * day + tick] = line[source * day + tick]
    return traded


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
def _mutual(own: Tallying, other: Symbols) -> tuple[float, int]:
    """MI and sample size. `slots` index `other` (0 where missing), grouped by one's own symbol.

    The joint table is tallied one row at a time, so it stays in cache however many cells there are.
    """
    slots, group_ends, kinds, tallies, n_log_n = own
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
