"""The groups that last, and their splits and merges."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobviz.core.checks import check_dataset
from mobviz.core.dataset import Dataset
from mobviz.core.tables import from_seconds
from mobviz.encounters.groups.fusions import Fusions, fusions_by_step
from mobviz.encounters.groups.membership import chain, with_ids_and_times
from mobviz.encounters.proximity import DISTANCE_M
from mobviz.runtime.parallel import Progress

_EVENT_COLUMNS = ["time", "kind", "party", "rest", "apart", "unseen"]


class _Fusion(NamedTuple):
    """In seconds, which run backwards when merges are sought."""

    start: float
    end: float
    next_seen: float  # when both are next observed
    settled: float  # when they have parted, or are near again after a gap
    is_parted: bool


_ByPair = dict[tuple[int, int], list[_Fusion]]


@dataclass(frozen=True, eq=False)
class FissionFusion:
    """The result of `fission_fusion`.

    groups: group, user, start, end and size, as in `find_groups`.
    events: time, kind ("split" or "merge"), party and rest (tuples of ids; the party is the
        smaller side), apart and unseen. `apart` is how long it is until any of the two sides keep
        company again, or since they last did, if the data shows that. `unseen` is the length of a
        gap that hides the moment: a split is dated before that gap, and a merge after it.
    individuals: user, observed (a duration), alone (its share of that) and group_size (its mean).
    """

    groups: pd.DataFrame
    events: pd.DataFrame
    individuals: pd.DataFrame


def fission_fusion(
    data: Dataset,
    *,
    distance_m: float = DISTANCE_M,
    split_m: float | None = None,
    min_duration: timedelta | None = None,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> FissionFusion:
    """The groups that last, and when they split and merge.

    Two individuals keep company while they stay within `split_m`, provided that they spend
    `min_duration` of that within `distance_m`. They part once they are seen beyond `split_m` for
    `min_duration`. Groups are chains of such pairs. An event is dated when `split_m` is crossed,
    and listed only if both sides were seen apart, so a gap or a dead collar makes none.

    split_m: by default three times `distance_m`.
    min_duration: by default six steps of the more sparsely sampled of the two.
    users: only these individuals' rows, and the events that they take part in.

    A selection keeps the events that part or join its individuals, with all who took part.
    """
    check_dataset(data)
    by_step = fusions_by_step(data, distance_m, split_m, min_duration, progress)
    forward, backward = (pd.concat([_in_seconds(each, way) for each in by_step]) for way in (1, -1))
    a, b, start, end = (forward[name].to_numpy() for name in ("a", "b", "start", "end"))
    members = chain(data, [(a, b, start, end)], [each.positions for each in by_step])

    events = _events(data, members, forward, backward)
    groups = data.selection.narrow(with_ids_and_times(members, data))
    if (chosen := data.selection.users) is not None:
        events = events[_holds(events["party"], chosen) & _holds(events["rest"], chosen)]
    if users is not None:
        chosen = frozenset(data.checked_users(users))
        events = events[_holds(events["party"], chosen) | _holds(events["rest"], chosen)]
        groups = groups[groups["user"].isin(chosen)].reset_index(drop=True)
    events = data.selection.touching(events.reset_index(drop=True))
    return FissionFusion(groups, events, _individuals(groups))


def _in_seconds(fusions: Fusions, way: int) -> pd.DataFrame:
    """The pair, a and b, and the fields of `_Fusion`, with time running forward (1) or back."""
    at = fusions.positions
    ends = [(at.tick[fusions.first_a], fusions.before), (fusions.last, fusions.after)]
    (first, before), (last, after) = ((way * tick, beyond) for tick, beyond in ends[::way])
    ticks = {
        "start": first - (before[:, 0] == 1) / 2,  # half a step out, as a spell of proximity is
        "end": last + (after[:, 0] == 1) / 2,
        "next_seen": last + after[:, 0] - (after[:, 0] == 1) / 2,
        "settled": last + after[:, 1],
    }
    pair = {"a": at.user[fusions.first_a], "b": at.user[fusions.first_b]}
    seconds = {name: each * at.step_s for name, each in ticks.items()}
    return pd.DataFrame(pair | seconds | {"is_parted": after[:, 2] == 1})


def _events(
    data: Dataset, members: pd.DataFrame, forward: pd.DataFrame, backward: pd.DataFrame
) -> pd.DataFrame:
    """A merge is a split when time runs backwards."""
    members = members[members["size"] > 1]
    reverse = members.assign(start=-members["end"], end=-members["start"])
    rows = [(when, "split", *rest) for when, *rest in _splits(members, forward)]
    rows += [(-when, "merge", *rest) for when, *rest in _splits(reverse, backward)]
    events = pd.DataFrame(sorted(rows), columns=_EVENT_COLUMNS)
    ids = data.whole.fixes["user"].cat.categories.tolist()
    for side in ("party", "rest"):
        events[side] = events[side].map(lambda users: tuple(ids[each] for each in users))
    for span in ("apart", "unseen"):
        events[span] = pd.to_timedelta(events[span].astype(float), "s")
    time = from_seconds(events["time"], data.timezone)
    return events.assign(time=time, kind=events["kind"].astype("str"))


def _splits(
    members: pd.DataFrame, fusions: pd.DataFrame
) -> Iterator[tuple[float, list[int], list[int], float, float]]:
    """When, the party, the rest, and the seconds apart and unseen.

    Each part of a group that falls apart is a party, but for the largest, if it is seen to leave.
    """
    by_pair: _ByPair = {}
    for a, b, *fields in fusions.sort_values("start").itertuples(index=False, name=None):
        by_pair[b, a] = by_pair.setdefault((a, b), [])
        by_pair[a, b].append(_Fusion(*fields))
    for when, fragments in _fragments(members):
        parts = _rejoined(fragments, by_pair, when)
        for party in parts[1:]:
            rest = sorted(user for part in parts if part is not party for user in part)
            ending, later = _between(party, rest, by_pair, when)
            if ending:
                unseen = max(min(each.next_seen for each in ending) - when, 0)
                yield when, sorted(party), rest, min(later, default=np.nan) - when, unseen


def _fragments(members: pd.DataFrame) -> Iterator[tuple[float, list[list[int]]]]:
    """When a group's members go separate ways, and in which parts. Who is in none is a part."""
    rows = members.sort_values(["user", "start"])
    following = rows.shift(-1)
    goes_on = (following["user"] == rows["user"]) & (following["start"] == rows["end"])
    rows = rows.assign(to=following["group"].where(goes_on, -rows["user"]))
    rows = rows[rows.groupby("group")["to"].transform("nunique") > 1]
    parts: dict[tuple[int, float], dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    for group, end, to, user in rows[["group", "end", "to", "user"]].itertuples(False, None):
        parts[group, end][to].append(user)
    for (_, end), by_group in parts.items():
        yield end, list(by_group.values())


def _rejoined(fragments: list[list[int]], by_pair: _ByPair, when: float) -> list[list[int]]:
    """Fragments that are still together after a gap are one part. The largest comes first."""
    parts: list[list[int]] = []
    for fragment in fragments:
        apart, joined = [], fragment
        for part in parts:
            if all(each.is_parted for each in _between(fragment, part, by_pair, when)[0]):
                apart.append(part)
            else:
                joined = part + joined
        parts = [*apart, joined]
    return sorted(parts, key=lambda part: (-len(part), min(part)))


def _between(
    one: list[int], other: list[int], by_pair: _ByPair, when: float
) -> tuple[list[_Fusion], list[float]]:
    """The fusions across two sides that have ended but are not yet settled, and the next starts."""
    ending, later = [], []
    for own in filter(None, map(by_pair.get, product(one, other))):
        after = bisect_right(own, (when,))
        if after and own[after - 1].end <= when < own[after - 1].settled:
            ending.append(own[after - 1])
        if after < len(own):
            later.append(own[after].start)
    return ending, later


def _holds(sides: pd.Series, users: frozenset[str]) -> pd.Series:
    return ~sides.map(users.isdisjoint).astype(bool)


def _individuals(groups: pd.DataFrame) -> pd.DataFrame:
    seconds = (groups["end"] - groups["start"]).dt.total_seconds()
    size = groups["size"]
    sums = {"observed": seconds, "alone": seconds * (size == 1), "group_size": seconds * size}
    totals = pd.DataFrame(sums).groupby(groups["user"]).sum()
    means = totals.div(totals["observed"], axis=0)
    return means.assign(observed=pd.to_timedelta(totals["observed"], "s")).reset_index()
