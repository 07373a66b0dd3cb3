"""Cells as latitudes and longitudes."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.tables import Floats
from mobviz.readers.questions import Question
from mobviz.readers.values.numbers import plain_numbers
from mobviz.readers.values.text import Column, cast_all, matches, tidy, to_text

_ANGLE = (
    r"""^(?P<before>[NSEW+-]?) ?(?P<degrees>[\d.]+) ?[°o]?"""
    r"""(?:[° ] ?(?P<minutes>[\d.]+) ?['′’]?(?: ?(?P<seconds>[\d.]+) ?["′'”]*)?)?"""
    r""" ?(?P<after>[NSEW]?)$"""
)
_WKT_POINT = r"(?i)POINT ?Z?M? ?\( ?(?P<lon>[^ )]+) (?P<lat>[^ )]+)"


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


def from_points(column: Column) -> tuple[Floats, Floats]:
    """Latitudes and longitudes of WKT or WKB points."""
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        lon, lat = np.reshape([_wkb_point(each) for each in column.to_pylist()], (-1, 2)).T
        return lat, lon
    lon, lat = pc.extract_regex(to_text(column), _WKT_POINT).flatten()
    return plain_numbers(lat), plain_numbers(lon)


def decimal_mark_of(column: Column) -> str | None:
    """Coordinates have no thousands, so they show how the file writes decimals."""
    top = to_text(column.slice(0, 100))
    return next((mark for mark in ",." if matches(top, rf"\d[{mark}]\d").any()), None)


def checked_longitudes(lat: Floats, lon: Floats) -> Floats:
    """Longitudes from -180 to 180. Refuses columns that cannot be degrees as they are labelled."""
    north, east = np.abs(lat), np.abs(lon)
    if not ((north > 90).any() or (east > 180).any()):
        return lon
    located = np.count_nonzero(np.isfinite(north + east) & (north + east > 0))
    is_huge = np.isfinite(north + east) & ((north > 360) | (east > 360))
    if is_huge.sum() > located / 2:
        row = is_huge.argmax()
        raise Question(
            f"coordinates such as ({lat[row]:.10g}, {lon[row]:.10g}) are not degrees. They look "
            "like projected metres (UTM, say); export them as WGS 84 latitude and longitude."
        )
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


def _wkb_point(shape: bytes | None) -> tuple[float, ...]:
    if shape and len(shape) >= 21:
        geometry, *position = struct.unpack_from("<Idd" if shape[0] else ">Idd", shape, 1)
        if geometry in (1, 1001, 0x80000001):
            return tuple(position)
    return np.nan, np.nan
