"""One logistic regression over all pairs, fitted to a window's earlier repeats."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mobviz.core.clock import DAY_S
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints, codes, to_seconds
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.meetings.features import (
    BEFORE,
    MOST_CANDIDATES,
    REASONS,
    RECORDED,
    Pairs,
    Presence,
)
from mobviz.prediction.meetings.windows import DAY, MEMORIES, MOST_PARTS, Spans, Windows
from mobviz.runtime.parallel import single_threaded

ENCOUNTERS_AT_ONCE = 1_000_000

_TRAINING_DAYS, _TRAINING_ROWS, _SAMPLED_PAIRS = 28, 40_000, 8_000
_HALF_LIFE_DAYS = 10
_INVERSE_PENALTY = 0.02  # scikit-learn's C, with two weeks of examples
_DAY_SPREAD = 0.3  # the prior standard deviation of a day's own log odds
_HALF_TRUST = 100  # examples of the rarer outcome
_QUIET_SHARE = 0.05  # of the records
_SOON = timedelta(hours=2)


def record_limits(data: Dataset) -> tuple[pd.Timestamp, pd.Timestamp, pd.Timestamp]:
    """When the first record begins, when the last begins, and when the last ends."""

    def find() -> tuple[pd.Timestamp, pd.Timestamp, pd.Timestamp]:
        moments = [table["time"] for table in (data.fixes, data.events) if len(table)]
        spans = [table for table in (data.sessions, data.encounters) if len(table)]
        if not moments and not spans:
            raise InsufficientData("There are no records before the window to learn from.")
        starts, ends = ([*moments, *(table[edge] for table in spans)] for edge in ("start", "end"))
        first, last = min(each.min() for each in starts), max(each.max() for each in starts)
        return first, last, max(each.max() for each in ends)

    return data.memo.get(record_limits, find)


def next_midnight(data: Dataset) -> pd.Timestamp:
    """When the day after the last record begins, on the dataset's clock."""
    return data.instant(record_limits(data)[1].tz_localize(None).normalize() + DAY)


class MeetingModel:
    """What the forecasts of all individuals share. It reads only the records before `start`.

    The regression's log odds are averaged with those of each pair's recent frequency, and count
    for more as its examples grow. That gives the probability if both are still being recorded.
    """

    def __init__(
        self, data: Dataset, start: pd.Timestamp, end: pd.Timestamp, rules: EncounterRules
    ) -> None:
        if data is not data.whole or max(record_limits(data)[1:]) >= start:
            data = data.before(start)
        first, last, ended = record_limits(data)
        self.index, self.places = require_encounters(data, rules), data.places
        visits, records = _visits_and_records(data, rules, self.index)
        # The time since the last record is unknown, but for a rest of the day that is always quiet.
        cutoff = min(start, next_midnight(data))
        usually = (records.start - ended.timestamp()) % DAY_S < (cutoff - ended).total_seconds()
        cutoff = cutoff if usually.mean() < _QUIET_SHARE else last
        times = _times_of_day(start, end, cutoff)
        presences = (Presence(visits, records, Windows(*at, first, self.index)) for at in times)
        self._presence = next(presences)
        if not (days := int(self._presence.windows.is_earlier.sum())):
            raise InsufficientData("A forecast needs the records of an earlier such window.")
        self._fit(list(_examples(self.index, chain([self._presence], presences))), days)

    def pairs(self, chosen: Ints) -> Pairs:
        """These individuals' candidates for the window asked about."""
        last = len(self._presence.windows.cutoffs) - 1
        return Pairs.of(self.index, chosen, self._presence, np.array([last]))

    def _fit(self, examples: list[tuple[Floats, Bools, Ints, Floats]], days: int) -> None:
        from sklearn.linear_model import LogisticRegression  # slow to import

        self._days = min(days, MEMORIES["last weeks"])
        self._trust = self._intercept = self._mean = self._weights = 0.0
        if not examples or len(np.unique(examples[0][1])) < 2:
            shares = self.pairs(_sample(self.index)).recent_frequency()
            self._base_rate = (days * shares.sum() + 0.5) / (days * len(shares) + 1)
            return
        design, met, age, weight = map(np.concatenate, zip(*examples, strict=True))
        self._base_rate, self._mean = examples[0][1].mean(), design.mean(axis=0)
        scale, inverse_penalty = design.std(axis=0) + 0.2, _INVERSE_PENALTY * min(days / 14, 1)
        # Each time of day has an intercept of its own, and the one asked about comes first. So has
        # each day, or one that was busy for all would pass for a lesson learnt from every pair.
        phase = np.eye(len(examples)).repeat([len(each[1]) for each in examples], axis=0)
        day = np.eye(age.max() + 1)[age] * _DAY_SPREAD / np.sqrt(inverse_penalty)
        columns = np.hstack([(design - self._mean) / scale, phase, day])
        regression = LogisticRegression(C=inverse_penalty, solver="newton-cholesky")
        with single_threaded():
            regression.fit(columns, met, weight / weight.mean())
        weights, others = np.split(regression.coef_[0], [len(scale)])
        self._weights, self._intercept = weights / scale, regression.intercept_[0] + others[0]
        rarer = min(met.sum(), (~met).sum())
        self._trust = rarer / (rarer + _HALF_TRUST)

    def predict(self, pairs: Pairs) -> tuple[Floats, dict[str, Floats]]:
        """The probabilities, and each reason's factor of the odds."""
        values, reasons = pairs.features()
        terms = self._trust * (_design(values[:, 0]) - self._mean) * self._weights
        logs = {name: terms @ np.resize(reasons == name, terms.shape[1]) for name in REASONS}
        smoothed = (pairs.recent_frequency() * self._days + self._base_rate) / (self._days + 1)
        logs[BEFORE] += (1 - self._trust) * (logit(smoothed) - logit(self._base_rate))
        typical = self._trust * self._intercept + (1 - self._trust) * logit(self._base_rate)
        if_recorded = typical + sum(logs.values())
        probability = expit(if_recorded) * pairs.recording()[:, 0]
        logs[RECORDED] += logit(probability) - if_recorded
        return probability, {name: np.exp(logs[name]) for name in logs}


