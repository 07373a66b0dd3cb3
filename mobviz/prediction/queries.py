"""The questions put to a model, and what it may know when it answers each."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.prediction.records import BAND_EDGES_S, Records, Target, date_of, is_weekend, keyed
from mobviz.runtime.lazy import cached_property

NO_CUTOFF = 2**30  # a date after all records
LOOKUP_S = 600


class Changes(NamedTuple):
    """What each training set adds to the one before it, so that no day repeats another's work.

    Set i is the sum of the changes first[i]:stop[i], of which those from new[i] on are its own.
    """

    rows: Ints  # of the records
    labels: Ints
    signs: Ints  # -1 takes back a label that no longer holds
    first: Ints
    new: Ints
    stop: Ints

    def for_kernel(self) -> tuple[np.ndarray, ...]:
        """All but the rows. Unsigned indices spare numba its test for negative ones."""
        labels, *bounds = (each.view(np.uint64) for each in (self.labels, *self[3:]))
        return labels, self.signs, *bounds


@dataclass(frozen=True, eq=False)
class TrainingSets:
    """What is known of the histories `owner` at the midnights that begin the dates `cutoff`."""

    records: Records
    owner: Ints
    cutoff: Ints
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, work: Callable[..., Any], *args: Hashable) -> Any:
        """`work(*args)`, kept under its name for the other models that need it."""
        if (key := (work.__name__, *args)) not in self._kept:
            self._kept[key] = work(*args)
        return self._kept[key]

    @cached_property
    def sizes(self) -> Ints:
        """How many of its history's first records each set holds."""
        changes = self.changes("place")
        return changes.stop - changes.first

    @cached_property
    def sorted_lengths(self) -> Floats:
        """(sets, most records) seconds, filled up with infinity."""
        records, (rows, sets, so_far) = self.records, self._running
        first, columns = records.bounds[self.owner], np.arange(self.sizes.max())
        table = sliding_window_view(np.append(records.length, columns), len(columns))[first]
        table[columns >= self.sizes[:, None]] = np.inf
        table[sets, rows - first[sets]] = so_far
        table.sort()
        return table

    def changes(self, target: Target) -> Changes:
        return self.once(self._changes, target)

    def counts(self, target: Target) -> Ints:
        """(sets, classes)"""
        return self.once(self._counts, target)

    def codes(self, target: Target) -> Ints:
        """(sets, classes + 1) the index's codes, or -1 for a class that the set lacks or none."""
        return self.once(self._codes, target)

    def listed(self, target: Target, split: int) -> tuple[Ints, Ints]:
        """One set's rows of the records, and their labels."""
        records = self.records
        rows = records.bounds[self.owner[split]] + np.arange(self.sizes[split])
        if target != "duration":
            return rows, records.labels(target).of_row[rows]
        so_far = np.minimum(records.length[rows], self.cutoff[split] * DAY_S - records.wall[rows])
        return rows, BAND_EDGES_S.searchsorted(so_far, "right")

    def _first_after(self, dates: Ints) -> Ints:
        """For each record, its history's first set with a later cutoff, or else the next set."""
        reached = keyed(self.records.owner, dates)
        return keyed(self.owner, self.cutoff).searchsorted(reached, "right")

    @cached_property
    def _first_set(self) -> Ints:
        return np.maximum.accumulate(self._first_after(self.records.day.values))

    @cached_property
    def _running(self) -> tuple[Ints, Ints, Floats]:
        """Rows and sets where an encounter runs at the cutoff, and the seconds known so far."""
        records = self.records
        ended = self._first_after(date_of(records.wall + records.length))
        cutoffs = np.maximum(ended - self._first_set, 0)
        rows, sets = np.arange(len(records)).repeat(cutoffs), ranges(self._first_set, cutoffs)
        return rows, sets, self.cutoff[sets] * DAY_S - records.wall[rows]

    def _counts(self, target: Target) -> Ints:
        changes, width = self.changes(target), self.records.labels(target).width
        cells = width * np.arange(1, len(self.owner) + 1).repeat(changes.stop - changes.new)
        added = np.bincount(cells + changes.labels, changes.signs, width * (len(self.owner) + 1))
        totals = added.astype(np.int64).reshape(-1, width).cumsum(axis=0)
        return totals[1:] - totals[self.owner.searchsorted(self.owner)]

    def _codes(self, target: Target) -> Ints:
        classes = self.records.labels(target).classes.astype(np.int32)
        codes = np.full((len(self.owner), classes.shape[1] + 1), -1, dtype=np.int32)
        np.copyto(codes[:, :-1], classes[self.owner], where=self.counts(target) > 0)
        return codes

    def _changes(self, target: Target) -> Changes:
        records, labels = self.records, self.records.labels(target).of_row
        parts = [(np.arange(len(records)), labels, np.ones_like(labels), self._first_set)]
        if target == "duration":  # a running encounter has the band of its length so far
            rows, sets, so_far = self._running
            band, one = BAND_EDGES_S.searchsorted(so_far, "right"), np.ones_like(rows)
            parts += [(rows, labels[rows], -one, sets), (rows, band, one, sets)]
            parts += [(rows, labels[rows], one, sets + 1), (rows, band, -one, sets + 1)]
        rows, labels, signs, sets = map(np.concatenate, zip(*parts, strict=True))
        order = np.flatnonzero(np.append(self.owner, -1)[sets] == records.owner[rows])
        order = order[np.argsort(sets[order], kind="stable")]
        bounds = sets[order].searchsorted(np.arange(len(self.owner) + 1))
        first = bounds[self.owner.searchsorted(self.owner)]
        return Changes(rows[order], labels[order], signs[order], first, bounds[:-1], bounds[1:])


