"""One person's encounters as arrays, and the questions that a predictor is asked about them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, day_number, wall_seconds
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.encounters.index import NO_PLACE, EncounterIndex
from mobviz.runtime.kernels import kernel

Target = Literal["place", "duration", "contact"]
TARGETS: tuple[Target, ...] = ("place", "duration", "contact")

BAND_EDGES_S = 60.0 * np.array([15, 30, 60, 120, 240])
BANDS = ("under 15 min", "15-30 min", "30-60 min", "1-2 h", "2-4 h", "4 h or more")
UNKNOWN_PLACE = "no known place"

_LONGEST_PAUSE_DAYS = 7
_SPANS: WeakKeyDictionary[EncounterIndex, dict[str, dict[int, Floats]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Labels:
    """The distinct values of a column, rising, and each row's position among them."""

    classes: Ints
    of_row: Ints

    @classmethod
    def of(cls, values: np.ndarray) -> "Labels":
        """As `np.unique` with its inverse, without the sort: codes and days have a small range."""
        whole = values.astype(np.int64)
        low = whole.min() if len(whole) else 0
        offset = whole - low
        occurs = np.zeros(offset.max(initial=0) + 1, dtype=bool)
        occurs[offset] = True
        classes, position = occurs.nonzero()[0], np.empty(len(occurs), dtype=np.int64)
        position[classes] = np.arange(len(classes))
        return cls(classes + low, position[offset])

    @property
    def values(self) -> Ints:
        return self.classes[self.of_row]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_row)

    @cached_property
    def bounds(self) -> Ints:
        """Once sorted, the rows bounds[i]:bounds[i + 1] hold class i."""
        return np.concatenate([[0], self.counts.cumsum()])


@dataclass(frozen=True, eq=False)
class Records:
    """One person's encounters, in order of start, then contact. Labels hold the index's codes."""

    index: EncounterIndex
    zone: str
    start: Floats  # seconds since 1970 UTC
    length: Floats
    wall: Floats  # the start on the person's own clock
    place: Labels
    contact: Labels
    visit: Ints | None  # unknown where the encounters came as a table

    @classmethod
    def of(cls, index: EncounterIndex, user: str) -> "Records":
        code, zone = index.code_of(user), index.zone_of(user)
        (a, b, place, start, end), _, visit = index.sides_of(np.array([code]))
        contact = np.where(a == code, b, a)
        order = np.lexsort((place, contact, start))
        seconds, length = start[order] / MICROS_PER_SECOND, (end - start)[order] / MICROS_PER_SECOND
        labels = Labels.of(place[order]), Labels.of(contact[order])
        visit = None if visit is None else visit[order]
        return cls(index, zone, seconds, length, wall_seconds(seconds, zone), *labels, visit)

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: Bools) -> "Records":
        times = self.start[rows], self.length[rows], self.wall[rows]
        labels = Labels.of(self.place.values[rows]), Labels.of(self.contact.values[rows])
        return Records(self.index, self.zone, *times, *labels, None)

    @property
    def is_from_start(self) -> bool:
        """Whether times count from an unknown start, so that they have no weekday."""
        return self.index.cohort.relative_time

    def labels(self, target: Target) -> Labels:
        return getattr(self, target)

    def ids(self, target: Target) -> pd.Index:
        """The names of a target's classes."""
        if target == "duration":
            return pd.Index(BANDS, name=target)
        names = (self.index.places if target == "place" else self.index.people).categories
        names = names[self.labels(target).classes].rename(target)
        return names.where(names != NO_PLACE, UNKNOWN_PLACE)

    @cached_property
    def day(self) -> Labels:
        return Labels.of(day_number(self.wall))

    @cached_property
    def duration(self) -> Labels:
        """Every band is a class, since an encounter passes through the shorter ones as it runs."""
        return Labels(np.arange(len(BANDS)), BAND_EDGES_S.searchsorted(self.length, "right"))

    @cached_property
    def spans(self) -> tuple[Ints, Ints, Floats]:
        """Each record's run of overlapping records at its place; each run's first and length."""
        return join_runs(self.start, self.length, self.place.of_row)

    @property
    def gathering(self) -> Ints:
        """The visit of each record or, without visits, its span."""
        return self.spans[0] if self.visit is None else self.visit

    def age(self, today: Ints, days: Ints) -> Floats:
        """(today, days) days apart. A pause counts as a week at most, so a typo ages nothing."""
        active, both = self.day.classes, np.concatenate([today, days])
        clock = np.minimum(np.diff(active, prepend=active[0]), _LONGEST_PAUSE_DAYS).cumsum()
        last = np.maximum(active.searchsorted(both, "right") - 1, 0)
        reading = clock[last] + np.minimum(both - active[last], float(_LONGEST_PAUSE_DAYS))
        return np.abs(reading[: len(today), None] - reading[len(today) :])


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """What is known of the records at the midnight that begins each of the days `cutoffs`.

    All sets are fitted at once, which is what makes a day-ahead evaluation quick.
    """

    records: Records
    cutoffs: Floats  # rising day numbers; a single infinity for all the records

    @property
    def is_day_ahead(self) -> bool:
        return bool(self.cutoffs[0] < np.inf)

    @cached_property
    def known(self) -> Bools:
        """(sets, records)"""
        return self.records.day.values < self.cutoffs[:, None]

    @cached_property
    def lengths(self) -> Floats:
        """(sets, records) seconds. One still running is known that far; one not begun is NaN."""
        so_far = np.minimum(self.records.length, self.cutoffs[:, None] * DAY_S - self.records.wall)
        return np.where(self.known, so_far, np.nan)

    @cached_property
    def sorted_lengths(self) -> Floats:
        return np.sort(self.lengths)

    @cached_property
    def labels(self) -> dict[Target, Ints]:
        """(sets, records) positions among each target's classes, or -1 if not yet known."""
        records, band = self.records, sum(self.lengths >= edge for edge in BAND_EDGES_S)
        rows = records.place.of_row, band, records.contact.of_row
        return {t: np.where(self.known, row, -1) for t, row in zip(TARGETS, rows, strict=True)}

    @cached_property
    def counts(self) -> dict[Target, Ints]:
        """(sets, classes)"""
        sizes = {target: len(self.records.labels(target).classes) for target in TARGETS}
        return {target: count_by_row(self.labels[target], sizes[target]) for target in TARGETS}


