"""`auto` without a partner."""

from functools import partial

import numpy as np
import pandas as pd

from mobviz.core.phrases import count
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.models.auto import analogues
from mobviz.forecasting.models.auto.adaptation import PROPOSAL, Adaptation
from mobviz.forecasting.models.auto.analogues import Scales, Search
from mobviz.forecasting.models.auto.ensemble import WeightedEnsemble
from mobviz.forecasting.models.auto.moments import AnalogueLibrary, Moments, pooled_library
from mobviz.forecasting.models.auto.weights import (
    Candidates,
    TrainingSample,
    learn,
    weighted_ensemble,
)
from mobviz.forecasting.models.base import Forecaster, Prediction, covering
from mobviz.forecasting.neighbors import PastIndex
from mobviz.forecasting.regions import KernelDensity, Polygon
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, as_columns
from mobviz.runtime.lazy import cached_property
from mobviz.runtime.parallel import thread_map

_MANNER_MOMENTS = 40_000
_ORIGINS_AT_ONCE = 750  # bounds memory, and lets the cores share a test period
_TRAINING_TICKS_PER_STRIDE = 12_000
_CALIBRATION_ORIGINS = 300
_LONG_MOVE = 0.95  # the quantile in training beyond which a move earns no more credit
_LEAST_FACTOR = 0.3
_MOST_FACTOR = 2.0  # more would blow the occasional broad ensemble up to the size of a country


