"""Encounters that can be counted at once, and listed a few individuals at a time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset, no_such_user
from mobviz.core.errors import InputError
from mobviz.core.selection import Selection
from mobviz.core.tables import COLUMNS, Bools, Ints, codes, id_type, ranges, stable_order, to_micros
from mobviz.encounters.overlaps import Columns, Overlaps, take
from mobviz.runtime.lazy import cached_property

MAX_ENCOUNTERS = 100_000_000  # under 3 GB as a table
ZONES_ATTR = "user_timezones"
NO_PLACE = ""  # in an index, so that every place code is a valid position; missing in a table

Sides = tuple[Columns, np.ndarray, Ints | None]
"""An encounter once for each chosen individual in it, that individual, and their visit if known."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """Who may be in an encounter, their clocks, and the period at which encounters are cut."""

    people: pd.CategoricalDtype
    timezone: str
    user_timezones: Mapping[str, str] = field(default_factory=dict)
    relative_time: bool = False
    selection: Selection = field(default_factory=Selection)

    @classmethod
    def of(cls, data: Dataset) -> "Cohort":
        """Everyone selected, since a visit can reach into a period that holds no record of it."""
        chosen = data.selection.users
        people = id_type(data.roster if chosen is None else chosen)
        return cls(people, data.timezone, data.user_timezones, data.relative_time, data.selection)

    def codes(self, ids: pd.Series) -> np.ndarray:
        """An id column as positions among `people`."""
        return self.people.categories.get_indexer(ids.cat.categories).astype(np.int32)[codes(ids)]

    def cut(self, columns: Columns) -> Columns:
        a, b, place, start, end = columns
        if self.selection.since is not None:
            start = np.maximum(start, self.selection.since.as_unit("us").asm8.view(np.int64))
        if self.selection.until is not None:
            end = np.minimum(end, self.selection.until.as_unit("us").asm8.view(np.int64))
        return a, b, place, start, end


class EncounterIndex(ABC):
    """The encounters of a dataset. Individuals and places are positions in `people` and `places`.

    Attributes:
        count: how many encounters there are.
        counts: (people,) how many each individual has.
        steps: the rows left after each step of the extraction.
    """

    count: int
    counts: Ints

    def __init__(
        self, cohort: Cohort, places: pd.CategoricalDtype, steps: Mapping[str, int] | None
    ) -> None:
        self.cohort, self.people, self.places = cohort, cohort.people, places
        self.steps = dict(steps or {})

    @property
    def has_places(self) -> bool:
        return list(self.places.categories[:2]) != [NO_PLACE]

    def zone_of(self, user: str) -> str:
        return self.cohort.user_timezones.get(user, self.cohort.timezone)

    def code_of(self, user: str) -> int:
        if not isinstance(user, str) or user not in self.people.categories:
            raise no_such_user(user)
        return self.people.categories.get_loc(user)

    def are_among(self, users: Collection[str] | None) -> Bools:
        """(people,) which are these individuals. None stands for everyone."""
        if users is None:
            return np.ones(len(self.people.categories), dtype=bool)
        names = [users] if isinstance(users, str) else users
        chosen = np.array([self.code_of(user) for user in names], np.int64)
        return np.bincount(chosen, minlength=len(self.people.categories)) > 0

    @cached_property
    def sociable(self) -> list[str]:
        """Everyone who met someone."""
        return self.people.categories[self.counts > 0].tolist()

    def shuffled(self, fewest: int = 1) -> Ints:
        """The codes of those with this many encounters, in a fixed random order to sample from."""
        return np.random.default_rng(0).permutation(np.flatnonzero(self.counts >= fewest))

    def table(
        self, users: Collection[str] | None = None, max_encounters: int = MAX_ENCOUNTERS
    ) -> pd.DataFrame:
        """user_a, user_b, place, start, end: everyone's encounters, or these individuals'."""
        if users is None:
            refuse_past(max_encounters, self.count)
            return self._frame(self.cohort.cut(self._all()))
        chosen = np.flatnonzero(self.are_among(users))
        refuse_past(max_encounters, min(self.count, self.counts[chosen].sum()))
        return self._frame(self.columns_of(chosen))

    def columns_of(self, chosen: Ints) -> Columns:
        """The encounters of the individuals with these codes, each once, in order of start."""
        columns, owner, _ = self.sides_of(chosen)
        a, _, _, start, _ = columns
        once = np.flatnonzero((owner == a) | ~np.isin(a, chosen))
        return take(columns, once[np.argsort(start[once], kind="stable")])

    def sides_of(self, chosen: Ints) -> Sides:
        """Each individual's rows are together, and in order of start."""
        columns, owner, visit = self.uncut_sides_of(chosen)
        return self.cohort.cut(columns), owner, visit

    def people_ids(self, people: np.ndarray) -> pd.Categorical:
        """Individuals' codes as an id column."""
        return pd.Categorical.from_codes(people, dtype=self.people, validate=False)

    def place_ids(self, place: np.ndarray) -> pd.Categorical:
        """Place codes as an id column."""
        ids = pd.Categorical.from_codes(place, dtype=self.places, validate=False)
        return ids.remove_categories(NO_PLACE) if NO_PLACE in ids.categories else ids

    @abstractmethod
    def uncut_sides_of(self, chosen: Ints) -> Sides:
        """As `sides_of`, but from their true start to their true end, whatever the period."""

    @abstractmethod
    def _all(self) -> Columns: ...

    def _frame(self, columns: Columns) -> pd.DataFrame:
        a, b, place, start, end = columns
        instants = pd.DatetimeTZDtype("us", self.cohort.timezone)
        ids = self.people_ids(a), self.people_ids(b), self.place_ids(place)
        times = (pd.DatetimeIndex(each, dtype=instants, copy=False) for each in (start, end))
        named = zip(COLUMNS["encounters"], (*ids, *times), strict=True)
        table = pd.DataFrame(dict(named), copy=False)
        if self.cohort.user_timezones:
            table.attrs[ZONES_ATTR] = dict(self.cohort.user_timezones)
        return table


