"""From weighted suggestions to one forecast and its region."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.core.tables import Bools, Floats
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.models.auto.training import TrainingSample
from mobviz.forecasting.models.base import covering
from mobviz.forecasting.regions import COVERAGE, KernelDensity, row_quantiles
from mobviz.forecasting.track import NOWHERE, Points
from mobviz.runtime.kernels import kernel

FEWEST_SUGGESTIONS = 10

_MEDIAN_ITERATIONS = 30
_SHRINKAGES = (1.0, 2.0, 4.0, 8.0, 16.0, 64.0)
_MOST_WIDENING = 2.0  # more would blow the occasional broad ensemble up to the size of a country
_POINT_M = 3.0
_REGION_ORIGINS = 300
_LEAST_SURPRISE = -1.0
_RESOLUTION_M = np.float32(1.0)


@dataclass(frozen=True, eq=False)
class WeightedEnsemble:
    """Suggested moves and their weights, shaped (origins, candidates)."""

    moves: Points
    weights: np.ndarray

    def best_moves(self, shrinkage: float) -> Points:
        """The geometric median, drawn towards staying put as far as it may be sampling noise."""
        median, variance = self._median
        trust = np.maximum(1 - shrinkage * variance / (np.abs(median) ** 2 + 1e-9), 0)
        return np.where(self._has_enough, median * trust, NOWHERE)

    def spread_m(self, centres: Points) -> Floats:
        """The distance from each centre that holds `COVERAGE` of the weight."""
        distances = np.abs(self.moves - centres.astype(np.complex64)[:, None])
        return row_quantiles(distances, self.weights, COVERAGE) + _RESOLUTION_M

    def density(self, origins: np.ndarray | slice = slice(None)) -> KernelDensity:
        return KernelDensity(self.moves[origins], self.weights[origins])

    @cached_property
    def _has_enough(self) -> Bools:
        return np.count_nonzero(self.weights, axis=1) >= FEWEST_SUGGESTIONS

    @cached_property
    def _median(self) -> tuple[Points, Floats]:
        """With its sampling variance."""
        east, north, weights = (
            np.array(each, np.float32, order="C")
            for each in (self.moves.real, self.moves.imag, self.weights)
        )
        found = np.empty((3, len(east)), np.float32)
        _weiszfeld(east, north, weights, found)
        pull = found[2].astype(float)
        return found[0] + 1j * found[1], 4 * np.square(weights).sum(axis=1) / (pull**2 + 1e-40)


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _weiszfeld(east: np.ndarray, north: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Each origin's geometric median, east and north, and the total pull on it."""
    zero, tiny = np.float32(0), np.float32(1e-20)
    for o in range(len(weights)):
        total = to_east = to_north = x = y = zero
        for k in range(weights.shape[1]):
            total += weights[o, k]
            to_east += weights[o, k] * east[o, k]
            to_north += weights[o, k] * north[o, k]
        for _ in range(_MEDIAN_ITERATIONS):
            x, y = to_east / (total + tiny), to_north / (total + tiny)
            total = to_east = to_north = zero
            for k in range(weights.shape[1]):
                dx, dy = east[o, k] - x, north[o, k] - y
                pull = weights[o, k] / np.sqrt(dx * dx + dy * dy + _RESOLUTION_M * _RESOLUTION_M)
                total += pull
                to_east += pull * east[o, k]
                to_north += pull * north[o, k]
        out[0, o], out[1, o], out[2, o] = x, y, total


@dataclass(frozen=True)
class Calibration:
    """How an ensemble is read, as settled on the training sample."""

    shrinkage: float
    widening: float
    margin_m: float  # what is still missing at the most widening
    point_radius_m: float
    surprise: float  # at the edge of the region

    @classmethod
    def of(cls, ensemble: WeightedEnsemble, training: TrainingSample) -> "Calibration":
        shrinkage = min(
            _SHRINKAGES, key=lambda each: training.losses(ensemble.best_moves(each)).sum()
        )
        moves = ensemble.best_moves(shrinkage)
        misses_m, spread_m = np.abs(moves - training.true_moves), ensemble.spread_m(moves)
        # An ensemble that sits on one point, such as a live partner, has no size to scale.
        is_point, counts = spread_m < _POINT_M, training.counts
        point_radius_m = covering(misses_m[is_point], counts[is_point])
        misses_m[is_point] = np.nan
        widening = np.fmin(covering(misses_m / spread_m, counts), _MOST_WIDENING)
        margin_m = np.fmax(covering(misses_m - widening * spread_m, counts), 0)
        rows = spread_evenly(np.flatnonzero(np.isfinite(moves)), _REGION_ORIGINS)
        surprise = covering(
            ensemble.density(rows).surprise(training.true_moves[rows]), counts[rows]
        )
        return cls(
            shrinkage, widening, margin_m, point_radius_m, np.fmax(surprise, _LEAST_SURPRISE)
        )

    def read(self, ensemble: WeightedEnsemble) -> tuple[Points, Floats]:
        """Each origin's move and radius."""
        moves = ensemble.best_moves(self.shrinkage)
        spread_m = ensemble.spread_m(moves)
        radius_m = self.widening * spread_m + self.margin_m
        return moves, np.fmax(radius_m, np.where(spread_m < _POINT_M, self.point_radius_m, 0))
