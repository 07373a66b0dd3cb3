"""Mutual information between two people's symbols (Eq. 6), and how much of it is chance.

Chance is the MI left after one person's record is shifted round their common period: by whole
weeks where there are two or more, else by whole days. That keeps each one's habits and rhythm.
"""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy.special import stdtr, xlogy

from mobviz.core.tables import Floats, Ints
from mobviz.pairs.counting import FEWEST_SHIFTS, measure_pairs
from mobviz.pairs.whereabouts import Whereabouts
from mobviz.runtime.parallel import Progress, thread_map

_ROUNDING = 1e-12
_TICKS_PER_TASK = 2_000_000


@dataclass(frozen=True, eq=False)
class Information:
    """One entry per pair, in nats. NaN below the minimum overlap, or without a shifted copy."""

    overlap: Floats  # ticks at which both are located
    mi: Floats
    excess_mi: Floats
    chance_variance: Floats
    shifts: Floats  # behind that variance
    shifts_in_phase: Floats  # behind the excess: those that keep the weekly rhythm
    shift_days: Floats

    @property
    def p_value(self) -> Floats:
        """One-sided prediction t-test: could the observed MI be one more of the shifted values?"""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = self.excess_mi / np.sqrt(self.chance_variance * (1 + 1 / self.shifts_in_phase))
        p = np.where(self.chance_variance > 0, stdtr(self.shifts - 1, -t), 1.0)
        return np.where(self.shifts >= FEWEST_SHIFTS, p, np.nan)


def information(
    where: Whereabouts,
    first: Ints | int,
    second: Ints | int,
    *,
    lag: Ints | int = 0,
    with_null: bool = True,
    progress: Progress | None = None,
) -> Information:
    """MI between each `first` person now and the `second` person `lag` ticks later."""
    pairs = np.column_stack(np.broadcast_arrays(first, second, lag)).astype(np.int64)
    counts = np.arange(np.diff(where.bounds).max(initial=0) + 1)
    n_log_n = xlogy(counts, counts)
    day = timedelta(days=1) // where.step
    found = np.zeros((len(pairs), 7))
    found[:, 1:4] = np.nan

    def measure(rows: slice) -> None:
        people = where.bounds, where.ticks, where.symbols, where.by_symbol
        measure_pairs(*people, pairs[rows], day, with_null, n_log_n, found[rows])

    batch = _TICKS_PER_TASK // len(counts) + 1
    thread_map(measure, (slice(at, at + batch) for at in range(0, len(pairs), batch)), progress)
    # Two people who rarely move may coincide in no shifted copy, and once in reality. That is
    # luck, so chance is never taken to vary by less than one move is worth.
    one_move = where.nats_per_move[pairs[:, :2]].min(axis=1)
    found[:, 3] = np.maximum(found[:, 3], one_move**2)
    found[np.abs(found) < _ROUNDING] = 0.0
    return Information(*found.T)
