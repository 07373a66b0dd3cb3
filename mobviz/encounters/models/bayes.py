"""The paper's predictor: naive Bayes on weekday and slot, with Kullback-Leibler feature weights.

A reconstruction after Lee, Gutierrez and Dou (2011), since the paper's formulas were not at hand.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.encounters.models.base import Model, Settings
from mobviz.encounters.records import Target
from mobviz.tables import Floats, Ints

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True, eq=False)
class BayesTables:
    log_prior: Floats  # (classes,)
    log_likelihoods: tuple[Floats, ...]  # for weekday and slot: (values, classes)
    weights: Floats


class NaiveBayes(Model):
    @classmethod
    def question_keys(cls, wall: Floats, settings: Settings) -> Ints:
        return settings.context_of(wall)

    def features(self, wall: Floats) -> tuple[Ints, Ints]:
        """Weekday and slot, both from 0."""
        return np.divmod(self.settings.context_of(wall), self.settings.slots_a_day)

    def tables(self, target: Target) -> BayesTables:
        labels, alpha = self.history.labels(target), self.settings.smoothing
        classes, sizes = len(labels.classes), (7, self.settings.slots_a_day)
        counts = [
            np.bincount(feature * classes + labels.of_record, minlength=size * classes)
            for feature, size in zip(self._past_features, sizes, strict=True)
        ]
        counts = [each.reshape(-1, classes) for each in counts]
        return BayesTables(
            np.log(labels.counts / len(self.history)),
            tuple(np.log((each + alpha) / (labels.counts + alpha * len(each))) for each in counts),
            self._weigh(counts),
        )

    def scores(self, target: Target, wall: Floats) -> Floats:
        tables, (day, slot) = self.tables(target), self.features(wall)
        (by_day, by_slot), (day_weight, slot_weight) = tables.log_likelihoods, tables.weights
        scores = (tables.log_prior + day_weight * by_day)[day]
        scores += (slot_weight * by_slot)[slot]
        return scores

    @cached_property
    def _past_features(self) -> tuple[Ints, Ints]:
        return self.features(self.history.wall)

    def _weigh(self, counts: list[Ints]) -> Floats:
        return np.ones(len(counts))


class WeightedBayes(NaiveBayes):
    def _weigh(self, counts: list[Ints]) -> Floats:
        return kl_weights(counts, self.settings.smoothing)


def kl_weights(counts: list[Ints], smoothing: float) -> Floats:
    """One weight for each feature's (values, classes) counts, with a mean of one."""
    gains = np.array([_gain_ratio(each, smoothing) for each in counts])
    return gains * len(gains) / gains.sum() if gains.sum() > _NEGLIGIBLE else np.ones(len(gains))


def _gain_ratio(counts: Ints, smoothing: float) -> float:
    """sum_a P(a) KL(a) / H(A): how far the feature moves the classes, per nat of its own."""
    totals = counts.sum(axis=1)
    seen = totals > 0
    if seen.sum() < 2:
        return 0.0
    counts, totals, pseudo = counts[seen], totals[seen], smoothing * counts.shape[1]
    share = totals / totals.sum()
    prior = (counts.sum(axis=0) + smoothing) / (totals.sum() + pseudo)
    given = (counts + smoothing) / (totals + pseudo)[:, None]
    divergence = (given * np.log(given / prior)).sum(axis=1)
    return max(share @ divergence, 0.0) / -(share @ np.log(share))
