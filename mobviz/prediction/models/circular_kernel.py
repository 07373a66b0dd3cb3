"""Kernel density round the clock: sums of past moments, weighted by nearness in time of day."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.records import Queries
from mobviz.runtime.kernels import kernel

_LOOKUP_S = 300


@dataclass(frozen=True, eq=False)
class CircularKernel:
    """Past moments, each with a weight that falls by e for every `width_s` away round the clock."""

    wall: Floats
    day: Ints  # each moment's column in the weights of days
    width_s: float  # 150 or more, or the factors below overflow
    weight: Floats | float = 1.0

    def sums(self, queries: Queries, day_weight: Floats, labels: Ints, prior: Floats) -> Floats:
        """(queries, classes) sums of the moments' weights.

        day_weight: (days asked, days past).
        labels: (days asked or 1, moments) classes. A moment labelled -1 is left out.
        prior: (days asked or 1, classes) what the sums start from.
        """
        day, classes = queries.day, prior.shape[1]
        asked, sums = queries.time_of_day, np.empty((len(queries.wall), classes))
        now = asked, np.exp(asked / self.width_s), day.bounds
        past = *self._factors, self.day, day_weight, labels, prior
        space = np.empty((2, day.counts.max() + 1, classes)), np.empty(DAY_S // _LOOKUP_S, np.int64)
        _sweep(*now, *past, np.exp(-DAY_S / self.width_s), *space, sums)
        return sums

    @cached_property
    def _factors(self) -> tuple[Floats, Floats, Floats]:
        time = self.wall - DAY_S * np.floor(self.wall / DAY_S)
        rise = np.exp(time / self.width_s)
        return time, self.weight * rise, self.weight / rise


@kernel(error_model="numpy")
def _sweep(
    asked: Floats,
    asked_rise: Floats,
    bounds: Ints,
    time: Floats,
    rise: Floats,
    fall: Floats,
    day: Ints,
    day_weight: Floats,
    labels: Ints,
    prior: Floats,
    wrap: float,
    space: Floats,
    lookup: Ints,
    sums: Floats,
) -> None:
    # exp(-|a - b|) is a factor of a times a factor of b. So each moment is added once, between
    # the two queries around it, and running sums carry it to all the others of that day.
    earlier, later, classes = space[0], space[1], sums.shape[1]
    for today in range(len(bounds) - 1):
        first, count = bounds[today], bounds[today + 1] - bounds[today]
        label_of, weight_of = labels[today % len(labels)], day_weight[today]
        at = 0
        for step in range(len(lookup)):
            while at < count and asked[first + at] < step * _LOOKUP_S:
                at += 1
            lookup[step] = at
        for at in range(count + 1):
            for label in range(classes):
                earlier[at, label] = later[at, label] = 0.0
        for moment in range(len(time)):
            if label_of[moment] < 0:
                continue
            at = lookup[np.uint64(time[moment] * (1 / _LOOKUP_S))]
            while at < count and asked[first + at] < time[moment]:
                at += 1
            row, column = np.uint64(at), np.uint64(label_of[moment])
            weight = weight_of[np.uint64(day[moment])]
            earlier[row, column] += weight * rise[moment]
            later[row, column] += weight * fall[moment]
        for at in range(count):
            _add(earlier[at], earlier[at + 1])
            _add(later[count - at], later[count - at - 1])
        start, yesterday, tomorrow = prior[today % len(prior)], earlier[count], later[0]
        for at in range(count):
            up, down = asked_rise[first + at], 1 / asked_rise[first + at]
            before, after, out = earlier[at], later[at + 1], sums[first + at]
            for label in range(classes):
                behind = down * (before[label] + wrap * yesterday[label])
                out[label] = start[label] + behind + up * (after[label] + wrap * tomorrow[label])


@kernel(inline="always")
def _add(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] += source[at]
