"""Find the header among the first rows of a table, below any title or export details."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mobviz.readers.raw import distinct_names
from mobviz.readers.vocabulary import meaning

TOP_ROWS = 60

_VALUE = re.compile(r"[-+]?\d[\d.,:/ TZe+-]*")


@dataclass(frozen=True)
class Header:
    names: list[str]
    rows_above_data: int
    is_written: bool
    known_names: int


def find_header(rows: Sequence[Sequence[str]]) -> Header:
    """The row with the most known column names, else the first that is as wide as the table."""
    known = [_count_known(row) for row in rows]
    if max(known) >= 2:
        at = known.index(max(known))
        # A row of data can hold words like "start" and "a", but not without any value beside them.
        if (
            not any(_has_values(row) and len(row) >= len(rows[at]) > 2 for row in rows[:at])
            or max(known) > 2
        ):
            return Header(distinct_names(rows[at]), at + 1, True, max(known))
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(count for count in filled if count).most_common(1)
    at = next((at for at, count in enumerate(filled) if usual and count >= min(usual[0][0], 3)), 0)
    if _has_values(rows[at]) or not (known[at] or any(map(_has_values, rows[at + 1 :]))):
        return Header(distinct_names([""] * max(map(len, rows[at:]))), at, False, 0)
    return Header(distinct_names(rows[at]), at + 1, True, known[at])


def _count_known(row: Sequence[str]) -> int:
    roles = {sense[0] for cell in row if len(cell) < 80 and (sense := _sense(cell))}
    return 0 if _has_values(row) and len(roles) < 3 else len(roles)


def _sense(cell: str) -> tuple[str, int] | None:
    return None if _VALUE.fullmatch(cell) else meaning(cell)


def _has_values(row: Sequence[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)
