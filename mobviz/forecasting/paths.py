"""One forecast in full: its path, its likely destinations, and the moments it leaned on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.series import spread_evenly
from mobviz.forecasting.models.base import Evidence, Forecaster
from mobviz.forecasting.rolling import tabulate
from mobviz.forecasting.scores import running_error
from mobviz.forecasting.task import Task
from mobviz.forecasting.track import Points, Track, to_degrees

MOST_DESTINATIONS = 4
LEAST_DESTINATION_SHARE = 0.1
MOMENTS_SHOWN = 10

_SHORTEST_PATH_STEPS = 12
_MOST_LEADS = 48
_DIP = 0.5
_PLACE_SHARE_OF_REACH = 0.25
_SMALLEST_PLACE_M = 50.0


@dataclass(frozen=True, eq=False)
class ForecastPath:
    """`path` is a table like `Backtest.forecasts` for one origin, with a row for each lead time.

    It adds lead (in steps), east_m, north_m, and `relative_error`, the paper's e(t) / sigma_data.
    """

    model: Forecaster
    origin: int
    path: pd.DataFrame
    at_horizon: pd.Series

    @cached_property
    def destinations(self) -> pd.DataFrame:
        """lat, lon, radius_m, share, move_m, bearing_deg."""
        return _destinations(self.model.task, self.origin, self._evidence)

    @cached_property
    def moments(self) -> pd.DataFrame:
        """user, time, lat, lon, to_lat, to_lon, move_m, weight."""
        return _moments(self.model.task, self.origin, self._evidence)

    @cached_property
    def _evidence(self) -> Evidence:
        return self.model.evidence(self.origin)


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
        east_m=prediction.points.real,
        north_m=prediction.points.imag,
        relative_error=running_error(path["error_m"]) / max(task.sigma_m, 1.0),
    )
    at_horizon = path[path["lead"] == task.horizon].iloc[0].copy()
    if prediction.radius_m is None and pd.notna(at_horizon["lat"]):
        at_horizon["radius_m"] = model.usual_radius_m
    return ForecastPath(model, origin, path, at_horizon)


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


def peaks(points: Points, weights: Floats, radius_m: float) -> list[tuple[complex, float]]:
    """Discs with a dip between them, and their share of the weight, the heaviest first."""

    def share_around(centres: Points) -> Floats:
        return ((np.abs(centres[:, None] - points) <= radius_m) * weights).sum(axis=1)

    shares = share_around(points)
    found: list[tuple[complex, float]] = []
    while (shares > LEAST_DESTINATION_SHARE + 1e-9).any() and len(found) < MOST_DESTINATIONS:
        peak = points[np.argmax(shares)]
        near = np.abs(points - peak) <= radius_m
        found.append((np.average(points[near], weights=weights[near]), shares.max()))
        is_apart = np.abs(points - peak) > 2 * radius_m
        shares *= is_apart & (share_around((points + peak) / 2) < _DIP * shares)
    return found


def _destinations(task: Task, origin: int, evidence: Evidence) -> pd.DataFrame:
    radius_m = max(_PLACE_SHARE_OF_REACH * task.reach_m, _SMALLEST_PLACE_M)
    found = peaks(evidence.suggestions, evidence.weights, radius_m)
    points = np.array([point for point, _ in found], dtype=complex)
    lat, lon = to_degrees(task.plane, points)
    moves = points - task.track.at(np.array([origin]))
    return pd.DataFrame({"lat": lat, "lon": lon, "radius_m": radius_m}).assign(
        share=[share for _, share in found],
        move_m=np.abs(moves),
        bearing_deg=(90 - np.angle(moves, deg=True)) % 360,
    )


def _moments(task: Task, origin: int, evidence: Evidence) -> pd.DataFrame:
    lat, lon = to_degrees(task.plane, evidence.starts)
    to_lat, to_lon = to_degrees(task.plane, evidence.suggestions)
    table = pd.DataFrame(
        {
            "user": evidence.users,
            "time": task.times(evidence.ticks),
            "lat": lat,
            "lon": lon,
            "to_lat": to_lat,
            "to_lon": to_lon,
            "move_m": np.abs(evidence.suggestions - task.track.at(np.array([origin]))),
            "weight": evidence.weights,
        }
    ).sort_values("weight", ascending=False, kind="stable")
    # A moment can be found by several likenesses.
    table["weight"] = table.groupby(["user", "time"])["weight"].transform("sum")
    return table.drop_duplicates(["user", "time"]).nlargest(MOMENTS_SHOWN, "weight")
