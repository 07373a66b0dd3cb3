"""How far individuals travel and range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import asin, cos, sin, sqrt

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from mobviz.core.clock import day_number, wall_seconds
from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.grid import sampling
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Bools, Floats, Ints, Spans, changes, ranges, rows_by_id, to_seconds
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
    def unbroken_spans(self) -> Spans:
        """The owner, start and end of each stretch between gaps."""
        seconds, before_gap = self.trace.seconds, np.flatnonzero(self.is_gap)
        firsts = np.append(0, before_gap + 1)
        return self.owner[firsts], seconds[firsts], seconds[np.append(before_gap, -1)]

    def by_day(self) -> tuple[Ints, Ints, Floats]:
        """Each owner's local days with a position, and the metres of the steps ending there."""
        apart = self.owner * _DAYS_APART
        day = apart + day_number(wall_seconds(self.trace.seconds, self.trace.zone))
        day = np.maximum.accumulate(day)  # the clock runs backwards once a year
        firsts = np.flatnonzero(changes(day))
        metres = np.add.reduceat(np.append(0.0, self.travelled_m), firsts)
        return self.owner[firsts], day[firsts] - apart[firsts], metres


def follow_fixes(
    fixes: pd.DataFrame,
    users: Sequence[str],
    zone: str,
    stays: Spans | None,
    since: float,
    until: float,
) -> Movement | None:
    """Within a period. `fixes` are whole records, whose `user` is a position in `users`."""
    owner, seconds = fixes["user"].to_numpy(copy=True), to_seconds(fixes["time"])
    fixes = fixes.assign(user=pd.Categorical.from_codes(owner, range(len(users))))
    usual_s = np.nan_to_num(sampling(fixes)[0], nan=1.0)
    trace = Trace(users[0], zone, seconds, fixes["lat"].to_numpy(), fixes["lon"].to_numpy())
    lat, lon = trace.lat, trace.lon
    if "accuracy" in fixes:
        stated = replace(trace, accuracy_m=fixes["accuracy"].to_numpy())
        own = [stated.take(rows).without_drift() for rows in rows_by_id(fixes["user"]).values()]
        lat, lon = np.hstack([(each.lat, each.lon) for each in own])
    if not (inside := (seconds >= since) & (seconds < until)).any():
        return None
    rows = slice(None) if inside.all() else inside
    trace, owner = trace.take(rows), owner[rows]

    intervals, gap_s = np.diff(trace.seconds), gap_limit_s(usual_s)
    is_gap = (intervals > gap_s[owner[1:]]) | changes(owner)[1:]
    # Weighting by time keeps a logger that speeds up on the move from inflating the range.
    dwell_s = np.append(np.where(is_gap, usual_s[owner[:-1]], intervals), usual_s[owner[-1]])
    steps_m, gyration_m = steps_and_gyration(lat[rows], lon[rows], dwell_s, owner, len(users))
    travelled_m = np.where(is_gap, 0.0, steps_m)
    if stays:
        moments = owner + 1j * trace.seconds  # complex numbers sort by owner, then time
        first, last = (np.searchsorted(moments[:-1], stays[0] + 1j * edge) for edge in stays[1:])
        travelled_m[ranges(first, last - first)] = 0
    return Movement(trace, owner, True, gap_s, is_gap, dwell_s, steps_m, travelled_m, gyration_m)


def follow_visits(arrivals: Trace, end: Floats, owner: Ints, owners: int) -> Movement | None:
    """Straight lines from place to place. `arrivals` has each visit's start and coordinates."""
    if not (known := np.isfinite(arrivals.lat + arrivals.lon)).any():
        return None
    arrivals, owner = arrivals.take(known), owner[known]
    start, is_last = arrivals.seconds, np.roll(changes(owner), -1)
    following = np.where(is_last, np.nan, np.roll(start, -1))
    end = np.fmin(end[known], following)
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
    steps_m, squares = np.empty(len(lat)), np.zeros(owners)
    scratch = np.empty((len(lat), 3)), np.zeros((owners, 3))
    _on_the_sphere(np.radians(lat), np.radians(lon), weights, owner, *scratch, steps_m, squares)
    totals = np.bincount(owner, weights, owners)
    return steps_m[1:], np.sqrt(squares / np.where(totals > 0, totals, np.nan))


@kernel(fastmath=True, error_model="numpy")
def _on_the_sphere(
    phi: Floats,
    east: Floats,
    weights: Floats,
    owner: Ints,
    points: Floats,
    sums: Floats,
    steps_m: Floats,
    squares: Floats,
) -> None:
    """Write the step to each point, and add up each owner's weighted squares about their mean."""
    x = y = z = 0.0
    for i in range(len(phi)):
        ring, own, weight = cos(phi[i]), owner[i], weights[i]
        last_x, last_y, last_z = x, y, z
        x, y, z = ring * cos(east[i]), ring * sin(east[i]), sin(phi[i])
        points[i, 0], points[i, 1], points[i, 2] = x, y, z
        steps_m[i] = _arc_m(x - last_x, y - last_y, z - last_z)
        for axis in range(3):
            sums[own, axis] += weight * points[i, axis]
    for i in range(len(phi)):
        own = owner[i]
        if i == 0 or own != owner[i - 1]:
            x, y, z = sums[own, 0], sums[own, 1], sums[own, 2]
            length = sqrt(x * x + y * y + z * z) + 1e-300
            x, y, z = x / length, y / length, z / length
        away_m = _arc_m(points[i, 0] - x, points[i, 1] - y, points[i, 2] - z)
        squares[own] += weights[i] * away_m * away_m


@register_jitable
def _arc_m(dx: float, dy: float, dz: float) -> float:
    """The arc over a chord of the unit sphere. Up to 60 km, two terms are exact to 0.01 mm."""
    chord = sqrt(dx * dx + dy * dy + dz * dz)
    angle = chord * (1 + chord * chord / 24) if chord < 0.01 else 2 * asin(min(chord / 2, 1.0))
    return EARTH_RADIUS_M * angle
