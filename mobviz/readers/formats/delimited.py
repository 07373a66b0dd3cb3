"""CSV, TSV and whitespace text, with the layouts of Cabspotting and GeoLife.

Every cell is read as text, so that ids stay as typed.
"""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from mobviz.core.errors import InputError
from mobviz.readers.errors import refusing
from mobviz.readers.raw import HEAD_BYTES, File, RawTable, distinct_names, text_table
from mobviz.readers.unpacking import Budget
from mobviz.readers.values import matches
from mobviz.readers.vocabulary import role_of

TOP_ROWS = 60

_FORMATS = {"\t": "TSV", ";": "CSV", ",": "CSV", "|": "CSV", " ": "text"}
_TOP_BYTES = 2**16
_LEAST_BYTES_FOR_THREADS = 2**22
_VALUE = re.compile(r"[-+]?\d[\d.,:/ TZe+-]*")

# new_<taxi>.txt, with lines of latitude, longitude, fare flag and Unix time.
_TAXI_FILE = re.compile(r"(?:^|/)new_([^/]+?)\.txt(?:\.gz)?$", re.IGNORECASE)
_TAXI_LINE = re.compile(rb"\d -?[\d.]+ [01] \d{9,10}\b")
_TAXI_NUMBERS = {"lat": pa.float64(), "lon": pa.float64(), "time": pa.int64()}
_GEOLIFE_COLUMNS = ["lat", "lon", "unused", "altitude (ft)", "days since 1899", "date", "time"]


def read(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    name = file.name
    if (taxi := _TAXI_FILE.search(name)) and _TAXI_LINE.search(text[:HEAD_BYTES]):
        table = _parse(name, text, ["lat", "lon", "fare", "time"], " ", numbers=_TAXI_NUMBERS)
        return [replace(table, format="Cabspotting", owner=taxi[1])]
    lines = _top_lines(text)
    delimiter = _delimiter(lines)
    if delimiter == " ":
        text = _single_spaced(text, lines)
    elif any(f'{delimiter} "' in line for line in lines):
        text = re.sub(rb'(%b) +"' % re.escape(delimiter.encode()), rb'\1"', text)
    rows = _split(_top_lines(text), delimiter)
    header, above = find_header(rows)
    names = _names_for_rows(name, header, rows[above:])
    budget.spend_on_table(name, rows=_count_lines(text), columns=len(names), paid_bytes=len(text))
    table = _parse(name, text, names, delimiter, skip=above)
    return [replace(table, has_header=bool(header), decimal_mark="." if delimiter == "," else None)]


def read_geolife(file: File, text: bytes, budget: Budget) -> list[RawTable]:
    """<user>/Trajectory/*.plt, in UTC. An altitude of -777 feet is unknown."""
    table = _parse(file.name, text, _GEOLIFE_COLUMNS, ",", skip=6)
    feet = table.cells["altitude (ft)"]
    table = table.with_column(
        "altitude (ft)", pc.if_else(matches(feet, r"^-777(\.0*)?$"), None, feet)
    )
    # A file is one trip and is named by its time, so only a folder can name the individual.
    folder = re.search(r"([^/]+?)(\.zip)?/(Trajectory/)?[^/]+$", file.name, re.IGNORECASE)
    owner = folder[1] if folder else "GeoLife user"
    return [replace(table, format="GeoLife", is_utc=True, owner=owner)]


def find_header(rows: Sequence[Sequence[str]]) -> tuple[list[str], int]:
    """The names of the columns, if they are written, and how many rows lie above the data.

    The header is the row with the most known names, else the first that is as wide as the table.
    """
    known = [_count_known(row) for row in rows]
    at = known.index(max(known))
    if known[at] < 2:
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        usual = mode(filter(None, filled)) if any(filled) else 0
        widest = max(map(len, rows))
        at = next(
            at
            for at, row in enumerate(rows)
            if filled[at] >= min(usual, 3) or (len(row) == widest and _has_values(row))
        )
        if _has_values(rows[at]) or not (known[at] or any(map(_has_values, rows[at + 1 :]))):
            return [], at
    return distinct_names(rows[at]), at + 1


def _count_known(row: Sequence[str]) -> int:
    roles = {role_of(cell) for cell in row if len(cell) < 80 and not _VALUE.fullmatch(cell)} - {
        None
    }
    # A row of data may hold a word or two such as "start".
    return 0 if _has_values(row) and len(roles) < 3 else len(roles)


def _has_values(row: Sequence[str]) -> bool:
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)


def _top_lines(content: bytes) -> list[str]:
    lines = content[:_TOP_BYTES].splitlines()[:TOP_ROWS]
    return [line.decode(errors="ignore") for line in lines]


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [next(csv.reader([line[:_TOP_BYTES]], delimiter=delimiter)) for line in lines]


def _delimiter(lines: list[str]) -> str:
    """The one that shows the most known names, else the one that splits most lines alike."""

    def merit(delimiter: str) -> tuple[int, float]:
        if delimiter == " ":  # spaces also occur within values, so they count only as a last resort
            return 0, 0.35
        rows = _split(lines, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0) / len(rows)
        return _count_known(find_header(rows)[0]) * (alike > 0), round(alike, 1)

    return max((each for each in _FORMATS if each == " " or each in "".join(lines)), key=merit)


