"""CSV, TSV and whitespace text. Every cell is read as text, so that ids stay as typed."""

import csv
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mobviz.core.errors import InputError
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.header import TOP_ROWS, Header, find_header
from mobviz.readers.raw import NotMobilityData, RawTable, distinct_names, text_table
from mobviz.readers.values.text import matches

SUFFIXES = ("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".log")

_FORMATS = {"\t": "TSV", ";": "CSV", ",": "CSV", "|": "CSV", " ": "text"}
_TOP_BYTES = 2**16
_LEAST_BYTES_FOR_THREADS = 2**22


def fits(content: Content) -> bool:
    return True


def read(content: Content) -> list[RawTable]:
    name, text = content.name, content.text
    if not content.text_head and not text.strip():
        raise NotMobilityData(f"{name} is empty.")
    lines = _top_lines(text)
    delimiter = _delimiter(lines)
    if delimiter == " ":
        text = _single_spaced(text, lines)
    elif any(f'{delimiter} "' in line for line in lines):
        text = re.sub(rb'(%b) +"' % re.escape(delimiter.encode()), rb'\1"', text)
    lines = _top_lines(text)
    rows = _split(lines, delimiter)
    header = find_header(rows)
    names = _names_for_rows(name, header, rows[header.rows_above_data :])
    content.budget.spend_on_table(
        name, rows=_count_lines(text), columns=len(names), paid_bytes=len(text)
    )
    table = parse(name, text, names, delimiter, skip=header.rows_above_data)
    mark = "." if delimiter == "," else None
    return [replace(table, has_header=header.is_written, decimal_mark=mark)]


def parse(
    name: str,
    content: bytes,
    names: list[str],
    delimiter: str,
    *,
    skip: int = 0,
    numbers: dict[str, pa.DataType] | None = None,
) -> RawTable:
    """The rows below the first `skip`. `numbers` are the only columns wanted, if all is clean."""
    above = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|\Z)){%d}" % skip, content)
    start = above.end() if above else 0
    body, has_quotes = pa.py_buffer(content)[start:], content.find(b'"', start) >= 0
    table = RawTable(
        file=name, format=_FORMATS[delimiter], cells=text_table(names, []), first_row=skip + 1
    )
    if not body.size:
        return table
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
        cells = attempt(numbers or all_text, is_clean=True)
    except pa.ArrowInvalid:
        try:
            cells = attempt(all_text, is_clean=False)
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{name} cannot be read as a table: a line is very long or a quote is not closed."
            ) from error
    table = replace(table, cells=cells)
    ends_in_newline = content.endswith((b"\n", b"\r"))
    if ragged:
        table = _with_ragged(table, ragged, delimiter, ends_in_newline)
    if has_quotes and skip + len(table.cells) != _count_lines(content) + (not ends_in_newline):
        _refuse_swallowed_rows(table, delimiter)
    return table


def _count_lines(content: bytes) -> int:
    """In pieces that stay in the processor's cache, numpy counts faster than bytes.count."""
    pieces = np.array_split(np.frombuffer(content, np.uint8), len(content) // 2**18 + 1)
    return sum(int(np.count_nonzero(each == ord("\n"))) for each in pieces) or content.count(b"\r")


def _top_lines(content: bytes) -> list[str]:
    lines = content[:_TOP_BYTES].splitlines()[:TOP_ROWS]
    return [line.decode(errors="ignore") for line in lines]


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [next(csv.reader([line[:_TOP_BYTES]], delimiter=delimiter)) for line in lines]


def _delimiter(lines: list[str]) -> str:
    """The one that shows the most known names, else the one that splits most lines alike."""

    def merit(delimiter: str) -> tuple[int, float]:
        spaced = [" ".join(line.split()) for line in lines] if delimiter == " " else lines
        rows = _split(spaced, delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        alike = max(widths.values(), default=0) / len(rows)
        if delimiter != " ":
            return find_header(rows).known_names * (alike > 0), round(alike, 1)
        # Spaces also occur within names and times, so they count only where nothing else does.
        return 0, 0.35

    return max((each for each in _FORMATS if each == " " or each in "".join(lines)), key=merit)


def _single_spaced(content: bytes, lines: list[str]) -> bytes:
    if b"\t" in content or b"  " in content or any(line != line.strip() for line in lines):
        content = b"\n".join(b" ".join(line.split()) for line in content.splitlines()) + b"\n"
    rows = _split(_top_lines(content), " ")
    header = find_header(rows)
    if not header.is_written or max(map(len, rows)) > len(header.names):
        # The space within a time separates no columns.
        time = rb"(?<![^ \r\n])(\d+[-/.]\d+[-/.]\d+ \d+:\d\d\S*(?: [AP]M)?)"
        content = re.sub(time, rb'"\1"', content)
    return content


def _names_for_rows(file: str, header: Header, rows: list[list[str]]) -> list[str]:
    """Names for as many columns as most rows have, so that none shifts."""
    names = header.names
    rows = [row for row in rows if len(row) > 1]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
    if not header.is_written:
        return distinct_names([""] * width)
    if width <= len(names):
        return names
    extras = [any(cell.strip() for cell in row[len(names) :]) for row in rows]
    if sum(extras) <= len(rows) / 2:
        return distinct_names(names + [""] * (width - len(names)))
    if width == len(names) + 1 and [row[0] for row in rows[:3]] == ["1", "2", "3"][: len(rows)]:
        return distinct_names(["row", *names])  # as R's write.table numbers them
    raise InputError(
        f"{file}: the rows have {width} fields but the header names {len(names)}. "
        "A decimal comma or a separator within a value needs quotes around the value."
    )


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
        raise InputError(
            f"{table.file} is cut off: it ends within row {table.first_row + at[-1]:,}."
        )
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
            row = table.numbers()[swallows.argmax()]
            raise InputError(f"{table.file}: the quote that opens in row {row:,} is not closed.")
