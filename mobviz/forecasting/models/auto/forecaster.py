"""`auto` without a partner."""

from functools import cached_property, partial

import numpy as np

from mobviz.core.phrases import count
from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.models.auto import analogues
from mobviz.forecasting.models.auto.analogues import Scales, Search
from mobviz.forecasting.models.auto.ensemble import Calibration, WeightedEnsemble
from mobviz.forecasting.models.auto.moments import AnalogueLibrary, Moments, pooled_library
from mobviz.forecasting.models.auto.training import TrainingSample
from mobviz.forecasting.models.auto.weights import Candidates, learn, weighted_ensemble
from mobviz.forecasting.models.base import Evidence, Forecaster, Prediction
from mobviz.forecasting.neighbors import PastIndex
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, as_columns
from mobviz.runtime.memo import Memo
from mobviz.runtime.parallel import thread_map

_MANNER_MOMENTS = 40_000
_ORIGINS_AT_ONCE = 2_000  # bounds memory
_ANSWERS_KEPT = 4


class EnsembleForecaster(Forecaster):
    """A model that answers with an ensemble of suggested moves."""

    calibration: Calibration

    def suggest(self, origins: Ints, leads: Ints) -> tuple[WeightedEnsemble, list[Candidates]]:
        """The ensemble, and the candidates that its columns come from."""
        raise NotImplementedError

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        points, radius_m = self.task.track.at(origins), np.empty(len(origins))
        for first in range(0, len(origins), _ORIGINS_AT_ONCE):
            part = slice(first, first + _ORIGINS_AT_ONCE)
            ensemble, _ = self.suggest(origins[part], leads[part])
            moves, radius_m[part] = self.calibration.read(ensemble)
            points[part] += moves
        return Prediction(points, self._altitude(origins, points), radius_m)

    def evidence(self, origin: int) -> Evidence:
        origins = np.array([origin])
        ensemble, sources = self.suggest(origins, np.array([self.task.horizon]))
        used = ensemble.weights[0] > 0
        moments = [each.library.moments[each.rows[0]] for each in sources]
        users = [
            np.array(each.library.users, dtype=object)[then.person]
            for each, then in zip(sources, moments, strict=True)
        ]
        return Evidence(
            np.concatenate(users)[used],
            np.concatenate([then.tick for then in moments])[used],
            np.concatenate([then.point for then in moments])[used],
            (self.task.track.at(origins) + ensemble.moves[0])[used],
            ensemble.weights[0, used].astype(float),
        )

    def _altitude(self, origins: Ints, points: Points) -> Floats:
        """The median altitude of the person's nearest past positions."""
        track = self.task.track
        if not self.task.has_altitude:
            return np.full(len(origins), np.nan)
        altitude, index = self._altitudes
        rows = index.nearest(as_columns(points), origins, track.ticks, 3)
        return np.where(rows[:, -1] >= 0, np.median(altitude[rows], axis=1), np.nan)

    @cached_property
    def _altitudes(self) -> tuple[Floats, PastIndex]:
        track = self.task.track
        altitude = track.altitude_at(track.ticks)
        return altitude, PastIndex(as_columns(track.points + 0 * altitude))


class AnalogueForecaster(EnsembleForecaster):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._answers = Memo(max_results=_ANSWERS_KEPT)
        self.own = AnalogueLibrary.of([task.track], is_own=True)
        self.scales = scales = Scales.of(task, self.own)
        own = partial(Search, self.own, self.own, scales)
        plans = [
            partial(own, analogues.place_and_hour),
            partial(own, analogues.time_of_week),
            partial(own, analogues.manner_of_moving, turned=True),
        ]
        if pool := pooled_library(task):
            others = partial(Search, self.own, pool, scales)
            plans += [
                partial(others, analogues.place_and_course),
                partial(others, analogues.manner_of_moving, turned=True, most=_MANNER_MOMENTS),
            ]
        self._searches = thread_map(lambda build: build(), plans)

        training = TrainingSample.among(task, task.examples)
        sources = self._candidates(training.origins, np.full(len(training), task.horizon))
        self._coefficients = learn(sources, training, task.reach_m)
        self.calibration = Calibration.of(weighted_ensemble(sources, self._coefficients), training)
        self.pooled_users = pool.users if pool else ()
        whose = f", their own and those of {count(len(pool.users), 'other')} nearby" if pool else ""
        self.summary = f"Weighted median of similar past moments{whose}."

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        """Remembered, since every partnered model asks the same again."""
        key = origins.tobytes(), leads.tobytes()
        return self._answers.get(key, partial(super().predict, origins, leads))

    def moments_at(self, origins: Ints) -> Moments:
        return self.own.moments[self.task.track.rows_of(origins)]

    def suggest(self, origins: Ints, leads: Ints) -> tuple[WeightedEnsemble, list[Candidates]]:
        sources = self._candidates(origins, leads)
        return weighted_ensemble(sources, self._coefficients), sources

    def _candidates(self, origins: Ints, leads: Ints) -> list[Candidates]:
        now = self.moments_at(origins)
        return thread_map(lambda search: search.candidates(now, leads), self._searches)
