"""The forecast models, by name. A new one is a `Forecaster` in a module, and a line here."""

from mobviz.core.errors import InputError
from mobviz.forecasting.models.auto import Auto
from mobviz.forecasting.models.base import Forecaster, StayPut, WithPartners
from mobviz.forecasting.models.linear import Autoregression
from mobviz.forecasting.models.nonlinear import (
    DelayEmbeddingForecaster,
    EmbeddingChoice,
    check_embedding,
)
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


def fit(task: Task, name: str, embedding: EmbeddingChoice = None) -> Forecaster:
    """The model without partners is remembered, since it is the same whoever they are."""
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"There is no model {name!r}; choose from {', '.join(MODELS)}.")
    if embedding is not None and not MODELS[name].takes_embedding:
        raise InputError(f'An embedding is a setting of the "nonlinear" model, not of {name!r}.')
    check_embedding(embedding)
    options = {} if embedding is None else {"embedding": embedding}
    key = name, embedding, task.user, task.step, task.max_age_steps, task.split, task.horizon
    alone = task.data.memo.get(key, lambda: MODELS[name].fit(task.alone(), **options))
    return WithPartners(alone, alone.with_partners(task, **options)) if task.partners else alone
