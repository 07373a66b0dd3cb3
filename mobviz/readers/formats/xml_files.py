"""GPX, KML and KMZ: tracks, and placemarks with a time.

GDAL is of no use here: it drops the times of a gx:Track, and follows links to other files.
"""

from collections.abc import Iterator
from io import StringIO
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
import pyarrow as pa
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from mobviz.core.errors import InputError
from mobviz.readers import raw
from mobviz.readers.errors import NotMobilityData
from mobviz.readers.raw import File, RawTable
from mobviz.readers.unpacking import ZIP, Budget, zip_members
from mobviz.readers.vocabulary import is_coordinate

Record = dict[str, Any]


def read_gpx(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    rows, track_numbers, tracks = [], [], list[str]()
    for element in _elements(file.name, text):
        if element.tag in ("trkpt", "rtept", "wpt"):
            position = map(element.get, ("lat", "lon"))
            rows.append((element.findtext("time"), *position, element.findtext("ele")))
            track_numbers.append(len(tracks) if element.tag == "trkpt" else None)
            element.clear()
        elif element.tag == "trk":
            tracks.append(element.findtext("name") or f"track {len(tracks) + 1}")
    if not rows:
        raise NotMobilityData(f"{file.name} is XML, but holds no GPX or KML points.")
    if not any(time for time, *_ in rows):
        raise NotMobilityData(f"{file.name} has no times. Export the track with its times.")
    cells = raw.text_table(["time", "lat", "lon", "ele"], rows)
    if len(tracks) > 1:
        names = pa.array([*raw.distinct_names(tracks), None])
        cells = cells.append_column("track", names.take(pa.array(track_numbers, pa.int64())))
    is_tracked = pd.notna(track_numbers)
    faults = raw.beside_tracks(~is_tracked, is_tracked)
    return [RawTable(file.name, "GPX", cells, is_utc=True, faults=faults)]


def read_kmz(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    members = zip_members(file.name, data, budget) if ZIP.match(data) else [(".kml", lambda: data)]
    texts = [
        raw.as_utf8(file.name, read())
        for name, read in members
        if name.lower().endswith(".kml") and not name.startswith("__MACOSX")
    ]
    return _kml_tables(file.name, texts)


def read_kml(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    return _kml_tables(file.name, [text])


def _elements(name: str, text: bytes) -> Iterator[Element]:
    """As they close, without namespaces. No entity or link is followed."""
    try:
        for _, element in iterparse(StringIO(text.decode().lstrip())):
            element.tag = element.tag.rpartition("}")[2]
            yield element
    except DefusedXmlException as error:
        raise InputError(f"{name} declares XML entities, which are refused.") from error
    except ParseError as error:
        raise InputError(f"{name} is cut off or is not valid XML ({error}).") from error


def _kml_tables(name: str, texts: list[bytes]) -> list[RawTable]:
    records = [record for text in texts for record in _kml_records(name, text)]
    is_point = np.array(["lon" in record for record in records], dtype=bool)
    if not is_point.any():
        cause = f"{name} holds no points or timed tracks."
        raise NotMobilityData(f"{cause} Export the track with its times.")
    spans = [record for record in records if "lon" in record and "start" in record]
    if sum(a.get("end") == b["start"] for a, b in pairwise(spans)) >= max(len(spans) / 2, 1):
        for record in spans:  # a fix that is shown until the next one, not a visit
            record["time"] = record.pop("start")
            record.pop("end", None)
    faults = raw.beside_tracks(is_point, np.array(["track" in record for record in records]))
    return [RawTable(name, "KML", raw.record_table(name, records), faults=faults)]


def _kml_records(file: str, text: bytes) -> list[Record]:
    """A placemark's folders are a column, since a folder is often one individual's."""
    held: dict[Element, list[Record]] = {}
    for element in _elements(file, text):
        if element.tag == "Placemark":
            held[element] = list(_of_placemark(file, element, len(held) + 1))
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
    data = {key: value for key, value in data.items() if not is_coordinate(key)}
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
        given = {role: time for role, tag in tags.items() if (time := placemark.findtext(tag))}
        yield {"name": name} | data | given | _position(position_text)
    else:
        yield {"name": name or f"placemark {number}"}


def _position(text: str | None) -> Record:
    values = (text or "").replace(",", " ").split() or ["", ""]
    return dict(zip(("lon", "lat", "alt"), values, strict=False))
