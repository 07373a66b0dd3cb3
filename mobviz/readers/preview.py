"""The first rows of each sort of table in a source, for a user who assigns the columns."""

from dataclasses import dataclass, replace

import pandas as pd

from mobviz.readers.choices import Layout
from mobviz.readers.formats import read_tables
from mobviz.readers.limits import MAX_GIGABYTES, Budget
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.recognition import Roles, guess
from mobviz.readers.sources import File, Source, list_files
from mobviz.readers.values.text import matches, tidy
from mobviz.readers.values.times import LOOKS_LIKE_A_TIME
from mobviz.runtime.parallel import thread_map

_ROWS_SHOWN = 5
_ROWS_JUDGED = 200
_BEYOND_90 = r"^-?(9[1-9]|1\d\d)[.,]"
_SHAPES = {"time": LOOKS_LIKE_A_TIME, "decimal": r"^-?\d{1,3}[.,]\d+$"}


@dataclass(frozen=True, eq=False)
class Preview:
    """Tables with the same columns."""

    files: list[str]
    head: pd.DataFrame
    is_fixed: bool  # by its format, so that there is nothing to assign
    table: RawTable

    def suggest(self, kind: str | None = None) -> tuple[str, Roles]:
        """A starting point: from the names or, with no header, from what the values look like."""
        if self.table.has_header:
            return guess(self.table, Layout(kind))
        shapes = _shapes(self.table)
        times, decimals, labels = (
            [name for name in shapes if shapes[name] == shape] for shape in (*_SHAPES, "label")
        )
        columns = dict(zip(("start", "end") if len(times) > 1 else ("time",), times, strict=False))
        if len(decimals) > 1:
            lon_first = matches(tidy(self.table.cells[decimals[0]]), _BEYOND_90).any()
            lat, lon = decimals[1::-1] if lon_first else decimals[:2]
            columns |= {"lat": lat, "lon": lon}
        roles = {
            (True, True): ["user"],
            (False, True): ["place"],
            (False, False): ["user_a", "user_b"],
        }
        for_labels = roles.get((bool(times), len(decimals) > 1), ["user", "place"])
        columns |= dict(zip(for_labels, labels, strict=False))
        return guess(self.table, Layout(kind, columns))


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
            replace(each, cells=each.cells.take(top), faults={})
            for each, top in zip(tables, rows, strict=True)
            if top
        ]

    sorts: dict[tuple[object, ...], Preview] = {}
    for tables in thread_map(tops, list_files(source, budget).files):
        for table in tables:
            names = table.cells.column_names
            sort = (table.format, *names, *(() if table.has_header else _shapes(table).values()))
            if sort not in sorts:
                head = pd.DataFrame(
                    {name: tidy(table.cells[name][:_ROWS_SHOWN]).to_pylist() for name in names}
                )
                sorts[sort] = Preview([], head, table.is_utc or bool(table.owner), table)
            sorts[sort].files.append(table.file)
    return list(sorts.values())


def _shapes(table: RawTable) -> dict[str, str]:
    def shape(name: str) -> str:
        text = tidy(table.cells[name])
        return next(
            (each for each in _SHAPES if matches(text, _SHAPES[each]).mean() > 0.5), "label"
        )

    return {name: shape(name) for name in table.cells.column_names}
