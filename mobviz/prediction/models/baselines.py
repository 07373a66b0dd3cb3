"""The most frequent answer, and the two rivals that Keramat Jahromi et al. discuss."""

from functools import cached_property

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Model
from mobviz.prediction.models.circular_kernel import CircularKernel
from mobviz.prediction.records import Target, is_weekend
from mobviz.runtime.kernels import kernel


class MostFrequent(Model):
    """The same answer at all times. Its duration is the person's median."""

    def _context(self, wall: Floats) -> Ints:
        return np.zeros(len(wall), dtype=np.int64)

    def _scores(self, target: Target) -> Floats:
        return self._log_counts(target)[self._distinct.split]


class Gaussian(Model):
    """One bell curve over the hour and one over the weekday for each class (Gao et al. 2012)."""

    def _scores(self, target: Target) -> Floats:
        labels, counts = self.training.labels[target], self.training.counts[target]
        scores, bounds = self._log_counts(target)[self._distinct.split], self._distinct.bounds
        for *past, asked in self._cycles:
            _add_log_bell(
                *past, labels, counts, asked, bounds, np.zeros((7, counts.shape[1])), scores
            )
        return scores

    @cached_property
    def _cycles(self) -> list[tuple[Floats, Floats, Floats, Floats]]:
        pairs = zip(_turns(self.records.wall), _turns(self._distinct.wall), strict=True)
        return [
            (past, np.sin(2 * np.pi * past), np.cos(2 * np.pi * past), now) for past, now in pairs
        ]


class KernelDensity(Model):
    """Each record votes by nearness in time of day, weekday and date (after Do et al. 2015)."""

    WIDTH_S = 1_800.0
    HALF_LIFE_DAYS = 14
    SAME_KIND_OF_DAY, ANY_DAY = 0.25, 0.05
    PRIOR_VOTES = 0.1

    def _scores(self, target: Target) -> Floats:
        """Odds, not their logarithms, which ranking does not need."""
        (kernel, day_weight), counts = self._kernel, self.training.counts[target]
        prior = counts * (self.PRIOR_VOTES / counts.sum(axis=1, keepdims=True))
        return kernel.sums(self._distinct, day_weight, self.training.labels[target], prior)

    def _odds(self, scores: Floats) -> Floats:
        return scores

    @cached_property
    def _kernel(self) -> tuple[CircularKernel, Floats]:
        past, today, index = self.records.day, self._distinct.day.classes, self.records.index
        same_kind = is_weekend(past.classes, index) == is_weekend(today, index)[:, None]
        alike = np.where(same_kind, self.SAME_KIND_OF_DAY, self.ANY_DAY)
        alike[past.classes % 7 == today[:, None] % 7] = 1
        recent = np.exp2(self.records.age(today, past.classes) / -self.HALF_LIFE_DAYS)
        return CircularKernel(self.records.wall, past.of_row, self.WIDTH_S), alike * recent


def _turns(wall: Floats) -> tuple[Floats, Floats]:
    """The time as a share of the day, and the day as a share of the week."""
    day = np.floor(wall / DAY_S)
    return (wall - day * DAY_S) / DAY_S, (day - 7 * np.floor(day / 7)) / 7


@kernel(error_model="numpy")
def _add_log_bell(
    turns: Floats,
    sines: Floats,
    cosines: Floats,
    labels: Ints,
    counts: Ints,
    asked: Floats,
    bounds: Ints,
    space: Floats,
    scores: Floats,
) -> None:
    """Log normal density round a circle. One imagined record of even spread keeps it finite."""
    sine, cosine, spread, mean = space[0], space[1], space[2], space[3]
    precision, log_variance, fitted_to = space[4], space[5], space[6]
    for split in range(len(labels)):
        label = labels[split]
        for at in range(len(mean)):
            sine[at] = cosine[at] = spread[at] = 0.0
        for row in range(len(label)):
            if label[row] >= 0:
                sine[np.uint64(label[row])] += sines[row]
                cosine[np.uint64(label[row])] += cosines[row]
        for at in range(len(mean)):
            # Most classes gain no record from one day to the next.
            if fitted_to[at] != sine[at] + np.pi * cosine[at]:
                fitted_to[at] = sine[at] + np.pi * cosine[at]
                mean[at] = np.arctan2(sine[at], cosine[at]) / (2 * np.pi)
        for row in range(len(label)):
            if label[row] >= 0:
                off = turns[row] - mean[np.uint64(label[row])]
                spread[np.uint64(label[row])] += (off - np.rint(off)) ** 2
        for at in range(len(mean)):
            inverse = (counts[split, at] + 1) / (spread[at] + 1 / 12)
            if inverse != precision[at]:
                precision[at], log_variance[at] = inverse, -np.log(inverse)
        for query in range(bounds[split], bounds[split + 1]):
            score, turn = scores[query], asked[query]
            for at in range(len(mean)):
                off = turn - mean[at]
                score[at] -= 0.5 * (log_variance[at] + (off - np.rint(off)) ** 2 * precision[at])
