"""The default predictor: a log-linear model of weighted counts, with temperature scaling.

A class's odds are the product over the kinds of evidence of (1 + count / floor) ** power. The
constants were fitted on the earlier half of each individual's records in real and synthetic data.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import ALL, Model, Scorer, relative_odds
from mobviz.prediction.models.durations import Durations
from mobviz.prediction.models.evidence import Evidence
from mobviz.prediction.queries import NO_CUTOFF, Queries
from mobviz.prediction.records import Target, keyed
from mobviz.runtime.lazy import cached_property

CALIBRATION_DAYS = 7

_LOG_POWERS = np.linspace(-1.5, 1.0, 11)
_LOG_PRIOR = -0.5 * (_LOG_POWERS / 0.25) ** 2
_NEVER_SURER = 1e-3


class Factor(NamedTuple):
    name: str
    floor: float
    power: float

    def log(self, count: Floats) -> Floats:
        return self.power * np.log(1 + count / self.floor)


FACTORS = {
    "place": (
        Factor("Own encounters began at this time", 6.0, 2.2),
        Factor("Was there at this time", 0.05, 0.5),
        Factor("Goes there lately", 0.01, 0.22),
        Factor("Contacts arrive about now", 0.001, 0.18),
        Factor("Contacts arrive now, this weekday", 3.5, 2.7),
    ),
    "contact": (
        Factor("Met there lately", 0.0001, 0.52),
        Factor("Met there about this time", 0.05, 0.5),
        Factor("Arrives there about now", 0.03, 0.25),
    ),
}


class Auto(Model):
    def log_factors(self, target: Target) -> Floats:
        """(factors, queries, classes), for places or contacts."""
        if target == "place":
            return self.inverse_temperature[:, None] * self._places[2]
        met, closest, of_closest = self._contacts
        logs = np.zeros((len(FACTORS[target]), len(closest), self.records.contact.width))
        logs[0] = FACTORS[target][0].power * np.log(met(ALL))
        np.put_along_axis(logs[1:], closest[None], of_closest, axis=2)
        return logs

    def novelty(self, target: Target) -> Floats:
        if target == "duration":
            return super().novelty(target)
        if target == "contact":
            return _share_seen_once(self.training.counts(target))[self.queries.split]
        evidence, queries, _ = self._places
        return _place_novelty(evidence)[queries.day]

    def durations(self, quantiles: Sequence[float]) -> Floats:
        return self._durations.quantiles(quantiles)[:, self.queries.answering]

    @cached_property
    def inverse_temperature(self) -> Floats:
        """(queries,) the power to which the places' odds are raised: under 1 after overconfidence.

        Each candidate power is weighed by how well it foretold which of the day-ahead guesses of
        the last days would come true. The order of the places stays as it was.
        """
        spans, first, stop = self._recent_spans
        if not len(spans):
            return np.ones(len(self.queries.wall))
        evidence, logs = self._replay
        asked, rows = evidence.queries, evidence.queries.answering[: len(spans)]
        scores = _place_scores(asked.take(rows), logs[:, rows])
        odds = np.exp(np.exp(_LOG_POWERS)[:, None, None] * (scores.T - scores.max(axis=1)))
        stated = (1 - _place_novelty(evidence)[asked.day[rows]]) / odds.sum(axis=1)
        stated = np.clip(stated, _NEVER_SURER, 1 - _NEVER_SURER)
        is_right = scores.argmax(axis=1) == self.records.place.of_row[spans]
        fits = np.log(np.where(is_right, stated, 1 - stated))
        so_far = np.pad(fits.cumsum(axis=1), [(0, 0), (1, 0)]).T
        weights = softmax(so_far[stop] - so_far[first] + _LOG_PRIOR, axis=1)
        return np.exp(weights @ _LOG_POWERS)[self.queries.split]

    def _fit(self, target: Target) -> Scorer:
        if target == "place":
            return (
                self.inverse_temperature[:, None] * _place_scores(*self._places[1:])
            ).__getitem__
        if target == "duration":
            is_known = self.training.counts(target)[self.queries.split] > 0
            return ((self._durations.bands() + 1e-9) * is_known).__getitem__
        # Contacts are ranked by a root of their odds, which spares most of them any logarithm.
        met, closest, of_closest = self._contacts
        boost = np.exp(of_closest.sum(axis=0) / FACTORS[target][0].power)

        def score(rows: slice) -> Floats:
            scores = met(rows)
            cells = closest[rows] + np.arange(0, scores.size, scores.shape[1])[:, None]
            scores.reshape(-1)[cells] *= boost[rows]
            return scores

        return score

    def _odds(self, target: Target, scores: Floats) -> Floats:
        if target == "place":
            return relative_odds(scores)
        return scores ** FACTORS[target][0].power if target == "contact" else scores

    @cached_property
    def _recent_spans(self) -> tuple[Ints, Ints, Ints]:
        """The first records of the spans on which the temperature is judged, and for each
        training set the first and the stop of its own among them."""
        records, owner, spans = self.records, self.training.owner, self.records.spans[1]
        day = np.maximum.accumulate(keyed(records.owner, records.day.of_row))
        stop = day[records.bounds[owner] + self.training.sizes - 1] + 1
        first = np.maximum(stop - CALIBRATION_DAYS, keyed(owner, 1))
        spans = spans[
            first.searchsorted(day[spans], "right") > stop.searchsorted(day[spans], "right")
        ]
        return spans, day[spans].searchsorted(first), day[spans].searchsorted(stop)

    @cached_property
    def _replay(self) -> tuple[Evidence, Floats]:
        """Those spans asked a day ahead. Queries that are so too share the pass, and come last."""
        spans = self._recent_spans[0]
        owner, wall = self.records.owner[spans], self.records.wall[spans]
        if self.training.cutoff[0] != NO_CUTOFF:
            owner = np.append(owner, self.training.owner[self.queries.split])
            wall = np.append(wall, self.queries.wall)
        return _weigh_places(Queries.of(self.records, owner, wall, day_ahead=True))

    @cached_property
    def _places(self) -> tuple[Evidence, Queries, Floats]:
        """The evidence, the queries by its numbering of days, and the logs of their factors."""
        if self.training.cutoff[0] == NO_CUTOFF:
            evidence, logs = _weigh_places(self.queries)
            return evidence, self.queries, logs
        evidence, logs = self._replay
        rows = evidence.queries.answering[-len(self.queries.wall) :]
        return evidence, evidence.queries.take(rows), logs[:, rows]

    @cached_property
    def _where(self) -> Floats:
        """The places' probabilities before scaling, over which the other answers are averaged."""
        odds = relative_odds(_place_scores(*self._places[1:]))
        return odds / np.einsum("qp->q", odds)[:, None]

    @cached_property
    def _durations(self) -> Durations:
        return Durations(*self._places[:2], self._where)

    @cached_property
    def _contacts(self) -> tuple[Scorer, Ints, Floats]:
        """The base of the first factor; the closest contacts, and the logs of their others."""
        (evidence, queries, _), (first, *others) = self._places, FACTORS["contact"]
        logs = map(Factor.log, others, evidence.for_closest(queries, self._where))
        met = evidence.met_there_lately(queries, self._where, first.floor)
        return met, evidence.closest[queries.day], np.array(list(logs))


def _weigh_places(queries: Queries) -> tuple[Evidence, Floats]:
    evidence = Evidence(queries)
    return evidence, np.array(list(map(Factor.log, FACTORS["place"], evidence.for_places())))


def _place_scores(queries: Queries, logs: Floats) -> Floats:
    return np.where(queries.training.counts("place")[queries.split], logs.sum(axis=0), -np.inf)


def _place_novelty(evidence: Evidence) -> Floats:
    records = evidence.records
    return _share_seen_once(evidence.count_spans(records.place.of_row[records.spans[1]]))


def _share_seen_once(counts: np.ndarray) -> Floats:
    """For each row, Good and Turing's estimate of the probability of a class not yet seen."""
    return (counts == 1).sum(axis=1) / (counts.sum(axis=1) + 2)
