"""Visits hour by hour, on the local clock."""

from dataclasses import dataclass

import numpy as np

from mobviz.core.clock import HOUR_S
from mobviz.core.tables import Floats, Ints
from mobviz.individual.record import Record, cut_spans


@dataclass(frozen=True, eq=False)
class Hours:
    """The seconds spent at each place in each hour since 1970, sorted by hour."""

    hour: Ints
    place: Ints
    seconds: Floats

    @classmethod
    def of(cls, record: Record) -> "Hours":
        visit, hour, opens, closes = cut_spans(*record.on_the_clock, HOUR_S)
        places = max(len(record.place_ids), 1)
        pairs, pair = np.unique(hour * places + record.place[visit], return_inverse=True)
        seconds = np.bincount(pair, np.maximum(closes - opens, 1.0))  # an instant still counts
        return cls(pairs // places, pairs % places, seconds.astype(float))

    def main_places(self) -> Ints:
        """For each hour that has a visit, the place with the most of it."""
        order = np.lexsort((-self.seconds, self.hour))
        return self.place[order[np.diff(self.hour, prepend=self.hour[:1] - 1) > 0]]
