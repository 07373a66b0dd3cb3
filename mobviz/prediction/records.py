"""Encounters as arrays, for a batch of histories: an individual's records, or a fold of them.

A batch shares numpy's overhead, which outweighs the arithmetic for one individual. Its tables are
as wide as its history with the most classes, and the others count the spare columns as unknown.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.encounters.index import NO_PLACE, EncounterIndex
from mobviz.runtime.kernels import kernel
from mobviz.runtime.lazy import cached_property

Target = Literal["place", "duration", "contact"]
TARGETS: tuple[Target, ...] = ("place", "duration", "contact")

BAND_EDGES_S = 60.0 * np.array([15, 30, 60, 120, 240])
BANDS = ("under 15 min", "15-30 min", "30-60 min", "1-2 h", "2-4 h", "4 h or more")
UNKNOWN_PLACE = "no known place"

_LONGEST_PAUSE_DAYS = 7
_LISTED_AT_ONCE = 100_000
_ARRIVALS: WeakKeyDictionary[EncounterIndex, dict[str, dict[int, Floats]]] = WeakKeyDictionary()


def keyed(major: Ints, minor: Ints | int) -> Ints:
    """One number that sorts by `major`, then `minor`."""
    return (major << 32) + minor


def date_of(wall: Floats) -> Ints:
    """Days since 1970: `clock.day_number` without its slow exact division."""
    return np.floor(wall / DAY_S).astype(np.int64)


def slices_of_equals(values: Ints) -> list[slice]:
    """The runs of equal values, which must not be negative."""
    firsts = np.flatnonzero(np.diff(values, prepend=-1))
    return [slice(first, stop) for first, stop in pairwise([*firsts, len(values)])]


def is_weekend(day: Ints, index: EncounterIndex) -> Bools:
    """Times counted from a start have no known weekend."""
    return ((day + 3) % 7 >= 5) & (not index.cohort.relative_time)


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of the records, with the distinct values of each history numbered in order."""

    values: Ints
    of_row: Ints  # positions among the classes
    classes: Ints  # (histories, width), filled up with -1
    keys: Ints  # of history and class, rising

    @classmethod
    def of(cls, values: np.ndarray, owner: Ints) -> "Labels":
        keys, position = np.unique(keyed(owner, values), return_inverse=True)
        firsts = keys.searchsorted(keyed(np.arange(owner[-1] + 1), values.min()))
        of_row = position - firsts[owner]
        classes = np.full((len(firsts), of_row.max() + 1), -1)
        classes[owner, of_row] = values
        return cls(values.astype(np.int64), of_row, classes, keys)

    @property
    def width(self) -> int:
        return self.classes.shape[1]


