"""`auto` with partners, who are used only if that paid off in training."""

from dataclasses import replace
from functools import partial

import numpy as np

from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.models.auto.analogues import (
    Scales,
    Search,
    place_and_hour,
    plausibility,
    squash,
)
from mobviz.forecasting.models.auto.ensemble import WeightedEnsemble
from mobviz.forecasting.models.auto.forecaster import AnalogueForecaster, EnsembleForecaster
from mobviz.forecasting.models.auto.moments import AnalogueLibrary, Moments
from mobviz.forecasting.models.auto.weights import (
    Candidates,
    Features,
    TrainingSample,
    by_source,
    hits,
    learn,
    weighted_ensemble,
)
from mobviz.forecasting.models.base import Prediction
from mobviz.forecasting.scores import block_bootstrap
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, Track, as_columns
from mobviz.runtime.parallel import thread_map

LEAST_GAIN = 0.02
UNDOUBTED_GAIN = 0.25  # enough even where the record is too short for a clear verdict

_TRAIL_LAGS = np.arange(16)
_LOOK_BACK = np.array([0, 2, 6, 18])  # steps at which to check whether the trail was followed
_FEWEST_TRAINING_ORIGINS = 40
_STRETCHES = 12
_CHANCE_HIT = 0.1  # what a guess without the partner earns
_EM_ROUNDS = 30


class PartneredForecaster(EnsembleForecaster):
    """The suggestions of the model alone, weighed again beside each partner's.

    It has a forecast only where a partner is reporting, and only if that helped in training.
    """

    def __init__(self, task: Task, alone: AnalogueForecaster) -> None:
        super().__init__(task, alone.own)
        self._alone, self._gain = alone, 0.0
        self._watched = self._watched[task.partner_seen(self._watched, task.horizon)]
        examples = task.examples[task.partner_seen(task.examples, task.horizon)]
        self.why_unused = "were known too rarely in training"
        if len(training := TrainingSample.among(task, examples)) >= _FEWEST_TRAINING_ORIGINS:
            self._try_partners(training)
            self.why_unused = "" if self._gain else "brought no clear gain in training"
        finding = self.why_unused or f"cut the error by {self._gain:.0%} in training"
        names = " and ".join(partner.trace.user for partner in task.partners)
        self.summary = (
            f"{alone.summary} The latest positions of {names} {finding}, so are "
            f"{'used' if self._gain else 'not used'}."
        )

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        prediction = Prediction.missing(len(origins))
        if self._gain and (seen := self.task.partner_seen(origins, leads)).any():
            return prediction.updated(seen, super().predict(origins[seen], leads[seen]))
        return prediction

    def _try_partners(self, training: TrainingSample) -> None:
        task, alone = self.task, self._alone
        self._partners = [_PartnerSource(task, each, alone, training) for each in task.partners]
        own, sources = alone.suggest(training.origins, task.horizon)
        losses = training.losses(own.best_moves())
        sources = self._joined(own, sources, training.origins, task.horizon)

        # Alternate stretches of time each score what was learned on the others.
        stretch = np.arange(len(training)) * _STRETCHES // len(training)
        halves = [np.flatnonzero(stretch % 2 == half) for half in (0, 1)]
        parts = [([each.of_origins(rows) for each in sources], training[rows]) for rows in halves]
        fits = thread_map(lambda part: learn(*part, task.reach_m), parts)
        with_partners = np.empty(len(training))
        for rows, (part, truth), fit in zip(halves, parts, fits[::-1], strict=True):
            with_partners[rows] = truth.losses(weighted_ensemble(part, fit).best_moves())
        found = block_bootstrap(training.origins, task.horizon, losses, with_partners)
        if -found.change >= (LEAST_GAIN if found.high < 0 else UNDOUBTED_GAIN):
            self._gain = -found.change
            self._fit(sources, training)

    def candidates(self, origins: Ints, leads: Ints | int) -> list[Candidates]:
        return self._joined(*self._alone.suggest(origins, leads), origins, leads)

    def _joined(
        self,
        ensemble: WeightedEnsemble,
        sources: list[Candidates],
        origins: Ints,
        leads: Ints | int,
    ) -> list[Candidates]:
        weights = by_source(ensemble.weights, sources)
        sources = [each.settled_at(part) for each, part in zip(sources, weights, strict=True)]
        now, leads = self.moments_at(origins), np.broadcast_to(leads, len(origins))
        sources += [partner.analogues(now, leads) for partner in self._partners]
        for partner in self._partners:
            sources = [each.with_features(partner.pull(now, leads, each.moves)) for each in sources]
        return sources + [partner.trail(now, leads) for partner in self._partners]


