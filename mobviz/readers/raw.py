"""A file, its text, and its cells before they are given a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes

from mobviz.core.errors import InputError
from mobviz.core.tables import Bools
from mobviz.readers.unpacking import PACKED_ENDING, check_width
from mobviz.readers.values import Column, as_text, text_column

HEAD_BYTES = 4_096


@dataclass(frozen=True)
class File:
    """`name` is relative to what was given, so it shows nothing of the machine."""

    name: str
    read: Callable[[], Any]  # gives bytes or a DataFrame
    is_member: bool = False  # found in a folder or archive, not picked by the user
    is_study: bool = False
    sidecars: Mapping[str, "File"] = field(default_factory=dict)  # a shapefile's, by suffix

    @property
    def suffix(self) -> str:
        return PurePosixPath(PACKED_ENDING.sub("", self.name)).suffix.lower()


@dataclass(frozen=True, eq=False)
class RawTable:
    """What every format hands on."""

    file: str
    format: str
    cells: pa.Table
    first_row: int = 1  # as the user would count it: by line, sheet row or position
    has_header: bool = True
    is_utc: bool = False  # the format defines clock times as UTC
    decimal_mark: str | None = "."  # None where the format leaves it open
    owner: str | None = None  # the individual, where the layout names one
    kind: str | None = None
    crs: str | None = None  # of the columns x and y, where the file declares it
    faults: Mapping[str, Bools] = field(default_factory=dict)  # reason -> rows to set aside

    def with_column(self, name: str, column: Column) -> "RawTable":
        columns = dict(zip(self.cells.column_names, self.cells.columns, strict=True))
        return replace(self, cells=pa.table(columns | {name: column}))


def as_utf8(name: str, data: bytes) -> bytes:
    """From UTF-8, UTF-16 or Windows-1252."""
    if data.isascii():  # it is UTF-8 already, and a large file is spared two copies
        return data
    # One byte is judged, so the first that decodes is taken: a table holds too little prose.
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = from_bytes(data, steps=1, chunk_size=1, threshold=np.inf, cp_isolation=encodings).best()
    if text is None:
        raise InputError(f"{name} is a binary file, or text in an unknown encoding. Use UTF-8.")
    return text.output()


def text_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    """Rows as columns of text. Short rows are padded."""
    columns = [
        text_column(row[at] if at < len(row) else None for row in rows) for at in range(len(names))
    ]
    return pa.table(columns, names=list(names))


def record_table(file: str, records: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Records as columns of text, one for each key that any has."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_width(file, len(keys))
    columns = [text_column(each.get(key) for each in records) for key in keys]
    return pa.table(columns, names=distinct_names([as_text(key) or "" for key in keys]))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Column names made unique, with blank ones named by position."""
    named: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        label = name.strip() or f"column {position}"
        while label in named:
            label = f"{label} ({position})"
        named[label] = None
    return list(named)


def beside_tracks(is_point: Bools, is_tracked: Bools) -> dict[str, Bools]:
    """The faults among shapes. A waypoint's time is when it was saved, not when one was there."""
    return {
        "waypoint or route point beside a track": is_point & ~is_tracked & is_tracked.any(),
        "not a point": ~is_point & ~is_tracked,
    }
