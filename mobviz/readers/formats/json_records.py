"""JSON that is a list of records: whole, one a line, or the only list within an object."""

from typing import Any

from mobviz.readers.formats.content import Content
from mobviz.readers.raw import NotMobilityData, RawTable, record_table
from mobviz.readers.vocabulary import role_of

SUFFIXES = (".json", ".ndjson", ".jsonl")


def fits(content: Content) -> bool:
    return content.document is not None


def read(content: Content) -> list[RawTable]:
    name, document = content.name, content.document
    listed = document.values() if isinstance(document, dict) else [document]
    lists = [each for each in listed if isinstance(each, list) and each]
    if len(lists) != 1 or not isinstance(lists[0][0], dict):
        raise NotMobilityData(f"{name} is JSON, but not GeoJSON, a Timeline or a list of records.")
    with content.refusing_malformed_records():
        cells = record_table(name, [_flat(record) for record in lists[0]])
    return [RawTable(file=name, format="JSON", cells=cells)]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """{"location": {"lat": 48, "id": 7}} has the columns lat and location.id."""
    flat = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            flat[key] = value
            continue
        for inner, each in value.items():
            is_coordinate = role_of(inner) in ("lat", "lon") and inner not in record | flat
            flat[inner if is_coordinate else f"{key}.{inner}"] = each
    return flat
