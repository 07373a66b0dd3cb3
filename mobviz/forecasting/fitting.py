"""Fit a model by name."""

from mobviz.errors import InputError
from mobviz.forecasting.auto.partnered import Partnered
from mobviz.forecasting.auto.solo import Solo
from mobviz.forecasting.embedding_choice import EmbeddingRule, as_in_paper, by_validation
from mobviz.forecasting.linear import Autoregression
from mobviz.forecasting.model import Model, StayPut
from mobviz.forecasting.nonlinear import Embedding, NearestVectors
from mobviz.forecasting.task import Task

MODELS = ("auto", "nonlinear", "linear", "stay")

EmbeddingChoice = Embedding | EmbeddingRule


def fit(task: Task, name: str, embedding: EmbeddingChoice = "validation") -> Model:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}; choose from {', '.join(MODELS)}.")
    if embedding != "validation" and name != "nonlinear":
        raise InputError(f'An embedding is a setting of the "nonlinear" model, not of {name!r}.')
    match name, embedding:
        case "stay", _:
            return StayPut(task)
        case "linear", _:
            return Autoregression(task)
        case "auto", _:
            key = "solo forecaster", task.user, task.step, task.split, task.horizon
            solo = task.data.memo.get(key, lambda: Solo(task.alone()))
            return Partnered(task, solo) if task.partners else solo
        case _, "validation":
            return by_validation(task)
        case _, "paper":
            return as_in_paper(task)
        case _, Embedding():
            return NearestVectors(task, embedding)
    raise InputError(
        f'The embedding must be "validation", "paper" or an Embedding, not {embedding!r}.'
    )
