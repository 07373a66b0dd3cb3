"""Where all pairs are too many, find everyone's likeliest partners without trying them all."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mobviz.core.tables import Floats, Ints, ranges
from mobviz.pairs.sequences import MIN_OVERLAP, SymbolSequences
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, thread_map

_PICKED_AT_ONCE = 200
_SYMBOLS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Screen:
    """Who was at each cell or place when. The cells must be of one size.

    Entries bounds[i]:bounds[i + 1] of `presences` belong to the i-th cell or place. Each is
    tick * individuals + individual, so that those who were there together are neighbors.
    """

    sequences: SymbolSequences
    spots: Ints  # the sequences' labels, numbered from 0
    bounds: Ints
    presences: Ints

    @classmethod
    def of(cls, s: SymbolSequences) -> "Screen":
        spots, everyone = pd.factorize(s.labels)[0], len(s.cells_m)
        owner = np.repeat(np.arange(everyone), np.diff(s.symbol_bounds))
        sizes = np.diff(s.row_bounds) * (s.sizes >= MIN_OVERLAP)[owner]
        bounds = np.append(0, np.cumsum(np.bincount(spots, sizes))).astype(np.int64)
        presences, filled = np.empty(bounds[-1], np.int64), 0
        for some in np.array_split(np.argsort(spots), len(spots) // _SYMBOLS_AT_ONCE + 1):
            ticks = s.ticks(ranges(s.row_bounds[some], sizes[some]))
            whose = np.repeat(owner[some], sizes[some])
            presences[filled : filled + len(ticks)] = ticks * everyone + whose
            filled += len(ticks)
        for first, stop in pairwise(bounds.tolist()):
            presences[first:stop].sort()
        return cls(s, spots, bounds, presences)

    def partners(
        self, individuals: Ints, most: int, progress: Progress | None = None
    ) -> tuple[Ints, Ints]:
        """Pairs of each of these with up to `most` who were where they were, when they were.

        A shared step counts by how unusual the spot is for them. From that is taken the same count
        against the other's record a week earlier and later, which habit alone would give.
        """
        s, everyone = self.sequences, len(self.sequences.cells_m)
        best = np.full((len(individuals), min(most, everyone)), -1)
        week = 7 * s.steps_a_day * everyone

        def pick(first: int) -> None:
            score, met = np.zeros(everyone, np.float32), np.empty(everyone, np.int64)
            met_by = np.full(everyone, -1)
            for row in range(first, min(first + _PICKED_AT_ONCE, len(best))):
                one = int(individuals[row])
                symbols = slice(s.symbol_bounds[one], s.symbol_bounds[one + 1] + 1)
                rows = s.row_bounds[symbols]
                keys = s.ticks(slice(rows[0], rows[-1])) * everyone
                own = one, rows - rows[0], self.spots[symbols], keys
                count = _score(*own, self.bounds, self.presences, week, score, met_by, met)
                _keep_best(met[:count], score, one, best[row])

        thread_map(pick, range(0, len(individuals), _PICKED_AT_ONCE), progress)
        row, rank = np.nonzero(best >= 0)
        return individuals[row], best[row, rank]


@kernel
def _score(
    one: int,
    rows: Ints,
    spots: Ints,
    keys: Ints,
    bounds: Ints,
    presences: Ints,
    week: int,
    score: Floats,
    met_by: Ints,
    met: Ints,
) -> int:
    """Score all whom this one `met`, and count them. `rows` bounds the keys of each symbol."""
    count = 0
    for shift in (0, -week, week):
        for symbol in range(len(rows) - 1):
            surprise = np.log((len(keys) + 1) / (rows[symbol + 1] - rows[symbol]))
            at, end = bounds[spots[symbol]], bounds[spots[symbol] + 1]
            for row in range(rows[symbol], rows[symbol + 1]):
                key, high = keys[row] + shift, end
                while at < high:
                    middle = (at + high) >> 1
                    at, high = (middle + 1, high) if presences[middle] < key else (at, middle)
                while at < end and presences[at] < key + len(score):
                    other = presences[at] - key
                    if not shift and met_by[other] != one:
                        score[other], met_by[other], met[count] = 0, one, other
                        count += 1
                    score[other] += -surprise / 2 if shift else surprise
                    at += 1
    return count


@kernel
def _keep_best(met: Ints, score: Floats, one: int, best: Ints) -> None:
    """Insert the others in order of score. Of equals, the one met first stays ahead."""
    kept = 0
    for other in met:
        if other == one:
            continue
        rank, kept = kept, min(kept + 1, len(best))
        while rank and score[other] > score[best[rank - 1]]:
            if rank < len(best):
                best[rank] = best[rank - 1]
            rank -= 1
        if rank < len(best):
            best[rank] = other
