"""What all encounter predictors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.encounters.checks import as_duration, as_positive
from mobviz.encounters.records import Records, Spans, Target
from mobviz.errors import InputError
from mobviz.mobility.clock import DAY_S, weekday
from mobviz.tables import Floats, Ints

SLOT = timedelta(hours=2)
SHORTEST_SLOT = timedelta(minutes=5)

SpansOf = Callable[[int], Spans]
"""Another person's time in company, by their code, on the clock of the person predicted."""


@dataclass(frozen=True)
class Settings:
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

    def context_of(self, wall: Floats) -> Ints:
        """The slot of the week, counted from Monday's first."""
        slot = (wall % DAY_S // self.slot.total_seconds()).astype(np.int64)
        return (weekday(wall) - 1) * self.slots_a_day + slot


class Model(ABC):
    """Learns from one person's records. Questions are starts on that person's clock."""

    reads_date = False  # whether the answers change from one week to the next

    def __init__(self, history: Records, settings: Settings, spans_of: SpansOf) -> None:
        self.history, self.settings, self.spans_of = history, settings, spans_of

    @abstractmethod
    def scores(self, target: Target, wall: Floats) -> Floats:
        """(questions, classes of the history): log probabilities, up to a constant a row."""

    @classmethod
    def question_keys(cls, wall: Floats, settings: Settings) -> np.ndarray:
        """Questions with equal keys get the same answer."""
        return wall

    def novelty(self, target: Target) -> float:
        """The probability kept back for classes that the history lacks."""
        return 0.0

    def probabilities(self, target: Target, wall: Floats) -> Floats:
        return softmax(self.scores(target, wall)) * (1 - self.novelty(target))

    def durations(self, wall: Floats, quantiles: Sequence[float]) -> Floats:
        """(questions, quantiles) seconds: past durations, reweighted to the bands' chances."""
        counts, chances = self.history.duration.counts, self.probabilities("duration", wall)
        below = np.cumsum(chances, axis=1) - chances
        share = (np.reshape(quantiles, (-1, 1, 1)) - below) / np.maximum(chances, 1e-300)
        rank = (np.clip(share, 0, 1) @ counts).T - 0.5
        return np.interp(rank, np.arange(len(self.history)), self.history.sorted_lengths)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
