"""A weighted mean of the departures from the straight line that the reference paths suggest.

Each path has a weight, and a pull: the share of its offset from the individual that is forgotten
away from the ends. Both are logistic in a few features, with coefficients for each kind of path.
Distances are in strides and times in steps, so the prior suits any species and sampling rate.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.forecasting.gaps.polyline import Gaps
from mobviz.forecasting.gaps.references import Evidence, References
from mobviz.forecasting.track import Points

KINDS = RESTING, DAYS, PASSAGES, COMPANY = range(4)

L2_PENALTY = 0.5
_ITERATIONS = 40
_NEAR = 0.1  # strides; closer than this is no closer
_VELOCITY_MEMORIES = np.array([0.3, 1.5])  # steps
_WEIGHT_FEATURES, _PULL_FEATURES = 9, 4


def _prior() -> Floats:
    """The straight line, except that a companion counts by the inverse square of the distance."""
    weight = np.zeros((len(KINDS), _WEIGHT_FEATURES))
    weight[:, 0] = -3, -4, -4, 0
    weight[DAYS:, 1:3] = -1.3, -0.7
    weight[DAYS:, 7:9] = -1
    pull = np.zeros((len(KINDS), _PULL_FEATURES))
    pull[:, :3] = -1, -1, 1
    return np.concatenate([weight.ravel(), pull.ravel(), np.zeros(len(_VELOCITY_MEMORIES))])


PRIOR = _prior()


@dataclass(frozen=True, eq=False)
class Suggestions:
    """What the paths of one kind suggest. The last two axes are (times, paths)."""

    departure: Points
    pulls: Points  # (2, ...): what forgetting the offset at each end would add
    weight_features: Floats  # (features, ...)
    pull_features: Floats  # (features, 2, ...)
    usable: Bools
    source: Ints

    @property
    def apart(self) -> Floats:
        """The log distance from the individual at the ends, relative to the gap's length."""
        return self.weight_features[1]

    @classmethod
    def of(cls, paths: References, evidence: Evidence, gaps: Gaps) -> "Suggestions":
        stride_m, step_s = evidence.stride_m, evidence.step_s
        shares = gaps.shares[..., None]
        bridge = gaps.bridge_s[:, None] / step_s
        offsets = paths.offsets / stride_m
        departure = (paths.position - evidence.line(gaps)[:, None]) / stride_m
        departure += (shares * offsets).sum(axis=0)
        length = (gaps.since_s if gaps.open_ended else gaps.length_s[gaps.gap])[:, None] / step_s
        apart, usual = log_size(offsets), 0.75 * np.log(length / 4)
        weight_features = [
            1,
            (shares * apart).sum(axis=0) - usual,
            (shares[::-1] * apart).sum(axis=0) - usual,
            log_size(offsets[1] - offsets[0]) - usual,
            log_size(departure) - usual,
            log_size(evidence.chord(gaps)[:, None]) - usual,
            np.log(bridge) / 2,
            np.log1p(paths.unseen_s / step_s),
            np.log1p((shares * paths.ends_unseen_s).sum(axis=0) / step_s),
        ]
        away = np.minimum(np.stack([gaps.since_s, gaps.until_s])[..., None] / step_s, length)
        pull_features = [1, apart, np.log(away), apart[::-1] - apart]
        return cls(
            departure.astype(np.complex64),
            (-shares * offsets * bridge / (bridge + 0.5)).astype(np.complex64),
            _stacked(weight_features),
            _stacked(pull_features),
            paths.usable,
            paths.source,
        )


def _stacked(features: list) -> np.ndarray:
    return np.array(np.broadcast_arrays(*features), np.float32)


def log_size(strides: np.ndarray) -> Floats:
    return np.log(np.abs(strides) + _NEAR)


