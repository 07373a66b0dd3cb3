"""Bytes to raw tables, one module a format."""

import re

import pandas as pd
from charset_normalizer import from_bytes

from mobviz.errors import InputError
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
    content = _as_utf8(name, content)
    head = content[:_HEAD_BYTES].lstrip()
    if not head and not content.strip():
        raise NotMobilityData(f"{name} is empty.")
    if re.match(rb"<(\?xml|!|gpx|kml|html)", head, re.IGNORECASE):
        return [gpx.read(name, content)]
    if re.match(rb'\{\s*["}]|\[\s*[{\[\]]', head):
        return json_records.read(name, content)
    if geolife.fits(head):
        return [geolife.read(name, content)]
    if cabspotting.fits(name, head):
        return [cabspotting.read(name, content)]
    return [delimited.read(name, content, budget)]


def _as_utf8(name: str, content: bytes) -> bytes:
    if not content.isascii():
        text = from_bytes(content).best()
        content = b"\0" if text is None else str(text).encode()
    head = content[:_HEAD_BYTES]
    if len(_CONTROL_BYTES.findall(head)) > len(head) / 20:
        raise InputError(f"{name} is a binary file, not a table or a track.")
    return content
