"""One pair described: where each spends their time, how far apart they are, and when they meet."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, HOUR_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import centre, longitude_near
from mobviz.core.grid import cut_spans, grid_of_fixes
from mobviz.core.tables import Floats, to_seconds
from mobviz.encounters.instants import positions_at
from mobviz.encounters.proximity import own_steps_s
from mobviz.pairs.sequences import cell_of


def time_at_places(data: Dataset, user: str) -> pd.DataFrame:
    """place, share, lat, lon: where this individual's visits go, the largest share first."""
    visits = data.visits[data.visits["user"] == user]
    time = (visits["end"] - visits["start"]).groupby(visits["place"].astype("str")).sum()
    shares = (time / time.sum()).sort_values(ascending=False).rename("share").reset_index()
    return shares.merge(data.places.astype({"place": "str"}), "left", "place")


def time_in_cells(data: Dataset, user: str, step: timedelta, cell_m: float) -> pd.DataFrame:
    """lat, lon, share: where this individual's tracked time goes, the largest share first."""
    trace = data.trace(user)
    trace = trace.take(grid_of_fixes(trace.seconds, step).rows)
    lon = longitude_near(trace.lon, centre(trace.lat, trace.lon)[1])
    spots = pd.DataFrame({"lat": trace.lat, "lon": lon}).groupby(cell_of(trace.lat, lon, cell_m))
    shares = spots.mean().assign(share=spots.size() / len(trace))
    return shares.sort_values("share", ascending=False, ignore_index=True)


def distance_over_time(data: Dataset, first: str, second: str) -> tuple[Floats, Floats, timedelta]:
    """Seconds and metres at the instants at which `find_proximity` compares them, and its step."""
    ends = data.fixes["user"].cat.categories.get_indexer([first, second])
    step = timedelta(seconds=np.nan_to_num(own_steps_s(data)[ends].max(), nan=DAY_S))
    positions = positions_at(data.select([first, second]).fixes, step)
    own = np.count_nonzero(positions.user == ends.min())
    _, a, b = np.intersect1d(positions.tick[:own], positions.tick[own:], return_indices=True)
    return positions.seconds(a), positions.metres(a, own + b), step


def hours_by_day(encounters: pd.DataFrame, zone: str) -> pd.DataFrame:
    """day, hours: the time in any of one pair's encounters, which are in order of start."""
    start, end = (wall_seconds(to_seconds(encounters[edge]), zone) for edge in ("start", "end"))
    end = np.maximum.accumulate(end)
    start[1:] = np.maximum(start[1:], end[:-1])  # two places at once are one time together
    _, day, opens, closes = cut_spans(start, end, DAY_S)
    table = pd.DataFrame({"day": day.astype("datetime64[D]"), "hours": (closes - opens) / HOUR_S})
    return table[table["hours"] > 0].groupby("day", as_index=False).sum()
