"""A user's own forecaster, which is handed the past and nothing else."""

from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.tables import Ints, rows_by_id
from mobviz.forecasting.models.base import Forecaster, Prediction
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import to_points


class Plugin(Forecaster):
    """Wraps a function `(past, horizon)`, or an object with such a `predict` and perhaps `fit`."""

    label = "Your model"

    def __init__(self, task: Task, model: Any) -> None:
        super().__init__(task)
        if not takes_partners(model) and task.partners:
            raise InputError("To use partners, your model must take an argument called partners.")
        rows = rows_by_id(task.data.fixes["user"])
        users = [each.trace.user for each in (task.track, *task.partners)]
        self._fixes = {user: task.data.fixes.iloc[rows[user]] for user in users}
        if hasattr(model, "fit"):
            model = deepcopy(model)  # one fit must not carry over into another
            self._ask(model.fit, task.split - 1, task.horizon)
        self._predict = getattr(model, "predict", model)
        self.summary = f"Your model, {getattr(model, '__name__', type(model).__name__)}."

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        asked = zip(origins.tolist(), leads.tolist(), strict=True)
        answers = [_checked(self._ask(self._predict, *each)) for each in asked]
        lat, lon, radius_m = np.reshape(answers, (-1, 3)).T
        return Prediction(
            to_points(self.task.plane, lat, lon),
            np.full(len(origins), np.nan),
            radius_m if np.isfinite(radius_m).any() else None,
        )

    def _ask(self, method: Any, tick: int, lead: int) -> Any:
        now = self.task.times(np.array([tick]))[0]
        pasts = {user: _until(fixes, now) for user, fixes in self._fixes.items()}
        own = pasts.pop(self.task.user)
        company = {"partners": pasts} if takes_partners(method) else {}
        return method(own, lead * self.task.step, **company)


def takes_partners(model: Any) -> bool:
    if isinstance(model, type) or not callable(predict := getattr(model, "predict", model)):
        raise InputError(
            "A model is a name, a function (past, horizon) or an object with such a predict "
            f"method, not {model!r}."
        )
    return "partners" in signature(predict).parameters


def _until(fixes: pd.DataFrame, now: pd.Timestamp) -> pd.DataFrame:
    past = fixes.iloc[: fixes["time"].searchsorted(now, side="right")]
    return past.reset_index(drop=True)


def _checked(answer: Any) -> tuple[float, float, float]:
    if answer is None:
        return np.nan, np.nan, np.nan
    try:
        lat, lon, radius_m = map(float, answer if len(answer) == 3 else (*answer, np.nan))
        if not (abs(lat) > 90 or abs(lon) > 360 or radius_m < 0):
            return lat, lon, radius_m
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Your model must return (lat, lon), (lat, lon, radius_m) or None, not {answer!r}."
    )
