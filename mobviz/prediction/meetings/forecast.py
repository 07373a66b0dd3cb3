"""Who will meet: one logistic regression over all pairs, fitted to the window's earlier repeats."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mobviz.core.checks import check_dataset
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import MICROS_PER_SECOND, Bools, Floats, Ints, codes, to_seconds
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.meetings.features import (
    MOST_CANDIDATES,
    REASONS,
    Features,
    Pairs,
    Presence,
    Spans,
)
from mobviz.prediction.meetings.windows import DAY, Windows
from mobviz.runtime.parallel import Progress, single_threaded, thread_map

TRAINING_DAYS = 28
TRAINING_ROWS = 40_000

_HALF_LIFE_DAYS = 7
_INVERSE_PENALTY = 0.02  # scikit-learn's C, with two weeks of examples
_DAY_SPREAD = 0.3  # the prior standard deviation of a day's own log odds
_HALF_TRUST = 200  # examples of the rarer outcome, or about four for each weight
_MOST_PHASES = 12
_SAMPLED_PAIRS, _ENCOUNTERS_AT_ONCE = 8_000, 1_000_000
_STILL_RECORDING = timedelta(hours=1)


def forecast_meetings(
    data: Dataset,
    *,
    start: Moment | timedelta | None = None,
    end: Moment | timedelta | None = None,
    users: Collection[str] | None = None,
    reasons: bool = False,
    progress: Progress | None = None,
    **rules: Any,
) -> pd.DataFrame:
    """Each pair's probability of being together at any time from `start` until before `end`.

    Args:
        data: from `mobviz.load`. Only the records before `start` are read.
        start: by default the midnight after the last record. Without a zone it is read on the
            dataset's clock. Where times count from a start, it is the timedelta since then.
        end: by default a day after `start`.
        users: only the pairs of these individuals, with anyone. The probabilities are the same.
        reasons: add a column for each kind of evidence, with what it multiplies the odds by.
        rules: what counts as an encounter, as for `find_encounters`.

    Returns:
        user_a, user_b, probability, frequency, place, duration: a row for each pair, the likeliest
        first. `frequency` is the baseline: the share of earlier days on which they met at that
        time. `place` and `duration` (their time together) say what is usual if they do meet, and
        are missing where the pair's past does not tell. Up to 201 individuals, every pair is
        listed; with more, each one's 200 most-met contacts.
    """
    check_dataset(data)
    wanted = [users] if isinstance(users, str) else users
    for user in () if wanted is None else wanted:
        data.whole.check_user(user)
    opens = next_midnight(data) if start is None else _instant(data, start)
    closes = opens + pd.DateOffset(days=1) if end is None else _instant(data, end)
    if closes <= opens:
        raise InputError("The window must end after it starts.")

    asked = opens, closes, EncounterRules(**rules)
    index, presence, model, places = data.memo.get(
        (_prepare, *asked), lambda: _prepare(data, *asked)
    )
    people = index.people.categories
    chosen = np.arange(len(people)) if wanted is None else np.flatnonzero(people.isin(wanted))

    def forecast(block: Ints) -> pd.DataFrame:
        pairs = Pairs.of(index, block, presence)
        probability, factors = model.predict(pairs)
        columns = {"user_a": pairs.a, "user_b": pairs.b, "probability": probability}
        usual = {"place": pairs.usual_place(), "duration": pairs.usual_seconds().round()}
        why = factors if reasons else {}
        return pd.DataFrame(columns | {"frequency": pairs.frequency()} | usual | why)

    table = pd.concat(thread_map(forecast, _in_blocks(index, chosen), progress))
    table = table.drop_duplicates(["user_a", "user_b"])
    order = np.lexsort((table["user_b"], table["user_a"], -table["probability"].round(12)))
    table = table.iloc[order].reset_index(drop=True)
    return table.assign(
        user_a=pd.Categorical.from_codes(table["user_a"], dtype=index.people),
        user_b=pd.Categorical.from_codes(table["user_b"], dtype=index.people),
        place=_as_known_now(index.place_ids(table["place"].to_numpy()), places, data),
        duration=pd.to_timedelta(table["duration"], unit="s"),
    )


def next_midnight(data: Dataset) -> pd.Timestamp:
    """When the day after the last record begins, on the dataset's clock."""
    return data.instant(record_limits(data)[1].tz_localize(None).normalize() + DAY)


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


