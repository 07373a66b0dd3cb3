"""Cabspotting: new_<taxi>.txt, with lines of latitude, longitude, fare flag and Unix time."""

import re
from dataclasses import replace

import pyarrow as pa

from mobviz.readers.formats import delimited
from mobviz.readers.raw import RawTable

_NAME = re.compile(r"(?:^|/)new_([^/]+?)\.txt(?:\.gz)?$", re.IGNORECASE)
_LINE = re.compile(rb"\d -?[\d.]+ [01] \d{9,10}\b")
_NUMBERS = {"lat": pa.float64(), "lon": pa.float64(), "time": pa.int64()}


def fits(name: str, head: bytes) -> bool:
    return bool(_NAME.search(name) and _LINE.search(head))


def read(name: str, content: bytes) -> RawTable:
    table = delimited.parse(name, content, ["lat", "lon", "fare", "time"], " ", numbers=_NUMBERS)
    taxi = _NAME.search(name)
    return replace(table, format="Cabspotting", owner=taxi[1] if taxi else None)
