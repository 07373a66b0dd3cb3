"""The encounter predictors, by name."""

from collections.abc import Mapping

from mobviz.core.errors import InputError
from mobviz.prediction.models.auto import Auto
from mobviz.prediction.models.base import Model
from mobviz.prediction.models.baselines import Gaussian, KernelDensity, MostFrequent
from mobviz.prediction.models.naive_bayes import NaiveBayes, WeightedBayes

MODELS: Mapping[str, type[Model]] = {
    "frequent": MostFrequent,
    "naive": NaiveBayes,
    "weighted": WeightedBayes,
    "gaussian": Gaussian,
    "kernel": KernelDensity,
    "auto": Auto,
}


def model_named(name: str) -> type[Model]:
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]
