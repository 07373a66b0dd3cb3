"""How long an encounter will last, as a weighted mixture of past ones."""

from collections.abc import Sequence

import numpy as np

from mobviz.core.clock import DAY_S
from mobviz.core.tables import Floats, Ints
from mobviz.prediction.records import BAND_EDGES_S, BANDS, Queries
from mobviz.runtime.kernels import kernel

_WIDTH_S = 1_800.0
_SCHEDULED_S = 1_800.0  # longer encounters tend to end by the clock, however late they began
_BINS_PER_E = 50  # so lengths are told apart to 2%
_MOST_AT_A_PLACE = 512  # of more records, an evenly spaced sample is taken
_UNLIKELY = 0.01  # places with less than this share of the likeliest one's probability are skipped


def mix_durations(
    queries: Queries, day_weight: Floats, where: Floats, quantiles: Sequence[float]
) -> tuple[Floats, Floats]:
    """The probabilities of the bands, (queries, bands), and seconds, (queries, quantiles).

    Each place has its probability in `where`, (queries, places), and shares it among its records by
    their nearness in time of day and their `day_weight`, (days asked, days of the records).
    """
    training, records = queries.training, queries.training.records
    order = np.argsort(records.place.of_row, kind="stable")
    wall, length = records.wall[order], records.length[order]
    rise = np.exp((time := records.time_of_day[order]) / _WIDTH_S)
    bins = int(_BINS_PER_E * np.log1p(1.5 * records.length.max())) + 2
    bands, seconds = np.zeros((len(where), len(BANDS))), np.empty((len(where), len(quantiles)))
    _mix(
        (queries.time_of_day, queries.day.of_row, queries.split),
        where * (where >= _UNLIKELY * where.max(axis=1, keepdims=True)),
        (time, rise, 1 / rise),
        (day_weight, records.day.of_row[order]),
        (wall, length, _BINS_PER_E * np.log(1 + length), training.cutoffs * DAY_S),
        records.place.bounds,
        training.counts["place"],
        np.array(quantiles, dtype=float),
        (np.zeros(bins), np.zeros(bins), np.empty(_MOST_AT_A_PLACE)),
        (bands, seconds),
    )
    return bands, seconds


@kernel(error_model="numpy")
def _mix(
    queries: tuple[Floats, Ints, Ints],
    where: Floats,
    times: tuple[Floats, Floats, Floats],
    weights: tuple[Floats, Ints],
    lengths: tuple[Floats, Floats, Floats, Floats],
    bounds: Ints,
    known: Ints,
    quantiles: Floats,
    space: tuple[Floats, Floats, Floats],
    out: tuple[Floats, Floats],
) -> None:
    (asked, day, split), (time, rise, fall), (mass, moment, near) = queries, times, space
    (day_weight, past_day), (wall, length, usual_bin, cutoffs) = weights, lengths
    wrap = np.exp(-DAY_S / _WIDTH_S)
    for query in range(len(asked)):
        up, weight, bands = np.exp(asked[query] / _WIDTH_S), day_weight[day[query]], out[0][query]
        until = cutoffs[split[query]]
        down, total, lowest, highest = 1 / up, 0.0, len(mass), 0
        for place in range(where.shape[1]):
            count = known[split[query], place]
            if not where[query, place]:
                continue
            stride = (count - 1) // _MOST_AT_A_PLACE + 1
            taken, votes = (count - 1) // stride + 1, 1.0
            for at in range(taken):
                row = np.uint64(bounds[place] + at * stride)
                ahead, behind = up * fall[row], down * rise[row]
                closeness = max(min(ahead, behind), wrap * max(ahead, behind))
                near[at] = stride * weight[np.uint64(past_day[row])] * closeness
                votes += near[at]
            for at in range(taken):
                row = np.uint64(bounds[place] + at * stride)
                # One record's worth of weight is spread over the place's, whatever their time.
                vote = (near[at] + 1 / taken) * (where[query, place] / votes)
                seconds, fine = min(length[row], until - wall[row]), int(usual_bin[row])
                if seconds > _SCHEDULED_S:
                    late = asked[query] - time[row]
                    late -= DAY_S * np.rint(late * (1 / DAY_S))
                    if abs(late) < seconds / 2:
                        seconds -= late
                if seconds != length[row]:
                    fine = int(_BINS_PER_E * np.log(1 + seconds))
                band = 0
                for edge in range(len(BAND_EDGES_S)):
                    band += seconds >= BAND_EDGES_S[edge]
                bands[np.uint64(band)] += vote
                mass[np.uint64(fine)] += vote
                moment[np.uint64(fine)] += vote * seconds
                lowest, highest = min(lowest, fine), max(highest, fine)
            total += where[query, place]
        for column in range(len(quantiles)):
            fine, below = lowest, mass[lowest]
            while below < quantiles[column] * total and fine < highest:
                fine += 1
                below += mass[fine]
            out[1][query, column] = moment[fine] / mass[fine]
        for fine in range(lowest, highest + 1):
            mass[fine] = moment[fine] = 0.0
