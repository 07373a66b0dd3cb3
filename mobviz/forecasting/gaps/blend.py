"""A weighted mean of the departures from the straight line that the reference paths suggest.

Each path has a weight, and a pull: the share of its offset from the individual that is forgotten
away from the ends. Both are logistic in a few features, with coefficients for each kind of path.
Distances are in strides and times in steps, so the prior suits any species and sampling rate.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from mobviz.core.tables import Floats
from mobviz.forecasting.gaps.polyline import Gaps
from mobviz.forecasting.gaps.references import DAYS, KINDS, LINE, Evidence
from mobviz.forecasting.track import Points

LEAST_ERROR = 0.01  # strides

_L2_PENALTY = 0.5
_NEAR = 0.1  # strides; closer than this is no closer
_VELOCITY_MEMORIES = np.array([0.3, 1.5])[:, None, None]  # steps
_AHEAD = np.array([-1, 1], np.float32)[:, None, None]  # moves a share from the start to the end
_WEIGHT_FEATURES, _PULL_FEATURES = 9, 4


def _parts(coefficients: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Views of those for the weights and the pulls, by kind, for the velocities and the paces."""
    cuts = len(KINDS) * np.cumsum([_WEIGHT_FEATURES, _PULL_FEATURES])
    weight, pull, others = np.split(coefficients, cuts)
    return weight.reshape(len(KINDS), -1), pull.reshape(len(KINDS), -1), others[:2], others[2:]


def _prior() -> Floats:
    """The straight line, except that a companion counts by the inverse square of the distance."""
    prior = np.zeros(len(KINDS) * (_WEIGHT_FEATURES + _PULL_FEATURES) + 4)
    weight, pull, _, pace = _parts(prior)
    weight[:, 0] = 0, -3, -4, -4, 0
    weight[DAYS:, 1:3] = -1.3, -0.7
    weight[DAYS:, 7:9] = -1
    pull[:, :3] = -1, -1, 1
    pace[:] = 0.5
    return prior


PRIOR = _prior()


def log_size(strides: np.ndarray) -> Floats:
    return np.log(np.abs(strides) + _NEAR)


class Blend:
    """What the reference paths suggest for some times. Most arrays are shaped (paths, times)."""

    def __init__(self, evidence: Evidence, gaps: Gaps) -> None:
        stride_m, step_s, shares = evidence.stride_m, evidence.step_s, gaps.shares[:, None]
        paths, pace = evidence.references(gaps)
        self.kind, self.source, self.usable = paths.kind[:, 0], paths.source, paths.usable
        position = (paths.position - evidence.line(gaps)) / stride_m
        offsets, bridge = paths.offsets / stride_m, gaps.bridge_s / step_s
        drift, apart = offsets[1] - offsets[0], log_size(offsets)
        length = (gaps.away_s[0] if gaps.open_ended else gaps.length_s[gaps.gap]) / step_s
        usual, self.chord = 0.75 * np.log(length / 4), np.abs(drift[LINE])
        self.apart = (shares * apart).sum(axis=0) - usual
        self.straying = np.abs(position + (shares * offsets).sum(axis=0))
        weight_features = [
            1,
            self.apart,
            (shares[::-1] * apart).sum(axis=0) - usual,
            log_size(drift) - usual,
            log_size(self.straying) - usual,
            log_size(self.chord) - usual,
            np.log(bridge) / 2,
            np.log1p(paths.unseen_s / step_s),
            np.log1p((shares * paths.ends_unseen_s).sum(axis=0) / step_s),
        ]
        away, is_path = gaps.away_s / step_s, paths.kind != LINE
        pull_features = [1, apart, np.log(np.minimum(away, length))[:, None], apart[::-1] - apart]
        self._weight_features = _stacked(weight_features) * is_path[..., None]
        self._pull_features = _stacked(pull_features)
        # The departure from the line if the velocity at each end fades with each memory.
        along = drift[LINE] * step_s / gaps.length_s[gaps.gap] * [[1], [-1]]
        self.velocities = evidence.outward_velocities(gaps) * step_s / stride_m
        carried = _VELOCITY_MEMORIES * -np.expm1(-away / _VELOCITY_MEMORIES)
        momentum = ((self.velocities - along) * gaps.shares * carried).sum(axis=1)
        self._position, self._offsets, self._momentum = map(
            np.complex64, (position, offsets, momentum)
        )
        most_pull = is_path * bridge / (bridge + 0.5)
        self._shares, self._pace, self._most_pull = map(np.float32, (shares, pace, most_pull))

    def mix(self, coefficients: Floats) -> tuple[Floats, Points, Floats, Floats]:
        """Each path's weight and departure; and for each end, its share and the path's pull."""
        by_weight, by_pull, by_velocity, by_pace = _parts(coefficients.astype(np.float32))
        logits = (by_weight[self.kind, None] @ self._weight_features)[:, 0]
        pulls = expit(by_pull[self.kind, None] @ self._pull_features)[:, :, 0]
        shares = self._shares + _AHEAD * (by_pace @ self._pace)
        kept = shares * (1 - self._most_pull * pulls)
        departures = self._position + (kept * self._offsets).sum(axis=0)
        departures[LINE] += by_velocity @ self._momentum
        return softmax(np.where(self.usable, logits, -np.inf), axis=0), departures, shares, pulls

    def loss(self, coefficients: Floats, truth: Points, importance: Floats) -> tuple[float, Floats]:
        """The weighted sum of the distances from the truth, with the penalty; and its gradient."""
        weights, departures, shares, pulls = self.mix(coefficients)
        mean = (weights * departures).sum(axis=0)
        error = np.hypot(np.abs(mean - truth), LEAST_ERROR)
        slopes = ((mean - truth).conj() * importance / error).astype(np.complex64) * weights
        by_logit, by_kept = (slopes * (departures - mean)).real, (slopes * self._offsets).real
        by_odds = by_kept * shares * self._most_pull * pulls * (pulls - 1)
        change = coefficients - PRIOR
        gradient = _L2_PENALTY * change
        by_weight, by_pull, by_velocity, by_pace = _parts(gradient)
        np.add.at(by_weight, self.kind, (self._weight_features @ by_logit[..., None])[..., 0])
        np.add.at(by_pull, self.kind, (self._pull_features @ by_odds[..., None]).sum(axis=(0, 3)))
        by_velocity += (self._momentum @ slopes[LINE]).real
        by_pace += self._pace @ (_AHEAD * by_kept * (1 - self._most_pull * pulls)).sum(axis=(0, 1))
        return float(importance @ error + _L2_PENALTY * change @ change / 2), gradient

    def fit(self, truth: Points, importance: Floats) -> Floats:
        """The coefficients with the least `loss`. `truth` is the departures, in strides."""
        given, options = (truth, importance), {"maxiter": 40, "ftol": 1e-5}
        # Unbounded, the paces would be fitted to a few long journeys.
        bounds = [(None, None)] * (len(PRIOR) - 2) + [(0, 1)] * 2
        return minimize(self.loss, PRIOR, given, jac=True, bounds=bounds, options=options).x


def _stacked(features: list) -> np.ndarray:
    """(..., paths, features, times)."""
    return np.stack(np.broadcast_arrays(*features), axis=-2, dtype=np.float32)
