"""From files to typed rows with their ids: each table alone, then what tables say of each other."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate

import pandas as pd
import pyarrow as pa

from mobviz.core.errors import InputError
from mobviz.readers.choices import SKIP, ReadOptions
from mobviz.readers.errors import (
    AmbiguousDates,
    NotMobilityData,
    OverLimit,
    Question,
    UnknownColumns,
)
from mobviz.readers.formats import read_tables
from mobviz.readers.raw import HEAD_BYTES, File, RawTable
from mobviz.readers.recognition import attributes, checks, ids
from mobviz.readers.recognition.by_values import has_times, shaped
from mobviz.readers.recognition.columns import find_column, guess, lists_individuals, recognise
from mobviz.readers.recognition.exports import prepared
from mobviz.readers.recognition.interpretation import interpret
from mobviz.readers.rows import Part, list_people
from mobviz.readers.sources import Listing
from mobviz.readers.unpacking import Budget
from mobviz.readers.vocabulary import Roles, role_of
from mobviz.runtime.parallel import Progress, thread_map

_TABLES_PER_FILE = 2**10
_MOST_FILES_NAMED = 5
_MOST_ROWS_OF_ATTRIBUTES = 2**21
_EVERY_FILE = ""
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
    """Reads the files of one load, and keeps track of which choices served and what is unread."""

    listing: Listing
    budget: Budget
    choices: ReadOptions
    per_file: Mapping[str, ReadOptions]
    notes: list[str] = field(default_factory=list)
    _used: set[tuple[str, str]] = field(default_factory=set)  # (whose choices, a role or kind)

    def read(self, progress: Progress | None) -> tuple[list[Part], pd.DataFrame]:
        """The tables of records, and the attributes of individuals."""
        results = self._read_files(progress)
        parts = [each for each in results if isinstance(each, Part)]
        unread = [each for each in results if isinstance(each, _Unread)]
        if not results:
            raise InputError(f"Every file of {self.listing.title} was skipped.")
        if not parts:
            unread.sort(key=lambda each: each.may_be_passed_over and not each.damaged)
            raise _first(each.error for each in unread)

        named = ids.name_after_files(parts)
        self._drop_stranger(parts, named)
        ids.qualify_shared(parts, "user", "track")
        ids.qualify_shared(parts, "place", "area")
        checks.check_readings(parts, self.notes)
        self._note_named(parts, named)
        listed = self._describing(unread, parts) if unread else []
        self._refuse_unused_choices(parts)
        if passed := sorted(set(self.listing.passed_over)):
            more = f" and {rest:,} more" if (rest := len(passed[_MOST_FILES_NAMED:])) else ""
            self.notes.append(f"Not read as data: {', '.join(passed[:_MOST_FILES_NAMED])}{more}.")
        known = attributes.attribute_table(listed, parts)
        for part in parts:  # their cells are no longer needed
            part.table = replace(part.table, cells=pa.table({}))
        return parts, known

    def _read_files(self, progress: Progress | None) -> list[Part | _Unread]:
        def attempt(number: int) -> list[Part | _Unread] | AmbiguousDates:
            try:
                return self._read_file(number)
            except AmbiguousDates as error:
                return error

        results = thread_map(attempt, range(len(self.listing.files)), progress)
        # One individual's dates may be ambiguous while another's show the order.
        read = (each for result in results if isinstance(result, list) for each in result)
        shown = {each.shown_date_order for each in read if isinstance(each, Part)} - {None}
        if (asked := [each for each in results if isinstance(each, Question)]) and len(shown) != 1:
            raise _first(asked)
        settled = []
        for number, result in enumerate(results):
            settled += result if isinstance(result, list) else self._read_file(number, *shown)
        return settled

    def _read_file(self, number: int, date_order: str | None = None) -> list[Part | _Unread]:
        file = self.listing.files[number]
        if self._is_skipped(file.name):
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
        is_companion = file.is_member or len(tables) > 1  # a workbook has sheets of notes
        results: list[Part | _Unread] = []
        for within, table in enumerate(tables, start=number * _TABLES_PER_FILE):
            if not self._is_skipped(table.file):
                results += self._read_table(within, table, date_order, is_companion)
        return results

    def _read_table(
        self, number: int, table: RawTable, date_order: str | None, is_companion: bool
    ) -> list[Part] | list[_Unread]:
        scope, choices = self._choices_for(table.file)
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

    def _is_skipped(self, name: str) -> bool:
        if is_skipped := self._choices_for(name)[1].kind == SKIP:
            self.listing.passed_over.append(name)
        return is_skipped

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
        if len(self.listing.files) > 1 and scope != table.file and table.has_header:
            named = {role: each for role, each in fitting.items() if not isinstance(each, int)}
            kinds = [given.kind] if given.kind else []
            kinds += ["individuals"] if lists_individuals(table) else []
            attempts[:0] = [replace(given, kind=kind, columns=named) for kind in (*kinds, None)]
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
        cause = f"{scope or self.listing.title} has no column {choices.columns[role]!r}"
        return UnknownColumns(f"{cause} that can serve as the {role}.", file=scope or None)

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

    def _file_of(self, part: Part) -> File:
        return self.listing.files[part.number // _TABLES_PER_FILE]

    def _drop_stranger(self, parts: list[Part], named: Mapping[str, str]) -> None:
        """A folder's log of the weather has times and stations, but is no individual's."""
        events = [part for part in parts if part.kind == "events"]
        others = [part for part in parts if part.kind in ("fixes", "visits")]
        if len(events) != 1 or not others:
            return
        log, name = events[0], events[0].table.file
        is_doubtful = name in named and self._file_of(log).is_member and not log.choices.has_layout
        has_measures = is_doubtful and shaped(log.table.cells, log.unused, "decimal")
        if has_measures and named[name] not in _users(others):
            self.notes.append(f"Passed over: {name} has no id column, and its name is nobody's id.")
            parts.remove(log)

    def _note_named(self, parts: list[Part], named: Mapping[str, str]) -> None:
        for part in parts:
            file = part.table.file
            if file in named and named[file] in part.rows.ids(part.rows.person).categories:
                example = f"{file} is {named[file]}"
                self.notes.append(f"With no id column, a file's name gives the id: {example}.")
                return

    def _describing(self, unread: list[_Unread], parts: list[Part]) -> list[tuple[RawTable, str]]:
        """The tables keyed by id, with that column. The others are passed over, or refused."""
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
        if file is None or all(self._file_of(part).suffix != file.suffix for part in parts):
            return False
        head = file.read()[:HEAD_BYTES].decode(errors="ignore")
        starts_with_names = re.match(r"\W*[^\W\d][^\d\r\n]*[\r\n]", head)
        roles = set(map(role_of, re.split(r'[,;|\t\r\n"<>]', head)))
        return not starts_with_names or not roles.isdisjoint(_WHERE_OR_WITH_WHOM)


def _users(parts: list[Part]) -> pd.Index:
    return list_people(part.rows for part in parts).categories


def _first(raised: Iterable[InputError]) -> InputError:
    first, *others = raised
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
