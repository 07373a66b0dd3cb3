"""What all layers of a map have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import orjson
import pandas as pd
from pydeck.types import String

from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import Floats, Ints
from mobviz.plots import theme
from mobviz.plots.charts import Part
from mobviz.plots.maps.frame import Frame, Paper, to_world

Drawing = tuple[str, list[Part], Part]  # a deck.gl layer's type, rows and settings
Feature = tuple[str, Any, Part]  # a GeoJSON geometry's type and coordinates, and properties

PIXELS = String("pixels")
DECIMALS = 6  # of a degree: a tenth of a metre
LONGEST_TIP = 300


@dataclass(eq=False)
class Layer(ABC):
    """Positions in degrees, and their look. Every array or table in a layer has a row for each.

    Colours are hex strings, of which `shade` picks one, and all text is plain. `seconds` count
    from 1970 UTC. A guide is no data: it is not played, pointed at or exported.
    """

    lat: Floats
    lon: Floats
    colors: str | Sequence[str]
    _: KW_ONLY
    shade: Any = 0
    opacity: float = 0.9
    seconds: Floats | None = None
    name: str = ""  # in the GeoJSON
    is_guide: bool = False

    is_area: ClassVar[bool] = False  # and so is never thinned

    def __post_init__(self) -> None:
        self.lat, self.lon = np.asarray(self.lat, float), np.asarray(self.lon, float)
        self.seconds = None if self.seconds is None else np.asarray(self.seconds, float)
        self.colors = [self.colors] if isinstance(self.colors, str) else list(self.colors)
        self.shade = np.broadcast_to(self.shade, len(self))

    def __len__(self) -> int:
        return len(self.lat)

    @property
    def world(self) -> Floats:
        return to_world(self.lat, self.lon)

    @property
    def coordinates(self) -> Floats:
        """As GeoJSON has them."""
        return np.column_stack([longitude_near(self.lon), self.lat]).round(DECIMALS)

    def take(self, rows: Ints) -> Self:
        part = copy(self)
        for name, values in vars(self).items():
            if isinstance(values, np.ndarray | pd.DataFrame):
                setattr(part, name, values.take(rows, axis=0))
        return part

    def thinned(self, most: int, pixel: float) -> Self:
        """With at most this many positions, for a view in which a pixel is this wide."""
        return self.take(even_stretches(len(self), most, 1))

    @abstractmethod
    def to_deck(self, at: Floats, frame: Frame, epoch: float) -> Iterator[Drawing]:
        """`at` has the positions as deck.gl takes them, and times count from `epoch`.

        Any first part of the rows is a fair picture of the whole, for a slow browser draws no more.
        """

    @abstractmethod
    def to_plotly(self, paper: Paper) -> Iterator[Part]: ...

    @abstractmethod
    def to_geojson(self) -> Iterator[Feature]: ...


def even_stretches(count: int, most: int, length: int) -> Ints:
    """At most `most` of `count` positions, in evenly spread runs of `length`."""
    if count <= most:
        return np.arange(count)
    length = min(length, most)
    firsts = np.linspace(0, count - length, most // length).astype(np.int64)
    return (firsts[:, None] + np.arange(length)).ravel()


def rgba(colors: Sequence[str], opacity: float) -> list[list[int]]:
    return [[*theme.rgb(color), round(255 * opacity)] for color in colors]


def outlined(color: str) -> Part:
    """The settings that give deck.gl's shapes an outline."""
    line = {"get_line_color": rgba([color], 0.95)[0], "get_line_width": 1.25}
    return line | {"stroked": True, "line_width_units": PIXELS}


def records(table: pd.DataFrame) -> list[Part]:
    """As JSON values."""
    return list(orjson.loads(table.to_json(orient="records", date_format="iso")))
