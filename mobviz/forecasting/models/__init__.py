"""The forecast models, by name. A new one is a `Forecaster` in a module, and a line here."""

from typing import Any

from mobviz.core.errors import InputError
from mobviz.forecasting.models.auto import Auto
from mobviz.forecasting.models.base import Forecaster, StayPut, WithPartners
from mobviz.forecasting.models.linear import Autoregression
from mobviz.forecasting.models.nonlinear import (
    DelayEmbeddingForecaster,
    EmbeddingChoice,
    check_embedding,
)
from mobviz.forecasting.models.plugin import Plugin
from mobviz.forecasting.task import Task

MODELS: dict[str, type[Forecaster]] = {
    "stay": StayPut,
    "linear": Autoregression,
    "nonlinear": DelayEmbeddingForecaster,
    "auto": Auto,
}
DEFAULT_MODEL = "auto"


def learners() -> list[str]:
    """The models that are tried with partners. The others are baselines."""
    return [name for name, model in MODELS.items() if not model.is_baseline]


def fit(task: Task, model: Any, embedding: EmbeddingChoice = None) -> Forecaster:
    """A model by name, which is remembered, or a user's own."""
    if isinstance(model, str) and model not in MODELS:
        raise InputError(f"There is no model {model!r}; choose from {', '.join(MODELS)}.")
    if embedding is not None and not (isinstance(model, str) and MODELS[model].takes_embedding):
        raise InputError(f'An embedding is a setting of the "nonlinear" model, not of {model!r}.')
    if not isinstance(model, str):
        alone: Forecaster = Plugin(task.alone(), model)
        return WithPartners(alone, Plugin(task, model)) if task.partners else alone
    check_embedding(embedding)
    options = {} if embedding is None else {"embedding": embedding}
    key = model, embedding, task.user, task.step, task.max_age_steps, task.split, task.horizon
    alone = task.data.memo.get(key, lambda: MODELS[model].fit(task.alone(), **options))
    if not task.partners:
        return alone
    company = *(partner.trace.user for partner in task.partners), task.live
    joint = task.data.memo.get((key, company), lambda: alone.with_partners(task, **options))
    return WithPartners(alone, joint)
