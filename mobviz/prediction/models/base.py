"""What all encounter predictors share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.core.checks import as_duration, as_positive
from mobviz.core.clock import DAY_S
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.records import Queries, Target
from mobviz.runtime.kernels import kernel

SLOT = timedelta(hours=2)
SHORTEST_SLOT = timedelta(minutes=5)

_FIRST_MONDAY_S = 4 * DAY_S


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

    def weekday_and_slot(self, wall: Floats) -> tuple[Ints, Ints]:
        """The features of Keramat Jahromi et al., both from 0."""
        return np.divmod(self.slot_of_week(wall), self.slots_a_day)


class Model(ABC):
    """Answers a batch of queries, each from its own training set.

    Results have a row for each query, and a column for each class of the person's records.
    """

    scores_are_logs = True  # or else odds

    def __init__(self, queries: Queries, options: ModelOptions) -> None:
        self.options, self.training = options, queries.training
        self.records = queries.training.records
        self._distinct, self._same_as = self._merge_equal(queries)
        self._scored: dict[Target, Floats] = {}

    def probabilities(self, target: Target) -> Floats:
        """Each row sums to one, less its `novelty`."""
        odds = self._known_odds(target)
        return (odds / odds.sum(axis=1, keepdims=True))[self._same_as] * (1 - self.novelty(target))

    def novelty(self, target: Target) -> Floats | float:
        """(queries, 1) or one for all: the probability kept back for classes not yet seen."""
        return 0.0

    def likeliest(self, target: Target, count: int) -> Ints:
        """(queries, count) positions of the top classes, or -1 where fewer are known."""
        best = np.empty((len(self._distinct.split), count), dtype=np.int64)
        _rank(self._scores(target), self.training.counts[target], self._distinct.split, best)
        return best[self._same_as]

    def durations(self, quantiles: Sequence[float]) -> Floats:
        """(queries, quantiles) seconds: past lengths, reweighted to the bands' probabilities."""
        training, split = self.training, self._distinct.split
        seconds, past = (
            np.empty((len(split), len(quantiles))),
            (training.sorted_lengths, training.counts["duration"]),
        )
        _reweigh(*past, split, self._known_odds("duration"), np.array(quantiles), seconds)
        return seconds[self._same_as]

    def _merge_equal(self, queries: Queries) -> tuple[Queries, Ints | slice]:
        """The queries that the model can tell apart, and which of them answers each."""
        return queries, slice(None)

    @abstractmethod
    def _score(self, target: Target) -> Floats:
        """(distinct queries, classes) log probabilities, up to a constant in each row.

        Those of classes that the training set lacks are not read.
        """

    def _scores(self, target: Target) -> Floats:
        if target not in self._scored:
            self._scored[target] = self._score(target)
        return self._scored[target]

    def _known_odds(self, target: Target) -> Floats:
        scores, counts = self._scores(target), self.training.counts[target]
        odds = np.empty(scores.shape)
        _to_odds(scores, counts, self._distinct.split, self.scores_are_logs, odds)
        return odds


class SlotModel(Model):
    """A model that reads only the weekday and the slot."""

    def _merge_equal(self, queries: Queries) -> tuple[Queries, Ints]:
        return queries.distinct(self.options.slot.total_seconds(), 7 * self.options.slots_a_day)


@kernel
def _to_odds(scores: Floats, counts: Ints, split: Ints, are_logs: bool, odds: Floats) -> None:
    for row in range(len(scores)):
        count, top = counts[split[row]], -np.inf
        for at in range(len(count)):
            top = max(top, scores[row, at]) if count[at] else top
        for at in range(len(count)):
            score = scores[row, at]
            odds[row, at] = 0.0 if not count[at] else np.exp(score - top) if are_logs else score


@kernel(error_model="numpy")
def _reweigh(
    lengths: Floats, counts: Ints, split: Ints, odds: Floats, quantiles: Floats, seconds: Floats
) -> None:
    """Quantiles of sorted `lengths`, once each band's `counts` of them share its odds."""
    for row in range(len(odds)):
        own, total, last = split[row], 0.0, -1
        for band in range(odds.shape[1]):
            total, last = total + odds[row, band], last + counts[own, band]
        for column in range(len(quantiles)):
            left, rank = quantiles[column] * total, -0.5
            for band in range(odds.shape[1]):
                rank += counts[own, band] * min(max(left / (odds[row, band] + 1e-300), 0.0), 1.0)
                left -= odds[row, band]
            rank = min(max(rank, 0.0), last)
            below, above = lengths[own, int(rank)], lengths[own, min(int(rank) + 1, last)]
            seconds[row, column] = below + (rank - int(rank)) * (above - below)


@kernel
def _rank(scores: Floats, counts: Ints, split: Ints, best: Ints) -> None:
    """Write each row's top known classes into `best`. Of equals, the first wins."""
    for row in range(len(scores)):
        score, top, to_beat = scores[row], best[row], -np.inf
        for rank in range(len(top)):
            top[rank] = -1
        for column in range(len(score)):
            if score[column] > to_beat and counts[split[row], column]:
                rank = len(top) - 1
                while rank and (top[rank - 1] < 0 or score[column] > score[top[rank - 1]]):
                    top[rank] = top[rank - 1]
                    rank -= 1
                top[rank] = column
                to_beat = score[top[-1]] if top[-1] >= 0 else -np.inf
