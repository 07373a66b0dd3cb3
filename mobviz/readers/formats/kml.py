"""KML and KMZ: tracks, and placemarks with a time.

GDAL is of no use here: it drops the times of a gx:Track, and follows links to other files.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from mobviz.core.errors import InputError
from mobviz.readers import archives
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import BESIDE_A_TRACK, NOT_A_POINT
from mobviz.readers.raw import NotMobilityData, RawTable, record_table
from mobviz.readers.vocabulary import role_of

SUFFIXES = (".kml", ".kmz")

Record = dict[str, Any]


def fits(content: Content) -> bool:
    is_kml = re.match(rb"\W*<.{,1000}?(?<=[<:])kml[\s>]", content.head, re.DOTALL)
    return content.file.suffix in SUFFIXES or bool(is_kml)


def read(content: Content) -> list[RawTable]:
    records = [record for document in _documents(content) for record in _records(document)]
    is_point = np.array(["lon" in record for record in records], dtype=bool)
    if not is_point.any():
        raise NotMobilityData(
            f"{content.name} holds no points or timed tracks. Export the track with its times."
        )
    points = [record for record in records if "lon" in record]
    spans = [record for record in points if "start" in record]
    if sum(a.get("end") == b["start"] for a, b in pairwise(spans)) >= max(len(spans) / 2, 1):
        for record in spans:  # a fix that is shown until the next one, not a visit
            record["time"] = record.pop("start")
            record.pop("end", None)
    is_tracked = np.array(["track" in record for record in records])
    faults = {BESIDE_A_TRACK: is_point & ~is_tracked & is_tracked.any(), NOT_A_POINT: ~is_point}
    cells = record_table(content.name, records)
    return [RawTable(file=content.name, format="KML", cells=cells, faults=faults)]


def _documents(content: Content) -> list[Content]:
    if not archives.is_zip(content.head):
        return [content]
    members = archives.zip_members(content.name, content.data, content.budget)
    return [
        Content(content.file, content.budget, read())
        for name, read in members
        if name.lower().endswith(".kml") and not name.startswith("__MACOSX")
    ]


def _records(document: Content) -> list[Record]:
    """A placemark's folders are a column, since a folder is often one individual's."""
    held: dict[Element, list[Record]] = {}
    for element in document.elements():
        if element.tag == "Placemark":
            held[element] = list(_of_placemark(document.name, element, len(held) + 1))
            element.clear()
        elif element.tag == "Folder":
            name = element.findtext("name") or ""
            for placemark in element.iter("Placemark"):
                for record in held[placemark]:
                    record["folder"] = f"{name} {record.get('folder', '')}".strip()[:200]
    return [record for records in held.values() for record in records]


def _of_placemark(file: str, placemark: Element, number: int) -> Iterator[Record]:
    data = {each.get("name", ""): each.findtext("value") for each in placemark.iter("Data")}
    data |= {each.get("name", ""): each.text for each in placemark.iter("SimpleData")}
    data = {key: value for key, value in data.items() if role_of(key) not in ("lat", "lon")}
    name = placemark.findtext("name")
    if tracks := list(placemark.iter("Track")):
        for track in tracks:
            times, positions = track.findall("when"), track.findall("coord")
            if len(times) != len(positions):
                raise InputError(f"{file}: a track has not as many times as positions.")
            for when, position in zip(times, positions, strict=True):
                fix = {"time": when.text, "track": name or f"track {number}"}
                yield data | fix | _position(position.text)
    elif position_text := placemark.findtext(".//Point/coordinates"):
        tags = {"time": "TimeStamp/when", "start": "TimeSpan/begin", "end": "TimeSpan/end"}
        times_given = {
            role: time for role, tag in tags.items() if (time := placemark.findtext(tag))
        }
        yield {"name": name} | data | times_given | _position(position_text)
    else:
        yield {"name": name or f"placemark {number}"}


def _position(text: str | None) -> Record:
    values = (text or "").replace(",", " ").split() or ["", ""]
    return dict(zip(("lon", "lat", "alt"), values, strict=False))
