"""One person's encounters as arrays, and the questions that a predictor is asked about them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints
from mobviz.encounters.index import NO_PLACE, EncounterIndex
from mobviz.runtime.kernels import kernel

Target = Literal["place", "duration", "contact"]
TARGETS: tuple[Target, ...] = ("place", "duration", "contact")

BAND_EDGES_S = 60.0 * np.array([15, 30, 60, 120, 240])
BANDS = ("under 15 min", "15-30 min", "30-60 min", "1-2 h", "2-4 h", "4 h or more")
UNKNOWN_PLACE = "no known place"

_LONGEST_PAUSE_DAYS = 7
_ARRIVALS: WeakKeyDictionary[EncounterIndex, dict[str, dict[int, Floats]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Labels:
    """The distinct values of a column, rising, and each row's position among them."""

    classes: Ints
    of_row: Ints

    @classmethod
    def of(cls, values: np.ndarray) -> "Labels":
        """As `np.unique` with its inverse, without the sort: codes and days have a small range."""
        whole = values.astype(np.int64)
        low, high = (whole.min(), whole.max()) if len(whole) else (0, 0)
        table, classes = np.zeros(high - low + 1, dtype=np.int64), np.empty_like(whole)
        return cls(classes[: _number(whole, low, table, classes)], whole)

    @cached_property
    def values(self) -> Ints:
        return self.classes[self.of_row]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.of_row)

    @cached_property
    def bounds(self) -> Ints:
        """Once sorted, the rows bounds[i]:bounds[i + 1] hold class i."""
        bounds = np.zeros(len(self.classes) + 1, dtype=np.int64)
        self.counts.cumsum(out=bounds[1:])
        return bounds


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
        start, end = start[order], end[order]
        times = start / MICROS_PER_SECOND, (end - start) / MICROS_PER_SECOND, _wall(start, zone)
        labels = Labels.of(place[order]), Labels.of(contact[order])
        visit = None if visit is None else visit[order]
        return cls(index, zone, *times, *labels, visit)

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
        return Labels.of(np.floor(self.wall / DAY_S))

    @cached_property
    def time_of_day(self) -> Floats:
        return self.wall - DAY_S * self.day.values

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
        last = active[1:].searchsorted(both, "right")
        reading = self._clock[last] + np.minimum(both - active[last], _LONGEST_PAUSE_DAYS)
        return np.abs(reading[: len(today), None] - reading[len(today) :])

    @cached_property
    def _clock(self) -> Floats:
        active, clock = self.day.classes, np.zeros(len(self.day.classes))
        np.minimum(active[1:] - active[:-1], _LONGEST_PAUSE_DAYS).cumsum(out=clock[1:])
        return clock


class TrainingSets:
    """What is known of the records at the midnight that begins each of the days `cutoffs`.

    All sets are fitted at once, which is what makes a day-ahead evaluation quick.

    Attributes:
        cutoffs: rising day numbers, or a single infinity for all the records.
        known: (sets,) how many of the first records each set holds.
    """

    def __init__(self, records: Records, cutoffs: Floats) -> None:
        self.records, self.cutoffs, self.is_day_ahead = records, cutoffs, cutoffs[0] < np.inf
        self.known = np.maximum.accumulate(records.day.values).searchsorted(cutoffs)

    @cached_property
    def lengths(self) -> tuple[Floats, Ints]:
        """(sets, records) seconds, and their bands. One still running is known only that far."""
        shape, records = (len(self.known), len(self.records)), self.records
        seconds, bands = np.full(shape, np.inf), np.zeros(shape, dtype=np.int64)
        _cut(records.wall, records.length, self.cutoffs * DAY_S, self.known, seconds, bands)
        return seconds, bands

    @cached_property
    def sorted_lengths(self) -> Floats:
        return np.sort(self.lengths[0])

    @cached_property
    def labels(self) -> dict[Target, Ints]:
        """(sets or 1, records) positions among each target's classes."""
        place, contact = self.records.place.of_row[None], self.records.contact.of_row[None]
        return {"place": place, "duration": self.lengths[1], "contact": contact}

    @cached_property
    def counts(self) -> dict[Target, Ints]:
        """(sets, classes)"""
        sizes = {target: len(self.records.labels(target).classes) for target in TARGETS}
        return {each: count_known(self.labels[each], self.known, sizes[each]) for each in TARGETS}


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
        day = Labels.of(np.floor(wall / DAY_S))
        return cls(TrainingSets(records, day.classes.astype(float)), wall, day.of_row)

    def take(self, rows: Ints) -> "Queries":
        return Queries(self.training, self.wall[rows], self.split[rows])

    @cached_property
    def day(self) -> Labels:
        return Labels.of(np.floor(self.wall / DAY_S))

    @cached_property
    def most_on_a_day(self) -> int:
        return int(self.day.counts.max())

    @cached_property
    def time_of_day(self) -> Floats:
        return self.wall - DAY_S * self.day.values

    def distinct(self, slot_s: float, period: int) -> tuple["Queries", Ints]:
        """One query for each training set and slot in a `period`, and which answers each."""
        if (slot_s, period) not in self._distinct:
            slot = Labels.of(
                np.floor(self.wall / slot_s).astype(np.int64) % period + self.split * period
            )
            rows = np.empty(len(slot.classes), dtype=np.int64)
            rows[slot.of_row] = np.arange(len(self.wall))
            self._distinct[slot_s, period] = self.take(rows), slot.of_row
        return self._distinct[slot_s, period]

    @cached_property
    def _distinct(self) -> dict[tuple[float, int], tuple["Queries", Ints]]:
        return {}

    @cached_property
    def bounds(self) -> Ints:
        """Training set i answers the queries bounds[i]:bounds[i + 1]."""
        return self.split.searchsorted(np.arange(len(self.training.cutoffs) + 1))


