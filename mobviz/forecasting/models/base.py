"""What every forecast model answers, and the simplest of them."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.regions import COVERAGE, Polygon, circle
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import NOWHERE, Points
from mobviz.runtime.lazy import cached_property

_CALIBRATION_ORIGINS = 500


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry per origin; NaN where the model has no forecast."""

    points: Points
    altitude: Floats
    radius_m: Floats | None = None  # None: one size, from the errors in training
    in_region: Floats | None = None  # 1 or 0 once scored; None where the region is the circle
    used_partners: Bools | None = None

    @classmethod
    def missing(cls, count: int) -> "Prediction":
        return cls(np.full(count, NOWHERE), *np.full((3, count), np.nan))

    def updated(self, where: Bools, other: "Prediction") -> "Prediction":
        """With `other`, which has one entry per true place in `where`, put in those places."""
        columns = {name: np.copy(each) for name, each in vars(self).items() if each is not None}
        for name, values in columns.items():
            values[where] = getattr(other, name)
        return Prediction(**columns)


class Forecaster:
    """A model, fitted on construction from the task's training period alone.

    A subclass gives its label, help and colour, and `predict`.
    """

    label: str  # its name on every page
    help: ClassVar[str]  # completes a sentence that begins with the label
    color_slot: ClassVar[int | None] = None  # its place in the palette; None is grey
    is_baseline: ClassVar[bool] = False
    takes_embedding: ClassVar[bool] = False

    summary = ""  # what was chosen in training, for the analyst
    pooled_users: tuple[str, ...] = ()  # the others whose training period it learns from
    why_unused = ""  # if it ignores its partners: completes "Their latest positions ..."

    def __init__(self, task: Task) -> None:
        self.task = task

    @classmethod
    def fit(cls, task: Task, **options: Any) -> "Forecaster":
        return cls(task)

    def with_partners(self, task: Task, **options: Any) -> "Forecaster":
        """This model for the same task with partners."""
        return self.fit(task, **options)

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        """Where the individual is `leads` ticks after `origins`, which are ticks of their track."""
        raise NotImplementedError

    def evidence(self, origin: int) -> pd.DataFrame | None:
        """The past moments behind a forecast: user, tick, start, the end it suggests, weight."""
        return None

    def region(self, origin: int) -> list[Polygon]:
        """Where the individual should be one horizon later, `COVERAGE` of the time."""
        found = self.predict_horizon(np.array([origin]))
        return circle(found.points[0], self.radii_m(found)[0])

    def predict_horizon(self, origins: Ints) -> Prediction:
        return self.predict(origins, np.full(len(origins), self.task.horizon))

    def radii_m(self, prediction: Prediction) -> Floats:
        """Of forecasts at the horizon."""
        radius_m = self._usual_radius_m if prediction.radius_m is None else prediction.radius_m
        return np.where(np.isnan(prediction.points), np.nan, radius_m)

    def errors_m(self, origins: Ints) -> Floats:
        truth = self.task.track.at(origins + self.task.horizon)
        return np.abs(self.predict_horizon(origins).points - truth)

    @cached_property
    def _usual_radius_m(self) -> float:
        return covering(self.errors_m(spread_evenly(self.task.examples, _CALIBRATION_ORIGINS)))


class StayPut(Forecaster):
    label = "Stay-put"
    help = "repeats the last position"
    is_baseline = True
    summary = "Stays where last seen."

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        return Prediction(self.task.track.at(origins), self.task.track.altitude_at(origins))


class WithPartners(Forecaster):
    """The model with partners where it has a forecast, and elsewhere the same model alone.

    Were stay-put to stand in, a silent partner would seem to help a model that loses to it.
    """

    def __init__(self, alone: Forecaster, joint: Forecaster) -> None:
        super().__init__(joint.task)
        self._alone, self._joint = alone, joint
        self.summary, self.pooled_users = joint.summary, alone.pooled_users
        self.label, self.why_unused = alone.label, joint.why_unused

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        prediction = self._joint.predict(origins, leads)
        missing = np.isnan(prediction.points)
        if missing.any():
            alone = self._alone.predict(origins[missing], leads[missing])
            prediction = prediction.updated(missing, alone)
        return replace(prediction, used_partners=~missing)

    def evidence(self, origin: int) -> pd.DataFrame | None:
        return self._answering(origin).evidence(origin)

    def region(self, origin: int) -> list[Polygon]:
        return self._answering(origin).region(origin)

    def _answering(self, origin: int) -> Forecaster:
        is_joint = np.isfinite(self._joint.predict_horizon(np.array([origin])).points[0])
        return self._joint if is_joint else self._alone


def covering(errors: Floats, counts: Floats | None = None) -> float:
    """The size that holds `COVERAGE` of the known errors."""
    known = ~np.isnan(errors)
    if not known.any():
        return np.nan
    weights = None if counts is None else counts[known]
    return float(np.quantile(errors[known], COVERAGE, weights=weights, method="inverted_cdf"))
