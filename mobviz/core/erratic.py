"""Recognise a trace that hops between two whereabouts, as when two devices share an id.

A hop is a fix that lies a kilometre out and back. A trace is erratic when 5% of its fixes hop at
the speed of an aircraft, or 30% hop straight back at the speed of a car.
"""

import numpy as np
import pandas as pd

from mobviz.core.geodesy import distance_m
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints, ranges, row_bounds, to_micros
from mobviz.core.trace import Trace

_SAMPLED_FIXES = 1_000
_HOP_M = 1_000
_FEWEST_HOPS = 10
# The least speed in m/s, the most that a return may miss by, and the least share of the fixes.
_SIGNS = ((55, 0.5, 0.05), (10, 0.1, 0.3))


def find_erratic(fixes: pd.DataFrame) -> list[str]:
    """The users of a table of fixes whose traces are erratic."""
    position = fixes["lat"].to_numpy(), fixes["lon"].to_numpy()
    found = _judge(row_bounds(fixes["user"]), to_micros(fixes["time"]), *position)
    return list(fixes["user"].cat.categories[found])


def is_erratic(trace: Trace) -> bool:
    micros = trace.seconds * MICROS_PER_SECOND
    return bool(_judge(np.array([0, len(trace)]), micros, trace.lat, trace.lon)[0])


def measure_hops(lat: Floats, lon: Floats, at: Ints) -> list[Floats]:
    """Metres to these fixes, on to the next, and straight from the one before to the next."""
    legs = (at - 1, at), (at, at + 1), (at - 1, at + 1)
    return [distance_m(lat[a], lon[a], lat[b], lon[b]) for a, b in legs]


def _judge(bounds: Ints, micros: Ints | Floats, lat: Floats, lon: Floats) -> Bools:
    sizes = np.diff(bounds)
    stride = sizes // _SAMPLED_FIXES + 1
    counts = np.where(sizes > _FEWEST_HOPS, -(-(sizes - 2) // stride), 0)
    user = np.repeat(np.arange(len(counts)), counts)
    row = bounds[user] + 1 + stride[user] * ranges(np.zeros_like(counts), counts)
    out, back, across = measure_hops(lat, lon, row)
    hop_m = np.minimum(out, back)
    elapsed_s = (micros[row + 1] - micros[row - 1]) / MICROS_PER_SECOND
    found = np.zeros(len(counts), dtype=bool)
    for speed_m_s, miss, share in _SIGNS:
        is_hop = (hop_m > _HOP_M) & (across < miss * hop_m) & (out + back > speed_m_s * elapsed_s)
        hops = np.bincount(user[is_hop], minlength=len(counts))
        found |= hops >= np.maximum(share * counts, _FEWEST_HOPS)
    return found
