"""The ranking that a page can afford, and the views of it that the page draws."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from mobviz.core import phrases
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.core.tables import Ints
from mobviz.pairs.counting import MIN_OVERLAP
from mobviz.pairs.ranking import (
    MOST_COMPARISONS,
    SIGNIFICANT_Q,
    Measure,
    benjamini_hochberg,
    best_observed,
    comparable,
    order_by,
    rank_among,
    rank_listed,
)
from mobviz.pairs.screening import Screen
from mobviz.pairs.whereabouts import Source, Whereabouts, whereabouts
from mobviz.runtime.parallel import Progress, part_of

QUICK_COMPARISONS = 3e8  # up to here, everyone is ranked unasked
GLANCE_COMPARISONS = 1e8  # spent on the best observed otherwise
MOST_IN_MATRIX = 100
MOST_TICKS = 45_000_000  # 720 MB
LIKELIEST = 10  # partners for each, where all pairs are too many

_SCREENED_AT_ONCE = 200


@dataclass(frozen=True, eq=False)
class Survey:
    """Pairs of the `ranked` people, who are the best observed of the `eligible`.

    It holds all their pairs or, if `is_screened`, each one's likeliest partners.
    """

    where: Whereabouts
    eligible: tuple[str, ...]
    ranked: tuple[str, ...]
    table: pd.DataFrame
    is_screened: bool

    @property
    def is_complete(self) -> bool:
        return len(self.ranked) == len(self.eligible) and not self.is_screened


def survey_pairs(
    data: Dataset,
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
    everyone: bool = False,
    progress: Progress | None = None,
) -> Survey:
    is_by_places = source == "places" or not len(data.fixes)
    if step is not None and is_by_places and data.visit_source != "events":
        _refuse_too_fine(whereabouts(data, source), step)
    where = whereabouts(data, source, step, cell_m)
    if len(where.users) < 2:
        copies = " Copies of another's trace are not counted." if data.copies else ""
        raise InsufficientData(
            "Pairs need two individuals with positions or places, and this data has "
            f"{len(where.users) or 'none'}.{copies}"
        )
    eligible = comparable(where)
    people = best_observed(where, MOST_COMPARISONS if everyone else QUICK_COMPARISONS)
    is_screened = everyone and len(people) < len(eligible)
    if is_screened:
        people, table = eligible, _rank_likeliest(where, eligible, progress)
    else:
        if len(people) < len(eligible):
            people = best_observed(where, GLANCE_COMPARISONS)
        table = rank_among(where, people, progress)
    if table.empty:
        raise InsufficientData(
            f"No two individuals were tracked together for long enough: a pair needs {MIN_OVERLAP} "
            f"steps of {phrases.duration(where.step)} at which both are located."
        )
    everybody, ranked = (tuple(where.ids[each].tolist()) for each in (eligible, people))
    return Survey(where, everybody, ranked, order_by(table, "excess_mi"), is_screened)


def _refuse_too_fine(usual: Whereabouts, step: timedelta) -> None:
    """A visit fills every step that it lasts. A fix or call fills two at most."""
    ticks = len(usual.ticks) * (usual.step / step)
    if step < usual.step and ticks > MOST_TICKS:
        raise InputError(
            f"Steps of {phrases.duration(step)} would take about {ticks:,.0f} positions, past the "
            f"limit of {MOST_TICKS:,}. Choose a longer step, or filter the data."
        )


def _rank_likeliest(where: Whereabouts, people: Ints, progress: Progress | None) -> pd.DataFrame:
    screen, picked, picking = Screen.of(where), [], part_of(progress, 0, 0.6)
    for first in range(0, len(people), _SCREENED_AT_ONCE):
        picked.append(screen.partners(people[first : first + _SCREENED_AT_ONCE], LIKELIEST))
        if picking:
            picking(first / len(people))
    pairs = np.unique(np.sort(np.concatenate(picked, axis=1), axis=0), axis=1)
    table = rank_listed(where, pairs[0], pairs[1], part_of(progress, 0.6, 1))
    possible = len(people) * (len(people) - 1) // 2
    return table.assign(q_value=benjamini_hochberg(table["p_value"].to_numpy(), possible))


def count_never_together(survey: Survey) -> int:
    """How many significant pairs are never in one cell or place at once."""
    significant, where = survey.table[survey.table["q_value"] < SIGNIFICANT_Q], survey.where
    if survey.is_screened:  # they were picked for being together
        return 0
    located, count = cache(where.located), 0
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
