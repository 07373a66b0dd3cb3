"""When and where a person's contacts were in company, which `auto` takes as evidence."""

from collections.abc import Sequence

import numpy as np

from mobviz.core.clock import wall_seconds
from mobviz.core.tables import MICROS_PER_SECOND, Floats
from mobviz.encounters.index import EncounterIndex
from mobviz.prediction.records import join_runs

_PEOPLE_KEPT = 4_096


class Company:
    """Other people's spans on one zone's clock, looked up once and kept. Threads may share it."""

    def __init__(self, index: EncounterIndex, zone: str) -> None:
        self._index, self.zone = index, zone
        self._kept: dict[int, Floats] = {}

    def spans_of(self, codes: Sequence[int]) -> list[Floats]:
        """For each person, rows of start, end, wall and the place's code."""
        kept = self._kept
        if missing := [code for code in codes if code not in kept]:
            if len(kept) > _PEOPLE_KEPT:
                kept = self._kept = {code: kept[code] for code in codes if code in kept}
            kept.update(zip(missing, self._look_up(missing), strict=True))
        return [kept[code] for code in codes]

    def _look_up(self, codes: list[int]) -> list[Floats]:
        runs = [self._runs(code) for code in codes]
        start, end, place = map(np.concatenate, zip(*runs, strict=True))
        rows = np.column_stack([start, end, wall_seconds(start, self.zone), place])
        return np.split(rows, np.cumsum([len(each) for each, _, _ in runs[:-1]], dtype=int))

    def _runs(self, code: int) -> tuple[Floats, Floats, np.ndarray]:
        (_, _, place, start, end), _, _ = self._index.sides_of(np.array([code]))
        since, until = start / MICROS_PER_SECOND, end / MICROS_PER_SECOND
        _, first, reach = join_runs(since, until, place.astype(np.int64))
        return since[first], reach, place[first]
