"""The predictor of Keramat Jahromi et al.: naive Bayes with Kullback-Leibler feature weights.

A reconstruction after Lee, Gutierrez and Dou (2011), since the paper's formulas were not at hand.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from mobviz.core.tables import Floats
from mobviz.prediction.models.base import Scorer, SlotModel, relative_odds
from mobviz.prediction.records import Target
from mobviz.runtime.kernels import kernel

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class Tables:
    """For the weekday and the slot: log P(a|c) is `matching` less the query's set's `total`."""

    prior: Floats  # (sets, classes) log P(c), up to a constant
    matching: Floats  # (2, queries, classes)
    total: Floats  # (2, sets, classes)
    weights: Floats  # (2, sets)


class NaiveBayes(SlotModel):
    is_weighted = False

    def tables(self, target: Target) -> Tables:
        return self.training.once(self._tabulate, target)

    def _fit(self, target: Target) -> Scorer:
        """score(c) = log P(c) + sum_i w_i log P(a_i|c)"""
        tables, split = self.tables(target), self.queries.split
        weights = tables.weights if self.is_weighted else np.ones_like(tables.weights)
        of_day, of_slot = weights[..., None] * tables.total
        constant = tables.prior - of_day - of_slot

        def score(rows: slice) -> Floats:
            matching = np.einsum("fq,fqc->qc", weights[:, split[rows]], tables.matching[:, rows])
            return constant.take(split[rows], axis=0) + matching

        return score

    def _odds(self, target: Target, scores: Floats) -> Floats:
        return relative_odds(scores)

    def _values(self, wall: Floats) -> np.ndarray:
        """Slots are numbered on from the weekdays, so that one table counts both."""
        return np.add(self.options.weekday_and_slot(wall), [0, 7]).view(np.uint64)

    def _values_of_records(self) -> np.ndarray:
        return self._values(self.records.wall)

    def _tabulate(self, target: Target) -> Tables:
        training, options, smoothing = self.training, self.options, self.options.smoothing
        counts, changes = training.counts(target), training.changes(target)
        values = 7, options.slots_a_day
        past = training.once(self._values_of_records).take(changes.rows, axis=0)
        asked = self._values(self.queries.wall)

        # KL(a) sums over all classes. It starts as if none had been seen with the value a, and
        # each record then adds its share of the difference for its own class.
        seen = np.arange(counts.max() + 1)
        with np.errstate(divide="ignore"):  # few counts differ, so their logs are looked up
            logs = np.log(seen + smoothing * np.array([0, 1, *values])[:, None])
        smoothed, of_counts = logs[1], logs.take(counts, axis=1)
        prior, of_class, total = of_counts[0], of_counts[1], of_counts[2:]
        added = smoothed + smoothing * (smoothed - smoothed[0]) / np.maximum(seen, 1)
        unseen = smoothing * (smoothed[0] - of_class).sum(axis=1, keepdims=True)
        of_value, divergence = np.zeros((2, len(counts), sum(values)))
        matching = np.empty((2, len(asked), counts.shape[1]))
        asked_bounds = self.queries.split.searchsorted(np.arange(len(counts) + 1))
        _count(
            (training.owner, *changes.for_kernel(), past),
            (asked, asked_bounds, smoothed, added, of_class),
            np.zeros((training.owner[-1] + 1, sum(values), counts.shape[1]), dtype=np.uint32),
            (matching, of_value, divergence),
        )
        pseudo = smoothing * np.count_nonzero(counts, axis=1, keepdims=True)
        size, scale = training.sizes[:, None], of_value + pseudo
        divergence = (unseen + divergence) / scale + np.log((size + pseudo) / scale)
        return Tables(prior, matching, total, _weights(of_value / size, divergence))


class WeightedBayes(NaiveBayes):
    is_weighted = True


def _weights(share: Floats, divergence: Floats) -> Floats:
    """w_i = sum_a P(a) KL(a) / H(A_i), scaled to a mean of one."""
    gain, entropy = np.add.reduceat([share * divergence, entr(share)], [0, 7], axis=2)
    weights = np.divide(np.maximum(gain, 0), entropy, out=np.zeros_like(gain), where=entropy > 0).T
    mean = weights.mean(axis=0)
    return np.divide(weights, mean, out=np.ones_like(weights), where=mean > _NEGLIGIBLE)


@kernel
def _count(changes: tuple, inputs: tuple, joint: np.ndarray, out: tuple) -> None:
    """Count each history's records by value and class in `joint`, and read it after each set."""
    owners, labels, signs, first, new, stop, past = changes
    (asked, asked_bounds, smoothed, added, of_class), (matching, of_value, divergence) = inputs, out
    for split in range(len(owners)):
        counts = joint[owners[split]]
        for change in range(new[split], stop[split]):
            for feature in range(2):
                counts[past[change, feature], labels[change]] += signs[change]
        for change in range(first[split], stop[split]):
            label, sign = labels[change], signs[change]
            for feature in range(2):
                value = past[change, feature]
                difference = added[counts[value, label]] - of_class[split, label]
                divergence[split, value] += sign * difference
                of_value[split, value] += sign
        for query in range(asked_bounds[split], asked_bounds[split + 1]):
            for feature in range(2):
                value = asked[query, feature]
                for column in range(counts.shape[1]):
                    matching[feature, query, column] = smoothed[counts[value, column]]
