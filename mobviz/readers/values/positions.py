"""Cells as latitudes and longitudes, from the CRS that a file declares or that the user gives."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from tzfpy import get_tz

from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.tables import Floats, from_micros
from mobviz.readers.errors import Question
from mobviz.readers.raw import RawTable
from mobviz.readers.values import Column, cast_all, matches, plain_numbers, says, tidy, to_text
from mobviz.readers.values.times import BARE, NO_TIME, to_times
from mobviz.readers.vocabulary import Roles, meaning, normalise, unit_scale

DEGREES = "EPSG:4326"
LATITUDE_FIRST = "lat,lon"
METRES = "metres"
PAIR_OF_DEGREES = r"^[(\[]?(?P<x>-?\d{1,3}\.\d+)(?:, ?| )(?P<y>-?\d{1,3}\.\d+)[)\]]?$"

_ANGLE = (
    r"""^(?P<before>[NSEW+-]?) ?(?P<degrees>[\d.]+) ?[°o]?"""
    r"""(?:[° ] ?(?P<minutes>[\d.]+) ?['′’]?(?: ?(?P<seconds>[\d.]+) ?["′'”]*)?)?"""
    r""" ?(?P<after>[NSEW]?)$"""
)
_WKT_POINT = r"(?i)POINT ?Z?M? ?\( ?(?P<x>[^ )]+) (?P<y>[^ )]+)"
_ROWS_JUDGED = 50_000
_HEX_WKB = r"^0[01][0-9A-Fa-f]{40,}$"
_LOCAL_UNIT = re.compile(r"(\d+\.?\d*|\.\d+)? ?(m|met(?:er|re)s?|km|cm|mm)", re.IGNORECASE)
_METRES_IN = {"km": 1e3, "cm": 1e-2, "mm": 1e-3}
_NAMES_A_FILE = re.compile(
    r"PARAMETERFILE|(grids|file)\s*=\s*(?!@null\b(?!,))|init\s*=\s*(?!epsg:\d)|file name|grid_",
    re.IGNORECASE,
)


def read_positions(table: RawTable, roles: Roles, crs: str | None) -> tuple[Floats, Floats]:
    """Each row's latitude and longitude in WGS 84, or NaN where it has none.

    A CRS that the file declares comes first. `crs` serves the other tables, except that a
    projected one leaves columns alone that are named and sized as degrees.
    """
    if is_point := "point" in roles:
        x, y, _ = point_coordinates(table.cells[roles["point"]])
        declared, are_x_and_y = _stated_srid(table.cells[roles["point"]]), False
    else:
        x, y = _signed(table, roles, "lon"), _signed(table, roles, "lat")
        names = roles["lon"], roles["lat"]
        are_x_and_y = all(meaning(name) and not names_degrees(name) for name in names)
        declared = table.crs if are_x_and_y else None
    if crs and not declared and not (is_point or are_x_and_y):
        is_named = names_degrees(roles["lat"]) and _fit_degrees(x, y)
        crs = (
            None if is_named and (crs == LATITUDE_FIRST or not _parsed(crs).is_geographic) else crs
        )
    if not np.isfinite(x + y).any():
        return y, x
    if crs := declared or crs:
        y, x = _to_wgs84(x, y, crs)
    if (are_x_and_y and not crs) or not _fit_degrees(x, y):
        raise _what_x_and_y_are(x, y)
    if is_point and not crs:
        _ask_if_latitude_first(table, roles, x, y)
    return y, _checked_longitudes(y, x)


def to_degrees(column: Column) -> Floats:
    """Decimal degrees with a point or comma, or 34°36'12"S and its like."""
    try:
        return np.asarray(cast_all(column, pa.float64()))
    except pa.ArrowException:
        text = pc.replace_substring(tidy(column), ",", ".")
    degrees = plain_numbers(text)
    unread = np.flatnonzero(np.isnan(degrees))
    angle = pc.extract_regex(text.take(unread), _ANGLE)
    before, whole, minutes, seconds, after = angle.flatten()
    fraction = np.nan_to_num(plain_numbers(minutes)) + np.nan_to_num(plain_numbers(seconds)) / 60
    sign = np.where(matches(before, "[SW-]") | matches(after, "[SW]"), -1, 1)
    degrees[unread] = sign * (plain_numbers(whole) + np.where(fraction < 60, fraction / 60, np.nan))
    return degrees


