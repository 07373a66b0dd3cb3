"""Errors of a table of forecasts (see `Backtest`), and whether two tables really differ."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from mobviz.core.geodesy import METRES_PER_DEGREE, longitude_near
from mobviz.core.tables import Floats, Ints

CONFIDENCE = 0.95
FEWEST_BLOCKS = 8
UNCLEAR, FEW_ORIGINS = "no clear difference", "rests on a few origins"

_RESAMPLES = 2_000
_LEAST_CHANGE = 0.005  # below this a difference is no reason to prefer either
_LARGE_CHANGE = 0.1
_EXTREME_SHARE = 0.1  # of the blocks, and at least two


def error_ratio(forecasts: pd.DataFrame) -> float:
    stay_m = forecasts["stay_error_m"].sum()
    return float(forecasts["error_m"].sum() / stay_m) if stay_m > 0 else np.nan


def coverage(forecasts: pd.DataFrame) -> float:
    room_m = (forecasts["radius_m"] - forecasts["error_m"]).dropna()
    return float((room_m >= 0).mean())


def summarise(forecasts: pd.DataFrame, stay: pd.DataFrame) -> dict[str, float]:
    """A row of Table 1 in De Domenico et al. `stay` stands in wherever there is no forecast."""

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
        "region_coverage": forecasts["in_region"].mean(),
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
    return np.sqrt((errors_m**2).cumsum() / errors_m.notna().cumsum())


@dataclass(frozen=True)
class ErrorChange:
    """The change in mean error as a fraction, and its interval (NaN if there is too little)."""

    change: float
    low: float = np.nan
    high: float = np.nan
    trimmed: "ErrorChange | None" = None  # the same without the most extreme blocks of origins

    @property
    def direction(self) -> str:
        if self.high < 0 and self.change < -_LEAST_CHANGE:
            return "lower"
        if self.low > 0 and self.change > _LEAST_CHANGE:
            return "higher"
        return UNCLEAR

    @property
    def outcome(self) -> str:
        """Either "lower" or "higher", if that holds without the extremes too; else why neither."""
        if self.trimmed is None or not abs(self.change) > _LEAST_CHANGE:
            return self.direction
        keeps_half = self.trimmed.change / self.change >= 0.5
        if self.direction == UNCLEAR:
            return UNCLEAR if keeps_half or abs(self.change) < _LARGE_CHANGE else FEW_ORIGINS
        holds = keeps_half or self.trimmed.direction == self.direction
        return self.direction if holds else FEW_ORIGINS


def block_bootstrap(
    origins: Ints, horizon: int, before_m: Floats, after_m: Floats, rng: int = 0
) -> ErrorChange:
    """Compare errors on the same origins, in time order, by a circular block bootstrap.

    Neighbouring origins share most of their journey, so they are resampled in blocks of √n origins,
    or of two horizons if that is longer.
    """
    count = len(before_m)
    if not before_m.sum() > 0:
        return ErrorChange(np.nan)
    overlapping = np.searchsorted(origins, origins + 2 * horizon) - np.arange(count)
    length = round(max(overlapping.mean(), np.sqrt(count)))
    blocks = count // length
    if blocks < FEWEST_BLOCKS:
        return ErrorChange(float(after_m.sum() / before_m.sum() - 1))
    block = np.arange(count) * blocks // count
    by_size = np.argsort(np.abs(np.bincount(block, after_m - before_m)), kind="stable")
    kept = np.isin(block, by_size[: -max(ceil(_EXTREME_SHARE * blocks), 2)])
    trimmed = _resample(before_m[kept], after_m[kept], length, rng)
    return replace(_resample(before_m, after_m, length, rng), trimmed=trimmed)


def _resample(before_m: Floats, after_m: Floats, length: int, rng: int) -> ErrorChange:
    count = len(before_m)
    starts = np.random.default_rng(rng).integers(count, size=(_RESAMPLES, count // length))

    def totals(errors_m: Floats) -> Floats:
        running = np.cumsum(np.concatenate([[0], errors_m, errors_m[:length]]))
        return (running[starts + length] - running[starts]).sum(axis=1) + 1e-9

    changes = totals(after_m) / totals(before_m) - 1
    # Percentiles of few blocks are too close together, so they are widened to match Student's.
    blocks = count // length
    tail = ndtr(np.sqrt(blocks / (blocks - 1)) * stdtrit(blocks - 1, (1 - CONFIDENCE) / 2))
    low, high = np.quantile(changes, [tail, 1 - tail])
    change = (after_m.sum() + 1e-9) / (before_m.sum() + 1e-9) - 1
    return ErrorChange(float(change), float(low), float(high))


def partner_verdict(against_alone: ErrorChange, against_control: ErrorChange | None) -> str:
    """A partner helps only by a clear gain that anyone's track would not have brought."""
    if against_alone.outcome != "lower":
        return "hurts" if against_alone.outcome == "higher" else against_alone.outcome
    if against_control is None:
        return "no control"
    return "helps" if against_control.outcome == "lower" else "no better than the control"
