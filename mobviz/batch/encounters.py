"""Encounters, by place. A crowded place is also cut in time, so no part holds very many."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from mobviz.batch.job import Job, Outcome, PartsOf, Request, Table, read_all
from mobviz.core.tables import Bools, Ints
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import NO_PLACE, Cohort, EncounterIndex
from mobviz.encounters.overlaps import Columns, Overlaps, take
from mobviz.encounters.summary import locate
from mobviz.encounters.totals import HOUR_US, in_blocks, tally, time_together

SIDES_PER_PART = 2_000_000  # an encounter has two
VISITS_PER_SWEEP = 4_000_000


@dataclass(frozen=True, eq=False)
class _Shared:
    people: pa.Array
    places: pa.Array
    is_chosen: Bools
    cohort: Cohort
    shortest: timedelta


@dataclass(frozen=True, eq=False)
class _Stretch:
    """Visits in order of place and start. The first `carried` were under way as it began."""

    user: np.ndarray
    place: np.ndarray
    start: Ints
    end: Ints
    carried: int

    def encounters(self, is_chosen: Bools, shortest: timedelta) -> Columns:
        """Those that begin within the stretch and involve someone chosen, each once."""
        overlaps = Overlaps.of(self.user, self.place, self.start, self.end, shortest)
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
        self._request = request
        self._listed: EncounterIndex | None = None
        self._rules = EncounterRules.of(request.settings)
        if self._rules.source(request.data) != "visits":
            self._listed = require_encounters(request.data, self._rules)
        source = self._listed or request.visits
        self._cohort = source.cohort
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

    def shared(self) -> _Shared:
        people = pa.array(self._people.tolist(), pa.string())
        places = pa.array(self._places.tolist(), pa.string(), mask=self._places == NO_PLACE)
        return _Shared(people, places, self._is_chosen, self._cohort, self._rules.min_encounter)

    def parts(self) -> Iterator[tuple[int, _Stretch | Columns]]:
        if self._listed:
            for rows in _cut(np.full(self.size, 2), SIDES_PER_PART):
                yield rows.stop - rows.start, take(self._columns, rows)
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
    def work(shared: _Shared, packed: _Stretch | Columns) -> dict[str, Table]:
        if isinstance(packed, _Stretch):
            packed = packed.encounters(shared.is_chosen, shared.shortest)
        a, b, place, start, end = shared.cohort.cut(packed)
        instants = pa.timestamp("us", "UTC")
        listed = {
            "user_a": shared.people.take(a),
            "user_b": shared.people.take(b),
            "place": shared.places.take(place),
            "start": pa.array(start, instants),
            "end": pa.array(end, instants),
        }
        both = place.repeat(2), np.column_stack([a, b]).ravel(), (end - start).repeat(2)
        sums = tally(*both, len(shared.people))
        sides = pd.DataFrame(sums, columns=["place", "user", "encounters", "micros"])
        return {"encounters": pa.table(listed), "meeting_places": sides}

    def finish(self, parts_of: PartsOf) -> Outcome:
        sides = read_all(parts_of("meeting_places"))
        at_places = sides.groupby("place")[["encounters", "micros"]].sum() // 2
        own = sides[self._is_chosen[sides["user"]]].groupby(["user", "place"]).sum()
        placed = own[self._places[own.index.get_level_values("place")] != NO_PLACE]
        by_person = own.groupby("user").sum().reindex(self._chosen, fill_value=0)
        by_person["micros"] -= self._counted_twice()[self._chosen]
        by_person["places"] = placed.groupby("user").size().reindex(self._chosen, fill_value=0)
        at_places = at_places.join(placed.groupby("place").size().rename("people"), how="inner")
        places = locate(self._named(at_places), self._request.data)
        return {
            "encounters": [],
            "meeting_places": [self._named(placed)],
            "encounter_totals": [self._named(by_person)],
            "places": [places.sort_values("encounters", ascending=False, kind="stable")],
        }

    def _counted_twice(self) -> Ints:
        """Microseconds by individual. A pair at two places at once is together only once."""
        index = self._listed or self._request.visits.index_of_concurrent()
        micros = np.zeros(len(self._people), np.int64)
        for block in in_blocks(index, self._chosen):
            columns, owner, _ = index.sides_of(block)
            *_, start, end = columns
            np.add.at(micros, owner, end - start - time_together(columns, owner, len(micros)))
        return micros

    def _named(self, totals: pd.DataFrame) -> pd.DataFrame:
        table = totals.reset_index().rename(columns={"micros": "hours"})
        for name, ids in (("user", self._people), ("place", self._places)):
            if name in table:
                table[name] = ids.take(table[name])
        return table.assign(hours=table["hours"] / HOUR_US)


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
        is_open = end[opens : rows.start] - overlaps.slack > start[rows.start]
        carried = opens + np.flatnonzero(is_open)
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
    _, _, place, start, _ = columns
    rows = np.arange(len(place)) if rows is None else rows
    return take(columns, rows[np.lexsort((start[rows], place[rows]))])
