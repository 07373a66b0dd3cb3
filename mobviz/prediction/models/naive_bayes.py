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

    def fit(self, target: Target) -> tuple[Floats, Floats]:
        """The scores, and the weights of the weekday and the slot, (training sets, 2)."""
        training, asked = self.training, self._distinct
        counts, (past, now, logs) = training.counts[target], self._tables
        scores, weights = np.empty((len(now), counts.shape[1])), np.ones((len(counts), 2))
        values = 7 + self.options.slots_a_day
        _fit(
            (past, training.labels[target], training.known, counts),
            (now, asked.bounds),
            (logs, float(self.options.smoothing), self.is_weighted),
            (
                np.zeros((values, counts.shape[1]), np.int32),
                np.empty((2, values)),
                np.empty(counts.shape[1]),
            ),
            (scores, weights),
        )
        return scores, weights

    def _score(self, target: Target) -> Floats:
        return self.fit(target)[0]

    @cached_property
    def _tables(self) -> tuple[Ints, Ints, Floats]:
        """The features of the records and of the queries, with slots numbered on from weekdays,
        and the logarithm of every count: plain, smoothed, and as the total of either feature."""
        wall, options = np.concatenate([self.records.wall, self._distinct.wall]), self.options
        features = np.empty((len(wall), 2), dtype=np.int64)
        features[:, 0], features[:, 1] = options.weekday_and_slot(wall)
        features[:, 1] += 7
        added = options.smoothing * np.array([[0], [1], [7], [options.slots_a_day]])
        with np.errstate(divide="ignore"):
            logs = np.log(np.arange(len(self.records) + 1.0) + added)
        return features[: len(self.records)], features[len(self.records) :], logs


class WeightedBayes(NaiveBayes):
    is_weighted = True


@kernel(error_model="numpy")
def _fit(
    training: tuple[Ints, Ints, Ints, Ints],
    queries: tuple[Ints, Ints],
    model: tuple[Floats, float, bool],
    space: tuple[np.ndarray, Floats, Floats],
    out: tuple[Floats, Floats],
) -> None:
    """score(c) = log P(c) + sum_i w_i log P(a_i|c), for each training set in turn."""
    (past, labels, known, counts), (asked, bounds) = training, queries
    (logs, smoothing, is_weighted), (joint, sums, constant), (scores, weights) = model, space, out
    smoothed, tallied = logs[1], 0
    for split in range(len(known)):
        label, total, weight = labels[split % len(labels)], counts[split], weights[split]
        if len(labels) > 1:  # running encounters have changed their band, so count afresh
            tallied = 0
            for value in range(len(joint)):
                for at in range(len(total)):
                    joint[value, at] = 0
        for row in range(tallied, known[split]):
            for feature in range(2):
                joint[np.uint64(past[row, feature]), np.uint64(label[row])] += 1
        tallied = known[split]
        if is_weighted:
            _weigh(past[:tallied], label, total, joint, smoothed, smoothing, sums, weight)
        of_day, of_slot = weight[0], weight[1]
        for at in range(len(total)):
            size = np.uint64(total[at])
            constant[at] = logs[0, size] - of_day * logs[2, size] - of_slot * logs[3, size]
        for query in range(bounds[split], bounds[split + 1]):
            day, slot, score = joint[asked[query, 0]], joint[asked[query, 1]], scores[query]
            for at in range(len(total)):
                matching = (
                    of_day * smoothed[np.uint32(day[at])] + of_slot * smoothed[np.uint32(slot[at])]
                )
                score[at] = constant[at] + matching


@kernel(error_model="numpy")
def _weigh(
    past: Ints,
    label: Ints,
    total: Ints,
    joint: np.ndarray,
    smoothed: Floats,
    smoothing: float,
    sums: Floats,
    weight: Floats,
) -> None:
    """w_i = sum_a P(a) KL(a) / H(A_i), scaled to a mean of one.

    KL(a) sums over all classes. It starts as if none had been seen with the value a, and each
    record then adds its share of the difference for its own class.
    """
    unseen, pseudo, size = 0.0, 0.0, len(past)
    for count in total:
        unseen += (count > 0) * smoothing * (smoothed[0] - smoothed[np.uint64(count)])
        pseudo += (count > 0) * smoothing
    of_value, divergence = sums[0], sums[1]
    for value in range(len(joint)):
        of_value[value], divergence[value] = 0.0, unseen
    for row in range(size):
        own = np.uint64(label[row])
        for feature in range(2):
            seen = np.uint64(past[row, feature])
            count = np.uint32(joint[seen, own])
            ratio = smoothed[count] - smoothed[np.uint64(total[own])]
            divergence[seen] += ratio + smoothing * (smoothed[count] - smoothed[0]) / count
            of_value[seen] += 1
    for feature in range(2):
        gain, entropy = 0.0, 0.0
        for value in range(7 * feature, len(joint) if feature else 7):
            if 0 < of_value[value] < size:
                share, scale = of_value[value] / size, of_value[value] + pseudo
                gain += share * (divergence[value] / scale + np.log((size + pseudo) / scale))
                entropy -= share * np.log(share)
        weight[feature] = max(gain, 0.0) / entropy if entropy else 0.0
    mean = (weight[0] + weight[1]) / 2
    for feature in range(2):
        weight[feature] = weight[feature] / mean if mean > _NEGLIGIBLE else 1.0
