"""What every model answers, and the simplest of them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points

COVERAGE = 0.8

_CALIBRATION_ORIGINS = 500


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry per origin; NaN where the model has no forecast."""

    points: Points
    altitude: Floats
    radius_m: Floats | None = None  # None: the same for every origin, see `Model.usual_radius_m`

    def updated(self, where: Bools, other: "Prediction") -> "Prediction":
        """With `other`, which has one entry per true place in `where`, put in those places."""
        columns = {name: np.copy(values) for name, values in vars(self).items()}
        for name, values in columns.items():
            values[where] = getattr(other, name)
        return Prediction(**columns)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The past moments behind one forecast: whose, when, where, what each suggests, how much."""

    users: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=object))
    ticks: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    starts: Points = field(default_factory=lambda: np.empty(0, dtype=complex))
    suggestions: Points = field(default_factory=lambda: np.empty(0, dtype=complex))
    weights: Floats = field(default_factory=lambda: np.empty(0))


class Model:
    """Fitted on construction, from the task's training period alone."""

    summary = ""  # what was chosen in training, for the analyst

    def __init__(self, task: Task) -> None:
        self.task = task

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        """Where the person is `leads` ticks after `origins`, which are ticks of their track."""
        raise NotImplementedError

    def evidence(self, origin: int) -> Evidence:
        return Evidence()

    def predict_horizon(self, origins: Ints) -> Prediction:
        return self.predict(origins, np.full(len(origins), self.task.horizon))

    def errors_m(self, origins: Ints) -> Floats:
        truth = self.task.track.at(origins + self.task.horizon)
        return np.abs(self.predict_horizon(origins).points - truth)

    @cached_property
    def usual_radius_m(self) -> float:
        return covering(self.errors_m(spread_evenly(self.task.examples, _CALIBRATION_ORIGINS)))


class StayPut(Model):
    summary = "Stays where last seen."

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        return Prediction(self.task.track.at(origins), self.task.track.altitude_at(origins))


def covering(errors: Floats, counts: Floats | None = None) -> float:
    """The size that holds `COVERAGE` of the known errors."""
    known = np.isfinite(errors)
    if not known.any():
        return np.nan
    weights = None if counts is None else counts[known]
    return float(np.quantile(errors[known], COVERAGE, weights=weights, method="inverted_cdf"))
