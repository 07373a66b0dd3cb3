"""Encounters added up by pair and by place, without holding them all."""

import numpy as np
import pandas as pd
from numba import njit

from mobviz.core.clock import HOUR_S
from mobviz.core.tables import MICROS_PER_SECOND, Ints
from mobviz.encounters.extraction import EncounterIndex
from mobviz.encounters.overlaps import Columns
from mobviz.runtime.parallel import Progress, thread_map

_BLOCK_ROWS = 250_000
_HOUR_US = HOUR_S * MICROS_PER_SECOND


def total_up(
    index: EncounterIndex, most_pairs: int, progress: Progress | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Everyone's encounters by pair, up to that many of the longest together, and by place."""

    def longest(ties: Ints) -> Ints:
        if len(ties) <= most_pairs:
            return ties
        return ties[np.argpartition(-ties[:, 3], most_pairs)[:most_pairs]]

    def add(people: Ints) -> tuple[Ints, Ints]:
        columns, owner, _ = index.sides_of(people)
        ties, places = _added(index, columns, owner, each_once=True)
        return longest(ties), places

    new_block = np.diff(np.cumsum(index.counts) // _BLOCK_ROWS) > 0
    blocks = np.split(np.arange(len(index.counts)), np.flatnonzero(new_block) + 1)
    ties, places = zip(*thread_map(add, blocks, progress), strict=True)
    return _tables(index, longest(np.concatenate(ties)), np.concatenate(places))


def totals_of(
    index: EncounterIndex, columns: Columns, owner: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same for rows of `sides_of`, with their owner as user_a."""
    return _tables(index, *_added(index, columns, owner, each_once=False))


def _added(
    index: EncounterIndex, columns: Columns, owner: np.ndarray, each_once: bool
) -> tuple[Ints, Ints]:
    """Rows of owner, contact, encounters, microseconds; and of place, encounters, microseconds."""
    a, b, place, start, end = columns
    places = np.zeros((len(index.places.categories), 3), np.int64)
    ids = owner, a + b - owner, place.astype(np.int32)
    ties = _add(ids, end - start, each_once, len(index.counts), places)
    return ties, places[places[:, 1] > 0]


def _tables(index: EncounterIndex, ties: Ints, places: Ints) -> tuple[pd.DataFrame, pd.DataFrame]:
    """user_a, user_b, encounters, hours, longest first; place, encounters, hours, busiest first."""
    a, b, encounters, micros = ties[np.lexsort((ties[:, 1], ties[:, 0], -ties[:, 3]))].T
    pairs = {
        "user_a": pd.Categorical.from_codes(a, dtype=index.people),
        "user_b": pd.Categorical.from_codes(b, dtype=index.people),
        "encounters": encounters,
        "hours": micros / _HOUR_US,
    }
    counts, hours = (np.bincount(places[:, 0], each) for each in (places[:, 1], places[:, 2]))
    busiest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    by_place = {
        "place": index.places.categories[busiest],
        "encounters": counts[busiest].astype(np.int64),
        "hours": hours[busiest] / _HOUR_US,
    }
    return pd.DataFrame(pairs), pd.DataFrame(by_place)


@njit(nogil=True, cache=True)
def _add(
    ids: tuple[np.ndarray, np.ndarray, np.ndarray],
    micros: Ints,
    each_once: bool,
    people: int,
    places: Ints,
) -> Ints:
    """Each owner's rows must be together."""
    owner, contact, place = ids
    ties, latest, count = np.empty((len(owner), 4), np.int64), np.zeros(people, np.int64), 0
    for row in range(len(owner)):
        if each_once and contact[row] < owner[row]:
            continue
        tie = latest[contact[row]] - 1
        if tie < 0 or ties[tie, 0] != owner[row]:
            tie, count = count, count + 1
            latest[contact[row]] = count
            ties[tie, 0], ties[tie, 1], ties[tie, 2], ties[tie, 3] = owner[row], contact[row], 0, 0
        ties[tie, 2] += 1
        ties[tie, 3] += micros[row]
        places[place[row], 0] = place[row]
        places[place[row], 1] += 1
        places[place[row], 2] += micros[row]
    return ties[:count].copy()
