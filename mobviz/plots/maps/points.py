"""Layers of single positions: discs, and heat maps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from mobviz.core.tables import Floats
from mobviz.plots import charts, theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.frame import Frame, Paper
from mobviz.plots.maps.layer import (
    LONGEST_TIP,
    PIXELS,
    Drawing,
    Feature,
    Layer,
    outlined,
    records,
    rgba,
)

_HEAT_SHADES = 2_048
_HEAT_CELL_PX = 2


@dataclass(eq=False, kw_only=True)
class Discs(Layer):
    """The radius in pixels and each text are one for all, or one each.

    A `tip` shows on pointing, a `label` stands beside its disc, and a click reports the `id`.
    `properties` go into the GeoJSON.
    """

    radius: Any = 4
    outline: str | None = None
    tip: Any = ""
    label: Any = ""
    id: Any = ""
    properties: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.radius = np.broadcast_to(np.round(self.radius, 1), len(self))
        self.tip, self.label, self.id = (
            np.broadcast_to(np.asarray(texts, object), len(self))
            for texts in (self.tip, self.label, self.id)
        )

    def thinned(self, most: int, pixel: float) -> Self:
        """Keep the largest, or an even sample where all are alike."""
        if not np.ptp(self.radius):
            return super().thinned(most, pixel)
        return self.take(np.sort(np.argsort(-self.radius, kind="stable")[:most]))

    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        rows = [{"at": position} for position in at.tolist()]
        colors = rgba(self.colors, self.opacity)
        # What is the same for all is sent once.
        columns = {"radius": self.radius} if np.ptp(self.radius) else {}
        columns |= {"color": np.array(colors)[self.shade]} if len(colors) > 1 else {}
        for name, values in columns.items():
            for row, value in zip(rows, values.tolist(), strict=True):
                row[name] = value
        for name, texts, longest in (("tip", self.tip, LONGEST_TIP), ("id", self.id, None)):
            for index in np.flatnonzero(texts):
                rows[index][name] = texts[index][:longest]
        settings = {
            "get_position": "at",
            "get_fill_color": "color" if "color" in columns else colors[0],
            "get_radius": "radius" if "radius" in columns else float(self.radius[0]),
            "radius_units": PIXELS,
            "billboard": bool(frame.top) and self.seconds is not None,
            "pickable": any(self.tip) or any(self.id),
            "is_thinnable": True,
        }
        yield "ScatterplotLayer", rows, settings | (outlined(self.outline) if self.outline else {})

    def to_plotly(self, paper: Paper) -> Iterator[Part]:
        at = paper.at(self.world, self.seconds)
        rows = np.flatnonzero(paper.holds(at, self.radius.max()))
        shown, fills = self.take(rows), [theme.faded(each, self.opacity) for each in self.colors]
        fill = np.take(fills, shown.shade).tolist() if len(fills) > 1 else fills[0]
        edge = {"color": self.outline, "width": 1.25 if self.outline else 0}
        marker = {"size": 2 * shown.radius, "line": edge, "opacity": 1}
        trace = charts.dots(at[rows, 0], at[rows, 1], fill, marker=marker)
        if any(self.tip):
            tips = [tip.replace("\n", "<br>") for tip in theme.labels(shown.tip)]
            trace |= {"hover": "%{hovertext}", "hovertext": tips}
        yield trace | {"customdata": shown.id if any(self.id) else None}

    def to_geojson(self) -> Iterator[Feature]:
        table = pd.DataFrame({"color": np.take(self.colors, self.shade)})
        if self.properties is not None:
            table = table.assign(**self.properties.reset_index(drop=True))
        elif any(self.tip):
            table["name"] = self.tip
        for position, properties in zip(self.coordinates.tolist(), records(table), strict=True):
            yield "Point", position, properties


def labelled(layers: Sequence[Layer]) -> list[tuple[Discs, str, float]]:
    """Each labelled disc as a layer of its own, with its label and radius. The largest first."""
    found = [
        (layer.take(np.array([row])), layer.label[row][:LONGEST_TIP], float(layer.radius[row]))
        for layer in layers
        if isinstance(layer, Discs)
        for row in np.flatnonzero(layer.label)
    ]
    return sorted(found, key=lambda each: -each[2])


@dataclass(eq=False, kw_only=True)
class Density(Layer):
    """A heat map of the weights, on a log scale up to the densest spot in view."""

    weights: Floats

    def thinned(self, most: int, pixel: float) -> Self:
        """Pool neighbors, so that no weight is lost."""
        world, size = self.world @ [1, 1j], 0.2 * pixel
        while (cell := pd.factorize(np.round(world / size))[0]).max() >= most:
            size *= 1.6
        lat, lon = (np.bincount(cell, axis) / np.bincount(cell) for axis in (self.lat, self.lon))
        weights = np.bincount(cell, self.weights).astype(float)
        return replace(self, lat=lat, lon=lon, shade=0, weights=weights)

    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        """deck.gl's scale is linear, so the logarithm goes into a long list of colours."""
        levels = self._levels((np.arange(_HEAT_SHADES) + 0.5) / _HEAT_SHADES)
        weights = (self.weights / (self.weights.mean() or 1)).round(4)
        columns = zip(at.tolist(), weights.tolist(), strict=True)
        settings = {
            "get_position": "at",
            "get_weight": "weight",
            "color_range": (self._colors(levels) * [1, 1, 1, 230]).astype(int).tolist(),
            "radius_pixels": 13,
            "threshold": 10**-self._decades,
            "weights_texture_size": 512,
            "debounce_timeout": 200,
        }
        yield "HeatmapLayer", [{"at": each, "weight": weight} for each, weight in columns], settings

    def to_plotly(self, paper: Paper) -> Iterator[Part]:
        x, y = (np.arange(-half, half + _HEAT_CELL_PX, _HEAT_CELL_PX) for half in paper.size / 2)
        east, north = paper.at(self.world).T
        cells = np.histogram2d(north, east, [y, x], weights=self.weights)[0]
        cells = scipy.ndimage.gaussian_filter(cells, 1.6)
        if cells.any():
            z, stops = np.rint(255 * self._levels(cells / cells.max())), np.linspace(0, 1, 21)
            colors = ["rgba({:.0f},{:.0f},{:.0f},{:.2f})".format(*at) for at in self._colors(stops)]
            scale = {"colorscale": list(zip(stops, colors, strict=True)), "showscale": False}
            yield (
                charts.heat_map(z.astype("u1"), "", "", x=x, y=y, zmax=255, zsmooth="fast") | scale
            )

    def to_geojson(self) -> Iterator[Feature]:
        for position, weight in zip(self.coordinates.tolist(), self.weights.tolist(), strict=True):
            yield "Point", position, {"weight": weight}

    @property
    def _decades(self) -> float:
        """How many powers of ten the colours span, down from the densest spot."""
        return float(np.clip(np.log10(len(self)) - 0.5, 1.5, 3.3))

    def _levels(self, shares: Floats) -> Floats:
        return np.maximum(1 + np.log10(np.maximum(shares, 1e-9)) / self._decades, 0)

    def _colors(self, levels: Floats) -> Floats:
        """Red, green, blue and opacity. Heat fades in from nothing."""
        return np.column_stack([theme.along(self.colors, levels), np.minimum(2.5 * levels, 1)])
