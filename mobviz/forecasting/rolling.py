"""The rolling backtest: a forecast from every origin of the test period."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Ints
from mobviz.forecasting.models import DEFAULT_MODEL, fit
from mobviz.forecasting.models.base import Forecaster, Prediction
from mobviz.forecasting.models.nonlinear import EmbeddingChoice
from mobviz.forecasting.scores import coverage, error_ratio
from mobviz.forecasting.task import Task, make_task
from mobviz.forecasting.track import to_degrees
from mobviz.runtime.parallel import Progress

_ORIGINS_PER_REPORT = 4_000


@dataclass(frozen=True, eq=False)
class Backtest:
    """The result of `backtest`.

    Attributes
    ----------
    forecasts : DataFrame with a row per origin
        origin, time: when the forecast is made, and for when.
        lat, lon, radius_m[, alt]: the forecast and its 80% circle; NaN where there is none.
        true_lat, true_lon[, true_alt]: NaN where the individual was not seen at `time`.
        error_m, stay_error_m: geodesic errors. A missing forecast is scored as stay-put.
        in_region: 1 if the truth lay in the 80% region, else 0; NaN if either is missing.
        [used_partners]: false where the same model alone stood in.
    test_from : Timestamp
    step : timedelta
    summary : str
        What the model chose in training.
    """

    forecasts: pd.DataFrame
    test_from: pd.Timestamp
    step: timedelta
    summary: str

    @property
    def ratio(self) -> float:
        """Mean error as a ratio to stay-put's. Below 1 is better."""
        return error_ratio(self.forecasts)

    @property
    def coverage(self) -> float:
        """The share of outcomes that fell within `radius_m`."""
        return coverage(self.forecasts)

    @property
    def region_coverage(self) -> float:
        """The share of outcomes that fell within their 80% region."""
        return float(self.forecasts["in_region"].mean())


def backtest(
    data: Dataset,
    user: str,
    horizon: timedelta,
    *,
    test_from: Moment | None = None,
    model: Any = DEFAULT_MODEL,
    partners: str | Iterable[str] = (),
    partners_live: bool = False,
    step: timedelta | None = None,
    embedding: EmbeddingChoice = None,
    progress: Progress | None = None,
) -> Backtest:
    """Forecast from every grid time of the test period at which the individual has a position.

    Parameters
    ----------
    data : Dataset
    user : str
    horizon : timedelta
        How far ahead to forecast.
    test_from : date or time, default the start of the trace's last fifth
        The model is fitted before it, and each forecast sees nothing after its origin.
    model : {"auto", "nonlinear", "linear", "stay"}, or your own
        Your own is a function `(past, horizon)` that returns `(lat, lon)`, `(lat, lon, radius_m)`
        or None, where `past` is the individual's fixes up to the origin. It may instead be an
        object with such a `predict`, whose `fit(past, horizon)` is first called on a copy. One that
        takes an argument `partners` is also given their past fixes, by id.
    partners : one or two ids
    partners_live : bool
        Also show the model the partners up to the target time. That is no forecast of the future.
    step : timedelta, default the individual's own, shortened to divide the horizon
    embedding : Embedding or "paper", default chosen by validation error
        For "nonlinear" only.
    progress : callable, given the share that is done

    Returns
    -------
    Backtest
    """
    task = make_task(data, user, horizon, test_from, step)
    task = task.with_partners(partners, live=partners_live)
    if not len(task.origins):
        raise InsufficientData(f"{user} has no position from {test_from} on.")
    fitted = fit(task, model, embedding)
    start = task.times(np.array([task.split]))[0]
    return Backtest(forecasts_of(fitted, task.origins, progress), start, task.step, fitted.summary)


def forecasts_of(
    model: Forecaster, origins: Ints, progress: Progress | None = None
) -> pd.DataFrame:
    tables = []
    batches = np.array_split(origins, -(-len(origins) // _ORIGINS_PER_REPORT))
    for batch in batches:
        prediction = model.predict_horizon(batch)
        table = tabulate(model.task, batch, model.task.horizon, prediction)
        table["radius_m"] = model.radii_m(prediction)
        in_circle = np.heaviside(table["radius_m"] - table["error_m"], 1)
        table["in_region"] = in_circle if prediction.in_region is None else prediction.in_region
        tables.append(table)
        if progress:
            progress(len(tables) / len(batches))
    return pd.concat(tables, ignore_index=True)


def tabulate(task: Task, origins: Ints, leads: Ints | int, prediction: Prediction) -> pd.DataFrame:
    """Predicted points in degrees beside the truth, as in `Backtest.forecasts`, without radii."""
    track, targets = task.track, origins + leads
    start, truth = track.degrees_at(origins), track.degrees_at(targets)
    stays = prediction.points == track.at(origins)  # kept exact, not projected there and back
    lat, lon = np.where(stays, start, to_degrees(task.plane, prediction.points))
    stay_error_m = distance_m(*start, *truth)
    table = pd.DataFrame(
        {
            "origin": task.times(origins),
            "time": task.times(targets),
            "lat": lat,
            "lon": lon,
            "radius_m": np.nan,
            "true_lat": truth[0],
            "true_lon": truth[1],
            "error_m": np.where(np.isnan(lat), stay_error_m, distance_m(lat, lon, *truth)),
            "stay_error_m": stay_error_m,
        }
    )
    if task.has_altitude:
        table = table.assign(alt=prediction.altitude, true_alt=track.altitude_at(targets))
    if task.partners:
        table["used_partners"] = prediction.used_partners
    return table
