"""Find the visits that overlap at one place, and count them without listing them."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from mobviz.core.tables import MICROSECOND, Ints, stable_order
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import core_count, thread_map

Columns = tuple[np.ndarray, np.ndarray, np.ndarray, Ints, Ints]
"""user_a, user_b, place (codes), start, end (microseconds)."""

_ROWS_PER_TASK = 200_000


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    a, b, place, start, end = (column[rows] for column in columns)
    return a, b, place, start, end


@dataclass(frozen=True, eq=False)
class Overlaps:
    """Visits, sorted by place and start.

    Each encounter begins when the later of its two visits does, so it is found once from the
    `arriving` side and once from the `present` side. Two visits overlap by more than `slack` if
    each begins over `slack` before the other ends, so a least length costs nothing to count.
    """

    user: np.ndarray
    place: np.ndarray
    start: Ints
    end: Ints
    present: Ints  # how many earlier visits still run when this one starts
    arriving: Ints  # how many of the next visits start during this one
    outlasted_by: Ints  # the nearest earlier visit that ends later
    in_time_order: Ints
    slack: int  # microseconds

    @classmethod
    def of(
        cls, user: np.ndarray, place: np.ndarray, start: Ints, end: Ints, shortest: timedelta
    ) -> "Overlaps":
        """Visits must have a length, of `shortest` or more. One user's at a place are disjoint."""
        slack = max(shortest // MICROSECOND - 1, 0)
        by_time = np.argsort(start)
        bounds = np.concatenate([[0], np.cumsum(np.bincount(place))])
        by_place, in_time_order = stable_order(place[by_time]), np.empty_like(by_time)
        order, in_time_order[by_place] = by_time[by_place], np.arange(len(by_time))
        user, place, start, end = thread_map(lambda a: a[order], (user, place, start, end))
        present, arriving, outlasted_by = np.zeros((3, len(order)), dtype=np.int64)

        def link(places: Ints) -> None:
            _link(start, end, slack, bounds, places, present, arriving, outlasted_by)

        thread_map(link, np.array_split(np.arange(len(bounds) - 1), 4 * core_count()))
        return cls(user, place, start, end, present, arriving, outlasted_by, in_time_order, slack)

    def all_pairs(self) -> Columns:
        """Every encounter, in order of start."""
        return self.met_on_arrival(self.in_time_order)

    def pairs_of(self, visits: Ints) -> tuple[Columns, Ints]:
        """The encounters of these visits, each visit's in order of start, and whose they are."""
        counts = self.present[visits] + self.arriving[visits]
        return self._first_of(visits, counts), np.repeat(visits, counts)

    def met_on_arrival(self, visits: Ints) -> Columns:
        """The encounters that begin with these visits."""
        return self._first_of(visits, self.present[visits])

    def _first_of(self, visits: Ints, counts: Ints) -> Columns:
        offsets = np.concatenate([[0], np.cumsum(counts)])
        # Users are written as int32 whatever their number, so the kernel is compiled once.
        a, b = np.empty((2, offsets[-1]), np.int32)
        start, end = np.empty((2, offsets[-1]), np.int64)
        source = self.user, self.start, self.end, self.present, self.outlasted_by

        def fill(first: int) -> None:
            part = slice(first, first + _ROWS_PER_TASK + 1)
            _fill(source, self.slack, visits[part], offsets[part], (a, b, start, end))

        thread_map(fill, range(0, len(visits), _ROWS_PER_TASK))
        return a, b, np.repeat(self.place[visits], counts), start, end


@kernel
def _link(
    start: Ints,
    end: Ints,
    slack: int,
    bounds: Ints,
    places: Ints,
    present: Ints,
    arriving: Ints,
    outlasted_by: Ints,
) -> None:
    for place in places:
        first, stop = bounds[place], bounds[place + 1]
        running = 0
        for visit in range(first, stop):
            # Gallop, then bisect, to the first visit that starts once this one is over.
            low, reach, over = visit + 1, 8, end[visit] - slack
            while low + reach < stop and start[low + reach] < over:
                low, reach = low + reach, 2 * reach
            high = min(low + reach, stop)
            while low < high:
                middle = (low + high) // 2
                if start[middle] < over:
                    low = middle + 1
                else:
                    high = middle
            arriving[visit] = low - visit - 1

            # Until its turn comes, an entry of `present` holds the departures just before it.
            running -= present[visit]
            present[visit] = running
            running += 1
            if low < stop:
                present[low] += 1

            earlier = visit - 1
            while earlier >= first and end[earlier] <= end[visit]:
                earlier = outlasted_by[earlier]
            outlasted_by[visit] = earlier


@kernel
def _fill(
    source: tuple[np.ndarray, Ints, Ints, Ints, Ints],
    slack: int,
    visits: Ints,
    offsets: Ints,
    out: tuple[np.ndarray, np.ndarray, Ints, Ints],
) -> None:
    user, start, end, present, outlasted_by = source
    user_a, user_b, met_from, met_until = out
    for k in range(len(offsets) - 1):
        visit = visits[k]
        who, arrival, departure = user[visit], start[visit], end[visit]
        earlier, guests_from = visit, offsets[k] + present[visit]
        for row in range(offsets[k], offsets[k + 1]):
            if row < guests_from:
                earlier -= 1
                while end[earlier] - slack <= arrival:
                    earlier = outlasted_by[earlier]
                other, since = earlier, arrival
            else:
                other = visit + 1 + row - guests_from
                since = start[other]
            whom = user[other]
            user_a[row], user_b[row] = min(who, whom), max(who, whom)
            met_from[row], met_until[row] = since, min(departure, end[other])
