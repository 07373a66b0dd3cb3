"""A trace as a position at any time, and the stretches of it that are to be filled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats, Ints
from mobviz.core.trace import Trace
from mobviz.forecasting.track import Points, to_points


@dataclass(frozen=True, eq=False)
class Polyline:
    """Fixes joined by straight lines, in metres east + i north. It rests beyond its ends."""

    seconds: Floats
    points: Points

    @classmethod
    def of(cls, trace: Trace, plane: LocalPlane) -> "Polyline":
        return cls(trace.seconds, to_points(plane, trace.lat, trace.lon))

    def at(self, seconds: Floats) -> Points:
        return np.interp(seconds, self.seconds, self.points)

    def unseen_s(self, seconds: Floats) -> Floats:
        """The `bridge_s` of each time between the fixes around it."""
        after = np.searchsorted(self._padded, seconds)
        return bridge_s(seconds - self._padded[after - 1], self._padded[after] - seconds)

    @cached_property
    def _padded(self) -> Floats:
        return np.concatenate([[-np.inf], self.seconds, [np.inf]])


def nearest(times: np.ndarray, wanted: np.ndarray) -> Ints:
    """The row of the sorted `times` that is nearest to each one wanted."""
    after = np.minimum(np.searchsorted(times, wanted), len(times) - 1)
    before = np.maximum(after - 1, 0)
    return np.where(wanted - times[before] <= times[after] - wanted, before, after)


def bridge_s(since_s: Floats, until_s: Floats) -> Floats:
    """The time in which a random walk grows as uncertain as it is between two fixes.

    It is zero at either fix and a quarter of the gap in the middle. If there is no later fix,
    `until_s` is infinite, and it is the time since the last.
    """
    with np.errstate(divide="ignore"):
        return 1 / (1 / since_s + 1 / until_s)


@dataclass(frozen=True, eq=False)
class Gaps:
    """Gaps from the fix at `start_s` to that at `end_s`, and the times wanted within them.

    If they are `open_ended`, nothing is known of the position at `end_s` or later.
    """

    start_s: Floats
    end_s: Floats
    gap: Ints  # of each time
    seconds: Floats
    open_ended: bool = False

    @cached_property
    def length_s(self) -> Floats:
        return self.end_s - self.start_s

    @cached_property
    def known_end_s(self) -> Floats:
        return self.start_s if self.open_ended else self.end_s

    @cached_property
    def since_s(self) -> Floats:
        return self.seconds - self.start_s[self.gap]

    @cached_property
    def until_s(self) -> Floats:
        return (self.end_s[self.gap] - self.seconds) + (np.inf if self.open_ended else 0)

    @cached_property
    def shares(self) -> Floats:
        """The weights of the two ends in the straight line: shape (2, times)."""
        along = self.since_s / (self.since_s + self.until_s)
        return np.stack([1 - along, along])

    @cached_property
    def bridge_s(self) -> Floats:
        return bridge_s(self.since_s, self.until_s)

    def take(self, rows: slice | np.ndarray) -> "Gaps":
        """Some of the times, and only their gaps."""
        kept, gap = np.unique(self.gap[rows], return_inverse=True)
        return Gaps(self.start_s[kept], self.end_s[kept], gap, self.seconds[rows], self.open_ended)
