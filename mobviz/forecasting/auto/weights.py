"""Learn how much each suggested move deserves to count.

A candidate's score is linear in its clues, and the weights are the softmax of the scores. The
coefficients start from defaults and move as far as the rehearsed outcomes justify.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.forecasting.auto.cloud import Cloud
from mobviz.forecasting.auto.moments import History
from mobviz.forecasting.auto.rehearsal import Rehearsal
from mobviz.forecasting.track import Points
from mobviz.runtime.blas import single_threaded

Clues = dict[str, tuple[ArrayLike, float]]
"""By name: the values, and the default coefficient."""

_UNUSABLE = np.float32(-1e6)
_HIT_WIDTH = 0.15  # of the reach
_STIFFNESS = 15.0
_ITERATIONS = 15


@dataclass(frozen=True, eq=False)
class Candidates:
    """Suggested moves from one source, shaped (origins, candidates)."""

    moves: Points
    head_start: np.ndarray  # added to the score; hopeless for a candidate that cannot be used
    clues: np.ndarray  # (clues, origins, candidates)
    defaults: Floats  # one coefficient per clue
    history: History  # where the suggestions come from
    rows: Ints

    @classmethod
    def of(
        cls,
        moves: Points,
        usable: Bools,
        clues: Clues,
        history: History,
        rows: Ints,
        head_start: ArrayLike = 0.0,
    ) -> "Candidates":
        table = np.empty((len(clues), *moves.shape), dtype=np.float32)
        for row, (values, _) in zip(table, clues.values(), strict=True):
            row[:] = values
        table.reshape(len(clues), usable.size)[:, np.flatnonzero(~usable)] = 0
        defaults = np.array([default for _, default in clues.values()], dtype=float)
        moves = np.where(usable, moves, 0).astype(np.complex64)
        head_start = np.where(usable, head_start, _UNUSABLE).astype(np.float32)
        return cls(moves, head_start, table, defaults, history, rows)

    @property
    def usable(self) -> Bools:
        return self.head_start > _UNUSABLE

    @property
    def flat_clues(self) -> np.ndarray:
        return self.clues.reshape(len(self.clues), self.moves.size)

    def with_clues(self, clues: Clues) -> "Candidates":
        more = self.of(self.moves, self.usable, clues, self.history, self.rows)
        return replace(
            self,
            clues=np.concatenate([self.clues, more.clues]),
            defaults=np.concatenate([self.defaults, more.defaults]),
        )

    def settled_at(self, weights: np.ndarray) -> "Candidates":
        """The same moves, starting from these weights and without their clues."""
        head_start = np.log(np.maximum(weights, 1e-30))
        return self.of(self.moves, self.usable, {}, self.history, self.rows, head_start)

    def of_origins(self, rows: Ints) -> "Candidates":
        return replace(
            self,
            moves=self.moves[rows],
            head_start=self.head_start[rows],
            clues=self.clues.take(rows, axis=1),
            rows=self.rows[rows],
        )


def cloud_of(sources: list[Candidates], coefficients: list[Floats]) -> Cloud:
    # Unlike a matrix product, einsum gives an origin the same result whichever others are asked.
    weights = _weigh(sources, coefficients, partial(np.einsum, "c,cn->n"))
    return Cloud(np.hstack([each.moves for each in sources]), weights)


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
            each.head_start + dot(own.astype(np.float32), each.flat_clues).reshape(each.moves.shape)
            for each, own in zip(sources, coefficients, strict=True)
        ]
    )
    usable = scores > _UNUSABLE
    scores -= scores.max(axis=1, keepdims=True)
    weights = np.exp(scores.clip(-40, 0, out=scores), out=scores)
    weights *= usable
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return weights


def learn(sources: list[Candidates], rehearsal: Rehearsal, reach_m: float) -> list[Floats]:
    """Coefficients under which the true moves are likeliest, held near the defaults."""
    misses = np.hstack([each.moves for each in sources]) - rehearsal.true_moves[:, None]
    earned = hits(misses.astype(np.complex64), reach_m) + 1e-12
    counts = rehearsal.counts[:, None].astype(np.float32)
    defaults = np.concatenate([each.defaults for each in sources])
    clue_ends = np.cumsum([len(each.defaults) for each in sources])[:-1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = _weigh(sources, np.split(flat, clue_ends), np.dot)
        credit = weights * earned
        likelihood = credit.sum(axis=1, keepdims=True) + 1e-20
        surplus = by_source(counts * (weights - credit / likelihood), sources)
        slope = [
            np.dot(each.flat_clues, part.ravel())
            for each, part in zip(sources, surplus, strict=True)
        ]
        drift = flat - defaults
        return (
            _STIFFNESS * drift @ drift - (counts * np.log(likelihood)).sum(dtype=float),
            2 * _STIFFNESS * drift + np.concatenate(slope),
        )

    options = {"maxiter": _ITERATIONS}
    with single_threaded():
        fit = minimize(loss, defaults, jac=True, method="L-BFGS-B", options=options)
    return np.split(fit.x, clue_ends)
