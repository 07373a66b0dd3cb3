"""Google's Timeline: Records.json and monthly files, and exports from Android and iOS."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np

from mobviz.readers.formats.content import Content
from mobviz.readers.raw import NotMobilityData, RawTable, text_table

SUFFIXES = (".json",)

Row = tuple[Any, ...]

_LISTS = {"semanticSegments", "rawSignals", "timelineObjects"}
_FIX_COLUMNS = ("time", "lat", "lon", "altitude", "accuracy", "deviceTag")
_VISIT_COLUMNS = ("start", "end", "place", "lat", "lon")
_LAT_LON = re.compile(r"(-?[\d.]+)°?, ?(-?[\d.]+)")


def fits(content: Content) -> bool:
    document = content.document
    if isinstance(document, dict):
        is_googles = "locations" in document and b'E7"' in content.text  # other apps use the word
        return is_googles or not _LISTS.isdisjoint(document)
    parts = {"timelinePath", "visit", "activity"}
    first = document[:100] if isinstance(document, list) else []
    return any(isinstance(one, dict) and "startTime" in one and one.keys() & parts for one in first)


def read(content: Content) -> list[RawTable]:
    document = content.document
    if isinstance(document, list):
        document = {"semanticSegments": document}
    with content.refusing_malformed_records():
        fixes, (visits, is_inner) = list(_fixes(document)), _visits(document)
    table = partial(RawTable, file=content.name, format="Google Timeline", is_utc=True)
    tables = [table(cells=text_table(_FIX_COLUMNS, fixes))] if fixes else []
    if visits:
        faults = {"visit nested in another": np.array(is_inner)}
        tables.append(table(cells=text_table(_VISIT_COLUMNS, visits), faults=faults))
    if not tables:
        raise NotMobilityData(f"{content.name} is a Timeline export with no positions in it.")
    return tables


def _fixes(document: dict[str, Any]) -> Iterator[Row]:
    yield from map(_record, document.get("locations", []))
    for segment in document.get("semanticSegments", []):
        yield from _segment_fixes(segment)
    yield from (_signal(each) for each in _all(document, "rawSignals", "position"))
    for journey in _all(document, "timelineObjects", "activitySegment"):
        for end, time in zip(("startLocation", "endLocation"), _span(journey), strict=True):
            yield time, *_at_e7(journey.get(end, {}))
        yield from map(_record, journey.get("simplifiedRawPath", {}).get("points", []))


def _visits(document: dict[str, Any]) -> tuple[list[Row], list[bool]]:
    """The visits, and whether each lies within another."""
    segments = [each for each in document.get("semanticSegments", []) if "visit" in each]
    is_inner = [str(each["visit"].get("hierarchyLevel", 0)) != "0" for each in segments]
    monthly = [
        (
            *_span(visit),
            visit.get("location", {}).get("placeId"),
            *_at_e7(visit.get("location", {})),
        )
        for visit in _all(document, "timelineObjects", "placeVisit")
    ]
    return [*map(_visit, segments), *monthly], is_inner + [False] * len(monthly)


def _all(document: dict[str, Any], listed_in: str, key: str) -> list[dict[str, Any]]:
    return [each[key] for each in document.get(listed_in, []) if key in each]


def _record(record: dict[str, Any]) -> Row:
    accuracy = record.get("accuracy", record.get("accuracyMeters"))
    measures = record.get("altitude"), accuracy, record.get("deviceTag")
    return record.get("timestamp") or record.get("timestampMs"), *_at_e7(record), *measures


def _span(segment: dict[str, Any]) -> Row:
    span = segment.get("duration", {})
    return tuple(
        span.get(key) or span.get(f"{key}Ms") for key in ("startTimestamp", "endTimestamp")
    )


def _at_e7(record: dict[str, Any]) -> Row:
    lat = record.get("latitudeE7", record.get("latE7"))
    return _from_e7(lat), _from_e7(record.get("longitudeE7", record.get("lngE7")))


def _from_e7(value: Any) -> Any:
    if not isinstance(value, int | float):
        return _from_e7(int(value)) if re.fullmatch(r"-?\d{1,10}", str(value)) else value
    # Some exports wrote negative numbers as unsigned.
    return (value - 2**32 if value > 1_800_000_000 else value) / 1e7


def _segment_fixes(segment: dict[str, Any]) -> Iterator[Row]:
    for point in segment.get("timelinePath", []):
        minutes = point.get("durationMinutesOffsetFromStartTime")
        yield point.get("time") or _later(segment["startTime"], minutes), *_at(point.get("point"))
    if activity := segment.get("activity"):
        yield segment.get("startTime"), *_at(activity.get("start"))
        yield segment.get("endTime"), *_at(activity.get("end"))


def _signal(position: dict[str, Any]) -> Row:
    lat, lon = _at(position.get("LatLng") or position.get("latLng"))
    measures = position.get("altitudeMeters"), position.get("accuracyMeters")
    return position.get("timestamp"), lat, lon, *measures


def _visit(segment: dict[str, Any]) -> Row:
    place = segment["visit"].get("topCandidate", {})
    place_id = place.get("placeId") or place.get("placeID")
    span = segment.get("startTime"), segment.get("endTime")
    return *span, place_id, *_at(place.get("placeLocation"))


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
