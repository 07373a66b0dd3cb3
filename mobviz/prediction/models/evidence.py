"""The weighted counts of the past from which the default predictor works out its odds."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.prediction.models.circular_kernel import CircularKernel
from mobviz.prediction.records import Labels, Queries, is_weekend, spans_of

CLOSEST = 30  # the contacts whose own routines count as evidence

_MEMORY_DAYS, _HABIT_DAYS, _LATELY_DAYS, _YESTERDAY_DAYS = 40.0, 13.0, 4.0, 1.2
_PRESENCE_STEP_S = 1_800
_LEFT_OUT = -(2**40)  # added to a label, it makes it negative


@dataclass(frozen=True, eq=False)
class _Spans:
    """Stretches that the person or their closest contacts spent in company."""

    wall: Floats
    length: Floats
    place: Ints  # positions among the person's own places

    def presence(self) -> tuple[Floats, Ints]:
        """Evenly spaced moments through each span's first 24 hours, and the span of each."""
        counts = (np.minimum(self.length, DAY_S - 1) / _PRESENCE_STEP_S).astype(np.int64) + 1
        span = np.arange(len(counts)).repeat(counts)
        return self.wall[span] + _PRESENCE_STEP_S * ranges(0 * counts, counts), span


class Evidence:
    """Counts for a batch of queries, each from the days that its training set knows.

    Tables have a row for each day asked about. Those of weights have a column for each past day.
    """

    def __init__(self, queries: Queries) -> None:
        self.queries, self._records = queries, queries.training.records
        records, today = self._records, queries.day.classes
        _, first, length = records.spans
        self._own = _Spans(records.wall[first], length, records.place.of_row[first])
        self._cutoffs = queries.training.cutoffs[queries.split[queries.day.bounds[:-1]], None]
        self._is_closest = self._choose_closest()
        self._theirs, self._whose = self._spans_of_closest()

        begun = Labels.of(np.concatenate([records.wall, self._theirs.wall]) / DAY_S).classes
        days = Labels.of(np.concatenate([begun, begun + 1])).classes  # spans run past midnight
        self._first_day, self._column = days[0], np.empty(days[-1] - days[0] + 1, dtype=np.int64)
        self._column[days - days[0]] = np.arange(len(days))
        self._age = np.where(days < self._cutoffs, records.age(today, days), np.inf)
        # The contacts' records of the day itself would hold the very encounter that is asked for.
        self._is_other_day = days != today[:, None]
        self._same_weekday = days % 7 == today[:, None] % 7
        same_kind = is_weekend(days, records.index) == is_weekend(today, records.index)[:, None]
        alike = self._same_weekday + 1.5 * self._weekday_likeness()[:, days % 7] + 0.5 * same_kind
        self._memory, self._habit, self._lately = (
            np.exp(self._age / -span) for span in (_MEMORY_DAYS, _HABIT_DAYS, _LATELY_DAYS)
        )
        self.routine = self._memory * (alike + 0.02)
        self.record_days = self._column[records.day.classes - days[0]]

    def for_places(self) -> list[Floats]:
        """(queries, places) counts, in the order of `auto.FACTORS`."""
        records, own, theirs = self._records, self._own, self._theirs
        nothing = np.zeros((1, len(records.place.classes)))

        def sums(kernel: CircularKernel, day_weight: Floats, place: Ints) -> Floats:
            return kernel.sums(self.queries, day_weight, np.atleast_2d(place), nothing)

        # A crowd counts for more than one other person, but not in proportion.
        crowd = Labels.of(records.spans[0] * len(records.day.classes) + records.day.of_row)
        began = self._kernel(records.wall, 480, crowd.counts[crowd.of_row] ** -0.5)
        (moments, span), arrivals = own.presence(), self._kernel(theirs.wall, 420)
        their_place = (_LEFT_OUT * ~self._is_closest).take(self._whose, axis=1) + theirs.place
        return [
            sums(began, self.routine, records.place.of_row),
            sums(self._kernel(moments, 3_000), self.routine, own.place[span]),
            sums(self._kernel(own.wall, 2_400), self._lately, own.place),
            sums(self._kernel(own.wall, 30_000), self._habit, own.place),
            sums(arrivals, self._lately * self._is_other_day, their_place),
            sums(arrivals, self._memory * self._same_weekday * self._is_other_day, their_place),
        ]

    def for_contacts(self, queries: Queries, where: Floats) -> tuple[list[Floats], Ints]:
        """Counts for some of the queries, averaged over the places by their chances, `where`.

        The first two are (queries, contacts). The others are (queries, closest contacts), and the
        array returned with them gives those contacts' positions.
        """
        records, theirs = self._records, self._theirs
        today = self.queries.day.classes.searchsorted(queries.day.classes)
        is_closest, places = self._is_closest[today], where.shape[1]
        width = min(CLOSEST, is_closest.shape[1])
        rank = np.where(is_closest, is_closest.cumsum(axis=1) - 1, _LEFT_OUT)

        def sums(
            kernel: CircularKernel, day_weight: Floats, whose: Ints, place: Ints, *, share: bool
        ) -> Floats:
            labels = rank.take(whose, axis=1) + width * place
            counts = kernel.sums(queries, day_weight[today], labels, np.zeros((1, places * width)))
            counts = counts.reshape(len(where), places, width)
            scale = where / (counts @ np.ones(width) + 0.1) if share else where
            return (scale[:, None] @ counts)[:, 0]

        (moments, span), whose = theirs.presence(), self._whose
        met, there = self._kernel(records.wall, 2_400), self._kernel(moments, 1_200)
        arrivals, other_day = self._kernel(theirs.wall, 3_600), self._is_other_day
        yesterday = np.exp(self._age[today] / -_YESTERDAY_DAYS)[:, self.record_days] @ self._met
        counts = [
            self._met_there_lately(queries, self._habit[today][:, self.record_days], where),
            yesterday[queries.day.of_row],
            sums(met, self.routine, records.contact.of_row, records.place.of_row, share=True),
            sums(there, self.routine * other_day, whose[span], theirs.place[span], share=False),
            sums(arrivals, self._lately * other_day, whose, theirs.place, share=True),
        ]
        closest = np.argsort(~is_closest, axis=1, kind="stable")[:, :width]
        return counts, closest[queries.day.of_row]

    def _kernel(self, wall: Floats, width_s: float, weight: Floats | float = 1.0) -> CircularKernel:
        day = (wall / DAY_S).astype(np.int64)
        return CircularKernel(wall, self._column[day - self._first_day], width_s, weight)

    @cached_property
    def _met(self) -> Floats:
        """(days of the records, contacts) encounters."""
        return _crosstab(self._records.day, self._records.contact)

    def _choose_closest(self) -> np.ndarray:
        """(days asked, contacts): whether each is among those met most, favouring recent days."""
        days = self._records.day.classes
        recent = np.exp(self._records.age(self.queries.day.classes, days) / -_MEMORY_DAYS)
        met = (recent * (days < self._cutoffs)) @ self._met
        if met.shape[1] <= CLOSEST:
            return met > 0
        met *= 1 - 1e-10 * np.arange(met.shape[1])  # of equals, the first wins
        return met > np.partition(met, -CLOSEST - 1, axis=1)[:, -CLOSEST - 1, None]

    def _spans_of_closest(self) -> tuple[_Spans, Ints]:
        """Their spans at the person's places, and each span's position among the contacts."""
        records, contacts = self._records, self._is_closest.any(axis=0).nonzero()[0]
        each = spans_of(records.index, records.zone, records.contact.classes[contacts].tolist())
        rows, whose = np.concatenate(each), contacts.repeat([len(spans) for spans in each])
        position = np.full(len(records.index.places.categories), -1)
        position[records.place.classes] = np.arange(len(records.place.classes))
        place = position[rows[:, 2].astype(np.int64)]
        kept = (place >= 0).nonzero()[0]
        return _Spans(rows[kept, 0], rows[kept, 1], place[kept]), whose[kept]

    def _weekday_likeness(self) -> Floats:
        """(days asked, day % 7) squared cosines between weekdays' profiles of place by hour."""
        own, today = self._own, self.queries.day.classes
        day, cell = Labels.of(own.wall / DAY_S), Labels.of(24 * own.place + own.wall / HOUR_S % 24)
        counted = (day.classes < self._cutoffs)[:, None] & (
            day.classes % 7 == np.arange(7)[:, None]
        )
        profiles = counted.reshape(-1, len(day.classes)) @ _crosstab(day, cell)
        profiles = profiles.reshape(len(today), 7, -1)
        products = profiles @ profiles.transpose(0, 2, 1)
        sizes, asked = products.diagonal(0, 1, 2) + 1e-9, (np.arange(len(today)), today % 7)
        return products[asked] ** 2 / (sizes * sizes[asked][:, None])

    def _met_there_lately(self, queries: Queries, day_weight: Floats, where: Floats) -> Floats:
        """(queries, contacts): each one's share of the encounters at a place, at any time."""
        records, contacts = self._records, len(self._records.contact.classes)
        cell = Labels.of(records.place.of_row * contacts + records.contact.of_row)
        at_place = day_weight @ _crosstab(records.day, records.place) + 0.1
        shares = day_weight @ _crosstab(records.day, cell) / at_place[:, cell.classes // contacts]
        table, counts = np.zeros(where.shape[1] * contacts), np.empty((len(where), contacts))
        for share, (first, stop) in zip(shares, pairwise(queries.day.bounds.tolist()), strict=True):
            table[cell.classes] = share
            np.dot(where[first:stop], table.reshape(-1, contacts), out=counts[first:stop])
        return counts


def _crosstab(rows: Labels, columns: Labels) -> Floats:
    shape = len(rows.classes), len(columns.classes)
    cells = rows.of_row * shape[1] + columns.of_row
    return np.bincount(cells, np.ones(len(cells)), shape[0] * shape[1]).reshape(shape)
