"""The files of a dataset, each with its own choices. Every change gives a new list."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Self

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.read_report import FileReading
from mobviz.readers import load
from mobviz.readers.choices import ReadOptions, checked_zone
from mobviz.readers.errors import Question
from mobviz.readers.formats.gis import bundled
from mobviz.readers.preview import Preview, preview
from mobviz.readers.recognition.columns import find_column
from mobviz.readers.sources import named_sources, numbered
from mobviz.readers.unpacking import MAX_GIGABYTES
from mobviz.runtime.lazy import cached_property
from mobviz.runtime.parallel import Progress

PerFile = Mapping[str, Mapping[str, Any]]  # as `load` takes it


@dataclass(frozen=True, eq=False)
class ListedFile:
    """A file, folder or archive. Its choices are by its own name, or by that of a table in it."""

    name: str
    content: bytes | Path
    wanted: PerFile = field(default_factory=dict)
    in_force: PerFile | None = None  # None while it is no part of the dataset
    error: InputError | None = None  # why `wanted` is not in force

    @property
    def is_read(self) -> bool:
        return self.in_force is not None

    @property
    def choices(self) -> Mapping[str, Any]:
        return self.wanted.get(self.name, {})

    @property
    def question(self) -> Question | None:
        return self.error if isinstance(self.error, Question) else None

    def holds(self, table: str) -> bool:
        return table == self.name or table.startswith(f"{self.name}/")

    def told(self, choices: Mapping[str, Any], table: str | None = None) -> Self:
        """With these choices added for one of its tables, or for all. None takes one back."""
        merged = {**self.wanted.get(table or self.name, {}), **choices}
        given = {name: value for name, value in merged.items() if value not in (None, {})}
        wanted = {**self.wanted, table or self.name: given}
        return replace(self, wanted={name: each for name, each in wanted.items() if each})

    def answered(self, answer: Mapping[str, Any]) -> Self:
        """An answer to its question holds for all its tables that fit, except a kind."""
        asked = self.question.file if self.question else None
        is_own = "kind" in answer or ("columns" in answer and asked in self.wanted)
        return self.told(answer, asked if is_own else None)


@dataclass(frozen=True, eq=False)
class FileList:
    """`data` is what `load` makes of the files that are read, or None if there are none.

    No change raises an InputError. A file that fails keeps the error, and the dataset stays as it
    would be without that change.
    """

    files: tuple[ListedFile, ...] = ()
    timezone: str | None = None
    max_gigabytes: float = MAX_GIGABYTES
    data: Dataset | None = None

    @classmethod
    def of(cls, paths: Sequence[str], choices: Mapping[str, Any], data: Dataset) -> Self:
        """The list behind `data = load(paths, **choices)`."""
        shared = dict(choices)
        zone, limit = shared.pop("timezone", None), shared.pop("max_gigabytes", MAX_GIGABYTES)
        files = [ListedFile(name, path) for name, path in named_sources(paths)]
        for at, file in enumerate(files):
            tables = [each for each in data.report.files if file.holds(each.file)]
            file = file.told(shared if len(files) == 1 else _fitting(shared, tables))
            files[at] = replace(file, in_force=file.wanted)
        return cls(tuple(files), checked_zone(zone), limit, data)

    def __getitem__(self, name: str) -> ListedFile:
        return next(file for file in self.files if file.name == name)

    @property
    def size_bytes(self) -> int:
        return sum(len(file.content) for file in self.files if isinstance(file.content, bytes))

    @property
    def arguments(self) -> tuple[list[str], dict[str, Any]]:
        """The names and choices with which `load` gives `data`."""
        read = [file for file in self.files if file.is_read]
        per_file = {name: own for file in read for name, own in (file.in_force or {}).items()}
        choices: dict[str, Any] = {"timezone": self.timezone} if self.timezone else {}
        if len(read) == 1:
            choices |= per_file.pop(read[0].name, {})
        if self.max_gigabytes > MAX_GIGABYTES:
            choices["max_gigabytes"] = self.max_gigabytes
        return [file.name for file in read], choices | ({"per_file": per_file} if per_file else {})

    @property
    def is_study(self) -> bool:
        """A saved study is read as it was saved, from files that are no longer at hand."""
        return self.data is not None and not any(self._readings.values())

    def readings(self, name: str) -> list[FileReading]:
        """How each table in this file was understood."""
        return self._readings.get(name, [])

    def previews(self, name: str) -> list[Preview]:
        """The first rows of each sort of table in this file."""
        if name not in self._previews:
            self._previews[name] = preview({name: self[name].content}, self.max_gigabytes)
        return self._previews[name]

    def add(self, named: Iterable[tuple[str, bytes]], progress: Progress | None = None) -> Self:
        """A file takes the place of one of its name that failed. Otherwise both stay."""
        files, added = {file.name: file for file in self.files}, []
        for name, content in bundled(named):
            if name in files and files[name].content == content:
                continue
            if name in added or (name in files and files[name].is_read):
                names = (numbered(name, number) for number in count(2))
                name = next(each for each in names if each not in files)
            files[name] = ListedFile(name, content)
            added.append(name)
        return replace(self, files=tuple(files.values()))._settled(added, progress)

    def change(self, changed: Iterable[ListedFile], progress: Progress | None = None) -> Self:
        """Read these files, as `told` or `answered` returned them, with their new choices."""
        by_name = {file.name: file for file in changed}
        files = tuple(by_name.get(file.name, file) for file in self.files)
        return replace(self, files=files)._settled(by_name, progress)

    def remove(self, names: Collection[str], progress: Progress | None = None) -> Self:
        left = replace(self, files=tuple(file for file in self.files if file.name not in names))
        if not left.files:
            return type(self)(max_gigabytes=self.max_gigabytes)
        if not any(self[name].is_read for name in names):
            return left
        return replace(left, data=None)._settled((), progress)

    def dismiss(self, name: str, progress: Progress | None = None) -> Self:
        """Give up a change to this file that failed."""
        file = replace(self[name], wanted=self[name].in_force or {}, error=None)
        return replace(self, files=tuple(file if e.name == name else e for e in self.files))

    def in_zone(self, timezone: str | None, progress: Progress | None = None) -> Self:
        """One zone for everyone, or None for the zone that the data shows."""
        return replace(self, timezone=timezone, data=None)._settled((), progress)

    def _settled(self, changed: Collection[str], progress: Progress | None) -> Self:
        """Load the files together, and leave out what fails until the rest can be read.

        Files that failed before are tried again, since another may supply what they lacked.
        """
        files = {file.name: file for file in self.files}
        waiting = [name for name, file in files.items() if not file.is_read and name not in changed]
        on_trial, data = [*changed, *waiting], self.data
        while on_trial or (data is None and any(file.is_read for file in files.values())):
            tried = (files[name] for name in on_trial)
            accepted = {e.name: replace(e, in_force=e.wanted, error=None) for e in tried}
            trial = replace(self, files=tuple((files | accepted).values()))
            names, choices = trial.arguments
            choices["max_gigabytes"] = self.max_gigabytes
            contents = {name: files[name].content for name in names}
            try:
                return replace(trial, data=load(contents, **choices, progress=progress))
            except InputError as error:
                suspects = [files[name] for name in on_trial or names]
                for name, own in _blamed(error, suspects).items():
                    in_force = files[name].in_force if on_trial else None
                    files[name] = replace(files[name], in_force=in_force, error=own)
                    accepted.pop(name, None)
                on_trial = list(accepted)
        return replace(self, files=tuple(files.values()), data=data)

    @cached_property
    def _previews(self) -> dict[str, list[Preview]]:
        return {}

    @cached_property
    def _readings(self) -> dict[str, list[FileReading]]:
        tables = self.data.report.files if self.data else ()
        read = (file for file in self.files if file.is_read)
        return {file.name: [each for each in tables if file.holds(each.file)] for file in read}


def _blamed(error: InputError, suspects: Sequence[ListedFile]) -> dict[str, InputError]:
    """Each error by the file that it names. The copies have no traceback to hold memory."""
    blamed: dict[str, InputError] = {}
    for each in (error, *getattr(error, "others", ())):
        named = [file.name for file in suspects if _is_about(each, file)]
        if named:
            blamed.setdefault(max(named, key=len), _bare(each))
    if blamed:
        return blamed
    last = suspects[-1].name
    cause = getattr(error, "cause", error)
    # A file that is read already may need an answer before another can join it.
    if isinstance(error, Question) and error.file:
        return {last: Question(f"{last} cannot join the other files yet. {cause}", file=last)}
    return {last: InputError(f"{last}: {cause}")}


def _is_about(error: InputError, file: ListedFile) -> bool:
    if isinstance(error, Question) and error.file:
        return file.holds(error.file)
    return str(error).startswith(tuple(file.name + mark for mark in " :/"))


def _bare(error: InputError) -> InputError:
    twin = copy(error)
    vars(twin).pop("others", None)
    return twin


def _fitting(choices: Mapping[str, Any], tables: Sequence[FileReading]) -> dict[str, Any]:
    """Of choices that were made for several files, those that served these tables."""
    given = ReadOptions.checked(**choices)
    used = [name for table in tables for name in table.columns.values()]

    def has_served(column: str | int | None) -> bool:
        if column is None:
            return bool(tables)
        name = f"column {column + 1}" if isinstance(column, int) else column
        return find_column(used, name) is not None

    columns = {role: column for role, column in given.columns.items() if has_served(column)}
    kind = given.kind if any(table.kind == given.kind for table in tables) else None
    return {**choices, "kind": kind, "columns": columns}
