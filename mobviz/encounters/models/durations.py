"""How long an encounter will last, as a weighted mixture of past ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from mobviz.encounters.models.nearness import Marks
from mobviz.encounters.records import BAND_EDGES_S
from mobviz.mobility.clock import DAY_S
from mobviz.tables import Floats, Ints

_WIDTH_S = 1_800.0
_SCHEDULED_S = 1_800.0  # longer encounters tend to end by the clock, however late they began
_BINS_PER_E = 50  # so durations are told apart to 2%


@dataclass(frozen=True, eq=False)
class DurationMixture:
    bands: Floats  # (questions, bands)
    mass: Floats  # (questions, fine bins)
    moment: Floats  # mass times seconds

    def at(self, quantiles: Sequence[float]) -> Floats:
        """(questions, quantiles) seconds."""
        below = np.cumsum(self.mass, axis=1)
        fine = np.column_stack([(below >= q * below[:, -1:]).argmax(axis=1) for q in quantiles])
        return np.take_along_axis(self.moment, fine, 1) / np.take_along_axis(self.mass, fine, 1)


def mix_durations(wall: Floats, records: Marks, length: Floats, where: Floats) -> DurationMixture:
    """Each place gets its chance in `where`, shared among its records by nearness in time."""
    at_place = np.bincount(records.place)
    # One record's worth of weight is spread over a place's records whatever their time.
    background = 1 / at_place[records.place]
    share = where / (records.sums(wall, _WIDTH_S, records.place, len(at_place)) + 1)
    bins = int(_BINS_PER_E * np.log1p(1.5 * length.max())) + 2
    mixture = DurationMixture(
        np.zeros((len(wall), len(BAND_EDGES_S) + 1)), *np.zeros((2, len(wall), bins))
    )
    past = records.wall % DAY_S, length, records.weight, background, records.place
    _mix(wall % DAY_S, past, share, BAND_EDGES_S, (mixture.bands, mixture.mass, mixture.moment))
    return mixture


@njit(nogil=True, cache=True)
def _mix(
    asked: Floats,
    past: tuple[Floats, Floats, Floats, Floats, Ints],
    share: Floats,
    band_edges: Floats,
    out: tuple[Floats, Floats, Floats],
) -> None:
    begins, length, weight, background, place = past
    bands, mass, moment = out
    for question in range(len(asked)):
        for record in range(len(begins)):
            late = asked[question] - begins[record]
            late -= DAY_S * np.rint(late / DAY_S)
            near = weight[record] * np.exp(-abs(late) / _WIDTH_S)
            vote = share[question, place[record]] * (near + background[record])
            seconds = length[record]
            if seconds > _SCHEDULED_S and abs(late) < seconds / 2:
                seconds -= late
            fine, band = int(_BINS_PER_E * np.log(1 + seconds)), 0
            while band < len(band_edges) and seconds >= band_edges[band]:
                band += 1
            bands[question, band] += vote
            mass[question, fine] += vote
            moment[question, fine] += vote * seconds
