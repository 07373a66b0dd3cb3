"""The paths that an individual may have followed through a gap, and what speaks for each.

A reference path is a companion's at the same time, or the individual's own at another time. Moved
so that it meets the fixes at both ends of the gap, it suggests a departure from the straight line.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.geodesy import LocalPlane
from mobviz.core.grid import common_step
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.core.trace import Trace
from mobviz.forecasting.gaps.companions import find_companions
from mobviz.forecasting.gaps.polyline import Gaps, Polyline
from mobviz.forecasting.track import Points, as_columns, thinned, to_points

KINDS = LINE, RESTING, DAYS, PASSAGES, COMPANY = range(5)

_FEWEST_FIXES = 20
_MOST_PATHS = {DAYS: 10, PASSAGES: 6, COMPANY: 8}  # that one gap draws on
_DAYS_SEARCHED = np.r_[-45:0, 1:46][:, None]
_PASSAGES_SEARCHED = 48
_MOST_INDEXED_FIXES = 50_000
_VELOCITY_STEPS = 0.2  # the least time over which a velocity is measured
_MOST_UNSEEN = 0.75  # of the individual's own; a path that is as uncertain adds nothing
_COMPANION_LAG_S = 1e10  # longer than any record


class References(NamedTuple):
    """Arrays shaped (paths, times), after a first axis for the two ends where there are two."""

    kind: Ints  # (paths, 1)
    source: Ints  # which companion or lag
    usable: Bools
    position: Points
    offsets: Points  # from the path to the individual
    unseen_s: Floats
    ends_unseen_s: Floats


class Evidence:
    """All that one individual's gaps are filled from. Of their own fixes it reads only `trace`.

    Attributes:
        stride_m: the usual distance covered in one step, leaving out the rare long journey.
        top_speed: in strides a second.
    """

    def __init__(self, data: Dataset, trace: Trace) -> None:
        if len(trace) < _FEWEST_FIXES:
            lack = f"{_FEWEST_FIXES} fixes to learn from, and {trace.user} has {len(trace)}"
            raise InsufficientData(f"Filling gaps takes {lack}.")
        step, plane = common_step([trace]), LocalPlane.around(trace.lat, trace.lon)
        self.trace, self.plane, self.step_s = trace, plane, step.total_seconds()
        self.own = own = Polyline(trace.seconds, to_points(plane, trace.lat, trace.lon))
        self.companions = find_companions(data, trace, step)
        # All traces lie on one line, each companion's in a distant past of its own, so that every
        # reference path is that line at some lag.
        others = [thinned(data.trace(other), step) for other in self.companions]
        self._lags_s = _COMPANION_LAG_S * np.arange(-len(others), 0)
        seconds = [each.seconds + lag for each, lag in zip(others, self._lags_s, strict=True)]
        points = [to_points(plane, each.lat, each.lon) for each in others]
        self._all = Polyline(np.hstack([*seconds, own.seconds]), np.hstack([*points, own.points]))

        self.tracked_s = np.minimum(np.diff(own.seconds), 2 * self.step_s).sum()
        self._indexed_s = own.seconds[:: len(trace) // _MOST_INDEXED_FIXES + 1]
        self._tree = KDTree(as_columns(own.at(self._indexed_s)))
        moves_m = np.abs(own.at(self._indexed_s + self.step_s) - own.at(self._indexed_s))
        self.stride_m = max(float(np.minimum(moves_m, np.quantile(moves_m, 0.98)).mean()), 1.0)
        self.top_speed = np.quantile(moves_m, 0.998) / self.step_s / self.stride_m
        self._velocity_s = max(np.median(np.diff(own.seconds)), _VELOCITY_STEPS * self.step_s)

    def ends(self, gaps: Gaps) -> Points:
        """Shape (2, times)."""
        return self.own.at(gaps.ends_s)[:, gaps.gap]

    def line(self, gaps: Gaps) -> Points:
        return (gaps.shares * self.ends(gaps)).sum(axis=0)

    def outward_velocities(self, gaps: Gaps) -> Points:
        """Into the gap from each end, in metres a second: shape (2, times)."""
        outward_s = self._velocity_s * np.array([[-1], [not gaps.open_ended]])
        outside = self.own.at(gaps.ends_s + outward_s)[:, gaps.gap]
        return (self.ends(gaps) - outside) / self._velocity_s

    def references(self, gaps: Gaps) -> tuple[References, Floats]:
        """The paths of all kinds, and the (2, times) `_pace` of other days and of companions."""
        days = self._days_s(gaps)
        company = np.repeat(self._lags_s[:, None], len(gaps.start_s), axis=1)
        lags_s = {DAYS: days, PASSAGES: self._passages_s(gaps), COMPANY: company}
        kinds = [self._resting(gaps), *(self._lagged(gaps, *each) for each in lags_s.items())]
        paths = References(*(np.concatenate(field, axis=-2) for field in zip(*kinds, strict=True)))
        return paths, np.stack([self._pace(gaps, days), self._pace(gaps, company)])

    def _days_s(self, gaps: Gaps) -> Floats:
        """(lags, gaps) to the same hours of other days."""
        lags_s, zone = _DAYS_SEARCHED * float(DAY_S), self.trace.zone
        then = wall_seconds((gaps.start_s + lags_s).ravel(), zone).reshape(len(lags_s), -1)
        return lags_s - (then - lags_s - wall_seconds(gaps.start_s, zone)).round()

    def _passages_s(self, gaps: Gaps) -> Floats:
        """(lags, gaps) to when the individual passed either end at any other time."""
        ends_s = gaps.ends_s[: 1 if gaps.open_ended else 2]
        count = min(_PASSAGES_SEARCHED, self._tree.n)
        _, near = self._tree.query(as_columns(self.own.at(ends_s)), range(1, count + 1))
        return np.hstack(self._indexed_s[near] - ends_s[..., None]).T

    def _resting(self, gaps: Gaps) -> References:
        """The line itself, staying at the first fix, and being at the last already."""
        ends, kind = self.ends(gaps), np.array([[LINE], [RESTING], [RESTING]])
        position, zeros = ends[[0, 0, 1]], np.zeros((2, 3, len(gaps.seconds)), int)
        offsets = ends[:, None] - position
        return References(kind, zeros[0], zeros[0] == 0, position, offsets, zeros[0], zeros)

    def _lagged(self, gaps: Gaps, kind: int, lags_s: Floats) -> References:
        """The paths at those of the lags that begin and end nearest to the individual."""
        times, is_apart = gaps.ends_s[:, None] + lags_s, _is_apart(gaps, lags_s)
        offsets = self.own.at(gaps.ends_s)[:, None] - self._all.at(times)
        ends_unseen_s = self._all.unseen_s(times)
        mismatch = (np.abs(offsets) + self.stride_m * np.sqrt(ends_unseen_s / self.step_s)).sum(0)
        order = np.argsort(np.where(is_apart, mismatch, np.inf), axis=0, kind="stable")
        best = order[: _MOST_PATHS[kind], gaps.gap]
        chosen = ..., best, gaps.gap
        then = gaps.seconds + lags_s[chosen]
        unseen_s = self._all.unseen_s(then)
        usable = is_apart[chosen] & (unseen_s <= _MOST_UNSEEN * gaps.bridge_s)
        along = self._all.at(then), offsets[chosen], unseen_s, ends_unseen_s[chosen]
        return References(np.full((len(best), 1), kind), best, usable, *along)

    def _pace(self, gaps: Gaps, lags_s: Floats) -> Floats:
        """How much more of their way the paths have covered by each time than the line has.

        Most animals and people travel in bouts, at the same hours each day or when the others do.
        """
        counted = _is_apart(gaps, lags_s)
        at_ends_m = (self._all.travelled_m(gaps.ends_s[:, None] + lags_s) * counted).sum(axis=1)
        so_far_m = self._all.travelled_m(gaps.seconds + lags_s[:, gaps.gap]) * counted[:, gaps.gap]
        first_m, last_m = at_ends_m[:, gaps.gap]
        ahead_m = so_far_m.sum(axis=0) - first_m - gaps.shares[1] * (last_m - first_m)
        return ahead_m / (last_m - first_m + self.stride_m) * (not gaps.open_ended)


def _is_apart(gaps: Gaps, lags_s: Floats) -> Bools:
    """A path that overlaps the gap would, in training, show the very fixes that are hidden."""
    return (-lags_s if gaps.open_ended else np.abs(lags_s)) >= gaps.length_s