def _single_spaced(content: bytes, lines: list[str]) -> bytes:
    if b"\t" in content or b"  " in content or any(line != line.strip() for line in lines):
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines()) + b"\n"
    rows = _split(_top_lines(content), " ")
    if max(map(len, rows)) > len(find_header(rows)[0]):  # the space within a time parts no columns
        time = rb"(?<![^ \r\n])(\d+[-/.]\d+[-/.]\d+ \d+:\d\d\S*(?: [AP]M)?)"
        content = re.sub(time, rb'"\1"', content)
    return content


def _names_for_rows(file: str, names: list[str], rows: list[list[str]]) -> list[str]:
    """Names for as many columns as most rows have, so that none shifts."""
    rows = [row for row in rows if len(row) > 1]
    width = mode(map(len, rows)) if rows else 1
    overflowing = sum(any(cell.strip() for cell in row[len(names) :]) for row in rows)
    if not names or width <= len(names) or overflowing <= len(rows) / 2:
        return distinct_names(names + [""] * (width - len(names)))
    if width == len(names) + 1 and [row[0] for row in rows[:3]] == ["1", "2", "3"][: len(rows)]:
        return distinct_names(["row", *names])  # as R's write.table numbers them
    raise InputError(
        f"{file}: the rows have {width} fields but the header names {len(names)}. "
        "A decimal comma or a separator within a value needs quotes around the value."
    )


def _parse(
    name: str, text: bytes, names: list[str], delimiter: str, skip: int = 0, numbers: Any = None
) -> RawTable:
    """The rows below the first `skip`. Of clean ones, only `numbers` (name -> type) are read."""
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){%d}" % skip, text)
    start = above.end() if above else 0
    body, has_quotes = pa.py_buffer(text)[start:], text.find(b'"', start) >= 0
    ragged: dict[int, str] = {}

    def note_ragged(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    def attempt(types: dict[str, pa.DataType], *, is_clean: bool) -> pa.Table:
        use_threads = is_clean and body.size > _LEAST_BYTES_FOR_THREADS
        return arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(column_names=names, use_threads=use_threads),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,  # so that rows keep their line numbers
                invalid_row_handler=None if is_clean else note_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )

    all_text = dict.fromkeys(names, pa.string())
    try:
        cells = attempt(numbers or all_text, is_clean=True) if body.size else text_table(names, [])
    except pa.ArrowInvalid:
        cause = f"{name} cannot be read as a table: a line is very long or a quote is not closed."
        with refusing(cause, pa.ArrowInvalid):
            cells = attempt(all_text, is_clean=False)
    table = RawTable(name, _FORMATS[delimiter], cells, first_row=skip + 1)
    ends_in_newline = text.endswith((b"\n", b"\r"))
    if ragged:
        table = _with_ragged(table, ragged, delimiter, ends_in_newline)
    if has_quotes and skip + len(table.cells) != _count_lines(text) + (not ends_in_newline):
        _refuse_swallowed_rows(table, delimiter)
    return table


def _count_lines(content: bytes) -> int:
    """In pieces that stay in the processor's cache, numpy counts faster than bytes.count."""
    pieces = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**18 + 1)
    return sum(int(np.count_nonzero(each == ord("\n"))) for each in pieces) or content.count(b"\r")


def _with_ragged(
    table: RawTable, ragged: dict[int, str], delimiter: str, ends_in_newline: bool
) -> RawTable:
    """Put back the rows that had too few or too many fields."""
    names = table.cells.column_names
    total = len(table.cells) + len(ragged)
    at = np.fromiter(ragged, dtype=np.int64)
    rows = _split(list(ragged.values()), delimiter)
    is_short = np.array([len(row) < len(names) and any(map(str.strip, row)) for row in rows])
    is_last_alone = at[-1] == total - 1 and is_short[-1] and is_short.sum() == 1 and total > 1
    if is_last_alone and len(rows[-1]) > 1 and not ends_in_newline:
        row = table.first_row + at[-1]
        raise InputError(f"{table.file} is cut off: it ends within row {row:,}.")
    is_misfit = np.zeros(total, dtype=bool)
    is_misfit[at] = [any(map(str.strip, row[len(names) :])) for row in rows]
    if delimiter == " ":  # nothing shows which field is the missing one
        is_misfit[at] |= is_short
    order = np.argsort(np.concatenate([np.delete(np.arange(total), at), at]), kind="stable")
    cells = pa.concat_tables([table.cells, text_table(names, rows)]).take(order)
    return replace(table, cells=cells, faults={"wrong number of fields": is_misfit})


def _refuse_swallowed_rows(table: RawTable, delimiter: str) -> None:
    """A stray quote makes one cell of all the rows up to the next."""
    fields = max(table.cells.num_columns - 1, 1)
    another_row = rf"[\r\n]([^\r\n{delimiter}]*[{delimiter}]){{{min(fields, 6)}}}"
    for column in filter(lambda column: column.type == pa.string(), table.cells.columns):
        if (swallows := matches(column, another_row)).any():
            row = table.first_row + swallows.argmax()
            raise InputError(f"{table.file}: the quote that opens in row {row:,} is not closed.")
