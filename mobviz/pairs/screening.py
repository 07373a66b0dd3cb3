"""Where all pairs are too many, find each person's likeliest partners without trying them all."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd
from numba import njit

from mobviz.core.tables import Floats, Ints
from mobviz.pairs.counting import MIN_OVERLAP, Symbols
from mobviz.pairs.whereabouts import Whereabouts
from mobviz.runtime.parallel import core_count, thread_map


@dataclass(frozen=True, eq=False)
class Screen:
    """Who was at each cell or place when.

    Entries bounds[i]:bounds[i + 1] of `presences` belong to the i-th cell or place. Each is
    tick * people + person, so that those who were there together are neighbours.
    """

    where: Whereabouts
    spots: Ints  # `where.labels`, numbered from 0
    bounds: Ints
    presences: Ints

    @classmethod
    def of(cls, where: Whereabouts) -> "Screen":
        spots, distinct = pd.factorize(where.labels)
        people = where.bounds, where.ticks, where.symbols, where.label_bounds, spots
        bounds, presences = _deal(people, len(distinct))
        for first, stop in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
            presences[first:stop].sort()
        return cls(where, spots, bounds, presences)

    def partners(self, people: Ints, most: int) -> tuple[Ints, Ints]:
        """Pairs of each of these people with up to `most` who were where they were, when they were.

        A shared tick counts by how unusual the spot is for the person. From that is taken the same
        count against the other's record a week earlier and later, which habit alone would give.
        """
        where = self.where
        everyone = where.bounds, where.ticks, where.symbols, where.label_bounds, self.spots
        week = timedelta(weeks=1) // where.step

        def pick(some: Ints) -> tuple[Ints, Ints]:
            best = np.full((len(some), min(most, len(where.users))), -1)
            _pick(everyone, self.bounds, self.presences, week, some, best)
            row, rank = np.nonzero(best >= 0)
            return some[row], best[row, rank]

        picked = thread_map(pick, np.array_split(people.astype(np.int64), core_count()))
        first, second = map(np.concatenate, zip(*picked, strict=True))
        return first, second


_People = tuple[Ints, Ints, Symbols, Ints, Ints]


@njit(nogil=True, cache=True)
def _deal(people: _People, spot_count: int) -> tuple[Ints, Ints]:
    """The presences of those who can have a pair, by spot: counted first, then placed."""
    bounds, ticks, symbols, label_bounds, spots = people
    next_row, presences = np.zeros(spot_count + 2, np.int64), np.empty(0, np.int64)
    for is_placing in (False, True):
        for person in range(len(bounds) - 1):
            if bounds[person + 1] - bounds[person] < MIN_OVERLAP:
                continue
            for row in range(bounds[person], bounds[person + 1]):
                spot = spots[label_bounds[person] + symbols[row] - 1]
                if is_placing:
                    presences[next_row[spot + 1]] = ticks[row] * (len(bounds) - 1) + person
                next_row[spot + (1 if is_placing else 2)] += 1
        if not is_placing:
            next_row = np.cumsum(next_row)
            presences = np.empty(next_row[-1], np.int64)
    return next_row[:-1], presences


@njit(nogil=True, cache=True)
def _pick(
    people: _People, spot_bounds: Ints, presences: Ints, week: int, asked: Ints, best: Ints
) -> None:
    bounds, ticks, symbols, label_bounds, spots = people
    everyone = len(bounds) - 1
    score, is_met = np.zeros(everyone, np.float32), np.zeros(everyone, np.bool_)
    met, best_scores = np.empty(everyone, np.int64), np.empty(best.shape[1])
    for k in range(len(asked)):
        person, count = asked[k], 0
        first, stop = bounds[person], bounds[person + 1]
        tally = np.zeros(label_bounds[person + 1] - label_bounds[person] + 1)
        for row in range(first, stop):
            tally[symbols[row]] += 1
        for shift in (0, -week, week):
            for row in range(first, stop):
                spot = spots[label_bounds[person] + symbols[row] - 1]
                surprise = np.log((stop - first + 1) / tally[symbols[row]])
                base, end = (ticks[row] + shift) * everyone, spot_bounds[spot + 1]
                at = _first_from(presences, spot_bounds[spot], end, base)
                while at < end and presences[at] < base + everyone:
                    other, at = presences[at] - base, at + 1
                    if shift:
                        score[other] -= surprise / 2
                    elif is_met[other]:
                        score[other] += surprise
                    else:
                        score[other], is_met[other], met[count] = surprise, True, other
                        count += 1
        best_scores[:] = -np.inf
        for other in met[:count]:
            is_met[other] = False
            if other != person:
                _keep_if_among_best(best[k], best_scores, other, score[other])


@njit(nogil=True, cache=True)
def _first_from(rising: Ints, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@njit(nogil=True, cache=True)
def _keep_if_among_best(best: Ints, scores: Floats, other: int, score: float) -> None:
    """Of equals, the one met first stays ahead."""
    rank = len(best) - 1
    if score > scores[rank]:
        while rank and score > scores[rank - 1]:
            best[rank], scores[rank] = best[rank - 1], scores[rank - 1]
            rank -= 1
        best[rank], scores[rank] = other, score