def _instant(data: Dataset, moment: Moment | timedelta) -> pd.Timestamp:
    try:
        if isinstance(moment, int | float) or pd.isna(instant := data.instant(moment)):
            raise ValueError
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError(f"{moment!r} is not a date and time, like '2024-03-05 14:00'.") from None
    return instant


@dataclass(frozen=True, eq=False)
class _Past:
    """All that the forecast of the window from `start` to `end` may read."""

    data: Dataset
    index: EncounterIndex
    spans: Spans  # everyone's visits or, without them, their contacts
    start: pd.Timestamp
    end: pd.Timestamp
    cutoff: pd.Timestamp

    @classmethod
    def of(
        cls, data: Dataset, start: pd.Timestamp, end: pd.Timestamp, rules: EncounterRules
    ) -> "_Past":
        _, last, ended = record_limits(data)
        if data is not data.whole or last >= start or ended > start:
            data = data.before(start)
            _, last, ended = record_limits(data)
        index = require_encounters(data, rules)
        if rules.source(data) == "visits":
            visits = rules.visits(data)
            owner, place = index.cohort.codes(visits["user"]), codes(visits["place"])
            times = [to_seconds(visits[edge]) for edge in ("start", "end")]
        else:
            (_, _, place, *micros), owner, _ = index.sides_of(np.flatnonzero(index.counts))
            times = [each / MICROS_PER_SECOND for each in micros]
        spans = Spans(owner.astype(np.int64), place.astype(np.int64), *times)
        # The time since the recording stopped is unknown, which is not the same as quiet.
        cutoff = start if start - ended <= _STILL_RECORDING else last
        return cls(data, index, spans, start, end, cutoff)

    def windows(self, early: timedelta = timedelta(0)) -> Windows:
        times = self.start - early, self.end - early, self.cutoff - early
        return Windows.repeating(*times, record_limits(self.data)[0], self.index)

    def presence(self, windows: Windows, origins: Ints) -> Presence:
        return Presence(self.spans, len(self.index.people.categories), windows, origins)


def _prepare(
    data: Dataset, start: pd.Timestamp, end: pd.Timestamp, rules: EncounterRules
) -> tuple[EncounterIndex, Presence, "_Model", pd.DataFrame]:
    """What the forecasts of all individuals share, and the places as they were known then."""
    past = _Past.of(data, start, end, rules)
    if not (windows := past.windows()).is_earlier.any():
        raise InsufficientData("A forecast needs the records of at least one earlier such window.")
    now = past.presence(windows, np.array([len(windows.opens) - 1]))
    return past.index, now, _fit(past, now), past.data.places


def _as_known_now(ids: pd.Categorical, then: pd.DataFrame, data: Dataset) -> pd.Categorical:
    """Places found from stays are numbered anew for the past, so each takes the nearest's id."""
    if data.visit_source != "stays" or (now := data.whole.places).empty:
        return ids
    nearest = {
        row.place: now["place"].iloc[distance_m(row.lat, row.lon, now["lat"], now["lon"]).argmin()]
        for row in then[then["place"].isin(ids)].itertuples()
    }
    return pd.Categorical(pd.Series(ids).astype("str").map(nearest), dtype=now["place"].dtype)


@dataclass(frozen=True, eq=False)
class _Model:
    """The regression's log odds, averaged with those of each pair's smoothed past frequency.

    `trust` is the regression's share. Its log odds are `intercept` plus each column's weight times
    its distance from its `mean`.
    """

    base_rate: float
    trust: float = 0.0
    intercept: float = 0.0
    mean: Floats | float = 0.0
    weights: Floats | float = 0.0

    def predict(self, pairs: Pairs) -> tuple[Floats, dict[str, Floats]]:
        """The probabilities, and each reason's factor of the odds."""
        features, days = pairs.features(), pairs.presence.windows.is_earlier.sum()
        terms = self.trust * (_design(features)[:, 0] - self.mean) * self.weights
        reason = np.tile([reason for reason, _ in features], 2)
        logs = {name: terms[:, reason == name].sum(axis=1) for name in REASONS}
        smoothed = (pairs.frequency() * days + self.base_rate) / (days + 1)
        logs[REASONS[0]] += (1 - self.trust) * (logit(smoothed) - logit(self.base_rate))
        typical = self.trust * self.intercept + (1 - self.trust) * logit(self.base_rate)
        return expit(typical + sum(logs.values())), {name: np.exp(logs[name]) for name in logs}


