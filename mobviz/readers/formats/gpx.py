"""GPX tracks."""

import re

import numpy as np
import pyarrow as pa

from mobviz.readers.formats.content import Content
from mobviz.readers.formats.geometry import BESIDE_A_TRACK
from mobviz.readers.raw import NotMobilityData, RawTable, distinct_names, text_table

SUFFIXES = (".gpx",)


def fits(content: Content) -> bool:
    is_xml = re.match(rb"<(\?xml|!|gpx)", content.text_head, re.IGNORECASE)
    return content.file.suffix in SUFFIXES or bool(is_xml)


def read(content: Content) -> list[RawTable]:
    rows, track_numbers, tracks = [], [], list[str]()
    for element in content.elements():
        if element.tag in ("trkpt", "rtept", "wpt"):
            position = map(element.get, ("lat", "lon"))
            rows.append((element.findtext("time"), *position, element.findtext("ele")))
            track_numbers.append(len(tracks) if element.tag == "trkpt" else None)
            element.clear()
        elif element.tag == "trk":
            tracks.append(element.findtext("name") or f"track {len(tracks) + 1}")
    if not rows:
        raise NotMobilityData(f"{content.name} is XML, but holds no GPX or KML points.")
    if not any(time for time, *_ in rows):
        raise NotMobilityData(f"{content.name} has no times. Export the track with its times.")
    cells = text_table(["time", "lat", "lon", "ele"], rows)
    if len(tracks) > 1:
        names = pa.array([*distinct_names(tracks), None])
        cells = cells.append_column("track", names.take(pa.array(track_numbers, pa.int64())))
    # The time of a waypoint is when it was saved, which need not be when anyone was there.
    is_marker = np.array([number is None for number in track_numbers])
    faults = {BESIDE_A_TRACK: is_marker & ~is_marker.all()}
    return [RawTable(file=content.name, format="GPX", cells=cells, is_utc=True, faults=faults)]
