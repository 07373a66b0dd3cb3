"""Dynamics and backtests, by person. A part carries only the fixes that it needs."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from mobviz.batch.job import Job, Request, in_blocks
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InsufficientData
from mobviz.core.tables import as_ids, rows_by_id
from mobviz.population.individual import backtest_person, dynamics_of, plan_person
from mobviz.population.options import StudyOptions
from mobviz.population.results import Tables

_PARTS = 1_000
_MOST_PER_PART = 20


class _ByTrace(Job):
    def __init__(self, request: Request) -> None:
        self._data, self._rows = request.data, rows_by_id(request.data.fixes["user"])
        self._people = [user for user in request.people.tolist() if user in self._rows]
        if not self._people:
            raise InsufficientData("This needs fixes, such as GPS, and there are none.")
        self._options: StudyOptions = request.settings
        self.size = len(self._people)

    def parts(self) -> Iterator[tuple[int, list[str]]]:
        return in_blocks(self._people, min(self.size // _PARTS + 1, _MOST_PER_PART))

    @staticmethod
    def work(shared: None, packed: list[Callable[[], Tables]]) -> Tables:
        found = [study() for study in packed]
        return {name: pd.concat([each[name] for each in found]) for name in found[0]}

    def _fixes_of(self, people: set[str]) -> Dataset:
        data, users = self._data, sorted(people)
        fixes = pd.concat([data.fixes.iloc[self._rows[user]] for user in users], ignore_index=True)
        return Dataset(
            fixes=fixes.assign(user=as_ids(fixes["user"])),
            timezone=data.timezone,
            user_timezones={user: data.zone_of(user) for user in users},
            copies={user: data.copies[user] for user in users if user in data.copies},
            rules=replace(data.rules, source=None),
        )


class Dynamics(_ByTrace):
    tables = ("dynamics", "curves")

    def pack(self, part: list[str]) -> list[Callable[[], Tables]]:
        data = self._fixes_of(set(part))
        return [partial(dynamics_of, data, user, self._options) for user in part]


class Backtests(_ByTrace):
    tables = ("backtests", "scores", "ratios")

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._options = self._options.for_data(self._data)
        self.facts = {"step": self._options.step, "horizon": self._options.horizon}

    def pack(self, part: list[str]) -> list[Callable[[], Tables]]:
        plans = [plan_person(self._data, user, self._options) for user in part]
        data = self._fixes_of({user for plan in plans for user in plan.people})
        return [partial(backtest_person, data, plan) for plan in plans]
