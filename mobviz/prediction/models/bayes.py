"""The paper's predictor: naive Bayes on weekday and slot, with Kullback-Leibler feature weights.

A reconstruction after Lee, Gutierrez and Dou (2011), since the paper's formulas were not at hand.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Model, Settings
from mobviz.prediction.records import Target
from mobviz.runtime.kernels import kernel

_NEGLIGIBLE = 1e-12
_COMMON_COUNTS = 16


@dataclass(frozen=True, eq=False)
class BayesTables:
    log_prior: Floats  # (classes,)
    log_likelihoods: tuple[Floats, ...]  # for weekday and slot: (values, classes)
    weights: Floats


class NaiveBayes(Model):
    @classmethod
    def question_keys(cls, wall: Floats, settings: Settings) -> Ints:
        return settings.context_of(wall)

    def tables(self, target: Target) -> BayesTables:
        labels, alpha = self.history.labels(target), self.settings.smoothing
        classes, (weekday, slot) = len(labels.classes), self._past_features
        counts = [
            _tally(weekday, 7, labels.of_record, classes),
            _tally(slot, self.settings.slots_a_day, labels.of_record, classes),
        ]
        return BayesTables(
            np.log(labels.counts / len(self.history)),
            tuple(_log_likelihoods(each, labels.counts, float(alpha)) for each in counts),
            self._weigh(counts),
        )

    def scores(self, target: Target, wall: Floats) -> Floats:
        tables, features = self.tables(target), self.settings.features_of(wall)
        return _scores(tables.log_prior, tables.log_likelihoods, tables.weights, features)

    @cached_property
    def _past_features(self) -> tuple[Ints, Ints]:
        return self.settings.features_of(self.history.wall)

    def _weigh(self, counts: list[Ints]) -> Floats:
        return np.ones(len(counts))


class WeightedBayes(NaiveBayes):
    def _weigh(self, counts: list[Ints]) -> Floats:
        return kl_weights(counts, self.settings.smoothing)


def kl_weights(counts: list[Ints], smoothing: float) -> Floats:
    """One weight for each feature's (values, classes) counts, with a mean of one."""
    gains = [_gain_ratio(each, float(smoothing)) for each in counts]
    mean = sum(gains) / len(gains)
    return np.array([gain / mean if sum(gains) > _NEGLIGIBLE else 1.0 for gain in gains])


@kernel
def _tally(feature: Ints, values: int, label: Ints, classes: int) -> Ints:
    counts = np.zeros((values, classes), np.int64)
    for row in range(len(label)):
        counts[feature[row], label[row]] += 1
    return counts


@kernel
def _log_plus(counts: Ints, added: float) -> Floats:
    """log(counts + added). Most counts are small, so their logarithms are taken once."""
    common, logs = np.empty(_COMMON_COUNTS), np.empty(len(counts))
    for count in range(_COMMON_COUNTS):
        common[count] = np.log(count + added)
    for at in range(len(counts)):
        logs[at] = common[counts[at]] if counts[at] < _COMMON_COUNTS else np.log(counts[at] + added)
    return logs


@kernel
def _log_likelihoods(counts: Ints, totals: Ints, smoothing: float) -> Floats:
    logs = _log_plus(counts.ravel(), smoothing).reshape(counts.shape)
    log_totals = _log_plus(totals, smoothing * len(counts))
    for value in range(len(counts)):
        for label in range(len(totals)):
            logs[value, label] -= log_totals[label]
    return logs


@kernel
def _scores(
    log_prior: Floats, logs: tuple[Floats, ...], weights: Floats, features: tuple[Ints, Ints]
) -> Floats:
    scores = np.empty((len(features[0]), len(log_prior)))
    for row in range(len(scores)):
        by_day, by_slot = logs[0][features[0][row]], logs[1][features[1][row]]
        for at in range(len(log_prior)):
            scores[row, at] = log_prior[at] + weights[0] * by_day[at] + weights[1] * by_slot[at]
    return scores


@kernel
def _gain_ratio(counts: Ints, smoothing: float) -> float:
    """sum_a P(a) KL(a) / H(A): how far the feature moves the classes, per nat of its own."""
    values, classes = counts.shape
    of_value, of_class, size = np.zeros(values, np.int64), np.zeros(classes, np.int64), 0
    for value in range(values):
        for label in range(classes):
            of_value[value] += counts[value, label]
            of_class[label] += counts[value, label]
        size += of_value[value]
    logs = _log_plus(counts.ravel(), smoothing).reshape(counts.shape)
    log_of_class, pseudo = _log_plus(of_class, smoothing), smoothing * classes
    gain, entropy = 0.0, 0.0
    for value in range(values):
        if 0 < of_value[value] < size:
            total, share = of_value[value] + pseudo, of_value[value] / size
            divergence = np.log((size + pseudo) / total)
            for label in range(classes):
                given = (counts[value, label] + smoothing) * (1 / total)
                divergence += given * (logs[value, label] - log_of_class[label])
            gain, entropy = gain + share * divergence, entropy - share * np.log(share)
    return max(gain, 0.0) / entropy if entropy else 0.0
