"""One person's encounters as arrays: what every predictor learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from mobviz.core.clock import DAY_S, day_number, wall_seconds
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, from_seconds, to_seconds
from mobviz.encounters.index import EncounterIndex
from mobviz.runtime.kernels import kernel

Target = Literal["place", "duration", "contact"]
TARGETS: tuple[Target, ...] = ("place", "duration", "contact")

BAND_EDGES_S = 60.0 * np.array([15, 30, 60, 120, 240])
BANDS = ("under 15 min", "15-30 min", "30-60 min", "1-2 h", "2-4 h", "4 h or more")


@dataclass(frozen=True, eq=False)
class Labels:
    """The class of each record. `classes` holds the dataset's codes of those that occur."""

    classes: Ints
    of_record: Ints
    counts: Ints

    @classmethod
    def of(cls, values: np.ndarray) -> "Labels":
        return cls(*_number_values(values.astype(np.int64)))

    def take(self, rows: slice | np.ndarray) -> "Labels":
        occurring, of_record, counts = _number_values(self.of_record[rows])
        return Labels(self.classes[occurring], of_record, counts)

    @property
    def values(self) -> Ints:
        return self.classes[self.of_record]


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of time that someone spent in company at one place."""

    start: Floats
    end: Floats
    wall: Floats
    place: Ints


@dataclass(frozen=True, eq=False)
class Records:
    """In order of start, then contact. `wall` is the start on the person's own clock."""

    start: Floats  # seconds since 1970 UTC
    end: Floats
    wall: Floats
    place: Labels
    contact: Labels
    day: Labels  # of `wall`, counted from 1970
    visit: Ints | None  # unknown where the encounters came as a table
    until: float = np.inf  # nothing from this instant on is known
    notes: dict[Any, Any] = field(default_factory=dict)  # shared with its `known_at` earlier selves

    @classmethod
    def of(cls, index: EncounterIndex, user: int) -> "Records":
        (a, b, place, start, end), _, visit = index.sides_of(np.array([user]))
        contact = np.where(a == user, b, a)
        order = np.lexsort((place, contact, start))
        seconds = start[order] / MICROS_PER_SECOND
        wall = wall_seconds(seconds, index.zone_of(index.people.categories[user]))
        return cls(
            seconds,
            end[order] / MICROS_PER_SECOND,
            wall,
            Labels.of(place[order]),
            Labels.of(contact[order]),
            Labels.of(day_number(wall)),
            None if visit is None else visit[order],
        )

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: slice | np.ndarray, until: float = np.inf) -> "Records":
        """One still running at `until` is known only that far."""
        times = self.start[rows], np.minimum(self.end[rows], until), self.wall[rows]
        labels = self.place.take(rows), self.contact.take(rows), self.day.take(rows)
        return Records(*times, *labels, None, min(self.until, until))

    def known_at(self, instant: float) -> "Records":
        begun = self.take(slice(self.start.searchsorted(instant)), instant)
        return replace(begun, notes=self.notes)

    def labels(self, target: Target) -> Labels:
        return getattr(self, target)

    @cached_property
    def length(self) -> Floats:
        return self.end - self.start

    @cached_property
    def sorted_lengths(self) -> Floats:
        return np.sort(self.length)

    @cached_property
    def duration(self) -> Labels:
        return Labels.of(_count_passed(BAND_EDGES_S, self.length))

    @cached_property
    def span(self) -> Ints:
        """Numbers each record's run of overlapping records at its place."""
        return self._runs[0]

    @cached_property
    def spans(self) -> Spans:
        """Their places are positions in `place.classes`."""
        _, first, end = self._runs
        return Spans(self.start[first], end, self.wall[first], self.place.of_record[first])

    @cached_property
    def _runs(self) -> tuple[Ints, Ints, Floats]:
        return join_runs(self.start, self.end, self.place.of_record)

    @property
    def gathering(self) -> Ints:
        """The visit of each record or, without visits, its span."""
        return self.span if self.visit is None else self.visit


def midnights(days: Ints, zone: str) -> Floats:
    """The instants at which these days begin in the zone."""
    wall, is_summer = from_seconds(days * DAY_S, "UTC").tz_localize(None), np.ones(len(days), bool)
    return to_seconds(wall.tz_localize(zone, ambiguous=is_summer, nonexistent="shift_forward"))


@kernel
def join_runs(start: Floats, end: Floats, place: Ints) -> tuple[Ints, Ints, Floats]:
    """Each record's run of overlapping records at its place; each run's first record and end.

    Each place's records must be in order of start.
    """
    places = 0
    for at in place:
        places = max(places, at + 1)
    run, first = np.empty(len(start), np.int64), np.empty(len(start), np.int64)
    reach, latest, count = np.empty(len(start)), np.zeros(places, np.int64), 0
    for row in range(len(start)):
        current = latest[place[row]] - 1
        if current < 0 or start[row] > reach[current]:
            current, count = count, count + 1
            first[current], reach[current], latest[place[row]] = row, end[row], count
        run[row], reach[current] = current, max(reach[current], end[row])
    return run, first[:count], reach[:count]


@kernel
def _number_values(values: Ints) -> tuple[Ints, Ints, Ints]:
    """`np.unique` with its inverse and counts, without the sort."""
    low = high = values[0] if len(values) else 0
    for value in values:
        low, high = min(low, value), max(high, value)
    table, size = np.zeros(high - low + 1, np.int64), 0
    for value in values:
        size += table[value - low] == 0
        table[value - low] += 1
    distinct, counts, number = np.empty(size, np.int64), np.empty(size, np.int64), 0
    for at in range(len(table)):
        if table[at]:
            distinct[number], counts[number], table[at] = low + at, table[at], number
            number += 1
    inverse = np.empty(len(values), np.int64)
    for row in range(len(values)):
        inverse[row] = table[values[row] - low]
    return distinct, inverse, counts


@kernel
def _count_passed(edges: Floats, values: Floats) -> Ints:
    passed = np.zeros(len(values), np.int64)
    for edge in edges:
        for row in range(len(values)):
            passed[row] += values[row] >= edge
    return passed
