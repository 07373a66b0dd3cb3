"""Individuals' visits and fixes in a period, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Floats, Ints, Spans, codes, ranges, to_seconds
from mobviz.core.trace import Trace
from mobviz.individual.movement import Movement, follow_fixes, follow_visits
from mobviz.runtime.lazy import cached_property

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
    start: Floats
    end: Floats
    place_ids: pd.Index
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


def read_record(
    data: Dataset, users: Sequence[str], start: Moment | None = None, end: Moment | None = None
) -> Record:
    """From `start` until before `end`. Without a zone, they are on the individuals' clock."""
    rows, zone = _rows_of(data, users), data.zone_of(users[0])
    since = -np.inf if start is None else in_zone(start, zone, "start").timestamp()
    until = np.inf if end is None else in_zone(end, zone, "end").timestamp()
    if until <= since:
        raise InputError(f"The period must end after it starts, not run from {start} to {end}.")
    visits, fixes = (
        table.take(ranges(first, count)).assign(user=np.repeat(np.arange(len(users)), count))
        for table, (first, count) in zip((data.visits, data.fixes), rows, strict=True)
    )
    opens, closes = to_seconds(visits["start"]), to_seconds(visits["end"])
    inside = ((opens >= since) | (closes > since)) & (opens < until)
    owner, place = visits["user"].to_numpy()[inside], codes(visits["place"])[inside].astype(int)
    opens, closes = np.maximum(opens[inside], since), np.minimum(closes[inside], until)
    place_ids, has_stays = visits["place"].cat.categories, data.visit_source == "stays"
    if len(fixes):
        stays = (owner, opens, closes) if has_stays else None
        movement = follow_fixes(fixes, users, zone, stays, since, until)
    else:
        lat, lon = data.memo.get(_coordinates, lambda: _coordinates(data))[:, place]
        movement = follow_visits(Trace(users[0], zone, opens, lat, lon), closes, owner, len(users))
    return Record(users, zone, owner, place, opens, closes, place_ids, movement, has_stays)


def in_blocks(data: Dataset, users: Sequence[str]) -> list[list[str]]:
    """These individuals in lists that can be read together."""
    users = list(dict.fromkeys(users))
    (_, visits), (_, fixes) = _rows_of(data, users)
    sizes = pd.Series(visits + fixes, users)
    alike = sizes.groupby([np.array([data.zone_of(user) for user in users]), fixes > 0])
    blocks = sizes.groupby([alike.ngroup(), alike.cumsum() // _BLOCK_ROWS])
    return [block.index.tolist() for _, block in blocks]


def _rows_of(data: Dataset, users: Sequence[str]) -> list[tuple[Ints, Ints]]:
    """Each one's first row and number of rows, among the visits and among the fixes."""
    rows = []
    for ids in (data.visits["user"], data.fixes["user"]):
        wanted = ids.cat.categories.get_indexer(users).astype(codes(ids).dtype)
        first, stop = (codes(ids).searchsorted(wanted, side) for side in ("left", "right"))
        rows.append((first, stop - first))
    for unknown in np.flatnonzero(rows[0][1] + rows[1][1] == 0).tolist():
        data.check_user(users[unknown])
        raise InsufficientData(f"{users[unknown]} has no fixes or visits.")
    return rows


def _coordinates(data: Dataset) -> Floats:
    """(2, places) lat and lon, by the codes of the visits' places."""
    located = data.places.astype({"place": str}).set_index("place")[["lat", "lon"]]
    return located.reindex(data.visits["place"].cat.categories).to_numpy(float).T
