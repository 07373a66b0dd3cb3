"""The map that a page composes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.geodesy import centre, longitude_near
from mobviz.core.tables import Bools, Floats
from mobviz.plots.maps import geojson, renderer
from mobviz.plots.maps.layers import Density, Discs, Layer, Line, to_world
from mobviz.plots.maps.scene import describe_layers

_TIGHTEST_PIXEL = 2.0**-25  # of the world's width: about a metre
_NEIGHBOURHOOD = 2.0**-16  # some 500 m
_FAR = 8  # times the reach of the nearest two thirds
_SLACK = 0.5
_MOST_FRAMED = 50_000
_ROUTE_INTERVAL_S = 240


def traces_routes(moving_intervals_s: Floats) -> bool:
    """Whether lines between moving fixes follow the way taken. If not, dots say more."""
    return not len(moving_intervals_s) or bool(np.median(moving_intervals_s) <= _ROUTE_INTERVAL_S)


class Map:
    """A view fitted to some positions, and the layers drawn on it, the last on top.

    With `coverage` below 1, the view ignores far trips, which would shrink a town to a dot, and
    holds that share of the other positions on each axis. Colours are hex strings, and all text is
    plain. A layer's `name` goes into the GeoJSON. Times show on the clock of `zone`, and `playback`
    animates them.
    """

    def __init__(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        coverage: float = 1.0,
        height_px: int = 480,
        width_px: int = 900,
        zone: str = "UTC",
        playback: bool = False,
    ) -> None:
        self.height_px = height_px
        self.layers: list[Layer] = []
        self._zone, self._playback = zone, playback
        self._key: list[dict[str, Any]] = []
        self._described: dict[str, Any] | None = None
        stride = np.size(lat) // _MOST_FRAMED + 1
        lat, lon = np.asarray(lat)[::stride], np.asarray(lon)[::stride]
        self._middle_lon = centre(lat, lon)[1]
        positions = to_world(*self._known(lat, lon)[:2])
        is_near = _are_near(positions) | (coverage == 1)
        self._frame, self._far_share = _frame(positions[is_near], coverage), 1 - is_near.mean()
        extent = np.ptp(self._frame, axis=0) / [width_px, height_px]
        self._pixel = max(*extent, _TIGHTEST_PIXEL)

    def path(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        color: str | Sequence[str],
        shade: ArrayLike = 0,
        breaks: ArrayLike = (),
        seconds: ArrayLike | None = None,
        width_px: float = 2,
        dot_px: float = 0,
        opacity: float = 0.9,
        tip: str | Sequence[str] = "",
        name: str = "path",
    ) -> None:
        """A line, lifted at missing positions and before each index in `breaks`.

        Of several colours or tips, `shade` picks one for the step to each position. `seconds`
        count from 1970 UTC. `dot_px` marks every position; one that has no line is always marked.
        """
        lat, lon, known = self._known(lat, lon)
        lifted = np.append(True, ~known[:-1])[: len(known)]
        starts = np.asarray(breaks, dtype=int)
        lifted[starts[starts < len(known)]] = True
        round_the_far_side = np.abs(np.diff(lon, prepend=lon[:1])) > 180
        line = Line(
            name=name,
            lat=lat,
            lon=lon,
            lifted=lifted[known] | round_the_far_side,
            shade=np.broadcast_to(np.asarray(shade), len(known))[known],
            colors=[color] if isinstance(color, str) else color,
            seconds=None if seconds is None else np.asarray(seconds, dtype=float)[known],
            width_px=float(width_px),
            dot_px=float(dot_px),
            opacity=float(opacity),
            tips=[tip] if isinstance(tip, str) else tip,
            is_played=self._playback and seconds is not None,
        )
        self._add(line)

    def points(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        color: str | Sequence[str],
        radius: ArrayLike = 4,
        in_metres: bool = False,
        opacity: float = 0.9,
        outline: str | None = None,
        tips: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
        ids: Sequence[str] | None = None,
        properties: pd.DataFrame | None = None,
        name: str = "points",
    ) -> None:
        """Discs sized in pixels or metres. Colour and radius are one for all, or one each.

        `labels` are written beside them, a click reports one of `ids`, and `properties` has a row
        each for the GeoJSON.
        """
        lat, lon, known = self._known(lat, lon)
        given = {"color": color, "radius": radius, "tip": tips, "label": labels, "id": ids}
        columns = {
            column: values if np.isscalar(values) else pd.Series(values).array
            for column, values in given.items()
            if values is not None
        }
        discs = Discs(
            name=name,
            lat=lat,
            lon=lon,
            marks=pd.DataFrame(columns, index=range(len(known)))[known].fillna({"radius": 0}),
            properties=None if properties is None else properties[known],
            in_metres=in_metres,
            opacity=float(opacity),
            outline=outline,
        )
        self._add(discs)

    def links(
        self,
        start: tuple[ArrayLike, ArrayLike],
        end: tuple[ArrayLike, ArrayLike],
        *,
        color: str,
        width_px: ArrayLike = 1,
        opacity: float = 0.5,
        name: str = "links",
    ) -> None:
        """Straight lines from each (lat, lon) of `start` to its `end`."""
        lat, lon = (np.column_stack(ends) for ends in zip(start, end, strict=True))
        widths = np.broadcast_to(np.ceil(2 * np.asarray(width_px)) / 2, len(lat))
        whole = np.isfinite(lat + lon).all(axis=1)
        for width in np.unique(widths[whole]):
            rows = whole & (widths == width)
            self.path(
                lat[rows].ravel(),
                lon[rows].ravel(),
                color=color,
                breaks=2 * np.arange(rows.sum()),
                width_px=width,
                opacity=opacity,
                name=name,
            )

    def density(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        weights: ArrayLike,
        *,
        colors: Sequence[str],
        name: str = "density",
    ) -> None:
        """A heat map of the weights, on a log scale up to the densest spot in view."""
        lat, lon, known = self._known(lat, lon)
        weights = np.asarray(weights, dtype=float)[known]
        self._add(Density(name=name, lat=lat, lon=lon, weights=weights, colors=colors))

    def legend(
        self, colors: Mapping[str, str], mark: Literal["dot", "line", "ring"] = "dot"
    ) -> None:
        """Add label -> colour to the legend."""
        self._key += [
            {"mark": mark, "text": text, "color": color} for text, color in colors.items()
        ]

    def ramp(self, title: str, colors: Sequence[str], low: str, high: str) -> None:
        """Add a colour scale to the legend."""
        self._key.append({"mark": "ramp", "text": title, "colors": colors, "ends": [low, high]})

    def note(self, text: str) -> None:
        """Add a remark to the legend, such as what sizes mean."""
        self._key.append({"mark": "note", "text": text})

    def scene(self) -> dict[str, Any]:
        """What the renderer draws, as JSON values, thinned to `scene.MOST_BYTES`."""
        origin = self._frame.mean(axis=0)
        far = f"{self._far_share:.0%} lies far outside the opening view."
        if self._described is None:
            self._described = describe_layers(self.layers, origin, self._pixel, self._zone)
        return {
            "origin": origin.tolist(),
            "extent": np.ptp(self._frame, axis=0).tolist(),
            "height": self.height_px,
            "legend": self._key + [{"mark": "note", "text": far}] * bool(self._far_share >= 0.05),
            "playback": self._playback,
            **self._described,
        }

    def to_geojson(self) -> bytes:
        """Every layer, unthinned."""
        return geojson.feature_collection(self.layers)

    def to_html(self) -> str:
        """A fragment that draws the map by itself, without tiles or any other request."""
        return renderer.fragment(self.scene())

    def _add(self, layer: Layer) -> None:
        if len(layer):
            self.layers.append(layer)
            self._described = None

    def _known(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats, Bools]:
        north = np.asarray(lat, dtype=float)
        east = longitude_near(np.asarray(lon, dtype=float), self._middle_lon)
        known = np.isfinite(north + east)
        return north[known], east[known], known


def _are_near(positions: Floats) -> Bools:
    away = np.hypot(*(positions - np.median(positions, axis=0)).T)
    return away <= _FAR * max(np.quantile(away, 2 / 3), _NEIGHBOURHOOD)


def _frame(positions: Floats, coverage: float) -> Floats:
    """The corners of the central positions, widened if the rest lie only a little outside."""
    central = np.quantile(positions, [(1 - coverage) / 2, (1 + coverage) / 2], axis=0)
    whole = np.array([positions.min(axis=0), positions.max(axis=0)])
    is_near = np.abs(whole - central) <= _SLACK * np.ptp(central, axis=0).max()
    return np.where(is_near, whole, central)
