"""Encounters, by place. A crowded place is also cut in time, so no part holds very many."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.batch.job import Job, Outcome, PartsOf, Request, read_all
from mobviz.batch.parquet import Table
from mobviz.core.clock import HOUR_S
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Ints
from mobviz.encounters.extraction import EncounterIndex, is_listed
from mobviz.encounters.overlaps import Columns, Overlaps
from mobviz.encounters.summary import require_encounters

SIDES_PER_PART = 2_000_000  # an encounter has two
VISITS_PER_SWEEP = 4_000_000


@dataclass(frozen=True, eq=False)
class _Ids:
    people: pa.Array
    places: pa.Array
    is_chosen: Bools


@dataclass(frozen=True, eq=False)
class _Stretch:
    """Visits in order of place and start. The first `carried` were under way as it began."""

    user: np.ndarray
    place: np.ndarray
    start: Ints
    end: Ints
    carried: int

    def encounters(self, is_chosen: Bools) -> Columns:
        """Those that begin within the stretch and involve someone chosen, each once."""
        overlaps = Overlaps.of(self.user, self.place, self.start, self.end)
        is_own = is_chosen[overlaps.user]
        if is_own.all():
            return overlaps.met_on_arrival(np.arange(self.carried, len(self.user)))
        (a, b, place, start, end), visit = overlaps.pairs_of(np.flatnonzero(is_own))
        is_once = (overlaps.user[visit] == a) | ~is_chosen[a]
        is_earlier = (place == self.place[0]) & (start < self.start[self.carried])
        return _by_place((a, b, place, start, end), np.flatnonzero(is_once & ~is_earlier))


class Encounters(Job):
    tables = ("encounters", "meeting_places")

    def __init__(self, request: Request) -> None:
        self._request, self.facts = request, {}
        self._listed: EncounterIndex | None = None
        if is_listed(request.data):
            self._listed = require_encounters(request.data, request.settings.for_encounters())
        source = self._listed or request.visits
        self._people, self._places = source.people.categories, source.places.categories
        self._chosen = self._people.get_indexer(request.people)
        self._is_chosen = np.bincount(self._chosen, minlength=len(self._people)) > 0
        if self._listed:
            self._columns = _by_place(self._listed.columns_of(self._chosen))
            self.size, self.unit = len(self._columns[0]), "encounters"
        else:
            self._visits_at = request.visits.at_places * request.visits.places_of(self._chosen)
            self.size, self.unit = int(self._visits_at.sum()), "visits"
            self.facts = {"visits_from": request.data.visit_source}

    def shared(self) -> _Ids:
        people, places = (
            pa.array(ids.tolist(), pa.string()) for ids in (self._people, self._places)
        )
        return _Ids(people, places, self._is_chosen)

    def parts(self) -> Iterator[tuple[int, _Stretch | Columns]]:
        if self._listed:
            for rows in _cut(np.full(self.size, 2), SIDES_PER_PART):
                a, b, place, start, end = (column[rows] for column in self._columns)
                yield len(a), (a, b, place, start, end)
            return
        for places in _cut(self._visits_at, VISITS_PER_SWEEP):
            is_swept = np.zeros(len(self._places), dtype=bool)
            is_swept[places] = self._visits_at[places] > 0
            if is_swept.any():
                yield from _stretches(self._request.visits.overlaps_at(is_swept), self._is_chosen)
        if not self.size:
            none = np.empty(0, np.int64)
            yield 0, (none, none, none, none, none)

    @staticmethod
    def work(shared: _Ids, packed: _Stretch | Columns) -> dict[str, Table]:
        found = packed.encounters(shared.is_chosen) if isinstance(packed, _Stretch) else packed
        a, b, place, start, end = found
        instants = pa.timestamp("us", "UTC")
        listed = {
            "user_a": shared.people.take(a),
            "user_b": shared.people.take(b),
            "place": shared.places.take(place),
            "start": pa.array(start, instants),
            "end": pa.array(end, instants),
        }
        sides = _tally(np.concatenate([a, b]), np.tile(place, 2), np.tile(end - start, 2))
        return {"encounters": pa.table(listed), "meeting_places": sides}

    def finish(self, parts_of: PartsOf) -> Outcome:
        sides = read_all(parts_of("meeting_places"))
        at_places = sides.groupby("place")[["encounters", "micros"]].sum() // 2
        own = sides[self._is_chosen[sides["user"]]].groupby(["user", "place"]).sum()
        by_person = own.groupby("user").sum().assign(places=own.groupby("user").size())
        at_places = at_places.assign(people=own.groupby("place").size())
        located = self._request.data.places.astype({"place": str}).drop_duplicates("place")
        places = self._named(at_places).merge(located[["place", "lat", "lon"]], "left", "place")
        return {
            "encounters": [],
            "meeting_places": [self._named(own)],
            "encounter_totals": [self._named(by_person.reindex(self._chosen, fill_value=0))],
            "places": [places.sort_values("encounters", ascending=False, kind="stable")],
        }

    def _named(self, totals: pd.DataFrame) -> pd.DataFrame:
        table = totals.reset_index().rename(columns={"micros": "hours"})
        for name, ids in (("user", self._people), ("place", self._places)):
            if name in table:
                table[name] = ids.take(table[name])
        return table.assign(hours=table["hours"] / (HOUR_S * MICROS_PER_SECOND))


def _stretches(overlaps: Overlaps, is_chosen: Bools) -> Iterator[tuple[int, _Stretch]]:
    order = _settling_ties(overlaps)
    user, place, start, end = (
        overlaps.user[order],
        overlaps.place,
        overlaps.start,
        overlaps.end[order],
    )
    sides = (overlaps.present + overlaps.arriving)[order] * is_chosen[user]
    for rows in _cut(sides + 1, SIDES_PER_PART):
        opens = np.searchsorted(place, place[rows.start])
        carried = opens + np.flatnonzero(end[opens : rows.start] > start[rows.start])
        taken = np.concatenate([carried, np.arange(rows.start, rows.stop)])
        starts = start[taken]
        starts[: len(carried)] = start[rows.start] - 1  # strictly earlier, so that they sort first
        stretch = _Stretch(user[taken], place[taken], starts, end[taken], len(carried))
        yield rows.stop - rows.start, stretch


def _settling_ties(overlaps: Overlaps) -> Ints:
    """Visits that begin together, by user. Processors sort equals differently."""
    place, start = overlaps.place, overlaps.start
    follows = np.append(False, (start[1:] == start[:-1]) & (place[1:] == place[:-1]))
    order, tied = np.arange(len(start)), np.flatnonzero(follows | np.roll(follows, -1))
    order[tied] = tied[np.lexsort((overlaps.user[tied], np.cumsum(~follows[tied])))]
    return order


def _cut(weights: Ints, most: int) -> list[slice]:
    """One run of entries or more, each with about this weight."""
    firsts = np.flatnonzero(np.diff((np.cumsum(weights) - weights) // most)) + 1
    return [slice(first, stop) for first, stop in pairwise([0, *firsts.tolist(), len(weights)])]


def _by_place(columns: Columns, rows: Ints | None = None) -> Columns:
    a, b, place, start, end = columns
    rows = np.arange(len(a)) if rows is None else rows
    rows = rows[np.lexsort((start[rows], place[rows]))]
    return a[rows], b[rows], place[rows], start[rows], end[rows]


def _tally(user: np.ndarray, place: np.ndarray, micros: Ints) -> pd.DataFrame:
    group, keys = pd.factorize(user.astype(np.int64) << 32 | place)
    total = np.zeros(len(keys), dtype=np.int64)
    np.add.at(total, group, micros)
    counts = {"encounters": np.bincount(group), "micros": total}
    return pd.DataFrame({"user": keys >> 32, "place": keys & 0xFFFFFFFF, **counts})
