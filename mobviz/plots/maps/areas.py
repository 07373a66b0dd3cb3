"""Layers of filled shapes: regions, and hexagons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import shapely
from pydeck.types import String

from mobviz.core import phrases
from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats, Ints
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.frame import WORLD_PX, Frame, Paper, from_world, world_m
from mobviz.plots.maps.layer import DECIMALS, Drawing, Feature, Layer, outlined, records, rgba

_COVERAGE = 0.92  # of a hexagon's radius, which leaves a seam


@dataclass(eq=False, kw_only=True)
class Region(Layer):
    """One outlined area, which is one feature in the GeoJSON. Make it with `of`."""

    ring: Ints
    part: Sequence[int]  # of each ring
    opacity: float = 0.2
    tip: str = ""
    properties: Part = field(default_factory=dict)

    is_area = True

    @classmethod
    def of(cls, parts: Sequence[Sequence[Floats]], color: str, **more: Any) -> Self:
        """Each part is a list of rings: the outline, then any holes.

        A ring has shape (n, 2), as lat and lon, and may run either way and be open or closed.
        """
        rings = [ring for each in parts for ring in each]
        lat, lon = np.vstack([np.empty((0, 2)), *rings]).T
        ring = np.arange(len(rings)).repeat([len(each) for each in rings])
        part = [number for number, each in enumerate(parts) for _ in each]
        return cls(lat, lon, color, ring=ring, part=part, **more)

    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        rows = [{"rings": rings, "tip": self.tip} for rings in self._parts(at)]
        fill = rgba(self.colors, self.opacity)[0]
        settings = {"get_polygon": "rings", "get_fill_color": fill, "pickable": bool(self.tip)}
        yield "PolygonLayer", rows, settings | outlined(self.colors[0])

    def to_plotly(self, paper: Paper) -> Iterator[Part]:
        rings = [ring for part in self._parts(paper.at(self.world)) for ring in part]
        x, y = np.vstack([[*ring, (np.nan, np.nan)] for ring in rings]).T
        fill = theme.faded(self.colors[0], self.opacity)
        yield charts.line(x, y, self.colors[0], line_width=1.25, fill="toself", fillcolor=fill)

    def to_geojson(self) -> Iterator[Feature]:
        """A ring is never cut, so one on the antimeridian reaches a little beyond it."""
        lon = longitude_near(self.lon, longitude_near(self.lon[0]))
        named = {"name": self.tip} if self.tip else {}
        (properties,) = records(pd.DataFrame([{"color": self.colors[0]} | named | self.properties]))
        parts = self._parts(np.column_stack([lon, self.lat]).round(DECIMALS))
        yield "MultiPolygon", parts, properties

    def _parts(self, at: Floats) -> list[Any]:
        """Closed rings, of which only the holes run clockwise."""
        polygons = shapely.polygons(shapely.linearrings(at, indices=self.ring), indices=self.part)
        return [each.__geo_interface__["coordinates"] for each in shapely.orient_polygons(polygons)]


@dataclass(eq=False, kw_only=True)
class Hexagons(Layer):
    """The centres of the cells of one size, which show while a pixel's width is within `pixels`.

    `radius` and `pixels` are shares of the world's width.
    """

    counts: Ints  # of fixes
    radius: float
    pixels: tuple[float, float] = (0, np.inf)

    is_area = True

    @property
    def per_km2(self) -> Floats:
        return self.counts / (1.5 * 3**0.5 * (self.radius * world_m(self.lat) / 1_000) ** 2)

    def shows_at(self, pixel: float) -> bool:
        return self.pixels[0] <= pixel < self.pixels[1]

    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        colors, counts = rgba(self.colors, 0.85), self.counts.tolist()
        tips = {count: phrases.count(count, "fix", "fixes") for count in set(counts)}
        rows = [
            {"at": position, "color": colors[shade], "tip": tips[count]}
            for position, shade, count in zip(at.tolist(), self.shade.tolist(), counts, strict=True)
        ]
        settings = {
            "get_position": "at",
            "get_fill_color": "color",
            "radius": WORLD_PX * self.radius,
            "radius_units": String("common"),
            "disk_resolution": 6,
            "coverage": _COVERAGE,
            "extruded": False,
            "pickable": True,
            "is_thinnable": True,
            "zooms": (-np.log2(WORLD_PX * np.clip(self.pixels[::-1], 1e-15, 1))).tolist(),
        }
        yield "ColumnLayer", rows, settings

    def to_plotly(self, paper: Paper) -> Iterator[Part]:
        shown = paper.holds(paper.at(self.world), self.radius / paper.pixel)
        rings = self._rings(_COVERAGE * self.radius)
        for shade in np.unique(self.shade[shown & self.shows_at(paper.pixel)]):
            own = rings[shown & (self.shade == shade)]
            apart = np.insert(own, 0, np.nan, axis=1)
            (x, y), color = paper.at(apart.reshape(-1, 2)).T, self.colors[shade]
            yield charts.line(x, y, color, line_width=0, fill="toself", fillcolor=color)

    def to_geojson(self) -> Iterator[Feature]:
        """As with a region, a hexagon on the antimeridian is not cut."""
        lat, lon = from_world(self._rings(self.radius))
        lon += (longitude_near(self.lon) - self.lon)[:, None]
        rings = np.stack([lon, lat], axis=-1).round(DECIMALS).tolist()
        for ring, count in zip(rings, self.counts.tolist(), strict=True):
            yield "Polygon", [ring], {"count": count}

    def _rings(self, radius: float) -> Floats:
        """Shape (n, 7, 2) in the world: closed, and anticlockwise on the map."""
        turn = np.radians(60 * (np.arange(7) % 6))
        return self.world[:, None] + radius * np.column_stack([np.cos(turn), -np.sin(turn)])
