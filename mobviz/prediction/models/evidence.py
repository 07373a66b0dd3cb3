"""The weighted counts of the past from which the default predictor works out its odds."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import Floats, Ints, ranges
from mobviz.prediction.models.circular_kernel import CircularKernel
from mobviz.prediction.records import Labels, Queries, arrivals_of, is_weekend

CLOSEST = 30  # the contacts whose own routines count as evidence

_MEMORY_DAYS, _HABIT_DAYS, _LATELY_DAYS, _YESTERDAY_DAYS = 40.0, 13.0, 4.0, 1.2
_PRESENCE_STEP_S = 1_800


@dataclass(frozen=True, eq=False)
class _Spans:
    """Stretches that the person or their closest contacts spent in company."""

    wall: Floats
    place: Ints  # positions among the person's own places
    length: Floats | float = 0.0
    bounds: Ints | None = None  # of each contact's rows

    def presence(self) -> "_Spans":
        """Evenly spaced moments through each span's first 24 hours."""
        counts = (np.minimum(self.length, DAY_S - 1) / _PRESENCE_STEP_S).astype(np.int64) + 1
        steps = _PRESENCE_STEP_S * ranges(0 * counts, counts)
        return _Spans(self.wall.repeat(counts) + steps, self.place.repeat(counts))


