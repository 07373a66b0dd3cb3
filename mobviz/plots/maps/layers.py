"""What a map holds, in full, and how each kind of layer gives up detail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import Bools, Floats, Ints

_MERCATOR_LIMIT = 85.0
_UNSEEN_PX = (0.2, 0.9, 2.3, 3.7)  # grids that share no lines, for a stop may straddle one
_STRETCH = 40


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


@dataclass(frozen=True, eq=False, kw_only=True)
class _Positions:
    """All are known. Longitudes lie within 180 degrees of the map's middle."""

    name: str
    lat: Floats
    lon: Floats
    seconds: Floats | None = None
    is_guide: bool = False  # part of an axis, and not data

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
    width_px: float
    opacity: float
    dot_px: float
    tips: Sequence[str]
    is_played: bool

    @property
    def is_lone(self) -> Bools:
        return self.lifted & np.append(self.lifted[1:], True)

    @property
    def is_dotted(self) -> Bools:
        return self.is_lone | (self.dot_px > 0)

    @property
    def dot_radius_px(self) -> float:
        return self.dot_px or max(self.width_px / 2, 1.5)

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
        return replace(
            self,
            lat=self.lat[rows],
            lon=self.lon[rows],
            seconds=None if self.seconds is None else self.seconds[rows],
            marks=self.marks.iloc[rows],
            properties=None,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Density(_Positions):
    weights: Floats
    colors: Sequence[str]

    @property
    def decades(self) -> float:
        """How many powers of ten the colours span, down from the densest spot."""
        return float(np.clip(np.log10(len(self)) - 0.5, 1.5, 3.3))

    def thinned(self, most: int, pixel: float) -> "Density":
        """Pool neighbours, so that no weight is lost."""
        world, size = self.world @ [1, 1j], _UNSEEN_PX[0] * pixel
        while (cell := pd.factorize(np.round(world / size))[0]).max() >= most:
            size *= 1.6
        counts = np.bincount(cell)
        lat, lon = (np.bincount(cell, axis) / counts for axis in (self.lat, self.lon))
        weights = np.bincount(cell, self.weights).astype(float)
        return replace(self, lat=lat, lon=lon, weights=weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class Hexagons(_Positions):
    """The centres of the cells of one size, which show while a pixel's width is within `pixels`.

    `radius` and `pixels` are shares of the world's width. A shade indexes `colors`.
    """

    counts: Ints
    nouns: tuple[str, str]  # for one and for several
    radius: float
    pixels: tuple[float, float]
    shade: Ints
    colors: Sequence[str]

    @property
    def corners(self) -> Floats:
        """Shape (n, 7, 2) in the world: closed rings, anticlockwise on the map."""
        turn = np.radians(60 * (np.arange(7) % 6))
        return self.world[:, None] + self.radius * np.column_stack([np.cos(turn), -np.sin(turn)])

    def shows_at(self, pixel: float) -> bool:
        return self.pixels[0] <= pixel < self.pixels[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Polygons(_Positions):
    """One region in any number of parts. Rings are closed, and holes run clockwise."""

    rings: Sequence[Sequence[slice]]  # for each part, the rows of its outline and then of its holes
    color: str
    opacity: float
    tip: str
    properties: Mapping[str, Any]


Layer = Line | Discs | Density | Hexagons | Polygons


def thinned(layers: Sequence[Layer], budget: int, pixel: float) -> list[Layer]:
    """About `budget` positions in all. Small layers stay whole, and so do areas."""
    sizes = np.sort([len(layer) for layer in layers if not isinstance(layer, Hexagons | Polygons)])
    caps = (budget - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
    most = max(int(next(iter(caps[caps < sizes]), budget)), 2)
    return [
        layer
        if isinstance(layer, Hexagons | Polygons) or len(layer) <= most
        else layer.thinned(most, pixel)
        for layer in layers
    ]


def thinning_remark(layers: Sequence[Layer], drawn: Sequence[Layer]) -> str:
    held, shown = (
        sum(len(layer) for layer in each if isinstance(layer, Line | Discs))
        for each in (layers, drawn)
    )
    return f"Thinned: {shown:,} of {held:,} positions are drawn." * (shown < held)


def even_stretches(count: int, most: int, length: int) -> Ints:
    """At most `most` of `count` positions, in evenly spread runs of `length`."""
    if count <= most:
        return np.arange(count)
    length = min(length, most)
    firsts = np.linspace(0, count - length, most // length).astype(np.int64)
    return (firsts[:, None] + np.arange(length)).ravel()
