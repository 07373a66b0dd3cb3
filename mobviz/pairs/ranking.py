"""Rank pairs by how much one person's whereabouts tell about the other's."""

from datetime import timedelta
from typing import Literal

import numpy as np
import pandas as pd

from mobviz.core.clock import Moment, in_zone
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.information import information
from mobviz.pairs.whereabouts import Source, Whereabouts, in_cells, whereabouts
from mobviz.runtime.parallel import Progress

Measure = Literal["excess_mi", "mi"]

HIGH_SHARE = 0.05
SIGNIFICANT_Q = 0.05
MOST_PEOPLE = 3_000
MOST_COMPARISONS = 4e9  # ticks read over all pairs


def rank_pairs(
    data: Dataset,
    until: Moment | None = None,
    *,
    user: str | None = None,
    by: Measure = "excess_mi",
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Pairs, best first, by the mutual information (in nats) of their cells or places.

    Columns: user_a, user_b, mi; excess_mi, what is left above copies shifted by whole weeks or
    days; p_value and q_value (Benjamini-Hochberg over the table), NaN below five shifts; overlap,
    the time both were located; shifts and shift_days; high_mi, true for the top 5%.

    Only records before `until` count. With `user`, only that person's pairs are ranked, and they
    are user_a. Copies, and pairs located together at fewer than 48 steps, are left out, so the
    table may be empty.
    """
    if not isinstance(data, Dataset):
        raise InputError(f"Expected a Dataset from mobviz.load, not a {type(data).__name__}.")
    if by not in ("excess_mi", "mi"):
        raise InputError(f'Pairs are ranked by "excess_mi" or "mi", not {by!r}.')
    if user is not None and user not in data.users:
        raise InputError(f"There is no user {user!r} in this dataset.")
    if until is not None:
        data = data.before(_as_moment(until, data.timezone))
    where = whereabouts(data, source, step, cell_m)
    if user is not None:
        return order_by(rank_against_all(where, user, progress), by)
    people = comparable(where)
    fitting = len(best_observed(where, MOST_COMPARISONS))
    if fitting < len(people):
        raise InputError(
            f"{len(people):,} people make too many pairs; records this long allow {fitting:,}. "
            "Rank one person's pairs with user=, or choose people with Dataset.select."
        )
    return order_by(rank_among(where, people, progress), by)


def rank_partners(
    data: Dataset, user: str, until_s: float = np.inf, by: Measure = "excess_mi"
) -> pd.DataFrame:
    """`rank_pairs` for one individual's fixes before `until_s`, sharing work between calls."""
    where = data.memo.get((in_cells, until_s), lambda: in_cells(data, until_s=until_s))
    return order_by(rank_against_all(where, user), by)


def rank_among(where: Whereabouts, people: Ints, progress: Progress | None = None) -> pd.DataFrame:
    """The unordered table for every pair of these people."""
    first, second = np.triu_indices(len(people), 1)
    return rank_listed(where, people[first], people[second], progress)


def rank_against_all(
    where: Whereabouts, user: str, progress: Progress | None = None
) -> pd.DataFrame:
    """The unordered table for this person and everyone else."""
    people = comparable(where)
    is_user = np.array([where.users[index] == user for index in people], dtype=bool)
    first, second = np.meshgrid(people[is_user], people[~is_user])
    return rank_listed(where, first.ravel(), second.ravel(), progress)


def comparable(where: Whereabouts) -> Ints:
    """Those located often enough to have a pair."""
    return np.flatnonzero(np.diff(where.bounds) >= MIN_OVERLAP)


def best_observed(where: Whereabouts, comparisons: float) -> Ints:
    """As many people as can be ranked by reading this many ticks, those with the most first."""
    people = comparable(where)
    sizes = np.diff(where.bounds)[people]
    fullest = np.argsort(-sizes, kind="stable")[:MOST_PEOPLE]
    cost = np.cumsum(sizes[fullest]) * np.arange(len(fullest))
    return np.sort(people[fullest[cost <= comparisons]])


def order_by(table: pd.DataFrame, by: Measure) -> pd.DataFrame:
    """Best first, with the top 5% marked."""
    table = table.iloc[np.lexsort((-table["mi"], -table[by]))].reset_index(drop=True)
    is_top = np.arange(len(table)) < HIGH_SHARE * len(table)
    return table.assign(high_mi=is_top & (table[by] > 0))


def benjamini_hochberg(p: Floats, among: int | None = None) -> Floats:
    """The false discovery rate at which each test would pass. NaN is no test.

    Tests picked for looking good from `among` so many are corrected as if the rest had p = 1.
    """
    tested = np.argsort(p)[: np.isfinite(p).sum()]
    rates = np.minimum(p[tested] * (among or len(tested)) / np.arange(1, len(tested) + 1), 1)
    q = np.full(len(p), np.nan)
    q[tested] = np.minimum.accumulate(rates[::-1])[::-1]
    return q


def _as_moment(until: Moment, zone: str) -> pd.Timestamp:
    try:
        moment = pd.NaT if isinstance(until, int | float) else in_zone(until, zone)
    except (TypeError, ValueError):
        moment = pd.NaT
    if pd.isna(moment):
        raise InputError(f"until must be a date or time, not {until!r}.")
    return moment


def rank_listed(
    where: Whereabouts, first: Ints, second: Ints, progress: Progress | None = None
) -> pd.DataFrame:
    """The unordered table for these pairs, given as positions in `where.users`."""
    found = information(where, first, second, progress=progress)
    kept = found.overlap >= MIN_OVERLAP
    users = pd.array(where.users, dtype="str")
    p_value = found.p_value[kept]
    return pd.DataFrame(
        {
            "user_a": users.take(first[kept]),
            "user_b": users.take(second[kept]),
            "mi": found.mi[kept],
            "excess_mi": found.excess_mi[kept],
            "p_value": p_value,
            "q_value": benjamini_hochberg(p_value),
            "overlap": found.overlap[kept].astype(np.int64) * np.timedelta64(where.step),
            "shifts": found.shifts[kept].astype(np.int64),
            "shift_days": found.shift_days[kept].astype(np.int64),
        }
    )
