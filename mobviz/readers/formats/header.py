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
        return Header(distinct_names(rows[at]), at + 1, True, known[at])
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filter(None, filled)).most_common(1)[0][0] if any(filled) else 0
    widest = max(map(len, rows))
    at = next(
        at
        for at, row in enumerate(rows)
        if filled[at] >= min(usual, 3) or (len(row) == widest and _has_values(row))
    )
    if _has_values(rows[at]) or not (known[at] or any(map(_has_values, rows[at + 1 :]))):
        return Header(distinct_names([""] * widest), at, False, 0)
    return Header(distinct_names(rows[at]), at + 1, True, known[at])


def _count_known(row: Sequence[str]) -> int:
    roles = {sense[0] for cell in row if len(cell) < 80 and (sense := _sense(cell))}
    # A row of data may hold a word or two such as "start".
    return 0 if _has_values(row) and len(roles) < 3 else len(roles)


def _sense(cell: str) -> tuple[str, int] | None:
    return None if _VALUE.fullmatch(cell) else meaning(cell)


def _has_values(row: Sequence[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)
