"""The smallest region that holds a given probability: a highest density region (Hyndman 1996).

A region's size is given as a radius, that of a circle of the same area.
"""

from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from mobviz.core.tables import Bools, Floats
from mobviz.forecasting.track import Points
from mobviz.runtime.kernels import kernel
from mobviz.runtime.lazy import cached_property

COVERAGE = 0.8

_BANDWIDTH = 0.4  # of a point's harmonic mean distance to the others
_NOISE_M = 5
_GRID_LINES = 150
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 65))

# Draws from a kernel of width 1, on a Fibonacci lattice so that any run of them is evenly spread.
# Far ones are drawn too often and count for less, which measures large regions too.
_DRAWS = 144
_TAIL = (np.arange(_DRAWS) * 89 % _DRAWS + 0.5) / _DRAWS
_OFFSETS = np.sqrt(1 / _TAIL - 1) * np.exp(2j * np.pi * np.sqrt(2) * np.arange(_DRAWS))
_MASS = _TAIL / _TAIL.sum()


@dataclass(frozen=True, eq=False)
class Polygon:
    """One part of a region. Its closed rings are the outline, anticlockwise, then any holes."""

    rings: list[Points]
    center: complex
    probability: float

    @property
    def area_m2(self) -> float:
        rings = (ring - self.center for ring in self.rings)  # exact also far from the origin
        return sum(float((ring[:-1].conj() * ring[1:]).imag.sum()) for ring in rings) / 2


def circle(center: complex, radius_m: float) -> list[Polygon]:
    if not np.isfinite(center + radius_m):
        return []
    return [Polygon([center + radius_m * _CIRCLE], center, COVERAGE)]


class KernelDensity:
    """A density for each row of points, shaped (origins, points), whose weights sum to 1.

    Kernels are narrow where points crowd and wide where they are sparse, so that one density can
    hold both a building and the district around it. Their tails fall with the sixth power.
    Areas are measured by importance sampling.
    """

    def __init__(self, points: Points, weights: np.ndarray) -> None:
        self._points, self._weights = points, weights
        nearness = _kernel_sums(points, weights, np.full_like(weights, _NOISE_M), points, False)
        others, nearness = (np.maximum(each - weights, 0) + 1e-5 for each in (1, nearness))
        self._widths = _BANDWIDTH * _NOISE_M * others / nearness

        held = np.cumsum(weights, axis=1)
        counts = np.diff(np.round(held / held[:, -1:] * _DRAWS).astype(int), prepend=0).ravel()
        centers, self._draw_widths = (
            np.repeat(each, counts).reshape(-1, _DRAWS) for each in (points, self._widths)
        )
        self._draws = centers + self._draw_widths * _OFFSETS.astype(np.complex64)
        self._levels = self.at(self._draws)

    def at(self, places: Points) -> np.ndarray:
        """Each row's density at its row of places, per square metre."""
        peaks = 2 / np.pi * self._weights / self._widths**2
        return _kernel_sums(self._points, peaks, self._widths, places, True)

    @cached_property
    def radius_m(self) -> Floats:
        """The size of each row's region that holds `COVERAGE`."""
        mass = np.broadcast_to(_MASS, self._levels.shape)
        return self._radius_above(row_quantiles(self._levels, mass, 1 - COVERAGE))

    def radius_to_hold_m(self, outcomes: Points) -> Floats:
        """The size that each row's region must exceed to hold its outcome."""
        level = self.at(outcomes[:, None])[:, 0]
        return np.where(level < self._levels.min(axis=1), np.inf, self._radius_above(level))

    def region(self, radius_m: float, start: complex = 0) -> list[Polygon]:
        """The first row's region of this size, moved to `start`, the likeliest part first."""
        draws, levels = self._draws[0], self._levels[0]
        level = 0.9999 * levels[self._radius_above(levels) <= radius_m].min()
        east, north = self._grid_lines(level)
        grid = np.log(self.at((east + 1j * north[:, None]).reshape(1, -1)))
        contours = contour_generator(east, north, grid.reshape(len(north), len(east)))
        parts = []
        for corners, starts in zip(*contours.filled(np.log(level), np.inf), strict=True):
            rings = np.split(corners @ [1, 1j], starts[1:-1])
            if (held := _MASS * _inside(rings, draws)).any():
                center = start + complex(np.average(draws, weights=held))
                parts.append(([start + ring for ring in rings], center, held.sum()))
        total = sum(mass for *_, mass in parts)
        found = [Polygon(rings, at, COVERAGE * mass / total) for rings, at, mass in parts]
        return sorted(found, key=lambda part: -part.probability)

    def _radius_above(self, level: np.ndarray) -> Floats:
        area_m2 = ((self._levels > level[:, None]) * _MASS / self._levels).sum(axis=1)
        return np.sqrt(area_m2 / np.pi)

    def _grid_lines(self, level: float) -> list[Floats]:
        """Close together where kernels are narrow, and reaching past the region on every side."""
        used, inside = self._weights[0] > 0, self._levels[0] >= level
        points, widths = self._points[0, used], self._widths[0, used].astype(float)
        # Further than this from every point, even all kernels together fall short of the level.
        reach = widths * (2 / np.pi / widths**2 / level) ** (1 / 6)
        offsets = self._draw_widths[0, inside, None] * np.linspace(-2, 2, 21)
        lines = []
        for axis in (np.real, np.imag):
            draws, ends = axis(self._draws[0, inside]), np.add(axis(points), [-reach, reach])
            fine = np.quantile(draws[:, None] + offsets, np.linspace(0, 1, _GRID_LINES))
            coarse = np.linspace(ends.min(), ends.max(), _GRID_LINES // 3)
            lines.append(np.unique([*draws, *fine, *coarse]))
        return lines


def row_quantiles(values: np.ndarray, weights: np.ndarray, share: float) -> Floats:
    """Of each row, whose weights sum to 1, or to 0 if it has none."""
    order, rows = np.argsort(values, axis=1), np.arange(len(values))
    held = np.cumsum(np.take_along_axis(weights, order, axis=1), axis=1)
    return values[rows, order[rows, np.argmax(held >= share, axis=1)]].astype(float)


def _inside(rings: list[Points], points: Points) -> Bools:
    """By the winding number, to which holes count negative."""
    rays = (ring[:, None] - points for ring in rings)
    return np.sum([np.angle(ray[1:] * ray[:-1].conj()).sum(axis=0) for ray in rays], axis=0) > np.pi


def _kernel_sums(
    points: Points, peaks: np.ndarray, widths: np.ndarray, places: Points, is_steep: bool
) -> np.ndarray:
    """At each place, the sum of peak / (1 + (distance / width)²)^p; p is 3 if steep, else 1/2."""
    kernels = np.stack([points.real, points.imag, peaks, 1 / widths**2], axis=1, dtype=np.float32)
    places = np.stack([places.real, places.imag], axis=1, dtype=np.float32)
    sums = np.empty_like(places[:, 0])
    _sum_kernels(kernels, places, is_steep, sums)
    return sums


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _sum_kernels(kernels: np.ndarray, places: np.ndarray, is_steep: bool, out: np.ndarray) -> None:
    one = np.float32(1)
    for o in range(len(out)):
        for i in range(out.shape[1]):
            total = np.float32(1e-36)
            for j in range(kernels.shape[2]):
                x, y = places[o, 0, i] - kernels[o, 0, j], places[o, 1, i] - kernels[o, 1, j]
                fall = one / (one + (x * x + y * y) * kernels[o, 3, j])
                total += kernels[o, 2, j] * (fall * fall * fall if is_steep else np.sqrt(fall))
            out[o, i] = total
