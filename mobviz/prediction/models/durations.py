"""How long an encounter will last, as a weighted mixture of past ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.models.nearness import Marks
from mobviz.prediction.records import BAND_EDGES_S
from mobviz.runtime.kernels import kernel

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
        return _quantiles(self.mass, self.moment, np.array(quantiles))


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
    past = records.wall, length, records.weight, background, records.place
    _mix(wall, past, share, BAND_EDGES_S, (mixture.bands, mixture.mass, mixture.moment))
    return mixture


@kernel
def _mix(
    asked: Floats,
    past: tuple[Floats, Floats, Floats, Floats, Ints],
    share: Floats,
    band_edges: Floats,
    out: tuple[Floats, Floats, Floats],
) -> None:
    wall, length, weight, background, place = past
    bands, mass, moment = out
    # exp(-|late| / width) is a product of a factor for the question and one for the record.
    times, rises, falls = np.empty(len(asked)), np.empty(len(asked)), np.empty(len(asked))
    for question in range(len(asked)):
        times[question] = asked[question] - DAY_S * np.floor(asked[question] / DAY_S)
        rises[question] = np.exp(times[question] / _WIDTH_S)
        falls[question] = 1 / rises[question]
    day_falls = np.exp(-DAY_S / _WIDTH_S)
    for record in range(len(wall)):
        begins = wall[record] - DAY_S * np.floor(wall[record] / DAY_S)
        rise, usual = np.exp(begins / _WIDTH_S), _bins_of(length[record], band_edges)
        fall = 1 / rise
        for question in range(len(asked)):
            ahead, behind = rises[question] * fall, falls[question] * rise
            near = weight[record] * max(min(ahead, behind), day_falls * max(ahead, behind))
            vote = share[question, place[record]] * (near + background[record])
            seconds, (fine, band) = length[record], usual
            if seconds > _SCHEDULED_S:
                late = times[question] - begins
                late -= DAY_S * np.rint(late / DAY_S)
                if abs(late) < seconds / 2:
                    seconds -= late
                    fine, band = _bins_of(seconds, band_edges)
            bands[question, band] += vote
            mass[question, fine] += vote
            moment[question, fine] += vote * seconds


@kernel(inline="always")
def _bins_of(seconds: float, band_edges: Floats) -> tuple[np.uint64, np.uint64]:
    band = 0
    for at in range(len(band_edges)):
        band += seconds >= band_edges[at]
    return np.uint64(_BINS_PER_E * np.log(1 + seconds)), np.uint64(band)


@kernel(error_model="numpy")
def _quantiles(mass: Floats, moment: Floats, quantiles: Floats) -> Floats:
    found = np.empty((len(mass), len(quantiles)))
    for row in range(len(mass)):
        total = 0.0
        for vote in mass[row]:
            total += vote
        for column in range(len(quantiles)):
            fine, below = 0, mass[row, 0]
            while below < quantiles[column] * total:
                fine += 1
                below += mass[row, fine]
            found[row, column] = moment[row, fine] / mass[row, fine]
    return found
