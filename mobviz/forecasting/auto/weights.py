"""Learn how much each suggested move deserves to count.

A candidate's score is linear in its clues, and the weights are the softmax of the scores. The
coefficients start from defaults and move as far as the rehearsed outcomes justify.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from mobviz.forecasting.auto.blas import single_threaded
from mobviz.forecasting.auto.cloud import Cloud
from mobviz.forecasting.auto.moments import Moments
from mobviz.forecasting.auto.rehearsal import Rehearsal
from mobviz.forecasting.track import Points
from mobviz.tables import Bools, Floats, Ints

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
    users: tuple[str, ...]
    moments: Moments  # where the suggestions come from

    @classmethod
    def of(
        cls,
        moves: Points,
        usable: Bools,
        clues: Clues,
        users: tuple[str, ...],
        moments: Moments,
        head_start: ArrayLike = 0.0,
    ) -> "Candidates":
        table = np.empty((len(clues), *moves.shape), dtype=np.float32)
        for row, (values, _) in zip(table, clues.values(), strict=True):
            row[:] = values
        table[:, ~usable] = 0
        defaults = np.array([default for _, default in clues.values()], dtype=float)
        moves = np.where(usable, moves, 0).astype(np.complex64)
        head_start = np.where(usable, head_start, _UNUSABLE).astype(np.float32)
        return cls(moves, head_start, table, defaults, users, moments)

    @property
    def usable(self) -> Bools:
        return self.head_start > _UNUSABLE

    def with_clues(self, clues: Clues) -> "Candidates":
        more = self.of(self.moves, self.usable, clues, self.users, self.moments)
        return replace(
            self,
            clues=np.concatenate([self.clues, more.clues]),
            defaults=np.concatenate([self.defaults, more.defaults]),
        )

    def settled_at(self, weights: np.ndarray) -> "Candidates":
        """The same moves, starting from these weights and without their clues."""
        head_start = np.log(np.maximum(weights, 1e-30))
        return self.of(self.moves, self.usable, {}, self.users, self.moments, head_start)

    def of_origins(self, rows: Ints) -> "Candidates":
        return replace(
            self,
            moves=self.moves[rows],
            head_start=self.head_start[rows],
            clues=self.clues.take(rows, axis=1),
            moments=self.moments[rows],
        )


def cloud_of(sources: list[Candidates], coefficients: list[Floats]) -> Cloud:
    return Cloud(np.hstack([each.moves for each in sources]), _weigh(sources, coefficients))


def by_source(table: np.ndarray, sources: list[Candidates]) -> list[np.ndarray]:
    """A table with a column per candidate, cut into each source's columns."""
    return np.split(table, np.cumsum([each.moves.shape[1] for each in sources])[:-1], axis=1)


def hits(misses: Points, reach_m: float) -> np.ndarray:
    """Credit for a suggestion that misses by so much: 1 for none, and a heavy tail."""
    return (1 + (np.abs(misses) / (_HIT_WIDTH * reach_m)) ** 2) ** -1.5


def _weigh(sources: list[Candidates], coefficients: list[Floats]) -> np.ndarray:
    """Weights of all candidates side by side. A row sums to 1, or to 0 if none is usable."""
    scores = np.hstack(
        [
            each.head_start + np.einsum("c,cok->ok", own.astype(np.float32), each.clues)
            for each, own in zip(sources, coefficients, strict=True)
        ]
    )
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    weights *= scores > _UNUSABLE
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)


def learn(sources: list[Candidates], rehearsal: Rehearsal, reach_m: float) -> list[Floats]:
    """Coefficients under which the true moves are likeliest, held near the defaults."""
    misses = np.hstack([each.moves for each in sources]) - rehearsal.true_moves[:, None]
    earned = hits(misses.astype(np.complex64), reach_m) + 1e-12
    counts = rehearsal.counts[:, None].astype(np.float32)
    defaults = np.concatenate([each.defaults for each in sources])
    clue_ends = np.cumsum([len(each.defaults) for each in sources])[:-1]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = _weigh(sources, np.split(flat, clue_ends))
        credit = weights * earned
        likelihood = credit.sum(axis=1, keepdims=True) + 1e-20
        surplus = by_source(counts * (weights - credit / likelihood), sources)
        slope = [
            np.einsum("cn,n->c", each.clues.reshape(len(each.clues), -1), part.ravel())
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
