"""One person's fixes as plain arrays."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.geodesy import distance_m, longitude_near
from mobviz.core.tables import Floats, from_seconds

_LEAST_VAGUE_M = 50
_TIMES_GOOD_ACCURACY = 3


@dataclass(frozen=True, eq=False)
class Trace:
    """Fixes in time order. `alt` and `accuracy_m` are None where the person has none at all."""

    user: str
    zone: str
    seconds: Floats  # since 1970 UTC
    lat: Floats
    lon: Floats
    alt: Floats | None = None
    accuracy_m: Floats | None = None

    def __len__(self) -> int:
        return len(self.seconds)

    @property
    def times(self) -> pd.DatetimeIndex:
        return from_seconds(self.seconds, self.zone)

    @property
    def interval(self) -> timedelta | None:
        """The median time between fixes."""
        return timedelta(seconds=np.median(np.diff(self.seconds))) if len(self) > 1 else None

    @property
    def steps_m(self) -> Floats:
        """The distance from each fix to the next."""
        return distance_m(self.lat[:-1], self.lon[:-1], self.lat[1:], self.lon[1:])

    def take(self, rows: slice | np.ndarray) -> "Trace":
        optional = (None if each is None else each[rows] for each in (self.alt, self.accuracy_m))
        position = self.seconds[rows], self.lat[rows], self.lon[rows]
        return Trace(self.user, self.zone, *position, *optional)

    def without_drift(self) -> "Trace":
        """For measuring distances: a detour within a vague fix's stated accuracy is no movement.

        Such a fix is moved onto the line between the good fixes around it. That uses later fixes,
        so it is not for forecasts.
        """
        if self.accuracy_m is None or not len(stated := self.accuracy_m[self.accuracy_m > 0]):
            return self
        good_m = max(_TIMES_GOOD_ACCURACY * np.quantile(stated, 0.1), _LEAST_VAGUE_M)
        is_vague = self.accuracy_m > good_m
        good = self.take(~is_vague)
        lat = np.interp(self.seconds, good.seconds, good.lat)
        lon = longitude_near(np.interp(self.seconds, good.seconds, np.unwrap(good.lon, period=360)))
        is_drift = is_vague & (distance_m(self.lat, self.lon, lat, lon) <= self.accuracy_m)
        lat, lon = np.where(is_drift, (lat, lon), (self.lat, self.lon))
        return replace(self, lat=lat, lon=lon)
