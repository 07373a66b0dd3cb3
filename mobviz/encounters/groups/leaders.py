"""Who is in front while a group travels, and how sure that is."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from math import ceil, cos, radians, sqrt

import numpy as np
import pandas as pd
from numba.extending import register_jitable
from scipy import stats

from mobviz.core.checks import as_positive, check_dataset
from mobviz.core.clock import DAY_S, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.geodesy import METRES_PER_DEGREE, wrapped
from mobviz.core.tables import Floats, Ints, codes, from_seconds, to_seconds
from mobviz.encounters.groups.fusions import Fusions, fusions_by_step
from mobviz.encounters.instants import Positions
from mobviz.encounters.proximity import DISTANCE_M
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress

MIN_SPEED_M_S = 0.1
FEWEST_DAYS = 5

_BLOCKS = 8  # few and long, since an individual may keep its place for days
_HEADING_SPAN_S = 300  # either side of an instant, and at least a step
_SUMS = ["ahead_m", "in_front", "bias_m"]


def find_leaders(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    split_m: float | None = None,
    min_duration: timedelta | None = None,
    min_speed_m_s: float = MIN_SPEED_M_S,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """How far each individual is ahead of its companions, along their way, while they travel.

    Companions are those who keep company in `fission_fusion`. Two travel when both advance along
    their mean heading at `min_speed_m_s`. Successive fixes are not independent, so the interval
    comes from the means of up to eight blocks of whole days (Student's t). It is widened by the
    error that interpolating between unsynchronised fixes can cause.

    Returns user, days (with travel), in_front (the share of companions that it is ahead of; 0.5
    by chance), ahead_m, low_m and high_m (the mean and its 95% interval), p_value (two-sided) and
    q_value (Benjamini-Hochberg, over the whole dataset), the foremost first. With under five
    days, the last four are missing.
    """
    check_dataset(data)
    speed = as_positive(min_speed_m_s, "min_speed_m_s")
    by_step = fusions_by_step(data, distance_m, split_m, min_duration, progress)
    travel = pd.concat([_travel(fusions, speed, data) for fusions in by_step])
    table = _estimate(replace(data.selection, users=None).touching(travel), data.timezone)
    if users is not None:
        table = table[table["user"].isin(data.checked_users(users))]
    table = table.sort_values("ahead_m", ascending=False, kind="stable", ignore_index=True)
    return data.selection.touching(table)


def _travel(fusions: Fusions, speed_m_s: float, data: Dataset) -> pd.DataFrame:
    """A row for each individual and instant of travel: the means over its companions."""
    at, size = fusions.positions, len(fusions.positions.tick)
    span, sums = ceil(_HEADING_SPAN_S / at.step_s), np.zeros((size, 4))
    limits = span, speed_m_s * 2 * span * at.step_s, fusions.split_m
    stretches = fusions.first_a, fusions.first_b, fusions.last
    _add_leads(*stretches, at, _phases(at, data), *limits, np.zeros((size, 2)), sums)
    rows = np.flatnonzero(sums[:, 3])
    return pd.DataFrame(sums[rows, :3] / sums[rows, 3:], columns=_SUMS).assign(
        user=pd.Categorical.from_codes(at.user[rows], dtype=data.whole.fixes["user"].dtype),
        time=from_seconds(at.seconds(rows), data.timezone),
        seconds=at.step_s,
    )


def _phases(at: Positions, data: Dataset) -> Floats:
    """For each position, the steps since that individual's latest fix."""
    fixes = data.whole.fixes
    steps = to_seconds(fixes["time"]) / at.step_s
    span = np.ptp(steps) + 1  # so that individuals lie end to end on one axis
    fixed, wanted = codes(fixes["user"]) * span + steps, at.user * span + at.tick
    return wanted - fixed[np.searchsorted(fixed, wanted, "right") - 1]


def _estimate(travel: pd.DataFrame, zone: str) -> pd.DataFrame:
    weighted = travel[_SUMS].mul(travel["seconds"], axis=0).assign(seconds=travel["seconds"])
    day = wall_seconds(to_seconds(travel["time"]), zone) // DAY_S
    daily = weighted.groupby([travel["user"].array, day]).sum()
    by_user = daily.groupby(level=0)
    days, totals = by_user.size(), by_user.sum()
    means = totals[_SUMS].div(totals["seconds"], axis=0)

    block = by_user.cumcount() * _BLOCKS // by_user["seconds"].transform("size")
    blocks = daily.groupby([daily.index.get_level_values(0), block.to_numpy()]).sum()
    # Each block has one vote, which keeps the t test valid when their variances differ.
    votes = (blocks["ahead_m"] / blocks["seconds"]).groupby(level=0)
    ahead, error, freedom = votes.mean(), votes.sem().where(days >= FEWEST_DAYS), votes.size() - 1
    bias = means["bias_m"]
    margin = stats.t.isf(0.025, freedom) * error + bias
    p_value = pd.Series(2 * stats.t.sf((ahead.abs() - bias).clip(0) / error, freedom), ahead.index)
    p_value = p_value.fillna(1.0).where(error.notna())
    tested = p_value.dropna()
    return pd.DataFrame(
        {
            "days": days,
            "in_front": means["in_front"],
            "ahead_m": ahead,
            "low_m": ahead - margin,
            "high_m": ahead + margin,
            "p_value": p_value,
            "q_value": pd.Series(stats.false_discovery_control(tested), tested.index),
        }
    ).reset_index(names="user")


@kernel
def _add_leads(
    first_a: Ints,
    first_b: Ints,
    last: Ints,
    at: Positions,
    phase: Floats,
    span: int,
    least_m: float,
    split_m: float,
    moves: Floats,
    sums: Floats,
) -> None:
    """To each row of `sums`, add the columns of `_SUMS` and a 1 for each travelling companion.

    `moves` is room for each row's way from `span` before to `span` after.
    """
    _, user, tick, lat, lon, _, _ = at
    for row in range(span, len(user) - span):
        before, after = row - span, row + span
        if user[before] == user[after] and tick[after] - tick[before] == 2 * span:
            moves[row, 0], moves[row, 1] = _metres(lat, lon, before, after)
    for fusion in range(len(last)):
        a, b, lag = first_a[fusion] - 1, first_b[fusion] - 1, 0
        while a < first_a[fusion] or lag or tick[a] < last[fusion]:
            a, b = a + (lag <= 0), b + (lag >= 0)
            lag = tick[a] - tick[b]
            east, north = moves[a, 0] + moves[b, 0], moves[a, 1] + moves[b, 1]
            both_m = sqrt(east * east + north * north)
            if lag or both_m < least_m:
                continue
            east, north = east / both_m, north / both_m  # their heading
            advance_m, (x, y) = moves[a, 0] * east + moves[a, 1] * north, _metres(lat, lon, b, a)
            if advance_m < least_m or both_m - advance_m < least_m or sqrt(x * x + y * y) > split_m:
                continue
            # Interpolation cuts a change of pace short. Fixes half a step out of phase differ in
            # that by up to an eighth of the second difference.
            offset = abs((phase[a] - phase[b] + 0.5) % 1 - 0.5)
            for side in range(2):
                row, ahead_m, bend_m = (
                    b if side else a,
                    (x * east + y * north) * (1 - 2 * side),
                    0.0,
                )
                for neighbor in range(row - 1, row + 2, 2):
                    dx, dy = _metres(lat, lon, row, neighbor)
                    bend_m += dx * east + dy * north
                sums[row, 0] += ahead_m
                sums[row, 1] += (ahead_m > 0) + (ahead_m == 0) / 2
                sums[row, 2] += abs(bend_m) * offset / 4
                sums[row, 3] += 1


@register_jitable
def _metres(lat: Floats, lon: Floats, here: int, there: int) -> tuple[float, float]:
    """The short way between two rows, east and north."""
    east = wrapped(lon[there] - lon[here]) * cos(radians(lat[here] + lat[there]) / 2)
    return east * METRES_PER_DEGREE, (lat[there] - lat[here]) * METRES_PER_DEGREE
