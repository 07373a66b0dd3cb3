"""Kernel density round the clock: sums of past moments, weighted by nearness in time of day."""

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.records import Queries
from mobviz.runtime.kernels import kernel

_LOOKUP_S = 900
_REACH_WIDTHS = 20  # beyond this, a moment's weight is negligible
_ONE_GROUP = np.zeros((1, 1), dtype=np.int64)


class CircularKernel:
    """Past moments, each with a weight that falls by e for every `width_s` away round the clock.

    Args:
        time: (moments,) seconds into the day.
        day: (moments,) columns of the days' weights.
        width_s: 150 or more, or the factors of `_sweep` overflow.
        bounds: if the moments come in groups, bounds[i]:bounds[i + 1] are group i.
    """

    def __init__(
        self,
        time: Floats,
        day: Ints,
        width_s: float,
        weight: Floats | float = 1.0,
        bounds: Ints | None = None,
    ) -> None:
        rise, self._width_s = np.exp(time * (1 / width_s)), float(width_s)
        bounds = np.array([0, len(time)]) if bounds is None else bounds
        self._moments = time, day, weight * rise, weight / rise, bounds

    def sums(
        self,
        queries: Queries,
        day_weight: Floats,
        labels: Ints,
        prior: Floats,
        shift: Ints = _ONE_GROUP,
    ) -> Floats:
        """(queries, classes) sums of the moments' weights.

        The tables have a row for each day asked about, or one row for all of them.

        day_weight: (rows, days).
        labels: (rows, moments) classes.
        prior: (rows, classes) what the sums start from.
        shift: (rows, groups) added to a group's labels. If it is negative, the group is left out.
        """
        day, sums = queries.day, np.empty((len(queries.wall), prior.shape[1]))
        _sweep(
            (queries.time_of_day, day.bounds, self._width_s),
            self._moments,
            (day_weight, labels, prior, shift),
            np.zeros((2, queries.most_on_a_day + 2, prior.shape[1])),
            np.empty(DAY_S // _LOOKUP_S, dtype=np.int64),
            sums,
        )
        return sums


@kernel(error_model="numpy")
def _sweep(
    queries: tuple[Floats, Ints, float],
    moments: tuple[Floats, Ints, Floats, Floats, Ints],
    tables: tuple[Floats, Ints, Floats, Ints],
    space: Floats,
    lookup: Ints,
    sums: Floats,
) -> None:
    # exp(-|a - b|) is a factor of a times a factor of b. So each moment is added once, between
    # the two queries around it, and running sums carry it to all the others of that day.
    (asked, bounds, width_s), (time, column, rise, fall, groups) = queries, moments
    day_weight, labels, prior, shift = tables
    earlier, later, behind, ahead = space[0], space[1], space[0, -1], space[1, -1]
    wrap, classes = np.exp(-DAY_S / width_s), sums.shape[1]
    reach_s = _REACH_WIDTHS * width_s
    for today in range(len(bounds) - 1):
        first, count = bounds[today], bounds[today + 1] - bounds[today]
        label_of, weight_of = labels[today % len(labels)], day_weight[today]
        at = 0
        for step in range(len(lookup)):
            while at < count and asked[first + at] < step * _LOOKUP_S:
                at += 1
            lookup[step] = at
        for group in range(len(groups) - 1):
            offset = shift[today % len(shift), group]
            for moment in range(np.uint64(groups[group]), np.uint64(groups[group + (offset >= 0)])):
                weight = weight_of[np.uint64(column[moment])]
                if weight == 0:
                    continue
                at = lookup[np.uint64(time[moment] * (1 / _LOOKUP_S))]
                while at < count and asked[first + at] < time[moment]:
                    at += 1
                row, own = np.uint64(at), np.uint64(label_of[moment] + offset)
                earlier[row, own] += weight * rise[moment]
                later[row, own] += weight * fall[moment]
                if not reach_s < time[moment] < DAY_S - reach_s:  # it reaches round midnight
                    behind[own] += wrap * weight * rise[moment]
                    ahead[own] += wrap * weight * fall[moment]
        start = prior[today % len(prior)]
        for at in range(count - 1, -1, -1):
            up, added, out = np.exp(asked[first + at] / width_s), later[at + 1], sums[first + at]
            for label in range(classes):
                ahead[label] += added[label]
                out[label], added[label] = start[label] + up * ahead[label], 0.0
        for at in range(count):
            down, added, out = np.exp(-asked[first + at] / width_s), earlier[at], sums[first + at]
            for label in range(classes):
                behind[label] += added[label]
                out[label], added[label] = out[label] + down * behind[label], 0.0
        for label in range(classes):
            behind[label] = ahead[label] = earlier[count, label] = later[0, label] = 0.0
