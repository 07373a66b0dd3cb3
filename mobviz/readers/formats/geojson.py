"""GeoJSON points, whose properties are the other columns."""

from typing import Any

import numpy as np

from mobviz.readers.raw import NotMobilityData, RawTable, record_table
from mobviz.readers.vocabulary import meaning


def fits(document: Any) -> bool:
    first = document[0] if isinstance(document, list) and document else document
    return isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature")


def read(name: str, document: Any) -> RawTable:
    features = document if isinstance(document, list) else document.get("features", [document])
    records, is_point = [], []
    for feature in features:
        geometry = feature.get("geometry") or {}
        is_point.append(geometry.get("type") == "Point")
        position = geometry["coordinates"] if is_point[-1] else ()
        record = dict(zip(("lon", "lat", "alt"), position, strict=False))
        for key, value in (feature.get("properties") or {}).items():
            if (meaning(key) or [None])[0] not in ("lat", "lon"):
                record.setdefault(key, value)
        if "id" in feature:
            record.setdefault("id", feature["id"])
        records.append(record)
    if not any(is_point):
        raise NotMobilityData(f"{name} is GeoJSON, but holds no points.")
    cells = record_table(name, records)
    return RawTable(
        file=name, format="GeoJSON", cells=cells, faults={"not a point": ~np.array(is_point)}
    )
