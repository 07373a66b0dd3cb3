"""Totals and distributions of encounters: everyone's, one person's and one pair's."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import hour_of_week, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, from_micros
from mobviz.core.visits import VisitRules
from mobviz.encounters.extraction import EncounterIndex, EncounterRules, is_listed
from mobviz.encounters.overlaps import Columns
from mobviz.encounters.totals import total_up, totals_of
from mobviz.runtime.parallel import Progress

MOST_SUMMARISED = 500_000
MOST_PAIRS = 10_000  # kept of more encounters than that
LENGTH_EDGES_S = 60.0 * 2.0 ** np.arange(-1, 18.5, 0.5)  # half a minute to half a year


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
    sampled: int | None = None  # how many people those three are estimated from, if not everyone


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


def summarise_everyone(
    data: Dataset, rules: EncounterRules, progress: Progress | None = None
) -> Summary:
    """Past `MOST_SUMMARISED` encounters, the totals stay exact but the timing is a sample's."""
    index, sampled = rules.index(data), None
    people = index.shuffled()
    if index.count > MOST_SUMMARISED:
        sampled = max(int(np.cumsum(index.counts[people]).searchsorted(MOST_SUMMARISED)), 1)
    pairs, places = total_up(index, MOST_PAIRS if sampled else index.count, progress)
    columns, owner, _ = index.sides_of(people[:sampled])
    week = _week(index, columns, owner) * index.count / len(owner)
    if not sampled:
        once = owner == columns[0]
        columns, owner = _rows(columns, once), owner[once]
    return Summary(pairs, _located(places, data), week, *_lengths(columns, owner), sampled)


def encounters_of(
    data: Dataset, rules: EncounterRules, user: str, other: str | None = None
) -> tuple[pd.DataFrame, Summary]:
    """contact, place, start, end, minutes on the person's own clock; and their summary."""
    index, zone = rules.index(data), data.zone_of(user)
    columns, owner, _ = index.sides_of(np.array([index.code_of(user)]))
    contact, rows = columns[0] + columns[1] - owner, np.argsort(columns[3], kind="stable")
    if other is not None:
        rows = rows[contact[rows] == index.code_of(other)]
    columns, owner = _rows(columns, rows), owner[rows]
    _, _, place, start, end = columns
    own = {
        "contact": pd.Categorical.from_codes(contact[rows], dtype=index.people),
        "place": pd.Categorical.from_codes(place, dtype=index.places),
        "start": from_micros(start, zone),
        "end": from_micros(end, zone),
        "minutes": (end - start) / (60 * MICROS_PER_SECOND),
    }
    pairs, places = totals_of(index, columns, owner)
    timing = _week(index, columns, owner), *_lengths(columns, owner)
    return pd.DataFrame(own), Summary(pairs, _located(places, data), *timing)


def _rows(columns: Columns, rows: np.ndarray) -> Columns:
    a, b, place, start, end = (column[rows] for column in columns)
    return a, b, place, start, end


def _located(places: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    known = data.places.astype({"place": str}).drop_duplicates("place")
    return places.merge(known, "left", "place")


def _week(index: EncounterIndex, columns: Columns, owner: np.ndarray) -> Floats:
    whose, people = pd.factorize(owner)
    zone_code, zones = pd.factorize(index.people.categories[people].map(index.zone_of))
    start, counts = columns[3] / MICROS_PER_SECOND, np.zeros(7 * 24)
    for code, zone in enumerate(zones):
        hour = hour_of_week(wall_seconds(start[zone_code[whose] == code], zone))
        counts += np.bincount(hour, minlength=len(counts))
    return counts.reshape(7, 24)


def _lengths(columns: Columns, owner: np.ndarray) -> tuple[Lengths, Lengths]:
    """Of the encounters, and of the gaps between those of one pair."""
    a, b, _, start, end = columns
    pair = (owner.astype(np.int64) << 32) + (a + b - owner)
    order = np.lexsort((start, pair))
    pair = pair[order]
    parted = pd.Series(end[order]).groupby(pair).cummax().to_numpy()
    gaps = (start[order][1:] - parted[:-1])[pair[1:] == pair[:-1]] / MICROS_PER_SECOND
    return Lengths.of((end - start) / MICROS_PER_SECOND), Lengths.of(gaps[gaps > 0])
