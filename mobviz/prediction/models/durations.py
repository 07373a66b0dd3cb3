"""How long an encounter will last, as a weighted mixture of past ones."""

import math
from collections.abc import Sequence

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats
from mobviz.prediction.models.base import row_max
from mobviz.prediction.models.circular_kernel import Moments
from mobviz.prediction.models.evidence import Evidence
from mobviz.prediction.queries import Queries
from mobviz.prediction.records import BAND_EDGES_S, BANDS, keyed
from mobviz.runtime.kernels import kernel

_WIDTH_S = 1_800.0
_SCHEDULED_S = 1_800.0  # longer encounters tend to end by the clock, however late they began
_BINS_PER_DOUBLING = 8
_SHORTEST_S = BAND_EDGES_S[0] / 2**7  # so the bands' edges are edges of bins
_SAMPLE = 256  # evenly spaced records for a query, which the places share by their probabilities
_UNLIKELY = 0.01  # places with less than this share of the likeliest one's probability are skipped


class Durations:
    """For each query, a histogram of lengths.

    Each place has its probability in `where`, (queries, places), and shares it among its records by
    their nearness in time of day and by the routine's weight of their day.
    """

    def __init__(self, evidence: Evidence, queries: Queries, where: Floats) -> None:
        records, training, sets = evidence.records, queries.training, queries.set_of_day
        order = np.argsort(keys := keyed(records.owner, records.place.of_row), kind="stable")
        places = keyed(queries.owner_of_day[:, None], np.arange(where.shape[1]))
        wall, length = records.wall[order], records.length[order]
        past = Moments.of(wall, evidence.calendar, _WIDTH_S)
        self._mass, self._moment = np.zeros((2, len(where), int(_bin(1.5 * length.max())) + 1))
        _mix(
            (
                queries.time_of_day,
                queries.day,
                where * (where >= _UNLIKELY * row_max(where)[:, None]),
            ),
            (keys[order].searchsorted(places), training.counts("place")[sets]),
            (evidence.routine, training.cutoff[sets] * DAY_S),
            (past.time, past.column, past.rise, past.fall, wall, length, _bin(length)),
            (np.empty(_SAMPLE + 2), self._mass, self._moment),
        )

    def bands(self) -> Floats:
        """(queries, bands) odds."""
        band = _bin(BAND_EDGES_S).searchsorted(range(self._mass.shape[1]), "right")
        return self._mass @ np.eye(len(BANDS))[band]

    def quantiles(self, quantiles: Sequence[float]) -> Floats:
        """(quantiles, queries) seconds: the mean length in the bin that holds each."""
        below, rows = self._mass.cumsum(axis=1), np.arange(len(self._mass))
        bins = (below >= np.reshape(quantiles, (-1, 1, 1)) * below[:, -1:]).argmax(axis=2)
        return (self._moment[rows, bins] / self._mass[rows, bins]).round(3)


def _bin(seconds: Floats) -> Floats:
    return _BINS_PER_DOUBLING * np.log2(np.maximum(seconds / _SHORTEST_S, 1))


@kernel(error_model="numpy")
def _mix(queries: tuple, places: tuple, days: tuple, past: tuple, out: tuple) -> None:
    (asked, day_of, where), (firsts, counts), (day_weight, cutoffs) = queries, places, days
    (time, column, rise, fall, wall, length, usual_bin), (near, mass, moment) = past, out
    wrap = math.exp(-DAY_S / _WIDTH_S)
    for query in range(len(asked)):
        day, now = day_of[query], asked[query]
        up = math.exp(now / _WIDTH_S)
        for place in range(where.shape[1]):
            chance, first, count = where[query, place], firsts[day, place], counts[day, place]
            if not chance:
                continue
            stride = int(count / (1 + _SAMPLE * chance)) + 1
            taken, votes = (count - 1) // stride + 1, 1.0
            for at in range(taken):
                row = np.uint64(first + at * stride)
                ahead, behind = up * fall[row], rise[row] * (1 / up)
                closeness = max(min(ahead, behind), wrap * max(ahead, behind))
                near[at] = vote = stride * day_weight[day, column[row]] * closeness
                votes += vote
            for at in range(taken):
                row = np.uint64(first + at * stride)
                seconds, late = min(length[row], cutoffs[day] - wall[row]), now - time[row]
                late -= DAY_S * np.rint(late * (1 / DAY_S))
                if seconds > max(_SCHEDULED_S, 2 * abs(late)):
                    seconds -= late
                own = usual_bin[row]
                if seconds != length[row]:
                    own = _BINS_PER_DOUBLING * math.log2(max(seconds / _SHORTEST_S, 1.0))
                # One record's worth of weight is spread over the place's, whatever their time.
                vote = (near[at] + 1 / taken) * (chance / votes)
                mass[query, np.uint64(own)] += vote
                moment[query, np.uint64(own)] += vote * seconds