@dataclass(frozen=True, eq=False)
class Records:
    """Encounters in order of history, start, then contact. Labels hold the index's codes."""

    index: EncounterIndex
    zone: str
    owner: Ints  # the history, from 0; none is empty
    start: Floats  # seconds since 1970 UTC
    length: Floats
    wall: Floats  # the start on the individual's own clock
    place: Labels
    contact: Labels
    visit: Ints | None  # unknown where the encounters came as a table

    @classmethod
    def of(cls, index: EncounterIndex, users: list[str]) -> "Records":
        """A history for each of these individuals, who must share a zone."""
        zone = index.zone_of(users[0])
        codes = np.array([index.code_of(user) for user in users])
        (a, b, place, start, end), code, visit = index.sides_of(codes)
        owner, contact = _runs(code), np.where(a == code, b, a)
        order = np.lexsort((place, keyed(owner + _runs(start), contact)))
        began, length = start / MICROS_PER_SECOND, (end - start)[order] / MICROS_PER_SECOND
        labels = Labels.of(place[order], owner), Labels.of(contact[order], owner)
        visit = None if visit is None else visit[order]
        return cls(index, zone, owner, began, length, wall_seconds(began, zone), *labels, visit)

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: Ints, owner: Ints) -> "Records":
        """New histories, made of these rows."""
        times = self.start[rows], self.length[rows], self.wall[rows]
        place, contact = (Labels.of(of.values[rows], owner) for of in (self.place, self.contact))
        return Records(self.index, self.zone, owner, *times, place, contact, None)

    @property
    def is_from_start(self) -> bool:
        """Whether times count from an unknown start, so that they have no weekday."""
        return self.index.cohort.relative_time

    def labels(self, target: Target) -> Labels:
        return getattr(self, target)

    def ids(self, target: Target) -> pd.Index:
        """The names of a target's classes, where there is one history."""
        if target == "duration":
            return pd.Index(BANDS, name=target)
        names = (self.index.places if target == "place" else self.index.people).categories
        names = names[self.labels(target).classes[0]].rename(target)
        return names.where(names != NO_PLACE, UNKNOWN_PLACE)

    @cached_property
    def bounds(self) -> Ints:
        """History i is the rows bounds[i]:bounds[i + 1]."""
        return self.owner.searchsorted(np.arange(self.owner[-1] + 2))

    @cached_property
    def day(self) -> Labels:
        return Labels.of(date_of(self.wall), self.owner)

    @cached_property
    def duration(self) -> Labels:
        """Every band is a class, since an encounter passes through the shorter ones as it runs."""
        band = BAND_EDGES_S.searchsorted(self.length, "right")
        owner, classes = np.indices((self.owner[-1] + 1, len(BANDS)))
        return Labels(band, band, classes, keyed(owner, classes).ravel())

    @cached_property
    def spans(self) -> tuple[Ints, Ints, Floats]:
        """Each record's run of overlapping records at its place; each run's first and length."""
        return _join_runs(self.start, self.length, self.owner, self.place.of_row)

    @property
    def gathering(self) -> Ints:
        """The visit of each record or, without visits, its span."""
        return self.spans[0] if self.visit is None else self.visit

    def days_passed(self, owner: Ints, date: Ints) -> Ints:
        """A count of days in which a pause is a week at most, so that a typo ages nothing."""
        active, asked = self.day.keys, keyed(owner, date)
        passed = np.minimum(np.diff(active, prepend=active[0]), _LONGEST_PAUSE_DAYS).cumsum()
        first = keyed(owner, self.day.classes[owner, 0])
        last = active.searchsorted(np.maximum(asked, first), "right") - 1
        return passed[last] + np.minimum(asked - active[last], _LONGEST_PAUSE_DAYS)


def arrivals_of(index: EncounterIndex, zone: str, people: list[int]) -> list[Floats]:
    """When each of these individuals came into company: rows of wall and the place's code.

    They are kept as long as the index is, since one individual is a contact of many.
    """
    kept = _ARRIVALS.setdefault(index, {}).setdefault(zone, {})
    unseen = np.array([*{code for code in people if code not in kept}], dtype=np.int64)
    for some in slices_of_equals(index.counts[unseen].cumsum() // _LISTED_AT_ONCE):
        (_, _, place, start, end), code, _ = index.sides_of(missing := unseen[some])
        owner, began = _runs(code), start / MICROS_PER_SECOND
        _, first, _ = _join_runs(began, (end - start) / MICROS_PER_SECOND, owner, place)
        rows = np.column_stack([wall_seconds(began[first], zone), place[first]])
        bounds = owner[first].searchsorted(np.arange(len(missing) + 1)).tolist()
        kept.update(zip(missing.tolist(), (rows[a:b] for a, b in pairwise(bounds)), strict=True))
    return [kept[code] for code in people]


def _runs(values: np.ndarray) -> Ints:
    """The number of each row's run of equal values."""
    return np.append(0, (values[1:] != values[:-1]).cumsum())


def _join_runs(
    start: Floats, length: Floats, owner: Ints, place: np.ndarray
) -> tuple[Ints, Ints, Floats]:
    """As `Records.spans`, for rows in order of owner, then start."""
    (run, first), reach = np.empty((2, len(start)), dtype=np.int64), np.empty(len(start))
    place = place.astype(np.int64)
    latest = np.full(place.max() + 1, -1)
    runs = _join((start, start + length, owner, place), latest, (run, first, reach))
    return run, first[:runs], reach[:runs] - start[first[:runs]]


@kernel
def _join(rows: tuple, latest: Ints, out: tuple) -> int:
    (start, end, owner, place), (run, first, reach) = rows, out
    runs = 0
    for row in range(len(start)):
        current = latest[place[row]]
        if current < 0 or start[row] > reach[current] or owner[first[current]] != owner[row]:
            current, runs = runs, runs + 1
            first[current], reach[current], latest[place[row]] = row, end[row], current
        run[row], reach[current] = current, max(reach[current], end[row])
    return runs
