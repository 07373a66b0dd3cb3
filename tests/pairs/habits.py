"""Independent commuters whose habits change, and animals that wander."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from mobviz.core.geodesy import METRES_PER_DEGREE
from tests.pairs.people import dataset
from tests.tables import MONDAY

HOME, HOTEL, BEACH, NEW_HOME = 0, 7, 8, 9  # work is 1
TIMETABLES = {  # how many hours later everyone sets out, from Monday
    "alternating": (0, 3, 0, 3, 0, 3, 0),
    "in blocks": (0, 0, 3, 3, -2, 0, 0),
    "each day its own": (0, 2, 4, -2, 3, 0, 3),
}
CHANGES = (
    "none",
    "day off",
    "holiday week",
    "week away from Wednesday",
    "public holidays",
    "closure",
    "later hours",
    "drifting hours",
    "each moves home",
    "all move home",
)


def strangers(change, days, rng, count=20, timetable=(0,) * 7):
    """They use the same few cells, which is the hardest case for telling them apart."""
    day = np.arange(days)
    monday = days // 14 * 7
    off = {
        "day off": day == monday + 2,
        "holiday week": (monday <= day) & (day < monday + 7),
        "week away from Wednesday": (monday + 2 <= day) & (day < monday + 9),
        "public holidays": np.isin(day, rng.choice(days, days // 30 + 1, replace=False)),
        "closure": day >= days // 2,
    }.get(change, day < 0)
    later_h = {"later hours": 3 * (day >= days // 2), "drifting hours": 6 * day / days - 3}
    later_h = later_h.get(change, 0) + np.array(timetable)[day % 7]
    places = {}
    for person in range(count):
        hour = np.arange(24)[:, None]
        leaves, returns = rng.normal([[8], [17]], 1, (2, days)) + later_h
        outing = rng.integers(2, 6, days) * (rng.random(days) < 0.3)
        place = np.select([hour < leaves, hour < returns, hour < 21], [HOME, day % 7 < 5, outing])
        if "away" in change:
            is_out = (rng.normal(11, 1, days) < hour) & (hour < rng.normal(20, 1, days))
            place = np.where(off, np.where(is_out, BEACH, HOTEL), place)
        else:
            place[:, off] = HOME
        moves = {"each moves home": rng.integers(days), "all move home": days // 2}
        place[(place == HOME) & (day >= moves.get(change, days))] = NEW_HOME
        places[f"p{person:02}"] = place.T.ravel()
    return replace(dataset(places), copies={})


def herd(users, days, rng, minutes=(0, 0), behind_min=0, every_min=60):
    """One path, most active at dawn and dusk, that each records on a clock of their own."""
    at = np.arange(-1_440, 1_440 * (days + 1), 10)
    pace_m = 4 + 16 * (np.abs(at % 720 - 360) < 120)
    speed = lfilter([1], [1, -0.9], rng.normal(0, pace_m, (2, len(at))))
    path_m, frames = lfilter([1], [1, -0.999], speed), []
    for number, user in enumerate(users):
        when = np.arange(0, 1_440 * days, every_min) + minutes[number]
        north, east = (
            np.interp(when - number * behind_min, at, each) + rng.normal(0, 10, len(when))
            for each in path_m
        )
        place = {"lat": 10 + north / METRES_PER_DEGREE, "lon": 20 + east / METRES_PER_DEGREE}
        frames.append(
            pd.DataFrame({"user": user, "time": MONDAY + pd.to_timedelta(when, "min"), **place})
        )
    return pd.concat(frames, ignore_index=True)
