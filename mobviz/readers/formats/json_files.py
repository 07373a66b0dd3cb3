"""JSON, whole or one record a line: GeoJSON, Google's Timeline, or a list of records.

GDAL is of no use for GeoJSON: it fetches a CRS that a file links to, and knows no timed lines.
"""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np

from mobviz.core.errors import InputError
from mobviz.readers.errors import NotMobilityData, refusing
from mobviz.readers.raw import File, RawTable, beside_tracks, record_table, text_table
from mobviz.readers.unpacking import Budget
from mobviz.readers.vocabulary import is_coordinate, role_of

Record = dict[str, Any]
Row = tuple[Any, ...]

_LIST_DEPTHS = {"LineString": 1, "MultiPoint": 1, "MultiLineString": 2}
_TIME_LISTS = ("coordtimes", "times", "timestamps", "datetimes")

_TIMELINE_LISTS = {"semanticSegments", "rawSignals", "timelineObjects"}
_FIX_COLUMNS = ("time", "lat", "lon", "altitude", "accuracy", "deviceTag")
_VISIT_COLUMNS = ("start", "end", "place", "lat", "lon")
_LAT_LON = re.compile(r"(-?[\d.]+)°?, ?(-?[\d.]+)")


def read(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    name = file.name
    budget.spend_on_json(name, text)
    if re.match(rb"\s*\{[^\n]*\}\s*\n\{", text):
        text = b"[%b]" % b",\n".join(line for line in text.splitlines() if line.strip())
    try:
        document = json.loads(text, object_hook=_without_sensor_readings)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is cut off or is not valid JSON ({error}).") from error
    first = document[0] if isinstance(document, list) and document else document
    cause = f"{name} is JSON, but some records are malformed."
    with refusing(cause, AttributeError, TypeError, LookupError):
        if isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature"):
            return [_read_geojson(name, document, budget)]
        if _is_timeline(document, text):
            return _read_timeline(name, document)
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
        shape, properties, fixes = _feature_parts(feature, number)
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


def _feature_parts(feature: Record, number: int) -> tuple[str, Record, list[tuple[Any, Record]]]:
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
    if times := _line_times(properties, positions, depth):
        # The line's own time, start and end would be taken for those of its fixes.
        shared = {k: v for k, v in shared.items() if role_of(k) not in ("time", "start", "end")}
        shared.setdefault("track", shared.pop("name", None) or f"track {number}")
        fixes = [(at, {"time": time}) for at, time in zip(positions, times, strict=True)]
        return "track", shared, fixes
    if geometry.get("type") == "MultiPoint" and len(positions) == 1:
        return "point", properties, [(positions[0], {})]
    return "other", shared or {"name": f"feature {number}"}, [((), {})]


def _line_times(properties: Record, positions: list[Any], depth: int) -> list[Any]:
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


def _is_timeline(document: Any, text: bytes) -> bool:
    if isinstance(document, dict):
        is_googles = "locations" in document and b'E7"' in text  # other apps use the word
        return is_googles or not _TIMELINE_LISTS.isdisjoint(document)
    parts = {"timelinePath", "visit", "activity"}
    first = document[:100] if isinstance(document, list) else []
    return any(isinstance(one, dict) and "startTime" in one and one.keys() & parts for one in first)


def _read_timeline(name: str, document: Any) -> list[RawTable]:
    """Records.json and the monthly files, and the exports from Android and iOS."""
    if isinstance(document, list):
        document = {"semanticSegments": document}
    table = partial(RawTable, name, "Google Timeline", is_utc=True)
    fixes, visits = list(_timeline_fixes(document)), list(_timeline_visits(document))
    tables = [table(text_table(_FIX_COLUMNS, fixes))] if fixes else []
    if visits:
        faults = {"visit nested in another": np.array([visit[-1] for visit in visits])}
        tables.append(table(text_table(_VISIT_COLUMNS, visits), faults=faults))
    if not tables:
        raise NotMobilityData(f"{name} is a Timeline export with no positions in it.")
    return tables


def _without_sensor_readings(record: Record) -> Record:
    """They are most of Google's Records.json, and are dropped as it is parsed to save memory."""
    if "latitudeE7" not in record:
        return record
    return {key: value for key, value in record.items() if not isinstance(value, list | dict)}


def _timeline_fixes(document: Record) -> Iterator[Row]:
    yield from map(_timeline_fix, document.get("locations", []))
    for segment in document.get("semanticSegments", []):
        for point in segment.get("timelinePath", []):
            minutes = point.get("durationMinutesOffsetFromStartTime")
            time = point.get("time") or _later(segment["startTime"], minutes)
            yield time, *_at(point.get("point"))
        if activity := segment.get("activity"):
            yield segment.get("startTime"), *_at(activity.get("start"))
            yield segment.get("endTime"), *_at(activity.get("end"))
    for signal in _all(document, "rawSignals", "position"):
        position = _at(signal.get("LatLng") or signal.get("latLng"))
        measures = signal.get("altitudeMeters"), signal.get("accuracyMeters")
        yield signal.get("timestamp"), *position, *measures
    for journey in _all(document, "timelineObjects", "activitySegment"):
        for end, time in zip(("startLocation", "endLocation"), _span(journey), strict=True):
            yield time, *_at_e7(journey.get(end, {}))
        yield from map(_timeline_fix, journey.get("simplifiedRawPath", {}).get("points", []))


def _timeline_visits(document: Record) -> Iterator[Row]:
    """Each ends with whether it lies within another."""
    for segment in (each for each in document.get("semanticSegments", []) if "visit" in each):
        place = segment["visit"].get("topCandidate", {})
        span = segment.get("startTime"), segment.get("endTime")
        place_id = place.get("placeId") or place.get("placeID")
        is_inner = str(segment["visit"].get("hierarchyLevel", 0)) != "0"
        yield *span, place_id, *_at(place.get("placeLocation")), is_inner
    for visit in _all(document, "timelineObjects", "placeVisit"):
        place = visit.get("location", {})
        yield *_span(visit), place.get("placeId"), *_at_e7(place), False


def _all(document: Record, listed_in: str, key: str) -> list[Record]:
    return [each[key] for each in document.get(listed_in, []) if key in each]


def _timeline_fix(record: Record) -> Row:
    accuracy = record.get("accuracy", record.get("accuracyMeters"))
    measures = record.get("altitude"), accuracy, record.get("deviceTag")
    return record.get("timestamp") or record.get("timestampMs"), *_at_e7(record), *measures


def _span(segment: Record) -> Row:
    span = segment.get("duration", {})
    keys = "startTimestamp", "endTimestamp"
    return tuple(span.get(key) or span.get(f"{key}Ms") for key in keys)


def _at_e7(record: Record) -> Row:
    lat = record.get("latitudeE7", record.get("latE7"))
    return _from_e7(lat), _from_e7(record.get("longitudeE7", record.get("lngE7")))


def _from_e7(value: Any) -> Any:
    if not isinstance(value, int | float):
        return _from_e7(int(value)) if re.fullmatch(r"-?\d{1,10}", str(value)) else value
    # Some exports wrote negative numbers as unsigned.
    return (value - 2**32 if value > 1_800_000_000 else value) / 1e7


def _at(position: Any) -> Row:
    """From "40.7°, -74.0°" or "geo:40.7,-74.0", alone or as a latLng."""
    found = _LAT_LON.search(str(position))
    return found.groups() if found else (None, None)


def _later(start: str, minutes: Any) -> str | None:
    try:
        moment = datetime.fromisoformat(start) + timedelta(minutes=float(minutes))
    except (ValueError, TypeError, OverflowError):
        return None
    return moment.isoformat().replace("+00:00", "Z" if start.endswith("Z") else "+00:00")
