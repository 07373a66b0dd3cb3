"""From weighted suggestions to one forecast and its region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.forecasting.auto.rehearsal import Rehearsal
from mobviz.forecasting.model import COVERAGE, covering
from mobviz.forecasting.track import NOWHERE, Points
from mobviz.tables import Floats

FEWEST_SUGGESTIONS = 10

_MEDIAN_ITERATIONS = 30
_CAUTIONS = (1.0, 2.0, 4.0, 8.0, 16.0, 64.0)
_RESOLUTION_M = np.float32(1.0)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Suggested moves and their weights, shaped (origins, candidates)."""

    moves: Points
    weights: np.ndarray

    def best_moves(self, caution: float) -> Points:
        """The geometric median, drawn towards staying put as far as it may be sampling noise."""
        median, variance = self._median
        trust = np.maximum(1 - caution * variance / (np.abs(median) ** 2 + 1e-9), 0)
        enough = np.count_nonzero(self.weights, axis=1) >= FEWEST_SUGGESTIONS
        return np.where(enough, median * trust, NOWHERE)

    def spread_m(self, centres: Points) -> Floats:
        """The distance from each centre that holds `COVERAGE` of the weight."""
        distances = np.abs(self.moves - centres.astype(np.complex64)[:, None])
        order = np.argsort(distances, axis=1)
        held = np.cumsum(np.take_along_axis(self.weights, order, axis=1), axis=1)
        origins = np.arange(len(order))
        edge = order[origins, np.argmax(held >= COVERAGE, axis=1)]
        return distances[origins, edge].astype(float) + _RESOLUTION_M

    @cached_property
    def _median(self) -> tuple[Points, Floats]:
        """Weiszfeld's iteration, and the sampling variance of its result."""
        east, north = self.moves.real.copy(), self.moves.imag.copy()
        pull = self.weights
        for _ in range(_MEDIAN_ITERATIONS):
            total = pull.sum(axis=1, keepdims=True) + 1e-20
            x, y = (np.einsum("ok,ok->o", pull, axis)[:, None] / total for axis in (east, north))
            pull = self.weights / np.sqrt((east - x) ** 2 + (north - y) ** 2 + _RESOLUTION_M**2)
        variance = 4 * (self.weights**2).sum(axis=1) / (pull.sum(axis=1, dtype=float) ** 2 + 1e-40)
        return (x + 1j * y)[:, 0], variance


@dataclass(frozen=True)
class Calibration:
    """How a cloud is read, as settled on the rehearsals."""

    caution: float
    widening: float

    @classmethod
    def of(cls, cloud: Cloud, rehearsal: Rehearsal) -> "Calibration":
        caution = min(_CAUTIONS, key=lambda each: rehearsal.losses(cloud.best_moves(each)).sum())
        moves = cloud.best_moves(caution)
        misses = np.abs(moves - rehearsal.true_moves) / cloud.spread_m(moves)
        widening = covering(misses, rehearsal.counts)
        return cls(caution, widening if np.isfinite(widening) else 1.0)

    def read(self, cloud: Cloud) -> tuple[Points, Floats]:
        """Each origin's move and radius."""
        moves = cloud.best_moves(self.caution)
        return moves, self.widening * cloud.spread_m(moves)
