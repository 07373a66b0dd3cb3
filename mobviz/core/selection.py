"""A choice of individuals and of a period, and the rows of a table that it keeps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.tables import codes


@dataclass(frozen=True)
class Selection:
    """These users, from `since` until before `until`. None sets no limit."""

    users: frozenset[str] | None = None
    since: pd.Timestamp | None = None
    until: pd.Timestamp | None = None

    def __and__(self, other: "Selection") -> "Selection":
        chosen = [each.users for each in (self, other) if each.users is not None]
        return Selection(
            frozenset.intersection(*chosen) if chosen else None,
            max(filter(None, (self.since, other.since)), default=None),
            min(filter(None, (self.until, other.until)), default=None),
        )

    def narrow(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows that `touching` keeps, with spans cut at the period's limits."""
        table = self.touching(table)
        if "start" not in table or table.empty or self == Selection(self.users):
            return table
        return table.assign(
            start=table["start"].clip(lower=self.since), end=table["end"].clip(upper=self.until)
        )

    def touching(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of these users that touch the period."""
        if self == Selection():
            return table
        keep = np.ones(len(table), dtype=bool)
        if self.users is not None:
            for name in table.columns.intersection(["user", "user_a", "user_b"]):
                keep &= table[name].cat.categories.isin(self.users)[codes(table[name])]
        if "time" in table:
            keep &= self._touches(table["time"], table["time"])
        elif "start" in table:
            keep &= self._touches(table["start"], table["end"])
        return table[keep].reset_index(drop=True)

    def _touches(self, start: pd.Series, end: pd.Series) -> np.ndarray | bool:
        if self.since is not None and self.until is not None and self.until <= self.since:
            return False
        after = True if self.since is None else (start >= self.since) | (end > self.since)
        before = True if self.until is None else start < self.until
        return np.asarray(after & before)
