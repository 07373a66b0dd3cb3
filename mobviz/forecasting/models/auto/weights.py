"""Learn how much each suggested move deserves to count.

A candidate's score is linear in its features, and the weights are the softmax of the scores. The
coefficients start from defaults and move as far as the training outcomes justify.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.forecasting.models.auto.ensemble import WeightedEnsemble
from mobviz.forecasting.models.auto.moments import AnalogueLibrary
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points
from mobviz.runtime.parallel import single_threaded

Features = dict[str, tuple[ArrayLike, float]]
"""By name: the values, and the default coefficient."""

MOST_TRAINING_ORIGINS = 1_000
L2_PENALTY = 15.0

_LEAST_INTEREST = 0.2
_UNUSABLE = np.float32(-1e6)
_HIT_WIDTH = 0.15  # of the reach
_ITERATIONS = 15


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


@dataclass(frozen=True, eq=False)
class Candidates:
    """Suggested moves from one source, shaped (origins, candidates)."""

    moves: Points
    offset: np.ndarray  # added to the score; hopeless for a candidate that cannot be used
    features: np.ndarray  # (features, origins, candidates)
    defaults: Floats  # one coefficient per feature
    library: AnalogueLibrary  # where the suggestions come from
    rows: Ints
    is_analogue: bool = True  # a past moment, and not a partner's latest position

    @classmethod
    def of(
        cls,
        moves: Points,
        usable: Bools,
        features: Features,
        library: AnalogueLibrary,
        rows: Ints,
    ) -> "Candidates":
        table = np.empty((len(features), *moves.shape), dtype=np.float32)
        for row, (values, _) in zip(table, features.values(), strict=True):
            row[:] = values
        table.reshape(len(features), usable.size)[:, np.flatnonzero(~usable)] = 0
        defaults = np.array([default for _, default in features.values()], dtype=float)
        moves = np.where(usable, moves, 0).astype(np.complex64)
        offset = np.where(usable, 0, _UNUSABLE)
        return cls(moves, offset, table, defaults, library, rows)

    @property
    def usable(self) -> Bools:
        return self.offset > _UNUSABLE

    @property
    def flat_features(self) -> np.ndarray:
        return self.features.reshape(len(self.features), self.moves.size)

    def with_features(self, features: Features) -> "Candidates":
        more = self.of(self.moves, self.usable, features, self.library, self.rows)
        return replace(
            self,
            features=np.concatenate([self.features, more.features]),
            defaults=np.concatenate([self.defaults, more.defaults]),
        )

    def settled_at(self, weights: np.ndarray) -> "Candidates":
        """The same moves, starting from these weights and without their features."""
        offset = np.where(self.usable, np.log(np.maximum(weights, 1e-30)), _UNUSABLE)
        return replace(self, offset=offset, features=self.features[:0], defaults=self.defaults[:0])

    def of_origins(self, rows: Ints) -> "Candidates":
        return replace(
            self,
            moves=self.moves[rows],
            offset=self.offset[rows],
            features=self.features.take(rows, axis=1),
            rows=self.rows[rows],
        )


def weighted_ensemble(sources: list[Candidates], coefficients: list[Floats]) -> WeightedEnsemble:
    # Unlike a matrix product, einsum gives an origin the same result whichever others are asked.
    weights = _weigh(sources, coefficients, partial(np.einsum, "c,cn->n"))
    return WeightedEnsemble(np.hstack([each.moves for each in sources]), weights)


def by_source(table: np.ndarray, sources: list[Candidates]) -> list[np.ndarray]:
    """A table with a column per candidate, cut into each source's columns."""
    return np.split(table, np.cumsum([each.moves.shape[1] for each in sources])[:-1], axis=1)


def hits(misses: Points, reach_m: float) -> np.ndarray:
    """Credit for a suggestion that misses by so much: 1 for none, and a heavy tail."""
    return (1 + (np.abs(misses) / (_HIT_WIDTH * reach_m)) ** 2) ** -1.5


def _weigh(sources: list[Candidates], coefficients: list[Floats], dot: Callable) -> np.ndarray:
    """Weights of all candidates side by side. A row sums to 1, or to 0 if none is usable."""
    scores = np.hstack(
        [
            each.offset + dot(own.astype(np.float32), each.flat_features).reshape(each.moves.shape)
            for each, own in zip(sources, coefficients, strict=True)
        ]
    )
    usable = scores > _UNUSABLE
    scores -= scores.max(axis=1, keepdims=True)
    weights = np.exp(scores.clip(-40, 0, out=scores), out=scores)
    weights *= usable
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return weights


def learn(sources: list[Candidates], training: TrainingSample, reach_m: float) -> list[Floats]:
    """Coefficients under which the true moves are likeliest, held near the defaults."""
    misses = np.hstack([each.moves for each in sources]) - training.true_moves[:, None]
    earned = hits(misses.astype(np.complex64), reach_m) + 1e-12
    counts = training.counts[:, None].astype(np.float32)
    defaults = np.concatenate([each.defaults for each in sources])
    feature_ends = np.cumsum([len(each.defaults) for each in sources])[:-1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = _weigh(sources, np.split(flat, feature_ends), np.dot)
        credit = weights * earned
        likelihood = credit.sum(axis=1, keepdims=True) + 1e-20
        surplus = by_source(counts * (weights - credit / likelihood), sources)
        slope = [
            np.dot(each.flat_features, part.ravel())
            for each, part in zip(sources, surplus, strict=True)
        ]
        drift = flat - defaults
        return (
            L2_PENALTY * drift @ drift - (counts * np.log(likelihood)).sum(dtype=float),
            2 * L2_PENALTY * drift + np.concatenate(slope),
        )

    options = {"maxiter": _ITERATIONS}
    with single_threaded():
        fit = minimize(loss, defaults, jac=True, method="L-BFGS-B", options=options)
    return np.split(fit.x, feature_ends)
