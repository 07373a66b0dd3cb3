"""The stretches for which two individuals keep company, with hysteresis against jitter.

A fusion is a stretch within the split distance that holds enough time within the group distance.
It ends when the two are seen beyond the split distance for long enough. A gap that is as long cuts
it into pieces, so that nobody links others while unobserved.
"""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from numba.extending import register_jitable

from mobviz.core.checks import as_duration, as_positive
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import offset_m
from mobviz.core.tables import Ints
from mobviz.encounters.instants import Positions, Runs, filled
from mobviz.encounters.proximity import compare_by_step
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress

SPLIT_DISTANCES = 3  # the default split distance, in group distances
LASTING_STEPS = 6  # the default least duration, in steps of the pair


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

    def fuse(at: Positions, runs: Runs) -> Fusions:
        steps = LASTING_STEPS if least is None else max(ceil(least.total_seconds() / at.step_s), 1)
        # Rows are in order of individual and time, so this is the order of pair and time.
        runs = runs.take(np.argsort(at.user[runs.first_b] * np.int64(len(at.user)) + runs.first_a))
        room = np.empty((2 * len(runs.length), 9), np.int64)
        found = filled(partial(_fuse, runs, at, far_m, steps), room)
        first_a, first_b, last = found[:, :3].T.copy()
        return Fusions(at, far_m, first_a, first_b, last, found[:, 3:6], found[:, 6:])

    return data.whole.memo.get(
        (fusions_by_step, close_m, far_m, least),
        lambda: [fuse(*each) for each in compare_by_step(data.whole, close_m, progress=progress)],
    )


@kernel
def _fuse(runs: Runs, at: Positions, split_m: float, steps: int, found: Ints) -> int:
    """Grow each close run both ways, and keep the stretches with `steps` close instants."""
    first_a, first_b, length, _ = runs
    count, run = 0, 0
    way: Any = np.int64(1)  # as literals, 1 and -1 would each have `_follow` compiled
    while run < len(length):
        a, b, earlier, close = first_a[run], first_b[run], count, 0
        resumes = (a, b)
        while resumes[0] >= 0:
            (a, b), _, resumes = _follow(resumes, -way, at, split_m, steps)
        resumes = (a, b)
        while resumes[0] >= 0:
            (a, b), before, _ = _follow(resumes, -way, at, split_m, steps)
            (last, _), after, resumes = _follow((a, b), way, at, split_m, steps)
            if count < len(found):
                values = (a, b, at.tick[last], *before, *after)
                for column in range(9):
                    found[count, column] = values[column]
            count, other = count + 1, at.user[b]
            while (
                run < len(length) and a <= first_a[run] <= last and at.user[first_b[run]] == other
            ):
                close, run = close + length[run], run + 1
        if close < steps:
            count = earlier
    return count


@register_jitable
def _follow(
    rows: tuple[int, int], way: int, at: Positions, split_m: float, steps: int
) -> tuple[tuple[int, int], tuple[int, int, int], tuple[int, int]]:
    """From two rows at one instant, go forward (1) or back (-1) to the end of their fusion.

    Returns their rows there, what is seen beyond, and their rows if it resumes after a gap.
    """
    _, user, tick, lat, lon, cosine, _ = at
    near_a, near_b = rows
    a, b, seen, far, next_seen, was_lost = near_a + way, near_b + way, tick[near_a], 0, 0, False
    while a >= 0 and b < len(user) and user[a] == user[near_a] and user[b] == user[near_b]:
        now = tick[a]
        lag = way * (now - tick[b])
        if lag == 0:
            was_lost |= abs(now - seen) > steps
            seen, since = now, abs(now - tick[near_a])
            next_seen = next_seen or since
            if offset_m(lat[a] - lat[b], lon[a] - lon[b], cosine[a] * cosine[b]) > split_m:
                far += 1
                if far == steps:
                    return (near_a, near_b), (next_seen, since, 1), (-1, -1)
            elif was_lost:
                return (near_a, near_b), (next_seen, since, 0), (a, b)
            else:
                near_a, near_b, far, next_seen = a, b, 0, 0
        a, b = a + way * (lag <= 0), b + way * (lag >= 0)
    return (near_a, near_b), (next_seen, 0, 0), (-1, -1)
