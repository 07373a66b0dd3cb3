"""Tables whose cells have types: DataFrames and Parquet, perhaps with geometry, and workbooks."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from pyarrow import parquet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mobviz.readers.errors import NotMobilityData, refusing
from mobviz.readers.formats.delimited import TOP_ROWS, find_header
from mobviz.readers.formats.gis import with_coordinates
from mobviz.readers.raw import File, RawTable, distinct_names, text_table
from mobviz.readers.unpacking import Budget, check_width, zip_members
from mobviz.readers.values import Column, as_text, text_column
from mobviz.readers.values.positions import DEGREES

_BYTES_PER_SHEET_CELL = 32


def read_frame(name: str, frame: pd.DataFrame) -> RawTable:
    names = [str(each) for each in frame.columns]
    columns = [column for _, column in frame.items()]
    for level, label in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if label is not None or isinstance(values, pd.DatetimeIndex):
            names.append("time" if label is None else str(label))
            columns.append(values.to_series())
    has_header = not all(isinstance(each, int) for each in frame.columns)
    cells = _plain(map(_to_arrow, columns), names)
    table = RawTable(name, "DataFrame", cells, has_header=has_header)
    shapes = [str(each.name) for each in columns if each.dtype.name == "geometry"]
    if not shapes:
        return table
    active = getattr(frame, "active_geometry_name", None) or shapes[0]
    crs = frame[active].array.crs
    return with_coordinates(table, active, crs and crs.to_wkt())


def read_parquet(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    cells = parquet_within(budget, file.name, data)
    names = ["time" if _is_time_index(field) else field.name for field in cells.schema]
    table = RawTable(file.name, "Parquet", _plain(cells.columns, names))
    if not (described := (cells.schema.metadata or {}).get(b"geo")):
        return [table]
    cause = f"{file.name} is GeoParquet with a damaged description."
    with refusing(cause, ValueError, KeyError, TypeError, AttributeError):
        geo = json.loads(described)
        geometry = geo["primary_column"]
        crs = geo["columns"][geometry].get("crs", DEGREES)  # null says that it is unknown
    if geometry not in names:
        return [table]
    return [with_coordinates(table, geometry, json.dumps(crs) if isinstance(crs, dict) else crs)]


def parquet_within(budget: Budget, name: str, data: bytes) -> pa.Table:
    """The table, with text as dictionaries. Refused unread if it would not fit the budget."""
    cause = f"{name} is a Parquet file that is cut off or damaged."
    with refusing(cause, pa.ArrowException, OSError):
        file = parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        stated = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        budget.spend(name, size=max(0, stated - len(data)))
        budget.spend_on_table(name, about.num_rows, about.num_columns, paid_bytes=stated)
        # As dictionaries, so that a long text repeated in every row is held once.
        texts = [each.name for each in file.schema_arrow if str(each.type).endswith("string")]
        cells = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read()
    coded = (chunk for column in filter(_is_coded_text, cells.columns) for chunk in column.chunks)
    lengths = (pc.binary_length(each.dictionary).take(each.indices) for each in coded)
    budget.check(name, size=sum(pc.sum(each, min_count=0).as_py() for each in lengths))
    return cells


def _is_time_index(field: pa.Field) -> bool:
    return field.name == "__index_level_0__" and pa.types.is_timestamp(field.type)


def _is_coded_text(column: Column) -> bool:
    return pa.types.is_dictionary(column.type) and "string" in str(column.type.value_type)


def _plain(columns: Iterable[Column], names: list[str]) -> pa.Table:
    """Only text stays a dictionary, and all its chunks share one."""
    decoded = [each if _is_coded_text(each) else pc.dictionary_decode(each) for each in columns]
    return pa.table(decoded, names=distinct_names(names)).unify_dictionaries()


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.name == "geometry":
        return pa.array(shapely.to_wkb(np.asarray(column.array)), pa.binary())
    # Arrow would give objects such as times with several offsets the type of the first.
    if column.dtype != object:
        with suppress(pa.ArrowException):
            return pa.array(column, from_pandas=True)
    values = column.astype(object).where(column.notna(), None)
    is_plain = pd.api.types.infer_dtype(values) in ("string", "bytes")
    return pa.array(values) if is_plain else text_column(values)


def read_workbook(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    """Each sheet is a table."""
    for member, read_member in zip_members(file.name, data, budget):
        if member.lower().endswith(".xml"):
            _check_extent(file.name, read_member(), budget)
    with refusing(f"{file.name} is damaged or is not an Excel workbook.", CalamineError):
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = (book.get_sheet_by_name(each, load_merged_cells=True) for each in book.sheet_names)
        filled = {sheet.name: rows for sheet in sheets if (rows := _sheet_rows(sheet))}
    if not filled:
        raise NotMobilityData(f"{file.name} is empty.")
    tables = []
    for title, rows in filled.items():
        name = file.name if len(filled) == 1 else f"{file.name}/{title}"
        header, above = find_header(
            [[as_text(cell) or "" for cell in row] for row in rows[:TOP_ROWS]]
        )
        cells = text_table(header or distinct_names([""] * len(rows[0])), rows[above:])
        tables.append(RawTable(name, "xlsx", cells, first_row=above + 1, has_header=bool(header)))
    return tables


def _sheet_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged downwards, such as an id beside its fixes, holds for each row."""
    rows = sheet.to_python(skip_empty_area=False)
    filled_to: dict[int, int] = {}  # so that overlapping ranges cost no more than the sheet
    for (top, column), (bottom, _) in sorted(sheet.merged_cell_ranges):
        if filled_to.get(column, -1) < top < len(rows) and column < len(rows[top]):
            filled_to[column] = bottom
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
    return rows


def _check_extent(name: str, xml: bytes, budget: Budget) -> None:
    """A sheet is held as a full rectangle, so one far-off cell could fill the memory."""
    width = height = 0
    for cell in re.finditer(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["']""", xml):
        column = 0
        for letter in cell[1].upper():
            column = column * 26 + letter - ord("A") + 1
        width, height = max(width, column), max(height, int(cell[2]))
    check_width(name, width)
    budget.check(name, size=width * height * _BYTES_PER_SHEET_CELL)
