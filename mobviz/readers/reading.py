"""From bytes to typed rows with their ids: each file alone, then what files say of each other."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.errors import InputError
from mobviz.readers import attributes, checks
from mobviz.readers.by_values import shaped
from mobviz.readers.choices import SKIP, ReadOptions
from mobviz.readers.exports import prepared
from mobviz.readers.file_ids import ids_from_names
from mobviz.readers.formats import read_tables
from mobviz.readers.formats.content import Content
from mobviz.readers.interpretation import interpret
from mobviz.readers.limits import Budget, OverLimit
from mobviz.readers.parts import Part, within_scopes
from mobviz.readers.questions import Question
from mobviz.readers.raw import NotMobilityData, RawTable
from mobviz.readers.recognition import (
    UnknownColumns,
    find_column,
    guess,
    has_times,
    lists_individuals,
    recognise,
)
from mobviz.readers.rows import PERSON_COLUMNS
from mobviz.readers.sources import File, Listing
from mobviz.readers.values.dates import AmbiguousDates
from mobviz.readers.vocabulary import Roles, role_of
from mobviz.runtime.parallel import Progress, thread_map

_TABLES_PER_FILE = 2**10
_MOST_FILES_NAMED = 5
_MOST_ROWS_OF_ATTRIBUTES = 2**21
_EVERY_FILE = ""
_HEAD_BYTES = 4_096
_WHERE_OR_WITH_WHOM = {"lat", "lon", "point", "place", "other", "user_b"}
# Its x and y are no position.
_MOTION_SENSOR = re.compile(
    r"(?<![a-z])(acc(el[a-z]*)?|gyro[a-z]*|magnet[a-z]*|imu)(?![a-z])[^/]*$"
)


@dataclass(frozen=True, eq=False)
class _Unread:
    """A table that holds no records as it stands. It may describe individuals."""

    name: str
    error: InputError
    may_be_passed_over: bool
    table: RawTable | None = None
    key: str | None = None  # its column of ids, if it is known to describe individuals
    damaged: File | None = None


@dataclass(eq=False)
class Reader:
    listing: Listing
    budget: Budget
    choices: ReadOptions
    per_file: Mapping[str, ReadOptions]
    notes: list[str] = field(default_factory=list)
    _ids_of_files: dict[str, str] = field(default_factory=dict)
    _used: set[tuple[str, str]] = field(default_factory=set)  # (whose choices, a role or kind)

    def read(self, progress: Progress | None) -> tuple[list[Part], pd.DataFrame]:
        """The tables of records, and the attributes of individuals."""
        results = self._read_files(progress)
        parts = [each for each in results if isinstance(each, Part)]
        unread = [each for each in results if isinstance(each, _Unread)]
        if not parts:
            if not unread:
                raise InputError(f"Every file of {self.listing.title} was skipped.")
            raise _first(each.error for each in sorted(unread, key=_is_harmless))
        parts = self._without_strangers(self._with_owners(parts))
        for column, scope in (("user", "track"), ("place", "area")):
            parts = within_scopes(parts, column, scope)
        parts = checks.with_tracks_apart(parts, self.notes)
        self._note_ids_of_files(parts)
        listed = self._describing(unread, parts)
        self._refuse_unused_choices(parts)
        if passed := sorted(set(self.listing.passed_over)):
            more = f" and {rest:,} more" if (rest := len(passed[_MOST_FILES_NAMED:])) else ""
            self.notes.append(f"Not read as data: {', '.join(passed[:_MOST_FILES_NAMED])}{more}.")
        known = attributes.attribute_table(listed, parts)
        return [replace(part, unused=pa.table({}), kept=None) for part in parts], known

    def _read_files(self, progress: Progress | None) -> list[Part | _Unread]:
        def attempt(numbered: tuple[int, File]) -> list[Part | _Unread] | AmbiguousDates:
            try:
                return self._read_file(*numbered)
            except AmbiguousDates as error:
                return error

        files = list(enumerate(self.listing.files))
        results = thread_map(attempt, files, progress)
        # One individual's dates may be ambiguous while another's show the order.
        read = (each for result in results if isinstance(result, list) for each in result)
        shown = {each.shown_date_order for each in read if isinstance(each, Part)} - {None}
        settled = []
        for (number, file), result in zip(files, results, strict=True):
            if isinstance(result, list):
                settled += result
            elif len(shown) == 1:
                settled += self._read_file(number, file, *shown)
            else:
                raise _first(each for each in results if not isinstance(each, list))
        return settled

    def _read_file(
        self, number: int, file: File, date_order: str | None = None
    ) -> list[Part | _Unread]:
        if self._choices_for(file.name)[1].kind == SKIP:
            self.listing.passed_over.append(file.name)
            return []
        try:
            tables = read_tables(file, self.budget)
        except NotMobilityData as error:
            return [_Unread(file.name, error, file.is_member)]
        except InputError as error:
            is_its_own = str(error).startswith(file.name)  # and not its archive's
            if isinstance(error, OverLimit) or not (file.is_member and is_its_own):
                raise
            return [_Unread(file.name, error, True, damaged=file)]
        results: list[Part | _Unread] = []
        for within, table in enumerate(tables, start=number * _TABLES_PER_FILE):
            is_companion = file.is_member or len(tables) > 1  # a workbook has sheets of notes
            results += self._read_table(within, table, date_order, is_companion)
        return results

    def _read_table(
        self, number: int, table: RawTable, date_order: str | None, is_companion: bool
    ) -> list[Part] | list[_Unread]:
        scope, choices = self._choices_for(table.file)
        if choices.kind == SKIP:
            self.listing.passed_over.append(table.file)
            return []
        choices = replace(choices, date_order=choices.date_order or date_order)
        table = prepared(replace(table, decimal_mark=choices.decimal_mark or table.decimal_mark))
        try:
            kind, roles, choices = self._recognise(table, scope, choices)
            if kind == "individuals":
                cause = f"{table.file}: it describes individuals. Add their records."
                error = UnknownColumns(cause, file=table.file)
                return [_Unread(table.file, error, is_companion, table, roles.get("user"))]
            if choices.columns.keys().isdisjoint(("time", "start")):
                roles = checks.with_finest_time(table, roles)
            return interpret(table, kind, roles, choices, number)
        except UnknownColumns as error:
            is_small = len(table.cells) <= _MOST_ROWS_OF_ATTRIBUTES
            is_other = is_companion and scope != table.file and not _may_be_a_track(table)
            return [_Unread(table.file, error, is_other, table if is_small else None)]
        except Question as error:
            if error.option == "crs" and _MOTION_SENSOR.search(table.file.lower()):
                return [_Unread(table.file, error, is_companion)]
            raise

    def _choices_for(self, name: str) -> tuple[str, ReadOptions]:
        """A table's choices, and the file, folder or archive whose kind and columns they are."""
        scope, choices = _EVERY_FILE, self.choices
        for path in accumulate(name.split("/"), "{}/{}".format) if self.per_file else ():
            if own := self.per_file.get(path):
                self._used.add((path, _EVERY_FILE))
                scope, choices = path if own.has_layout else scope, choices.overruled_by(own)
        return scope, choices

    def _recognise(
        self, table: RawTable, scope: str, given: ReadOptions
    ) -> tuple[str, Roles, ReadOptions]:
        """A kind and columns that were chosen for several tables apply to those that they fit."""
        names = table.cells.column_names
        fitting = {
            role: column
            for role, column in given.columns.items()
            if column is None or find_column(names, column)
        }
        attempts = [replace(given, columns=fitting)]
        if len(self.listing.files) > 1 and scope != table.file:
            named = {role: each for role, each in fitting.items() if not isinstance(each, int)}
            by_name = [replace(given, columns=named), replace(given, kind=None, columns=named)]
            if table.has_header and lists_individuals(table):
                by_name.insert(bool(given.kind), replace(given, kind="individuals", columns=named))
            attempts = [*by_name, *attempts] if table.has_header else attempts
        for choices in attempts:
            try:
                kind, roles = recognise(table, choices)
                break
            except UnknownColumns as error:
                if choices is attempts[-1]:
                    if table.has_header and (lacking := given.columns.keys() - fitting.keys()):
                        raise self._no_column(scope, given, min(lacking)) from error
                    raise
        self._used.add((scope, kind))
        self._used.update(
            (scope, role)
            for role, column in choices.columns.items()
            if column is None or find_column(names, column) in roles.values()
        )
        return kind, roles, choices

    def _no_column(self, scope: str, choices: ReadOptions, role: str) -> UnknownColumns:
        return UnknownColumns(
            f"{scope or self.listing.title} has no column {choices.columns[role]!r} "
            f"that can serve as the {role}.",
            file=scope or None,
        )

    def _refuse_unused_choices(self, parts: list[Part]) -> None:
        for name in self.per_file:
            if (name, _EVERY_FILE) not in self._used and name not in self.listing.passed_over:
                raise InputError(f"There is no file {name!r} among those given.")
        for scope, choices in {_EVERY_FILE: self.choices, **self.per_file}.items():
            if choices.kind == SKIP:
                continue
            for role in choices.columns:
                if (scope, role) not in self._used:
                    raise self._no_column(scope, choices, role)
            if choices.kind and (scope, choices.kind) not in self._used:
                raise UnknownColumns(f"No file has the columns of a table of {choices.kind}.")
        if self.choices.time_zero and not any("counted" in part.clocks for part in parts):
            raise InputError("A time zero was given, but no file counts its times from a start.")

    def _with_owners(self, parts: list[Part]) -> list[Part]:
        unnamed: dict[str, list[str]] = {}
        periods = {}
        for part in (part for part in parts if part.id_column and not part.owner):
            unnamed.setdefault(part.reading.kind, []).append(part.reading.file)
            for time in {"time", "start"} & part.rows.columns.keys() if len(part.rows) else ():
                ends = part.rows[time].min(), part.rows[time].max()
                periods[part.reading.file] = [pd.Timestamp(each, unit="us") for each in ends]
        ids = self._ids_of_files = ids_from_names(list(unnamed.values()), periods)
        for at, part in enumerate(parts):
            if column := part.id_column:
                owner = pa.array([part.owner or ids[part.reading.file]])
                parts[at] = part.with_ids(column, (np.zeros(len(part.rows), np.int32), owner))
        return parts

    def _without_strangers(self, parts: list[Part]) -> list[Part]:
        """A folder's log of the weather has times and stations, but is no individual's."""
        events = [part for part in parts if part.reading.kind == "events"]
        others = [part for part in parts if part.reading.kind in ("fixes", "visits")]
        if len(events) != 1 or not others or events[0].choices.has_layout:
            return parts
        name, unused = events[0].reading.file, events[0].unused
        user = self._ids_of_files.get(name)
        is_member = self.listing.files[events[0].number // _TABLES_PER_FILE].is_member
        has_measures = user and is_member and shaped(unused, unused.column_names, "decimal")
        if not has_measures or user in _users(others):
            return parts
        self.notes.append(f"Passed over: {name} has no id column, and its name is nobody's id.")
        return [part for part in parts if part is not events[0]]

    def _note_ids_of_files(self, parts: list[Part]) -> None:
        for part in parts:
            file, user = part.reading.file, self._ids_of_files.get(part.reading.file)
            if user and user in part.rows.labels[part.rows.person].to_pylist():
                self.notes.append(
                    f"With no id column, a file's name gives the id: {file} is {user}."
                )
                return

    def _describing(self, unread: list[_Unread], parts: list[Part]) -> list[tuple[RawTable, str]]:
        """The tables keyed by id, with that column. The others are passed over, or refused."""
        if not unread:
            return []
        users = _users(parts)
        listed, refused, causes = [], [], list[str]()
        for each in unread:
            keyed = each.table and attributes.keyed_by_id(each.table, users, each.key)
            if keyed:
                listed.append(keyed)
                self.notes.append(f"{each.name} gives attributes of individuals, by {keyed[1]!r}.")
            elif not each.may_be_passed_over or self._is_damaged_data(each.damaged, parts):
                refused.append(each.error)
            elif each.damaged and len(causes) < _MOST_FILES_NAMED:
                causes.append(f"Passed over: {each.error}")
            else:
                self.listing.passed_over.append(each.name)
        if refused:
            raise _first(refused)
        self.notes += causes
        return listed

    def _is_damaged_data(self, file: File | None, parts: list[Part]) -> bool:
        """Whether it is of the same type as a file of records, and not plainly something else."""
        if file is None:
            return False
        read = {part.number // _TABLES_PER_FILE for part in parts}
        if all(self.listing.files[number].suffix != file.suffix for number in read):
            return False
        head = Content.of(file, self.budget).data[:_HEAD_BYTES].decode(errors="ignore")
        starts_with_names = re.match(r"\W*[^\W\d][^\d\r\n]*[\r\n]", head)
        roles = set(map(role_of, re.split(r'[,;|\t\r\n"<>]', head)))
        return not starts_with_names or not roles.isdisjoint(_WHERE_OR_WITH_WHOM)


def _is_harmless(unread: _Unread) -> bool:
    return unread.may_be_passed_over and not unread.damaged


def _users(parts: list[Part]) -> pd.Index:
    ids = (part.rows.labels[name] for part in parts for name in PERSON_COLUMNS if name in part.rows)
    return pd.Index(pa.chunked_array(ids, pa.string()).unique().to_pandas())


def _first(errors: Iterable[InputError]) -> InputError:
    first, *others = errors
    if isinstance(first, Question):
        first.others = [each for each in others if isinstance(each, Question)]
    return first


def _may_be_a_track(table: RawTable) -> bool:
    """Such a table is asked about, since passing it over could lose an individual."""
    names, roles = table.cells.column_names, guess(table, ReadOptions())[1]
    if table.has_header:
        is_located = "point" in roles or roles.keys() >= {"lat", "lon"}
    else:
        is_located = len(shaped(table.cells, names, "decimal")) == 2
    return is_located and has_times(table.cells)
