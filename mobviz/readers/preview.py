"""The first rows of each sort of table in a source, for a user who assigns the columns."""

from dataclasses import dataclass, replace

import pandas as pd

from mobviz.readers.by_values import shape
from mobviz.readers.choices import ReadOptions
from mobviz.readers.exports import prepared
from mobviz.readers.formats import read_tables
from mobviz.readers.limits import MAX_GIGABYTES, Budget
from mobviz.readers.questions import Question
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.recognition import guess, recognise
from mobviz.readers.sources import File, Source, list_files
from mobviz.readers.values.text import tidy
from mobviz.readers.vocabulary import Roles
from mobviz.runtime.parallel import thread_map

_ROWS_SHOWN = 5
_ROWS_JUDGED = 200


@dataclass(frozen=True, eq=False)
class Preview:
    """Tables with the same columns."""

    files: list[str]
    head: pd.DataFrame
    is_fixed: bool  # by its format, so that there is nothing to assign
    table: RawTable

    def suggest(self, kind: str | None = None) -> tuple[str, Roles]:
        """A starting point, from the names and values."""
        try:
            return recognise(self.table, ReadOptions(kind))
        except Question as question:
            likeliest = next(iter(question.answers.values()), {})
            return guess(self.table, ReadOptions(kind, likeliest.get("columns", {})))


def preview(source: Source, max_gigabytes: float = MAX_GIGABYTES) -> list[Preview]:
    budget = Budget(max_gigabytes)

    def tops(file: File) -> list[RawTable]:
        try:
            tables = read_tables(file, budget)
        except NotMobilityData:
            return []
        # Copied, since a slice would keep the whole table in memory.
        rows = (list(range(min(len(each.cells), _ROWS_JUDGED))) for each in tables)
        return [
            prepared(replace(each, cells=each.cells.take(top), faults={}))
            for each, top in zip(tables, rows, strict=True)
            if top
        ]

    sorts: dict[tuple[object, ...], Preview] = {}
    for tables in thread_map(tops, list_files(source, budget).files):
        for table in tables:
            names = table.cells.column_names
            sort = (
                table.format,
                *names,
                *(() if table.has_header else map(shape, table.cells.columns)),
            )
            if sort not in sorts:
                head = pd.DataFrame(
                    {name: tidy(table.cells[name][:_ROWS_SHOWN]).to_pylist() for name in names}
                )
                sorts[sort] = Preview([], head, table.is_utc or bool(table.owner), table)
            sorts[sort].files.append(table.file)
    return list(sorts.values())
