"""Activity by hour of the day, which shows whether bare times were read on the right clock."""

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S, hour_of_day, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Floats, codes, to_seconds

_MOST_ROWS = 300_000
_WALKING_M_S = 0.5
_BEYOND_NOISE_M = 100


def activity_by_hour(data: Dataset) -> Floats:
    """The share of moves, arrivals and events in each of the 24 local hours."""
    moments = [
        _moves(data.fixes),
        data.events[["user", "time"]],
        data.sessions[["user", "start"]],
        data.encounters[["user_a", "start"]],
    ]
    counts = np.zeros(24)
    for table in moments:
        user, time = (table[name][:: len(table) // _MOST_ROWS + 1] for name in table)
        zones = pd.Categorical([data.zone_of(each) for each in user.cat.categories])[codes(user)]
        for zone, times in time.groupby(zones, observed=True):
            hours = hour_of_day(wall_seconds(to_seconds(times), zone)).astype(int)
            counts += np.bincount(hours, minlength=24)
    return counts / max(counts.sum(), 1)


def _moves(fixes: pd.DataFrame) -> pd.DataFrame:
    """A logger reports all night, so only the fixes that moved say when people are awake."""
    at = np.arange(1, len(fixes), len(fixes) // _MOST_ROWS + 1)
    here, before = fixes.iloc[at], fixes.iloc[at - 1]
    metres = distance_m(
        *(each[name].to_numpy() for each in (before, here) for name in ("lat", "lon"))
    )
    seconds = to_seconds(here["time"]) - to_seconds(before["time"])
    has_moved = metres > np.minimum(_WALKING_M_S * seconds, _BEYOND_NOISE_M)
    has_moved &= (codes(here["user"]) == codes(before["user"])) & (seconds < 2 * HOUR_S)
    return (here[has_moved] if has_moved.any() else fixes)[["user", "time"]]
