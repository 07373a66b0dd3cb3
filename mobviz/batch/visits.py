"""Everyone's visits in few bytes, from which the encounters at any places can be found."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

import numpy as np
import pandas as pd

from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.selection import Selection
from mobviz.core.tables import Bools, Ints, blocks_of_ids, codes, from_micros, to_micros
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.index import Cohort, EncounterIndex, OverlappingVisits
from mobviz.encounters.overlaps import Overlaps
from mobviz.runtime.lazy import cached_property
from mobviz.runtime.memory import release_unused
from mobviz.runtime.parallel import thread_map

MOST_INDEXED = 12_000_000  # visits; their index takes about a gigabyte

_BLOCK_ROWS = 2**18


@dataclass(frozen=True, eq=False)
class Visits:
    """Sorted by user and start. Users and places are positions among the cohort and `places`."""

    user: np.ndarray
    place: np.ndarray
    start: Ints
    end: Ints
    cohort: Cohort
    places: pd.CategoricalDtype
    shortest: timedelta  # of an encounter

    @classmethod
    def of(cls, data: Dataset, rules: EncounterRules) -> "Visits":
        """Those that can make an encounter, derived for a block of people at a time."""
        cohort = Cohort.of(data)

        def derive(part: Callable[[], Dataset]) -> list[np.ndarray]:
            visits = data.selection.touching(rules.visits(part()))
            times = to_micros(visits["start"]), to_micros(visits["end"])
            return [cohort.codes(visits["user"]), codes(visits["place"]), *times]

        source, parts = _in_parts(data)
        blocks, columns = thread_map(derive, parts), []
        while blocks[0]:
            columns.append(np.concatenate([block.pop(0) for block in blocks]))
            release_unused()
        user, place, start, end = columns
        if not len(user):
            raise InsufficientData("Nobody has a visit that is long enough for an encounter.")
        return cls(user, place, start, end, cohort, source["place"].dtype, rules.min_encounter)

    @property
    def people(self) -> pd.CategoricalDtype:
        return self.cohort.people

    @cached_property
    def at_places(self) -> Ints:
        """How many visits each place has."""
        counts = np.zeros(len(self.places.categories), dtype=np.int64)
        np.add.at(counts, self.place, 1)
        return counts

    @property
    def is_vast(self) -> bool:
        return len(self.user) > MOST_INDEXED

    def in_groups(self, users: pd.Index) -> Iterator[pd.Index]:
        """These people in turn, so few at a time that their places make a modest index."""
        first, been = 0, np.zeros(len(self.places.categories), dtype=bool)
        for stop, person in enumerate(self.people.categories.get_indexer(users), start=1):
            been |= self.places_of(np.array([person]))
            if self.at_places[been].sum() > MOST_INDEXED / 2 or stop == len(users):
                yield users[first:stop]
                first, been = stop, np.zeros_like(been)

    def places_of(self, people: Ints) -> Bools:
        """Which places these people have been to."""
        been = np.zeros(len(self.places.categories), dtype=bool)
        edges = np.searchsorted(self.user, np.add.outer(people, [0, 1]).astype(self.user.dtype))
        for first, stop in edges.tolist():
            been[self.place[first:stop]] = True
        return been

    def overlaps_at(self, places: Bools) -> Overlaps:
        rows = np.flatnonzero(places[self.place])
        user, place, start, end = (a[rows] for a in (self.user, self.place, self.start, self.end))
        return Overlaps.of(user, place, start, end, self.shortest)

    def index_around(self, users: pd.Index) -> EncounterIndex:
        """All that a predictor of these people reads: anyone's encounters at their places."""
        if not self.is_vast:
            return self._whole_index
        been = self.places_of(self.people.categories.get_indexer(users))
        return self._index(np.flatnonzero(been[self.place]))

    def index_of_concurrent(self) -> EncounterIndex:
        """The encounters between visits during which their owner is also logged elsewhere."""
        users = pd.Series(pd.Categorical.from_codes(self.user, dtype=self.people, validate=False))
        is_concurrent = np.zeros(len(users), dtype=bool)
        for rows in blocks_of_ids(users, _BLOCK_ROWS):  # all at once would take gigabytes
            user, start = self.user[rows], self.start[rows]
            left = pd.Series(self.end[rows]).groupby(user).cummax().to_numpy()
            overlaps = (start[1:] < left[:-1]) & (user[1:] == user[:-1])
            is_concurrent[rows] = np.append(False, overlaps) | np.append(overlaps, False)
        return self._index(np.flatnonzero(is_concurrent))

    @cached_property
    def _whole_index(self) -> EncounterIndex:
        return self._index(slice(None))

    def _index(self, rows: slice | Ints) -> EncounterIndex:
        columns = {
            "user": pd.Categorical.from_codes(self.user[rows], dtype=self.people, validate=False),
            "place": pd.Categorical.from_codes(self.place[rows], dtype=self.places, validate=False),
            "start": from_micros(self.start[rows], "UTC"),
            "end": from_micros(self.end[rows], "UTC"),
        }
        return OverlappingVisits(pd.DataFrame(columns, copy=False), self.shortest, self.cohort)


def _in_parts(data: Dataset) -> tuple[pd.DataFrame, list[Callable[[], Dataset]]]:
    """The table that holds the ids of the visits, and makers of datasets that have a share each."""
    if data.visit_source == "stays":  # they become places only when everyone's are seen together
        return data.visits, [lambda: data]
    name = "sessions" if data.visit_source == "sessions" else "events"
    table = Selection(data.selection.users).touching(getattr(data.whole, name))
    rules = replace(data.rules, source=data.visit_source)
    blocks = blocks_of_ids(table["user"], _BLOCK_ROWS)
    return table, [
        partial(replace, data, rules=rules, **{name: table.iloc[rows]}) for rows in blocks
    ]
