"""A trace as a position at any time, and the stretches of it that are to be filled."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.track import Points
from mobviz.runtime.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Polyline:
    """Fixes joined by straight lines, in metres east + i north. It rests beyond its ends."""

    seconds: Floats
    points: Points

    def at(self, seconds: Floats) -> Points:
        return np.interp(seconds, self.seconds, self.points)

    def unseen_s(self, seconds: Floats) -> Floats:
        """The `bridge_s` of each time between the fixes around it."""
        after = np.searchsorted(self._padded, seconds)
        return bridge_s(seconds - self._padded[after - 1], self._padded[after] - seconds)

    def travelled_m(self, seconds: Floats) -> Floats:
        """The distance along the line up to each time, in which no one journey counts for much."""
        return np.interp(seconds, self.seconds, self._travelled_m)

    @cached_property
    def _travelled_m(self) -> Floats:
        moves_m = np.abs(np.diff(self.points, prepend=self.points[0]))
        return np.minimum(moves_m, np.quantile(moves_m, 0.98)).cumsum()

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
    def ends_s(self) -> Floats:
        """Shape (2, gaps). Where the end is unknown, the start stands in for it."""
        return np.stack([self.start_s, self.start_s if self.open_ended else self.end_s])

    @cached_property
    def away_s(self) -> Floats:
        """Shape (2, times): the time since the start and until the end, which may be infinite."""
        until_s = self.end_s[self.gap] - self.seconds + (np.inf if self.open_ended else 0)
        return np.stack([self.seconds - self.start_s[self.gap], until_s])

    @cached_property
    def shares(self) -> Floats:
        """Shape (2, times): the weights of the two ends in the straight line."""
        along = self.away_s[0] / self.away_s.sum(axis=0)
        return np.stack([1 - along, along])

    @cached_property
    def bridge_s(self) -> Floats:
        return bridge_s(*self.away_s)

    def take(self, rows: slice | np.ndarray) -> "Gaps":
        """Some of the times, and only their gaps."""
        kept, gap = np.unique(self.gap[rows], return_inverse=True)
        return Gaps(self.start_s[kept], self.end_s[kept], gap, self.seconds[rows], self.open_ended)
