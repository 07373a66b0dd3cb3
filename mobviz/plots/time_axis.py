"""Lines over time that break at gaps, stay light, and are not squeezed by a mistyped year."""

import numpy as np

from mobviz.core.clock import wall_seconds
from mobviz.core.eras import main_period
from mobviz.core.tables import Floats

_BUCKETS = 1_000


def time_line(seconds: Floats, values: Floats, zone: str, gap_s: float) -> dict[str, np.ndarray]:
    """`x` and `y` for a date axis. Each sliver of the axis keeps its lowest and highest value."""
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
