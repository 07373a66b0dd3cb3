"""What a map holds, in full, and how each kind of layer gives up detail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mobviz.core.tables import Bools, Floats, Ints

_MERCATOR_LIMIT = 85.0
_UNSEEN_PX = (0.2, 0.9, 2.3, 3.7)  # grids that share no lines, for a stop may straddle one
_STRETCH = 40


def to_world(lat: Floats, lon: Floats) -> Floats:
    """Web Mercator, shape (n, 2): the world is a unit square with its origin in the north-west."""
    phi = np.radians(np.clip(lat, -_MERCATOR_LIMIT, _MERCATOR_LIMIT))
    return 0.5 + np.column_stack([lon / 360, -np.arcsinh(np.tan(phi)) / (2 * np.pi)])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Positions:
    """All are known. Longitudes lie within 180 degrees of the map's middle."""

    name: str
    lat: Floats
    lon: Floats

    def __len__(self) -> int:
        return len(self.lat)

    @property
    def world(self) -> Floats:
        return to_world(self.lat, self.lon)


@dataclass(frozen=True, eq=False, kw_only=True)
class Line(_Positions):
    """`lifted` and `shade` describe the step that ends at a position.

    A shade indexes `colors`, and `tips` too unless there is one for all.
    """

    lifted: Bools
    shade: Ints
    colors: Sequence[str]
    seconds: Floats | None
    width_px: float
    opacity: float
    dot_px: float
    tips: Sequence[str]
    is_played: bool

    def thinned(self, most: int, pixel: float) -> "Line":
        """Drop moves too small to see; if that is not enough, keep evenly spread stretches.

        Playback needs every period, so there the positions are spread singly, which cuts corners.
        """
        world, rows = self.world, np.arange(len(self))
        for size_px in _UNSEEN_PX:
            cell = np.floor((world[rows] / (size_px * pixel)).T)
            moves = (np.diff(cell[0]) != 0) | (np.diff(cell[1]) != 0)
            arrives = self.lifted[rows] | np.append(True, moves)
            rows = rows[arrives | np.append(arrives[1:], True)]  # a stop keeps its end
            if len(rows) <= most:
                break
        kept = even_stretches(len(rows), most, 1 if self.is_played else _STRETCH)
        skips = (np.diff(kept, prepend=0) > 1) & (not self.is_played)
        rows = rows[kept]
        return replace(
            self,
            lat=self.lat[rows],
            lon=self.lon[rows],
            lifted=skips | (np.diff(np.cumsum(self.lifted)[rows], prepend=0) > 0),
            shade=self.shade[rows],
            seconds=None if self.seconds is None else self.seconds[rows],
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Discs(_Positions):
    """`marks` has a row each: color, radius, and any of tip, label and id."""

    marks: pd.DataFrame
    properties: pd.DataFrame | None
    in_metres: bool
    opacity: float
    outline: str | None

    def thinned(self, most: int, pixel: float) -> "Discs":
        """Keep the largest, or an even sample where all are alike."""
        radius = self.marks["radius"].to_numpy()
        largest = np.sort(np.argsort(-radius, kind="stable")[:most])
        rows = largest if np.ptp(radius) else even_stretches(len(self), most, 1)
        marks = self.marks.iloc[rows]
        return replace(self, lat=self.lat[rows], lon=self.lon[rows], marks=marks, properties=None)


@dataclass(frozen=True, eq=False, kw_only=True)
class Density(_Positions):
    weights: Floats
    colors: Sequence[str]

    def thinned(self, most: int, pixel: float) -> "Density":
        """Pool neighbours, so that no weight is lost."""
        world, size = self.world @ [1, 1j], _UNSEEN_PX[0] * pixel
        while (cell := pd.factorize(np.round(world / size))[0]).max() >= most:
            size *= 3
        counts = np.bincount(cell)
        lat, lon = (np.bincount(cell, axis) / counts for axis in (self.lat, self.lon))
        weights = np.bincount(cell, self.weights).astype(float)
        return replace(self, lat=lat, lon=lon, weights=weights)


Layer = Line | Discs | Density


def even_stretches(count: int, most: int, length: int) -> Ints:
    """At most `most` of `count` positions, in evenly spread runs of `length`."""
    if count <= most:
        return np.arange(count)
    length = min(length, most)
    firsts = np.linspace(0, count - length, most // length).astype(np.int64)
    return (firsts[:, None] + np.arange(length)).ravel()
