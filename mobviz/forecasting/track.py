"""One individual on the time grid, in metres.

A position is the complex number east + i north, so that distance is `abs` and turning a path is
a multiplication.
"""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.geodesy import LocalPlane
from mobviz.core.grid import Grid, grid_of_fixes
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.core.trace import Trace
from mobviz.runtime.lazy import cached_property

Points = NDArray[np.complexfloating]
NOWHERE = complex(np.nan, np.nan)

_FIXES_PER_STEP = 10
_FIXES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Track:
    """Row i of every array belongs to `ticks[i]`, and depends on no later fix."""

    trace: Trace
    grid: Grid
    fix_points: Points

    @classmethod
    def of(cls, trace: Trace, step: timedelta, plane: LocalPlane) -> "Track":
        trace = thinned(trace, step)
        return cls(
            trace, grid_of_fixes(trace.seconds, step), to_points(plane, trace.lat, trace.lon)
        )

    @property
    def ticks(self) -> Ints:
        return self.grid.ticks

    @cached_property
    def points(self) -> Points:
        return self.fix_points[self.grid.rows]

    @cached_property
    def wall(self) -> Floats:
        return wall_seconds(self.grid.seconds, self.trace.zone)

    @cached_property
    def clock(self) -> Points:
        """The hour of day, on the unit circle."""
        return np.exp(2j * np.pi * (self.wall % DAY_S) / DAY_S)

    def has(self, ticks: Ints) -> Bools:
        return self.grid.rows_at(ticks) >= 0

    def rows_of(self, ticks: Ints) -> Ints:
        """The rows of ticks that the track has."""
        return np.searchsorted(self.ticks, ticks)

    def at(self, ticks: Ints) -> Points:
        """Positions at ticks of any shape; NaN where there is none."""
        return self._pick(self.fix_points, ticks, NOWHERE)

    def degrees_at(self, ticks: Ints) -> tuple[Floats, Floats]:
        return self._pick(self.trace.lat, ticks, np.nan), self._pick(self.trace.lon, ticks, np.nan)

    def altitude_at(self, ticks: Ints) -> Floats:
        if self.trace.alt is None:
            return np.full(np.shape(ticks), np.nan)
        return self._pick(self.trace.alt, ticks, np.nan)

    def _pick(self, per_fix: np.ndarray, ticks: Ints, missing: complex) -> np.ndarray:
        rows = self.grid.rows_at(ticks)
        return np.where(rows >= 0, per_fix[rows], missing)


def thinned(trace: Trace, step: timedelta) -> Trace:
    """The last fix of each tenth of a step, so that memory follows the grid and not the fixes.

    Every tick keeps its position, and the fixes just before it still give a velocity.
    """
    step_s, kept = step.total_seconds(), []
    for first in range(0, len(trace), _FIXES_AT_ONCE):
        seconds = trace.seconds[first : first + _FIXES_AT_ONCE + 1]
        slots = np.ceil(seconds / step_s * _FIXES_PER_STEP)
        kept.append(first + np.flatnonzero(np.diff(slots, append=np.inf)[:_FIXES_AT_ONCE]))
    return trace.take(np.concatenate(kept)) if sum(map(len, kept)) < len(trace) else trace


def ticks_of(trace: Trace, step: timedelta) -> Ints:
    return grid_of_fixes(thinned(trace, step).seconds, step).ticks


def to_points(plane: LocalPlane, lat: Floats, lon: Floats) -> Points:
    return plane.to_metres(lat, lon).view(np.complex128)[:, 0]


def to_degrees(plane: LocalPlane, points: Points) -> tuple[Floats, Floats]:
    """Latitudes and longitudes; NaN for a point that is missing or off the globe."""
    lat, lon = plane.to_degrees(as_columns(points))
    on_globe = np.isfinite(lat) & np.isfinite(lon)
    return np.where(on_globe, lat, np.nan), np.where(on_globe, lon, np.nan)


def bearing_deg(moves: Points) -> Floats:
    """Clockwise from north."""
    return (90 - np.angle(moves, deg=True).astype(float)) % 360


def as_columns(*parts: np.ndarray) -> Floats:
    """Real columns side by side; a complex part gives two."""
    columns = [
        column
        for part in parts
        for column in ((part.real, part.imag) if np.iscomplexobj(part) else (part,))
    ]
    return np.stack(columns, axis=-1, dtype=np.float64)
