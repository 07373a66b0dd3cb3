"""The ranking that a page can afford, and the views of it that the page draws."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from mobviz import phrases
from mobviz.dataset import Dataset
from mobviz.errors import InsufficientData
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.ranking import (
    SIGNIFICANT_Q,
    Measure,
    best_observed,
    comparable,
    order_by,
    rank_among,
)
from mobviz.pairs.whereabouts import Source, Whereabouts, whereabouts
from mobviz.parallel import Progress

QUICK_COMPARISONS = 3e8
MOST_IN_MATRIX = 150


@dataclass(frozen=True, eq=False)
class Survey:
    """Every pair of the `ranked` people, who are the best observed of the `eligible`."""

    where: Whereabouts
    eligible: tuple[str, ...]
    ranked: tuple[str, ...]
    table: pd.DataFrame

    @property
    def is_complete(self) -> bool:
        return len(self.ranked) == len(self.eligible)


def survey_pairs(
    data: Dataset,
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
    comparisons: float = QUICK_COMPARISONS,
    progress: Progress | None = None,
) -> Survey:
    where = whereabouts(data, source, step, cell_m)
    if len(where.users) < 2:
        copies = " Copies of another's trace are not counted." if data.copies else ""
        raise InsufficientData(
            "Pairs need two individuals with positions or places, and this data has "
            f"{len(where.users) or 'none'}.{copies}"
        )
    people = best_observed(where, comparisons)
    table = order_by(rank_among(where, people, progress), "excess_mi")
    if table.empty:
        raise InsufficientData(
            f"No two individuals were tracked together for long enough: a pair needs {MIN_OVERLAP} "
            f"steps of {phrases.duration(where.step)} at which both are located."
        )
    eligible, ranked = (tuple(where.users[i] for i in each) for each in (comparable(where), people))
    return Survey(where, eligible, ranked, table)


def count_never_together(survey: Survey) -> int:
    """How many significant pairs are never in one cell or place at once."""
    significant = survey.table[survey.table["q_value"] < SIGNIFICANT_Q]
    located, count = cache(survey.where.located), 0
    for first, second in zip(significant["user_a"], significant["user_b"], strict=True):
        (ticks, labels), (other_ticks, other_labels) = located(first), located(second)
        at = np.minimum(np.searchsorted(other_ticks, ticks), len(other_ticks) - 1)
        count += not np.any((other_ticks[at] == ticks) & (other_labels[at] == labels))
    return count


def partners_of(table: pd.DataFrame, user: str) -> pd.DataFrame:
    """This person's rows, in the table's order, with the other's id as `partner`."""
    rows = table[(table["user_a"] == user) | (table["user_b"] == user)]
    partner = rows["user_b"].where(rows["user_a"] == user, rows["user_a"])
    return rows.assign(partner=partner).reset_index(drop=True)


def clustered_matrix(table: pd.DataFrame, by: Measure) -> pd.DataFrame:
    """The people in the leading pairs, ordered so that those who move together are neighbours."""
    ids = table[["user_a", "user_b"]]
    people = pd.Index(pd.unique(ids.head(MOST_IN_MATRIX**2).to_numpy().ravel())[:MOST_IN_MATRIX])
    a, b = (people.get_indexer(ids[column]) for column in ids)
    shown = (a >= 0) & (b >= 0)
    scores = np.full((len(people), len(people)), np.nan)
    scores[a[shown], b[shown]] = scores[b[shown], a[shown]] = table[by].to_numpy()[shown]
    alike = squareform(np.nan_to_num(scores), checks=False)
    order = leaves_list(linkage(alike.max() - alike, "average"))
    return pd.DataFrame(scores[np.ix_(order, order)], people[order], people[order])
