"""Excel workbooks: each sheet is a table."""

import re
from io import BytesIO
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mobviz.readers.errors import NotMobilityData, refusing
from mobviz.readers.formats.delimited import TOP_ROWS, find_header
from mobviz.readers.raw import File, RawTable, distinct_names, text_table
from mobviz.readers.unpacking import Budget, check_width, zip_members
from mobviz.readers.values import as_text

_BYTES_PER_SHEET_CELL = 32


def read(file: File, data: bytes, budget: Budget) -> list[RawTable]:
    for member, read_member in zip_members(file.name, data, budget):
        if member.lower().endswith(".xml"):
            _check_extent(file.name, read_member(), budget)
    with refusing(f"{file.name} is damaged or is not an Excel workbook.", CalamineError):
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = (book.get_sheet_by_name(each, load_merged_cells=True) for each in book.sheet_names)
        filled = {sheet.name: rows for sheet in sheets if (rows := _rows(sheet))}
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
