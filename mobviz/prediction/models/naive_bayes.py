"""The predictor of Keramat Jahromi et al.: naive Bayes with Kullback-Leibler feature weights.

A reconstruction after Lee, Gutierrez and Dou (2011), since the paper's formulas were not at hand.
"""

from functools import cached_property

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import SlotModel
from mobviz.prediction.records import Target
from mobviz.runtime.kernels import kernel

_NEGLIGIBLE = 1e-12


class NaiveBayes(SlotModel):
    is_weighted = False

    def terms(self, target: Target) -> tuple[Floats, Floats]:
        """For the weekday and the slot: log likelihoods, (2, distinct queries, classes), and
        weights, (2, training sets)."""
        asked, smoothing = self._distinct, float(self.options.smoothing)
        labels, counts = self.training.labels[target], self.training.counts[target]
        logs = np.empty((2, len(asked.wall), counts.shape[1]))
        gains = np.zeros((2, len(labels)))
        for (past, now, values), log, gain in zip(self._features, logs, gains, strict=True):
            tables = np.zeros((values, counts.shape[1]), np.int64), *self._log_tables[values]
            _fit(past, labels, counts, now, asked.bounds, *tables, log)
            if self.is_weighted:
                _gain_ratios(past, labels, counts, smoothing, *tables[:2], gain)
        mean = gains.sum(axis=0) / 2
        return logs, np.divide(gains, mean, out=np.ones(gains.shape), where=mean > _NEGLIGIBLE)

    def _scores(self, target: Target) -> Floats:
        (logs, weights), split = self.terms(target), self._distinct.split
        if self.is_weighted:
            logs *= weights[:, split, None]
        return self._log_counts(target)[split] + logs[0] + logs[1]

    @cached_property
    def _features(self) -> list[tuple[Ints, Ints, int]]:
        """Each feature in the records, in the queries, and how many values it has."""
        past, now = map(self.options.weekday_and_slot, (self.records.wall, self._distinct.wall))
        return list(zip(past, now, (7, self.options.slots_a_day), strict=True))

    @cached_property
    def _log_tables(self) -> dict[int, tuple[Floats, Floats]]:
        """The logarithm of every count and total that can occur, once smoothed."""
        count, smoothing = np.arange(len(self.records) + 1.0), self.options.smoothing
        logs = np.log(count + smoothing)
        return {values: (logs, np.log(count + smoothing * values)) for *_, values in self._features}


class WeightedBayes(NaiveBayes):
    is_weighted = True


@kernel
def _fit(
    past: Ints,
    labels: Ints,
    counts: Ints,
    asked: Ints,
    bounds: Ints,
    joint: Ints,
    log_count: Floats,
    log_total: Floats,
    logs: Floats,
) -> None:
    """Write log P(value asked | class) into `logs`. `joint` is scratch space, left as zeros."""
    for split in range(len(labels)):
        _tally(past, labels[split], joint, 1)
        for query in range(bounds[split], bounds[split + 1]):
            matching, total, out = joint[asked[query]], counts[split], logs[query]
            for at in range(len(out)):
                out[at] = log_count[np.uint64(matching[at])] - log_total[np.uint64(total[at])]
        _tally(past, labels[split], joint, -1)


@kernel
def _gain_ratios(
    past: Ints,
    labels: Ints,
    counts: Ints,
    smoothing: float,
    joint: Ints,
    log_count: Floats,
    gains: Floats,
) -> None:
    """sum_a P(a) KL(a) / H(A): how far the feature moves the classes, per nat of its own."""
    for split in range(len(labels)):
        _tally(past, labels[split], joint, 1)
        size, pseudo = 0, 0.0
        for count in counts[split]:
            size, pseudo = size + count, pseudo + smoothing * (count > 0)
        gain, entropy, total = 0.0, 0.0, counts[split]
        for value in range(len(joint)):
            matching, of_value, divergence = joint[value], 0, 0.0
            for at in range(len(total)):
                if total[at]:
                    ratio = log_count[np.uint64(matching[at])] - log_count[np.uint64(total[at])]
                    divergence += (matching[at] + smoothing) * ratio
                    of_value += matching[at]
            if 0 < of_value < size:
                share, smoothed = of_value / size, of_value + pseudo
                gain += share * (divergence / smoothed + np.log((size + pseudo) / smoothed))
                entropy -= share * np.log(share)
        gains[split] = max(gain, 0.0) / entropy if entropy else 0.0
        _tally(past, labels[split], joint, -1)


@kernel(inline="always")
def _tally(feature: Ints, label: Ints, joint: Ints, step: int) -> None:
    for row in range(len(label)):
        if label[row] >= 0:
            joint[np.uint64(feature[row]), np.uint64(label[row])] += step
