"""The figures that sum up a person, for one or for many."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from math import nan

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.individual.anchors import Anchor, find_anchors
from mobviz.individual.hours import Hours
from mobviz.individual.predictability import entropy_and_bound
from mobviz.individual.record import Record, Records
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


def measure(record: Record) -> Measures:
    hours, movement = Hours.of(record), record.movement
    hourly = hours.main_places()
    in_turn = record.place[np.diff(record.place, prepend=-1) != 0]
    return Measures(
        *find_anchors(record, hours),
        movement.gyration_m if movement else nan,
        float(np.median(movement.by_day()[1])) if movement else nan,
        len(np.unique(record.place)),
        len(hourly),
        *entropy_and_bound(hourly),
        len(in_turn),
        *entropy_and_bound(in_turn),
    )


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
    records = Records.of(data)
    chosen = people(data) if users is None else [users] if isinstance(users, str) else list(users)

    def row(user: str) -> dict[str, object]:
        found = measure(records.read(user, start, end))
        return {"user": user, **vars(found), "home": found.home.place, "work": found.work.place}

    columns = ["user", *(each.name for each in fields(Measures))]
    table = pd.DataFrame(thread_map(row, chosen, progress), columns=columns)
    return table.astype(dict.fromkeys(["user", "home", "work"], "str"))


def people(data: Dataset) -> tuple[str, ...]:
    """Everyone with a fix or a visit, sorted."""
    if not (users := Records.of(data).users):
        raise InsufficientData("Trajectories need fixes, visits or events; this data has none.")
    return users


def peers(data: Dataset) -> tuple[str, ...]:
    """Whom to compare a person with: everyone or, in a large dataset, a fixed random sample."""
    everyone = people(data)
    affordable = len(everyone) * _MOST_PEER_RECORDS // max(int(data.record_counts.sum()), 1)
    count = min(_MOST_PEERS, max(affordable, 20))
    chosen = np.sort(np.random.default_rng(0).permutation(len(everyone))[:count])
    return tuple(everyone[each] for each in chosen)
