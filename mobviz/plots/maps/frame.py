"""The part of the world that a map opens on."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.tables import Bools, Floats
from mobviz.plots.maps.layers import Layer, from_world

PITCH, BEARING = 60, -25  # degrees, where time is height

_TIGHTEST_PIXEL = 2.0**-25  # of the world's width: about a metre
_NEIGHBOURHOOD = 2.0**-16  # some 500 m
_FAR = 8  # times the reach of the nearest two thirds
_SLACK = 0.5
_TALLNESS = 0.8  # of the longer side


@dataclass(frozen=True, eq=False)
class Frame:
    """Lengths are shares of the world's width."""

    corners: Floats  # north-west and south-east
    pixel: float
    far_share: float  # of the positions, which the frame ignores
    time_as_height: tuple[float, float] | None

    @classmethod
    def around(
        cls,
        positions: Floats,
        coverage: float,
        width_px: int,
        height_px: int,
        time_as_height: tuple[float, float] | None,
    ) -> "Frame":
        is_near = _are_near(positions) | (coverage == 1)
        corners = _corners(positions[is_near], coverage)
        extent = np.maximum(np.ptp(corners, axis=0), _TIGHTEST_PIXEL * min(width_px, height_px))
        if time_as_height:
            extent = 1.1 * np.maximum(extent, extent.max() / 2)  # a floor, and not a strip
        corners = corners.mean(axis=0) + np.outer([-0.5, 0.5], extent)
        return cls(corners, max(extent / [width_px, height_px]), 1 - is_near.mean(), time_as_height)

    @property
    def latitude(self) -> float:
        return float(from_world(self.corners.mean(axis=0))[0])

    @property
    def top(self) -> float:
        """The height of the last moment."""
        return _TALLNESS * np.ptp(self.corners, axis=0).max() if self.time_as_height else 0.0

    @property
    def outline(self) -> Floats:
        """Corners that take as much of the screen from above as the frame does at its angle."""
        if not self.top:
            return self.corners
        bearing, pitch = np.radians([abs(BEARING), PITCH])
        extent = np.ptp(self.corners, axis=0)
        across, deep = np.cos(bearing) * extent + np.sin(bearing) * extent[::-1]
        tall = deep * np.cos(pitch) + self.top * np.sin(pitch)
        return self.corners.mean(axis=0) + np.outer([-0.5, 0.5], [1.15 * across, tall])

    @property
    def remark(self) -> str:
        far = f"{self.far_share:.0%} lies far outside the opening view."
        return far if self.far_share >= 0.05 else ""

    def heights(self, layer: Layer) -> Floats:
        if self.time_as_height is None or layer.seconds is None:
            return np.zeros(len(layer))
        first, last = self.time_as_height
        return self.top * (layer.seconds - first) / max(last - first, 1)


def _are_near(positions: Floats) -> Bools:
    away = np.hypot(*(positions - np.median(positions, axis=0)).T)
    return away <= _FAR * max(np.quantile(away, 2 / 3), _NEIGHBOURHOOD)


def _corners(positions: Floats, coverage: float) -> Floats:
    """Those of the central positions, widened if the rest lie only a little outside."""
    central = np.quantile(positions, [(1 - coverage) / 2, (1 + coverage) / 2], axis=0)
    whole = np.array([positions.min(axis=0), positions.max(axis=0)])
    is_near = np.abs(whole - central) <= _SLACK * np.ptp(central, axis=0).max()
    return np.where(is_near, whole, central)
