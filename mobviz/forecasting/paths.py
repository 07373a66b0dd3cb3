"""One forecast in full: its path, its region, and the moments it leaned on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.tables import Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.models.base import Forecaster
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.scores import running_error
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, Track, bearing_deg, to_degrees
from mobviz.runtime.lazy import cached_property

MOMENTS_SHOWN = 10

_MOMENT = ["user", "time", "lat", "lon", "to_lat", "to_lon", "move_m", "weight"]
_SHORTEST_PATH_STEPS = 12
_MOST_LEADS = 48


@dataclass(frozen=True, eq=False)
class ForecastPath:
    """`path` is a table like `Backtest.forecasts` for one origin, with a row for each lead time.

    It adds lead (in steps), east_m, north_m, and `relative_error`, the paper's e(t) / sigma_data.
    """

    model: Forecaster
    origin: int
    path: pd.DataFrame

    @property
    def until_horizon(self) -> pd.DataFrame:
        return self.path[self.path["lead"] <= self.model.task.horizon]

    @property
    def at_horizon(self) -> pd.Series:
        return self.until_horizon.iloc[-1]

    @cached_property
    def region(self) -> pd.DataFrame:
        """As `Forecast.parts`."""
        plane, parts = self.model.task.plane, self.model.region(self.origin)
        table = self._places(np.array([part.center for part in parts], dtype=complex))
        table.insert(2, "probability", [part.probability for part in parts])
        table.insert(3, "area_m2", [part.area_m2 for part in parts])
        rings = [[np.column_stack(to_degrees(plane, ring)) for ring in p.rings] for p in parts]
        return table.assign(rings=pd.Series(rings, dtype=object))

    @cached_property
    def moments(self) -> pd.DataFrame:
        """Those that count most, with the columns `_MOMENT`. Empty if the model has none."""
        task, found = self.model.task, self.model.evidence(self.origin)
        if found is None:
            return pd.DataFrame(columns=_MOMENT, dtype=float)
        found = found.sort_values("weight", ascending=False, kind="stable")
        # A moment can be found by several likenesses.
        found["weight"] = found.groupby(["user", "tick"])["weight"].transform("sum")
        found = found.drop_duplicates(["user", "tick"]).nlargest(MOMENTS_SHOWN, "weight")
        starts, ends = (self._places(found[name].to_numpy()) for name in ("start", "end"))
        times = task.times(found["tick"].to_numpy())
        places = starts["lat"], starts["lon"], ends["lat"], ends["lon"], ends["move_m"]
        columns = found["user"].array, times, *places, found["weight"].array
        return pd.DataFrame(dict(zip(_MOMENT, columns, strict=True)))

    def _places(self, points: Points) -> pd.DataFrame:
        """lat, lon, and the way there from the origin."""
        lat, lon = to_degrees(self.model.task.plane, points)
        moves = points - self.model.task.track.at(np.array([self.origin]))
        table = pd.DataFrame({"lat": lat, "lon": lon})
        return table.assign(move_m=np.abs(moves), bearing_deg=bearing_deg(moves))


def forecast_path(model: Forecaster, origin: int) -> ForecastPath:
    """The path runs past the horizon, to show how the error grows."""
    task = model.task
    last = task.horizon if task.live else max(2 * task.horizon, _SHORTEST_PATH_STEPS)
    leads = np.union1d(spread_evenly(np.arange(1, last + 1), _MOST_LEADS), [task.horizon])
    origins = np.full(len(leads), origin)
    prediction = model.predict(origins, leads)
    path = tabulate(task, origins, leads, prediction)
    if origin >= last_origin(task.track):  # what follows is the last fix held on, not the truth
        path[path.filter(regex="true_|error_m").columns] = np.nan
    path = path.assign(
        lead=leads,
        radius_m=np.where(leads == task.horizon, model.radii_m(prediction), np.nan),
        east_m=prediction.points.real,
        north_m=prediction.points.imag,
        relative_error=running_error(path["error_m"]) / max(task.sigma_m, 1.0),
    )
    return ForecastPath(model, origin, path)


def positions(task: Task, track: Track, first: int, last: int) -> pd.DataFrame:
    """time, lat, lon, east_m, north_m and alt at each tick, with NaN in gaps."""
    ticks = np.arange(first, last + 1)
    (lat, lon), points = track.degrees_at(ticks), track.at(ticks)
    columns = {"lat": lat, "lon": lon, "east_m": points.real, "north_m": points.imag}
    table = pd.DataFrame({**columns, "alt": track.altitude_at(ticks)})
    table.loc[ticks > max(first, last_origin(track))] = np.nan
    return table.assign(time=task.times(ticks))


def last_origin(track: Track) -> int:
    """The first tick that knows the person's last fix."""
    return int(track.ticks[np.searchsorted(track.grid.rows, track.grid.rows[-1])])


def typical_origin(origins: Ints, forecasts: pd.DataFrame) -> int:
    """Among the longest fifth of moves, the one with the median error: no showpiece, no dud."""
    moving = forecasts["stay_error_m"].to_numpy() >= forecasts["stay_error_m"].quantile(0.8)
    ratios = (forecasts["error_m"] / forecasts["stay_error_m"].clip(lower=1)).to_numpy()[moving]
    return int(origins[moving][np.argsort(ratios, kind="stable")[len(ratios) // 2]])