class Evidence:
    """Counts for a batch of queries, each from the days that its training set knows.

    Tables have a row for each day asked about. Those of weights have a column for each past day.
    """

    def __init__(self, queries: Queries) -> None:
        self.queries, self._records = queries, queries.training.records
        records, today = self._records, queries.day.classes
        _, first, length = records.spans
        self._own = _Spans(records.wall[first], records.place.of_row[first], length)
        self._cutoffs = queries.training.cutoffs[queries.split[queries.day.bounds[:-1]], None]
        self._is_closest = self._choose_closest()
        self._ever_closest = np.flatnonzero(self._is_closest.any(axis=0))
        self._theirs = self._arrivals_of_closest()

        wall = np.concatenate([records.wall, self._theirs.wall])
        begun = Labels.of(np.floor(wall / DAY_S)).classes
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
        self.record_days = days.searchsorted(records.day.classes)

    def for_places(self) -> list[Floats]:
        """(queries, places) counts, in the order of `auto.FACTORS`."""
        records, own, theirs = self._records, self._own, self._theirs
        nothing = np.zeros((1, len(records.place.classes)))

        def sums(kernel: CircularKernel, weight: Floats, place: Ints, *shift: Ints) -> Floats:
            return kernel.sums(self.queries, weight, place[None], nothing, *shift)

        # A crowd counts for more than one other individual, but not in proportion.
        crowd = Labels.of(records.spans[0] * len(records.day.classes) + records.day.of_row)
        began = self._kernel(
            records.wall, 480, 1 / np.sqrt(crowd.counts[crowd.of_row], dtype=float)
        )
        present, arrivals = own.presence(), self._kernel(theirs.wall, 420, bounds=theirs.bounds)
        shift = self._is_closest.take(self._ever_closest, axis=1) - 1
        timetable = self._memory * (self._same_weekday & self._is_other_day)
        return [
            sums(began, self.routine, records.place.of_row),
            sums(self._kernel(present.wall, 3_000), self.routine, present.place),
            sums(self._kernel(own.wall, 2_400), self._lately, own.place),
            sums(self._kernel(own.wall, 30_000), self._habit, own.place),
            sums(arrivals, self._lately * self._is_other_day, theirs.place, shift),
            sums(arrivals, timetable, theirs.place, shift),
        ]

    def for_contacts(self, queries: Queries, where: Floats) -> tuple[list[Floats], Ints]:
        """Counts for some of the queries, averaged over the places by their chances, `where`.

        The first is (queries, contacts). The others are (queries, closest contacts), and the array
        returned with them gives those contacts' positions.
        """
        records, theirs = self._records, self._theirs
        today = self.queries.day.classes.searchsorted(queries.day.classes)
        is_closest, places = self._is_closest[today], where.shape[1]
        width = min(CLOSEST, is_closest.shape[1])
        rank, nothing = is_closest.cumsum(axis=1) * is_closest - 1, np.zeros((1, places * width))

        def by_place(spans: _Spans, width_s: float, day_weight: Floats, shift: Ints) -> Floats:
            kernel = self._kernel(spans.wall, width_s, bounds=spans.bounds)
            sums = kernel.sums(
                queries, day_weight[today], width * spans.place[None], nothing, shift
            )
            return sums.reshape(-1, places, width)

        order = np.argsort(records.contact.of_row, kind="stable")
        by_contact = _Spans(
            records.wall[order], records.place.of_row[order], 0, records.contact.bounds
        )
        met = by_place(by_contact, 2_400, self.routine, rank)
        shift = rank.take(self._ever_closest, axis=1)
        arrive = by_place(theirs, 3_600, self.routine * self._is_other_day, shift)
        recent = self._habit + 2 * np.exp(self._age / -_YESTERDAY_DAYS)
        counts = [
            self._met_there_lately(queries, recent[today].take(self.record_days, axis=1), where),
            _averaged(met, where, as_shares=True),
            _averaged(by_place(by_contact, 180, self.routine, rank), where, as_shares=False),
            _averaged(arrive, where, as_shares=True),
        ]
        closest = np.argsort(~is_closest, axis=1, kind="stable")[:, :width]
        return counts, closest[queries.day.of_row]

    def _kernel(
        self, wall: Floats, width_s: float, weight: Floats | float = 1.0, bounds: Ints | None = None
    ) -> CircularKernel:
        day = np.floor(wall / DAY_S)
        column = self._column[day.astype(np.int64) - self._first_day]
        return CircularKernel(wall - DAY_S * day, column, width_s, weight, bounds)

    def _choose_closest(self) -> np.ndarray:
        """(days asked, contacts): whether each is among those met most, favouring recent days."""
        records, days = self._records, self._records.day.classes
        recent = np.exp(records.age(self.queries.day.classes, days) / -_MEMORY_DAYS)
        met = (recent * (days < self._cutoffs)) @ _crosstab(records.day, records.contact)
        if met.shape[1] <= CLOSEST:
            return met > 0
        met *= 1 - 1e-10 * np.arange(met.shape[1])  # of equals, the first wins
        return met > np.partition(met, -CLOSEST - 1, axis=1)[:, -CLOSEST - 1, None]

    def _arrivals_of_closest(self) -> _Spans:
        """At the person's places, for each contact who is ever among the closest."""
        records, codes = self._records, self._records.contact.classes[self._ever_closest]
        each = arrivals_of(records.index, records.zone, codes.tolist())
        rows, bounds = np.concatenate(each), np.array([0, *accumulate(map(len, each))])
        position = np.full(len(records.index.places.categories), -1)
        position[records.place.classes] = np.arange(len(records.place.classes))
        place = position[rows[:, 1].astype(np.int64)]
        kept = ((place >= 0) & (rows[:, 0] < DAY_S * self._cutoffs[-1])).nonzero()[0]
        return _Spans(rows[:, 0][kept], place[kept], bounds=kept.searchsorted(bounds))

    def _weekday_likeness(self) -> Floats:
        """(days asked, day % 7) squared cosines between weekdays' profiles of place by hour."""
        own, today = self._own, self.queries.day.classes
        day = Labels.of(np.floor(own.wall / DAY_S))
        cell = Labels.of(24 * own.place + (own.wall / HOUR_S).astype(np.int64) % 24)
        on_weekday = day.classes % 7 == np.arange(7)[:, None]
        counted = (day.classes < self._cutoffs)[:, None] & on_weekday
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


def _averaged(counts: Floats, where: Floats, *, as_shares: bool) -> Floats:
    """(queries, places, contacts) counts, or shares of each place's, averaged over the places."""
    scale = where / (np.einsum("qpc->qp", counts) + 0.1) if as_shares else where
    return (scale[:, None] @ counts)[:, 0]


def _crosstab(rows: Labels, columns: Labels) -> Floats:
    shape = len(rows.classes), len(columns.classes)
    cells = rows.of_row * shape[1] + columns.of_row
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)
