"""One person's visits and fixes in a period, as arrays."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, codes, ranges, rows_by_id, to_seconds
from mobviz.individual.movement import Movement, between_visits, of_fixes


@dataclass(frozen=True, eq=False)
class Record:
    """Visits are cut at the period's limits. Times are seconds since 1970 UTC."""

    user: str
    zone: str
    place: Ints  # positions in `place_ids`
    place_ids: pd.Index
    start: Floats
    end: Floats
    movement: Movement | None
    has_stays: bool  # the visits come from the fixes, which also show the time between them

    @cached_property
    def on_the_clock(self) -> tuple[Floats, Floats]:
        """The start and end of each visit in local time."""
        return self._local(self.start, self.end)

    @cached_property
    def observed(self) -> tuple[Floats, Floats]:
        """The spans, in local time, in which the person's whereabouts are known."""
        if self.has_stays and self.movement:
            return self._local(*self.movement.unbroken_spans)
        return self.on_the_clock

    def _local(self, start: Floats, end: Floats) -> tuple[Floats, Floats]:
        opens, closes = wall_seconds(np.append(start, end), self.zone).reshape(2, -1)
        return opens, np.maximum(opens, closes)  # the clock runs backwards once a year


class Records:
    """Reads any person's record in a time that does not grow with the number of people."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._tracked = data, frozenset(data.tracked_users)
        visits = data.visits
        self._rows = rows_by_id(visits["user"])
        self._place, self._place_ids = codes(visits["place"]), visits["place"].cat.categories
        self._start, self._end = visits["start"].array, visits["end"].array
        located = data.places.astype({"place": str}).set_index("place").reindex(self._place_ids)
        self._lat, self._lon = (located[axis].to_numpy(float) for axis in ("lat", "lon"))
        self.users = tuple(sorted({*self._tracked, *self._rows}))

    @staticmethod
    def of(data: Dataset) -> "Records":
        return data.memo.get(Records, lambda: Records(data))

    def read(self, user: str, start: Moment | None = None, end: Moment | None = None) -> Record:
        """From `start` until before `end`. Without a zone, they are on the person's own clock."""
        data, zone = self._data, self._data.zone_of(user)
        if user not in self._rows and user not in self._tracked:
            raise InputError(f"There is no user {user!r} with fixes or visits here. Ids are text.")
        since, until = _limit(start, zone, -np.inf), _limit(end, zone, np.inf)
        if until <= since:
            raise InputError(f"The period must end after it starts, not run from {start} to {end}.")
        rows = self._rows.get(user, slice(0))
        opens, closes = to_seconds(self._start[rows]), to_seconds(self._end[rows])
        inside = ((opens >= since) | (closes > since)) & (opens < until)
        place = self._place[rows][inside].astype(np.int64)
        opens, closes = np.maximum(opens[inside], since), np.minimum(closes[inside], until)
        has_stays = data.visit_source == "stays"
        if user in self._tracked:
            stops = (opens, closes) if has_stays else (opens[:0], closes[:0])
            movement = of_fixes(data.trace(user), since, until, *stops)
        else:
            movement = between_visits(user, zone, opens, closes, self._lat[place], self._lon[place])
        return Record(user, zone, place, self._place_ids, opens, closes, movement, has_stays)


def cut_spans(start: Floats, end: Floats, length_s: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Spans cut at each multiple of a length: for each piece its span, slot, start and end."""
    first = (start // length_s).astype(np.int64)
    pieces = np.maximum(np.ceil(end / length_s).astype(np.int64) - first, 1)
    span, slot = np.repeat(np.arange(len(start)), pieces), ranges(first, pieces)
    opens = np.maximum(start[span], slot * length_s)
    return span, slot, opens, np.minimum(end[span], (slot + 1) * length_s)


def _limit(moment: Moment | None, zone: str, unlimited: float) -> float:
    if moment is None:
        return unlimited
    if isinstance(moment, str | date | np.datetime64):  # a number would count from 1970
        with suppress(ValueError):
            return in_zone(moment, zone).timestamp()
    raise InputError(f"{moment!r} is not a date or time. Write it as '2024-04-08'.")
