"""How far individuals travel and range."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from mobviz.core.clock import day_number, wall_seconds
from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.core.trace import Trace
from mobviz.runtime.kernels import kernel

_DAYS_APART = 2**24  # more than any two dates are


@dataclass(frozen=True, eq=False)
class Movement:
    """Positions in a period: fixes or, failing those, each visit's place at its start and end.

    `trace` holds one individual after another, and `owner` numbers them. `is_gap`, `steps_m` and
    `travelled_m` describe the step from each position to the next.
    """

    trace: Trace
    owner: Ints
    has_fixes: bool
    gap_s: Floats  # by owner: a longer silence is a gap
    is_gap: Bools  # also the step to the next owner
    dwell_s: Floats  # the time that each position stands for
    steps_m: Floats
    travelled_m: Floats  # nothing across a gap, nor for the jitter within a stay
    gyration_m: Floats  # by owner: root mean square distance from the mean position, over time

    @property
    def unbroken_spans(self) -> tuple[Ints, Floats, Floats]:
        """The owner, start and end of each stretch between gaps."""
        seconds, before_gap = self.trace.seconds, np.flatnonzero(self.is_gap)
        firsts = np.append(0, before_gap + 1)
        return self.owner[firsts], seconds[firsts], seconds[np.append(before_gap, -1)]

    def by_day(self) -> tuple[Ints, Ints, Floats]:
        """Each owner's local days with a position, and the metres of the steps ending there."""
        apart = self.owner * _DAYS_APART
        day = apart + day_number(wall_seconds(self.trace.seconds, self.trace.zone))
        day = np.maximum.accumulate(day)  # the clock runs backwards once a year
        firsts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
        metres = np.add.reduceat(np.append(0.0, self.travelled_m), firsts)
        return self.owner[firsts], day[firsts] - apart[firsts], metres


def of_fixes(trace: Trace, steady: Trace, owner: Ints, usual_s: Floats, stay: Bools) -> Movement:
    """`steady` is the trace without drift, and `usual_s` each owner's median interval.

    `stay` is, for each fix, whether the step from it lies within a stay.
    """
    intervals, gap_s = np.diff(trace.seconds), gap_limit_s(usual_s)
    is_gap = (intervals > gap_s[owner[1:]]) | (owner[1:] != owner[:-1])
    # Weighting by time keeps a logger that speeds up on the move from inflating the range.
    dwell_s = np.append(np.where(is_gap, usual_s[owner[:-1]], intervals), usual_s[owner[-1]])
    steps_m, gyration_m = steps_and_gyration(steady.lat, steady.lon, dwell_s, owner, len(gap_s))
    travelled_m = np.where(is_gap | stay[:-1], 0.0, steps_m)
    return Movement(trace, owner, True, gap_s, is_gap, dwell_s, steps_m, travelled_m, gyration_m)


def between_visits(arrivals: Trace, end: Floats, owner: Ints, owners: int) -> Movement:
    """Straight lines from place to place. `arrivals` has each visit's start and coordinates."""
    start, is_last = arrivals.seconds, np.diff(owner, append=-1) != 0
    following = np.where(is_last, np.nan, np.roll(start, -1))
    end = np.fmin(end, following)
    usual_s = pd.Series(following - start).groupby(owner).median().reindex(range(owners))
    gap_s = gap_limit_s(usual_s.fillna(0).to_numpy())
    lat, lon, both = arrivals.lat.repeat(2), arrivals.lon.repeat(2), owner.repeat(2)
    trace = Trace(arrivals.user, arrivals.zone, np.column_stack([start, end]).ravel(), lat, lon)
    is_gap = np.zeros(len(trace) - 1, dtype=bool)
    is_gap[1::2] = (is_last | (following - end > gap_s[owner]))[:-1]
    dwell_s = np.repeat(np.maximum(end - start, 1.0) / 2, 2)
    steps_m, gyration_m = steps_and_gyration(lat, lon, dwell_s, both, owners)
    travelled_m = np.where(is_gap, 0.0, steps_m)
    return Movement(trace, both, False, gap_s, is_gap, dwell_s, steps_m, travelled_m, gyration_m)


def steps_and_gyration(
    lat: Floats, lon: Floats, weights: Floats, owner: Ints, owners: int
) -> tuple[Floats, Floats]:
    """The great-circle length of each step, and each owner's weighted radius of gyration.

    In metres. An owner without a position has NaN.
    """
    steps_m, squares = _on_the_sphere(np.radians(lat), np.radians(lon), weights, owner, owners)
    totals = np.bincount(owner, weights, owners)
    return steps_m, np.sqrt(squares / np.where(totals > 0, totals, np.nan))


@kernel(fastmath=True)
def _on_the_sphere(
    phi: Floats, east: Floats, weights: Floats, owner: Ints, owners: int
) -> tuple[Floats, Floats]:
    x, y, z = np.empty(len(phi)), np.empty(len(phi)), np.empty(len(phi))
    sums = np.zeros((owners, 3))
    for i in range(len(phi)):
        ring = np.cos(phi[i])
        x[i], y[i], z[i] = ring * np.cos(east[i]), ring * np.sin(east[i]), np.sin(phi[i])
        sums[owner[i], 0] += weights[i] * x[i]
        sums[owner[i], 1] += weights[i] * y[i]
        sums[owner[i], 2] += weights[i] * z[i]
    steps_m, squares = np.empty(len(phi) - 1), np.zeros(owners)
    mean_x = mean_y = mean_z = 0.0
    for i in range(len(phi)):
        if i == 0 or owner[i] != owner[i - 1]:
            mean_x, mean_y, mean_z = sums[owner[i], 0], sums[owner[i], 1], sums[owner[i], 2]
            length = max(np.sqrt(mean_x**2 + mean_y**2 + mean_z**2), 1e-300)
            mean_x, mean_y, mean_z = mean_x / length, mean_y / length, mean_z / length
        squares[owner[i]] += weights[i] * _arc_m(x[i] - mean_x, y[i] - mean_y, z[i] - mean_z) ** 2
        if i:
            steps_m[i - 1] = _arc_m(x[i] - x[i - 1], y[i] - y[i - 1], z[i] - z[i - 1])
    return steps_m, squares


@register_jitable
def _arc_m(dx: float, dy: float, dz: float) -> float:
    """The arc over a chord of the unit sphere. Up to 60 km, two terms are exact to 0.01 mm."""
    chord = np.sqrt(dx * dx + dy * dy + dz * dz)
    angle = chord + chord**3 / 24 if chord < 0.01 else 2 * np.arcsin(min(chord / 2, 1.0))
    return EARTH_RADIUS_M * angle
