"""A scikit-learn classifier as an encounter predictor."""

from itertools import pairwise
from typing import Any

import numpy as np

from mobviz.core.tables import Floats
from mobviz.prediction.models.base import ModelOptions, SlotModel
from mobviz.prediction.records import Queries, Target


class Classifier(SlotModel):
    """A fresh copy is fitted for each target and training set, on the weekday and the slot."""

    def __init__(self, estimator: Any, queries: Queries, options: ModelOptions) -> None:
        super().__init__(queries, options)
        self._estimator = estimator
        self._fitted: dict[Target, Floats] = {}

    def _scores(self, target: Target) -> Floats:
        """Odds, since a classifier may give a class no probability at all."""
        if target not in self._fitted:
            self._fitted[target] = self._fit_and_predict(target)
        return self._fitted[target]

    def _odds(self, scores: Floats) -> Floats:
        return scores

    def _fit_and_predict(self, target: Target) -> Floats:
        from sklearn.base import clone

        past = np.column_stack(self.options.weekday_and_slot(self.records.wall))
        asked = np.column_stack(self.options.weekday_and_slot(self._distinct.wall))
        odds = np.zeros((len(asked), len(self.records.labels(target).classes)))
        sets = zip(self.training.labels[target], pairwise(self._distinct.bounds), strict=True)
        for labels, (first, stop) in sets:
            classes, truth = np.unique(labels[labels >= 0], return_inverse=True)
            if len(classes) == 1:  # which many classifiers refuse
                odds[first:stop, classes] = 1
                continue
            fitted = clone(self._estimator).fit(past[labels >= 0], truth)
            if hasattr(fitted, "predict_proba"):
                odds[first:stop, classes] = fitted.predict_proba(asked[first:stop])
            else:
                odds[np.arange(first, stop), classes[fitted.predict(asked[first:stop])]] = 1
        return odds
