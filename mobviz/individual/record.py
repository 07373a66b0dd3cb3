"""Individuals' visits and fixes in a period, as arrays."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.grid import sampling
from mobviz.core.tables import Floats, Ints, codes, ranges, row_bounds, to_seconds
from mobviz.core.trace import Trace
from mobviz.individual.movement import Movement, between_visits, of_fixes
from mobviz.runtime.lazy import cached_property

Spans = tuple[Ints, Floats, Floats]  # owner, start, end

_BLOCK_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Record:
    """Of individuals in one zone, whom `owner` numbers. Times are seconds since 1970 UTC.

    Visits are cut at the period's limits, and sorted by owner and start.
    """

    users: Sequence[str]
    zone: str
    owner: Ints
    place: Ints  # positions in `place_ids`
    place_ids: np.ndarray
    start: Floats
    end: Floats
    movement: Movement | None
    has_stays: bool  # the visits come from the fixes, which also show the time between them

    @cached_property
    def on_the_clock(self) -> Spans:
        """The visits in local time."""
        return self._local(self.owner, self.start, self.end)

    @cached_property
    def observed(self) -> Spans:
        """The spans, in local time, in which whereabouts are known."""
        if self.has_stays and self.movement:
            return self._local(*self.movement.unbroken_spans)
        return self.on_the_clock

    def _local(self, owner: Ints, start: Floats, end: Floats) -> Spans:
        opens, closes = wall_seconds(np.append(start, end), self.zone).reshape(2, -1)
        return owner, opens, np.maximum(opens, closes)  # the clock runs backwards once a year


class Records:
    """Reads anyone's record in a time that does not grow with the number of individuals."""

    def __init__(self, data: Dataset) -> None:
        self._data, visits = data, data.visits
        rows = {"visits": _rows_by_user(visits), "fixes": _rows_by_user(data.fixes)}
        self._rows = pd.concat(rows, axis=1).fillna(0).astype(np.int64)
        self._place_ids = visits["place"].cat.categories.to_numpy()
        located = data.places.astype({"place": str}).set_index("place").reindex(self._place_ids)
        self._lat, self._lon = (located[axis].to_numpy(float) for axis in ("lat", "lon"))
        self.users = tuple(sorted(self._rows.index))

    @staticmethod
    def of(data: Dataset) -> "Records":
        return data.memo.get(Records, lambda: Records(data))

    def in_blocks(self, users: Sequence[str]) -> list[list[str]]:
        """These individuals in lists that can be read together."""
        rows = self._rows_of(list(dict.fromkeys(users)))
        sizes = rows["visits", "count"] + rows["fixes", "count"]
        zones = [self._data.zone_of(user) for user in rows.index.tolist()]
        alike = sizes.groupby([zones, rows["fixes", "count"].to_numpy() > 0])
        blocks = sizes.groupby([alike.ngroup(), alike.cumsum() // _BLOCK_ROWS])
        return [block.index.tolist() for _, block in blocks]

    def read(
        self, users: Sequence[str], start: Moment | None = None, end: Moment | None = None
    ) -> Record:
        """From `start` until before `end`. Without a zone, they are on the individuals' clock."""
        data, rows, zone = self._data, self._rows_of(users), self._data.zone_of(users[0])
        since, until = _limit(start, zone, -np.inf), _limit(end, zone, np.inf)
        if until <= since:
            raise InputError(f"The period must end after it starts, not run from {start} to {end}.")
        visits, owner = _take(data.visits, rows["visits"])
        opens, closes = to_seconds(visits["start"]), to_seconds(visits["end"])
        inside = ((opens >= since) | (closes > since)) & (opens < until)
        owner, place = owner[inside], codes(visits["place"])[inside].astype(np.int64)
        opens, closes = np.maximum(opens[inside], since), np.minimum(closes[inside], until)
        has_stays = data.visit_source == "stays"
        record = Record(users, zone, owner, place, self._place_ids, opens, closes, None, has_stays)
        if rows["fixes", "count"].any():
            movement = _follow_fixes(record, *_take(data.fixes, rows["fixes"]), since, until)
        else:
            movement = _follow_visits(record, self._lat[place], self._lon[place])
        return replace(record, movement=movement)

    def _rows_of(self, users: Sequence[str]) -> pd.DataFrame:
        positions = self._rows.index.get_indexer(pd.Index(users, dtype=object))
        for unknown in np.flatnonzero(positions < 0).tolist():
            self._data.check_user(users[unknown])
            raise InsufficientData(f"{users[unknown]} has no fixes or visits.")
        return self._rows.iloc[positions]


def _rows_by_user(table: pd.DataFrame) -> pd.DataFrame:
    bounds, users = row_bounds(table["user"]), table["user"].cat.categories.astype(object)
    rows = pd.DataFrame({"first": bounds[:-1], "count": np.diff(bounds)}, users)
    return rows[rows["count"] > 0]


def _take(table: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    first, count = rows["first"].to_numpy(), rows["count"].to_numpy()
    return table.take(ranges(first, count)), np.repeat(np.arange(len(rows)), count)


def _follow_visits(record: Record, lat: Floats, lon: Floats) -> Movement | None:
    if not (known := np.isfinite(lat + lon)).any():
        return None
    arrivals = Trace(record.users[0], record.zone, record.start, lat, lon).take(known)
    return between_visits(arrivals, record.end[known], record.owner[known], len(record.users))


def _follow_fixes(
    record: Record, fixes: pd.DataFrame, owner: Ints, since: float, until: float
) -> Movement | None:
    numbered = fixes.assign(user=pd.Categorical.from_codes(owner, range(len(record.users))))
    usual_s = np.nan_to_num(sampling(numbered)[0], nan=1.0)
    seconds, lat, lon = to_seconds(fixes["time"]), fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    trace = steady = Trace(record.users[0], record.zone, seconds, lat, lon)
    if "accuracy" in fixes:
        stated, bounds = (
            replace(trace, accuracy_m=fixes["accuracy"].to_numpy()),
            row_bounds(numbered["user"]),
        )
        own = [stated.take(slice(*rows)).without_drift() for rows in pairwise(bounds)]
        lat, lon = np.hstack([(each.lat, each.lon) for each in own])
        steady = replace(trace, lat=lat, lon=lon)
    if not (inside := (seconds >= since) & (seconds < until)).any():
        return None
    rows = slice(None) if inside.all() else inside
    trace, steady, owner = trace.take(rows), steady.take(rows), owner[rows]
    in_stay = np.zeros(len(trace), dtype=bool)
    if record.has_stays:
        moments = owner + 1j * trace.seconds  # complex numbers sort by owner, then time
        edges = (record.owner + 1j * each for each in (record.start, record.end))
        first, last = (np.searchsorted(moments, each) for each in edges)
        in_stay[ranges(first, last - first)] = True
    return of_fixes(trace, steady, owner, usual_s, in_stay)


def _limit(moment: Moment | None, zone: str, unlimited: float) -> float:
    if moment is None:
        return unlimited
    if isinstance(moment, str | date | np.datetime64):  # a number would count from 1970
        with suppress(ValueError):
            return in_zone(moment, zone).timestamp()
    raise InputError(f"{moment!r} is not a date or time. Write it as '2024-04-08'.")
