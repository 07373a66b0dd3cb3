"""Where all pairs are too many, find everyone's likeliest partners without trying them all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from mobviz.core.tables import Floats, Ints
from mobviz.pairs.discretization import MIN_OVERLAP
from mobviz.pairs.sequences import SymbolSequences
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, thread_map

_PICKED_AT_ONCE = 200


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
    def of(cls, sequences: SymbolSequences) -> "Screen":
        spots, _ = pd.factorize(sequences.labels)
        is_comparable = np.repeat(sequences.sizes >= MIN_OVERLAP, np.diff(sequences.symbol_bounds))
        sizes = np.diff(sequences.row_bounds) * is_comparable
        bounds = np.append(0, np.cumsum(np.bincount(spots, sizes))).astype(np.int64)
        presences = np.empty(bounds[-1], np.int64)
        _deal(sequences, spots, is_comparable, bounds.copy(), presences)
        for first, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
            presences[first:stop].sort()
        return cls(sequences, spots, bounds, presences)

    def partners(
        self, individuals: Ints, most: int, progress: Progress | None = None
    ) -> tuple[Ints, Ints]:
        """Pairs of each of these with up to `most` who were where they were, when they were.

        A shared step counts by how unusual the spot is for them. From that is taken the same count
        against the other's record a week earlier and later, which habit alone would give.
        """
        best = np.full((len(individuals), min(most, len(self.sequences.cells_m))), -1)

        def pick(first: int) -> None:
            some = slice(first, first + _PICKED_AT_ONCE)
            screen = self.spots, self.bounds, self.presences
            _pick(self.sequences, *screen, individuals[some].astype(np.int64), best[some])

        thread_map(pick, range(0, len(individuals), _PICKED_AT_ONCE), progress)
        row, rank = np.nonzero(best >= 0)
        return individuals[row], best[row, rank]


@kernel
def _deal(
    s: SymbolSequences, spots: Ints, is_dealt: np.ndarray, next_row: Ints, presences: Ints
) -> None:
    everyone = len(s.cells_m)
    for one in range(everyone):
        for symbol in range(s.symbol_bounds[one], s.symbol_bounds[one + 1]):
            for row in range(s.row_bounds[symbol], s.row_bounds[symbol + 1] * is_dealt[symbol]):
                tick = s.days[s.day_bounds[one] + s.day[row]] * s.steps_a_day + s.time[row]
                presences[next_row[spots[symbol]]] = tick * everyone + one
                next_row[spots[symbol]] += 1


@kernel
def _pick(
    s: SymbolSequences, spots: Ints, spot_bounds: Ints, presences: Ints, asked: Ints, best: Ints
) -> None:
    everyone = len(s.cells_m)
    score, is_met = np.zeros(everyone, np.float32), np.zeros(everyone, np.bool_)
    met, best_scores = np.empty(everyone, np.int64), np.empty(best.shape[1])
    for k in range(len(asked)):
        one, count = asked[k], 0
        located = s.row_bounds[s.symbol_bounds[one + 1]] - s.row_bounds[s.symbol_bounds[one]]
        for days in (0, -7, 7):
            for symbol in range(s.symbol_bounds[one], s.symbol_bounds[one + 1]):
                first, stop = s.row_bounds[symbol], s.row_bounds[symbol + 1]
                surprise = np.log((located + 1) / (stop - first))
                at, end = spot_bounds[spots[symbol]], spot_bounds[spots[symbol] + 1]
                for row in range(first, stop):
                    date = s.days[s.day_bounds[one] + s.day[row]] + days
                    base = (date * s.steps_a_day + s.time[row]) * everyone
                    at = _first_from(presences, at, end, base)
                    while at < end and presences[at] < base + everyone:
                        other, at = presences[at] - base, at + 1
                        if days:
                            score[other] -= surprise / 2
                        elif is_met[other]:
                            score[other] += surprise
                        else:
                            score[other], is_met[other], met[count] = surprise, True, other
                            count += 1
        best_scores[:] = -np.inf
        for other in met[:count]:
            is_met[other] = False
            if other != one:
                _keep_if_among_best(best[k], best_scores, other, score[other])


@register_jitable
def _first_from(rising: Ints, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@register_jitable
def _keep_if_among_best(best: Ints, scores: Floats, other: int, score: float) -> None:
    """Of equals, the one met first stays ahead."""
    rank = len(best) - 1
    if score > scores[rank]:
        while rank and score > scores[rank - 1]:
            best[rank], scores[rank] = best[rank - 1], scores[rank - 1]
            rank -= 1
        best[rank], scores[rank] = other, score
