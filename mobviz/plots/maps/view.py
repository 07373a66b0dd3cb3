"""The map that a page composes."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import orjson
from numpy.typing import ArrayLike

from mobviz.core.clock import DAY_S, since_start
from mobviz.core.geodesy import centre, longitude_near
from mobviz.core.tables import from_seconds
from mobviz.plots.maps.frame import Frame, to_world
from mobviz.plots.maps.layer import Layer
from mobviz.plots.maps.points import Density

MOST_POSITIONS = 50_000


class Entry(NamedTuple):
    """One item of a legend. Only a ramp has several colours, and `ends`."""

    mark: Literal["dot", "line", "ring", "ramp", "note"]
    text: str
    colors: Sequence[str] = ()
    ends: tuple[str, str] = ("", "")


class Map:
    """A view fitted to some positions, and the layers drawn on it, the last on top.

    With `coverage` below 1, the view ignores far trips, which would shrink a town to a dot, and
    holds that share of the other positions on each axis. Times show on the clock of `zone`.
    `time_as_height` is a period: what has `seconds` then rises from the ground at its start to the
    top at its end.
    """

    def __init__(
        self,
        lat: ArrayLike,
        lon: ArrayLike,
        *,
        coverage: float = 1.0,
        height_px: int = 440,
        width_px: int = 720,
        zone: str = "UTC",
        time_as_height: tuple[float, float] | None = None,
    ) -> None:
        self.height_px, self.width_px, self.zone = height_px, width_px, zone
        self.layers: list[Layer] = []
        self.key: list[Entry] = []
        stride = np.size(lat) // MOST_POSITIONS + 1
        lat, lon = (np.asarray(each)[::stride].astype(float) for each in (lat, lon))
        self.middle_lon = centre(lat, lon)[1]
        world = to_world(lat, longitude_near(lon, self.middle_lon))[np.isfinite(lat + lon)]
        self.frame = Frame(world, coverage, np.array([width_px, height_px]), time_as_height)

    def add(self, layer: Layer) -> None:
        """Without its missing positions, and with longitudes within 180 degrees of the middle."""
        layer.lon = longitude_near(layer.lon, self.middle_lon)
        if len(known := np.flatnonzero(np.isfinite(layer.lat + layer.lon))):
            self.layers.append(layer.take(known))

    def legend(
        self, colors: Mapping[str, str], mark: Literal["dot", "line", "ring"] = "dot"
    ) -> None:
        """Add label -> colour to the legend."""
        self.key += [Entry(mark, text, [color]) for text, color in colors.items()]

    def ramp(self, title: str, colors: Sequence[str], low: str, high: str) -> None:
        """Add a colour scale to the legend."""
        self.key.append(Entry("ramp", title, colors, (low, high)))

    def note(self, text: str) -> None:
        """Add a remark to the legend, such as what sizes mean."""
        self.key.append(Entry("note", text))

    @property
    def period(self) -> tuple[float, float] | None:
        """The first and last time on the map."""
        timed = [each.seconds for each in self.layers if each.seconds is not None]
        return (min(map(np.min, timed)), max(map(np.max, timed))) if timed else None

    def is_relative(self, seconds: ArrayLike) -> bool:
        """Whether these times count from a start, and so are held as if that were 1970 in UTC."""
        return self.zone == "UTC" and bool(0 <= np.min(seconds) < 5 * 365 * DAY_S)

    def clock(self, seconds: ArrayLike, pattern: str) -> list[str]:
        """Local readings, as text."""
        times = from_seconds(seconds, self.zone)
        return list(
            map(since_start, times) if self.is_relative(seconds) else times.strftime(pattern)
        )

    def drawn(
        self, pixel: float, budget: int = MOST_POSITIONS, is_opening: bool = True
    ) -> tuple[list[Layer], list[Entry]]:
        """Layers of about `budget` positions in all, and a legend that says what is not shown.

        Small layers stay whole, and so do areas.
        """
        sizes = np.sort([len(each) for each in self.layers if not each.is_area])
        caps = (budget - (np.cumsum(sizes) - sizes)) // np.arange(len(sizes), 0, -1)
        most = max(int(next(iter(caps[caps < sizes]), budget)), 2)
        layers = [
            each if each.is_area or len(each) <= most else each.thinned(most, pixel)
            for each in self.layers
        ]
        held, shown = (
            sum(len(each) for each in own if not (each.is_area or isinstance(each, Density)))
            for own in (self.layers, layers)
        )
        key = sorted(self.key, key=lambda entry: entry.mark == "note")
        if is_opening and (far := self.frame.far_share):
            share = f"{far:.0%}" if far >= 0.01 else "Under 1%"
            key.append(Entry("note", f"{share} lies far outside the opening view."))
        if shown < held:
            key.append(Entry("note", f"Thinned: {shown:,} of {held:,} positions are drawn."))
        return layers, key

    def to_geojson(self) -> bytes:
        """Every layer, unthinned, as RFC 7946. A feature's `layer` property names its layer."""
        features = b",\n".join(
            orjson.dumps(
                {
                    "type": "Feature",
                    "geometry": {"type": kind, "coordinates": coordinates},
                    "properties": properties | {"layer": layer.name},
                }
            )
            for layer in self.layers
            if not layer.is_guide
            for kind, coordinates, properties in layer.to_geojson()
        )
        return b'{"type":"FeatureCollection","features":[\n%s\n]}\n' % features
