"""A file's cells, before they are given a meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from mobviz.core.errors import InputError
from mobviz.core.tables import Bools, Ints
from mobviz.readers.limits import check_width


class NotMobilityData(InputError):
    """A sound file of something else, which may be passed over when it came with others."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RawTable:
    """What every format hands on."""

    file: str
    format: str
    cells: pa.Table
    first_row: int = 1
    row_numbers: Ints | None = None  # where they do not simply count up from `first_row`
    has_header: bool = True
    is_utc: bool = False  # the format defines clock times as UTC
    decimal_mark: str | None = "."  # None where the format leaves it open
    owner: str | None = None  # the person, where the layout names one
    kind: str | None = None
    crs: str | None = None  # of the columns x and y, where the file declares it
    faults: Mapping[str, Bools] = field(default_factory=dict)  # reason -> rows to set aside

    def numbers(self) -> Ints:
        """Each row's number as the user would count it: its line, sheet row or position."""
        if self.row_numbers is not None:
            return self.row_numbers
        return np.arange(self.first_row, self.first_row + len(self.cells))


def as_text(value: Any) -> str | None:
    """A cell as it would be typed: 6.0 is "6"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # JSON can spell half a character, which Arrow would refuse.
    return None if value is None else str(value).encode(errors="replace").decode()


def text_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    """Rows as columns of text. Short rows are padded."""
    columns = [
        pa.array([as_text(row[index]) if index < len(row) else None for row in rows], pa.string())
        for index in range(len(names))
    ]
    return pa.table(columns, names=list(names))


def distinct_names(names: Sequence[str]) -> list[str]:
    """Column names made unique, with blank ones named by position."""
    named: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        label = name.strip() or f"column {position}"
        while label in named:
            label = f"{label} ({position})"
        named[label] = None
    return list(named)


def record_table(file: str, records: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Records as columns of text, one for each key that any has."""
    keys = list(dict.fromkeys(key for record in records for key in record.keys()))  # noqa: SIM118 (fails on a list)
    check_width(file, len(keys))
    columns = [pa.array([as_text(each.get(key)) for each in records], pa.string()) for key in keys]
    return pa.table(columns, names=distinct_names([as_text(key) or "" for key in keys]))
