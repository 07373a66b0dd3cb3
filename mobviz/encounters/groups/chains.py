"""The chain rule over time: whoever is linked, directly or through others, is in one group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, from_seconds
from mobviz.runtime.kernels import kernel

MAX_MEMBERSHIPS = 20_000_000

Links = tuple[Ints, Ints, Floats, Floats]
"""Two individuals' codes, and a start and end in seconds. A link to oneself means observed."""


def chain(links: Sequence[Links]) -> pd.DataFrame:
    """group, user, start, end, size, as numbers. A group lasts while its members stay the same.

    Groups are numbered from 1 in order of start, and the rows are sorted by group and user.
    """
    a, b, start, end = map(np.concatenate, zip(*links, strict=True))
    kept = np.flatnonzero(end > start)
    when, times = pd.factorize(np.append(start[kept], end[kept]), sort=True)
    order = np.argsort(when[: len(kept)])
    first, stop = (each[order] for each in np.split(when, 2))
    a, b = (each[kept[order]].astype(np.int64) for each in (a, b))
    people = max(a.max(initial=0), b.max(initial=0)) + 1
    user, size, opens, closes = _chain(a, b, first, stop, people, len(times), MAX_MEMBERSHIPS)
    if len(user) > MAX_MEMBERSHIPS:
        raise InputError(
            f"The groups change so often that they would fill over {MAX_MEMBERSHIPS:,} rows. "
            "Choose another distance, or load fewer individuals or a shorter period."
        )
    group = np.repeat(np.arange(len(size)), size)
    columns = {"start": times[opens], "end": times[closes], "size": size}
    return pd.DataFrame(
        {"group": group + 1, "user": user} | {name: each[group] for name, each in columns.items()},
        copy=False,
    )


def with_ids_and_times(members: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """The result of `chain` as a table of this dataset."""
    return members.assign(
        user=pd.Categorical.from_codes(members["user"], dtype=data.whole.fixes["user"].dtype),
        start=from_seconds(members["start"], data.timezone),
        end=from_seconds(members["end"], data.timezone),
    )


@kernel
def _chain(
    a: Ints, b: Ints, first: Ints, stop: Ints, people: int, slices: int, most_rows: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """Union-find in each slice of time. Links are sorted by their first slice.

    Returns the members of all groups end to end, and each group's size, first and stop slice.
    """
    active, present = np.empty(len(a), np.int64), np.empty(people, np.int64)
    parent, seen, group, count, follower = np.full((5, people), -1)
    members, size, opens, closes = [0][:0], [0][:0], [0][:0], [0][:0]
    links = added = 0
    for now in range(slices):
        while added < len(a) and first[added] == now:
            active[links] = added
            links, added = links + 1, added + 1
        kept = here = 0
        for link in active[:links]:
            if stop[link] <= now:
                continue
            active[kept] = link
            kept += 1
            for user in (a[link], b[link]):
                if seen[user] != now:
                    if seen[user] != now - 1:
                        group[user] = -1
                    seen[user], parent[user], count[user], follower[user] = now, user, 0, -1
                    present[here] = user
                    here += 1
            one, other = _root(parent, a[link]), _root(parent, b[link])
            parent[max(one, other)] = min(one, other)
        links = kept
        present[:here].sort()
        for user in present[:here][::-1]:  # so that each root heads a rising list of followers
            root = _root(parent, user)
            count[root] += 1
            if user != root:
                follower[user], follower[root] = follower[root], user
                if group[user] != group[root]:
                    group[root] = -1
        for root in present[:here]:
            if parent[root] != root:
                continue
            if group[root] >= 0 and size[group[root]] == count[root]:
                closes[group[root]] = now + 1
                continue
            user = root
            while user >= 0:
                members.append(user)
                group[user], user = len(size), follower[user]
            size.append(count[root])
            opens.append(now)
            closes.append(now + 1)
        if len(members) > most_rows:
            break
    return np.array(members), np.array(size), np.array(opens), np.array(closes)


@kernel
def _root(parent: Ints, user: int) -> int:
    while parent[user] != user:
        parent[user] = parent[parent[user]]
        user = parent[user]
    return user
