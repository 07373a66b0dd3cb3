"""The most frequent answer, and the two rivals that Keramat Jahromi et al. discuss."""

from functools import cached_property

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Model
from mobviz.prediction.models.circular_kernel import CircularKernel
from mobviz.prediction.records import Queries, Target, is_weekend
from mobviz.runtime.kernels import kernel


class MostFrequent(Model):
    """The same answer at all times. Its duration is the person's median."""

    scores_are_logs = False

    def _merge_equal(self, queries: Queries) -> tuple[Queries, Ints]:
        return queries.distinct(DAY_S, 1)

    def _score(self, target: Target) -> Floats:
        return self.training.counts[target][self._distinct.split].astype(float)


class Gaussian(Model):
    """One bell curve over the hour and one over the weekday for each class (Gao et al. 2012)."""

    def _score(self, target: Target) -> Floats:
        training, (past, asked) = self.training, self._cycles
        counts = training.counts[target]
        scores, space = (
            np.empty((asked.shape[1], counts.shape[1])),
            np.zeros((7, 2, counts.shape[1])),
        )
        sets = training.labels[target], training.known, counts
        _log_bells(past, *sets, asked, self._distinct.bounds, space, scores)
        return scores

    @cached_property
    def _cycles(self) -> tuple[Floats, Floats]:
        """The records' turns with their sines and cosines, and the turns of the queries."""
        turns = _turns(self.records.wall)
        angles = 2 * np.pi * turns
        return np.array([turns, np.sin(angles), np.cos(angles)]), _turns(self._distinct.wall)


class KernelDensity(Model):
    """Each record votes by nearness in time of day, weekday and date (after Do et al. 2015)."""

    WIDTH_S = 1_800.0
    HALF_LIFE_DAYS = 14
    SAME_KIND_OF_DAY, ANY_DAY = 0.25, 0.05
    PRIOR_VOTES = 0.1

    scores_are_logs = False

    def _score(self, target: Target) -> Floats:
        training = self.training
        prior = training.counts[target] * (self.PRIOR_VOTES / training.known[:, None])
        return self._votes.sums(self._distinct, self._day_weight, training.labels[target], prior)

    @cached_property
    def _votes(self) -> CircularKernel:
        return CircularKernel(self.records.time_of_day, self.records.day.of_row, self.WIDTH_S)

    @cached_property
    def _day_weight(self) -> Floats:
        past, today, index = self.records.day, self._distinct.day.classes, self.records.index
        same_kind = is_weekend(past.classes, index) == is_weekend(today, index)[:, None]
        alike = np.where(same_kind, self.SAME_KIND_OF_DAY, self.ANY_DAY)
        alike[past.classes % 7 == today[:, None] % 7] = 1
        recent = np.exp2(self.records.age(today, past.classes) / -self.HALF_LIFE_DAYS)
        return alike * recent * (past.classes < self.training.cutoffs[:, None])


def _turns(wall: Floats) -> Floats:
    """(2, times): the time as a share of the day, and the day as a share of the week."""
    day = np.floor(wall / DAY_S)
    return np.array([(wall - day * DAY_S) / DAY_S, (day - 7 * np.floor(day / 7)) / 7])


@kernel(error_model="numpy")
def _log_bells(
    past: Floats,
    labels: Ints,
    known: Ints,
    counts: Ints,
    asked: Floats,
    bounds: Ints,
    space: Floats,
    scores: Floats,
) -> None:
    """Log normal densities round two circles, kept finite by one record of even spread."""
    sine, cosine, spread, mean, precision = space[0], space[1], space[2], space[3], space[4]
    is_stale, constant, first = space[5, 0], space[6, 0], 0
    for split in range(len(known)):
        label, count = labels[split % len(labels)], counts[split]
        if len(labels) > 1:  # running encounters have changed their band, so sum afresh
            first = 0
            for at in range(len(count)):
                sine[0, at] = sine[1, at] = cosine[0, at] = cosine[1, at] = 0.0
        for row in range(first, known[split]):
            own = np.uint64(label[row])
            is_stale[own] = 1
            for cycle in range(2):
                sine[cycle, own] += past[1, cycle, row]
                cosine[cycle, own] += past[2, cycle, row]
        first = known[split]
        for at in range(len(count)):
            for cycle in range(2):
                if is_stale[at]:
                    mean[cycle, at] = np.arctan2(sine[cycle, at], cosine[cycle, at]) / (2 * np.pi)
                spread[cycle, at] = 1 / 12
        for row in range(first):
            own = np.uint64(label[row])
            for cycle in range(2):
                off = past[0, cycle, row] - mean[cycle, own]
                spread[cycle, own] += (off - np.rint(off)) ** 2
        for at in range(len(count)):
            if is_stale[at]:
                for cycle in range(2):
                    precision[cycle, at] = (count[at] + 1) / spread[cycle, at]
                constant[at] = np.log(count[at] * np.sqrt(precision[0, at] * precision[1, at]))
                is_stale[at] = 0
        for query in range(bounds[split], bounds[split + 1]):
            score, time, day = scores[query], asked[0, query], asked[1, query]
            for at in range(len(count)):
                hours, days = time - mean[0, at], day - mean[1, at]
                hours, days = hours - np.rint(hours), days - np.rint(days)
                score[at] = constant[at] - 0.5 * (
                    hours**2 * precision[0, at] + days**2 * precision[1, at]
                )
