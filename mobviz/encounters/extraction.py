"""From a Dataset to its encounters: two people at one place for an overlapping time."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import COLUMNS, Bools, Ints, codes, id_type, ranges, to_micros
from mobviz.encounters.overlaps import Columns, Overlaps
from mobviz.encounters.smoothing import smooth_ping_pong

WIFI_MIN_VISIT = timedelta(minutes=15)
PING_PONG = timedelta(minutes=5)
MAX_ENCOUNTERS = 100_000_000  # under 3 GB as a table
ZONES_ATTR = "user_timezones"

_MICROSECOND = timedelta(microseconds=1)


def find_encounters(
    data: Dataset,
    *,
    min_visit: timedelta | None = None,
    smooth: bool = True,
    ping_pong: timedelta = PING_PONG,
    users: Collection[str] | None = None,
    max_encounters: int = MAX_ENCOUNTERS,
) -> pd.DataFrame:
    """user_a, user_b, place, start, end for each overlap of two visits, in order of start.

    min_visit: shorter visits are left out. By default 15 minutes for WiFi sessions and sightings,
        and nothing for calls and GPS stays, which have their own rules (`Dataset.with_rules`).
    smooth: join WiFi visits to one place across an absence of up to `ping_pong`.
    users: only the encounters of these people, with anyone.
    max_encounters: more than this are refused, before any is built.

    A table of encounters that was loaded with the data is returned in the same form. People
    marked as copies of another's trace are left out.
    """
    index = index_encounters(data, min_visit=min_visit, smooth=smooth, ping_pong=ping_pong)
    return index.table(users, max_encounters)


def index_encounters(
    data: Dataset,
    *,
    min_visit: timedelta | None = None,
    smooth: bool = True,
    ping_pong: timedelta = PING_PONG,
) -> "EncounterIndex":
    """The encounters of `find_encounters`, counted and ready to be listed a person at a time."""
    if not isinstance(data, Dataset):
        raise InputError(f"Expected a Dataset from mobviz.load, not a {type(data).__name__}.")
    ping_pong = as_duration(ping_pong, "ping_pong")
    shortest = as_duration(usual_min_visit(data) if min_visit is None else min_visit, "min_visit")
    people = id_type(data.users)
    if is_listed(data):
        table = data.encounters
        copied = table["user_a"].isin(list(data.copies)) | table["user_b"].isin(list(data.copies))
        table = table[~copied & (table["end"] - table["start"] >= shortest)]
        steps = {"Encounters as read": len(data.encounters)}
        return ListedEncounters(table, people, data.timezone, data.user_timezones, steps)

    visits, steps = _smoothed_visits(data, ping_pong if smooth else None)
    return OverlappingVisits(visits, shortest, people, data.timezone, data.user_timezones, steps)


def _smoothed_visits(
    data: Dataset, ping_pong: timedelta | None
) -> tuple[pd.DataFrame, dict[str, int]]:
    visits = data.visits
    steps = {"Visits": len(visits)}
    if data.copies:
        visits = visits[~visits["user"].isin(list(data.copies))]
        steps["Without copied traces"] = len(visits)
    if ping_pong is not None and is_wifi(data):
        visits = smooth_ping_pong(visits, ping_pong)
        steps["After smoothing"] = len(visits)
    return visits, steps


def _are_long_enough(start: Ints, end: Ints, shortest: timedelta) -> Bools:
    return end - start >= max(shortest // _MICROSECOND, 1)


@dataclass(frozen=True)
class EncounterRules:
    """The thresholds of `find_encounters`, as one value to remember results by."""

    min_visit: timedelta | None = None
    smooth: bool = True
    ping_pong: timedelta = PING_PONG

    def index(self, data: Dataset) -> "EncounterIndex":
        return data.memo.get(self, lambda: index_encounters(data, **vars(self)))

    def visits(self, data: Dataset) -> pd.DataFrame:
        """The visits that can make an encounter."""
        visits, _ = _smoothed_visits(data, self.ping_pong if self.smooth else None)
        shortest = usual_min_visit(data) if self.min_visit is None else self.min_visit
        spans = to_micros(visits["start"]), to_micros(visits["end"])
        return visits[_are_long_enough(*spans, shortest)]


def is_listed(data: Dataset) -> bool:
    """Whether the encounters came ready-made. Choosing a source of visits overrides them."""
    return len(data.encounters) > 0 and data.rules.source is None


def is_wifi(data: Dataset) -> bool:
    return not is_listed(data) and data.visit_source in ("sessions", "sightings")


def usual_min_visit(data: Dataset) -> timedelta:
    return WIFI_MIN_VISIT if is_wifi(data) else timedelta(0)


class EncounterIndex(ABC):
    """Encounters that can be counted at once and listed in parts."""

    count: int
    counts: Ints  # for each of `people`

    def __init__(
        self,
        people: pd.CategoricalDtype,
        places: pd.CategoricalDtype,
        timezone: str,
        user_timezones: Mapping[str, str],
        steps: Mapping[str, int],
    ) -> None:
        self.people, self.places = people, places
        self.timezone, self.user_timezones = timezone, user_timezones
        self.steps = dict(steps)  # rows left after each step of the extraction

    def zone_of(self, user: str) -> str:
        return self.user_timezones.get(user, self.timezone)

    def code_of(self, user: str) -> int:
        if not isinstance(user, str) or user not in self.people.categories:
            raise InputError(f"There is no user {user!r} here. Ids are text.")
        return self.people.categories.get_loc(user)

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
        if users is None:
            _refuse_past(max_encounters, self.count)
            return self._frame(self._all())
        names = [users] if isinstance(users, str) else users
        chosen = np.unique([self.code_of(user) for user in names]).astype(np.int64)
        _refuse_past(max_encounters, min(self.count, self.counts[chosen].sum()))
        return self._frame(self.columns_of(chosen))

    def columns_of(self, chosen: Ints) -> Columns:
        """The encounters of the people with these codes, each once, in order of start."""
        (a, b, place, start, end), owner, _ = self.sides_of(chosen)
        once = np.flatnonzero((owner == a) | ~np.isin(a, chosen))
        rows = once[np.argsort(start[once], kind="stable")]
        return a[rows], b[rows], place[rows], start[rows], end[rows]

    @abstractmethod
    def sides_of(self, chosen: Ints) -> tuple[Columns, np.ndarray, Ints | None]:
        """An encounter for each chosen person in it, that person, and their visit if known.

        One person's encounters at one place come in order of start.
        """

    @abstractmethod
    def _all(self) -> Columns: ...

    def _frame(self, columns: Columns) -> pd.DataFrame:
        a, b, place, start, end = columns
        instants = pd.DatetimeTZDtype("us", self.timezone)
        table = pd.DataFrame(
            {
                "user_a": pd.Categorical.from_codes(a, dtype=self.people, validate=False),
                "user_b": pd.Categorical.from_codes(b, dtype=self.people, validate=False),
                "place": pd.Categorical.from_codes(place, dtype=self.places, validate=False),
                "start": pd.DatetimeIndex(start, dtype=instants, copy=False),
                "end": pd.DatetimeIndex(end, dtype=instants, copy=False),
            },
            copy=False,
        )
        if self.user_timezones:
            table.attrs[ZONES_ATTR] = dict(self.user_timezones)
        return table


class OverlappingVisits(EncounterIndex):
    def __init__(
        self,
        visits: pd.DataFrame,
        shortest: timedelta,
        people: pd.CategoricalDtype,
        timezone: str,
        user_timezones: Mapping[str, str],
        steps: Mapping[str, int],
    ) -> None:
        super().__init__(people, visits["place"].dtype, timezone, user_timezones, steps)
        start, end = to_micros(visits["start"]), to_micros(visits["end"])
        columns = _recode(visits["user"], people), codes(visits["place"]), start, end
        long_enough = _are_long_enough(start, end, shortest)
        self._overlaps = Overlaps.of(*(column[long_enough] for column in columns))
        self.steps["Long enough"] = int(long_enough.sum())
        self.count = int(self._overlaps.present.sum())

    @cached_property
    def counts(self) -> Ints:  # type: ignore[override]
        each = self._overlaps.present + self._overlaps.arriving
        return np.bincount(self._overlaps.user, each, len(self.people.categories)).astype(np.int64)

    @cached_property
    def _visits_by_user(self) -> "_RowsByCode":
        return _RowsByCode(self._overlaps.user, len(self.people.categories))

    def sides_of(self, chosen: Ints) -> tuple[Columns, np.ndarray, Ints]:
        columns, visit = self._overlaps.pairs_of(self._visits_by_user.of(chosen))
        return columns, self._overlaps.user[visit], visit

    def _all(self) -> Columns:
        return self._overlaps.all_pairs()


class ListedEncounters(EncounterIndex):
    """A ready-made table. An encounter listed by both its people counts once."""

    def __init__(
        self,
        table: pd.DataFrame,
        people: pd.CategoricalDtype,
        timezone: str,
        user_timezones: Mapping[str, str],
        steps: Mapping[str, int],
    ) -> None:
        super().__init__(people, table["place"].dtype, timezone, user_timezones, steps)
        one, other = _recode(table["user_a"], people), _recode(table["user_b"], people)
        times = to_micros(table["start"]), to_micros(table["end"])
        values = np.minimum(one, other), np.maximum(one, other), codes(table["place"]), *times
        rows = pd.DataFrame(dict(zip(COLUMNS["encounters"], values, strict=True)))[one != other]
        rows = rows.drop_duplicates().sort_values("start", kind="stable")
        a, b, place, start, end = (rows[name].to_numpy() for name in rows)
        self._columns = a, b, place, start, end
        self._sides = _RowsByCode(np.column_stack([a, b]).ravel(), len(people.categories))
        self.count = len(rows)
        self.counts = self._sides.counts

    def sides_of(self, chosen: Ints) -> tuple[Columns, np.ndarray, None]:
        rows, is_b = np.divmod(self._sides.of(chosen), 2)
        a, b, place, start, end = (column[rows] for column in self._columns)
        return (a, b, place, start, end), np.where(is_b, b, a), None

    def _all(self) -> Columns:
        a, b, place, start, end = (column.copy() for column in self._columns)
        return a, b, place, start, end


def _refuse_past(limit: int, count: int) -> None:
    if count > limit:
        raise InputError(
            f"That is {count:,} encounters, past the limit of {limit:,}: a crowd at one place "
            "makes every pair in it meet. Choose fewer people, a shorter period or a longer "
            "minimum visit."
        )


def _recode(ids: pd.Series, dtype: pd.CategoricalDtype) -> np.ndarray:
    return dtype.categories.get_indexer(ids.cat.categories).astype(np.int32)[codes(ids)]


class _RowsByCode:
    def __init__(self, code: np.ndarray, size: int) -> None:
        self.counts = np.bincount(code, minlength=size)
        self._firsts = np.cumsum(self.counts) - self.counts
        self._rows = np.argsort(code.astype(np.min_scalar_type(size)), kind="stable")  # by radix

    def of(self, chosen: Ints) -> Ints:
        return self._rows[ranges(self._firsts[chosen], self.counts[chosen])]
