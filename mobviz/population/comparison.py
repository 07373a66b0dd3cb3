"""The models across people. Everyone counts equally, and intervals are taken between people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, stdtrit

from mobviz.core.errors import InsufficientData
from mobviz.forecasting.scores import CONFIDENCE, ErrorChange, partner_verdict
from mobviz.runtime.lazy import cached_property

BAND = 0.9

_RATIOS = 10 ** (np.arange(-120, 61) / 40)  # from 0.001 to 30, with exactly 1 among them


@dataclass(frozen=True, eq=False)
class Comparison:
    """The rows of `Population.scores` and `.ratios` of people who all have the same models."""

    scores: pd.DataFrame
    ratios: pd.DataFrame

    @cached_property
    def horizons(self) -> list[pd.Timedelta]:
        """One step, and the horizon if that is longer."""
        return sorted(self.ratios["lead"].drop_duplicates())

    @cached_property
    def errors_m(self) -> pd.DataFrame:
        """Mean errors at the horizon, with a row per person and a column per model."""
        return self._at_horizon.pivot(index="user", columns="model", values="error_m")

    @cached_property
    def against_stay(self) -> pd.DataFrame:
        """`errors_m` as ratios to stay-put's, for those who moved."""
        moved = self.errors_m[self.errors_m["stay"] > 0]
        return moved.div(moved["stay"], axis=0)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Fig. 9. model, lead, people, and the mean share `within` sigma_data with its band."""
        found = self.scores.groupby(["model", "lead"])["within"].agg(["count", "mean", "sem"])
        margin = stdtrit(found["count"] - 1, (1 + BAND) / 2) * found["sem"]
        low, high = (found["mean"] - margin).clip(lower=0), (found["mean"] + margin).clip(upper=1)
        found = found.drop(columns="sem").rename(columns={"count": "people", "mean": "within"})
        return found.assign(low=low, high=high).reset_index()

    @cached_property
    def cumulative(self) -> pd.DataFrame:
        """Fig. 8. model, lead, ratio, and the mean `share` of forecasts below that ratio."""
        curves = []
        for (model, lead), rows in self.ratios.groupby(["model", "lead"]):
            person, _ = pd.factorize(rows["user"])
            origins = np.bincount(person)
            weights = 1 / origins[person] / len(origins)
            bins = np.searchsorted(_RATIOS, rows["ratio"], side="right")
            shares = np.bincount(bins, weights, len(_RATIOS)).cumsum()[: len(_RATIOS)]
            curves.append(
                pd.DataFrame({"model": model, "lead": lead, "ratio": _RATIOS, "share": shares})
            )
        return pd.concat(curves, ignore_index=True)

    def at_horizon(self) -> pd.DataFrame:
        """By model: `shares`, the ratio to stay-put, who answered, and a partner's `change`."""
        partnered = [name for name in ("low_mi", "high_mi") if name in self.errors_m]
        changes = {name: self.change("single", name) for name in partnered}
        shares = self.shares[self.shares["lead"] == self.horizons[-1]].set_index("model")
        return shares.assign(
            ratio_to_stay=self.against_stay.median(),
            beats_stay=(self.against_stay < 1).sum(),
            answered=self._at_horizon.groupby("model")["answered"].mean(),
            change=pd.Series({name: each.change for name, each in changes.items()}, dtype=float),
            change_low=pd.Series({name: each.low for name, each in changes.items()}, dtype=float),
            change_high=pd.Series({name: each.high for name, each in changes.items()}, dtype=float),
        ).rename(str)

    def change(self, before: str, after: str) -> ErrorChange:
        """The median, over people, of the change in their mean error at the horizon.

        A mean would follow whoever barely moves, since metres are then a large factor. The
        interval is the sign test's, and needs six people.
        """
        errors_m = self.errors_m[self.errors_m[before] > 0]
        changes = (errors_m[after] / errors_m[before] - 1).sort_values()
        tails = bdtr(np.arange(len(changes)), len(changes), 0.5)
        outside = int((tails <= (1 - CONFIDENCE) / 2).sum())
        ends = changes.iloc[[outside - 1, -outside]] if outside else (np.nan, np.nan)
        return ErrorChange(float(changes.median()), *ends)

    def partner_verdict(self) -> str | None:
        """As the Forecast page's, across individuals. None if they are too few to tell."""
        if "high_mi" not in self.errors_m or np.isnan(self.change("single", "high_mi").low):
            return None
        control = self.change("low_mi", "high_mi") if "low_mi" in self.errors_m else None
        return partner_verdict(self.change("single", "high_mi"), control)

    @cached_property
    def _at_horizon(self) -> pd.DataFrame:
        return self.scores[self.scores["lead"] == self.horizons[-1]]


def compare(scores: pd.DataFrame, ratios: pd.DataFrame) -> Comparison:
    """The models that half the people or more have, on the people who have all of those."""
    if scores.empty:
        raise InsufficientData("Nobody here has enough fixes to test a forecast on.")
    has = scores.groupby(["user", "model"]).size().unstack().notna()
    models = has.columns[has.mean() >= 0.5]
    users = has.index[has[models].all(axis=1)]
    return Comparison(
        *(rows[rows["user"].isin(users) & rows["model"].isin(models)] for rows in (scores, ratios))
    )
