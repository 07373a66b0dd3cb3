"""Rank pairs by how much one individual's whereabouts tell about the other's."""

from datetime import timedelta
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from mobviz.core.checks import check_dataset
from mobviz.core.clock import Moment
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, changes
from mobviz.pairs.candidates import Candidates, Partners, choose_candidates
from mobviz.pairs.discretization import Discretization, Source, discretize
from mobviz.pairs.mutual_information import Comparison
from mobviz.pairs.sequences import MIN_OVERLAP
from mobviz.pairs.significance import FEWEST_CONTRASTS, benjamini_hochberg, dependence
from mobviz.runtime.parallel import Progress, part_of, thread_map

Measure = Literal["excess_mi", "mi"]

HIGH_SHARE = 0.05

_STEPS_PER_TASK = 2_000_000
_STEPS_PER_DAY = 30  # what a shared day costs beside its steps


def rank_pairs(
    data: Dataset,
    until: Moment | timedelta | None = None,
    *,
    user: str | None = None,
    by: Measure = "excess_mi",
    source: Source | None = None,
    step: timedelta | None = None,
    cell_m: float | None = None,
    partners: Partners = None,
    best_observed: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Pairs, best first, by the mutual information (MI) of their cells or places.

    until: only earlier records count.
    user: only this individual's pairs, with them as user_a.
    source: "cells" of a map, the default for fixes, or "places" visited.
    step, cell_m: a timedelta that divides a day, and metres. By default each record decides.
    partners: "all", or only this many of each individual's likeliest partners. By default all,
        unless that would take over about a minute.
    best_observed: only the pairs among this many of the most often located.

    Returns user_a, user_b; mi and excess_mi, what habit leaves unexplained, in nats; p_value and
    q_value (Benjamini-Hochberg), NaN with too few days; overlap, the time that both were located;
    shifts, the pairs of days compared; shift_days, 7 if weeks were compared too, else 1; and
    high_mi, true for the top 5% and null if only the likeliest partners were ranked.

    Copies, erratic traces and pairs located together at fewer than 48 steps are left out, so the
    table may be empty. By excess MI, pairs with too few days to test come after the others.
    """
    check_dataset(data)
    check_measure(by)
    if user is not None:
        data.check_user(user)
    if until is not None:
        data = data.before(data.instant(until, name="until"))
    symbols = partial(discretize, data, source=source, step=step, cell_m=cell_m)
    users = None if user is None else [user]
    return _rank(choose_candidates(symbols, users, partners, best_observed), by, progress)


def rank_partners(
    data: Dataset, user: str, until_s: float = np.inf, by: Measure = "excess_mi"
) -> pd.DataFrame:
    """`rank_pairs` for one individual's fixes before `until_s`, sharing work between calls."""
    return _rank(choose_candidates(partial(discretize, data, until_s=until_s), [user]), by)


def measure_pairs(
    symbols: Discretization, first: Ints, second: Ints, progress: Progress | None = None
) -> pd.DataFrame:
    """The measures of these pairs, whom user_a and user_b give as positions in `symbols.ids`."""
    steps_s = np.maximum(symbols.steps_s[first], symbols.steps_s[second])
    # In one order, so that a pair has the same numbers from both its sides.
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    found = np.zeros((6, len(first)))

    def measure(rows: Ints) -> None:
        pairs = Comparison(symbols.by_step[steps_s[rows[0]]], lower[rows], upper[rows])
        each = dependence(pairs)
        counts = each.daily.counts, each.weekly.counts
        found[:, rows] = pairs.overlap, pairs.mi, each.excess_mi, each.p_value, *counts

    tasks = []
    for step_s, sequences in symbols.by_step.items():
        begins, ends = sequences.periods.T
        coincide = (begins[lower] <= ends[upper]) & (begins[upper] <= ends[lower])
        rows = np.flatnonzero((steps_s == step_s) & coincide)
        rows = rows[np.argsort(upper[rows], kind="stable")]  # each is then laid out only once
        is_new = changes(upper[rows])
        days, dates = sequences.day_counts, len(sequences.dates)
        cost = _STEPS_PER_DAY * np.minimum(days[lower[rows]], days[upper[rows]]) + dates
        cost += sequences.sizes[lower[rows]] + is_new * days[upper[rows]] * sequences.steps_a_day
        opens = np.flatnonzero(changes(np.cumsum(cost) // _STEPS_PER_TASK))
        tasks += np.split(rows, opens)[1:]
    thread_map(measure, tasks, progress)
    kept = found[0] >= MIN_OVERLAP
    overlap, mi, excess_mi, p_value, daily, weekly = found[:, kept]
    return pd.DataFrame(
        {
            "user_a": first[kept],
            "user_b": second[kept],
            "mi": mi,
            "excess_mi": excess_mi,
            "p_value": p_value,
            "q_value": np.nan,
            "overlap": np.rint(overlap * steps_s[kept] * 1e6).astype("timedelta64[us]"),
            "shifts": (daily + weekly).astype(np.int64),
            "shift_days": np.where(weekly >= FEWEST_CONTRASTS, 7, 1),
        }
    )


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Each pair once, the lower individual first."""
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    count = upper.max(initial=0) + 1
    return np.divmod(np.unique(lower * count + upper), count)


def q_values(p_values: pd.Series, candidates: Candidates) -> Floats:
    """Likeliest partners are picked for looking good, so every pair passed over counts too."""
    among = candidates.possible if candidates.screen else None
    return benjamini_hochberg(p_values.to_numpy(), among)


def order_by(table: pd.DataFrame, by: Measure, is_complete: bool = True) -> pd.DataFrame:
    """Best first, with the top 5% marked unless pairs were passed over."""
    table = table.iloc[np.lexsort(sort_keys(table, by))].reset_index(drop=True)
    if not is_complete:
        return table.assign(high_mi=pd.Series(pd.NA, table.index, "boolean"))
    is_top = np.arange(len(table)) < HIGH_SHARE * table["mi"].count()
    return table.assign(high_mi=is_top & (table[by] > 0))


def sort_keys(table: pd.DataFrame, by: Measure) -> Floats:
    """For `np.lexsort`. The excess of too few days to test is mostly noise, so it comes last."""
    is_untested = pd.isna(table.get("p_value", table[by])) & (by == "excess_mi")
    return np.array([-table["mi"], -table[by], is_untested])


def with_ids(table: pd.DataFrame, ids: pd.Index, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: ids.take(table[name]).array for name in columns})


def check_measure(by: Measure) -> None:
    if by not in ("excess_mi", "mi"):
        raise InputError(f'Pairs are ranked by "excess_mi" or "mi", not {by!r}.')


def _rank(candidates: Candidates, by: Measure, progress: Progress | None = None) -> pd.DataFrame:
    screening = 0.6 if candidates.screen else 0
    pairs = candidates.of(candidates.chosen, part_of(progress, 0, screening))
    if candidates.screen and len(candidates.chosen) > 1:
        pairs = distinct_pairs(*pairs)
    table = measure_pairs(candidates.symbols, *pairs, part_of(progress, screening, 1))
    table["q_value"] = q_values(table["p_value"], candidates)
    table = order_by(table, by, is_complete=not candidates.screen)
    return with_ids(table, candidates.symbols.ids, "user_a", "user_b")
