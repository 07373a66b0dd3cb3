"""Google's Timeline: Takeout's Records.json and the exports of Android and iOS."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from mobviz.readers.raw import NotMobilityData, RawTable, text_table

Row = tuple[Any, ...]

_FORMAT = "Google Timeline"
_FIX_COLUMNS = ("time", "lat", "lon", "altitude", "accuracy")
_VISIT_COLUMNS = ("start", "end", "place", "lat", "lon")
_LAT_LON = re.compile(r"(-?[\d.]+)°?, ?(-?[\d.]+)")


def slimmed(record: dict[str, Any]) -> dict[str, Any]:
    """Most of a Records.json is nested sensor readings, dropped as it is parsed."""
    if "latitudeE7" not in record:
        return record
    return {key: value for key, value in record.items() if not isinstance(value, list | dict)}


def fits(document: Any) -> bool:
    if isinstance(document, dict):
        return bool(document.keys() & {"locations", "semanticSegments", "rawSignals"})
    parts = {"timelinePath", "visit", "activity"}
    return any("startTime" in each and each.keys() & parts for each in document[:100])


def read(name: str, document: Any) -> list[RawTable]:
    if isinstance(document, list):
        document = {"semanticSegments": document}
    segments = document.get("semanticSegments", [])
    fixes = [_record(each) for each in document.get("locations", [])]
    fixes += [fix for segment in segments for fix in _segment_fixes(segment)]
    fixes += [
        _signal(each["position"]) for each in document.get("rawSignals", []) if "position" in each
    ]
    visits = [segment for segment in segments if "visit" in segment]
    tables = []
    if fixes:
        cells = text_table(_FIX_COLUMNS, fixes)
        tables.append(RawTable(file=name, format=_FORMAT, cells=cells, is_utc=True))
    if visits:
        cells = text_table(_VISIT_COLUMNS, [_visit(each) for each in visits])
        is_inner = np.array([str(each["visit"].get("hierarchyLevel", 0)) != "0" for each in visits])
        faults = {"visit nested in another": is_inner}
        tables.append(RawTable(file=name, format=_FORMAT, cells=cells, is_utc=True, faults=faults))
    if not tables:
        raise NotMobilityData(f"{name} is a Timeline export with no positions in it.")
    return tables


def _record(record: dict[str, Any]) -> Row:
    lat, lon = (_from_e7(record.get(key)) for key in ("latitudeE7", "longitudeE7"))
    time = record.get("timestamp") or record.get("timestampMs")
    return time, lat, lon, record.get("altitude"), record.get("accuracy")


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
