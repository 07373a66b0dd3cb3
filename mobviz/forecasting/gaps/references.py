"""The paths that an individual may have followed through a gap, and what speaks for each.

A reference path is a companion's at the same time, or the individual's own at another time. Moved
so that it meets the fixes at both ends of the gap, it suggests a departure from the straight line.
"""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Bools, Floats, Ints
from mobviz.core.trace import Trace
from mobviz.forecasting.gaps.companions import find_companions
from mobviz.forecasting.gaps.polyline import Gaps, Polyline
from mobviz.forecasting.track import Points, as_columns, thinned

_COMPANIONS, _DAYS, _PASSAGES = 8, 10, 6  # the most of each kind that one gap draws on
_DAYS_SEARCHED = np.r_[-45:0, 1:46]
_PASSAGES_SEARCHED = 48
_MOST_INDEXED_FIXES = 50_000
_VELOCITY_STEPS = 0.2  # the least time over which a velocity is measured
_MOST_UNSEEN = 0.75  # of the individual's own; a path that is as uncertain adds nothing


@dataclass(frozen=True, eq=False)
class References:
    """Paths of one kind. Arrays are shaped (times, paths), after a first axis for the two ends."""

    position: Points
    offsets: Points  # from the path to the individual
    unseen_s: Floats
    ends_unseen_s: Floats
    usable: Bools
    source: Ints  # which companion, end or lag


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that the gaps of one individual are filled from."""

    trace: Trace
    step_s: float
    plane: LocalPlane
    own: Polyline
    companions: dict[str, Polyline]

    @classmethod
    def of(cls, data: Dataset, trace: Trace, step: timedelta) -> "Evidence":
        """The individual is known only by `trace`, whatever else `data` holds of them."""
        plane = LocalPlane.around(trace.lat, trace.lon)
        companions = {
            other: Polyline.of(thinned(data.trace(other), step), plane)
            for other in find_companions(data, trace, step)
        }
        return cls(trace, step.total_seconds(), plane, Polyline.of(trace, plane), companions)

    @cached_property
    def stride_m(self) -> float:
        """The usual distance covered in one step, leaving out the rare long journey."""
        return max(float(np.minimum(self._moves_m, np.quantile(self._moves_m, 0.98)).mean()), 1.0)

    @cached_property
    def top_speed_m_s(self) -> float:
        return float(np.quantile(self._moves_m, 0.998)) / self.step_s

    def ends(self, gaps: Gaps) -> Points:
        """Shape (2, gaps)."""
        return self.own.at(_end_times(gaps))

    def line(self, gaps: Gaps) -> Points:
        return (gaps.shares * self.ends(gaps)[:, gaps.gap]).sum(axis=0)

    def chord(self, gaps: Gaps) -> Floats:
        """The length of each time's straight line, in strides."""
        return np.abs(np.subtract(*self.ends(gaps)))[gaps.gap] / self.stride_m

    def outward_velocities(self, gaps: Gaps) -> Points:
        """Into the gap from each end, in metres a second: shape (2, gaps)."""
        span_s = max(self._interval_s, _VELOCITY_STEPS * self.step_s)
        outward_s = np.array([[-span_s], [0 if gaps.open_ended else span_s]])
        outside = self.own.at(_end_times(gaps) + outward_s)
        return (self.ends(gaps) - outside) / span_s

    def resting(self, gaps: Gaps) -> References:
        """Staying at the first fix, and being at the last already."""
        ends = self.ends(gaps)[:, gaps.gap]
        zeros = np.zeros(ends.T.shape)
        offsets = ends[:, :, None] - ends.T
        which = np.broadcast_to([0, 1], zeros.shape)
        return References(ends.T, offsets, zeros, np.stack([zeros] * 2), zeros == 0, which)

    def company(self, gaps: Gaps) -> References:
        """The companions who were nearest at the ends."""
        paths, times = list(self.companions.values()), _end_times(gaps)
        offsets = self.ends(gaps)[..., None] - np.stack([each.at(times) for each in paths], -1)
        ends_unseen_s = np.stack([each.unseen_s(times) for each in paths], -1)
        position = np.stack([each.at(gaps.seconds) for each in paths], -1)
        unseen_s = np.stack([each.unseen_s(gaps.seconds) for each in paths], -1)
        usable = unseen_s <= _MOST_UNSEEN * gaps.bridge_s[:, None]
        mismatch = np.where(usable, self._mismatch(offsets, ends_unseen_s)[gaps.gap], np.inf)
        best = np.argsort(mismatch, axis=1, kind="stable")[:, :_COMPANIONS]
        by_time = np.arange(len(best))[:, None], best
        by_gap = slice(None), gaps.gap[:, None], best
        return References(
            position[by_time],
            offsets[by_gap],
            unseen_s[by_time],
            ends_unseen_s[by_gap],
            usable[by_time],
            best,
        )

    def other_days(self, gaps: Gaps) -> References:
        """The individual at the same hours of the days that began and ended most alike."""
        start_s, lags_s = gaps.start_s[:, None], _DAYS_SEARCHED * float(DAY_S)
        then = wall_seconds((start_s + lags_s).ravel(), self.trace.zone).reshape(len(start_s), -1)
        clock_change_s = then - lags_s - wall_seconds(gaps.start_s, self.trace.zone)[:, None]
        return self._lagged(gaps, lags_s - clock_change_s.round(), _DAYS)

    def passages(self, gaps: Gaps) -> References:
        """The individual at any hour, when they passed one end and came nearest to the other."""
        count = min(_PASSAGES_SEARCHED, self._tree.n)
        _, near = self._tree.query(as_columns(self.ends(gaps)), range(1, count + 1))
        lags_s = self.own.seconds[self._indexed][near] - _end_times(gaps)[..., None]
        return self._lagged(gaps, lags_s[0] if gaps.open_ended else np.hstack(lags_s), _PASSAGES)

    def _lagged(self, gaps: Gaps, lags_s: Floats, count: int) -> References:
        times = _end_times(gaps)[..., None] + lags_s
        offsets = self.ends(gaps)[..., None] - self.own.at(times)
        ends_unseen_s = self.own.unseen_s(times)
        # A path that overlaps the gap would, in training, show the very fixes that are hidden.
        is_apart = (-lags_s if gaps.open_ended else np.abs(lags_s)) >= gaps.length_s[:, None]
        is_apart &= (times[0] >= self.own.seconds[0]) & (times[1] <= self.own.seconds[-1])
        mismatch = np.where(is_apart, self._mismatch(offsets, ends_unseen_s), np.inf)
        best = np.argsort(mismatch, axis=1, kind="stable")[gaps.gap, :count]
        chosen = gaps.gap[:, None], best
        then = gaps.seconds[:, None] + lags_s[chosen]
        unseen_s = self.own.unseen_s(then)
        usable = is_apart[chosen] & (unseen_s <= _MOST_UNSEEN * gaps.bridge_s[:, None])
        both = slice(None), *chosen
        return References(
            self.own.at(then), offsets[both], unseen_s, ends_unseen_s[both], usable, best
        )

    def _mismatch(self, offsets: Points, unseen_s: Floats) -> Floats:
        return (np.abs(offsets) + self.stride_m * np.sqrt(unseen_s / self.step_s)).sum(axis=0)

    @cached_property
    def _moves_m(self) -> Floats:
        seconds = self.own.seconds[self._indexed]
        return np.abs(self.own.at(seconds + self.step_s) - self.own.at(seconds))

    @cached_property
    def _interval_s(self) -> float:
        return float(np.median(np.diff(self.own.seconds)))

    @cached_property
    def _indexed(self) -> slice:
        return slice(None, None, len(self.trace) // _MOST_INDEXED_FIXES + 1)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(as_columns(self.own.points[self._indexed]))


def _end_times(gaps: Gaps) -> Floats:
    return np.stack([gaps.start_s, gaps.known_end_s])
