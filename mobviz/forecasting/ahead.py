"""Where will they be? One forecast, of a time that the data does not reach."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core import phrases
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.geodesy import longitude_near
from mobviz.core.tables import from_seconds
from mobviz.dynamics.sampling import trace_of
from mobviz.forecasting.models import DEFAULT_MODEL, fit
from mobviz.forecasting.models.nonlinear import EmbeddingChoice
from mobviz.forecasting.paths import ForecastPath, forecast_path, last_origin
from mobviz.forecasting.task import grid_for, make_task, own_step, seconds_of
from mobviz.forecasting.track import bearing_deg


@dataclass(frozen=True, eq=False)
class Forecast:
    """The result of `forecast`.

    Attributes
    ----------
    user : str
    last_seen, time : Timestamp
        The last fix that was used, and the moment that is forecast.
    lat, lon : float
        The forecast position. Between two likely places it may lie in neither, and "auto" holds
        it back from moves that may lose to stay-put, so read `parts` too.
    radius_m : float
        The circle around that position that holds the truth 80% of the time.
    move_m, bearing_deg : float
        From the last fix to that position. The bearing is clockwise from north.
    used_partners : tuple of str
        The partners, if their latest positions were used.
    parts : DataFrame with a row for each part of the 80% region, the likeliest first
        lat, lon: its center. probability: these sum to 0.8. area_m2. move_m, bearing_deg.
        rings: its outline and then its holes, each an (n, 2) array of lat, lon.
    summary : str
        What the model chose in training.
    path : ForecastPath
        The way there, and the past moments that the forecast leaned on.
    """

    user: str
    last_seen: pd.Timestamp
    time: pd.Timestamp
    lat: float
    lon: float
    radius_m: float
    move_m: float
    bearing_deg: float
    used_partners: tuple[str, ...]
    parts: pd.DataFrame = field(repr=False)
    summary: str = field(repr=False)
    path: ForecastPath = field(repr=False)

    @property
    def area_m2(self) -> float:
        """Of the 80% region."""
        return float(self.parts["area_m2"].sum())

    @property
    def region(self) -> dict[str, Any]:
        """The likeliest ground, holding the truth 80% of the time, as a GeoJSON MultiPolygon.

        Across the antimeridian its longitudes run on past 180 degrees.
        """
        polygons = [
            [np.column_stack([longitude_near(r[:, 1], self.lon), r[:, 0]]).tolist() for r in rings]
            for rings in self.parts["rings"]
        ]
        return {"type": "MultiPolygon", "coordinates": polygons}


def forecast(
    data: Dataset,
    user: str,
    horizon: timedelta,
    at: Moment | None = None,
    *,
    model: Any = DEFAULT_MODEL,
    partners: str | Iterable[str] = (),
    step: timedelta | None = None,
    embedding: EmbeddingChoice = None,
) -> Forecast:
    """Forecast where an individual will be, with a region that should hold them 80% of the time.

    This is the next forecast of `backtest` on the same records, which tells how far to trust it.

    Parameters
    ----------
    data : Dataset
    user : str
    horizon : timedelta
        How long after `at`.
    at : date or time, default the individual's last fix
        When the forecast is made. No later record is used. If the individual was last seen some
        time before, the forecast bridges that time as well.
    model, partners, step, embedding
        As for `backtest`.

    Returns
    -------
    Forecast
    """
    trace = trace_of(data, user)
    at_s = trace.seconds[-1] if at is None else seconds_of(at, trace.zone)
    if at_s < trace.seconds[0]:
        raise InsufficientData(f"{user} has no position before {at}.")
    last_s = trace.seconds[np.searchsorted(trace.seconds, at_s, side="right") - 1]
    last_seen, made = from_seconds([last_s, at_s], trace.zone)
    if at is not None:
        data = data.before(made + timedelta(microseconds=1))
    step, steps = grid_for(horizon, step, own_step(data, user))
    steps += round((made - last_seen) / step)
    task = make_task(data, user, steps * step, step=step).with_partners(partners)
    origin = last_origin(task.track)
    if not any(partner.has(np.array([origin]))[0] for partner in task.partners):
        task = task.alone()
    fitted = fit(task, model, embedding)
    path = forecast_path(fitted, origin)
    end = path.at_horizon
    lat, lon, radius_m = end[["lat", "lon", "radius_m"]].astype(float)
    if np.isnan(lat):
        raise InsufficientData(
            f"{fitted.label} has no forecast {phrases.duration(steps * step)} after the last fix "
            f"of {user}: gaps leave too few usable past moments."
        )
    move = complex(end["east_m"], end["north_m"]) - task.track.at(np.array([origin]))
    return Forecast(
        user=user,
        last_seen=last_seen,
        time=made + horizon,
        lat=lat,
        lon=lon,
        radius_m=radius_m,
        move_m=float(abs(move[0])),
        bearing_deg=float(bearing_deg(move)[0]),
        used_partners=tuple(each.trace.user for each in task.partners if end["used_partners"]),
        parts=path.region,
        summary=fitted.summary,
        path=path,
    )