@dataclass(frozen=True, eq=False)
class Queries:
    """Starts of encounters to predict, rising, each with the training set that answers it."""

    training: TrainingSets
    wall: Floats
    split: Ints  # positions among the training sets

    @classmethod
    def of(cls, records: Records, wall: Floats, *, day_ahead: bool = False) -> "Queries":
        """Answered from all the records or, `day_ahead`, from those of earlier days."""
        if not day_ahead:
            everything = TrainingSets(records, np.array([np.inf]))
            return cls(everything, wall, np.zeros(len(wall), dtype=np.int64))
        day = Labels.of(day_number(wall))
        return cls(TrainingSets(records, day.classes.astype(float)), wall, day.of_row)

    def take(self, rows: Ints) -> "Queries":
        return replace(self, wall=self.wall[rows], split=self.split[rows])

    @cached_property
    def day(self) -> Labels:
        return Labels.of(day_number(self.wall))

    @cached_property
    def time_of_day(self) -> Floats:
        return self.wall - DAY_S * self.day.values

    @cached_property
    def bounds(self) -> Ints:
        """Training set i answers the queries bounds[i]:bounds[i + 1]."""
        return self.split.searchsorted(np.arange(len(self.training.cutoffs) + 1))


def is_weekend(day: Ints, index: EncounterIndex) -> Bools:
    """Times counted from a start have no known weekend."""
    return ((day + 3) % 7 >= 5) & (not index.cohort.relative_time)


def count_by_row(labels: Ints, classes: int) -> Ints:
    """(rows, classes): how often each label occurs in each row. A label of -1 is left out."""
    cells = labels + (np.arange(len(labels)) * (classes + 1) + 1)[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(labels) * (classes + 1))
    return np.ascontiguousarray(counts.reshape(len(labels), -1)[:, 1:])


def spans_of(index: EncounterIndex, zone: str, people: list[int]) -> list[Floats]:
    """When each of these people was in company: rows of wall, length and the place's code.

    They are kept as long as the index is, since one person is a contact of many.
    """
    kept = _SPANS.setdefault(index, {}).setdefault(zone, {})
    if missing := [code for code in people if code not in kept]:
        found = []
        for code in missing:
            (_, _, place, start, end), _, _ = index.sides_of(np.array([code]))
            seconds, length = start / MICROS_PER_SECOND, (end - start) / MICROS_PER_SECOND
            _, first, length = join_runs(seconds, length, place.astype(np.int64))
            found.append(np.column_stack([seconds[first], length, place[first]]))
        rows = np.concatenate(found)
        rows[:, 0] = wall_seconds(rows[:, 0], zone)
        cuts = np.cumsum([len(each) for each in found])
        kept.update(zip(missing, np.split(rows, cuts[:-1]), strict=True))
    return [kept[code] for code in people]


def join_runs(start: Floats, length: Floats, place: Ints) -> tuple[Ints, Ints, Floats]:
    """Each row's run of overlapping rows at its place; each run's first row and length.

    Each place's rows must be in order of start.
    """
    (run, first), end = np.empty((2, len(start)), dtype=np.int64), np.empty(len(start))
    latest = np.full(place.max(initial=0) + 1, -1)
    runs = _join(start, start + length, place, latest, run, first, end)
    return run, first[:runs], end[:runs] - start[first[:runs]]


@kernel
def _join(
    start: Floats, end: Floats, place: Ints, latest: Ints, run: Ints, first: Ints, reach: Floats
) -> int:
    runs = 0
    for row in range(len(start)):
        current = latest[place[row]]
        if current < 0 or start[row] > reach[current]:
            current, runs = runs, runs + 1
            first[current], reach[current], latest[place[row]] = row, end[row], current
        run[row], reach[current] = current, max(reach[current], end[row])
    return runs
