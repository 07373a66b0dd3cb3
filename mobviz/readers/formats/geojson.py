"""GeoJSON: points, and lines with a time for each position. Properties are the other columns.

GDAL is of no use here: it fetches a CRS that a file links to, and knows nothing of timed lines.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import BESIDE_A_TRACK, NOT_A_POINT
from mobviz.readers.raw import NotMobilityData, RawTable, record_table
from mobviz.readers.vocabulary import role_of

SUFFIXES = (".geojson", ".geojsonl")

Record = dict[str, Any]

_LIST_DEPTHS = {"LineString": 1, "MultiPoint": 1, "MultiLineString": 2}
_TIME_LISTS = ("coordtimes", "times", "timestamps", "datetimes")


def fits(content: Content) -> bool:
    document = content.document
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature")


def read(content: Content) -> list[RawTable]:
    name, document = content.name, content.document
    with content.refusing_malformed_records():
        crs = _declared_crs(name, document)
        axes = ("x", "y", "alt") if crs else ("lon", "lat", "alt")
        features = document if isinstance(document, list) else document.get("features", [document])
        records, shapes = [], []
        for number, feature in enumerate(features, start=1):
            shape, properties, fixes = _parts(feature, number)
            if shape == "track":
                content.budget.spend(name, size=len(fixes) * len(str(properties)))
            records += [properties | dict(zip(axes, at, strict=False)) | more for at, more in fixes]
            shapes += [shape] * len(fixes)
    is_point, is_tracked = (np.array(shapes, dtype=str) == each for each in ("point", "track"))
    if not (is_point | is_tracked).any():
        raise NotMobilityData(
            f"{name} holds no points or timed lines. Export the track with its times."
        )
    faults = {BESIDE_A_TRACK: is_point & is_tracked.any(), NOT_A_POINT: ~is_point & ~is_tracked}
    cells = record_table(name, records)
    return [RawTable(file=name, format="GeoJSON", cells=cells, crs=crs, faults=faults)]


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
    properties = {key: value for key, value in given.items() if role_of(key) not in ("lat", "lon")}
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