class OverlappingVisits(EncounterIndex):
    """Encounters of `shortest` or more, between visits that each last at least as long."""

    def __init__(
        self,
        visits: pd.DataFrame,
        shortest: timedelta,
        cohort: Cohort,
        steps: Mapping[str, int] | None = None,
    ) -> None:
        super().__init__(cohort, visits["place"].dtype, steps)
        ids = cohort.codes(visits["user"]), codes(visits["place"])
        times = to_micros(visits["start"]), to_micros(visits["end"])
        self._overlaps = Overlaps.of(*ids, *times, shortest)
        self.count = int(self._overlaps.present.sum())

    @cached_property
    def counts(self) -> Ints:  # type: ignore[override]
        each = self._overlaps.present + self._overlaps.arriving
        return np.bincount(self._overlaps.user, each, len(self.people.categories)).astype(np.int64)

    @cached_property
    def _visits_by_user(self) -> "_RowsByCode":
        by_time = self._overlaps.in_time_order
        return _RowsByCode(self._overlaps.user[by_time], len(self.people.categories), by_time)

    def uncut_sides_of(self, chosen: Ints) -> Sides:
        columns, visit = self._overlaps.pairs_of(self._visits_by_user.of(chosen))
        owner, start = self._overlaps.user[visit], columns[3]
        is_same = owner[1:] == owner[:-1]
        if (is_same & (start[1:] < start[:-1])).any():  # someone is logged at two places at once
            rows = np.lexsort((start, np.cumsum(np.append(0, ~is_same))))
            return take(columns, rows), owner, visit[rows]
        return columns, owner, visit

    def _all(self) -> Columns:
        return self._overlaps.all_pairs()


class ListedEncounters(EncounterIndex):
    """A ready-made table. An encounter that is listed by both individuals counts once."""

    def __init__(
        self, table: pd.DataFrame, cohort: Cohort, steps: Mapping[str, int] | None = None
    ) -> None:
        places = table["place"]
        if places.hasnans:
            places = places.cat.set_categories(sorted({NO_PLACE, *places.cat.categories}))
            places = places.fillna(NO_PLACE)
        super().__init__(cohort, places.dtype, steps)
        one, other = cohort.codes(table["user_a"]), cohort.codes(table["user_b"])
        times = to_micros(table["start"]), to_micros(table["end"])
        values = np.minimum(one, other), np.maximum(one, other), codes(places), *times
        rows = pd.DataFrame(dict(zip(COLUMNS["encounters"], values, strict=True)))[one != other]
        rows = rows.drop_duplicates().sort_values("start", kind="stable")
        a, b, place, start, end = (rows[name].to_numpy() for name in rows)
        self._columns = a, b, place, start, end
        sides = np.column_stack([a, b]).ravel()
        self._sides = _RowsByCode(sides, len(self.people.categories), np.arange(len(sides)))
        self.count = len(rows)
        self.counts = self._sides.counts

    def uncut_sides_of(self, chosen: Ints) -> Sides:
        rows, is_b = np.divmod(self._sides.of(chosen), 2)
        columns = take(self._columns, rows)
        return columns, np.where(is_b, columns[1], columns[0]), None

    def _all(self) -> Columns:
        return take(self._columns, np.arange(self.count))  # a copy, which the caller may edit


def refuse_past(limit: int, count: int) -> None:
    if count > limit:
        raise InputError(
            f"That is {count:,} encounters, past the limit of {limit:,}: a crowd at one place "
            "makes every pair in it meet. Choose fewer individuals, a shorter period or a longer "
            "shortest visit."
        )


class _RowsByCode:
    def __init__(self, code: np.ndarray, size: int, rows: Ints) -> None:
        self.counts = np.bincount(code, minlength=size)
        self._firsts = np.cumsum(self.counts) - self.counts
        self._rows = rows[stable_order(code)]

    def of(self, chosen: Ints) -> Ints:
        return self._rows[ranges(self._firsts[chosen], self.counts[chosen])]