def _visits_and_records(
    data: Dataset, rules: EncounterRules, index: EncounterIndex
) -> tuple[Spans, Spans]:
    """Everyone's visits or else their contacts, and what shows that they are being recorded."""
    people, source = len(index.people.categories), rules.source(data)
    if source == "visits":
        table = rules.visits(data)
        owner, place = index.cohort.codes(table["user"]), codes(table["place"])
        times = [to_seconds(table[edge]) for edge in ("start", "end")]
    else:
        (_, _, place, *micros), owner, _ = index.sides_of(np.flatnonzero(index.counts))
        times = [each / MICROS_PER_SECOND for each in micros]
    visits = Spans(people, owner.astype(np.int64), place.astype(np.int64), *times)
    if source == "listed" or (source == "visits" and data.visit_source != "stays"):
        return visits, visits
    fixes = data.fixes[data.fixes["user"].isin(rules.observed(data))]
    owner, seconds = index.cohort.codes(fixes["user"]), to_seconds(fixes["time"])
    return visits, Spans(people, owner, np.zeros_like(owner), seconds, seconds)


def _times_of_day(
    start: pd.Timestamp, end: pd.Timestamp, cutoff: pd.Timestamp
) -> Iterator[tuple[pd.Timestamp, pd.Timestamp, pd.Timestamp]]:
    """The window asked about and, if it is short, others like it, the nearest first.

    If it opens soon, the last hours tell most, so the others follow their cutoffs as closely.
    Otherwise they share its cutoff, so that "the last day" means the same in all.
    """
    phases = int(np.clip(DAY // (end - start), 1, MOST_PARTS))
    for phase in sorted(range(phases), key=lambda phase: min(phase, phases - phase)):
        early = phase * DAY / phases
        if start - cutoff < _SOON:
            yield start - early, end - early, cutoff - early
        else:
            early -= DAY * (start - early < cutoff)
            yield start - early, end - early, cutoff


def _examples(
    index: EncounterIndex, times_of_day: Iterator[Presence]
) -> Iterator[tuple[Floats, Bools, Ints, Floats]]:
    """Features, outcomes, ages and weights for a sample of pairs, until there are enough."""
    sampled, rng, room = _sample(index), np.random.default_rng(0), _TRAINING_ROWS
    for presence in times_of_day:
        windows = presence.windows
        known = windows.is_known.sum(axis=1)
        origins = np.flatnonzero(windows.is_known[-1] & (known > 0))[-_TRAINING_DAYS:]
        if not len(origins):
            return
        pairs = Pairs.of(index, sampled, presence, origins)
        pairs = pairs.take(rng.random(len(pairs.a)) * pairs.is_candidate.sum() < room)
        rows = pairs.is_candidate
        met, origin = pairs.seconds[:, origins].toarray()[rows] > 0, origins[rows.nonzero()[1]]
        # Recent examples count most, and those with under a week behind them little. So does a
        # failure to meet after a record has stopped.
        age = origins[-1] - origin
        weight = 0.5 ** (age / _HALF_LIFE_DAYS) * np.minimum(known[origin], 7)
        weight *= np.maximum(met, pairs.recording()[rows])
        yield _design(pairs.features()[0][rows]), met, age, weight
        if (room := room - len(met)) < _TRAINING_ROWS / 2:
            return


def _design(values: Floats) -> Floats:
    """Each feature, then the logarithm of each."""
    return np.hstack([values, np.log(values + 0.03)])


def _sample(index: EncounterIndex) -> Ints:
    """Enough individuals, drawn at random, to fit the model to their pairs."""
    people = index.shuffled()
    counts = index.counts[people]
    enough = np.minimum(counts, MOST_CANDIDATES).cumsum().searchsorted(_SAMPLED_PAIRS)
    affordable = counts.cumsum().searchsorted(ENCOUNTERS_AT_ONCE)
    return np.sort(people[: min(enough, affordable) + 1])
