"""GPX tracks. Entities are refused, so a file can reach nothing outside itself."""

from io import StringIO

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, iterparse

from mobviz.core.errors import InputError
from mobviz.readers.raw import NotMobilityData, RawTable, text_table


def read(name: str, content: bytes) -> RawTable:
    rows, tags = [], []
    try:
        for _, element in iterparse(StringIO(content.decode().lstrip())):
            if (tag := _local(element.tag)) in ("trkpt", "rtept", "wpt"):
                inner = {_local(child.tag): child.text for child in element}
                rows.append(
                    (inner.get("time"), *map(element.get, ("lat", "lon")), inner.get("ele"))
                )
                tags.append(tag)
                element.clear()
    except DefusedXmlException as error:
        raise InputError(f"{name} declares XML entities, which are not allowed.") from error
    except ParseError as error:
        raise InputError(f"{name} is cut off or is not valid XML ({error}).") from error
    if not rows:
        raise NotMobilityData(f"{name} is XML, but holds no GPX points.")
    # The time of a waypoint is when it was saved, which need not be when anyone was there.
    is_marker = (np.array(tags) != "trkpt") & ("trkpt" in tags)
    return RawTable(
        file=name,
        format="GPX",
        cells=text_table(["time", "lat", "lon", "ele"], rows),
        is_utc=True,
        faults={"waypoint or route point beside a track": is_marker},
    )


def _local(tag: str) -> str:
    return tag.rpartition("}")[2]
