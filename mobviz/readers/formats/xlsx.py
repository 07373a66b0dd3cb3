"""Excel workbooks: each sheet is a table."""

import re
from io import BytesIO
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mobviz.core.errors import InputError
from mobviz.readers.archives import is_zip, zip_members
from mobviz.readers.formats.content import Content
from mobviz.readers.formats.header import TOP_ROWS, find_header
from mobviz.readers.limits import Budget, check_width
from mobviz.readers.raw import NotMobilityData, RawTable, as_text, text_table

SUFFIXES = (".xlsx", ".xlsm", ".xls")

_BYTES_PER_SHEET_CELL = 32


def fits(content: Content) -> bool:
    return is_zip(content.head)


def read(content: Content) -> list[RawTable]:
    name, budget = content.name, content.budget
    for member, read_member in zip_members(name, content.data, budget):
        if member.lower().endswith(".xml"):
            _check_extent(name, read_member(), budget)
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content.data))
        sheets = {
            title: _rows(book.get_sheet_by_name(title, load_merged_cells=True))
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{name} is damaged or is not an Excel workbook.") from error
    tables = []
    for title, rows in sheets.items():
        if rows:
            top = [[as_text(cell) or "" for cell in row] for row in rows[:TOP_ROWS]]
            header = find_header(top)
            table = RawTable(
                file=name if sum(map(bool, sheets.values())) == 1 else f"{name}/{title}",
                format="xlsx",
                cells=text_table(header.names, rows[header.rows_above_data :]),
                first_row=header.rows_above_data + 1,
                has_header=header.is_written,
            )
            tables.append(table)
    if not tables:
        raise NotMobilityData(f"{name} is empty.")
    return tables


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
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
