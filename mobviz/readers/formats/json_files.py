"""JSON, whole or one record a line: GeoJSON, Google's Timeline, or a list of records.

GDAL is of no use for GeoJSON: it fetches a CRS that a file links to, and knows no timed lines.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from mobviz.core.errors import InputError
from mobviz.readers.errors import NotMobilityData, refusing
from mobviz.readers.formats import timeline
from mobviz.readers.raw import File, RawTable, beside_tracks, record_table
from mobviz.readers.unpacking import Budget
from mobviz.readers.vocabulary import is_coordinate, role_of

Record = dict[str, Any]

_LIST_DEPTHS = {"LineString": 1, "MultiPoint": 1, "MultiLineString": 2}
_TIME_LISTS = ("coordtimes", "times", "timestamps", "datetimes")


def read(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    name = file.name
    budget.spend_on_json(name, text)
    if re.match(rb"\s*\{[^\n]*\}\s*\n\{", text):
        text = b"[%b]" % b",\n".join(line for line in text.splitlines() if line.strip())
    try:
        document = json.loads(text, object_hook=timeline.without_sensor_readings)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is cut off or is not valid JSON ({error}).") from error
    first = document[0] if isinstance(document, list) and document else document
    cause = f"{name} is JSON, but some records are malformed."
    with refusing(cause, AttributeError, TypeError, LookupError):
        if isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature"):
            return [_read_geojson(name, document, budget)]
        if timeline.fits(document, text):
            return timeline.read(name, document)
        return [_read_records(name, document)]


def _read_records(name: str, document: Any) -> RawTable:
    """A list, or the only list within an object."""
    listed = document.values() if isinstance(document, dict) else [document]
    lists = [each for each in listed if isinstance(each, list) and each]
    if len(lists) != 1 or not isinstance(lists[0][0], dict):
        raise NotMobilityData(f"{name} is JSON, but not GeoJSON, a Timeline or a list of records.")
    return RawTable(name, "JSON", record_table(name, [_flat_record(each) for each in lists[0]]))


def _flat_record(record: Record) -> Record:
    """{"location": {"lat": 48, "id": 7}} has the columns lat and location.id."""
    flat = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[key] = value
            continue
        for inner, each in value.items():
            keeps_name = is_coordinate(inner) and inner not in record | flat
            flat[inner if keeps_name else f"{key}.{inner}"] = each
    return flat


def _read_geojson(name: str, document: Any, budget: Budget) -> RawTable:
    """Points, and lines with a time for each position. Properties are the other columns."""
    crs = _declared_crs(name, document)
    axes = ("x", "y", "alt") if crs else ("lon", "lat", "alt")
    features = document if isinstance(document, list) else document.get("features", [document])
    records, shapes = [], []
    for number, feature in enumerate(features, start=1):
        shape, properties, fixes = _parts(feature, number)
        if shape == "track":
            budget.spend(name, size=len(fixes) * len(str(properties)))
        records += [properties | dict(zip(axes, at, strict=False)) | more for at, more in fixes]
        shapes += [shape] * len(fixes)
    if {"point", "track"}.isdisjoint(shapes):
        cause = f"{name} holds no points or timed lines."
        raise NotMobilityData(f"{cause} Export the track with its times.")
    faults = beside_tracks(np.array(shapes) == "point", np.array(shapes) == "track")
    return RawTable(name, "GeoJSON", record_table(name, records), crs=crs, faults=faults)


def _declared_crs(name: str, document: Any) -> str | None:
    if not (crs := isinstance(document, dict) and document.get("crs")):
        return None
    stated = crs["properties"]
    if "href" in stated:
        raise InputError(f"{name} links to its CRS, and links are not followed. Save it in WGS 84.")
    return f"EPSG:{stated['code']}" if "code" in stated else str(stated["name"])


def _parts(feature: Record, number: int) -> tuple[str, Record, list[tuple[Any, Record]]]:
    """Its sort of shape, what its rows share, and each row's position and own values."""
    geometry = feature.get("geometry") or {}
    given = feature.get("properties") or {}
    properties = {key: value for key, value in given.items() if not is_coordinate(key)}
    if "id" in feature:
        properties.setdefault("id", feature["id"])
    if geometry.get("type") == "Point":
        return "point", properties, [(geometry["coordinates"], {})]
    depth = _LIST_DEPTHS.get(geometry.get("type", ""), 0)
    positions = list(_flat(geometry["coordinates"], depth)) if depth else []
    shared = {key: value for key, value in properties.items() if not isinstance(value, list | dict)}
    if times := _times(properties, positions, depth):
        # The line's own time, start and end would be taken for those of its fixes.
        shared = {k: v for k, v in shared.items() if role_of(k) not in ("time", "start", "end")}
        shared.setdefault("track", shared.pop("name", None) or f"track {number}")
        fixes = [(at, {"time": time}) for at, time in zip(positions, times, strict=True)]
        return "track", shared, fixes
    if geometry.get("type") == "MultiPoint" and len(positions) == 1:
        return "point", properties, [(positions[0], {})]
    return "other", shared or {"name": f"feature {number}"}, [((), {})]


def _times(properties: Record, positions: list[Any], depth: int) -> list[Any]:
    """From a property that lists them, or from each position's fourth number, as in kepler.gl."""
    for key, value in (properties | (properties.get("coordinateProperties") or {})).items():
        is_named_so = key.lower().replace("_", "") in _TIME_LISTS or role_of(key) == "time"
        if is_named_so and isinstance(value, list):
            times = list(_flat(value, depth))
            if len(times) == len(positions):
                return times
    return [at[3] for at in positions] if all(len(at) == 4 for at in positions) else []


def _flat(values: list[Any], depth: int) -> Iterator[Any]:
    for each in values:
        yield from each if depth == 2 and isinstance(each, list) else [each]
