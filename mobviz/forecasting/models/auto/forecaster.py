"""`auto` without a partner."""

from functools import cached_property, partial

import numpy as np

from mobviz.core.phrases import count
from mobviz.core.tables import Floats, Ints
from mobviz.forecasting.models.auto import analogues
from mobviz.forecasting.models.auto.adaptation import log_widening, trust
from mobviz.forecasting.models.auto.analogues import Scales, Search
from mobviz.forecasting.models.auto.ensemble import Calibration, WeightedEnsemble
from mobviz.forecasting.models.auto.moments import AnalogueLibrary, Moments, pooled_library
from mobviz.forecasting.models.auto.training import TrainingSample
from mobviz.forecasting.models.auto.weights import Candidates, learn, weighted_ensemble
from mobviz.forecasting.models.base import Evidence, Forecaster, Prediction
from mobviz.forecasting.neighbors import PastIndex
from mobviz.forecasting.regions import Polygon
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, as_columns
from mobviz.runtime.parallel import thread_map

_MANNER_MOMENTS = 40_000
_ORIGINS_AT_ONCE = 2_000  # bounds memory
_TRAINING_TICKS_PER_STRIDE = 12_000
_SURPRISE_PER_WIDENING = 3.0  # density falls with about this power of the distance, at the edge
_READING = np.dtype([("move", complex), ("radius_m", float), ("surprise", float)])


class EnsembleForecaster(Forecaster):
    """A model that answers with an ensemble of suggested moves, and adapts to its outcomes."""

    calibration: Calibration

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._readings = np.empty(len(task.track.ticks), _READING)  # at the horizon
        self._is_read = np.zeros(len(self._readings), dtype=bool)
        # Which outcomes it adapts to is settled in training, and not by the origins asked for.
        self._stride = len(task.training_ticks) // _TRAINING_TICKS_PER_STRIDE + 1
        self._watched = task.track.ticks[
            task.has_outcome
            & (task.track.ticks >= task.split)
            & (task.track.ticks % self._stride == 0)
        ]

    def suggest(self, origins: Ints, leads: Ints) -> tuple[WeightedEnsemble, list[Candidates]]:
        """The ensemble, and the candidates that its columns come from."""
        raise NotImplementedError

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        found = self._read(origins, leads)
        share, widening, most_surprise = self._corrections(origins)
        points = self.task.track.at(origins) + share * found["move"]
        in_region = np.where(
            np.isnan(found["surprise"]), np.nan, found["surprise"] <= most_surprise
        )
        altitude = self._altitude(origins, points)
        return Prediction(points, altitude, widening * found["radius_m"], in_region)

    def region(self, origin: int) -> list[Polygon]:
        origins = np.array([origin])
        ensemble, _ = self.suggest(origins, np.array([self.task.horizon]))
        if np.isnan(ensemble.best_moves(0)[0]):
            return []
        parts = ensemble.density().region(self._corrections(origins)[-1][0])
        return [part.moved(self.task.track.at(origins)[0]) for part in parts]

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

    def _read(self, origins: Ints, leads: Ints) -> np.ndarray:
        """`_READING`s before any correction. Those at the horizon are worked out only once."""
        track, horizon = self.task.track, self.task.horizon
        rows, at_horizon = track.rows_of(origins), leads == horizon
        is_new = ~(at_horizon & self._is_read[rows])
        found, new = self._readings[rows], np.flatnonzero(is_new)
        for first in range(0, len(new), _ORIGINS_AT_ONCE):
            part = new[first : first + _ORIGINS_AT_ONCE]
            ensemble, _ = self.suggest(origins[part], leads[part])
            moves, radius_m = self.calibration.read(ensemble)
            outcomes = track.at(origins[part] + horizon) - track.points[rows[part]]
            due = at_horizon[part] & np.isfinite(outcomes + moves)
            surprise = np.full(len(part), np.nan)
            surprise[due] = ensemble.density(due).surprise(outcomes[due])
            found[part] = np.rec.fromarrays([moves, radius_m, surprise], _READING)
        self._readings[rows[at_horizon]] = found[at_horizon]
        self._is_read[rows[at_horizon]] = True
        return found

    def _corrections(self, origins: Ints) -> tuple[Floats, Floats, Floats]:
        """By the outcomes seen at each origin: the share of the move, the radius's factor, and
        the surprise at the region's edge."""
        task, horizon = self.task, self.task.horizon
        watched = self._watched[self._watched + horizon <= origins.max(initial=task.split)]
        past = self._read(watched, np.full(len(watched), horizon))
        watched, past = watched[np.isfinite(past["move"])], past[np.isfinite(past["move"])]
        outcomes = task.track.at(watched + horizon) - task.track.at(watched)
        known, seen = (np.searchsorted(watched + horizon, t, "right") for t in (watched, origins))
        delay, edge = horizon / self._stride, self.calibration.surprise

        share = trust(np.abs(past["move"] - outcomes), np.abs(outcomes), delay, task.reach_m)
        errors_m = np.abs(share[known] * past["move"] - outcomes)
        circle = log_widening(np.log(errors_m / past["radius_m"] + 1e-9), known, delay)
        region = log_widening((past["surprise"] - edge) / _SURPRISE_PER_WIDENING, known, delay)
        return share[seen], np.exp(circle[seen]), edge + _SURPRISE_PER_WIDENING * region[seen]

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

    def moments_at(self, origins: Ints) -> Moments:
        return self.own.moments[self.task.track.rows_of(origins)]

    def suggest(self, origins: Ints, leads: Ints) -> tuple[WeightedEnsemble, list[Candidates]]:
        sources = self._candidates(origins, leads)
        return weighted_ensemble(sources, self._coefficients), sources

    def _candidates(self, origins: Ints, leads: Ints) -> list[Candidates]:
        now = self.moments_at(origins)
        return thread_map(lambda search: search.candidates(now, leads), self._searches)
