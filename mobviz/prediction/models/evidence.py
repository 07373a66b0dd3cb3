"""The weighted counts of the past from which the default predictor works out its odds."""

import numpy as np

from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.tables import Bools, Floats, Ints, ranges
from mobviz.prediction.models.base import ALL, Scorer, in_blocks
from mobviz.prediction.models.circular_kernel import Groups, Moments
from mobviz.prediction.queries import Calendar, Queries
from mobviz.prediction.records import Labels, arrivals_of, date_of, keyed
from mobviz.runtime.kernels import kernel

CLOSEST = 30  # the contacts for whom the time of day counts
# Such a contact's own routine counts too, past this many recent encounters or this share of all.
REGULAR_COUNT, REGULAR_SHARE = 3.0, 0.025

_MEMORY_DAYS, _HABIT_DAYS, _LATELY_DAYS, _YESTERDAY_DAYS = 40.0, 13.0, 4.0, 1.2
_PRESENCE_STEP_S = 1_800


class Evidence:
    """Counts for the days of some queries, each from what its training set knows.

    Attributes:
        closest: (days, up to CLOSEST) the contacts met most, favouring recent days.
        routine: (days, dates of the calendar) weights that favour recent and similar days.
    """

    def __init__(self, queries: Queries) -> None:
        self.queries, self.records = queries, queries.training.records
        records, self._owner = self.records, queries.owner_of_day
        self._own_days = Calendar(queries, records.day.values)
        met = self._tally(self._own_days.decay(_MEMORY_DAYS), records.contact.of_row)
        met *= 1 - 1e-10 * np.arange(met.shape[1])  # of equals, the first wins
        self.closest = np.argpartition(met, -min(CLOSEST, met.shape[1]))[:, -CLOSEST:]
        self._met = np.take_along_axis(met, self.closest, axis=1)
        least = np.minimum(REGULAR_COUNT, REGULAR_SHARE * met.sum(axis=1, keepdims=True))
        self._their_wall, self._their_place, self._theirs = self._arrivals(self._met > least)

        # Spans run past midnight.
        dates = records.day.values, records.day.values + 1, date_of(self._their_wall)
        self.calendar = calendar = Calendar(queries, np.concatenate(dates))
        likeness = self._weekday_likeness()[:, calendar.dates % 7]
        alike = calendar.same_weekday + 1.5 * likeness + 0.5 * calendar.same_kind + 0.02
        self.routine = calendar.decay(_MEMORY_DAYS) * alike

    def for_places(self) -> list[Floats]:
        """(queries, places) counts, in the order of `auto.FACTORS`."""
        records, calendar, (span, first, length) = self.records, self.calendar, self.records.spans
        nothing = np.zeros((len(self._owner), records.place.width))

        def own(rows: Ints, moments: Moments) -> Floats:
            groups, places = self._known(rows), records.place.of_row[rows]
            return moments.sums(self.queries, self.routine, groups, places, nothing)(ALL)

        def theirs(day_weight: Floats) -> Floats:
            # Their records of the day itself would hold the very encounter that is asked for.
            weight = day_weight * calendar.is_other_day
            return arrive.sums(self.queries, weight, self._theirs, self._their_place, nothing)(ALL)

        # A crowd counts for more than one other individual, but not in proportion.
        _, crowd, size = np.unique(keyed(span, records.day.values), False, True, True)
        began = Moments.of(records.wall, calendar, 480, 1 / np.sqrt(size[crowd]))
        steps = (np.minimum(length, DAY_S - 1) / _PRESENCE_STEP_S).astype(np.int64) + 1
        stayed = first.repeat(steps)
        present = records.wall[stayed] + _PRESENCE_STEP_S * ranges(0 * steps, steps)
        arrive = Moments.of(self._their_wall, calendar, 420)
        return [
            own(np.arange(len(records)), began),
            own(stayed, Moments.of(present, calendar, 3_000)),
            self.count_spans(records.place.of_row[first], _HABIT_DAYS)[self.queries.day],
            theirs(calendar.decay(_LATELY_DAYS)),
            theirs(calendar.decay(_MEMORY_DAYS) * calendar.same_weekday),
        ]

    def met_there_lately(self, queries: Queries, where: Floats, floor: float) -> Scorer:
        """1 + count / floor, where the count is a contact's share of the encounters at a place,
        averaged over the places by their chances, `where`."""
        records, places = self.records, where.shape[1]
        recent = self._own_days.decay(_HABIT_DAYS) + 2 * self._own_days.decay(_YESTERDAY_DAYS)
        cell = Labels.of(records.contact.of_row * places + records.place.of_row, records.owner)
        met, at_place = self._tally(recent, cell.of_row), self._tally(recent, records.place.of_row)
        scale = where / (floor * (at_place[queries.day] + 0.1))
        contact, place = np.divmod(cell.classes.view(np.uint64), places)
        cells = contact, place, np.count_nonzero(cell.classes >= 0, axis=1), self._owner, met

        def score(rows: slice) -> Floats:
            counts = np.ones((len(scale[rows]), records.contact.width))
            _add_cells(cells, queries.day[rows], scale[rows], counts)
            return counts

        return score

    def for_closest(self, queries: Queries, where: Floats) -> list[Floats]:
        """(queries, closest) shares of a place's counts at that time, averaged likewise."""
        records, calendar, width = self.records, self.calendar, self.closest.shape[1]
        nothing = np.zeros((len(self._owner), where.shape[1] * width))

        def shares(moments: Moments, day_weight: Floats, groups: Groups, place: Ints) -> Floats:
            groups, blocks = groups._replace(stride=1), []
            by_place = moments.sums(queries, day_weight, groups, width * place, nothing)
            for rows in in_blocks(len(where), nothing.shape[1]):
                sums = by_place(rows).reshape(-1, where.shape[1], width)
                scale = where[rows] / (np.einsum("qpc->qp", sums) + 0.1)
                blocks.append((scale[:, None] @ sums)[:, 0])
            return np.concatenate(blocks)

        order = np.lexsort((records.contact.of_row, records.owner))
        ours = self._of_closest(self._met > 0, records.owner, records.contact.of_row)
        met = Moments.of(records.wall[order], calendar, 900)
        arrive = Moments.of(self._their_wall, calendar, 3_600)
        return [
            shares(met, self.routine, ours, records.place.of_row[order]),
            shares(arrive, self.routine * calendar.is_other_day, self._theirs, self._their_place),
        ]

    def count_spans(self, labels: Ints, memory_days: float | None = None) -> Floats:
        """(days, classes): a crowd makes many records of one occasion, but one span."""
        days = self._own_days
        weight = days.decay(memory_days) if memory_days else np.ones(days.age.shape)
        return self._tally(weight, labels, self.records.spans[1])

    def _tally(self, day_weight: Floats, labels: Ints, rows: Ints | None = None) -> Floats:
        """(days, classes) sums of the weights of the known records, or of those among `rows`."""
        rows = np.arange(len(self.records)) if rows is None else rows
        column = self._own_days.column(self.records.day.values[rows])
        indices = tuple(each.view(np.uint64) for each in (*self._known(rows)[:2], column, labels))
        sums = np.zeros((len(day_weight), labels.max() + 1))
        _add_weights(indices, day_weight, sums)
        return sums

    def _known(self, rows: Ints) -> Groups:
        """The part of these rising rows of the records that each day knows."""
        first = self.records.bounds[self._owner, None]
        stop = first + self.queries.training.sizes[self.queries.set_of_day, None]
        return Groups(rows.searchsorted(first), rows.searchsorted(stop))

    def _of_closest(
        self, counted: Bools, owner: Ints, contact: Ints, sizes: Ints | None = None
    ) -> Groups:
        """The rows of each day's `counted` closest, once sorted by history and contact."""
        histories, width = self.records.contact.classes.shape
        counts = np.bincount(owner * width + contact, sizes, histories * width).astype(np.int64)
        wanted = self._owner[:, None] * width + self.closest
        stop = counts.cumsum()[wanted]
        return Groups(stop - counts[wanted] * counted, stop)

    def _arrivals(self, is_regular: Bools) -> tuple[Floats, Ints, Groups]:
        """When the regulars among the closest arrived at the history's places, and at which."""
        records = self.records
        wanted = np.zeros(records.contact.classes.shape, dtype=bool)
        wanted[self._owner[np.nonzero(is_regular)[0]], self.closest[is_regular]] = True
        owner, contact = np.nonzero(wanted)
        each = arrivals_of(records.index, records.zone, records.contact.classes[wanted].tolist())
        wall, code = np.concatenate([np.empty((0, 2)), *each]).T
        sizes = np.fromiter(map(len, each), np.int64)

        # A place's code leads to its position in the batch, and that to its label in a history.
        codes = np.unique(records.place.classes)
        position = np.full(len(records.index.places.categories) + 1, len(codes))
        position[codes] = np.arange(len(codes))
        label = np.full((len(wanted), len(codes) + 1), -1, dtype=np.int32)
        label[records.owner, position[records.place.values]] = records.place.of_row
        place = label.take((owner * label.shape[1]).repeat(sizes) + position[code.astype(np.int64)])
        kept = np.flatnonzero(place >= 0)
        sizes = np.diff(kept.searchsorted(sizes.cumsum()), prepend=0)
        groups = self._of_closest(is_regular, owner, contact, sizes)
        return wall[kept], place[kept].astype(np.int64), groups

    def _weekday_likeness(self) -> Floats:
        """(days, date % 7) squared cosines between weekdays' profiles of place by hour."""
        records, first = self.records, self.records.spans[1]
        hour = np.floor(records.wall[first] / HOUR_S).astype(np.int64) % 24
        cell = Labels.of(24 * records.place.of_row[first] + hour, records.owner[first])
        profiles = self.count_spans(7 * cell.of_row + records.day.values[first] % 7)
        profiles = np.pad(profiles, [(0, 0), (0, -profiles.shape[1] % 7)])
        profiles = profiles.reshape(len(profiles), -1, 7)
        products = profiles.transpose(0, 2, 1) @ profiles
        today = np.arange(len(profiles)), self.queries.date_of_day % 7
        sizes = products.diagonal(0, 1, 2) + 1e-9
        return products[today] ** 2 / (sizes * sizes[today][:, None])


@kernel
def _add_weights(indices: tuple, day_weight: Floats, sums: Floats) -> None:
    first, stop, column, labels = indices
    for day in range(len(sums)):
        for row in range(first[day, 0], stop[day, 0]):
            sums[day, labels[row]] += day_weight[day, column[row]]


@kernel
def _add_cells(cells: tuple, days: Ints, scale: Floats, sums: Floats) -> None:
    """A cell is a contact at a place. Few of all such pairs occur, so only those are listed."""
    contact, place, sizes, owners, met = cells
    for query in range(len(days)):
        day = days[query]
        owner = owners[day]
        for cell in range(sizes[owner]):
            sums[query, contact[owner, cell]] += met[day, cell] * scale[query, place[owner, cell]]
