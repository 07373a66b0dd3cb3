"""Encounters added up by pair, individual and place, without holding them all."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.clock import HOUR_S
from mobviz.core.tables import MICROS_PER_SECOND, Ints
from mobviz.encounters.index import EncounterIndex
from mobviz.encounters.overlaps import Columns, take
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress, thread_map

HOUR_US = HOUR_S * MICROS_PER_SECOND
NEVER = np.iinfo(np.int64).min

_BLOCK_ROWS = 250_000


@dataclass(frozen=True, eq=False)
class Totals:
    """A pair that is logged at two places at once is together only once.

    The hours of an individual or a place are contact-hours: an hour with three others is three.
    """

    pairs: pd.DataFrame  # user_a, user_b, encounters, hours; the longest together first
    individuals: pd.DataFrame  # user, contacts, encounters, hours; also those who met nobody
    places: pd.DataFrame  # place, encounters, hours; the busiest first


def total_up(
    index: EncounterIndex,
    users: Collection[str] | None = None,
    contacts: Collection[str] | None = None,
    *,
    most_pairs: int | None = None,
    progress: Progress | None = None,
) -> Totals:
    """The totals of everyone's encounters, or of those that `users` had with `contacts`.

    One of `users` is user_a of each pair. Only the `most_pairs` longest together are listed.
    """
    people, places = len(index.counts), len(index.places.categories)
    is_user, is_contact = index.are_among(users), index.are_among(contacts)

    def is_first_side(owner: np.ndarray, contact: np.ndarray) -> np.ndarray:
        return (owner < contact) | ~(is_user[contact] & is_contact[owner])

    by_owner = np.zeros((3, people), np.int64)  # contacts, encounters and microseconds

    def add(block: Ints) -> tuple[Ints, Ints]:
        columns, owner, _ = index.sides_of(block)
        contact = columns[0] + columns[1] - owner
        if contacts is not None:
            kept = is_contact[contact]
            columns, owner, contact = take(columns, kept), owner[kept], contact[kept]
        _, _, place, start, end = columns
        ties = tally(owner, contact, time_together(columns, owner, people), people)
        np.add.at(by_owner[0], ties[:, 0], 1)
        for column in (1, 2):
            np.add.at(by_owner[column], ties[:, 0], ties[:, column + 1])
        once = is_first_side(owner, contact)
        at_places = tally(np.zeros(once.sum()), place[once], (end - start)[once], places)
        return _longest(ties[is_first_side(ties[:, 0], ties[:, 1])], most_pairs), at_places

    parts = thread_map(add, in_blocks(index, np.flatnonzero(is_user)), progress)
    ties, at_places = map(np.concatenate, zip(*parts, strict=True))
    ties = _longest(ties, most_pairs)
    a, b, *together = ties[np.lexsort((ties[:, 1], ties[:, 0], -ties[:, 3]))].T
    met, *own = by_owner[:, is_user]
    there = np.array([np.bincount(at_places[:, 1], at_places[:, column]) for column in (2, 3)])
    busiest = np.argsort(-there[0], kind="stable")[: np.count_nonzero(there[0])]
    by_place = _table(*there[:, busiest], place=index.place_ids(busiest))
    return Totals(
        _table(*together, user_a=index.people_ids(a), user_b=index.people_ids(b)),
        _table(*own, user=index.people.categories[is_user], contacts=met),
        by_place.dropna(ignore_index=True).astype({"place": "str"}),
    )


def in_blocks(index: EncounterIndex, people: Ints) -> list[Ints]:
    """These individuals in runs whose encounters are few enough to hold at once."""
    opens = np.diff(np.cumsum(index.counts[people]) // _BLOCK_ROWS) > 0
    return np.split(people, np.flatnonzero(opens) + 1)


def tally(group: np.ndarray, key: np.ndarray, micros: Ints, keys: int) -> Ints:
    """(n, 4) rows of group, key, count and microseconds. Each group's rows must be together."""
    sums, latest = np.empty((len(group), 4), np.int64), np.full(keys, -1)
    return sums[: _tally(group.astype(np.int32), key.astype(np.int32), micros, latest, sums)].copy()


def last_parting(columns: Columns, owner: np.ndarray, people: int) -> Ints:
    """For each row of `sides_of`, the latest end of that pair's earlier encounters, or NEVER."""
    a, b, _, _, end = columns
    pair, parted = (owner.astype(np.int32), (a + b - owner).astype(np.int32)), np.empty_like(end)
    _last_parting(*pair, end, *np.full((2, people), -1), parted)
    return parted


def time_together(columns: Columns, owner: np.ndarray, people: int) -> Ints:
    """The microseconds that each row of `sides_of` adds to the pair's earlier encounters."""
    _, _, _, start, end = columns
    return np.maximum(end - np.maximum(start, last_parting(columns, owner, people)), 0)


def _longest(ties: Ints, most: int | None) -> Ints:
    if most is None or len(ties) <= most:
        return ties
    return ties[np.argpartition(-ties[:, 3], most)[:most]]


def _table(encounters: Ints, micros: Ints, **leading: ArrayLike) -> pd.DataFrame:
    sums = {"encounters": encounters.astype(np.int64), "hours": micros / HOUR_US}
    return pd.DataFrame(leading | sums)


@kernel
def _tally(group: Ints, key: Ints, micros: Ints, latest: Ints, sums: Ints) -> int:
    count = 0
    for row in range(len(group)):
        at = latest[key[row]]
        if at < 0 or sums[at, 0] != group[row]:
            latest[key[row]], at, count = count, count, count + 1
            sums[at, 0], sums[at, 1], sums[at, 2], sums[at, 3] = group[row], key[row], 0, 0
        sums[at, 2] += 1
        sums[at, 3] += micros[row]
    return count


@kernel
def _last_parting(
    owner: Ints, contact: Ints, end: Ints, reach: Ints, whose: Ints, parted: Ints
) -> None:
    for row in range(len(end)):
        other = contact[row]
        parted[row] = reach[other] if whose[other] == owner[row] else NEVER
        reach[other], whose[other] = max(parted[row], end[row]), owner[row]
