"""From weighted suggestions to one move, and how widely they scatter."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.tables import Floats
from mobviz.forecasting.regions import COVERAGE, row_quantiles
from mobviz.forecasting.track import NOWHERE, Points
from mobviz.runtime.kernels import kernel

FEWEST_SUGGESTIONS = 10

_MEDIAN_ITERATIONS = 30
_SHRINKAGE = 2  # in sampling variances
_RESOLUTION_M = np.float32(1.0)


@dataclass(frozen=True, eq=False)
class WeightedEnsemble:
    """Suggested moves and their weights, shaped (origins, candidates)."""

    moves: Points
    weights: np.ndarray

    def best_moves(self) -> Points:
        """The geometric median, drawn towards staying put as far as it may be sampling noise."""
        found = np.zeros((len(self.moves), 3), np.float32)
        columns = [self.moves.real, self.moves.imag, self.weights]
        _weiszfeld(np.stack(columns, axis=1, dtype=np.float32), found)
        east, north, pull = found.T.astype(float)
        median = east + 1j * north
        variance = 4 * np.square(self.weights).sum(axis=1) / (pull**2 + 1e-40)
        trust = np.maximum(1 - _SHRINKAGE * variance / (np.abs(median) ** 2 + 1e-9), 0)
        has_enough = np.count_nonzero(self.weights, axis=1) >= FEWEST_SUGGESTIONS
        return np.where(has_enough, median * trust, NOWHERE)

    def expected_gain(self, moves: Points) -> Floats:
        """The error that each move should save against stay-put, as a share of its length."""
        saved_m = np.abs(self.moves) - self._distances_m(moves)
        return (self.weights * saved_m).sum(axis=1) / (np.abs(moves) + 1e-6)

    def spread_m(self, centers: Points) -> Floats:
        """The distance from each center that holds `COVERAGE` of the weight."""
        return row_quantiles(self._distances_m(centers), self.weights, COVERAGE) + _RESOLUTION_M

    def _distances_m(self, centers: Points) -> np.ndarray:
        return np.abs(self.moves - centers.astype(np.complex64)[:, None])


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _weiszfeld(points: np.ndarray, out: np.ndarray) -> None:
    """From rows of east, north and weight: each origin's geometric median, and the pull on it."""
    for o in range(len(points)):
        x = y = np.float32(0)
        blur = np.float32(1e16)  # so that the first step goes to the mean
        for _ in range(_MEDIAN_ITERATIONS):
            total, to_east, to_north = np.float32(1e-30), np.float32(0), np.float32(0)
            for k in range(points.shape[2]):
                east, north = points[o, 0, k] - x, points[o, 1, k] - y
                pull = points[o, 2, k] / np.sqrt(east * east + north * north + blur)
                total += pull
                to_east += pull * east
                to_north += pull * north
            x, y, blur = x + to_east / total, y + to_north / total, _RESOLUTION_M * _RESOLUTION_M
            out[o, 0], out[o, 1], out[o, 2] = x, y, total
