"""Who is in which group at each instant, as spatsoc's `group_pts` and `get_gbi` have it."""

from collections.abc import Collection, Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration, as_positive, check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, codes, from_seconds, ranges, to_seconds
from mobviz.encounters.groups.chains import Links, chain, with_ids_and_times
from mobviz.encounters.instants import Positions, positions_at
from mobviz.encounters.proximity import DISTANCE_M, compare_by_step, own_steps_s, spell_edges
from mobviz.runtime.parallel import Progress

MAX_CELLS = 200_000_000


def find_groups(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Who is in which group, by the chain rule: each member is within `distance_m` of another.

    The links are the spells of `find_proximity`. A group lasts while its members stay the same.
    Someone alone is a group of one, and someone unobserved is in none. Nothing is smoothed:
    `fission_fusion` gives the groups that last.

    users: only the groups of these individuals, with all their members.

    Returns group (a number), user, start, end and size, in order of group. The size counts
    members that a selection hides.
    """
    check_dataset(data)
    links: list[Links] = []
    compared = []
    for positions, runs in compare_by_step(data.whole, distance_m, progress=progress):
        pair = positions.user[runs.first_a], positions.user[runs.first_b]
        links += [(*pair, *spell_edges(positions, runs)), observed(data, positions)]
        compared.append(positions.step)
    groups = with_ids_and_times(chain([*links, *observed_otherwise(data, compared)]), data)
    if users is not None:
        theirs = groups["group"][groups["user"].isin(checked_users(data, users))]
        groups = groups[groups["group"].isin(theirs)].reset_index(drop=True)
    return data.selection.narrow(groups)


def group_by_individual(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    step: timedelta | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """The matrix that R's asnipe takes: 1 where an individual is in a group, else 0.

    It has a row for each group of `find_groups` at each instant, so that a group weighs as much
    as it lasts. Instants are a `step` apart, by default that of the median individual.

    Returns shape (groups at instants, individuals), indexed by time and group.
    """
    groups = find_groups(data, distance_m=distance_m, progress=progress)
    step = usual_step(data) if step is None else as_duration(step, "step")
    step_s = as_positive(step.total_seconds(), "step")
    first, stop = (np.ceil(to_seconds(groups[edge]) / step_s) for edge in ("start", "end"))
    first, instants = first.astype(np.int64), (stop - first).astype(np.int64)
    column, names = pd.factorize(groups["user"], sort=True)
    number, opens, which = np.unique(groups["group"], return_index=True, return_inverse=True)
    if instants[opens].sum() * len(names) > MAX_CELLS:
        raise InputError(
            f"That matrix would have over {MAX_CELLS:,} cells. Choose a longer step, fewer "
            "individuals or a shorter period."
        )
    tick = ranges(first[opens], instants[opens])
    cells = np.zeros((len(tick), len(names)), np.int8)
    first_row = np.cumsum(instants[opens]) - instants[opens]
    cells[ranges(first_row[which], instants), np.repeat(column, instants)] = 1
    index = from_seconds(tick * step_s, data.timezone), np.repeat(number, instants[opens])
    rows = pd.MultiIndex.from_arrays(index, names=["time", "group"])
    return pd.DataFrame(cells, rows, names.astype("str")).sort_index()


def usual_step(data: Dataset) -> timedelta:
    """The step at which the median individual is compared."""
    steps_s = _steps_s(data)
    steps_s = np.sort(steps_s[np.isfinite(steps_s)])
    return timedelta(seconds=steps_s[len(steps_s) // 2]) if len(steps_s) else data.whole.step


def checked_users(data: Dataset, users: Collection[str]) -> list[str]:
    names = [users] if isinstance(users, str) else list(users)
    for user in names:
        data.check_user(user)
    return names


def observed(data: Dataset, positions: Positions) -> Links:
    """When those whose own step is that of these positions were observed."""
    step_s, continues = positions.step.total_seconds(), positions.continues
    first, last = np.flatnonzero(~np.roll(continues, 1)), np.flatnonzero(~continues)
    is_own = _steps_s(data)[positions.user[first]] == step_s
    user, first, last = positions.user[first[is_own]], first[is_own], last[is_own]
    return user, user, positions.tick[first] * step_s, positions.tick[last] * step_s


def observed_otherwise(data: Dataset, compared: Collection[timedelta]) -> Iterator[Links]:
    """The same for the most finely sampled individual, at whose step no pair may be compared."""
    steps_s, fixes = _steps_s(data), data.whole.fixes
    for step_s in np.unique(steps_s[np.isfinite(steps_s)]):
        if (step := timedelta(seconds=step_s)) not in compared:
            usable = (steps_s == step_s)[codes(fixes["user"])]
            yield observed(data, positions_at(fixes, step, usable=usable))


def _steps_s(data: Dataset) -> Floats:
    is_sound = data.whole.fixes["user"].cat.categories.isin(data.whole.sound_users)
    return np.where(is_sound, own_steps_s(data), np.nan)
