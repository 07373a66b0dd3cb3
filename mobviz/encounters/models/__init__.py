"""The encounter predictors, by name."""

from collections.abc import Mapping

from mobviz.encounters.models.auto import Auto
from mobviz.encounters.models.base import Model
from mobviz.encounters.models.bayes import NaiveBayes, WeightedBayes
from mobviz.encounters.models.rivals import Gaussian, Kernel, MostFrequent
from mobviz.errors import InputError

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
