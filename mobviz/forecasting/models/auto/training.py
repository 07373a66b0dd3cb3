"""The training origins on which `auto` is fitted."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points

MOST_TRAINING_ORIGINS = 1_000

_LEAST_INTEREST = 0.2


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """Most people mostly stay, and moves teach more: so stays are thinned and count for more."""

    origins: Ints
    true_moves: Points
    counts: Floats  # how many origins each stands for, the commonest counted as 1

    @classmethod
    def among(cls, task: Task, examples: Ints) -> "TrainingSample":
        examples = examples[len(examples) // 6 :]  # the first have no history behind them
        moves = task.track.at(examples + task.horizon) - task.track.at(examples)
        interest = np.clip(np.abs(moves) / task.reach_m, _LEAST_INTEREST, 1)
        chance = np.minimum(interest * MOST_TRAINING_ORIGINS / max(interest.sum(), 1), 1)
        if len(examples) <= MOST_TRAINING_ORIGINS:
            chance[:] = 1
        drawn = np.diff(np.floor(np.cumsum(chance)), prepend=0) > 0
        return cls(examples[drawn], moves[drawn], chance.max(initial=0) / chance[drawn])

    def __len__(self) -> int:
        return len(self.origins)

    def __getitem__(self, rows: Ints) -> "TrainingSample":
        return TrainingSample(self.origins[rows], self.true_moves[rows], self.counts[rows])

    def losses(self, moves: Points) -> Floats:
        """Each origin's share of the total error; a missing move counts as staying put."""
        return self.counts * np.abs(np.nan_to_num(moves) - self.true_moves)
