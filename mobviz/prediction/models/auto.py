"""The default predictor: a log-linear model of weighted counts, with temperature scaling.

A class's odds are the product over the kinds of evidence of (1 + count / floor) ** power. The
constants were fitted on the earlier half of each person's records in real and synthetic datasets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.base import Model
from mobviz.prediction.models.durations import mix_durations
from mobviz.prediction.models.evidence import Evidence
from mobviz.prediction.records import Queries, Records, Target, count_known

CALIBRATION_DAYS = 14

_LOG_POWERS = np.linspace(-1.5, 1.0, 11)
_LOG_PRIOR = -0.5 * (_LOG_POWERS / 0.25) ** 2
_NEVER_SURER = 1e-3


@dataclass(frozen=True)
class Factor:
    name: str
    floor: float
    power: float

    def log(self, count: Floats) -> Floats:
        """Of the factor, in the place of `count`."""
        count *= 1 / self.floor
        count += 1
        np.log(count, out=count)
        count *= self.power
        return count


FACTORS = {
    "place": (
        Factor("Own encounters began at this time", 6.0, 2.3),
        Factor("Was there at this time", 0.05, 0.4),
        Factor("Came at this time lately", 0.03, 0.1),
        Factor("Goes there lately", 0.01, 0.3),
        Factor("Contacts arrive about now", 0.001, 0.18),
        Factor("Contacts arrive now, this weekday", 3.5, 2.0),
    ),
    "contact": (
        Factor("Met there lately", 0.0001, 0.54),
        Factor("Met there about this time", 0.1, 0.33),
        Factor("Met there at this very time", 0.15, 0.1),
        Factor("Arrives there about now", 0.03, 0.45),
    ),
}


class Auto(Model):
    def log_factors(self, target: Target) -> Floats:
        """(factors, queries, classes), for places or contacts."""
        if target == "place":
            (_, logs, rows), power = self._places, self.inverse_temperature[:, None]
            return power * logs[:, rows]
        (of_all, *others), closest = self._contact_logs()
        full = np.array([of_all, *np.zeros((len(others), *of_all.shape))])
        np.put_along_axis(full[1:], closest[None], others, axis=2)
        return full

    def novelty(self, target: Target) -> Floats | float:
        if target == "duration":
            return 0.0
        training = self.training
        counts = (
            _span_counts(self.records, training.known)
            if target == "place"
            else training.counts[target]
        )
        return _share_seen_once(counts)[self._distinct.split, None]

    def durations(self, quantiles: Sequence[float]) -> Floats:
        evidence = self._places[0]
        today = evidence.queries.day.classes.searchsorted(self._distinct.day.classes)
        day_weight = evidence.routine[today].take(evidence.record_days, axis=1)
        bands, seconds = mix_durations(self._distinct, day_weight, self._where, quantiles)
        self._scored["duration"] = np.log(bands + 1e-9)  # found on the way
        return seconds

    @cached_property
    def inverse_temperature(self) -> Floats:
        """(queries,) the power to which the places' odds are raised: under 1 after overconfidence.

        Each candidate power is weighed by how well it foretold which of the day-ahead guesses of
        the last days would come true. The order of the places stays as it was.
        """
        records, (evidence, logs), spans = self.records, self._replay, self._replayed_spans
        if not len(spans):
            return np.ones(len(self._distinct.wall))
        asked = evidence.queries
        rows = asked.wall.searchsorted(records.wall[spans])
        scores = logs.sum(axis=0)[rows]
        counts = _span_counts(records, asked.training.known)[asked.split[rows]]
        scores[counts == 0] = -np.inf
        below = (scores - scores.max(axis=1, keepdims=True)).T
        odds = np.exp(np.exp(_LOG_POWERS)[:, None, None] * below)
        stated = (1 - _share_seen_once(counts)) / odds.sum(axis=1)
        stated = np.minimum(np.maximum(stated, _NEVER_SURER), 1 - _NEVER_SURER)
        is_right = scores.argmax(axis=1) == records.place.of_row[spans]
        fits = np.log(np.where(is_right, stated, 1 - stated))

        days_back = self._days_known[:, None] - records.day.of_row[spans]
        log_weights = ((days_back > 0) & (days_back <= CALIBRATION_DAYS)) @ fits.T + _LOG_PRIOR
        weights = _softmax(log_weights)
        return np.exp(weights @ _LOG_POWERS)[self._distinct.split]

    def _score(self, target: Target) -> Floats:
        if target == "place":
            return self.inverse_temperature[:, None] * self._place_scores
        if target == "duration":
            self.durations([])
            return self._scored[target]
        (scores, *others), closest = self._contact_logs()
        scores.ravel()[closest + scores.shape[1] * np.arange(len(scores))[:, None]] += sum(others)
        return scores

    @cached_property
    def _days_known(self) -> Ints:
        """For each training set, how many days of the records it holds."""
        return self.records.day.classes.searchsorted(self.training.cutoffs)

    @cached_property
    def _replayed_spans(self) -> Ints:
        """The first records of the spans on which the temperature is judged."""
        first = self.records.spans[1]
        day, known = self.records.day.of_row[first], self._days_known
        return first[(day >= max(known[0] - CALIBRATION_DAYS, 1)) & (day < known[-1])]

    @cached_property
    def _replay(self) -> tuple[Evidence, Floats]:
        """Those spans asked a day ahead. Queries that are so too share the pass."""
        if not self.training.is_day_ahead and not len(self._replayed_spans):
            return _weigh_places(self._distinct)
        own = self._distinct.wall if self.training.is_day_ahead else np.empty(0)
        wall = np.union1d(self.records.wall[self._replayed_spans], own)
        return _weigh_places(Queries.of(self.records, wall, day_ahead=True))

    @cached_property
    def _places(self) -> tuple[Evidence, Floats, Ints]:
        """The evidence, the logarithms of its factors, and their rows that answer the queries."""
        evidence, logs = (
            self._replay if self.training.is_day_ahead else _weigh_places(self._distinct)
        )
        return evidence, logs, evidence.queries.wall.searchsorted(self._distinct.wall)

    @cached_property
    def _place_scores(self) -> Floats:
        _, logs, rows = self._places
        is_known = self.training.counts["place"][self._distinct.split] > 0
        return np.where(is_known, logs.sum(axis=0)[rows], -np.inf)

    @cached_property
    def _where(self) -> Floats:
        return _softmax(self._place_scores)

    def _contact_logs(self) -> tuple[list[Floats], Ints]:
        counts, closest = self._places[0].for_contacts(self._distinct, self._where)
        return list(map(Factor.log, FACTORS["contact"], counts)), closest


def _weigh_places(queries: Queries) -> tuple[Evidence, Floats]:
    evidence = Evidence(queries)
    return evidence, np.array(list(map(Factor.log, FACTORS["place"], evidence.for_places())))


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _span_counts(records: Records, known: Ints) -> Ints:
    """(training sets, places) spans: a crowd makes many records of one occasion."""
    first = records.spans[1]
    places = records.place.of_row[first][None]
    return count_known(places, first.searchsorted(known), len(records.place.classes))


def _share_seen_once(counts: Ints) -> Floats:
    """For each row, Good and Turing's estimate of the probability of a class not yet seen."""
    return (counts == 1).sum(axis=1) / (counts.sum(axis=1) + 2)
