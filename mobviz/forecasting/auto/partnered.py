"""`auto` with partners, who are used only if that paid off in training."""

from functools import partial

import numpy as np

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.forecasting.auto.analogues import Scales, Search, place_and_hour, plausibility, squash
from mobviz.forecasting.auto.cloud import Calibration, Cloud
from mobviz.forecasting.auto.moments import History, Moments
from mobviz.forecasting.auto.rehearsal import Rehearsal
from mobviz.forecasting.auto.solo import CloudModel, Solo
from mobviz.forecasting.auto.weights import Candidates, Clues, by_source, cloud_of, hits, learn
from mobviz.forecasting.model import Evidence, Model, Prediction
from mobviz.forecasting.scores import judge
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, Track, as_columns
from mobviz.runtime.parallel import thread_map

LEAST_GAIN = 0.02
UNDOUBTED_GAIN = 0.25  # enough even where the record is too short for a clear verdict

_TRAIL_LAGS = np.arange(16)
_LOOK_BACK = np.array([0, 2, 6, 18])  # steps at which to check whether the trail was followed
_FEWEST_REHEARSALS = 40
_STRETCHES = 12
_CHANCE_HIT = 0.1  # what a guess without the partner earns
_EM_ROUNDS = 30


class Partnered(Model):
    """The partners' cloud where one of them is reporting and that helps; elsewhere `Solo`'s."""

    def __init__(self, task: Task, solo: Solo) -> None:
        super().__init__(task)
        self._solo = solo
        self._joint: _Joint | None = None
        examples = task.examples[self._partner_seen(task.examples, task.horizon)]
        verdict = "The partner was tracked too little in training to be used."
        if len(rehearsal := Rehearsal.among(task, examples)) >= _FEWEST_REHEARSALS:
            joint = _Joint(task, solo, rehearsal)
            verdict = "The partner brought no clear gain in training, so is not used."
            if joint.helps:
                self._joint = joint
                verdict = f"The partner cut the error by {joint.gain:.0%} in training, so is used."
        self.summary = f"{solo.summary} {verdict}"

    @property
    def uses_partners(self) -> bool:
        return self._joint is not None

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        prediction = self._solo.predict(origins, leads)  # which it remembers
        if self._joint is not None:
            seen = self._partner_seen(origins, leads)
            prediction = prediction.updated(seen, self._joint.predict(origins[seen], leads[seen]))
        return prediction

    def evidence(self, origin: int) -> Evidence:
        if self._joint is not None and self._partner_seen(np.array([origin]), self.task.horizon)[0]:
            return self._joint.evidence(origin)
        return self._solo.evidence(origin)

    def _partner_seen(self, origins: Ints, leads: Ints | int) -> Bools:
        latest = origins + leads * self.task.live
        return np.any([partner.has(latest) for partner in self.task.partners], axis=0)


