"""What all encounter predictors share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.core.checks import as_duration, as_positive
from mobviz.core.clock import DAY_S, WEEK_S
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

    def __init__(self, queries: Queries, options: ModelOptions) -> None:
        self.options, self.training = options, queries.training
        self.records = queries.training.records
        self._distinct, self._same_as = queries, np.arange(len(queries.wall))
        if (context := self._context(queries.wall)) is not None:
            keys = queries.split * WEEK_S + context
            _, rows, self._same_as = np.unique(keys, return_index=True, return_inverse=True)
            self._distinct = queries.take(rows)

    def probabilities(self, target: Target) -> Floats:
        """Each row sums to one, less its `novelty`."""
        odds = self._odds(self._scores(target))
        shares = (odds / odds.sum(axis=1, keepdims=True))[self._same_as]
        return shares * (1 - self.novelty(target))[:, None]

    def novelty(self, target: Target) -> Floats:
        """(queries,) the probability kept back for classes that the training set lacks."""
        return np.zeros(len(self._same_as))

    def likeliest(self, target: Target, count: int) -> Ints:
        """(queries, count) positions of the top classes, or -1 where fewer are known."""
        split, scores = self._distinct.split, np.ascontiguousarray(self._scores(target))
        best = np.full((len(split), count), -1)
        _rank(scores, self.training.counts[target], split, best)
        return best[self._same_as]

    def durations(self, quantiles: Sequence[float]) -> Floats:
        """(queries, quantiles) seconds: past lengths, reweighted to the bands' probabilities."""
        split, odds = self._distinct.split, self._odds(self._scores("duration"))
        counts, reached = self.training.counts["duration"][split], odds.cumsum(axis=1)
        wanted = np.multiply.outer(quantiles, reached[:, -1:])
        of_band = np.minimum(np.maximum(wanted - reached + odds, 0), odds) / (odds + 1e-300)
        last = counts.sum(axis=1) - 1
        rank = np.minimum(np.maximum((of_band * counts).sum(axis=2) - 0.5, 0), last)
        lengths, below = self.training.sorted_lengths, rank.astype(np.int64)
        low, high = lengths[split, below], lengths[split, np.minimum(below + 1, last)]
        return (low + (rank - below) * (high - low)).T[self._same_as]

    def _context(self, wall: Floats) -> Ints | None:
        """All that the model reads of a time, if less than the time: equal queries run once."""
        return None

    @abstractmethod
    def _scores(self, target: Target) -> Floats:
        """(distinct queries, classes) log probabilities, up to a constant in each row."""

    def _odds(self, scores: Floats) -> Floats:
        return np.exp(scores - scores.max(axis=1, keepdims=True))

    def _log_counts(self, target: Target) -> Floats:
        """(training sets, classes), minus infinity for a class that is not yet known."""
        with np.errstate(divide="ignore"):
            return np.log(self.training.counts[target])


class SlotModel(Model):
    """A model that reads only the weekday and the slot."""

    def _context(self, wall: Floats) -> Ints:
        return self.options.slot_of_week(wall)


@kernel
def _rank(scores: Floats, counts: Ints, split: Ints, best: Ints) -> None:
    """Write each row's top known classes into `best`. Of equals, the first wins."""
    for row in range(len(scores)):
        score, top, to_beat = scores[row], best[row], -np.inf
        for column in range(len(score)):
            if score[column] > to_beat and counts[split[row], column]:
                rank = len(top) - 1
                while rank and (top[rank - 1] < 0 or score[column] > score[top[rank - 1]]):
                    top[rank] = top[rank - 1]
                    rank -= 1
                top[rank] = column
                to_beat = score[top[-1]] if top[-1] >= 0 else -np.inf
