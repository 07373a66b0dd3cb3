"""Kernel density round the clock: sums of past moments, weighted by nearness in time of day."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Scorer
from mobviz.prediction.queries import LOOKUP_S, Calendar, Queries
from mobviz.prediction.records import date_of
from mobviz.runtime.kernels import kernel


class Groups(NamedTuple):
    """The runs of moments that count on each day asked about: (days, groups) tables."""

    first: Ints
    stop: Ints
    stride: int = 0  # the classes of group i are its moments' labels plus i times this


@dataclass(frozen=True, eq=False)
class Moments:
    """Past moments, each with a weight that falls by e for every `width_s` away round the clock.

    exp(-|a - b|) is a factor of a times a factor of b. A moment's factor is `rise` for the times
    after it, and `fall` for those before. They overflow for widths under 150 s.
    """

    width_s: float
    time: Floats
    column: Ints  # of the calendar
    rise: Floats
    fall: Floats

    @classmethod
    def of(
        cls, wall: Floats, calendar: Calendar, width_s: float, weight: np.ndarray | float = 1.0
    ) -> "Moments":
        date = date_of(wall)
        rise = np.exp((time := wall - DAY_S * date) * (1 / width_s))
        return cls(float(width_s), time, calendar.column(date), weight * rise, weight / rise)

    def sums(
        self, queries: Queries, day_weight: Floats, groups: Groups, labels: Ints, prior: Floats
    ) -> Scorer:
        """Gives (queries, classes) sums of the moments' weights.

        day_weight: (days asked, dates of the calendar).
        labels: (moments,) classes.
        prior: (days asked, classes) what the sums start from.
        """
        bounds = queries.day.searchsorted(np.arange(len(prior) + 1))
        asked = queries.time_of_day, np.exp(queries.time_of_day / self.width_s), queries.day
        inputs = (
            (*asked, bounds, queries.earlier),
            (self.time, self.column, self.rise, self.fall, labels),
            (groups.first.view(np.uint64), groups.stop.view(np.uint64), groups.stride),
            (day_weight, prior, math.exp(-DAY_S / self.width_s)),
        )
        space = np.zeros((2, np.diff(bounds).max() + 2, prior.shape[1]))

        def score(rows: slice) -> Floats:
            sums = np.empty((len(queries.day[rows]), prior.shape[1]))
            _sweep(*inputs, space, rows.start, sums)
            return sums

        return score


@kernel(error_model="numpy")
def _sweep(
    queries: tuple,
    moments: tuple,
    groups: tuple,
    weights: tuple,
    space: Floats,
    skipped: int,
    sums: Floats,
) -> None:
    # Each moment is added once, between the two queries around it, and running sums carry it to
    # all the others of that day. `space` is left as it came, all zero.
    (asked, asked_rise, days, bounds, earlier), (time, column, rise, fall, labels) = (
        queries,
        moments,
    )
    (firsts, stops, stride), (day_weight, prior, wrap) = groups, weights
    before, after, behind, ahead = space[0], space[1], space[0, -1], space[1, -1]
    for day in range(days[skipped], days[skipped + len(sums) - 1] + 1):
        first, stop = max(bounds[day], skipped), min(bounds[day + 1], skipped + len(sums))
        for group in range(firsts.shape[1] if first < stop else 0):
            for moment in range(firsts[day, group], stops[day, group]):
                weight = day_weight[day, column[moment]]
                if weight:
                    at = earlier[day, np.uint64(time[moment] * (1 / LOOKUP_S))]
                    at = min(max(at, first), stop)
                    while at < stop and asked[np.uint64(at)] < time[moment]:
                        at += 1
                    gap, own = np.uint64(at - first), np.uint64(labels[moment] + group * stride)
                    before[gap, own] += weight * rise[moment]
                    after[gap, own] += weight * fall[moment]
                    behind[own] += wrap * weight * rise[moment]  # round midnight
        for row in range(stop - first, 0, -1):
            up, query = asked_rise[first + row - 1], first + row - 1 - skipped
            for label in range(len(ahead)):
                ahead[label] += after[row, label]
                sums[query, label], after[row, label] = prior[day, label] + up * ahead[label], 0.0
        for row in range(stop - first):
            up, query = asked_rise[first + row], first + row - skipped
            down = 1 / up
            for label in range(len(ahead)):
                behind[label] += before[row, label]
                tomorrow = wrap * (ahead[label] + after[0, label])
                sums[query, label] += down * behind[label] + up * tomorrow
                before[row, label] = 0.0
        for label in range(len(ahead)):
            behind[label] = ahead[label] = before[stop - first, label] = after[0, label] = 0.0
