"""Eq. 4 of De Domenico et al.: the mean of what followed the nearest past delay vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics import choose_delay, false_neighbors
from mobviz.dynamics.series import spread_evenly, spread_out
from mobviz.forecasting.models.base import Forecaster, Prediction, StayPut
from mobviz.forecasting.neighbors import NEVER, PastIndex
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import NOWHERE, as_columns

COMPONENTS = ("hour", "north", "east", "altitude")
MAX_DIMENSION = 50
MAX_DELAY = 100_000
MAX_NEIGHBORS = 500

_DIMENSIONS = (2, 3, 5)
_VALIDATION_ORIGINS = 400
_LEAST_ANSWERED = 0.8
_LONGEST_DELAY = 200
_MOST_FNN_DELAYS = 10

PerComponent = int | Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """The delay vector of Eq. 2 in De Domenico et al., for the "nonlinear" model.

    Parameters
    ----------
    delay, dimension : int, or a mapping from "hour", "north", "east" and "altitude" to int
        The delay is in grid steps. A component not named gets 1; dimension 0 leaves it out.
    hour_weight : float
        The hour of day is a circle of this radius. Positions are in units of sigma_data.
    neighbors : int
        How many past vectors are averaged.
    """

    delay: PerComponent = 1
    dimension: PerComponent = 2
    hour_weight: float = 0.25
    neighbors: int = 10

    def __post_init__(self) -> None:
        _check("delay", self.delay, 1, MAX_DELAY)
        _check("dimension", self.dimension, 0, MAX_DIMENSION)
        _check("number of neighbours", self.neighbors, 1, MAX_NEIGHBORS)
        if not (isinstance(self.hour_weight, Real) and 0 <= self.hour_weight < np.inf):
            raise InputError(f"The hour's weight must be 0 or more, not {self.hour_weight!r}.")
        if not any(len(self.lags(component)) for component in COMPONENTS[:3]):
            raise InputError("The embedding needs a dimension for the hour, north or east.")

    def __hash__(self) -> int:
        return hash(repr(self))

    def lags(self, component: str) -> Ints:
        delay, dimension = (
            each.get(component, 1) if isinstance(each, Mapping) else each
            for each in (self.delay, self.dimension)
        )
        return delay * np.arange(dimension)


EmbeddingChoice = Embedding | Literal["paper"] | None  # None: by validation error


def check_embedding(choice: object) -> None:
    if not (isinstance(choice, Embedding) or choice in (None, "paper")):
        raise InputError(f'The embedding must be None, "paper" or an Embedding, not {choice!r}.')


def _check(name: str, value: PerComponent, least: int, most: int) -> None:
    if isinstance(value, Mapping) and (unknown := set(value) - set(COMPONENTS)):
        raise InputError(f"{unknown.pop()!r} is no component; they are {', '.join(COMPONENTS)}.")
    for each in value.values() if isinstance(value, Mapping) else [value]:
        if not (isinstance(each, Integral) and least <= each <= most):
            raise InputError(
                f"The {name} must be a whole number from {least} to {most:,}, not {each!r}."
            )


class DelayEmbeddingForecaster(Forecaster):
    """Every vector whose outcome was seen by the origin can be a neighbour."""

    label = "Nonlinear"
    help = "averages what followed the nearest past delay vectors, as De Domenico et al. do"
    color_slot = 6
    takes_embedding = True

    def __init__(self, task: Task, embedding: Embedding) -> None:
        super().__init__(task)
        self.embedding = embedding
        self.vectors = delay_vectors(task, embedding)
        self._index = PastIndex(self.vectors)
        self.summary = _describe(task, embedding)

    @classmethod
    def fit(cls, task: Task, embedding: EmbeddingChoice = None, **options: Any) -> Forecaster:
        if embedding is None:
            return _by_validation(task)
        return cls(task, _as_published(task) if embedding == "paper" else embedding)

    def neighbors(self, origins: Ints, lead: int) -> Ints:
        """Rows of the track, shaped (origins, neighbours); -1 where too few are usable."""
        track = self.task.track
        due = track.ticks + lead
        seen = self.task.has_outcome if lead == self.task.horizon else track.has(due)
        known_at = np.where(seen, due, NEVER)
        queries = self.vectors[track.rows_of(origins)]
        return self._index.nearest(queries, origins, known_at, self.embedding.neighbors)

    def predict(self, origins: Ints, leads: Ints) -> Prediction:
        track = self.task.track
        points, altitude = np.full(len(origins), NOWHERE), np.full(len(origins), np.nan)
        for lead in np.unique(leads):
            asked = np.flatnonzero(leads == lead)
            rows = self.neighbors(origins[asked], lead)
            enough = rows[:, -1] >= 0
            outcomes = track.ticks[rows[enough]] + lead
            points[asked[enough]] = track.at(outcomes).mean(axis=1)
            altitude[asked[enough]] = track.altitude_at(outcomes).mean(axis=1)
        return Prediction(points, altitude)

    def evidence(self, origin: int) -> pd.DataFrame | None:
        track, horizon = self.task.track, self.task.horizon
        [rows] = self.neighbors(np.array([origin]), horizon)
        ticks = track.ticks[rows]
        table = pd.DataFrame({"user": self.task.user, "tick": ticks, "weight": 1 / len(rows)})
        table = table.assign(start=track.at(ticks), end=track.at(ticks + horizon))
        return table if rows[-1] >= 0 else None


def delay_vectors(task: Task, embedding: Embedding) -> Floats:
    """One row per tick of the track, with NaN where a gap or a silent partner leaves a hole."""
    track = task.track
    day_turns = embedding.lags("hour") * task.step.total_seconds() / 86_400
    parts = [embedding.hour_weight * track.clock * np.exp(-2j * np.pi * turn) for turn in day_turns]
    sigma_m = max(task.sigma_m, 1.0)
    north, east = embedding.lags("north"), embedding.lags("east")
    for person in (track, *task.partners):
        ticks = track.ticks + (0 if person is track else task.partner_lead)
        lagged = {lag: person.at(ticks - lag) for lag in {*north, *east}}
        parts += [lagged[lag].imag / sigma_m for lag in north]
        parts += [lagged[lag].real / sigma_m for lag in east]
    if task.has_altitude:
        spread = np.nanstd(track.altitude_at(task.training_ticks))
        lags = embedding.lags("altitude")
        parts += [track.altitude_at(track.ticks - lag) / spread for lag in lags]
    return as_columns(*parts)


def _by_validation(task: Task) -> DelayEmbeddingForecaster:
    """The embedding with the least error on the last quarter of the training period."""
    examples = task.examples
    origins = spread_evenly(examples[3 * len(examples) // 4 :], _VALIDATION_ORIGINS)
    embeddings = [Embedding(dimension=1)] + [
        Embedding(delay=delay, dimension=dimension)
        for delay in sorted({1, max(task.horizon, 3)})
        for dimension in _DIMENSIONS
    ]
    models = [DelayEmbeddingForecaster(task, embedding) for embedding in embeddings]
    errors = np.array([model.errors_m(origins) for model in models])
    answered = np.isfinite(errors).sum(axis=1)
    mean_error = np.where(np.isnan(errors), StayPut(task).errors_m(origins), errors).mean(axis=1)
    # Silence is scored as stay-put, so an embedding must not win by rarely answering.
    mean_error[answered < _LEAST_ANSWERED * answered.max()] = np.inf
    return models[np.argmin(mean_error)]


def _as_published(task: Task) -> Embedding:
    """Each coordinate's delay from its mutual information, the dimension from false neighbours.

    Where false neighbours never fall under 5%, the dimension is the paper's 10 delays.
    """
    track, ticks = task.track, task.training_ticks
    # A fix held from an earlier tick would fake structure.
    fresh = ticks[np.diff(track.grid.rows[: len(ticks)], prepend=-1) != 0]
    series = spread_out(fresh, as_columns(track.at(fresh)), _LONGEST_DELAY)[0]
    east, north = (choose_delay(column).steps for column in series.T)
    shared = round((east + north) / 2)
    curve = false_neighbors(series, delay=shared, max_dim=_MOST_FNN_DELAYS)
    delays = {"hour": shared, "north": north, "east": east, "altitude": shared}
    return Embedding(delay=delays, dimension=curve.dimension or _MOST_FNN_DELAYS)


def _describe(task: Task, embedding: Embedding) -> str:
    parts = []
    for component in COMPONENTS[: 3 + task.has_altitude]:
        lags = embedding.lags(component)
        if len(lags) > 1:
            parts.append(f"{component} × {len(lags)} (delay {lags[1]})")
        elif len(lags):
            parts.append(component)
    return (
        f"Mean of {embedding.neighbors} neighbours in {', '.join(parts)}; "
        f"hour weight {embedding.hour_weight:g}."
    )
