"""The figures that sum up an individual, for one or for many."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from itertools import chain, pairwise
from math import nan

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import count_ids
from mobviz.individual.anchors import Anchor, find_anchors, time_by_hour
from mobviz.individual.predictability import entropy_and_bound
from mobviz.individual.record import Record, in_blocks, read_record
from mobviz.runtime.parallel import Progress, thread_map

_MOST_PEERS = 500
_MOST_PEER_RECORDS = 4_000_000


@dataclass(frozen=True)
class Measures:
    """NaN where the record cannot give a figure."""

    home: Anchor
    work: Anchor
    gyration_m: float
    daily_distance_m: float
    places: int
    hours: int  # with a visit: the length of the hourly sequence
    entropy_hourly_bits: float
    predictability_hourly: float
    moves: int  # the length of the sequence of places, repeats removed
    entropy_next_bits: float
    predictability_next: float


def measure(record: Record) -> list[Measures]:
    """One for each of the record's users."""
    hours, movement, owners = time_by_hour(record), record.movement, len(record.users)
    hourly = hours.loc[hours.groupby(["owner", "hour"])["seconds"].idxmax()]
    visits = pd.DataFrame({"owner": record.owner, "place": record.place})
    in_turn = visits[(visits != visits.shift()).any(axis=1)]
    gyration_m = daily_m = np.full(owners, nan)
    if movement:
        owner, _, metres = movement.by_day()
        daily_m = pd.Series(metres).groupby(owner).median().reindex(range(owners)).to_numpy()
        gyration_m = movement.gyration_m
    places = np.bincount(visits.drop_duplicates()["owner"], minlength=owners)
    ranges = zip(gyration_m.tolist(), daily_m.tolist(), places.tolist(), strict=True)
    sequences = (_predictability(each, owners) for each in (hourly, in_turn))
    parts = zip(find_anchors(record, hours), ranges, *sequences, strict=True)
    return [Measures(*chain(*each)) for each in parts]


def _predictability(steps: pd.DataFrame, owners: int) -> list[tuple[int, float, float]]:
    """The length, entropy and bound of each owner's sequence of places."""
    place, bounds = steps["place"].to_numpy(), steps["owner"].searchsorted(range(owners + 1))
    return [(b - a, *entropy_and_bound(place[a:b])) for a, b in pairwise(bounds.tolist())]


def measure_individuals(
    data: Dataset,
    users: Collection[str] | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each of `users` (default: everyone), from `start` until before `end`.

    Columns: user, home, work, gyration_m, daily_distance_m, places, hours, entropy_hourly_bits,
    predictability_hourly, moves, entropy_next_bits, predictability_next. What a record cannot
    support is missing. Times without a zone are read on each person's own clock.
    """
    chosen = people(data) if users is None else [users] if isinstance(users, str) else list(users)
    blocks = in_blocks(data, chosen)
    found = thread_map(
        lambda block: measure(read_record(data, block, start, end)), blocks, progress
    )
    measures = dict(zip(chain(*blocks), chain(*found), strict=True))
    columns = {
        each.name: [getattr(measures[user], each.name) for user in chosen]
        for each in fields(Measures)
    }
    anchors = {role: [anchor.place for anchor in columns[role]] for role in ("home", "work")}
    table = pd.DataFrame({"user": chosen} | columns | anchors)
    return table.astype(dict.fromkeys(["user", "home", "work"], "str"))


def people(data: Dataset) -> tuple[str, ...]:
    """Everyone with a fix or a visit, sorted."""
    columns = data.visits["user"], data.fixes["user"]
    if not (users := data.memo.get(people, lambda: tuple(sorted(count_ids(columns).index)))):
        raise InsufficientData("Trajectories need fixes, visits or events; this data has none.")
    return users


def peers(data: Dataset) -> tuple[str, ...]:
    """Whom to compare a person with: everyone or, in a large dataset, a fixed random sample."""
    everyone = people(data)
    affordable = len(everyone) * _MOST_PEER_RECORDS // max(int(data.record_counts.sum()), 1)
    count = min(_MOST_PEERS, max(affordable, 20))
    chosen = np.sort(np.random.default_rng(0).permutation(len(everyone))[:count])
    return tuple(everyone[each] for each in chosen)
