"""The gap filler of one individual, which learns on stretches hidden in their own record."""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.stats import sem

from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.gaps.blend import COMPANY, DAYS, PASSAGES, Blend
from mobviz.forecasting.gaps.polyline import Gaps, nearest
from mobviz.forecasting.gaps.radius import LEAST_ERROR, RadiusModel, radius_features
from mobviz.forecasting.gaps.references import Evidence
from mobviz.forecasting.track import Points

_TRAINING_GAPS = 1_500
_TIMES_PER_GAP = 3
_FEWEST_TIMES = 20
_BLOCKS = 8  # of the record, which go to the two folds in turn
_TRUSTS = np.linspace(0, 1, 11)
_LEAST_NAMED_WEIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Filled:
    """For each time. `companion` is a position among the evidence's companions, or -1."""

    points: Points
    radius_m: Floats
    companion_weight: Floats
    habit_weight: Floats
    companion: Ints

    @classmethod
    def joined(cls, parts: list["Filled"]) -> "Filled":
        empty = [np.empty(0, kind) for kind in (complex, float, float, float, int)]
        return cls(*map(np.concatenate, zip(empty, *map(astuple, parts), strict=True)))


@dataclass(frozen=True, eq=False)
class GapFiller:
    evidence: Evidence
    coefficients: Floats
    trust: float  # the share of the blend's departure from the line that is kept
    radius: RadiusModel

    @classmethod
    def fit(
        cls, evidence: Evidence, lengths_s: Floats, *, open_ended: bool = False, rng: int = 0
    ) -> "GapFiller":
        """Learn to fill gaps of these lengths.

        Each half of the record is filled with what the other half taught. Those errors decide how
        far to leave the straight line, and the size of the regions.
        """
        gaps = training_gaps(evidence, lengths_s, open_ended, np.random.default_rng(rng))
        if len(gaps.seconds) < _FEWEST_TIMES:
            raise InsufficientData(f"{evidence.trace.user} has too few fixes to learn from.")
        truth = (evidence.own.at(gaps.seconds) - evidence.line(gaps)) / evidence.stride_m
        importance = _importance(evidence, gaps, truth)
        block = np.arange(len(truth)) * _BLOCKS // len(truth)
        is_odd = block % 2 == 1
        folds = [(rows, Blend.of(evidence, gaps.take(rows))) for rows in (~is_odd, is_odd)]
        fitted = [blend.fit(truth[rows], importance[rows]) for rows, blend in folds]

        departures, features = np.empty_like(truth), []
        for (rows, blend), taught in zip(folds, fitted[::-1], strict=True):
            mixture = blend.mix(taught)
            departures[rows] = _within_reach(evidence, gaps.take(rows), mixture.mean)
            features.append(radius_features(evidence, gaps.take(rows), blend, mixture))
        trust = _trust(departures, truth, importance, block)
        errors = np.abs(trust * departures - truth)
        radius = RadiusModel.fit(features, [errors[rows] for rows, _ in folds])
        return cls(evidence, np.mean(fitted, axis=0), trust, radius)

    def fill(self, gaps: Gaps) -> Filled:
        evidence = self.evidence
        blend = Blend.of(evidence, gaps)
        mixture = blend.mix(self.coefficients)
        departure = self.trust * _within_reach(evidence, gaps, mixture.mean)
        features = radius_features(evidence, gaps, blend, mixture)
        radius = self.radius.predict(features, evidence.chord(gaps))
        weights = self.trust * mixture.weights.astype(float)
        habit = weights[:, blend.columns(DAYS).start : blend.columns(PASSAGES).stop].sum(axis=1)
        company, companion = np.zeros(len(radius)), np.full(len(radius), -1)
        if evidence.companions:
            theirs = weights[:, blend.columns(COMPANY)]
            company = theirs.sum(axis=1)
            heaviest = blend.kinds[COMPANY].source[np.arange(len(radius)), theirs.argmax(axis=1)]
            companion = np.where(company >= _LEAST_NAMED_WEIGHT, heaviest, -1)
        points = evidence.line(gaps) + evidence.stride_m * departure
        return Filled(points, evidence.stride_m * radius, company, habit, companion)


def training_gaps(
    evidence: Evidence, lengths_s: Floats, open_ended: bool, rng: np.random.Generator
) -> Gaps:
    """Random stretches in time order, with a few of the fixes inside each as the times wanted.

    Half are about as long as one of `lengths_s`, and half are of any length up to the longest.
    """
    seconds, step_s, count = evidence.own.seconds, evidence.step_s, _TRAINING_GAPS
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
    tracked_s = np.minimum(np.diff(evidence.own.seconds), 2 * evidence.step_s).sum()
    independent = np.minimum(2 * tracked_s / length_s / alike, 1)
    return independent / np.maximum(usual + LEAST_ERROR, size / 10)


def _within_reach(evidence: Evidence, gaps: Gaps, departure: Points) -> Points:
    """No further from the line than top speed allows, less the speed that the line itself takes."""
    spare = (
        evidence.top_speed_m_s / evidence.stride_m - evidence.chord(gaps) / gaps.length_s[gaps.gap]
    )
    reach = spare.clip(0) * np.minimum(gaps.since_s, gaps.until_s)
    return departure * np.minimum(reach / np.maximum(np.abs(departure), 1e-9), 1)


def _trust(departures: Points, truth: Points, importance: Floats, block: Ints) -> float:
    """The share of the departures whose gain on the line, less its standard error, is greatest."""
    gains = (np.abs(truth) - np.abs(_TRUSTS[:, None] * departures - truth)) * importance
    by_block = gains @ (block[:, None] == np.arange(_BLOCKS))
    return float(_TRUSTS[np.argmax(by_block.mean(axis=1) - sem(by_block, axis=1))])
