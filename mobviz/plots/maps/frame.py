"""The projection, the part of the world that a map opens on, and its place on paper."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import Bools, Floats

WORLD_PX = 512  # at zoom 0
PITCH, BEARING = 60, -25  # degrees, where time is height
ALTITUDE = 3  # screens from the camera to the ground: what is upright then looks upright

_MERCATOR_LIMIT = 85.0
_TIGHTEST_PIXEL = 2.0**-25  # of the world's width: about a metre
_NEIGHBORHOOD = 2.0**-16  # some 500 m
_FAR = 8  # times the reach of the nearest two thirds
_SLACK = 0.5
_TALLNESS = 0.8  # of the longer side


def to_world(lat: Floats, lon: Floats) -> Floats:
    """Web Mercator, shape (n, 2): the world is a unit square with its origin in the north-west."""
    phi = np.radians(np.clip(lat, -_MERCATOR_LIMIT, _MERCATOR_LIMIT))
    return 0.5 + np.column_stack([lon / 360, -np.arcsinh(np.tan(phi)) / (2 * np.pi)])


def from_world(world: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes of positions shaped (..., 2)."""
    lat = np.degrees(np.arctan(np.sinh(2 * np.pi * (0.5 - world[..., 1]))))
    return lat, 360 * (world[..., 0] - 0.5)


def world_m(lat: Floats | float) -> Floats:
    """The metres that the width of the world stands for at this latitude."""
    return 360 * METRES_PER_DEGREE * np.cos(np.radians(lat))


class Frame:
    """Lengths are shares of the world's width, and `corners` the north-west and south-east.

    `top` is the height of the end of the `period`, and 0 on a flat map.
    """

    def __init__(
        self, world: Floats, coverage: float, size_px: Floats, period: tuple[float, float] | None
    ) -> None:
        is_near = _are_near(world) | (coverage == 1)
        corners = _corners(world[is_near], coverage)
        extent = np.maximum(np.ptp(corners, axis=0), _TIGHTEST_PIXEL * size_px.min())
        if period:
            extent = 1.1 * np.maximum(extent, extent.max() / 2)  # a floor, and not a strip
        self.middle, self.period = corners.mean(axis=0), period
        self.corners = self.middle + np.outer([-0.5, 0.5], extent)
        self.pixel = float(max(extent / size_px))
        self.top = _TALLNESS * float(extent.max()) if period else 0.0
        self.far_share = 1 - is_near.mean()  # of the positions, which the frame ignores

    @property
    def outline(self) -> Floats:
        """Corners that take as much of the screen from above as the frame does at its angle."""
        if not self.top:
            return self.corners
        across, tall = np.ptp(self.box @ _turn(BEARING, PITCH), axis=0)
        return self.middle + np.outer([-0.5, 0.5], [1.15 * across, tall])

    @property
    def box(self) -> Floats:
        """Shape (8, 3): the corners at the ground and at the top."""
        return np.array(list(product(*self.corners.T, (0, self.top))))

    def raised(self, world: Floats, seconds: Floats | None = None) -> Floats:
        """Shape (n, 3): positions with their heights."""
        heights = np.zeros(len(world))
        if self.period and seconds is not None:
            first, last = self.period
            heights = self.top * (seconds - first) / max(last - first, 1)
        return np.column_stack([world, heights])


class Paper:
    """A frame seen from far away, in pixels right of and above the middle of the picture.

    `camera` may give `bounds` (west, south, east, north), or `bearing` and `pitch`.
    """

    def __init__(self, frame: Frame, width_px: int, camera: Mapping[str, Any]) -> None:
        self.frame, self._turn = frame, _turn(0, 0)
        box, margin = frame.box, 1.15
        if frame.top:
            self._turn = _turn(camera.get("bearing", BEARING), camera.get("pitch", PITCH))
        elif "bounds" in camera:
            lon, lat = np.reshape(camera["bounds"], (2, 2)).T
            box, margin = frame.raised(to_world(lat, lon)), 1.0
        flat = box @ self._turn
        extent = margin * np.ptp(flat, axis=0)
        height_px = np.clip(width_px * extent[1] / extent[0], 0.45 * width_px, min(width_px, 520))
        times_px = np.array([80 * bool(frame.top), 0])  # beside the axis, on the right
        self.size = np.array([width_px, height_px])
        self.pixel = max(extent / (self.size - times_px))
        self._middle = (flat.min(axis=0) + flat.max(axis=0) + self.pixel * times_px) / 2
        self.middle = frame.middle if frame.top else self._middle * [1, -1]  # in the world

    def at(self, world: Floats, seconds: Floats | None = None) -> Floats:
        flat = self.frame.raised(world, seconds) @ self._turn
        return ((flat - self._middle) / self.pixel).round(2).astype(np.float32)

    def holds(self, at: Floats, margin_px: float = 0) -> Bools:
        return np.asarray((np.abs(at) <= self.size / 2 + margin_px).all(axis=-1))


def _turn(*bearing_and_pitch: float) -> Floats:
    """Shape (3, 2): where east, south and up point on paper."""
    bearing, pitch = np.radians(bearing_and_pitch)
    right, ahead = np.cos(bearing), np.sin(bearing)
    ground = np.array([[right, ahead], [ahead, -right]]) * [1, np.cos(pitch)]
    return np.vstack([ground, [0, np.sin(pitch)]])


def _are_near(world: Floats) -> Bools:
    away = np.hypot(*(world - np.median(world, axis=0)).T)
    return away <= _FAR * max(np.quantile(away, 2 / 3), _NEIGHBORHOOD)


def _corners(world: Floats, coverage: float) -> Floats:
    """Those of the central positions, widened if the rest lie only a little outside."""
    central = np.quantile(world, [(1 - coverage) / 2, (1 + coverage) / 2], axis=0)
    whole = np.array([world.min(axis=0), world.max(axis=0)])
    is_near = np.abs(whole - central) <= _SLACK * np.ptp(central, axis=0).max()
    return np.where(is_near, whole, central)
