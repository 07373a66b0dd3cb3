"""Totals and timing of encounters: everyone's, one individual's and one pair's."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.clock import hour_of_week, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, from_micros
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.index import EncounterIndex, Sides
from mobviz.encounters.overlaps import take
from mobviz.encounters.totals import HOUR_US, NEVER, Totals, last_parting, total_up
from mobviz.runtime.parallel import Progress

MOST_TIMED = 500_000  # encounters
MOST_PAIRS = 100_000  # kept of more encounters than that
BIN_EDGES_S = 60.0 * 2.0 ** np.arange(-4, 18.5, 0.5)  # four seconds to half a year


@dataclass(frozen=True, eq=False)
class DurationHistogram:
    """`counts` between BIN_EDGES_S. The outer bins also hold whatever lies beyond them."""

    counts: Ints
    median: timedelta | None

    @classmethod
    def of(cls, micros: Ints) -> "DurationHistogram":
        seconds = micros / MICROS_PER_SECOND
        counts, _ = np.histogram(np.clip(seconds, *BIN_EDGES_S[[0, -1]]), BIN_EDGES_S)
        return cls(counts, timedelta(seconds=np.median(seconds)) if len(seconds) else None)


@dataclass(frozen=True, eq=False)
class EncounterSummary(Totals):
    """Totals are cut at a selection's limits, while each encounter keeps its start and length.

    Attributes:
        pairs: user_a, user_b, encounters, hours; the longest together first.
        individuals: user, contacts, encounters, hours.
        places: place, encounters, hours, lat, lon, name; the busiest first.
        encounters: how many there are.
        begun: (7, 24) how many began, by weekday and hour on each individual's own clock; or,
            where times count from a start, (hours,) by the hour since then.
        durations: of the encounters.
        inter_contact: from the end of a pair's encounter to the start of its next.
        sampled: how many individuals the last three are estimated from, if not from everyone.
    """

    encounters: int
    begun: Floats
    durations: DurationHistogram
    inter_contact: DurationHistogram
    sampled: int | None = None


def summarise_encounters(
    data: Dataset,
    user: str | None = None,
    other: str | None = None,
    *,
    progress: Progress | None = None,
    **rules: Any,
) -> EncounterSummary:
    """Totals and distributions of all encounters, of one user's, or of theirs with one other.

    `rules` are those of `find_encounters`. Past 500,000 encounters in all, the totals stay exact,
    but the timing is that of a sample and only the 100,000 longest pairs are listed.
    """
    index, sampled = EncounterRules(**rules).index(data), None
    if user is None:
        people = index.shuffled()
        if index.count > MOST_TIMED:
            sampled = max(int(np.cumsum(index.counts[people]).searchsorted(MOST_TIMED)), 1)
        totals = total_up(index, most_pairs=sampled and MOST_PAIRS, progress=progress)
        columns, owner, _ = index.uncut_sides_of(people[:sampled])
        count = index.count
    else:
        totals = total_up(index, [user], None if other is None else [other])
        columns, owner, _ = _sides_of_one(index, user, other)
        count = len(owner)

    a, _, _, start, end = columns
    is_inside = index.cohort.cut(columns)[3] == start
    begun = _count_starts(index, start[is_inside], owner[is_inside]) * count / max(len(owner), 1)
    parted = last_parting(columns, owner, len(index.counts))
    once = owner == a if user is None and not sampled else np.ones(len(owner), dtype=bool)
    again = once & (parted != NEVER) & (start > parted)
    tables = totals.pairs, totals.individuals, locate(totals.places, data)
    durations, between = map(DurationHistogram.of, ((end - start)[once], (start - parted)[again]))
    return EncounterSummary(*tables, count, begun, durations, between, sampled)


def encounters_of(index: EncounterIndex, user: str, other: str | None = None) -> pd.DataFrame:
    """contact, place, start, end, minutes: on this individual's own clock, in order of start."""
    columns, owner, _ = _sides_of_one(index, user, other)
    a, b, place, start, end = index.cohort.cut(columns)
    own = {
        "contact": index.people_ids(a + b - owner),
        "place": index.place_ids(place),
        "start": from_micros(start, index.zone_of(user)),
        "end": from_micros(end, index.zone_of(user)),
        "minutes": (end - start) / (60 * MICROS_PER_SECOND),
    }
    return pd.DataFrame(own)


def locate(places: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """A table with a row for each place, and their lat, lon and name added."""
    known = data.whole.places[["place", "lat", "lon"]].astype({"place": "str"})
    located = places.merge(known.drop_duplicates("place"), "left", "place")
    return located.assign(name=places["place"].map(data.place_label).astype("str"))


def _sides_of_one(index: EncounterIndex, user: str, other: str | None) -> Sides:
    columns, owner, _ = index.uncut_sides_of(np.array([index.code_of(user)]))
    rows = slice(None) if other is None else columns[0] + columns[1] - owner == index.code_of(other)
    return take(columns, rows), owner[rows], None


def _count_starts(index: EncounterIndex, start: Ints, owner: np.ndarray) -> Floats:
    if index.cohort.relative_time:
        return np.bincount(np.maximum(start // HOUR_US, 0)).astype(float)
    whose, people = pd.factorize(owner)
    zone_code, zones = pd.factorize(index.people.categories[people].map(index.zone_of))
    counts = np.zeros(7 * 24)
    for code, zone in enumerate(zones):
        wall = wall_seconds(start[zone_code[whose] == code] / MICROS_PER_SECOND, zone)
        counts += np.bincount(hour_of_week(wall), minlength=len(counts))
    return counts.reshape(7, 24)