class _PartnerSource:
    """What one partner suggests."""

    def __init__(
        self, task: Task, partner: Track, alone: AnalogueForecaster, training: TrainingSample
    ) -> None:
        self._track, self._partner, self._live = task.track, partner, task.live
        self._scales = alone.scales
        self._library = AnalogueLibrary([partner])
        self._search = Search(alone.own, alone.own, alone.scales, partial(_with_partner, partner))
        self._record = _lag_record(task, partner, training)

    def trail(self, now: Moments, leads: Ints) -> Candidates:
        """The partner's latest positions: a companion is at the newest, a follower further back."""
        s, now, leads = self._scales, now[:, None], leads[:, None]
        ticks = now.tick + leads * self._live - _TRAIL_LAGS
        moves = self._partner.at(ticks) - now.point
        usable = np.isfinite(moves)
        moves = np.where(usable, moves, 0)
        # How well the same lag would have placed the person at the origin, and before.
        astray = [
            self._apart(self._track.at(now.tick - back) - self._partner.at(ticks - leads - back))
            for back in _LOOK_BACK
        ]
        features: Features = {
            "record": (self._record, 1),
            "newest": (_TRAIL_LAGS == 0, 0),
            "astray now": (astray[0], -1),
            "astray lately": (np.mean(astray[1:], axis=0), 0),
            "on the trail": (np.exp(-astray[0]), 0),
            **plausibility(now, moves, s),
        }
        rows = np.minimum(self._partner.rows_of(ticks), len(self._partner.ticks) - 1)
        return replace(
            Candidates.of(moves, usable, features, self._library, rows), is_analogue=False
        )

    def analogues(self, now: Moments, leads: Ints) -> Candidates:
        """The person's past moments at which the partner, too, was doing much the same."""
        found = self._search.candidates(now, leads)
        shifts: dict[str, Ints | int] = {
            "earlier": -2,
            "now": 0,
            "latest": leads[:, None] * self._live,
        }
        then = found.library.moments.tick[found.rows]
        features: Features = {}
        for name, shift in shifts.items():
            mine, theirs = (self._partner.at(t + shift) for t in (now.tick[:, None], then))
            features[f"partner {name}"] = self._apart(mine - theirs), -0.2
        return found.with_features(features)

    def pull(self, now: Moments, leads: Ints, moves: Points) -> Features:
        """Features from how near a move ends to the partner's newest position."""
        reach_m = self._scales.reach_m
        towards = (self._partner.at(now.tick + leads * self._live) - now.point)[:, None]
        near = np.nan_to_num(hits(moves - towards, reach_m))
        together = np.nan_to_num(hits(self._partner.at(now.tick) - now.point, reach_m))[:, None]
        return {"near partner": (near, 0), "together": (near * together, 0)}

    def _apart(self, offset: Points) -> Floats:
        """Capped, with an unknown distance counted as the cap."""
        return self._scales.apart(np.fmin(np.abs(offset), 5 * self._scales.reach_m))


def _with_partner(partner: Track, m: Moments, s: Scales) -> Floats:
    there = partner.at(m.tick)
    velocity = squash(np.nan_to_num(there - partner.at(m.tick - 1)), s.pace_m)
    return np.hstack([place_and_hour(m, s), as_columns(there * 3 / s.reach_m, velocity / 2)])


def _lag_record(task: Task, partner: Track, training: TrainingSample) -> Floats:
    """The log share of the person's moves that each lag of the trail explains, by EM."""
    origins, moves = training.origins[:, None], training.true_moves[:, None]
    trail = partner.at(origins + task.partner_lead - _TRAIL_LAGS) - task.track.at(origins)
    found = np.nan_to_num(hits(trail - moves, task.reach_m))
    found = np.hstack([found, np.full(moves.shape, _CHANCE_HIT)])
    moved = 1 - hits(moves, task.reach_m)
    shares = np.ones(found.shape[1])
    for _ in range(_EM_ROUNDS):
        credit = found * shares
        shares = (moved * credit / credit.sum(axis=1, keepdims=True)).sum(axis=0) + 0.01
    return np.log(shares / shares.sum())[:-1]
