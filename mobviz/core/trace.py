"""One person's fixes as plain arrays."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.geodesy import distance_m
from mobviz.core.tables import Floats, from_seconds


@dataclass(frozen=True, eq=False)
class Trace:
    """Fixes in time order. `alt` is None where the person has no altitude at all."""

    user: str
    zone: str
    seconds: Floats  # since 1970 UTC
    lat: Floats
    lon: Floats
    alt: Floats | None = None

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
        alt = None if self.alt is None else self.alt[rows]
        return Trace(self.user, self.zone, self.seconds[rows], self.lat[rows], self.lon[rows], alt)
