"""All that is shown of one person."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, HOUR_S, Moment, in_zone
from mobviz.core.dataset import Dataset
from mobviz.core.grid import cut_spans, grid_of_spans
from mobviz.core.tables import from_seconds
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.totals import total_up
from mobviz.individual.measures import Measures, measure
from mobviz.individual.movement import Movement
from mobviz.individual.record import Record, read_record

_REGULARITY_STEP = timedelta(minutes=30)
_FEWEST_COMPARISONS = 20


@dataclass(frozen=True, eq=False)
class Portrait:
    """One person over a period.

    `visits`: place, start, end, hours, in the person's zone.
    `places`: place, visits, hours, share (of the time in visits), lat, lon[, name], by time spent.
    `diary`: place, day, hour, hours: the visits on the local clock, cut at midnight.
    `same_place`: by lag in days, how often two observed moments that far apart share a place.
    """

    user: str
    zone: str
    movement: Movement | None
    visits: pd.DataFrame
    places: pd.DataFrame
    diary: pd.DataFrame
    same_place: dict[int, float]
    measures: Measures

    @property
    def is_empty(self) -> bool:
        return self.movement is None and self.visits.empty


def portray(
    data: Dataset, user: str, start: Moment | None = None, end: Moment | None = None
) -> Portrait:
    """One individual's visits, places, diary and measures, from `start` until before `end`.

    Times without a zone are read on the individual's own clock. `Portrait` lists the tables.
    """
    record = read_record(data, [user], start, end)
    visits = pd.DataFrame(
        {
            "place": record.place_ids[record.place],
            "start": from_seconds(record.start, record.zone),
            "end": from_seconds(record.end, record.zone),
            "hours": (record.end - record.start) / HOUR_S,
        }
    )
    places, diary = _places(visits, data.places), _diary(record)
    regularity, (measures,) = _same_place(record), measure(record)
    return Portrait(user, record.zone, record.movement, visits, places, diary, regularity, measures)


def companions(
    data: Dataset,
    user: str,
    rules: EncounterRules,
    start: Moment | None = None,
    end: Moment | None = None,
) -> pd.DataFrame:
    """user, encounters, hours: whom the person met in the period, the longest first."""
    since, until = (at and in_zone(at, data.zone_of(user)) for at in (start, end))
    period = data.select(start=since, end=until) if since or until else data
    pairs = total_up(rules.index(period), [user]).pairs
    return pairs.drop(columns="user_a").rename(columns={"user_b": "user"}).astype({"user": str})


def _places(visits: pd.DataFrame, located: pd.DataFrame) -> pd.DataFrame:
    totals = visits.groupby("place")["hours"].agg(visits="size", hours="sum").reset_index()
    totals["share"] = totals["hours"] / totals["hours"].sum()
    totals = totals.sort_values(["hours", "visits"], ascending=False, kind="stable")
    return totals.astype({"place": str}).merge(located.astype({"place": str}), "left", "place")


def _diary(record: Record) -> pd.DataFrame:
    visit, day, opens, closes = cut_spans(*record.on_the_clock[1:], DAY_S)
    return pd.DataFrame(
        {
            "place": record.place_ids[record.place[visit]],
            "day": pd.to_datetime(day, unit="D"),
            "hour": (opens - day * DAY_S) / HOUR_S,
            "hours": (closes - opens) / HOUR_S,
        }
    )


def _same_place(record: Record) -> dict[int, float]:
    """Someone who is tracked is also observed between visits, and is then at no place."""
    if not len(record.place):
        return {}
    _, start, end = record.on_the_clock
    order = np.argsort(start, kind="stable")  # the clock runs backwards once a year
    visits, place = grid_of_spans(start[order], end[order], _REGULARITY_STEP), record.place[order]
    since, until = np.sort(record.observed[1:])
    seen = grid_of_spans(since, until, _REGULARITY_STEP)
    observed = np.union1d(visits.ticks, seen.ticks) if record.has_stays else visits.ticks
    shares = {}
    for days in (1, 7):
        lag = timedelta(days=days) // _REGULARITY_STEP
        ticks = observed[np.isin(observed - lag, observed)]
        if len(ticks) >= _FEWEST_COMPARISONS:
            now, then = visits.rows_at(ticks), visits.rows_at(ticks - lag)
            shares[days] = float(np.mean((now >= 0) & (then >= 0) & (place[now] == place[then])))
    return shares
