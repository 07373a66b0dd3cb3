"""Errors of a table of forecasts (see `Backtest`), and whether two tables really differ."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mobviz.core.geodesy import METRES_PER_DEGREE, longitude_near
from mobviz.core.tables import Floats, Ints

CONFIDENCE = 0.95
FEWEST_BLOCKS = 8

_RESAMPLES = 2_000
_LEAST_CHANGE = 0.005  # below this a difference is no reason to prefer either


def error_ratio(forecasts: pd.DataFrame) -> float:
    stay_m = forecasts["stay_error_m"].sum()
    return float(forecasts["error_m"].sum() / stay_m) if stay_m > 0 else np.nan


def coverage(forecasts: pd.DataFrame) -> float:
    room_m = (forecasts["radius_m"] - forecasts["error_m"]).dropna()
    return float((room_m >= 0).mean())


def summarise(forecasts: pd.DataFrame, stay: pd.DataFrame) -> dict[str, float]:
    """A row of the paper's Table 1. `stay` stands in wherever there is no forecast."""

    def misses(name: str) -> Floats:
        given, held = forecasts[name].to_numpy(), stay[name].to_numpy()
        return np.where(np.isnan(given), held, given) - forecasts[f"true_{name}"].to_numpy()

    north, east, error_m = misses("lat"), longitude_near(misses("lon")), forecasts["error_m"]
    shrinking = np.cos(np.radians(forecasts["true_lat"].to_numpy()))
    row = {
        "ratio": error_ratio(forecasts),
        "mean_m": error_m.mean(),
        "median_m": error_m.median(),
        "rms_m": _rms(error_m.to_numpy()),
        "north_m": _rms(north) * METRES_PER_DEGREE,
        "east_m": _rms(east * shrinking) * METRES_PER_DEGREE,
        "lat_deg": _rms(north),
        "lon_deg": _rms(east),
        "position_deg": float(np.hypot(_rms(north), _rms(east))),
        "coverage": coverage(forecasts),
        "radius_m": forecasts["radius_m"].dropna().median(),
        "answered": forecasts["lat"].notna().mean(),
    }
    if "alt" in forecasts:
        row["alt_m"] = _rms(misses("alt"))
    return row


def _rms(errors: Floats) -> float:
    """Eq. 5, over the known errors."""
    known = errors[~np.isnan(errors)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else np.nan


def running_error(errors_m: pd.Series) -> pd.Series:
    """Eq. 7: the root mean square of the errors up to each lead time."""
    return np.sqrt((errors_m**2).expanding().mean()).where(errors_m.notna())


@dataclass(frozen=True)
class Verdict:
    """The change in mean error as a fraction, and its interval (NaN if there is too little)."""

    change: float
    low: float
    high: float

    @property
    def outcome(self) -> Literal["helps", "hurts", "no clear difference"]:
        if self.high < 0 and self.change < -_LEAST_CHANGE:
            return "helps"
        if self.low > 0 and self.change > _LEAST_CHANGE:
            return "hurts"
        return "no clear difference"


def judge(origins: Ints, horizon: int, before_m: Floats, after_m: Floats, rng: int = 0) -> Verdict:
    """Compare errors on the same origins, in time order, by a circular block bootstrap.

    Neighbouring origins share most of their journey, so they are resampled in blocks of √n origins,
    or of two horizons if that is longer.
    """
    count = len(before_m)
    if not before_m.sum() > 0:
        return Verdict(np.nan, np.nan, np.nan)
    change = float(after_m.sum() / before_m.sum() - 1)
    overlapping = np.searchsorted(origins, origins + 2 * horizon) - np.arange(count)
    length = round(max(overlapping.mean(), np.sqrt(count)))
    blocks = count // length
    if blocks < FEWEST_BLOCKS:
        return Verdict(change, np.nan, np.nan)
    starts = np.random.default_rng(rng).integers(count, size=(_RESAMPLES, blocks))

    def totals(errors_m: Floats) -> Floats:
        running = np.cumsum(np.concatenate([[0], errors_m, errors_m[:length]]))
        return (running[starts + length] - running[starts]).sum(axis=1) + 1e-9

    changes = totals(after_m) / totals(before_m) - 1
    low, high = np.quantile(changes, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Verdict(change, float(low), float(high))
