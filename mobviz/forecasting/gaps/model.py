"""The gap filler of one individual, which learns on stretches hidden in their own record."""

import numpy as np
import pandas as pd
from scipy.stats import sem
from sklearn.linear_model import QuantileRegressor

from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.gaps.blend import LEAST_ERROR, Blend, log_size
from mobviz.forecasting.gaps.polyline import Gaps, nearest
from mobviz.forecasting.gaps.references import COMPANY, DAYS, LINE, PASSAGES, Evidence
from mobviz.forecasting.regions import COVERAGE
from mobviz.forecasting.track import Points

_TRAINING_GAPS = 1_500
_TIMES_PER_GAP = 3
_FEWEST_TIMES = 20
_BLOCKS = 8  # of the record, which go to the two folds in turn
_TRUSTS = np.linspace(0, 1, 11)
_L1_PENALTY = 0.003
_MOST_RADIUS_ROWS = 1_200
_LEAST_NAMED_WEIGHT = 0.05
_ERRORS_PER_GAP = 4  # about as many are independent within the length of one gap


class GapFiller:
    """Learns to fill gaps of these lengths.

    Each half of the record is filled with what the other half taught. Those errors decide how far
    to leave the straight line, and the size of the regions: a quantile regression of the log error
    is widened until it holds 80% of the other half's (conformalised quantile regression).
    """

    def __init__(self, evidence: Evidence, lengths_s: Floats, open_ended: bool) -> None:
        self.evidence = evidence
        gaps = _training_gaps(evidence, lengths_s, open_ended)
        if len(gaps.seconds) < _FEWEST_TIMES:
            raise InsufficientData(f"{evidence.trace.user} has too few fixes to learn from.")
        truth = (evidence.own.at(gaps.seconds) - evidence.line(gaps)) / evidence.stride_m
        importance = _importance(evidence, gaps, truth)
        block = np.arange(len(truth)) * _BLOCKS // len(truth)
        folds = [np.flatnonzero(block % 2 == fold) for fold in (0, 1)]
        blends = [Blend(evidence, gaps.take(rows)) for rows in folds]
        fitted = [blends[n].fit(truth[rows], importance[rows]) for n, rows in enumerate(folds)]
        self._coefficients = np.mean(fitted, axis=0)

        departures, features = np.empty_like(truth), []
        for rows, blend, taught in zip(folds, blends, fitted[::-1], strict=True):
            _, departures[rows], columns = self._estimate(gaps.take(rows), blend, taught)
            features.append(columns)
        self._trust = _trust(departures, truth, importance, block)
        errors = np.abs(self._trust * departures - truth) + LEAST_ERROR
        self._largest_error, self._radii, self._excess = errors.max(), [], np.log(errors)
        some = slice(None, None, len(folds[0]) // _MOST_RADIUS_ROWS + 1)
        for own, other in ((0, 1), (1, 0)):
            model = QuantileRegressor(quantile=COVERAGE, alpha=_L1_PENALTY, solver="highs-ipm")
            self._radii.append(model.fit(features[own][some], np.log(errors[folds[own]][some])))
            self._excess[folds[other]] -= model.predict(features[other])

    def fill(self, gaps: Gaps) -> pd.DataFrame:
        """point, radius_m, companion (a position, or -1), companion_weight and habit_weight."""
        evidence, blend = self.evidence, Blend(self.evidence, gaps)
        weights, departure, features = self._estimate(gaps, blend, self._coefficients)
        weights = self._trust * weights.astype(float)
        # A new error is beyond the 80th percentile of n independent ones more often than 20%.
        independent = _ERRORS_PER_GAP * evidence.tracked_s / gaps.length_s[gaps.gap]
        level = COVERAGE * (1 + 1 / independent)
        logs = np.mean([each.predict(features) for each in self._radii], axis=0)
        radius = np.exp(logs + np.quantile(self._excess, np.minimum(level, 0.95)))
        theirs = weights * (blend.kind == COMPANY)[:, None]
        heaviest = blend.source[theirs.argmax(axis=0), np.arange(len(radius))]
        columns = {
            "point": evidence.line(gaps) + evidence.stride_m * self._trust * departure,
            # The cap keeps a gap unlike any in training, such as a flight, within reason.
            "radius_m": evidence.stride_m * np.minimum(radius, blend.chord + self._largest_error),
            "companion": np.where(theirs.sum(axis=0) >= _LEAST_NAMED_WEIGHT, heaviest, -1),
            "companion_weight": theirs.sum(axis=0),
            "habit_weight": np.isin(blend.kind, [DAYS, PASSAGES]) @ weights,
        }
        return pd.DataFrame(columns)

    def _estimate(
        self, gaps: Gaps, blend: Blend, coefficients: Floats
    ) -> tuple[Floats, Points, Floats]:
        """The paths' weights, the departure from the line, and the features of its error."""
        weights, departures, *_ = blend.mix(coefficients)
        mean, bridge = (weights * departures).sum(axis=0), gaps.bridge_s / self.evidence.step_s
        speed = (gaps.shares * log_size(blend.velocities)).sum(axis=0)
        disagreement = (weights * np.abs(departures - mean)).sum(axis=0)
        # How far other days strayed from their line; a guess stands in where there are none.
        days = blend.usable & (blend.kind == DAYS)[:, None]
        straying = (blend.straying * days).sum(axis=0) + 0.3 * bridge**0.75
        straying /= days.sum(axis=0) + 0.3
        company, apart = (blend.kind == COMPANY) @ np.stack([weights, weights * blend.apart])
        columns = [np.log(bridge), np.log1p(bridge), np.log(gaps.shares.max(axis=0))]
        columns += map(log_size, (blend.chord, disagreement, straying, mean))
        columns += [speed, speed / (1 + bridge), weights[LINE]]
        columns += [company, company * np.log(bridge), apart]
        # No further from the line than top speed allows, less the speed that the line itself takes.
        spare = self.evidence.top_speed - blend.chord / gaps.length_s[gaps.gap]
        reach = spare.clip(0) * gaps.away_s.min(axis=0)
        departure = mean * np.minimum(reach / np.maximum(np.abs(mean), 1e-9), 1)
        return weights, departure, np.column_stack(columns)


def _training_gaps(evidence: Evidence, lengths_s: Floats, open_ended: bool) -> Gaps:
    """Random stretches in time order, with a few of the fixes inside each as the times wanted.

    Half are about as long as one of `lengths_s`, and half are of any length up to the longest.
    """
    seconds, step_s, count = evidence.own.seconds, evidence.step_s, _TRAINING_GAPS
    rng = np.random.default_rng(0)
    alike_s = rng.choice(lengths_s, count, p=np.sqrt(lengths_s) / np.sqrt(lengths_s).sum())
    longest_s = max(lengths_s.max(), 4 * step_s)
    any_s = np.exp(rng.uniform(np.log(2 * step_s), np.log(longest_s), count))
    length_s = np.where(rng.random(count) < 0.5, alike_s * rng.lognormal(0, 0.2, count), any_s)
    # Starts are even in tracked time, so that a burst of fixes counts no more than a single one.
    tracked_s = np.cumsum(np.minimum(np.diff(seconds), step_s))
    first = np.searchsorted(tracked_s, np.sort(rng.uniform(0, tracked_s[-1], count)))
    last = np.maximum(nearest(seconds, seconds[first] + length_s), first + 2)
    fits = last < len(seconds)
    fits[fits] = seconds[last[fits]] - seconds[first[fits]] < 3 * length_s[fits]
    first, last = first[fits], last[fits]
    start_s, end_s = seconds[first], seconds[last]
    wanted_s = rng.uniform(start_s, end_s, (_TIMES_PER_GAP, len(first)))
    rows = nearest(seconds, wanted_s).clip(first + 1, last - 1)
    gap, which = np.nonzero(1.5 * step_s >= np.abs(seconds[rows] - wanted_s).T)
    return Gaps(start_s, end_s, gap, seconds[rows[which, gap]], open_ended)


def _importance(evidence: Evidence, gaps: Gaps, truth: Points) -> Floats:
    """Weights under which short gaps count as much as long ones, and one far journey cannot rule.

    They are scaled to the number of independent stretches, against which the prior is weighed.
    """
    length_s, size = gaps.length_s[gaps.gap], np.abs(truth)
    _, octave = np.unique(np.log2(length_s / evidence.step_s).round(), return_inverse=True)
    alike = np.bincount(octave)[octave]
    usual = np.bincount(octave, np.minimum(size, np.quantile(size, 0.98)))[octave] / alike
    independent = np.minimum(_ERRORS_PER_GAP * evidence.tracked_s / length_s / alike, 1)
    return independent / np.maximum(usual + LEAST_ERROR, size / 10)


def _trust(departures: Points, truth: Points, importance: Floats, block: Ints) -> float:
    """The share of the departures whose gain on the line, less its standard error, is greatest."""
    gains = (np.abs(truth) - np.abs(_TRUSTS[:, None] * departures - truth)) * importance
    by_block = gains @ (block[:, None] == np.arange(_BLOCKS))
    return float(_TRUSTS[np.argmax(by_block.mean(axis=1) - sem(by_block, axis=1))])