@dataclass(frozen=True, eq=False)
class Queries:
    """The distinct starts that were asked about, in order of history and time.

    A day is one history's date, and is answered from one training set.
    """

    training: TrainingSets
    date_of_day: Ints
    set_of_day: Ints
    wall: Floats
    day: Ints
    answering: Ints  # for each question as it was asked, its query

    @classmethod
    def of(
        cls, records: Records, owner: Ints, wall: Floats, *, day_ahead: bool = False
    ) -> "Queries":
        """Answered from the whole history or, `day_ahead`, from its earlier days."""
        pairs, answering = np.unique(owner + 1j * wall, return_inverse=True)  # sorts by both
        owner, wall, date = pairs.real.astype(np.int64), pairs.imag.copy(), date_of(pairs.imag)
        _, opens, day = np.unique(keyed(owner, date), True, True)
        owner, date = owner[opens], date[opens]
        cutoff = date if day_ahead else np.full(len(date), NO_CUTOFF)
        _, first, set_of_day = np.unique(keyed(owner, cutoff), True, True)
        training = TrainingSets(records, owner[first], cutoff[first])
        return cls(training, date, set_of_day, wall, day, answering)

    def merged(self, part_of_set: Ints) -> "Queries":
        """One query for all those of a training set that have the same value."""
        _, rows, same = np.unique(keyed(self.split, part_of_set), True, True)
        return replace(self.take(rows), answering=same[self.answering])

    def take(self, rows: Ints) -> "Queries":
        """Some of the queries, each a question of its own. Days and sets keep their numbers."""
        answering = np.arange(len(rows))
        return replace(self, wall=self.wall[rows], day=self.day[rows], answering=answering)

    @cached_property
    def split(self) -> Ints:
        """Each query's training set."""
        return self.set_of_day[self.day]

    @cached_property
    def owner_of_day(self) -> Ints:
        return self.training.owner[self.set_of_day]

    @cached_property
    def time_of_day(self) -> Floats:
        return self.wall - DAY_S * self.date_of_day[self.day]

    @cached_property
    def earlier(self) -> Ints:
        """(days, steps): how many of all the queries come before each multiple of `LOOKUP_S`."""
        steps = DAY_S // LOOKUP_S + 1
        cell = self.day * steps + (self.time_of_day / LOOKUP_S).astype(np.int64) + 1
        counts = np.bincount(cell, minlength=len(self.date_of_day) * steps)
        return counts.cumsum().reshape(-1, steps)


class Calendar:
    """How the dates of the records relate to the days asked about: (days asked, dates) tables.

    Attributes:
        age: days apart, or infinity for a date that the day's training set does not know.
    """

    def __init__(self, queries: Queries, dates: Ints) -> None:
        records, owner = queries.training.records, queries.owner_of_day
        self._first = dates.min()
        occurs = np.bincount(dates - self._first) > 0
        self._column, self.dates = occurs.cumsum() - 1, np.flatnonzero(occurs) + self._first
        today, cutoff = queries.date_of_day, queries.training.cutoff[queries.set_of_day]
        then = records.days_passed(np.arange(owner[-1] + 1)[:, None], self.dates)[owner]
        apart = np.abs(records.days_passed(owner, today)[:, None] - then)
        self.age = np.where(self.dates < cutoff[:, None], apart, np.inf)
        self.is_other_day = self.dates != today[:, None]
        self.same_weekday = self.dates % 7 == today[:, None] % 7
        weekend = is_weekend(today, records.index)[:, None]
        self.same_kind = is_weekend(self.dates, records.index) == weekend

    def column(self, dates: Ints) -> Ints:
        return self._column.view(np.uint64)[dates - self._first]

    def decay(self, days: float) -> Floats:
        """Weights that fall by e in so many days."""
        return np.exp(self.age / -days)
