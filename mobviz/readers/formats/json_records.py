"""JSON that is a list of flat records, whole or one a line."""

from mobviz.readers.formats.content import Content
from mobviz.readers.raw import NotMobilityData, RawTable, record_table

SUFFIXES = (".json", ".ndjson", ".jsonl")


def fits(content: Content) -> bool:
    return content.document is not None


def read(content: Content) -> list[RawTable]:
    name, document = content.name, content.document
    if not (isinstance(document, list) and document):
        raise NotMobilityData(f"{name} is JSON, but not GeoJSON, a Timeline or a list of records.")
    with content.refusing_malformed_records():
        return [RawTable(file=name, format="JSON", cells=record_table(name, document))]
