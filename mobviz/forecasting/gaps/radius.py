"""The radius of a fill's 80% region, by conformalised quantile regression of the log error."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import QuantileRegressor

from mobviz.core.tables import Floats
from mobviz.forecasting.gaps.blend import COMPANY, DAYS, Blend, Mixture, log_size
from mobviz.forecasting.gaps.polyline import Gaps
from mobviz.forecasting.gaps.references import Evidence
from mobviz.forecasting.regions import COVERAGE

LEAST_ERROR = 0.01  # strides

_L1_PENALTY = 0.003
_MOST_ROWS = 1_200


@dataclass(frozen=True, eq=False)
class RadiusModel:
    """Distances are in strides."""

    slopes: Floats
    intercept: float
    largest_error: float

    @classmethod
    def fit(cls, features: list[Floats], errors: list[Floats]) -> "RadiusModel":
        """From two folds. Each regression is widened until it holds 80% of the other's errors."""
        logs, models = [np.log(each + LEAST_ERROR) for each in errors], []
        for known, wanted in zip(features, logs, strict=True):
            some = slice(None, None, len(wanted) // _MOST_ROWS + 1)
            model = QuantileRegressor(quantile=COVERAGE, alpha=_L1_PENALTY, solver="highs-ipm")
            models.append(model.fit(known[some], wanted[some]))
        excess = [logs[fold] - models[1 - fold].predict(features[fold]) for fold in (0, 1)]
        widening = np.quantile(np.concatenate(excess), COVERAGE)
        return cls(
            np.mean([each.coef_ for each in models], axis=0),
            np.mean([each.intercept_ for each in models]) + widening,
            max(each.max() for each in errors) + LEAST_ERROR,
        )

    def predict(self, features: Floats, chord: Floats) -> Floats:
        """The cap keeps a gap unlike any in training, such as a flight, within reason."""
        return np.minimum(
            np.exp(features @ self.slopes + self.intercept), chord + self.largest_error
        )


def radius_features(evidence: Evidence, gaps: Gaps, blend: Blend, mixture: Mixture) -> Floats:
    """Shape (times, features)."""
    weights, mean, days = mixture.weights, mixture.mean, blend.kinds[DAYS]
    bridge, shares = gaps.bridge_s / evidence.step_s, gaps.shares
    velocities = evidence.outward_velocities(gaps) * evidence.step_s / evidence.stride_m
    speed = (shares * log_size(velocities)[:, gaps.gap]).sum(axis=0)
    disagreement = (weights * np.abs(mixture.departures - mean[:, None])).sum(axis=1)
    # How far other days strayed from their line; a guess stands in where there are none.
    straying = (np.abs(days.departure) * days.usable).sum(axis=1) + 0.3 * bridge**0.75
    straying /= days.usable.sum(axis=1) + 0.3
    columns = [np.log(bridge), np.log1p(bridge), np.log(shares.max(axis=0))]
    columns += [*map(log_size, (evidence.chord(gaps), disagreement, straying, mean))]
    columns += [speed, speed / (1 + bridge), weights[:, 0]]
    if evidence.companions:
        theirs = weights[:, blend.columns(COMPANY)]
        apart = (theirs * blend.kinds[COMPANY].apart).sum(axis=1)
        columns += [theirs.sum(axis=1), theirs.sum(axis=1) * np.log(bridge), apart]
    return np.column_stack(columns)
