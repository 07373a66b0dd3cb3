"""JSON: GeoJSON, Google's Timeline, or a list of flat records, whole or one a line."""

import json
import re
from typing import Any

from mobviz.core.errors import InputError
from mobviz.readers.formats import geojson, timeline
from mobviz.readers.limits import Budget
from mobviz.readers.raw import NotMobilityData, RawTable, record_table


def read(name: str, content: bytes, budget: Budget) -> list[RawTable]:
    values = sum(content.count(mark) for mark in (b",", b"[", b"{"))
    budget.spend_on_table(name, rows=values, columns=1, paid_bytes=len(content))
    document = _parse(name, content)
    try:
        if geojson.fits(document):
            return [geojson.read(name, document)]
        if timeline.fits(document):
            return timeline.read(name, document)
        if isinstance(document, list) and document:
            return [RawTable(file=name, format="JSON", cells=record_table(name, document))]
    except (AttributeError, TypeError, KeyError, IndexError) as error:
        raise InputError(f"{name} is JSON, but some of its records are malformed.") from error
    raise NotMobilityData(f"{name} is JSON, but not GeoJSON, a Timeline or a list of records.")


def _parse(name: str, content: bytes) -> Any:
    if re.match(rb"\s*\{[^\n]*\}\s*\n\{", content):
        content = b"[%b]" % b",\n".join(line for line in content.splitlines() if line.strip())
    try:
        return json.loads(content, object_hook=timeline.slimmed)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is cut off or is not valid JSON ({error}).") from error
