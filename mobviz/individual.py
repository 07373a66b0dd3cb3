"""How far one person ranges, where they spend their time, and how regular they are."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from mobviz.coverage import split_into_eras
from mobviz.dataset import Dataset
from mobviz.encounters.extraction import EncounterRules
from mobviz.mobility.clock import DAY_S, HOUR_S, day_number, wall_seconds
from mobviz.mobility.geodesy import LocalPlane
from mobviz.mobility.grid import grid_of_spans
from mobviz.mobility.stays import gap_limit_s
from mobviz.mobility.trace import Trace
from mobviz.tables import Floats, codes, ranges, to_seconds

_REGULARITY_STEP = timedelta(minutes=30)
_FEWEST_COMPARISONS = 20
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class Movement:
    """Fixes in a period. A silence longer than `gap_s` is a gap."""

    trace: Trace
    gap_s: float
    travelled_m: float  # between consecutive fixes, gaps left out
    gyration_m: float  # root mean square distance from the mean position, over tracked time
    from_centre_m: Floats  # from the median position


@dataclass(frozen=True, eq=False)
class Portrait:
    """One person over a period.

    `places`: place, visits, hours, share (of the time in visits)[, lat, lon, name], by time spent.
    `diary`: place, day, hour, hours: the visits on the local clock, cut at midnight.
    `same_place`: by lag in days, how often two observed moments that far apart share a place.
    """

    user: str
    days: tuple[date, date]
    movement: Movement | None
    places: pd.DataFrame
    diary: pd.DataFrame
    same_place: dict[int, float]


def recorded_days(data: Dataset, user: str) -> tuple[list[date], tuple[date, date]]:
    """The local days with a record, and the first and last of their main run."""
    visits = data.visits[data.visits["user"] == user]
    seconds = [to_seconds(visits["start"]), to_seconds(visits["end"])]
    if user in data.tracked_users:
        seconds.append(data.trace(user).seconds)
    days = np.unique(day_number(wall_seconds(np.concatenate(seconds), data.zone_of(user))))
    main = max(split_into_eras(days), key=len)
    return [_date(day) for day in days], (_date(main[0]), _date(main[-1]))


def portray(data: Dataset, user: str, first: date, last: date) -> Portrait:
    """The person from the start of the local day `first` to the end of `last`."""
    since, until = (first - _EPOCH).days * DAY_S, ((last - _EPOCH).days + 1) * DAY_S
    visits = data.visits[data.visits["user"] == user]
    start, end = (
        wall_seconds(to_seconds(visits[edge]), data.zone_of(user)) for edge in ("start", "end")
    )
    elapsed = to_seconds(visits["end"]) - to_seconds(visits["start"])
    inside = ((start >= since) | (end > since)) & (start < until)
    cut = np.maximum(since - start, 0) + np.maximum(end - until, 0)
    visits = visits.assign(hours=(elapsed - cut) / HOUR_S)[inside]
    start, end = np.maximum(start[inside], since), np.minimum(end[inside], until)
    movement = _movement(data.trace(user), since, until) if user in data.tracked_users else None
    tracked = movement if data.visit_source == "stays" else None
    return Portrait(
        user,
        (first, last),
        movement,
        _places(visits, data.places),
        _diary(visits["place"], start, end),
        _same_place(codes(visits["place"]), start, end, tracked),
    )


def companions(data: Dataset, user: str, first: date, last: date) -> pd.DataFrame:
    """user, encounters, hours: whom the person met on these local days, the longest first."""
    met = EncounterRules().index(data).table([user])
    day = day_number(wall_seconds(to_seconds(met["start"]), data.zone_of(user)))
    met = met[(day >= (first - _EPOCH).days) & (day <= (last - _EPOCH).days)]
    other = met["user_a"].where(met["user_a"] != user, met["user_b"]).rename("user")
    hours = (met["end"] - met["start"]) / timedelta(hours=1)
    totals = hours.groupby(other).agg(encounters="size", hours="sum").reset_index()
    return totals.astype({"user": str}).sort_values("hours", ascending=False, ignore_index=True)


def _date(day: int) -> date:
    return _EPOCH + timedelta(days=int(day))


def _movement(whole: Trace, since: float, until: float) -> Movement | None:
    wall = wall_seconds(whole.seconds, whole.zone)
    trace = whole.take((wall >= since) & (wall < until))
    if not len(trace):
        return None
    usual_s = (whole.interval or timedelta(0)).total_seconds()
    intervals = np.diff(trace.seconds)
    is_gap = intervals > gap_limit_s(usual_s)
    # Weighting by time keeps a logger that speeds up on the move from inflating the range.
    weights = np.append(np.where(is_gap, usual_s, intervals), usual_s or 1.0)
    metres = LocalPlane.around(trace.lat, trace.lon).to_metres(trace.lat, trace.lon)
    spread = metres - np.average(metres, axis=0, weights=weights)
    return Movement(
        trace,
        gap_s=gap_limit_s(usual_s),
        travelled_m=float(trace.steps_m[~is_gap].sum()),
        gyration_m=float(np.sqrt(np.average((spread**2).sum(axis=1), weights=weights))),
        from_centre_m=np.hypot(*metres.T),
    )


def _places(visits: pd.DataFrame, located: pd.DataFrame) -> pd.DataFrame:
    totals = visits.groupby("place")["hours"].agg(visits="size", hours="sum").reset_index()
    totals["share"] = totals["hours"] / totals["hours"].sum()
    totals = totals.sort_values(["hours", "visits"], ascending=False, kind="stable")
    return totals.astype({"place": str}).merge(located.astype({"place": str}), "left", "place")


def _diary(place: pd.Series, start: Floats, end: Floats) -> pd.DataFrame:
    first_day = day_number(start)
    pieces = np.maximum(np.ceil(end / DAY_S).astype(int) - first_day, 1)
    visit = np.repeat(np.arange(len(start)), pieces)
    day = ranges(first_day, pieces)
    opens, closes = (np.clip(edge[visit] - day * DAY_S, 0, DAY_S) / HOUR_S for edge in (start, end))
    return pd.DataFrame(
        {
            "place": place.to_numpy(str)[visit],
            "day": pd.to_datetime(day, unit="D"),
            "hour": opens,
            "hours": np.maximum(closes - opens, 0),
        }
    )


def _same_place(
    place: np.ndarray, start: Floats, end: Floats, tracked: Movement | None
) -> dict[int, float]:
    """Someone who is `tracked` is also observed between visits, and is then at no place."""
    if not len(place):
        return {}
    order = np.argsort(start, kind="stable")  # the clock runs backwards once a year
    visits, place = grid_of_spans(start[order], end[order], _REGULARITY_STEP), place[order]
    observed = visits.ticks
    if tracked:
        wall = np.sort(wall_seconds(tracked.trace.seconds, tracked.trace.zone))
        unbroken = np.flatnonzero(np.diff(wall) <= tracked.gap_s)
        between = grid_of_spans(wall[unbroken], wall[unbroken + 1], _REGULARITY_STEP)
        observed = np.union1d(observed, between.ticks)
    shares = {}
    for days in (1, 7):
        lag = timedelta(days=days) // _REGULARITY_STEP
        ticks = observed[np.isin(observed - lag, observed)]
        if len(ticks) >= _FEWEST_COMPARISONS:
            now, then = visits.rows_at(ticks), visits.rows_at(ticks - lag)
            shares[days] = float(np.mean((now >= 0) & (then >= 0) & (place[now] == place[then])))
    return shares
