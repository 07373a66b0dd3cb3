"""Bytes to raw tables, one module a format."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.readers.archives import is_zip
from mobviz.readers.formats import cabspotting, delimited, frames, geolife, gpx, json_records, xlsx
from mobviz.readers.limits import Budget
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.sources import File

_HEAD_BYTES = 4096
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def read_tables(file: File, budget: Budget) -> list[RawTable]:
    """The format is told by content, since extensions often lie."""
    name, content = file.name, file.read()
    if isinstance(content, pd.DataFrame):
        return [frames.read_frame(name, content)]
    if content.startswith(b"PAR1"):
        return [frames.read_parquet(name, content, budget)]
    if content.startswith(b"\xd0\xcf\x11\xe0") or file.suffix == ".ods":
        raise InputError(f"{name} is an xls, ods or encrypted workbook. Save it as xlsx or CSV.")
    if is_zip(content):
        return xlsx.read(name, content, budget)
    content = as_utf8(name, content)
    head = content[:_HEAD_BYTES].lstrip()
    if not head and not content.strip():
        raise NotMobilityData(f"{name} is empty.")
    if file.suffix == ".gpx" or re.match(rb"<(\?xml|!|gpx|kml|html)", head, re.IGNORECASE):
        return [gpx.read(name, content)]
    if file.suffix.endswith("json") or re.match(rb'\{\s*["}]|\[\s*[{\[\]]', head):
        return json_records.read(name, content, budget)
    if geolife.fits(head):
        return [geolife.read(name, content)]
    if cabspotting.fits(name, head):
        return [cabspotting.read(name, content)]
    return [delimited.read(name, content, budget)]


def as_utf8(name: str, content: bytes) -> bytes:
    head = content[:_HEAD_BYTES]
    is_wide = head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if not is_wide and len(_CONTROL_BYTES.findall(head)) > len(head) / 30:
        raise InputError(f"{name} is a binary file, not a table or a track.")
    if content.isascii():
        return content
    from bs4 import UnicodeDammit  # slow to import, and most files do without

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return (text or "").encode()
