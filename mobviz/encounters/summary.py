"""Totals and distributions of encounters: everyone's, one person's and one pair's."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.dataset import Dataset
from mobviz.encounters.extraction import EncounterIndex, EncounterRules, is_listed
from mobviz.encounters.models.base import Settings
from mobviz.errors import InsufficientData
from mobviz.mobility.clock import HOUR_S, wall_seconds
from mobviz.mobility.visits import VisitRules
from mobviz.tables import Floats, Ints, codes, to_seconds

MOST_SUMMARISED = 1_000_000
LENGTH_EDGES_S = 60.0 * 2.0 ** np.arange(-1, 18.5, 0.5)  # half a minute to half a year

_HOURLY = Settings(slot=timedelta(hours=1))


@dataclass(frozen=True, eq=False)
class Lengths:
    """A distribution of time spans. The outer bins also hold whatever lies beyond them."""

    counts: Ints  # between LENGTH_EDGES_S
    median: timedelta | None

    @classmethod
    def of(cls, seconds: Floats) -> "Lengths":
        counts, _ = np.histogram(np.clip(seconds, *LENGTH_EDGES_S[[0, -1]]), LENGTH_EDGES_S)
        return cls(counts, timedelta(seconds=np.median(seconds)) if len(seconds) else None)


@dataclass(frozen=True, eq=False)
class Summary:
    pairs: pd.DataFrame  # user_a, user_b, encounters, hours; the longest together first
    places: pd.DataFrame  # place, encounters, hours, lat, lon; the busiest first
    week: Floats  # (7, 24) encounters begun, on each person's own clock
    durations: Lengths
    gaps: Lengths  # from the end of a pair's encounter to the start of its next
    sampled: int | None = None  # how many people's encounters this covers, if not everyone's


def require_encounters(data: Dataset, rules: EncounterRules) -> EncounterIndex:
    """The index, or the reason why nobody meets."""
    index = rules.index(data)
    if index.count:
        return index
    if len(set(data.users) - set(data.copies)) < 2:
        lack = "An encounter takes two, and this data has one individual."
    elif is_listed(data):
        lack = "None of the listed encounters is between two individuals and long enough."
    elif not index.steps["Visits"]:
        lack = "Nobody stays anywhere long enough for a visit, so there are no encounters."
    elif not index.steps["Long enough"]:
        lack = "Every visit is shorter than the shortest that counts, so there are no encounters."
    else:
        lack = "Nobody ever meets: no two individuals are at one place at the same time."
    raise InsufficientData(f"{lack} Copies of a trace do not count." if data.copies else lack)


def count_by_default(data: Dataset) -> int:
    """How many encounters there are with every threshold at its default."""
    return EncounterRules().index(data.with_rules(VisitRules(source=data.rules.source))).count


def summarise_everyone(data: Dataset, rules: EncounterRules) -> Summary:
    """Past `MOST_SUMMARISED` encounters, those of a random sample of people."""
    index = rules.index(data)
    if index.count <= MOST_SUMMARISED:
        return _summarise(index.table(), data)
    people = index.shuffled()
    sample = people[: max(np.searchsorted(np.cumsum(index.counts[people]), MOST_SUMMARISED), 1)]
    table = index.table(index.people.categories[sample])
    return replace(_summarise(table, data), sampled=len(sample))


def encounters_of(
    data: Dataset, rules: EncounterRules, user: str, other: str | None = None
) -> tuple[pd.DataFrame, Summary]:
    """contact, place, start, end, minutes on the person's own clock; and their summary."""
    table = rules.index(data).table([user])
    contact = table["user_a"].where(table["user_a"] != user, table["user_b"])
    if other is not None:
        table, contact = table[contact == other], contact[contact == other]
    start, end = (table[edge].dt.tz_convert(data.zone_of(user)) for edge in ("start", "end"))
    minutes = (end - start) / timedelta(minutes=1)
    columns = {"contact": contact, "place": table["place"], "start": start, "end": end}
    own = pd.DataFrame(columns | {"minutes": minutes})
    as_host = table.assign(user_a=pd.Series(user, table.index, contact.dtype), user_b=contact)
    return own, _summarise(as_host, data, clocks=("user_a",))


def _summarise(
    table: pd.DataFrame, data: Dataset, clocks: tuple[str, ...] = ("user_a", "user_b")
) -> Summary:
    start, end = to_seconds(table["start"]), to_seconds(table["end"])
    timed = table[["user_a", "user_b", "place"]].assign(hours=(end - start) / HOUR_S)

    def totals(by: list[str], rank: str) -> pd.DataFrame:
        sums = timed.groupby(by)["hours"].agg(encounters="size", hours="sum").reset_index()
        return sums.sort_values(rank, ascending=False, kind="stable", ignore_index=True)

    places = totals(["place"], "encounters").astype({"place": str})
    located = data.places.astype({"place": str}).drop_duplicates("place")
    return Summary(
        totals(["user_a", "user_b"], "hours"),
        places.merge(located, "left", "place"),
        np.mean([_week(table[side], start, data) for side in clocks], axis=0),
        Lengths.of(end - start),
        Lengths.of(_gaps(table, start, end)),
    )


def _week(users: pd.Series, start: Floats, data: Dataset) -> Floats:
    zone_code, zones = pd.factorize(pd.Index([data.zone_of(user) for user in users.cat.categories]))
    zone_code, counts = zone_code[codes(users)], np.zeros(7 * 24)
    for code, zone in enumerate(zones):
        hour = _HOURLY.context_of(wall_seconds(start[zone_code == code], zone))
        counts += np.bincount(hour, minlength=len(counts))
    return counts.reshape(7, 24)


def _gaps(table: pd.DataFrame, start: Floats, end: Floats) -> Floats:
    people = len(table["user_a"].cat.categories)
    pair = codes(table["user_a"]).astype(np.int64) * people + codes(table["user_b"])
    order = np.argsort(pair, kind="stable")  # the table is in order of start
    pair = pair[order]
    parted = pd.Series(end[order]).groupby(pair).cummax().to_numpy()
    gaps = (start[order][1:] - parted[:-1])[pair[1:] == pair[:-1]]
    return gaps[gaps > 0]
