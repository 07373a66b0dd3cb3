"""Cabspotting: new_<taxi>.txt, with lines of latitude, longitude, fare flag and Unix time."""

import re
from dataclasses import replace

import pyarrow as pa

from mobviz.readers.formats import delimited
from mobviz.readers.formats.content import Content
from mobviz.readers.raw import RawTable

SUFFIXES = (".txt",)

_NAME = re.compile(r"(?:^|/)new_([^/]+?)\.txt(?:\.gz)?$", re.IGNORECASE)
_LINE = re.compile(rb"\d -?[\d.]+ [01] \d{9,10}\b")
_COLUMNS = ["lat", "lon", "fare", "time"]
_NUMBERS = {"lat": pa.float64(), "lon": pa.float64(), "time": pa.int64()}


def fits(content: Content) -> bool:
    return bool(_NAME.search(content.name) and _LINE.search(content.text_head))


def read(content: Content) -> list[RawTable]:
    table = delimited.parse(content.name, content.text, _COLUMNS, " ", numbers=_NUMBERS)
    taxi = _NAME.search(content.name)
    return [replace(table, format="Cabspotting", owner=taxi[1] if taxi else None)]
