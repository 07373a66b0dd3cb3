"""Times on the axis of a chart, which a mistyped year must not squeeze."""

from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats

DAY_MS = 1_000 * DAY_S

_BUCKETS = 1_000


def clock_times(times: pd.Series | pd.DatetimeIndex) -> Floats:
    """Local clock readings for an axis of type "date", as numbers, which travel compactly."""
    wall = pd.DatetimeIndex(times).tz_localize(None)
    return (wall - pd.Timestamp(0)).total_seconds().to_numpy() * 1_000


def date_axis(times_ms: Floats) -> dict[str, object]:
    """An axis over the main period of these clock readings."""
    first, last = main_period(times_ms / 1_000)
    margin = max(DAY_S, 0.02 * (last - first))
    return {"type": "date", "range": [1_000 * (first - margin), 1_000 * (last + margin)]}


def lag_unit(longest: timedelta) -> tuple[str, timedelta]:
    """The unit in which lags up to this length read best."""
    if longest <= timedelta(hours=3):
        return "min", timedelta(minutes=1)
    return ("h", timedelta(hours=1)) if longest <= timedelta(days=5) else ("days", timedelta(1))


def time_line(seconds: Floats, values: Floats, zone: str, gap_s: float) -> dict[str, np.ndarray]:
    """`x` and `y` of a line that breaks at gaps. A sliver of the axis keeps only its extremes."""
    first, last = main_period(seconds)
    inside = (seconds >= first) & (seconds <= last)
    seconds, values = seconds[inside], values[inside]
    sliver_s = max((last - first) / _BUCKETS, 1e-3)
    sliver = (seconds - first) // sliver_s
    order = np.lexsort((values, sliver))
    opens = np.diff(sliver, prepend=-1) > 0
    rows = np.unique(order[opens | np.roll(opens, -1)])
    stretch = np.cumsum(np.diff(seconds, prepend=first) > max(gap_s, sliver_s))
    breaks = np.flatnonzero(np.diff(stretch[rows])) + 1
    x = wall_seconds(seconds[rows], zone) * 1_000
    y = values[rows].astype(np.float32)
    return {"x": np.insert(x, breaks, x[breaks]), "y": np.insert(y, breaks, np.nan)}
