"""Choose the delays and dimensions of Eq. 4 from the training period."""

import numpy as np

from mobviz.dynamics import choose_delay, false_neighbors
from mobviz.dynamics.series import spread_evenly, spread_out
from mobviz.forecasting.model import StayPut
from mobviz.forecasting.nonlinear import Embedding, NearestVectors
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import as_columns

_DIMENSIONS = (2, 3, 5)
_VALIDATION_ORIGINS = 400
_LEAST_ANSWERED = 0.8
_LONGEST_DELAY = 200
_MOST_FNN_DELAYS = 10


def by_validation(task: Task) -> NearestVectors:
    """The embedding with the least error on the last quarter of the training period."""
    examples = task.examples
    origins = spread_evenly(examples[3 * len(examples) // 4 :], _VALIDATION_ORIGINS)
    embeddings = [Embedding(dimension=1)] + [
        Embedding(delay=delay, dimension=dimension)
        for delay in sorted({1, max(task.horizon, 3)})
        for dimension in _DIMENSIONS
    ]
    models = [NearestVectors(task, embedding) for embedding in embeddings]
    errors = np.array([model.errors_m(origins) for model in models])
    answered = np.isfinite(errors).sum(axis=1)
    mean_error = np.where(np.isnan(errors), StayPut(task).errors_m(origins), errors).mean(axis=1)
    # Silence is scored as stay-put, so an embedding must not win by rarely answering.
    mean_error[answered < _LEAST_ANSWERED * answered.max()] = np.inf
    return models[np.argmin(mean_error)]


def as_in_paper(task: Task) -> NearestVectors:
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
    return NearestVectors(
        task, Embedding(delay=delays, dimension=curve.dimension or _MOST_FNN_DELAYS)
    )
