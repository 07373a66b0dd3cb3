"""How far someone travels and ranges."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.extending import register_jitable

from mobviz.core.clock import day_number, wall_seconds
from mobviz.core.geodesy import EARTH_RADIUS_M
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Bools, Floats, Ints, ranges
from mobviz.core.trace import Trace


@dataclass(frozen=True, eq=False)
class Movement:
    """Positions in a period: fixes or, failing those, each visit's place at its start and end.

    `is_gap`, `steps_m` and `travelled_m` describe the step from each position to the next.
    """

    trace: Trace
    has_fixes: bool
    gap_s: float  # a longer silence is a gap
    is_gap: Bools
    dwell_s: Floats  # the time that each position stands for
    steps_m: Floats
    travelled_m: Floats  # nothing across a gap, nor for the jitter within a stay
    gyration_m: float  # root mean square distance from the mean position, over that time

    @property
    def unbroken_spans(self) -> tuple[Floats, Floats]:
        """The start and end of each stretch between gaps."""
        seconds, before_gap = self.trace.seconds, np.flatnonzero(self.is_gap)
        return seconds[np.append(0, before_gap + 1)], seconds[np.append(before_gap, -1)]

    def by_day(self) -> tuple[Ints, Floats]:
        """The local days that have a position, and the metres of the steps that end on each."""
        day = np.maximum.accumulate(day_number(wall_seconds(self.trace.seconds, self.trace.zone)))
        firsts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
        return day[firsts], np.add.reduceat(np.append(0.0, self.travelled_m), firsts)


def of_fixes(
    whole: Trace, since: float, until: float, stay_start: Floats, stay_end: Floats
) -> Movement | None:
    rows = slice(*np.searchsorted(whole.seconds, [since, until]))
    trace, steady = whole.take(rows), whole.without_drift().take(rows)
    if not len(trace):
        return None
    usual_s = interval.total_seconds() if (interval := whole.interval) else 1.0
    intervals, gap_s = np.diff(trace.seconds), gap_limit_s(usual_s)
    is_gap = intervals > gap_s
    # Weighting by time keeps a logger that speeds up on the move from inflating the range.
    dwell_s = np.append(np.where(is_gap, usual_s, intervals), usual_s)
    steps_m, gyration_m = steps_and_gyration(steady.lat, steady.lon, dwell_s)
    travelled_m = np.where(is_gap, 0.0, steps_m)
    first, last = (np.searchsorted(trace.seconds, edge) for edge in (stay_start, stay_end))
    travelled_m[ranges(first, np.maximum(np.minimum(last, len(steps_m)) - first, 0))] = 0
    return Movement(trace, True, gap_s, is_gap, dwell_s, steps_m, travelled_m, gyration_m)


def between_visits(
    user: str, zone: str, start: Floats, end: Floats, lat: Floats, lon: Floats
) -> Movement | None:
    """Straight lines from place to place. None if no place has coordinates."""
    start, end, lat, lon = (column[np.isfinite(lat + lon)] for column in (start, end, lat, lon))
    if not len(start):
        return None
    end = np.minimum(end, np.append(start[1:], np.inf))
    seconds = np.column_stack([start, end]).ravel()
    trace = Trace(user, zone, seconds, np.repeat(lat, 2), np.repeat(lon, 2))
    gap_s = gap_limit_s(np.median(np.diff(start)) if len(start) > 1 else 0.0)
    is_gap = np.diff(seconds) > gap_s
    is_gap[::2] = False
    dwell_s = np.repeat(np.maximum(end - start, 1.0) / 2, 2)
    steps_m, gyration_m = steps_and_gyration(trace.lat, trace.lon, dwell_s)
    travelled_m = np.where(is_gap, 0.0, steps_m)
    return Movement(trace, False, gap_s, is_gap, dwell_s, steps_m, travelled_m, gyration_m)


def steps_and_gyration(lat: Floats, lon: Floats, weights: Floats) -> tuple[Floats, float]:
    """The great-circle length of each step, and the weighted radius of gyration, in metres."""
    return _on_the_sphere(np.radians(lat), np.radians(lon), weights)


@njit(nogil=True, cache=True, fastmath=True)
def _on_the_sphere(phi: Floats, east: Floats, weights: Floats) -> tuple[Floats, float]:
    x, y, z = np.empty(len(phi)), np.empty(len(phi)), np.empty(len(phi))
    mean_x = mean_y = mean_z = 0.0
    for i in range(len(phi)):
        ring = np.cos(phi[i])
        x[i], y[i], z[i] = ring * np.cos(east[i]), ring * np.sin(east[i]), np.sin(phi[i])
        mean_x += weights[i] * x[i]
        mean_y += weights[i] * y[i]
        mean_z += weights[i] * z[i]
    length = max(np.sqrt(mean_x**2 + mean_y**2 + mean_z**2), 1e-300)
    mean_x, mean_y, mean_z = mean_x / length, mean_y / length, mean_z / length
    steps_m, squares, total = np.empty(len(phi) - 1), 0.0, 0.0
    for i in range(len(phi)):
        squares += weights[i] * _arc_m(x[i] - mean_x, y[i] - mean_y, z[i] - mean_z) ** 2
        total += weights[i]
        if i:
            steps_m[i - 1] = _arc_m(x[i] - x[i - 1], y[i] - y[i - 1], z[i] - z[i - 1])
    return steps_m, np.sqrt(squares / total)


@register_jitable
def _arc_m(dx: float, dy: float, dz: float) -> float:
    """The arc over a chord of the unit sphere. Up to 60 km, two terms are exact to 0.01 mm."""
    chord = np.sqrt(dx * dx + dy * dy + dz * dz)
    angle = chord + chord**3 / 24 if chord < 0.01 else 2 * np.arcsin(min(chord / 2, 1.0))
    return EARTH_RADIUS_M * angle
