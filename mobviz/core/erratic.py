"""Recognise a trace that hops between two whereabouts, as when two devices share an id."""

import numpy as np

from mobviz.core.geodesy import distance_m
from mobviz.core.trace import Trace

_SAMPLED_FIXES = 1_000
_HOP_M = 1_000
_HOP_SPEED_M_S = 55
_ERRATIC_SHARE = 0.05
_FEWEST_HOPS = 10


def is_erratic(trace: Trace) -> bool:
    """Whether over 5% of fixes lie a kilometre out and back, at a speed that needs an aircraft."""
    row = np.arange(1, len(trace) - 1, len(trace) // _SAMPLED_FIXES + 1)
    out, back, across = (
        distance_m(trace.lat[a], trace.lon[a], trace.lat[b], trace.lon[b])
        for a, b in ((row - 1, row), (row, row + 1), (row - 1, row + 1))
    )
    hop_m, elapsed_s = np.minimum(out, back), trace.seconds[row + 1] - trace.seconds[row - 1]
    hops = (hop_m > _HOP_M) & (across < hop_m / 2) & (out + back > _HOP_SPEED_M_S * elapsed_s)
    return hops.sum() >= max(_ERRATIC_SHARE * len(row), _FEWEST_HOPS)