def point_coordinates(column: Column) -> tuple[Floats, Floats, Floats]:
    """x, y and z of points written as WKT, WKB, GeoArrow or a pair. Other shapes give NaN."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    missing = np.full(len(column), np.nan)
    if pa.types.is_struct(column.type):
        x, y, z = (
            to_degrees(pc.struct_field(column, axis)) if axis in column.type.names else missing
            for axis in "xyz"
        )
        return x, y, z
    is_binary = pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)
    if is_binary or matches(to_text(column[:100]), _HEX_WKB).any():
        written = column if is_binary else to_text(column)
        shapes = shapely.from_wkb(np.asarray(written), on_invalid="ignore")
        is_alone = shapely.get_num_geometries(shapes) == 1
        points = shapely.get_geometry(np.where(is_alone, shapes, None), 0)
        return shapely.get_x(points), shapely.get_y(points), shapely.get_z(points)
    written_as = PAIR_OF_DEGREES if _holds_pairs(column) else _WKT_POINT
    x, y = pc.extract_regex(to_text(column), written_as).flatten()
    return plain_numbers(x), plain_numbers(y), missing


def decimal_mark_of(column: Column) -> str | None:
    """Coordinates have no thousands, so they show how the file writes decimals."""
    top = to_text(column.slice(0, 100))
    return next((mark for mark in ",." if matches(top, rf"\d[{mark}]\d").any()), None)


def names_degrees(column: str) -> bool:
    """Whether a column of coordinates says latitude or longitude, as x and northing do not."""
    return bool(re.search("lat|lon|lng|grad", normalise(column)))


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
        cause = f"{crs[:80]!r} is not a known CRS. Give a code such as EPSG:32621."
        raise Question(cause, "crs") from error


def _to_wgs84(x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats]:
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


def _holds_pairs(column: Column) -> bool:
    return bool(matches(to_text(column[:100]), PAIR_OF_DEGREES).any())


def _signed(table: RawTable, roles: Roles, role: str) -> Floats:
    """In the unit that the column's name states, and signed by any column of hemispheres."""
    values = to_degrees(table.cells[roles[role]])
    if (scale := unit_scale(roles[role], role)) != 1:
        values = values / (1 / scale)
    side, negative = ("north_south", "S|south") if role == "lat" else ("east_west", "W|west")
    if side not in roles:
        return values
    size = np.abs(values)
    if (size > 180).any() and not (size % 100 >= 60).any() and not (size > 18_000).any():
        values = size // 100 + size % 100 / 60  # degrees and minutes run together, as in NMEA
    return np.where(says(table.cells[roles[side]], negative), -np.abs(values), values)


def _stated_srid(points: Column) -> str | None:
    """PostGIS writes the CRS into each point."""
    for point in (each for each in points[:100].to_pylist() if isinstance(each, str)):
        if stated := re.match(r"\s*SRID=([1-9]\d*);", point):
            return f"EPSG:{stated[1]}"
        if stated := re.match(r"01010000[2Aa]0([0-9A-Fa-f]{8})", point):
            return f"EPSG:{int.from_bytes(bytes.fromhex(stated[1]), 'little')}"
    return None


def _fit_degrees(x: Floats, y: Floats) -> bool:
    step = len(x) // _ROWS_JUDGED + 1
    size = np.maximum(np.abs(x[::step]), np.abs(y[::step]))
    return bool(np.count_nonzero(size > 360) <= np.count_nonzero(size > 0) / 2)


def _what_x_and_y_are(x: Floats, y: Floats) -> Question:
    row = np.nanargmax(np.abs(x) + np.abs(y))
    example = f"coordinates such as ({x[row]:.10g}, {y[row]:.10g})"
    local = {"Metres on a local plan": {"crs": METRES}}
    if not _fit_degrees(x, y):
        return Question(
            f"{example} are not degrees. They look like projected metres (UTM, say). "
            "Give their CRS, such as EPSG:32621.",
            "crs",
            local,
        )
    return Question(
        f"x and y {example} could be degrees, metres or grid cells. Give their CRS: {DEGREES} for "
        f"longitude and latitude, '{METRES}', or the size of a cell, such as '500 m'.",
        "crs",
        {"Longitude and latitude": {"crs": DEGREES}, **local},
    )


def _ask_if_latitude_first(table: RawTable, roles: Roles, x: Floats, y: Floats) -> None:
    """Points have no labels, but their size or the offset of their times can betray the order."""
    row = int(np.isfinite(x + y).argmax())
    if not abs(x[row]) <= 90:
        return
    doubt = "lie beyond the poles"
    if _holds_pairs(table.cells[roles["point"]]):
        doubt = "are taken for longitude and latitude"
    elif not (np.abs(y) > 90).mean() > 0.5:
        role = next((role for role in ("time", "start") if role in roles), None)
        if role is None or not abs(y[row]) <= 90:
            return
        time = to_times(table.cells[roles[role]][row : row + 1], "dmy")
        if not 0 < abs(minutes := int(time.offsets[0])) < BARE or time.micros[0] == NO_TIME:
            return
        as_written, swapped = (
            from_micros(time.micros, get_tz(*at) or "UTC")[0].utcoffset().total_seconds() / 60
            for at in ((x[row], y[row]), (y[row], x[row]))
        )
        if as_written == minutes or swapped != minutes:
            return
        doubt = "lie in another time zone than their times state"
    raise Question(
        f"points such as ({x[row]:g} {y[row]:g}) {doubt}, unless the latitude comes first. Give "
        f"the CRS as '{LATITUDE_FIRST}' if it does, and as {DEGREES} if not.",
        "crs",
        {"Latitude first": {"crs": LATITUDE_FIRST}, "Longitude first": {"crs": DEGREES}},
    )


def _checked_longitudes(lat: Floats, lon: Floats) -> Floats:
    """Longitudes from -180 to 180. Refuses latitudes and longitudes that look swapped."""
    north, east = np.abs(lat), np.abs(lon)
    if not ((north > 90).any() or (east > 180).any()):
        return lon
    located = np.count_nonzero(np.isfinite(north + east) & (north + east > 0))
    fits_swapped = (north > 90) & (north <= 180) & (east <= 90)
    is_often = fits_swapped.sum() >= max(10, located / 10) and not (east > 90).any()
    if is_often or fits_swapped.sum() >= max(1, located / 2):
        raise Question(
            f"latitudes such as {lat[fits_swapped.argmax()]:g} lie beyond 90 but would fit as "
            "longitudes, so latitude and longitude look swapped. Assign them the other way.",
            "columns",
        )
    is_past_180 = (lon > 180) & (lon <= 360) & (north <= 90)
    crosses = ((lon > 170) & (lon <= 180)).any() or ((lon > 350) & is_past_180).any()
    if not (lon < 0).any() and (crosses or is_past_180.sum() >= located / 2):
        return np.where(is_past_180, lon - 360, lon)  # written from 0 to 360
    return lon
