"""The smallest region that holds a given probability: a highest density region (Hyndman 1996)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from contourpy import contour_generator

from mobviz.core.tables import Bools, Floats
from mobviz.forecasting.track import Points
from mobviz.runtime.kernels import kernel

COVERAGE = 0.8

_BANDWIDTH = 0.4  # of a point's harmonic mean distance to the others
_NOISE_M = np.float32(5)
_CORE = 0.75  # of the peak density; what is denser always belongs to the region
_NO_SURPRISE = -100.0
_GRID_LINES = 300
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 65))


@dataclass(frozen=True, eq=False)
class Polygon:
    """One part of a region. Its closed rings are the outline, anticlockwise, then any holes."""

    rings: list[Points]
    center: complex
    probability: float

    @property
    def area_m2(self) -> float:
        return sum(float((ring[:-1].conj() * ring[1:]).imag.sum()) for ring in self.rings) / 2

    def moved(self, by: complex) -> "Polygon":
        return Polygon([ring + by for ring in self.rings], self.center + by, self.probability)


def circle(center: complex, radius_m: float) -> list[Polygon]:
    if not np.isfinite(center + radius_m):
        return []
    return [Polygon([center + radius_m * _CIRCLE], center, COVERAGE)]


@dataclass(frozen=True, eq=False)
class KernelDensity:
    """A density for each row of weighted points, shaped (origins, points).

    Kernels are narrow where points crowd and wide where they are sparse, so that one density can
    hold both a building and the district around it. Their tails fall with the sixth power.
    """

    points: Points
    weights: np.ndarray

    def surprise(self, outcomes: Points) -> Floats:
        """How far, in log density, each row's outcome lies below the edge of its nominal region."""
        found, (edge, core) = self._log_density(outcomes[:, None])[:, 0], self._levels
        return np.where(found >= core, _NO_SURPRISE, edge - found)

    def region(self, most_surprise: float) -> list[Polygon]:
        """The first row's outcomes of at most this `surprise`, the likeliest part first."""
        edge, core = (each[0] for each in self._levels)
        level = min(edge - most_surprise, core)
        east, north = self._grid_lines(level)
        grid = self._log_density((east + 1j * north[:, None]).reshape(1, -1))
        contours = contour_generator(east, north, grid.reshape(len(north), len(east)))
        points, weights, parts = self.points[0], self.weights[0], []
        for corners, starts in zip(*contours.filled(level, np.inf), strict=True):
            rings = np.split(corners @ [1, 1j], starts[1:-1])
            if (held := weights * _inside(rings, points)).any():
                parts.append((rings, complex(np.average(points, weights=held)), float(held.sum())))
        total = sum(weight for *_, weight in parts)
        found = [Polygon(rings, at, COVERAGE * weight / total) for rings, at, weight in parts]
        return sorted(found, key=lambda part: -part.probability)

    def _grid_lines(self, level: float) -> tuple[Floats, Floats]:
        """Close together where kernels are narrow, and reaching past the region on every side."""
        points, weights, widths = self.points[0], self.weights[0], self._kernels[-1][0]
        # Further than this from every point, even all kernels together fall short of the level.
        reach = widths * (2 / np.pi / widths.astype(float) ** 2 / np.exp(level)) ** (1 / 6)
        inside = self._own_log_density[0] >= level
        offsets = np.minimum(reach, 4 * widths)[inside, None] * np.linspace(-1, 1, 21)

        def lines(at: Floats) -> Floats:
            fine = np.quantile(at[inside, None] + offsets, np.linspace(0, 1, _GRID_LINES))
            ends = (at - reach)[weights > 0].min(), (at + reach)[weights > 0].max()
            return np.union1d(fine, np.linspace(*ends, _GRID_LINES // 5))

        return lines(points.real), lines(points.imag)

    def _log_density(self, places: Points) -> np.ndarray:
        east, north = _planes(places)
        density = np.empty_like(east)
        _sum_kernels(*self._kernels, east, north, density)
        return np.log(density)

    @cached_property
    def _own_log_density(self) -> np.ndarray:
        return self._log_density(self.points)

    @cached_property
    def _levels(self) -> tuple[Floats, Floats]:
        """The log density above which `COVERAGE` of the weight lies, and that of the core."""
        own = self._own_log_density
        return row_quantiles(own, self.weights, 1 - COVERAGE), own.max(axis=1) + np.log(_CORE)

    @cached_property
    def _kernels(self) -> tuple[np.ndarray, ...]:
        east, north = _planes(self.points)
        weights, widths = np.array(self.weights, np.float32, order="C"), np.empty_like(east)
        _harmonic_distances(east, north, weights, widths)
        return east, north, weights, widths * np.float32(_BANDWIDTH)


def row_quantiles(values: np.ndarray, weights: np.ndarray, share: float) -> Floats:
    """Of each row, whose weights sum to 1, or to 0 if it has none."""
    order, rows = np.argsort(values, axis=1), np.arange(len(values))
    held = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    return values[rows, order[rows, np.argmax(held >= share, axis=1)]].astype(float)


def _planes(points: Points) -> tuple[np.ndarray, ...]:
    return tuple(np.array(each, np.float32, order="C") for each in (points.real, points.imag))


def _inside(rings: list[Points], points: Points) -> Bools:
    """By the winding number, to which holes count negative."""
    rays = (ring[:, None] - points for ring in rings)
    return np.sum([np.angle(ray[1:] * ray[:-1].conj()).sum(axis=0) for ray in rays], axis=0) > np.pi


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _harmonic_distances(
    east: np.ndarray, north: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    tiny = np.float32(1e-6)
    for o in range(len(weights)):
        for i in range(weights.shape[1]):
            total, nearness = tiny, tiny / _NOISE_M
            for j in range(weights.shape[1]):
                x, y = east[o, i] - east[o, j], north[o, i] - north[o, j]
                weight = weights[o, j] if i != j else np.float32(0)
                total += weight
                nearness += weight / (np.sqrt(x * x + y * y) + _NOISE_M)
            out[o, i] = total / nearness


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _sum_kernels(
    east: np.ndarray,
    north: np.ndarray,
    weights: np.ndarray,
    widths: np.ndarray,
    at_east: np.ndarray,
    at_north: np.ndarray,
    out: np.ndarray,
) -> None:
    for o in range(len(weights)):
        for i in range(out.shape[1]):
            total = np.float32(1e-36)
            for j in range(weights.shape[1]):
                x, y = at_east[o, i] - east[o, j], at_north[o, i] - north[o, j]
                square = widths[o, j] * widths[o, j]
                falloff = np.float32(1) / (square + x * x + y * y)
                total += weights[o, j] * (square * falloff) * (square * falloff) * falloff
            out[o, i] = total * np.float32(2 / np.pi)