class EnsembleForecaster(Forecaster):
    """A model that answers with an ensemble of suggested moves, and adapts to its outcomes."""

    def __init__(self, task: Task, own: AnalogueLibrary) -> None:
        super().__init__(task)
        self.own = own
        self._skill = 0.0  # the share of stay-put's error saved in training, which lessens doubt
        # Which forecasts it adapts to is settled in training, and not by the origins asked for.
        self._stride = len(task.training_ticks) // _TRAINING_TICKS_PER_STRIDE + 1
        self._watched = task.origins[task.origins % self._stride == 0]

    def moments_at(self, origins: Ints) -> Moments:
        return self.own.moments[self.task.track.rows_of(origins)]

    def candidates(self, origins: Ints, leads: Ints | int) -> list[Candidates]:
        raise NotImplementedError

    def suggest(
        self, origins: Ints, leads: Ints | int
    ) -> tuple[WeightedEnsemble, list[Candidates]]:
        """The ensemble, and the candidates that its columns come from."""
        sources = self.candidates(origins, leads)
        return weighted_ensemble(sources, self._coefficients), sources

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        """At another lead than the horizon there is no region, and the same share of the move."""
        moves, found = self._forecast(origins)
        others = np.flatnonzero(leads != self.task.horizon)
        for rows in _batches(others):
            moves[rows] = self.suggest(origins[rows], leads[rows])[0].best_moves()
        found["radius_m"][others] = found["in_region"][others] = np.nan
        points = self.task.track.at(origins) + found["share"] * moves
        altitude = self._altitude(origins, points)
        return Prediction(points, altitude, found["radius_m"], found["in_region"])

    def region(self, origin: int) -> list[Polygon]:
        origins = np.array([origin])
        _, [found] = self._forecast(origins)
        if np.isnan(region_m := found["region_m"]):
            return super().region(origin)
        ensemble, _ = self.suggest(origins, self.task.horizon)
        density = KernelDensity(ensemble.moves, ensemble.weights)
        for share in (1, 0.9, 0.7):  # sizes are estimates, and may be drawn larger
            parts = density.region(share * region_m, self.task.track.at(origins)[0])
            if 0 < sum(part.area_m2 for part in parts) <= np.pi * found["radius_m"] ** 2:
                return parts
        return super().region(origin)

    def evidence(self, origin: int) -> pd.DataFrame:
        origins = np.array([origin])
        ensemble, sources = self.suggest(origins, self.task.horizon)
        table = pd.concat(each.library.table(each.rows[0]) for each in sources)
        ends = self.task.track.at(origins) + ensemble.moves[0]
        return table.assign(end=ends, weight=ensemble.weights[0].astype(float)).query("weight > 0")

    def _fit(self, sources: list[Candidates], training: TrainingSample) -> None:
        """Learn the weights, then their skill and how far their scatter understates the errors."""
        self._coefficients = learn(sources, training, self.task.reach_m)
        self._long_move_m = np.quantile(np.abs(training.true_moves), _LONG_MOVE)
        rows = spread_evenly(np.arange(len(training)), _CALIBRATION_ORIGINS)
        found = self._read(training.origins[rows], [each.of_origins(rows) for each in sources])
        counts, errors_m = training.counts[rows], np.abs(found["move"] - found["outcome"])
        stay_m = counts @ np.abs(found["outcome"])
        self._skill = max(1 - training[rows].losses(found["move"]).sum() / max(stay_m, 1), 0)
        circle = _calibration(found["radius_m"], errors_m, counts)
        region = _calibration(found["region_m"], found["region_miss_m"], counts)
        self._calibrations = {"radius_m": circle, "region_m": region}

    def _forecast(self, origins: Ints) -> tuple[Points, np.ndarray]:
        """Each origin's whole move at the horizon, and its `FORECAST`."""
        watched, adaptation = self._adapted
        others = self._propose(np.setdiff1d(origins, self._watched))
        proposals = np.concatenate([watched, others])
        forecasts = np.concatenate([adaptation.forecasts, adaptation.forecast(others)])
        order = np.argsort(proposals["origin"])
        rows = order[np.searchsorted(proposals["origin"], origins, sorter=order)]
        return proposals["move"][rows], forecasts[rows]

    @cached_property
    def _adapted(self) -> tuple[np.ndarray, Adaptation]:
        proposals = self._propose(self._watched)
        return proposals, Adaptation(proposals, self.task.horizon, self._stride)

    def _propose(self, origins: Ints) -> np.ndarray:
        horizon, batches = self.task.horizon, _batches(origins)
        parts = thread_map(lambda part: self._read(part, self.candidates(part, horizon)), batches)
        found = np.concatenate([np.empty(0, PROPOSAL), *parts])
        for size, (widening, margin_m) in self._calibrations.items():
            found[size] = widening * found[size] + margin_m
        return found

    def _read(self, origins: Ints, sources: list[Candidates]) -> np.ndarray:
        """`PROPOSAL`s, with sizes as the ensemble has them."""
        track, horizon = self.task.track, self.task.horizon
        ensemble = weighted_ensemble(sources, self._coefficients)
        starts, moves = track.at(origins), ensemble.best_moves()
        outcomes = track.at(origins + horizon) - starts
        doubt = analogues.doubt(self.moments_at(origins), sources, ensemble.weights, horizon)
        length_m = np.minimum(np.abs(moves), self._long_move_m)
        gain_m = np.fmax((ensemble.expected_gain(moves) - (1 - self._skill) * doubt) * length_m, 0)
        radius_m = ensemble.spread_m(moves)
        extra_m = np.maximum(ensemble.spread_m(0 * moves) - radius_m, 0)
        answered, regions_m = np.isfinite(moves), np.full((2, len(origins)), np.nan)
        density = KernelDensity(ensemble.moves[answered], ensemble.weights[answered])
        regions_m[:, answered] = density.radius_m, density.radius_to_hold_m(outcomes[answered])
        columns = [origins, starts, moves, outcomes, gain_m, radius_m, extra_m, *regions_m]
        return np.rec.fromarrays(columns, PROPOSAL)

    def _altitude(self, origins: Ints, points: Points) -> Floats:
        """The median altitude of the person's nearest past positions."""
        if not self.task.has_altitude:
            return np.full(len(origins), np.nan)
        altitude, index = self._altitudes
        rows = index.nearest(as_columns(points), origins, self.task.track.ticks, 3)
        return np.where(rows[:, -1] >= 0, np.median(altitude[rows], axis=1), np.nan)

    @cached_property
    def _altitudes(self) -> tuple[Floats, PastIndex]:
        track = self.task.track
        altitude = track.altitude_at(track.ticks)
        return altitude, PastIndex(as_columns(track.points + 0 * altitude))


class AnalogueForecaster(EnsembleForecaster):
    def __init__(self, task: Task) -> None:
        super().__init__(task, AnalogueLibrary([task.track], is_own=True))
        self.scales = scales = Scales(task, self.own)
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
        self._fit(self.candidates(training.origins, task.horizon), training)
        self.pooled_users = pool.users if pool else ()
        whose = f", their own and those of {count(len(pool.users), 'other')} nearby" if pool else ""
        self.summary = f"Weighted median of similar past moments{whose}."

    def candidates(self, origins: Ints, leads: Ints | int) -> list[Candidates]:
        now, leads = self.moments_at(origins), np.broadcast_to(leads, len(origins))
        return thread_map(lambda search: search.candidates(now, leads), self._searches)


def _calibration(sizes_m: Floats, misses_m: Floats, counts: Floats) -> tuple[float, float]:
    """The factor, and the margin still missing, with which the sizes hold `COVERAGE`."""
    widening = max(np.fmin(covering(misses_m / sizes_m, counts), _MOST_FACTOR), _LEAST_FACTOR)
    return widening, np.fmax(covering(misses_m - widening * sizes_m, counts), 0)


def _batches(rows: Ints) -> list[Ints]:
    return [rows[at : at + _ORIGINS_AT_ONCE] for at in range(0, len(rows), _ORIGINS_AT_ONCE)]
