"""What a user checks a reading by: the first rows of each sort of table, and activity by hour."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.core.clock import HOUR_S, hour_of_day, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Floats, codes, to_seconds
from mobviz.readers.choices import SKIP, Columns, ReadOptions
from mobviz.readers.errors import OverLimit, Question
from mobviz.readers.formats import read_tables
from mobviz.readers.raw import File, RawTable
from mobviz.readers.recognition.by_values import shape
from mobviz.readers.recognition.columns import guess, recognise
from mobviz.readers.recognition.exports import prepared
from mobviz.readers.sources import Source, list_files
from mobviz.readers.unpacking import MAX_GIGABYTES, Budget
from mobviz.readers.values import tidy
from mobviz.readers.vocabulary import Roles
from mobviz.runtime.parallel import thread_map

_ROWS_SHOWN = 5
_ROWS_JUDGED = 200
_MOST_ROWS = 300_000
_WALKING_M_S = 0.5
_BEYOND_NOISE_M = 100


@dataclass(frozen=True, eq=False)
class Preview:
    """Tables with the same columns."""

    files: list[str]
    table: RawTable  # the top of the first

    @property
    def head(self) -> pd.DataFrame:
        top = self.table.cells[:_ROWS_SHOWN]
        return pd.DataFrame({name: tidy(top[name]).to_pylist() for name in top.column_names})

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
            assigned = {role: roles[role] for role in picked if role in roles}
            if read_as == kind and assigned == wanted:
                return {"kind": told.kind, "columns": columns}
        return {"kind": kind, "columns": dict(picked)}


def preview(source: Source, max_gigabytes: float = MAX_GIGABYTES) -> list[Preview]:
    budget = Budget(max_gigabytes)

    def tops(file: File) -> list[RawTable]:
        try:
            tables = [each for each in read_tables(file, budget) if len(each.cells)]
        except OverLimit:
            raise
        except InputError:
            return []
        return [prepared(replace(each, cells=_top(each.cells), faults={})) for each in tables]

    sorts: dict[tuple[str, ...], Preview] = {}
    for table in chain.from_iterable(thread_map(tops, list_files(source, budget).files)):
        shapes = () if table.has_header else map(shape, table.cells.columns)
        sort = table.format, *table.cells.column_names, *shapes
        sorts.setdefault(sort, Preview([], table)).files.append(table.file)
    return list(sorts.values())


def _top(cells: pa.Table) -> pa.Table:
    """Copied, since a slice would keep the whole table in memory."""
    return cells.take(np.arange(min(len(cells), _ROWS_JUDGED)))


def activity_by_hour(data: Dataset) -> Floats:
    """The share of moves, arrivals and events in each of the 24 local hours."""
    moments = [
        _moves(data.fixes),
        data.events[["user", "time"]],
        data.sessions[["user", "start"]],
        data.encounters[["user_a", "start"]],
    ]
    counts = np.zeros(24)
    for table in moments:
        user, time = (table[name][:: len(table) // _MOST_ROWS + 1] for name in table)
        zones = pd.Categorical([data.zone_of(each) for each in user.cat.categories])[codes(user)]
        for zone, times in time.groupby(zones, observed=True):
            hours = hour_of_day(wall_seconds(to_seconds(times), zone)).astype(int)
            counts += np.bincount(hours, minlength=24)
    return counts / max(counts.sum(), 1)


def _moves(fixes: pd.DataFrame) -> pd.DataFrame:
    """A logger reports all night, so only the fixes that moved say when people are awake."""
    at = np.arange(1, len(fixes), len(fixes) // _MOST_ROWS + 1)
    here, before = fixes.iloc[at], fixes.iloc[at - 1]
    lat, lon = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    metres = distance_m(lat[at - 1], lon[at - 1], lat[at], lon[at])
    seconds = to_seconds(here["time"]) - to_seconds(before["time"])
    has_moved = metres > np.minimum(_WALKING_M_S * seconds, _BEYOND_NOISE_M)
    has_moved &= (codes(here["user"]) == codes(before["user"])) & (seconds < 2 * HOUR_S)
    return (here[has_moved] if has_moved.any() else fixes)[["user", "time"]]
