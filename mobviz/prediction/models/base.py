"""What all encounter predictors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.core.checks import as_duration, as_positive
from mobviz.core.clock import DAY_S
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.queries import Queries
from mobviz.prediction.records import Target
from mobviz.runtime.kernels import kernel

SLOT = timedelta(hours=2)
SHORTEST_SLOT = timedelta(minutes=5)

Scorer = Callable[[slice], Floats]
"""Gives the (queries, classes) scores of a run of the queries."""

ALL = slice(0, None)

_FIRST_MONDAY_S = 4 * DAY_S
_CELLS_IN_CACHE = 2**16
_STRETCH = 64


@dataclass(frozen=True)
class ModelOptions:
    """The length of a slot of the day, and the Laplace count of the Bayes models."""

    slot: timedelta = SLOT
    smoothing: float = 1.0

    def __post_init__(self) -> None:
        as_positive(self.smoothing, "smoothing")
        if as_duration(self.slot, "slot") < SHORTEST_SLOT or timedelta(days=1) % self.slot:
            raise InputError(f"A slot must divide the day and last 5 minutes or more: {self.slot}.")
        object.__setattr__(self, "slot", as_duration(self.slot, "slot"))

    @property
    def slots_a_day(self) -> int:
        return timedelta(days=1) // self.slot

    def slot_number(self, wall: Floats) -> Ints:
        """Slots counted from a Monday's midnight."""
        return np.floor((wall - _FIRST_MONDAY_S) / self.slot.total_seconds()).astype(np.int64)

    def slot_of_week(self, wall: Floats) -> Ints:
        return self.slot_number(wall) % (7 * self.slots_a_day)

    def weekday_and_slot(self, wall: Floats) -> Ints:
        """(times, 2): the features of Keramat Jahromi et al., both from 0."""
        return np.column_stack(np.divmod(self.slot_of_week(wall), self.slots_a_day))


class Model(ABC):
    """Answers a batch of questions, each from its own training set.

    Results have a row for each question, and a column for each class of its history.
    """

    def __init__(self, queries: Queries, options: ModelOptions) -> None:
        self.options, self.training = options, queries.training
        self.records = queries.training.records
        self.queries = self._merge_equal(queries)
        self._scored: dict[Target, Floats] = {}

    def probabilities(self, target: Target) -> Floats:
        """Each row sums to one, less its `novelty`."""
        return self._probabilities(target)[self.queries.answering]

    def confidence(self, target: Target) -> Floats:
        """The probability of the top class."""
        return row_max(self._probabilities(target))[self.queries.answering]

    def novelty(self, target: Target) -> Floats:
        """For each query, the probability kept back for classes not yet seen."""
        return np.zeros(len(self.queries.wall))

    def likeliest(self, target: Target) -> Ints:
        """(3, questions) codes of the top classes, or -1. Of equals, the first wins."""
        split, codes = self.queries.split, self.training.codes(target)
        score = self._scored[target].__getitem__ if target in self._scored else self._fit(target)
        best = np.empty((len(split), 3), np.int64)
        for rows in in_blocks(len(split), codes.shape[1]):
            _rank(score(rows), best[rows])
        return codes.take(best.T + split * codes.shape[1]).take(self.queries.answering, axis=1)

    def durations(self, quantiles: Sequence[float]) -> Floats:
        """(quantiles, questions) seconds: past lengths, reweighted to the bands' probabilities."""
        split, lengths = self.queries.split, self.training.sorted_lengths
        chances, counts = self._probabilities("duration"), self.training.counts("duration")[split]
        left = np.reshape(quantiles, (-1, 1, 1)) - (chances.cumsum(axis=1) - chances)
        passed = np.clip(left / (chances + 1e-300), 0, 1)
        last = self.training.sizes[split] - 1
        rank = np.clip(np.einsum("kqb,qb->kq", passed, counts) - 0.5, 0, last)
        whole = rank.astype(np.int64)
        below, above = lengths[split, whole], lengths[split, np.minimum(whole + 1, last)]
        return (below + (rank - whole) * (above - below))[:, self.queries.answering]

    def _merge_equal(self, queries: Queries) -> Queries:
        """The queries that the model can tell apart."""
        return queries

    @abstractmethod
    def _fit(self, target: Target) -> Scorer:
        """No class that a training set lacks may score above one that it has."""

    def _odds(self, target: Target, scores: Floats) -> Floats:
        """Unless a model overrides this, its scores are odds."""
        return scores

    def _probabilities(self, target: Target) -> Floats:
        if target not in self._scored:
            self._scored[target] = self._fit(target)(ALL)
        is_known = (self.training.counts(target) > 0).take(self.queries.split, axis=0)
        odds = self._odds(target, self._scored[target]) * is_known
        return odds * ((1 - self.novelty(target)) / np.einsum("qc->q", odds))[:, None]


class SlotModel(Model):
    """A model that reads only the weekday and the slot."""

    def _merge_equal(self, queries: Queries) -> Queries:
        return queries.merged(self.options.slot_of_week(queries.wall))


def in_blocks(rows: int, width: int) -> list[slice]:
    """Runs of a table's rows that fit the processor's cache."""
    step = _CELLS_IN_CACHE // width + 1
    return [slice(first, first + step) for first in range(0, rows, step)]


def row_max(table: Floats) -> Floats:
    """As `max(axis=1)`, which is slow for narrow tables."""
    return table[np.arange(len(table)), table.argmax(axis=1)]


def relative_odds(logs: Floats) -> Floats:
    """Against each row's likeliest class."""
    return np.exp(logs - row_max(logs)[:, None])


@kernel
def _rank(scores: Floats, best: Ints) -> None:
    """Write the columns of each row's top three into `best`, or -1 for want of finite scores."""
    one = two = three = -1
    width = scores.shape[1]
    for row in range(len(scores)):
        mark = -np.inf
        if three >= 0:  # the last row's winners set a mark that few classes pass
            mark = min(scores[row, one], scores[row, two], scores[row, three])
        first = second = third = mark - 1e-9 * abs(mark) - 1e-300
        one = two = three = -1
        for begin in range(0, width, _STRETCH):
            end, passing = min(begin + _STRETCH, width), 0
            for at in range(np.uint64(begin), np.uint64(end)):  # counted many at a time
                passing += scores[row, at] > third
            for column in range(begin, end if passing else begin):
                score = scores[row, np.uint64(column)]
                if score <= third:
                    continue
                if score > first:
                    first, second, third, one, two, three = score, first, second, column, one, two
                elif score > second:
                    second, third, two, three = score, second, column, two
                else:
                    third, three = score, column
        best[row, 0], best[row, 1], best[row, 2] = one, two, three
