"""One person's encounters as arrays: what every predictor learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numba import njit

from mobviz.encounters.extraction import EncounterIndex
from mobviz.mobility.clock import day_number, wall_seconds
from mobviz.tables import MICROS_PER_SECOND, Floats, Ints

Target = Literal["place", "duration", "contact"]
TARGETS: tuple[Target, ...] = ("place", "duration", "contact")

BAND_EDGES_S = 60.0 * np.array([15, 30, 60, 120, 240])
BANDS = ("under 15 min", "15-30 min", "30-60 min", "1-2 h", "2-4 h", "4 h or more")


@dataclass(frozen=True, eq=False)
class Labels:
    """The class of each record. `classes` holds the dataset's codes of those that occur."""

    classes: Ints
    of_record: Ints

    @classmethod
    def of(cls, values: np.ndarray) -> "Labels":
        return cls(np.arange(values.max(initial=0) + 1), values).take(slice(None))

    def take(self, rows: slice | np.ndarray) -> "Labels":
        kept = self.of_record[rows]
        occurs = np.bincount(kept, minlength=len(self.classes)) > 0
        return Labels(self.classes[occurs], (np.cumsum(occurs) - 1)[kept])

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_record)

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
    visit: Ints | None  # unknown where the encounters came as a table
    until: float = np.inf  # nothing from this instant on is known

    @classmethod
    def of(cls, index: EncounterIndex, user: int, zone: str | None = None) -> "Records":
        (a, b, place, start, end), _, visit = index.sides_of(np.array([user]))
        contact = np.where(a == user, b, a)
        order = np.lexsort((place, contact, start))
        seconds = start[order] / MICROS_PER_SECOND
        return cls(
            seconds,
            end[order] / MICROS_PER_SECOND,
            wall_seconds(seconds, zone or index.zone_of(index.people.categories[user])),
            Labels.of(place[order].astype(np.int64)),
            Labels.of(contact[order].astype(np.int64)),
            None if visit is None else visit[order],
        )

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: slice | np.ndarray) -> "Records":
        times = self.start[rows], self.end[rows], self.wall[rows]
        return Records(*times, self.place.take(rows), self.contact.take(rows), None, self.until)

    def known_at(self, instant: float) -> "Records":
        """Those begun before the instant. One still running then is known only that far."""
        begun = self.take(slice(np.searchsorted(self.start, instant)))
        return replace(begun, end=np.minimum(begun.end, instant), until=instant)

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
        return Labels.of(band_of(self.length))

    @cached_property
    def day(self) -> Ints:
        return day_number(self.wall)

    @cached_property
    def span(self) -> Ints:
        """Numbers each record's run of overlapping records at its place."""
        return _number_spans(self.start, self.end, self.place.of_record, len(self.place.classes))

    @cached_property
    def spans(self) -> Spans:
        first = np.flatnonzero(np.diff(np.maximum.accumulate(self.span), prepend=-1))
        end = self.end[first]
        np.maximum.at(end, self.span, self.end)
        return Spans(self.start[first], end, self.wall[first], self.place.values[first])

    @property
    def gathering(self) -> Ints:
        """The visit of each record or, without visits, its span."""
        return self.span if self.visit is None else self.visit


def band_of(seconds: Floats) -> Ints:
    return np.searchsorted(BAND_EDGES_S, seconds, side="right")


@njit(nogil=True, cache=True)
def _number_spans(start: Floats, end: Floats, place: Ints, places: int) -> Ints:
    span = np.empty(len(start), dtype=np.int64)
    open_span = np.empty(places, dtype=np.int64)
    reach = np.empty(places)
    reach[:] = -np.inf
    count = 0
    for row in range(len(start)):
        at = place[row]
        if start[row] > reach[at]:
            open_span[at] = count
            count += 1
        span[row], reach[at] = open_span[at], max(reach[at], end[row])
    return span
