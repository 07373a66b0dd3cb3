"""Who is in which group at each instant, as spatsoc's `group_pts` and `get_gbi` have it."""

from collections.abc import Collection, Iterator
from datetime import timedelta

import numpy as np
import pandas as pd
from numba.extending import register_jitable

from mobviz.core.checks import as_duration, as_positive, check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, codes, from_seconds, ranges, stable_order, to_seconds
from mobviz.encounters.instants import Positions, positions_at
from mobviz.encounters.proximity import DISTANCE_M, compare_by_step, own_steps_s, spell_edges
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress

MAX_CELLS = 200_000_000
MAX_MEMBERSHIPS = 20_000_000

Links = tuple[Ints, Ints, Floats, Floats]  # two individuals' codes, and a start and end in seconds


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
    compared = list(compare_by_step(data.whole, distance_m, progress=progress))
    links = [(at.user[r.first_a], at.user[r.first_b], *spell_edges(at, r)) for at, r in compared]
    groups = with_ids_and_times(chain(data, links, [at for at, _ in compared]), data)
    if users is not None:
        theirs = groups["group"][groups["user"].isin(data.checked_users(users))]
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


def chain(data: Dataset, links: list[Links], compared: list[Positions]) -> pd.DataFrame:
    """group, user, start, end, size, as numbers. A group lasts while its members stay the same.

    Groups are numbered from 1 in order of start, and the rows are sorted by group and user.
    """
    a, b, start, end = map(np.concatenate, zip(*links, *_observed(data, compared), strict=True))
    kept = np.flatnonzero(end > start)
    when, times = pd.factorize(np.append(start[kept], end[kept]), sort=True)
    sliced = np.column_stack([a[kept], b[kept], *np.split(when, 2)])
    sliced, people = sliced[stable_order(sliced[:, 2])], len(own_steps_s(data))
    rows = np.empty((min(people * len(times), MAX_MEMBERSHIPS + people), 5), np.int32)
    count = _chain(sliced, len(times), MAX_MEMBERSHIPS, np.full((6, people), -1), rows)
    if count > MAX_MEMBERSHIPS:
        raise InputError(
            f"The groups change so often that they would fill over {MAX_MEMBERSHIPS:,} rows. "
            "Choose another distance, or load fewer individuals or a shorter period."
        )
    user, root, size, opens, closes = rows[:count].T
    order = np.argsort((opens.astype(np.int64) * people + root) * people + user, kind="stable")
    columns = {
        "group": np.cumsum((user == root)[order]),
        "user": user[order],
        "start": times[opens[order]],
        "end": times[closes[order]],
        "size": size[order].astype(np.int64),
    }
    return pd.DataFrame(columns, copy=False)


def with_ids_and_times(members: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """The result of `chain` as a table of this dataset."""
    return members.assign(
        user=pd.Categorical.from_codes(members["user"], dtype=data.whole.fixes["user"].dtype),
        start=from_seconds(members["start"], data.timezone),
        end=from_seconds(members["end"], data.timezone),
    )


def _observed(data: Dataset, compared: list[Positions]) -> Iterator[Links]:
    """Links of each individual to itself while it is observed, at its own step."""
    steps_s, fixes = _steps_s(data), data.whole.fixes
    by_step = {at.step_s: at for at in compared}
    for step_s in np.unique(steps_s[np.isfinite(steps_s)]):
        if step_s not in by_step:  # the most finely sampled, at whose step no pair is compared
            usable = (steps_s == step_s)[codes(fixes["user"])]
            by_step[step_s] = positions_at(fixes, timedelta(seconds=step_s), usable=usable)
        user, start, end = by_step[step_s].observed()
        is_own = steps_s[user] == step_s
        yield user[is_own], user[is_own], start[is_own], end[is_own]


def _steps_s(data: Dataset) -> Floats:
    is_sound = data.whole.fixes["user"].cat.categories.isin(data.whole.sound_users)
    return np.where(is_sound, own_steps_s(data), np.nan)


@kernel
def _chain(links: Ints, slices: int, most_rows: int, scratch: Ints, rows: np.ndarray) -> int:
    """Union-find in each slice of time, with a group's lowest member as its root.

    `links` has a, b, first and stop slice, in order of first. Those still running are moved to its
    head. Each of `rows` is a user, their root, the group's size, and its first and stop slice.
    """
    present, parent, seen = scratch[0], scratch[1], scratch[2]
    size, changed, latest = scratch[3], scratch[4], scratch[5]
    count = running = added = 0
    for now in range(slices):
        while added < len(links) and links[added, 2] == now:
            for column in range(4):
                links[running, column] = links[added, column]
            running, added = running + 1, added + 1
        kept = here = 0
        for link in range(running):
            a, b, stop = links[link, 0], links[link, 1], links[link, 3]
            if stop <= now:
                continue
            links[kept, 0], links[kept, 1], links[kept, 3] = a, b, stop
            kept += 1
            for user in (a, b):
                if seen[user] != now:
                    seen[user], parent[user], size[user], present[here] = now, user, 0, user
                    here += 1
            a, b = _root(parent, a), _root(parent, b)
            parent[max(a, b)] = min(a, b)
        running = kept
        for k in range(here):
            user = present[k]
            root, row = _root(parent, user), latest[user]
            parent[user], size[root] = root, size[root] + 1
            if row < 0 or rows[row, 1] != root or rows[row, 4] != now:
                changed[root] = now
        for k in range(here):
            user = present[k]
            root, row = parent[user], latest[user]
            if changed[root] == now or rows[row, 2] != size[root]:
                latest[user], row, count = count, count, count + 1
                rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3] = user, root, size[root], now
            rows[row, 4] = now + 1
        if count > most_rows:
            break
    return count


@register_jitable
def _root(parent: Ints, user: int) -> int:
    while parent[user] != user:
        parent[user] = parent[parent[user]]
        user = parent[user]
    return user
