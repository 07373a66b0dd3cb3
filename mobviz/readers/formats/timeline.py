"""Google's Timeline: Records.json and monthly files, and exports from Android and iOS."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np

from mobviz.readers.errors import NotMobilityData
from mobviz.readers.raw import RawTable, text_table

Record = dict[str, Any]
Row = tuple[Any, ...]

_LISTS = {"semanticSegments", "rawSignals", "timelineObjects"}
_FIX_COLUMNS = ("time", "lat", "lon", "altitude", "accuracy", "deviceTag")
_VISIT_COLUMNS = ("start", "end", "place", "lat", "lon")
_LAT_LON = re.compile(r"(-?[\d.]+)°?, ?(-?[\d.]+)")


def fits(document: Any, text: bytes) -> bool:
    if isinstance(document, dict):
        is_googles = "locations" in document and b'E7"' in text  # other apps use the word
        return is_googles or not _LISTS.isdisjoint(document)
    parts = {"timelinePath", "visit", "activity"}
    first = document[:100] if isinstance(document, list) else []
    return any(isinstance(one, dict) and "startTime" in one and one.keys() & parts for one in first)


def read(name: str, document: Any) -> list[RawTable]:
    if isinstance(document, list):
        document = {"semanticSegments": document}
    table = partial(RawTable, name, "Google Timeline", is_utc=True)
    fixes, visits = list(_fixes(document)), list(_visits(document))
    tables = [table(text_table(_FIX_COLUMNS, fixes))] if fixes else []
    if visits:
        faults = {"visit nested in another": np.array([visit[-1] for visit in visits])}
        tables.append(table(text_table(_VISIT_COLUMNS, visits), faults=faults))
    if not tables:
        raise NotMobilityData(f"{name} is a Timeline export with no positions in it.")
    return tables


def without_sensor_readings(record: Record) -> Record:
    """They are most of Google's Records.json, and are dropped as it is parsed to save memory."""
    if "latitudeE7" not in record:
        return record
    return {key: value for key, value in record.items() if not isinstance(value, list | dict)}


def _fixes(document: Record) -> Iterator[Row]:
    yield from map(_record, document.get("locations", []))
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
        yield from map(_record, journey.get("simplifiedRawPath", {}).get("points", []))


def _visits(document: Record) -> Iterator[Row]:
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


def _record(record: Record) -> Row:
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
