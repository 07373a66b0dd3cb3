"""The share of their time that two individuals spend together (the simple ratio index)."""

from collections.abc import Collection
from datetime import timedelta

import numpy as np
import pandas as pd

from mobviz.core.checks import check_dataset
from mobviz.core.clock import DAY_S, HOUR_S
from mobviz.core.dataset import Dataset
from mobviz.core.tables import Floats, Ints, Spans, changes, codes, to_seconds
from mobviz.encounters.extraction import EncounterRules
from mobviz.encounters.proximity import DISTANCE_M, compare_by_step, spell_edges
from mobviz.encounters.totals import total_up
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import Progress

_PAIR = ["user_a", "user_b"]
_SILENCE_S = DAY_S  # a sensor that logs nobody for longer is taken to be off


def association(
    data: Dataset,
    *,
    distance_m: float | None = None,
    time_tolerance: timedelta | None = None,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """For each pair that was ever together, that time over the time that both were observed.

    With GPS fixes, together means within `distance_m` (100 by default), as in `find_proximity`.
    With visits, it means in an encounter, and observed means in any visit. With contacts, someone
    is observed from their first to their last, apart from silences of over a day.

    users: only the pairs of these individuals, with anyone.

    Returns user_a, user_b, observed and together (durations) and share, the largest share first.
    """
    check_dataset(data)
    if len(data.fixes) or distance_m is not None:
        within_m = DISTANCE_M if distance_m is None else distance_m
        table = _by_distance(data, within_m, time_tolerance, users, progress)
    else:
        table = _by_encounters(data, users, progress)
    table = table[table["together"] > 0]
    table = table.assign(
        observed=pd.to_timedelta(table["observed"].round(6), "s"),
        together=pd.to_timedelta(table["together"].round(6), "s"),
        share=table["together"] / table["observed"],
    )
    order = ["share", "together", *_PAIR]
    return table.sort_values(order, ascending=[False, False, True, True], ignore_index=True)


def _by_distance(
    data: Dataset,
    distance_m: float,
    time_tolerance: timedelta | None,
    users: Collection[str] | None,
    progress: Progress | None,
) -> pd.DataFrame:
    ids, tables = data.fixes["user"].dtype, []
    for at, runs in compare_by_step(data, distance_m, time_tolerance, users, progress):
        (start, end), count = spell_edges(at, runs), np.int64(len(ids.categories))
        pair, pairs = pd.factorize(at.user[runs.first_a] * count + at.user[runs.first_b])
        together_s = np.bincount(pair, end - start).astype(float)
        tables.append(_table(ids, pairs // count, pairs % count, together_s, at.observed()))
    return pd.concat(tables)


def _by_encounters(
    data: Dataset, users: Collection[str] | None, progress: Progress | None
) -> pd.DataFrame:
    rules = EncounterRules()
    index = rules.index(data)
    ids = index.people
    pairs = total_up(index, users, progress=progress).pairs
    a, b = np.sort([codes(pairs[side]) for side in _PAIR], axis=0).astype(np.int64)
    if rules.source(data) == "listed":  # any contact shows that a sensor was on, filtered or not
        records = data.whole.encounters.melt(["start", "end"], _PAIR, value_name="user")
        whose, start, end = _joined(records[records["user"].isin(ids.categories)], ids, _SILENCE_S)
    else:
        whose, start, end = _joined(rules.visits(data), ids, 0)
    since, until = data.selection.since, data.selection.until
    period = since.timestamp() if since else -np.inf, until.timestamp() if until else np.inf
    spans = whose, start.clip(*period), end.clip(*period)
    return _table(ids, a, b, pairs["hours"].to_numpy() * HOUR_S, spans)


def _joined(records: pd.DataFrame, ids: pd.CategoricalDtype, silence_s: float) -> Spans:
    """Each user's records as spans that are more than this silence apart."""
    whose, start = codes(records["user"].astype(ids)), to_seconds(records["start"])
    order = np.lexsort((start, whose))
    whose, start = whose[order], start[order]
    end = pd.Series(to_seconds(records["end"])[order]).groupby(whose).cummax().to_numpy()
    opens = changes(whose) | (start > np.roll(end, 1) + silence_s)
    return whose[opens], start[opens], end[np.roll(opens, -1)]


def _table(
    ids: pd.CategoricalDtype, a: Ints, b: Ints, together_s: Floats, observed: Spans
) -> pd.DataFrame:
    whose, start, end = observed
    bounds, both_s = np.searchsorted(whose, np.arange(len(ids.categories) + 1)), np.zeros(len(a))
    _add_overlaps(bounds, start, end, a.copy(), b.copy(), both_s)
    user_a, user_b = (pd.Categorical.from_codes(each, dtype=ids) for each in (a, b))
    times = {"observed": both_s, "together": together_s}
    return pd.DataFrame({"user_a": user_a, "user_b": user_b} | times)


@kernel
def _add_overlaps(bounds: Ints, start: Floats, end: Floats, a: Ints, b: Ints, both: Floats) -> None:
    for pair in range(len(a)):
        i, j = bounds[a[pair]], bounds[b[pair]]
        while i < bounds[a[pair] + 1] and j < bounds[b[pair] + 1]:
            both[pair] += max(min(end[i], end[j]) - max(start[i], start[j]), 0.0)
            if end[i] < end[j]:
                i += 1
            else:
                j += 1
