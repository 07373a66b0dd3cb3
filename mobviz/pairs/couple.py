"""One pair in detail: who leads, where each spends time, and how far apart they are."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import centre, distance_m, longitude_near
from mobviz.core.grid import grid_of_fixes
from mobviz.core.tables import Floats
from mobviz.pairs.information import information
from mobviz.pairs.ranking import SIGNIFICANT_Q
from mobviz.pairs.whereabouts import Whereabouts, cell_of

_LAG_REACH = timedelta(hours=6)
_LAG_STEPS = (4, 24)
_SPOTS_PER_CELL = 4


@dataclass(frozen=True, eq=False)
class Lags:
    """MI between the first person now and the second `steps` later."""

    steps: np.ndarray
    step: timedelta
    mi: Floats
    excess_mi: Floats
    lead: timedelta | None  # of the first person; zero for in step; None if no lag beats chance


def lags_between(where: Whereabouts, first: str, second: str) -> Lags:
    """The lead is read from excess MI: by raw MI, any early riser would lead any late one."""
    reach = int(np.clip(_LAG_REACH // where.step, *_LAG_STEPS))
    steps = np.arange(-reach, reach + 1)
    found = information(where, where.index(first), where.index(second), lag=steps)
    lead = None
    if np.isfinite(found.excess_mi).any():
        peak = np.nanargmax(found.excess_mi)
        if found.p_value[peak] * len(steps) < SIGNIFICANT_Q:
            gain = found.excess_mi[peak] - found.excess_mi[reach]
            is_level = gain <= 2 * np.sqrt(found.chance_variance[peak])
            lead = timedelta(0) if is_level else int(steps[peak]) * where.step
    return Lags(steps, where.step, found.mi, found.excess_mi, lead)


def time_shares(data: Dataset, where: Whereabouts, user: str) -> pd.DataFrame:
    """share, lat, lon[, place]: where this person's located time goes, the largest share first."""
    if where.cell_m is None:
        ids = [where.place_ids[label] for label in where.located(user)[1]]
        places = pd.Series(ids, name="place", dtype="str")
        shares = places.value_counts(normalize=True).rename("share").reset_index()
        return shares.merge(data.places.astype({"place": "str"}), "left", "place")
    trace = data.trace(user)
    trace = trace.take(grid_of_fixes(trace.seconds, where.step).rows)
    lon = longitude_near(trace.lon, centre(trace.lat, trace.lon)[1])
    spots = pd.DataFrame({"lat": trace.lat, "lon": lon}).groupby(
        cell_of(trace.lat, trace.lon, where.cell_m / _SPOTS_PER_CELL)
    )
    shares = spots.mean().assign(share=spots.size() / len(trace))
    return shares.sort_values("share", ascending=False, ignore_index=True)


def distance_over_time(
    data: Dataset, first: str, second: str, step: timedelta
) -> tuple[Floats, Floats]:
    """The instants at which both have a position, and the metres between them."""
    one, other = data.trace(first), data.trace(second)
    grid = grid_of_fixes(one.seconds, step)
    beside = grid_of_fixes(other.seconds, step).rows_at(grid.ticks)
    both = beside >= 0
    one, other = one.take(grid.rows[both]), other.take(beside[both])
    return grid.seconds[both], distance_m(one.lat, one.lon, other.lat, other.lon)


def same_place_by_day(where: Whereabouts, first: str, second: str) -> pd.DataFrame:
    """day, located, together: the hours that both were located, and those at one place."""
    (ticks, labels), (other_ticks, other_labels) = where.located(first), where.located(second)
    common, rows, other_rows = np.intersect1d(ticks, other_ticks, True, return_indices=True)
    hours = where.step / timedelta(hours=1)
    day = (common * where.step.total_seconds() // DAY_S).astype("datetime64[D]")
    together = labels[rows] == other_labels[other_rows]
    table = pd.DataFrame({"day": day, "located": hours, "together": together * hours})
    return table.groupby("day", as_index=False).sum()
