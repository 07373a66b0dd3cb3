"""The stretches for which two individuals keep company, with hysteresis against jitter.

A fusion is a stretch within the split distance that holds enough time within the group distance.
It ends when the two are seen beyond the split distance for long enough. A gap that is as long cuts
it into pieces, so that nobody links others while unobserved.
"""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

import numpy as np

from mobviz.core import geodesy
from mobviz.core.checks import as_duration, as_positive
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.encounters.instants import Positions, Runs
from mobviz.encounters.proximity import compare_by_step
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress

SPLIT_DISTANCES = 3  # the default split distance, in group distances
LASTING_STEPS = 6  # the default least duration, in steps of the pair


Place = tuple[Ints, Ints, Floats, Floats]  # user, tick, lat and lon of the positions


@dataclass(frozen=True, eq=False)
class Fusions:
    """Those of the pairs that are compared at one step, in order of pair and time.

    `before` and `after` have shape (fusions, 3), and say what is seen beyond each end: the ticks
    to the next instant of both; the ticks until they have parted or are near again (0 if the
    record ends first); and 1 if they have parted.
    """

    positions: Positions
    split_m: float
    first_a: Ints  # rows of the positions at the first instant; a is the lower individual
    first_b: Ints
    last: Ints  # the tick of the last instant
    before: Ints
    after: Ints


def fusions_by_step(
    data: Dataset,
    distance_m: float,
    split_m: float | None,
    min_duration: timedelta | None,
    progress: Progress | None = None,
) -> list[Fusions]:
    """Those of the whole dataset, which keeps them for the next filter or question."""
    close_m = as_positive(distance_m, "distance_m")
    far_m = SPLIT_DISTANCES * close_m if split_m is None else as_positive(split_m, "split_m")
    if far_m < close_m:
        raise InputError(f"split_m must be at least distance_m, which is {close_m:g}.")
    least = None if min_duration is None else as_duration(min_duration, "min_duration")

    def fuse(positions: Positions, runs: Runs) -> Fusions:
        steps = LASTING_STEPS if least is None else max(ceil(least / positions.step), 1)
        runs = _by_pair(positions, runs)
        found = _fuse(runs.first_a, runs.first_b, runs.length, as_place(positions), far_m, steps)
        first_a, first_b, last = found[:, :3].T.copy()
        return Fusions(positions, far_m, first_a, first_b, last, *np.hsplit(found[:, 3:].copy(), 2))

    return data.whole.memo.get(
        (fusions_by_step, close_m, far_m, least),
        lambda: [fuse(*each) for each in compare_by_step(data.whole, close_m, progress=progress)],
    )


def as_place(positions: Positions) -> Place:
    return positions.user.astype(np.int64), positions.tick, positions.lat, positions.lon


def _by_pair(positions: Positions, runs: Runs) -> Runs:
    """Rows are in order of individual and time, so this is the order of pair and time."""
    other = positions.user[runs.first_b].astype(np.int64)
    order = np.argsort(other * len(positions.user) + runs.first_a)
    return Runs(*(column[order] for column in vars(runs).values()))


@kernel
def _fuse(
    first_a: Ints, first_b: Ints, length: Ints, place: Place, split_m: float, steps: int
) -> Ints:
    """Grow each close run both ways, and keep the stretches with `steps` close instants."""
    user, tick, _, _ = place
    found, run = [0][:0], 0
    while run < len(length):
        a, b, earlier, close = first_a[run], first_b[run], len(found), 0
        resumes = (a, b)
        while resumes[0] >= 0:
            (a, b), _, resumes = _follow(*resumes, -1, place, split_m, steps)
        resumes = (a, b)
        while resumes[0] >= 0:
            (a, b), before, _ = _follow(*resumes, -1, place, split_m, steps)
            (last, _), after, resumes = _follow(a, b, 1, place, split_m, steps)
            for value in (a, b, tick[last], *before, *after):
                found.append(value)
            while run < len(length) and a <= first_a[run] <= last and user[first_b[run]] == user[b]:
                close, run = close + length[run], run + 1
        while close < steps and len(found) > earlier:
            found.pop()
    return np.array(found).reshape(-1, 9)


@kernel
def _follow(
    a: int, b: int, way: int, place: Place, split_m: float, steps: int
) -> tuple[tuple[int, int], tuple[int, int, int], tuple[int, int]]:
    """From two rows at one instant, go forward (1) or back (-1) to the end of their fusion.

    Returns their rows there, what is seen beyond, and their rows if it resumes after a gap.
    """
    user, tick, lat, lon = place
    near_a, near_b, seen, far, next_seen, was_lost = a, b, tick[a], 0, 0, False
    a, b = a + way, b + way
    while min(a, b) >= 0 and max(a, b) < len(user):
        if user[a] != user[near_a] or user[b] != user[near_b]:
            break
        lag = way * (tick[a] - tick[b])
        if lag == 0:
            was_lost |= abs(tick[a] - seen) > steps
            seen, since = tick[a], abs(tick[a] - tick[near_a])
            next_seen = next_seen or since
            if geodesy.distance_m(lat[a], lon[a], lat[b], lon[b]) > split_m:
                far += 1
                if far == steps:
                    return (near_a, near_b), (next_seen, since, 1), (-1, -1)
            elif was_lost:
                return (near_a, near_b), (next_seen, since, 0), (a, b)
            else:
                near_a, near_b, far, next_seen = a, b, 0, 0
        a, b = a + way * (lag <= 0), b + way * (lag >= 0)
    return (near_a, near_b), (next_seen, 0, 0), (-1, -1)