class _Joint(CloudModel):
    """`Solo`'s suggestions, weighed again beside each partner's."""

    def __init__(self, task: Task, solo: Solo, rehearsal: Rehearsal) -> None:
        super().__init__(task)
        self._solo = solo
        self._guides = [_Guide(task, partner, solo, rehearsal) for partner in task.partners]
        alone, sources = self._candidates(rehearsal.origins, np.full(len(rehearsal), task.horizon))
        caution = solo.calibration.caution
        losses = rehearsal.losses(alone.best_moves(caution))

        # Alternate stretches of time each score what was learned on the others.
        stretch = np.arange(len(rehearsal)) * _STRETCHES // len(rehearsal)
        halves = [np.flatnonzero(stretch % 2 == half) for half in (0, 1)]
        parts = [([each.of_origins(rows) for each in sources], rehearsal[rows]) for rows in halves]
        fits = thread_map(lambda part: learn(*part, task.reach_m), parts)
        with_partners = np.empty(len(rehearsal))
        for rows, (part, truth), fit in zip(halves, parts, fits[::-1], strict=True):
            with_partners[rows] = truth.losses(cloud_of(part, fit).best_moves(caution))
        verdict = judge(rehearsal.origins, task.horizon, losses, with_partners)
        self.gain = -verdict.change
        self.helps = self.gain >= (LEAST_GAIN if verdict.outcome == "helps" else UNDOUBTED_GAIN)
        if self.helps:
            self._coefficients = learn(sources, rehearsal, task.reach_m)
            self.calibration = Calibration.of(cloud_of(sources, self._coefficients), rehearsal)

    def suggest(self, origins: Ints, leads: Ints) -> tuple[Cloud, list[Candidates]]:
        _, sources = self._candidates(origins, leads)
        return cloud_of(sources, self._coefficients), sources

    def _candidates(self, origins: Ints, leads: Ints) -> tuple[Cloud, list[Candidates]]:
        cloud, sources = self._solo.suggest(origins, leads)
        weights = by_source(cloud.weights, sources)
        sources = [each.settled_at(part) for each, part in zip(sources, weights, strict=True)]
        now = self._solo.moments_at(origins)
        sources += [guide.analogues(now, leads) for guide in self._guides]
        for guide in self._guides:
            sources = [each.with_clues(guide.pull(now, leads, each.moves)) for each in sources]
        return cloud, sources + [guide.trail(now, leads) for guide in self._guides]


class _Guide:
    """What one partner suggests."""

    def __init__(self, task: Task, partner: Track, solo: Solo, rehearsal: Rehearsal) -> None:
        self._track, self._partner, self._live = task.track, partner, task.live
        self._scales = solo.scales
        self._history = History.of([partner])
        self._search = Search(solo.own, solo.own, solo.scales, partial(_with_partner, partner))
        self._record = _lag_record(task, partner, rehearsal)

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
        clues: Clues = {
            "record": (self._record, 1),
            "newest": (_TRAIL_LAGS == 0, 0),
            "astray now": (astray[0], -1),
            "astray lately": (np.mean(astray[1:], axis=0), 0),
            "on the trail": (np.exp(-astray[0]), 0),
            **plausibility(now, moves, s),
        }
        rows = np.minimum(self._partner.rows_of(ticks), len(self._partner.ticks) - 1)
        return Candidates.of(moves, usable, clues, self._history, rows)

    def analogues(self, now: Moments, leads: Ints) -> Candidates:
        """The person's past moments at which the partner, too, was doing much the same."""
        found = self._search.candidates(now, leads)
        shifts: dict[str, Ints | int] = {
            "earlier": -2,
            "now": 0,
            "latest": leads[:, None] * self._live,
        }
        then = found.history.moments.tick[found.rows]
        clues: Clues = {}
        for name, shift in shifts.items():
            mine, theirs = (self._partner.at(t + shift) for t in (now.tick[:, None], then))
            clues[f"partner {name}"] = self._apart(mine - theirs), -0.2
        return found.with_clues(clues)

    def pull(self, now: Moments, leads: Ints, moves: Points) -> Clues:
        """Clues from how near a move ends to the partner's newest position."""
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


def _lag_record(task: Task, partner: Track, rehearsal: Rehearsal) -> Floats:
    """The log share of the person's moves that each lag of the trail explains, by EM."""
    origins, moves = rehearsal.origins[:, None], rehearsal.true_moves[:, None]
    trail = partner.at(origins + task.partner_lead - _TRAIL_LAGS) - task.track.at(origins)
    found = np.nan_to_num(hits(trail - moves, task.reach_m))
    found = np.hstack([found, np.full(moves.shape, _CHANCE_HIT)])
    moved = 1 - hits(moves, task.reach_m)
    shares = np.ones(found.shape[1])
    for _ in range(_EM_ROUNDS):
        credit = found * shares
        shares = (moved * credit / credit.sum(axis=1, keepdims=True)).sum(axis=0) + 0.01
    return np.log(shares / shares.sum())[:-1]
