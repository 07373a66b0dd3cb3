"""Who is seen to move with an individual. Each verdict rests on the two records alone."""

from datetime import timedelta

import numpy as np

from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m, longitude_near
from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, fix_arrays, rows_by_id
from mobviz.core.trace import Trace
from mobviz.forecasting.gaps.polyline import nearest
from mobviz.forecasting.track import Points

MOST_COMPANIONS = 32

_SPANS_STEPS = (2, 6, 18)
_MOST_PROBES = 1_500  # of each span
_LEAST_Z = 4.5  # high, so that a stranger among thousands seldom passes
_REACH = 5  # times the mean distance travelled in a probe


def find_companions(data: Dataset, trace: Trace, step: timedelta) -> tuple[str, ...]:
    """Those who, when near, leave the straight line in the same direction; the clearest first."""
    spans = [_stretches(trace.seconds, steps * step.total_seconds()) for steps in _SPANS_STEPS]
    if not (spans := [rows for rows in spans if rows.size]):
        return ()
    probes, copies = _Probes(trace, spans), data.whole.copies
    micros, lat, lon = fix_arrays(data.fixes)
    original = copies.get(trace.user, trace.user)
    others = {other for other in data.sound_users if copies.get(other, other) != original}
    scores = {
        other: probes.agreement(micros[rows], lat[rows], lon[rows])
        for other, rows in rows_by_id(data.fixes["user"]).items()
        if other in others
    }
    clear = [other for other, z in scores.items() if z >= _LEAST_Z]
    return tuple(sorted(clear, key=lambda other: (-scores[other], other))[:MOST_COMPANIONS])


class _Probes:
    """The first, middle and last fix of short stretches, in time order: shape (3, probes)."""

    def __init__(self, trace: Trace, spans: list[Ints]) -> None:
        order = np.argsort(np.hstack(spans)[0], kind="stable")
        travel_m = [np.full(rows.shape[1], _travel_m(trace, rows)) for rows in spans]
        rows, self.travel_m = np.hstack(spans)[:, order], np.hstack(travel_m)[order]
        self.micros = np.rint(trace.seconds[rows] * MICROS_PER_SECOND).astype(np.int64)
        self.lat, self.lon = trace.lat[rows], trace.lon[rows]
        self.direction = _direction(self.micros, self.lat, self.lon)

    def agreement(self, micros: Ints, lat: Floats, lon: Floats) -> float:
        """A z-score of the cosines between the two departures, weighted by nearness at the ends.

        If the two move independently, each cosine has mean 0 and variance 1/2.
        """
        reach_deg = _REACH * self.travel_m / METRES_PER_DEGREE
        is_possible = (self.micros[0] >= micros[0]) & (self.micros[2] <= micros[-1])
        is_possible &= (self.lat[0] > lat.min() - reach_deg) & (self.lat[0] < lat.max() + reach_deg)
        probe = np.flatnonzero(is_possible)
        if not len(probe):
            return 0.0
        at = nearest(micros, self.micros[:, probe])
        ends = self.lat[::2, probe], self.lon[::2, probe], lat[at[::2]], lon[at[::2]]
        apart = distance_m(*ends).max(axis=0) / self.travel_m[probe]
        usable = (apart < _REACH) & (at[0] < at[1]) & (at[1] < at[2])
        at, probe, weights = at[:, usable], probe[usable], 1 / (1 + apart[usable] ** 2)
        cosines = (_direction(micros[at], lat[at], lon[at]) * self.direction[probe].conj()).real
        return float(weights @ cosines / np.sqrt(weights @ weights / 2)) if len(probe) else 0.0


def _stretches(seconds: Floats, span_s: float) -> Ints:
    """Rows of the first, middle and last fix of stretches that do not overlap."""
    edges = np.flatnonzero(np.diff((seconds - seconds[0]) // span_s, prepend=-1))
    first, last = edges[:-1], edges[1:]
    middle = nearest(seconds, (seconds[first] + seconds[last]) / 2)
    usable = (first < middle) & (middle < last) & (seconds[last] - seconds[first] < 2 * span_s)
    return np.stack([first, middle, last])[:, usable][:, :: usable.sum() // _MOST_PROBES + 1]


def _travel_m(trace: Trace, rows: Ints) -> float:
    """The mean distance travelled in these stretches."""
    lat, lon = trace.lat[rows], trace.lon[rows]
    travelled_m = distance_m(lat[:2], lon[:2], lat[1:], lon[1:]).sum(axis=0)
    return max(float(np.minimum(travelled_m, np.quantile(travelled_m, 0.98)).mean()), 1.0)


def _direction(micros: Ints, lat: Floats, lon: Floats) -> Points:
    """Of each middle fix from the line between the other two: a unit complex number, or 0."""
    moves = longitude_near(lon - lon[0]) * np.cos(np.radians(lat[0])) + 1j * (lat - lat[0])
    departure = moves[1] - moves[2] * ((micros[1] - micros[0]) / (micros[2] - micros[0]))
    return departure / np.maximum(np.abs(departure), 1e-12)
