"""A scikit-learn classifier as an encounter predictor."""

from itertools import pairwise
from typing import Any

import numpy as np

from mobviz.core.tables import Floats
from mobviz.prediction.models.base import ModelOptions, SlotModel
from mobviz.prediction.records import Queries, Target


class Classifier(SlotModel):
    """A fresh copy is fitted for each target and training set, on the weekday and the slot."""

    scores_are_logs = False  # a classifier may give a class no probability at all

    def __init__(self, estimator: Any, queries: Queries, options: ModelOptions) -> None:
        super().__init__(queries, options)
        self._estimator = estimator

    def _score(self, target: Target) -> Floats:
        from sklearn.base import clone

        past = np.column_stack(self.options.weekday_and_slot(self.records.wall))
        asked = np.column_stack(self.options.weekday_and_slot(self._distinct.wall))
        odds = np.zeros((len(asked), len(self.records.labels(target).classes)))
        labels = self.training.labels[target]
        for split, (first, stop) in enumerate(pairwise(self._distinct.bounds)):
            known = self.training.known[split]
            classes, truth = np.unique(labels[split % len(labels), :known], return_inverse=True)
            if len(classes) == 1:  # which many classifiers refuse
                odds[first:stop, classes] = 1
                continue
            fitted = clone(self._estimator).fit(past[:known], truth)
            if hasattr(fitted, "predict_proba"):
                odds[first:stop, classes] = fitted.predict_proba(asked[first:stop])
            else:
                odds[np.arange(first, stop), classes[fitted.predict(asked[first:stop])]] = 1
        return odds
