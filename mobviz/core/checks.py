"""Checks of the arguments that the public functions share."""

from datetime import timedelta
from numbers import Real

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError


def check_dataset(data: object) -> None:
    if not isinstance(data, Dataset):
        raise InputError(f"Expected a Dataset from mobviz.load, not a {type(data).__name__}.")


def as_duration(value: object, name: str) -> timedelta:
    """A span of zero or more. Bare numbers are refused, since their unit would be a guess."""
    if isinstance(value, np.timedelta64):
        value = pd.Timedelta(value)
    if not isinstance(value, timedelta) or value < timedelta(0):
        raise InputError(f"{name} must be a timedelta of zero or more, not {value!r}.")
    return value


def as_positive(value: object, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)
