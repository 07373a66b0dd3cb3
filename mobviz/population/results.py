"""The tables of a population study. Their columns and types are the same for every person."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mobviz.forecasting.experiment import ModelSpec
from mobviz.population.comparison import Comparison, compare
from mobviz.runtime.lazy import cached_property

MODELS = {
    "single": ModelSpec("nonlinear"),
    "low_mi": ModelSpec("nonlinear", "control"),
    "high_mi": ModelSpec("nonlinear", "combined"),
    "stay": ModelSpec("stay"),
    "auto": ModelSpec("auto"),
}
"""By the name they have in the tables, which follows De Domenico et al."""

Tables = dict[str, pd.DataFrame]
"""Some of a `Population`'s tables, by name."""

_MODEL = pd.CategoricalDtype(pd.Index(list(MODELS), dtype="str"))
_SPAN, _TIME = "timedelta64[us]", "datetime64[us, UTC]"

COLUMNS: dict[str, dict[str, Any]] = {
    "dynamics": {
        "user": "str",
        "delay": _SPAN,
        "delay_north": _SPAN,
        "delay_east": _SPAN,
        "delay_rule": "str",
        "dimensions": float,
        "p_value": float,
        "reason": "str",
    },
    "curves": {
        "user": "str",
        "dimensions": np.int64,
        "false_fraction": float,
        "tested": np.int64,
        "sigma": float,
    },
    "backtests": {
        "user": "str",
        "test_from": _TIME,
        "ranked_until": _TIME,
        "high_partner": "str",
        "high_mi": float,
        "low_partner": "str",
        "low_mi": float,
        "sigma_m": float,
        "reason": "str",
    },
    "scores": {
        "user": "str",
        "model": _MODEL,
        "lead": _SPAN,
        "origins": np.int64,
        "within": float,
        "error_m": float,
        "answered": float,
    },
    "ratios": {"user": "str", "model": _MODEL, "lead": _SPAN, "origin": _TIME, "ratio": float},
}


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """`reason` says why a person lacks some or all results, and is missing otherwise.

    dynamics: a row per person. `dimensions` is the first with under 5% false neighbours.
    curves: a row per person and embedding size; `sigma` is the surrogate test's.
    backtests: a row per person, with their partners and sigma_data.
    scores: a row per person, model and lead time. `within` is the share of origins with
        e(t) < sigma_data, `error_m` the mean error at that lead alone, and `answered` the share
        of forecasts that the model made itself; the rest count as stay-put.
    ratios: e(t) / sigma_data for each origin, after one step and at the horizon.
    """

    dynamics: pd.DataFrame
    curves: pd.DataFrame
    backtests: pd.DataFrame
    scores: pd.DataFrame
    ratios: pd.DataFrame

    @classmethod
    def of(cls, parts: Iterable[Mapping[str, pd.DataFrame]]) -> "Population":
        """Any number of people's tables, end to end."""
        found = list(parts)
        pieces = (
            [each[name] for each in found if name in each] or [table(name)] for name in COLUMNS
        )
        return cls(*(pd.concat(each, ignore_index=True) for each in pieces))

    def summary(self) -> pd.DataFrame:
        """The models side by side at the horizon, on the people who have them all."""
        return self.comparison.at_horizon()

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.scores, self.ratios)

    @cached_property
    def users(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.backtests["user"], *self.dynamics["user"]]))

    def __repr__(self) -> str:
        return f"<Population of {len(self.users):,}>"


def table(name: str, rows: int = 0, **columns: Any) -> pd.DataFrame:
    """One of the tables. A single value is repeated, and a column not given is missing."""
    index, types = pd.RangeIndex(rows), COLUMNS[name]
    return pd.DataFrame({each: pd.Series(columns.get(each), index, types[each]) for each in types})
