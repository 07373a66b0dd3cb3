"""What the synthetic worlds share: ids, a calendar and the shape of their result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import COLUMNS, Floats, from_seconds, id_type, to_seconds

FIRST_MONDAY = "2024-04-08"
Seed = int | np.random.Generator


@dataclass(frozen=True, eq=False)
class Synthetic:
    """A dataset and its ground truth.

    `ties`: user_a, user_b, kind; in a "follower" tie, user_a leads. Everyone else is independent.
    `visits`: user, place, start, end as they happened, before any sensor saw them.
    """

    data: Dataset
    ties: pd.DataFrame
    visits: pd.DataFrame


def require_at_least(**sizes: tuple[float, int]) -> None:
    for name, (size, least) in sizes.items():
        if size < least:
            raise InputError(f"{name} must be at least {least}, not {size}.")


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)]


def ids_at(names: list[str], positions: np.ndarray) -> pd.Categorical:
    """An id column from positions in a list of names (-1 for none)."""
    return pd.Categorical(names, dtype=id_type(names)).take(positions, allow_fill=True)


@dataclass(frozen=True)
class World:
    """Named individuals on one clock, who are positions in `users` until they get into a table."""

    name: str
    zone: str
    users: list[str]

    def day_starts(self, days: int) -> Floats:
        """Twelve hours before each local noon, so that daytime keeps its clock in summer time."""
        noons = pd.date_range(f"{FIRST_MONDAY} 12:00", periods=days, freq="D")
        return to_seconds(noons.tz_localize(self.zone)) - 12 * HOUR_S

    def ties(self, ties: Iterable[tuple[int, int, str]]) -> pd.DataFrame:
        table = pd.DataFrame(list(ties), columns=["user_a", "user_b", "kind"])
        sides = ("user_a", "user_b")
        return table.assign(**{at: ids_at(self.users, table[at].to_numpy(int)) for at in sides})

    def visits(self, places: list[str], spans: Floats) -> pd.DataFrame:
        """Sorted, from rows of (user, place, start, end), to the second."""
        user, place, start, end = spans[np.lexsort((spans[:, 2], spans[:, 0]))].round().T
        ids = ids_at(self.users, user.astype(int)), ids_at(places, place.astype(int))
        times = from_seconds(start, self.zone), from_seconds(end, self.zone)
        return pd.DataFrame(dict(zip(COLUMNS["visits"], (*ids, *times), strict=True)))

    def fixes(self, traces: list[Floats], plane: LocalPlane, first_s: float = 0) -> pd.DataFrame:
        """From each individual's rows of (seconds since `first_s`, east, north)."""
        rows, whose = np.concatenate(traces), np.repeat(range(len(traces)), [*map(len, traces)])
        lat, lon = np.round(plane.to_degrees(rows[:, 1:]), 5)
        user, time = ids_at(self.users, whose), from_seconds(first_s + rows[:, 0], self.zone)
        return pd.DataFrame({"user": user, "time": time, "lat": lat, "lon": lon})

    def dataset(self, **tables: Any) -> Dataset:
        return Dataset(**tables, timezone=self.zone, name=self.name, synthetic=True)
