"""From a Dataset to its encounters: two individuals at one place for an overlapping time."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Any, Literal

import pandas as pd

from mobviz.core import phrases
from mobviz.core.checks import as_duration, as_positive, check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.selection import Selection
from mobviz.core.tables import MICROSECOND, count_ids, to_micros
from mobviz.core.visits import smooth_ping_pong
from mobviz.encounters.index import (
    MAX_ENCOUNTERS,
    Cohort,
    EncounterIndex,
    ListedEncounters,
    OverlappingVisits,
)
from mobviz.encounters.proximity import find_proximity

WIFI_MIN_VISIT = timedelta(minutes=15)
PING_PONG = timedelta(minutes=5)

_RECORDS = {
    "listed": "encounters",
    "sessions": "sessions",
    "events": "events",
    "sightings": "events",
}


def find_encounters(
    data: Dataset,
    *,
    users: Collection[str] | None = None,
    max_encounters: int = MAX_ENCOUNTERS,
    **rules: Any,
) -> pd.DataFrame:
    """List who met whom, where and when.

    Args:
        data: from `mobviz.load`. After `select`, the result is every encounter of the whole
            dataset that touches the selection, cut at its limits.
        users: only the encounters of these individuals, with anyone.
        max_encounters: more than this are refused, before any is built.
        rules: min_visit, smooth, ping_pong, min_encounter and distance_m; see `EncounterRules`.

    Returns:
        user_a, user_b, place, start, end: a row for each encounter, in order of start. The place
        is missing where a contact was recorded without one. Copies of a trace are left out.
    """
    return index_encounters(data, **rules).table(users, max_encounters)


def index_encounters(data: Dataset, **rules: Any) -> EncounterIndex:
    """The encounters of `find_encounters`, counted and ready to be listed in parts."""
    return EncounterRules(**rules).build_index(data)


@dataclass(frozen=True)
class EncounterRules:
    """What counts as an encounter.

    Attributes:
        min_visit: shorter visits are left out. By default 15 minutes for WiFi sessions and
            sightings, and nothing for calls and GPS stays, which follow `VisitRules`. Where
            the encounters were loaded ready-made, it bounds their own length.
        smooth: join WiFi visits to one place across an absence of up to `ping_pong`.
        min_encounter: the least time together. Shorter encounters are left out.
        distance_m: if given, an encounter is a spell of `find_proximity` within this distance,
            moving or still. It has a place if one visit of either covers over half of it.
    """

    min_visit: timedelta | None = None
    smooth: bool = True
    ping_pong: timedelta = PING_PONG
    min_encounter: timedelta = timedelta(0)
    distance_m: float | None = None

    def __post_init__(self) -> None:
        for name in ("min_visit", "ping_pong", "min_encounter"):
            if name != "min_visit" or self.min_visit is not None:
                object.__setattr__(self, name, as_duration(getattr(self, name), name))
        if self.distance_m is not None:
            as_positive(self.distance_m, "distance_m")

    @classmethod
    def of(cls, settings: object) -> "EncounterRules":
        """The rules among the fields of a view's or a batch run's settings."""
        return cls(**{each.name: getattr(settings, each.name) for each in fields(cls)})

    def source(self, data: Dataset) -> Literal["proximity", "listed", "visits"]:
        """Encounters that came ready-made are used, unless a source of visits is chosen."""
        if self.distance_m is not None:
            return "proximity"
        return "listed" if len(data.whole.encounters) and not data.rules.source else "visits"

    def is_wifi(self, data: Dataset) -> bool:
        return self.source(data) == "visits" and data.visit_source in ("sessions", "sightings")

    def shortest_visit(self, data: Dataset) -> timedelta:
        if self.min_visit is not None:
            return self.min_visit
        return WIFI_MIN_VISIT if self.is_wifi(data) else timedelta(0)

    def observed(self, data: Dataset) -> frozenset[str]:
        """Those whose encounters would show: they have records of the kind that these come from."""
        return data.memo.get((self, "observed"), lambda: self._observed(data))

    def _observed(self, data: Dataset) -> frozenset[str]:
        source = data.visit_source if self.source(data) == "visits" else self.source(data)
        table = getattr(data, _RECORDS.get(source or "", "fixes"))
        columns = table.columns.intersection(["user", "user_a", "user_b"])
        recorded = set(count_ids(table[name] for name in columns).index)
        if source == "proximity":
            recorded &= set(data.sound_users)
        return frozenset([*recorded, *self.index(data).sociable]).difference(data.copies)

    def index(self, data: Dataset) -> EncounterIndex:
        """Built once, and remembered with the dataset."""
        check_dataset(data)
        return data.memo.get(self, lambda: self.build_index(data))

    def build_index(self, data: Dataset) -> EncounterIndex:
        check_dataset(data)
        if self.source(data) == "visits":
            visits, steps = self._visits_and_steps(data)
            return OverlappingVisits(visits, self.min_encounter, Cohort.of(data), steps)
        if self.distance_m is None:
            table = data.selection.touching(data.whole.encounters)
            steps = {"Encounters as read": len(table)}
            shortest = max(self.shortest_visit(data), self.min_encounter)
        else:
            table = data.selection.touching(_spells(data, self.distance_m))
            steps, shortest = {"Spells": len(table)}, self.min_encounter
        copied = table[["user_a", "user_b"]].isin(list(data.copies)).any(axis=1)
        table = table[~copied & (table["end"] - table["start"] >= shortest)]
        return ListedEncounters(table, Cohort.of(data), steps)

    def visits(self, data: Dataset) -> pd.DataFrame:
        """The visits that can make an encounter. They are not cut at a selection's limits."""
        return self._visits_and_steps(data)[0]

    def _visits_and_steps(self, data: Dataset) -> tuple[pd.DataFrame, dict[str, int]]:
        # The period is applied last: a visit is joined and measured whole, whatever is in view.
        selection = data.selection
        visits = Selection(selection.users).touching(data.whole.visits)
        steps = {"Visits": len(selection.touching(visits))}
        if data.copies:
            visits = visits[~visits["user"].isin(list(data.copies))]
            steps["Without copied traces"] = len(selection.touching(visits))
        if self.smooth and self.is_wifi(data):
            visits = smooth_ping_pong(visits, self.ping_pong)
            steps["After smoothing"] = len(selection.touching(visits))
        shortest = max(self.shortest_visit(data), self.min_encounter, MICROSECOND)
        micros = to_micros(visits["end"]) - to_micros(visits["start"])
        visits = selection.touching(visits[micros >= shortest // MICROSECOND])
        return visits, steps | {"Long enough": len(visits)}


def _spells(data: Dataset, distance_m: float) -> pd.DataFrame:
    """Those of the selected individuals over the whole record, with their places."""

    def find() -> pd.DataFrame:
        spells = find_proximity(data.whole.select(data.selection.users), distance_m=distance_m)
        spells["halfway"] = spells["start"] + (spells["end"] - spells["start"]) / 2
        spells, visits = spells.sort_values("halfway"), data.whole.visits.sort_values("start")
        places = []
        for side in ("user_a", "user_b"):
            own = spells[["halfway"]].assign(user=spells[side].astype("str"))
            latest = pd.merge_asof(
                own, visits.astype({"user": "str"}), left_on="halfway", right_on="start", by="user"
            )
            first, last = (spells[edge].reset_index(drop=True) for edge in ("start", "end"))
            there = latest["end"].clip(upper=last) - latest["start"].clip(lower=first)
            places.append(latest["place"].where(there > (last - first) / 2))
        return spells.assign(place=places[0].fillna(places[1]).array).sort_index()

    return data.whole.memo.get((_spells, data.selection.users, distance_m), find)


def require_encounters(data: Dataset, rules: EncounterRules) -> EncounterIndex:
    """The index, or InsufficientData with the reason why nobody meets."""
    index = rules.index(data)
    if index.count:
        return index
    long = " for long enough" if rules.min_encounter else ""
    if len(set(data.users) - set(data.copies)) < 2:
        lack = "An encounter takes two, and fewer individuals have records here."
    elif rules.source(data) == "listed":
        lack = "None of the listed encounters is between two individuals and long enough."
    elif rules.distance_m:
        lack = f"No two individuals are within {phrases.distance(rules.distance_m)}{long}."
    elif not index.steps["Visits"]:
        lack = "Nobody stays anywhere long enough for a visit, so there are no encounters."
    elif not index.steps["Long enough"]:
        lack = "Every visit is shorter than the shortest that counts, so there are no encounters."
    else:
        lack = f"Nobody ever meets: no two individuals are at one place at the same time{long}."
    raise InsufficientData(f"{lack} Copies of a trace do not count." if data.copies else lack)
