"""Take every file as far as it can go alone: from bytes to typed rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from mobviz.core.errors import InputError
from mobviz.core.read_report import FileReading
from mobviz.readers.choices import SKIP, Layout
from mobviz.readers.file_ids import ids_from_names
from mobviz.readers.formats import read_tables
from mobviz.readers.interpretation import Interpretation
from mobviz.readers.limits import Budget
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.recognition import (
    Roles,
    UnknownColumns,
    find_column,
    recognise,
    refuse_unnamed_people,
)
from mobviz.readers.rows import Rows
from mobviz.readers.sources import File, Listing
from mobviz.readers.values.dates import AmbiguousDates
from mobviz.runtime.parallel import Progress, thread_map

_TABLES_PER_FILE = 2**10


@dataclass(frozen=True, eq=False)
class Part:
    """One table, read."""

    number: int
    reading: FileReading
    rows: Rows
    set_aside: list[tuple[str, Rows]]
    owner: str | None
    column_zone: str | None
    shown_date_order: str | None
    has_open_times: bool

    @property
    def id_column(self) -> str | None:
        """The column that the file lacks and its name must supply."""
        column = {"places": None, "ties": "user_a", "encounters": None}.get(
            self.reading.kind, "user"
        )
        return None if column is None or column in self.rows else column


@dataclass(eq=False)
class Reader:
    listing: Listing
    budget: Budget
    layout: Layout
    per_file: Mapping[str, Layout]
    date_order: str | None
    bare_times: str | None
    crs: str | None
    notes: list[str] = field(default_factory=list)
    _used_choices: set[str] = field(default_factory=set)

    def read(self, progress: Progress | None) -> list[Part]:
        files = list(enumerate(self.listing.files))
        results = thread_map(self._try_file, files, progress)
        # One person's dates may be ambiguous while another's show the order.
        read = [part for each in results if isinstance(each, list) for part in each]
        shown = {part.shown_date_order for part in read} - {None}
        parts = []
        for (number, file), result in zip(files, results, strict=True):
            if isinstance(result, AmbiguousDates) and len(shown) == 1:
                result = self._read_file(number, file, *shown)
            if isinstance(result, NotMobilityData) and file.is_member and read:
                self.listing.passed_over.append(file.name)
            elif isinstance(result, InputError):
                raise result
            else:
                parts += result
        self._refuse_unused_choices(parts)
        return self._with_owners(parts)

    def _try_file(self, numbered: tuple[int, File]) -> list[Part] | InputError:
        try:
            return self._read_file(*numbered, self.date_order)
        except (AmbiguousDates, NotMobilityData) as error:
            return error

    def _read_file(self, number: int, file: File, date_order: str | None) -> list[Part]:
        if self.per_file.get(file.name, self.layout).kind == SKIP:
            self.listing.passed_over.append(file.name)
            return []
        parts, unknown = [], {}
        tables = read_tables(file, self.budget)
        for within, table in enumerate(tables, start=number * _TABLES_PER_FILE):
            if self.per_file.get(table.file, self.layout).kind == SKIP:
                self.listing.passed_over.append(table.file)
                continue
            try:
                parts.append(self._read_table(within, table, date_order))
            except UnknownColumns as error:
                unknown[table.file] = error
        if unknown and not parts:
            raise next(iter(unknown.values()))
        self.listing.passed_over += unknown  # a workbook's sheets of notes and summaries
        return parts

    def _read_table(self, number: int, table: RawTable, date_order: str | None) -> Part:
        kind, roles = self._recognise(table)
        step = Interpretation(table, kind, roles, date_order, self.bare_times, self.crs)
        rows = step.run(number)
        is_told = "user" in self.per_file.get(table.file, self.layout).columns
        if kind == "fixes" and "user" not in roles and not table.owner and not is_told:
            refuse_unnamed_people(table, roles)
        reading = FileReading(table.file, table.format, kind, step.row_count, roles)
        found = step.column_zone, step.shown_date_order, bool(step.has_open_times)
        return Part(number, reading, rows, step.set_aside, table.owner, *found)

    def _recognise(self, table: RawTable) -> tuple[str, Roles]:
        """Choices made for the whole load apply to those tables that they fit."""
        names = table.cells.column_names
        if own := self.per_file.get(table.file):
            self._used_choices.add(table.file)
            for role, column in own.columns.items():
                if column is not None and find_column(names, column) is None:
                    raise UnknownColumns(f"{table.file} has no column {column!r} for the {role}.")
            return recognise(table, own)
        is_alone = len(self.listing.files) == 1
        fitting = {
            role: column
            for role, column in self.layout.columns.items()
            if column is None or find_column(names, column)
        }
        named = {role: each for role, each in fitting.items() if not isinstance(each, int)}
        attempts = [Layout(self.layout.kind, fitting)]
        if table.has_header and not is_alone:
            attempts = [Layout(self.layout.kind, named), Layout(None, named), *attempts]
        for layout in attempts:
            try:
                kind, roles = recognise(table, layout)
            except UnknownColumns:
                if layout is attempts[-1]:
                    raise
            else:
                break
        self._used_choices.update(
            role
            for role, column in layout.columns.items()
            if column is None or find_column(names, column) in roles.values()
        )
        return kind, roles

    def _refuse_unused_choices(self, parts: list[Part]) -> None:
        if not parts:
            raise InputError(f"Every file of {self.listing.title} was skipped.")
        for role, column in self.layout.columns.items():
            if role not in self._used_choices:
                raise UnknownColumns(
                    f"{self.listing.title} has no column {column!r} that can serve as the {role}."
                )
        if self.layout.kind and all(part.reading.kind != self.layout.kind for part in parts):
            raise UnknownColumns(f"No file has the columns of a table of {self.layout.kind}.")
        for name in self.per_file.keys() - self._used_choices - set(self.listing.passed_over):
            raise InputError(f"There is no file {name!r} among those given.")

    def _with_owners(self, parts: list[Part]) -> list[Part]:
        unnamed: dict[str, list[str]] = {}
        for part in parts:
            if part.id_column and not part.owner:
                unnamed.setdefault(part.reading.kind, []).append(part.reading.file)
        ids = ids_from_names(list(unnamed.values()))
        if ids:
            file, person = next(iter(ids.items()))
            self.notes.append(f"With no id column, a file's name gives the id: {file} is {person}.")
        for at, part in enumerate(parts):
            if column := part.id_column:
                rows = part.rows.assign(**{column: np.zeros(len(part.rows), dtype=np.int32)})
                owner = pa.array([part.owner or ids[part.reading.file]])
                parts[at] = replace(part, rows=replace(rows, labels=rows.labels | {column: owner}))
        return parts
