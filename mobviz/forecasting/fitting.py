"""Fit a model by name."""

from collections.abc import Callable
from threading import BoundedSemaphore
from typing import Literal, TypeVar

from mobviz.core.errors import InputError
from mobviz.forecasting.auto.partnered import Partnered
from mobviz.forecasting.auto.solo import Solo
from mobviz.forecasting.embedding_choice import as_in_paper, by_validation
from mobviz.forecasting.linear import Autoregression
from mobviz.forecasting.model import Model, StayPut
from mobviz.forecasting.nonlinear import Embedding, NearestVectors
from mobviz.forecasting.task import Task
from mobviz.runtime.parallel import core_count

MODELS = ("auto", "nonlinear", "linear", "stay")

EmbeddingChoice = Embedding | Literal["paper"] | None  # None: by validation
Fitted = TypeVar("Fitted", bound=Model)

# Fitting `auto` takes some 100 MB for a moment, and more fits than cores gain nothing.
_fitting = BoundedSemaphore(core_count())


def fit(task: Task, name: str, embedding: EmbeddingChoice = None) -> Model:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}; choose from {', '.join(MODELS)}.")
    if embedding is not None and name != "nonlinear":
        raise InputError(f'An embedding is a setting of the "nonlinear" model, not of {name!r}.')
    match name, embedding:
        case "stay", _:
            return StayPut(task)
        case "linear", _:
            return Autoregression(task)
        case "auto", _:
            return _in_turn(Partnered, task, solo_for(task)) if task.partners else solo_for(task)
        case _, None:
            return by_validation(task)
        case _, "paper":
            return as_in_paper(task)
        case _, Embedding():
            return NearestVectors(task, embedding)
    raise InputError(f'The embedding must be None, "paper" or an Embedding, not {embedding!r}.')


def solo_for(task: Task) -> Solo:
    """Remembered, since it is the same whoever the partner is."""
    key = "solo forecaster", task.user, task.step, task.split, task.horizon
    return task.data.memo.get(key, lambda: _in_turn(Solo, task.alone()))


def _in_turn(kind: Callable[..., Fitted], *arguments: object) -> Fitted:
    with _fitting:
        return kind(*arguments)
