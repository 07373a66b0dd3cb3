"""The map that a page composes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.geodesy import centre, longitude_near
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.plots.maps import binning, geojson
from mobviz.plots.maps.frame import Frame
from mobviz.plots.maps.layers import Density, Discs, Layer, Line, Polygons, from_world, to_world
from mobviz.plots.maps.legend import Entry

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
    animates them. `time_as_height` is a period: what has `seconds` then rises from the ground at
    its start to the top at its end.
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
        time_as_height: tuple[float, float] | None = None,
    ) -> None:
        self.height_px, self.width_px = height_px, width_px
        self.layers: list[Layer] = []
        self.key: list[Entry] = []
        self.zone, self._playback = zone, playback
        stride = np.size(lat) // _MOST_FRAMED + 1
        lat, lon = np.asarray(lat)[::stride], np.asarray(lon)[::stride]
        self._middle_lon = centre(lat, lon)[1]
        positions = to_world(*self._known(lat, lon)[:2])
        self.frame = Frame.around(positions, coverage, width_px, height_px, time_as_height)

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
        is_guide: bool = False,
    ) -> None:
        """A line, lifted at missing positions and before each index in `breaks`.

        Of several colours or tips, `shade` picks one for the step to each position. `seconds`
        count from 1970 UTC. `dot_px` marks every position; one that has no line is always marked.
        A guide is no data: it is not played, pointed at or exported.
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
            is_played=self._playback and seconds is not None and not is_guide,
            is_guide=is_guide,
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
        seconds: ArrayLike | None = None,
        name: str = "points",
        is_guide: bool = False,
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
            seconds=None if seconds is None else np.asarray(seconds, dtype=float)[known],
            is_guide=is_guide,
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

    def polygons(
        self,
        parts: Sequence[Sequence[ArrayLike]],
        *,
        color: str,
        opacity: float = 0.2,
        tip: str = "",
        properties: Mapping[str, Any] | None = None,
        name: str = "region",
    ) -> None:
        """One filled and outlined region, which is one feature in the GeoJSON.

        Each of its `parts` is a list of rings: the outline, then any holes. A ring has shape
        (n, 2), as lat and lon, and may run either way and be open or closed.
        """
        corners: list[Floats] = []
        rings: list[list[slice]] = [[] for _ in parts]
        count = 0
        for part, rows in zip(parts, rings, strict=True):
            for ring in part:
                corners.append(_closed(*self._known(*np.transpose(ring))[:2], is_hole=bool(rows)))
                rows.append(slice(count, count := count + len(corners[-1])))
        lat, lon = np.vstack([np.empty((0, 2)), *corners]).T
        region = Polygons(
            name=name,
            lat=lat,
            lon=lon,
            rings=rings,
            color=color,
            opacity=float(opacity),
            tip=tip,
            properties=properties or {},
        )
        self._add(region)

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

    def pooled(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats, Ints]:
        """Any number of positions as lat, lon and count of cells far smaller than a pixel."""
        centres, counts = binning.pool(lat, lon, self._middle_lon, self.frame.pixel)
        return *from_world(centres), counts

    def hexagons(
        self, lat: ArrayLike, lon: ArrayLike, *, colors: Sequence[str], nouns: tuple[str, str]
    ) -> None:
        """Count any number of positions in hexagons, which split as one zooms in."""
        pooled = binning.pool(lat, lon, self._middle_lon, self.frame.pixel)
        sizes, (low, high) = binning.hexagons(*pooled, self.frame.pixel, colors, nouns)
        self.layers += sizes
        self.ramp(f"{nouns[1].capitalize()} per km² (log scale)", colors, low, high)

    def legend(
        self, colors: Mapping[str, str], mark: Literal["dot", "line", "ring"] = "dot"
    ) -> None:
        """Add label -> colour to the legend."""
        self.key += [Entry(mark, text, (color,)) for text, color in colors.items()]

    def ramp(self, title: str, colors: Sequence[str], low: str, high: str) -> None:
        """Add a colour scale to the legend."""
        self.key.append(Entry("ramp", title, tuple(colors), (low, high)))

    def note(self, text: str) -> None:
        """Add a remark to the legend, such as what sizes mean."""
        self.key.append(Entry("note", text))

    @property
    def period(self) -> tuple[float, float] | None:
        """The first and last time on the map."""
        timed = [each.seconds for each in self.layers if each.seconds is not None]
        return (min(map(np.min, timed)), max(map(np.max, timed))) if timed else None

    def to_geojson(self) -> bytes:
        """Every layer, unthinned."""
        return geojson.feature_collection(self.layers)

    def _add(self, layer: Layer) -> None:
        if len(layer):
            self.layers.append(layer)

    def _known(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats, Bools]:
        north = np.asarray(lat, dtype=float)
        east = longitude_near(np.asarray(lon, dtype=float), self._middle_lon)
        known = np.isfinite(north + east)
        return north[known], east[known], known


def _closed(lat: Floats, lon: Floats, is_hole: bool) -> Floats:
    """A ring as GeoJSON wants it: ending where it starts, and clockwise only if a hole."""
    ring = np.column_stack([lat, lon])
    if (ring[0] != ring[-1]).any():
        ring = np.vstack([ring, ring[0]])
    is_clockwise = np.diff(ring[:, 1]) @ (ring[1:, 0] + ring[:-1, 0] - 2 * lat[0]) > 0
    return ring if is_clockwise == is_hole else ring[::-1]
