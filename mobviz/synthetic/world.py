"""What the synthetic worlds share: ids, a calendar and the shape of their result."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mobviz.core.clock import HOUR_S
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, from_seconds, id_type, to_seconds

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


def day_starts(days: int, zone: str) -> Floats:
    """Twelve hours before each local noon, so that daytime keeps its clock in summer time."""
    noons = pd.date_range(f"{FIRST_MONDAY} 12:00", periods=days, freq="D").tz_localize(zone)
    return to_seconds(noons) - 12 * HOUR_S


def tie_table(users: list[str], ties: Iterable[tuple[int, int, str]]) -> pd.DataFrame:
    table = pd.DataFrame(list(ties), columns=["user_a", "user_b", "kind"])
    pair = {side: ids_at(users, table[side].to_numpy(int)) for side in ("user_a", "user_b")}
    return table.assign(**pair)


def visit_table(users: list[str], places: list[str], spans: Floats, zone: str) -> pd.DataFrame:
    """Sorted visits from rows of (user, place, start, end), to the second."""
    user, place, start, end = spans[np.lexsort((spans[:, 2], spans[:, 0]))].round().T
    return pd.DataFrame(
        {
            "user": ids_at(users, user.astype(int)),
            "place": ids_at(places, place.astype(int)),
            "start": from_seconds(start, zone),
            "end": from_seconds(end, zone),
        }
    )
