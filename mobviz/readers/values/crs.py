"""Coordinate reference systems, as files declare them and as users give them."""

import re

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.tables import Floats
from mobviz.readers.questions import Question
from mobviz.readers.vocabulary import normalise

DEGREES = "EPSG:4326"
LATITUDE_FIRST = "lat,lon"
METRES = "metres"

_LOCAL_UNIT = re.compile(r"(\d+\.?\d*|\.\d+)? ?(m|met(?:er|re)s?|km|cm|mm)", re.IGNORECASE)
_METRES_IN = {"km": 1e3, "cm": 1e-2, "mm": 1e-3}
_NAMES_A_FILE = re.compile(
    r"PARAMETERFILE|(grids|file)\s*=\s*(?!@null\b(?!,))|init\s*=\s*(?!epsg:\d)|file name|grid_",
    re.IGNORECASE,
)


def names_degrees(column: str) -> bool:
    """Whether a column of coordinates says latitude or longitude, as x and northing do not."""
    return bool(re.search("lat|lon|lng|grad", normalise(column)))


def to_wgs84(x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats]:
    """Latitudes and longitudes. x is east and y is north, whatever order the CRS defines."""
    if crs == LATITUDE_FIRST:
        return x, y
    if (system := _parsed(crs)).equals(DEGREES, ignore_axis_order=True):
        return y, x
    try:
        lon, lat = Transformer.from_crs(system, DEGREES, always_xy=True).transform(x, y)
    except ProjError as error:
        raise Question(f"the CRS {system.name[:80]!r} cannot be placed on the globe.") from error
    return np.asarray(lat), np.asarray(lon)


def is_in_degrees(crs: str) -> bool:
    return crs == LATITUDE_FIRST or _parsed(crs).is_geographic


def refuse_file_references(crs: str) -> None:
    if _NAMES_A_FILE.search(crs):
        raise Question("the CRS refers to another file. Use an EPSG code instead.")


def _parsed(crs: str) -> CRS:
    """A bare unit, such as "metres" or "500 m", is a plane around latitude and longitude 0."""
    refuse_file_references(crs)
    if unit := _LOCAL_UNIT.fullmatch(crs.strip()):
        metres = float(unit[1] or 1) * _METRES_IN.get(unit[2].lower(), 1)
        crs = f"+proj=aeqd +R={EARTH_RADIUS_M} +to_meter={metres}"
    try:
        return CRS.from_user_input(crs)
    except (ProjError, ValueError) as error:
        raise Question(
            f"{crs[:80]!r} is not a known CRS. Give a code such as EPSG:32621.", "crs"
        ) from error
