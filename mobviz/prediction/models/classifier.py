"""A scikit-learn classifier as an encounter predictor."""

from typing import Any

import numpy as np

from mobviz.prediction.models.base import ModelOptions, Scorer, SlotModel
from mobviz.prediction.queries import Queries
from mobviz.prediction.records import Target


class Classifier(SlotModel):
    """A fresh copy is fitted for each target and training set, on the weekday and the slot."""

    def __init__(self, estimator: Any, queries: Queries, options: ModelOptions) -> None:
        super().__init__(queries, options)
        self._estimator = estimator

    def _fit(self, target: Target) -> Scorer:
        from sklearn.base import clone

        training, split = self.training, self.queries.split
        past = self.options.weekday_and_slot(self.records.wall)
        asked = self.options.weekday_and_slot(self.queries.wall)
        odds = np.where(training.counts(target)[split] > 0, 0.0, -1.0)
        for number in range(len(training.owner)):
            rows, (known, labels) = np.flatnonzero(split == number), training.listed(target, number)
            classes, truth = np.unique(labels, return_inverse=True)
            if len(classes) == 1:  # which many classifiers refuse
                odds[rows, classes] = 1
                continue
            fitted = clone(self._estimator).fit(past[known], truth)
            if hasattr(fitted, "predict_proba"):
                odds[np.ix_(rows, classes)] = fitted.predict_proba(asked[rows])
            else:
                odds[rows, classes[fitted.predict(asked[rows])]] = 1
        return odds.__getitem__