@dataclass(frozen=True, eq=False)
class Blend:
    """The suggestions for some times, kind by kind, and those of the velocities at the ends."""

    kinds: list[Suggestions]
    momentum: Points  # (times, memories)

    @classmethod
    def of(cls, evidence: Evidence, gaps: Gaps) -> "Blend":
        finders = [evidence.resting, evidence.other_days, evidence.passages]
        finders += [evidence.company] * bool(evidence.companions)
        kinds = [Suggestions.of(find(gaps), evidence, gaps) for find in finders]
        return cls(kinds, _momentum(evidence, gaps))

    def mix(self, coefficients: Floats) -> "Mixture":
        by_weight, by_pull, by_velocity = _parts(coefficients.astype(np.float32))
        logits, pulled = [np.zeros((len(self.momentum), 1), np.float32)], []
        departures = [(self.momentum @ by_velocity)[:, None]]
        for kind, each in enumerate(self.kinds):
            logit = np.tensordot(by_weight[kind], each.weight_features, 1)
            logits.append(np.where(each.usable, logit, -np.inf))
            pulled.append(expit(np.tensordot(by_pull[kind], each.pull_features, 1)))
            departures.append(each.departure + (pulled[-1] * each.pulls).sum(axis=0))
        weights = np.hstack(logits)
        weights = np.exp(weights - weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        return Mixture(weights, np.hstack(departures), pulled)

    def columns(self, kind: int) -> slice:
        """Where a kind's paths are in a Mixture."""
        first = 1 + sum(each.usable.shape[1] for each in self.kinds[:kind])
        return slice(first, first + self.kinds[kind].usable.shape[1])

    def loss(self, coefficients: Floats, truth: Points, importance: Floats) -> tuple[float, Floats]:
        """The weighted sum of the distances from the truth, with the penalty; and its gradient."""
        mixture = self.mix(coefficients)
        mean = mixture.mean
        error = np.hypot(np.abs(mean - truth), _NEAR / 10)
        slope = ((mean - truth).conj() * importance / error).astype(np.complex64)[:, None]
        slopes = slope * mixture.weights
        gradient = np.zeros_like(coefficients)
        by_weight, by_pull, by_velocity = _parts(gradient)
        by_velocity[:] = (slopes[:, 0] @ self.momentum).real
        by_logit = (slopes * (mixture.departures - mean[:, None])).real
        for kind, (each, pulled) in enumerate(zip(self.kinds, mixture.pulled, strict=True)):
            columns = self.columns(kind)
            by_weight[kind] = np.tensordot(each.weight_features, by_logit[:, columns], 2)
            by_share = (slopes[:, columns] * each.pulls).real * pulled * (1 - pulled)
            by_pull[kind] = np.tensordot(each.pull_features, by_share, 3)
        change = coefficients - PRIOR
        penalty = L2_PENALTY * change @ change / 2
        return float(importance @ error + penalty), gradient + L2_PENALTY * change

    def fit(self, truth: Points, importance: Floats) -> Floats:
        """The coefficients with the least `loss`. `truth` is the departures, in strides."""
        options = {"maxiter": _ITERATIONS, "ftol": 1e-5}
        given = truth, importance
        return minimize(self.loss, PRIOR, given, "L-BFGS-B", jac=True, options=options).x


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights and departures, shaped (times, paths). The first path is the line with momentum."""

    weights: Floats
    departures: Points
    pulled: list[Floats]

    @property
    def mean(self) -> Points:
        return (self.weights * self.departures).sum(axis=1)


def _parts(coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    cuts = len(KINDS) * np.cumsum([_WEIGHT_FEATURES, _PULL_FEATURES])
    weight, pull, velocity = np.split(coefficients, cuts)
    return weight.reshape(len(KINDS), -1), pull.reshape(len(KINDS), -1), velocity


def _momentum(evidence: Evidence, gaps: Gaps) -> Points:
    """The departure from the line if the velocity at each end fades with each memory."""
    memory_s = _VELOCITY_MEMORIES * evidence.step_s
    along = np.diff(evidence.ends(gaps), axis=0) / gaps.length_s
    excess = (evidence.outward_velocities(gaps) - along * [[1], [-1]])[:, gaps.gap, None]
    away_s = np.stack([gaps.since_s, gaps.until_s])[..., None]
    shares = gaps.shares[..., None]
    carried = excess * shares * memory_s * -np.expm1(-away_s / memory_s)
    return (carried.sum(axis=0) / evidence.stride_m).astype(np.complex64)
