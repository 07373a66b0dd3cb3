"""The encounter predictors, by name."""

from collections.abc import Mapping

from mobviz.core.errors import InputError
from mobviz.prediction.models.auto import Auto
from mobviz.prediction.models.base import Model
from mobviz.prediction.models.bayes import NaiveBayes, WeightedBayes
from mobviz.prediction.models.rivals import Gaussian, Kernel, MostFrequent

MODELS: Mapping[str, type[Model]] = {
    "frequent": MostFrequent,
    "naive": NaiveBayes,
    "weighted": WeightedBayes,
    "gaussian": Gaussian,
    "kernel": Kernel,
    "auto": Auto,
}


def model_named(name: str) -> type[Model]:
    if not isinstance(name, str) or name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]
