"""The first rows of each sort of table in a source, for a user who assigns the columns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mobviz.core.errors import InputError
from mobviz.readers.by_values import shape
from mobviz.readers.choices import SKIP, Columns, ReadOptions
from mobviz.readers.exports import prepared
from mobviz.readers.formats import read_tables
from mobviz.readers.limits import MAX_GIGABYTES, Budget, OverLimit
from mobviz.readers.questions import Question
from mobviz.readers.raw import RawTable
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

    def suggest(self, kind: str | None = None, columns: Columns | None = None) -> tuple[str, Roles]:
        """A starting point: these choices, and the rest from the names and values."""
        if kind == SKIP:
            return kind, {}
        told = ReadOptions.checked(kind=kind, columns=columns)
        try:
            return recognise(self.table, told)
        except Question as question:
            likeliest = next(iter(question.answers.values()), {})
            return guess(self.table, replace(told, **likeliest))

    def choices_for(
        self, kind: str, picked: Mapping[str, str | None], shown: Roles
    ) -> dict[str, Any]:
        """The least that `load` must be told to read these columns in place of those `shown`.

        What goes unsaid stays subject to the reader's checks.
        """
        wanted = {role: name for role, name in picked.items() if name}
        likeliest, guessed = guess(self.table, ReadOptions())
        guessed = guessed if kind == likeliest else guess(self.table, ReadOptions(kind))[1]
        columns = {
            role: name
            for role, name in picked.items()
            if name != guessed.get(role) or name != shown.get(role)
        }
        for told in (ReadOptions(None, columns), ReadOptions(kind, columns)):
            read_as, roles = guess(self.table, told)
            if (
                read_as == kind
                and {role: roles[role] for role in picked if role in roles} == wanted
            ):
                return {"kind": told.kind, "columns": columns}
        return {"kind": kind, "columns": dict(picked)}


def preview(source: Source, max_gigabytes: float = MAX_GIGABYTES) -> list[Preview]:
    budget = Budget(max_gigabytes)

    def tops(file: File) -> list[RawTable]:
        try:
            tables = read_tables(file, budget)
        except InputError as error:
            if isinstance(error, OverLimit):
                raise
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
