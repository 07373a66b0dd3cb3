"""Undo ping-pong: a device that hops between access points while its owner sits still."""

from datetime import timedelta

import numpy as np
import pandas as pd
from numba import njit

from mobviz.core.tables import Bools, Ints, codes, from_micros, to_micros


def smooth_ping_pong(visits: pd.DataFrame, longest: timedelta) -> pd.DataFrame:
    """Join a user's visits to one place across an absence of up to `longest`.

    Visits elsewhere in that absence (the B of A-B-A) are absorbed. `visits` is sorted by user and
    start, and so is the result.
    """
    end = to_micros(visits["end"]).copy()
    keep = np.ones(len(visits), dtype=bool)
    _absorb(
        codes(visits["user"]).astype(np.int64),
        codes(visits["place"]).astype(np.int64),
        to_micros(visits["start"]).copy(),
        end,
        longest // timedelta(microseconds=1),
        keep,
    )
    kept = visits.loc[keep, ["user", "place", "start"]].reset_index(drop=True)
    return kept.assign(end=from_micros(end[keep], visits["start"].dt.tz))


@njit(nogil=True, cache=True)
def _absorb(user: Ints, place: Ints, start: Ints, end: Ints, longest: int, keep: Bools) -> None:
    """Extends `end` and clears `keep` in place."""
    for visit in range(len(user)):
        if not keep[visit]:
            continue
        joined = visit
        for later in range(visit + 1, len(user)):
            if user[later] != user[visit] or start[later] > end[visit] + longest:
                break
            if keep[later] and place[later] == place[visit]:
                end[visit], keep[later] = max(end[visit], end[later]), False
                for hop in range(joined + 1, later):
                    if end[hop] - start[hop] <= longest and end[hop] <= end[visit]:
                        keep[hop] = False
                joined = later