def is_weekend(day: Ints, index: EncounterIndex) -> Bools:
    """Times counted from a start have no known weekend."""
    return ((day + 3) % 7 >= 5) & (not index.cohort.relative_time)


def count_known(labels: Ints, known: Ints, classes: int) -> Ints:
    """(sets, classes): how often each label occurs among a set's first `known`."""
    counts = np.zeros((len(known), classes), dtype=np.int64)
    _count(labels, known, counts)
    return counts


def arrivals_of(index: EncounterIndex, zone: str, people: list[int]) -> list[Floats]:
    """When each of these people came into company: rows of wall and the place's code.

    They are kept as long as the index is, since one person is a contact of many.
    """
    kept = _ARRIVALS.setdefault(index, {}).setdefault(zone, {})
    if missing := [code for code in people if code not in kept]:
        (_, _, place, start, end), owner, _ = index.sides_of(np.array(missing))
        opens = np.append(True, owner[1:] != owner[:-1])
        own_place = Labels.of(place)
        group = (opens.cumsum() - 1) * len(own_place.classes) + own_place.of_row
        _, first, _ = join_runs(start / MICROS_PER_SECOND, (end - start) / MICROS_PER_SECOND, group)
        rows = np.column_stack([_wall(start[first], zone), place[first]])
        edges = [*opens[first].nonzero()[0].tolist(), len(first)]
        kept.update(zip(missing, (rows[a:b] for a, b in pairwise(edges)), strict=True))
    return [kept[code] for code in people]


def join_runs(start: Floats, length: Floats, place: Ints) -> tuple[Ints, Ints, Floats]:
    """Each row's run of overlapping rows at its place; each run's first row and length.

    Each place's rows must be in order of start.
    """
    (run, first), end = np.empty((2, len(start)), dtype=np.int64), np.empty(len(start))
    latest = np.full(place.max(initial=0) + 1, -1)
    runs = _join(start, start + length, place, latest, run, first, end)
    return run, first[:runs], end[:runs] - start[first[:runs]]


def _wall(micros: Ints, zone: str) -> Floats:
    """As `clock.wall_seconds`, for a third of its overhead, which every individual pays."""
    times = pd.DatetimeIndex(micros, dtype=pd.DatetimeTZDtype("us", zone))
    return times.array.tz_localize(None).asi8 / MICROS_PER_SECOND


@kernel
def _number(values: Ints, low: int, table: Ints, classes: Ints) -> int:
    """Replace the values by their positions among `classes`, and return how many those are."""
    for value in values:
        table[value - low] = 1
    size = 0
    for at in range(len(table)):
        if table[at]:
            table[at], classes[size] = size, low + at
            size += 1
    for row in range(len(values)):
        values[row] = table[values[row] - low]
    return size


@kernel
def _cut(
    wall: Floats, length: Floats, until: Floats, known: Ints, seconds: Floats, bands: Ints
) -> None:
    for split in range(len(known)):
        so_far, band = seconds[split], bands[split]
        for row in range(known[split]):
            so_far[row] = min(length[row], until[split] - wall[row])
        for edge in BAND_EDGES_S:
            for row in range(known[split]):
                band[row] += so_far[row] >= edge


@kernel
def _count(labels: Ints, known: Ints, counts: Ints) -> None:
    for split in range(len(known)):
        label, count, first = labels[split % len(labels)], counts[split], 0
        if split and len(labels) == 1:
            first = known[split - 1]
            for at in range(len(count)):
                count[at] = counts[split - 1, at]
        for row in range(first, known[split]):
            count[np.uint64(label[row])] += 1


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
