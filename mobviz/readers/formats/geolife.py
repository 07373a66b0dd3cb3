"""GeoLife: <user>/Trajectory/*.plt, in UTC, with altitudes in feet."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from mobviz.readers.formats import delimited
from mobviz.readers.formats.content import Content
from mobviz.readers.raw import RawTable

SUFFIXES = (".plt",)

_COLUMNS = ["lat", "lon", "unused", "altitude (ft)", "days since 1899", "date", "time"]
_PREAMBLE_LINES = 6
_UNKNOWN_ALTITUDE = r"^-777(\.0*)?$"


def fits(content: Content) -> bool:
    return content.text_head.lower().startswith(b"geolife trajectory")


def read(content: Content) -> list[RawTable]:
    table = delimited.parse(content.name, content.text, _COLUMNS, ",", skip=_PREAMBLE_LINES)
    feet = table.cells["altitude (ft)"]
    known_feet = pc.if_else(pc.match_substring_regex(feet, _UNKNOWN_ALTITUDE), None, feet)
    cells = table.cells.set_column(_COLUMNS.index("altitude (ft)"), "altitude (ft)", known_feet)
    # A file is one trip and is named by its time, so only a folder can name the person.
    folder = re.search(r"([^/]+?)(\.zip)?/(Trajectory/)?[^/]+$", content.name, re.IGNORECASE)
    owner = folder[1] if folder else "GeoLife user"
    return [replace(table, format="GeoLife", cells=cells, is_utc=True, owner=owner)]