def _fit(past: _Past, now: Presence) -> _Model:
    from sklearn.linear_model import LogisticRegression  # slow to import

    examples, days = list(_examples(past)), int(now.windows.is_earlier.sum())
    if not examples or len(np.unique(examples[0][1])) < 2:
        shares = Pairs.of(past.index, _sample(past.index), now).frequency()
        return _Model((days * shares.sum() + 0.5) / (days * len(shares) + 1))
    design, met, age, weight = map(np.concatenate, zip(*examples, strict=True))
    mean, scale = design.mean(axis=0), design.std(axis=0) + 0.1
    inverse_penalty = _INVERSE_PENALTY * min(days / 14, 1)
    # Each time of day has an intercept of its own, and the one asked about comes first. So has
    # each day, or one that was busy for all would pass for a lesson learnt from every pair.
    phase = np.eye(len(examples)).repeat([len(each[1]) for each in examples], axis=0)
    day = np.eye(age.max() + 1)[age] * _DAY_SPREAD / np.sqrt(inverse_penalty)
    regression = LogisticRegression(C=inverse_penalty, solver="newton-cholesky")
    with single_threaded():
        regression.fit(
            np.hstack([(design - mean) / scale, phase, day]), met, weight / weight.mean()
        )
    weights, others = np.split(regression.coef_[0], [len(mean)])
    rarer = min(met.sum(), (~met).sum())
    trust, intercept = rarer / (rarer + _HALF_TRUST), regression.intercept_[0] + others[0]
    return _Model(examples[0][1].mean(), trust, intercept, mean, weights / scale)


def _examples(past: _Past) -> Iterator[tuple[Floats, Bools, Ints, Floats]]:
    """Features, outcomes, ages and weights for a sample of pairs in the window's earlier repeats.

    If those are few and the window is short, other times of day follow, the nearest first.
    """
    phases, room = int(np.clip(DAY // (past.end - past.start), 1, _MOST_PHASES)), TRAINING_ROWS
    sampled, rng = _sample(past.index), np.random.default_rng(0)
    for phase in sorted(range(phases), key=lambda phase: min(phase, phases - phase)):
        windows = past.windows(phase * DAY / phases)
        known = windows.is_known.sum(axis=1)
        origins = np.flatnonzero(windows.is_known[-1] & (known > 0))[-TRAINING_DAYS:]
        if (room < TRAINING_ROWS / 2 and phase) or not len(origins):
            return
        pairs = Pairs.of(past.index, sampled, past.presence(windows, origins))
        pairs = pairs.take(rng.random(len(pairs.a)) * pairs.is_candidate.sum() < room)
        met, rows = pairs.seconds[:, origins].toarray() > 0, pairs.is_candidate
        room -= rows.sum()
        origin = origins[rows.nonzero()[1]]
        # Recent examples count most, and those with under a week behind them little.
        age = origins[-1] - origin
        weight = 0.5 ** (age / _HALF_LIFE_DAYS) * np.minimum(known[origin], 7)
        yield _design(pairs.features())[rows], met[rows], age, weight


def _design(features: Features) -> Floats:
    """(pairs, origins, columns): each feature, then the logarithm of each."""
    values = np.stack(list(features.values()), axis=-1)
    return np.concatenate([values, np.log(values + 0.03)], axis=-1)


def _sample(index: EncounterIndex) -> Ints:
    """Enough individuals, drawn at random, to fit the model to their pairs."""
    people = index.shuffled()
    counts = index.counts[people]
    enough = np.minimum(counts, MOST_CANDIDATES).cumsum().searchsorted(_SAMPLED_PAIRS)
    affordable = counts.cumsum().searchsorted(_ENCOUNTERS_AT_ONCE)
    return np.sort(people[: min(enough, affordable) + 1])


def _in_blocks(index: EncounterIndex, chosen: Ints) -> list[Ints]:
    block = index.counts[chosen].cumsum() // _ENCOUNTERS_AT_ONCE
    return np.split(chosen, np.flatnonzero(np.diff(block)) + 1)
