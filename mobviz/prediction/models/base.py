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
from mobviz.prediction.company import Company
from mobviz.prediction.records import Records, Target
from mobviz.runtime.kernels import kernel

SLOT = timedelta(hours=2)
SHORTEST_SLOT = timedelta(minutes=5)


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

    def features_of(self, wall: Floats) -> tuple[Ints, Ints]:
        """Weekday and slot, both from 0."""
        return _weekday_and_slot(wall, self.slot.total_seconds())

    def context_of(self, wall: Floats) -> Ints:
        """The slot of the week, counted from Monday's first."""
        weekday, slot = self.features_of(wall)
        return weekday * self.slots_a_day + slot


class Model(ABC):
    """Learns from one person's records. Questions are starts on that person's clock."""

    reads_date = False  # whether the answers change from one week to the next

    def __init__(self, history: Records, settings: Settings, company: Company) -> None:
        self.history, self.settings, self.company = history, settings, company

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
        past, chances = self.history, self.probabilities("duration", wall)
        return _reweighted(past.sorted_lengths, past.duration.counts, chances, np.array(quantiles))


@kernel
def softmax(scores: Floats) -> Floats:
    odds = np.empty(scores.shape)
    for row in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[row]:
            top = max(top, score)
        for column in range(scores.shape[1]):
            odds[row, column] = np.exp(scores[row, column] - top)
            total += odds[row, column]
        for column in range(scores.shape[1]):
            odds[row, column] /= total
    return odds


@kernel
def _reweighted(lengths: Floats, counts: Ints, chances: Floats, quantiles: Floats) -> Floats:
    """Quantiles of sorted `lengths`, once each band's `counts` of them share its chance."""
    found = np.empty((len(chances), len(quantiles)))
    for row in range(len(chances)):
        for column in range(len(quantiles)):
            left, rank = quantiles[column], -0.5
            for band in range(len(counts)):
                rank += counts[band] * min(max(left / max(chances[row, band], 1e-300), 0.0), 1.0)
                left -= chances[row, band]
            rank = min(max(rank, 0.0), len(lengths) - 1.0)
            below, above = lengths[int(rank)], lengths[min(int(rank) + 1, len(lengths) - 1)]
            found[row, column] = below + (rank - int(rank)) * (above - below)
    return found


@kernel
def _weekday_and_slot(wall: Floats, slot_s: float) -> tuple[Ints, Ints]:
    weekday, slot = np.empty(len(wall), np.int64), np.empty(len(wall), np.int64)
    for row in range(len(wall)):
        day = np.floor(wall[row] / DAY_S)
        weekday[row] = (int(day) + 3) % 7  # 1 January 1970 was a Thursday
        slot[row] = int((wall[row] - day * DAY_S) / slot_s)
    return weekday, slot
