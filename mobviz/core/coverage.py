"""When each person was recorded, and how densely."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, day_number, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.eras import split_into_eras
from mobviz.core.stays import gap_limit_s
from mobviz.core.tables import Floats, Ints, rows_by_id, to_seconds

_MOST_COLUMNS = 366
INTERVAL_EDGES_S = np.logspace(-0.05, 6.05, 62)


@dataclass(frozen=True, eq=False)
class Coverage:
    """`counts[i, j]`: records of `people.user[i]` in the `days_per_column` days from `days[j]`.

    Silences of over a year have no columns. `people` has user, records, days (with a
    record), interval (the median), gaps and longest_gap. `intervals` counts the times between
    records in the bins of INTERVAL_EDGES_S.
    """

    people: pd.DataFrame
    days: pd.DatetimeIndex
    days_per_column: int
    counts: Ints
    intervals: Ints


def record_spans(data: Dataset) -> dict[str, tuple[Floats, Floats]]:
    """When each person's records start, in order, and end; from the first table that has them."""
    met = data.encounters.melt(["start", "end"], ["user_a", "user_b"], value_name="user")
    met = met.astype({"user": "category"}).sort_values(["user", "start"])
    spans: dict[str, tuple[Floats, Floats]] = {}
    for table in (data.fixes, data.events, data.sessions, met):
        if "time" in table:
            starts = ends = to_seconds(table["time"])
        else:
            starts, ends = to_seconds(table["start"]), to_seconds(table["end"])
        for user, rows in rows_by_id(table["user"]).items():
            spans.setdefault(user, (starts[rows], ends[rows]))
    return dict(sorted(spans.items()))


def calendar_span(data: Dataset) -> tuple[date, date]:
    """The first and last local day with a record."""
    first, last = time_span(data)
    return first.date(), last.date()


def time_span(data: Dataset) -> tuple[pd.Timestamp, pd.Timestamp]:
    columns = [data.fixes["time"], data.events["time"]]
    columns += [
        table[end] for table in (data.sessions, data.encounters) for end in ("start", "end")
    ]
    held = [column for column in columns if len(column)]
    return min(each.min() for each in held), max(each.max() for each in held)


def measure_coverage(data: Dataset) -> Coverage:
    spans = record_spans(data)
    times = {user: starts for user, (starts, _) in spans.items()}
    days = _local_days(data, times)
    active = [pd.unique(each) for each in days]
    columns, days_per_column = _day_columns(np.unique(np.concatenate(active)))
    counts = [
        np.bincount(np.searchsorted(columns, each, side="right") - 1, minlength=len(columns))
        for each in days
    ]
    intervals = [np.diff(seconds) for seconds in times.values()]
    usual, gaps, longest = np.array([_sampling(*each) for each in spans.values()]).T
    people = pd.DataFrame(
        {
            "user": list(times),
            "records": [len(each) for each in days],
            "days": [len(each) for each in active],
            "interval": pd.to_timedelta(usual, "s"),
            "gaps": gaps.astype(int),
            "longest_gap": pd.to_timedelta(longest, "s"),
        }
    )
    clipped = np.clip(np.concatenate(intervals), 1, INTERVAL_EDGES_S[-2])
    return Coverage(
        people,
        pd.to_datetime(columns * DAY_S, unit="s"),
        days_per_column,
        np.array(counts),
        np.histogram(clipped, INTERVAL_EDGES_S)[0],
    )


def _local_days(data: Dataset, times: dict[str, Floats]) -> list[Ints]:
    """Converted a zone at a time, which for many short records is far quicker than by person."""
    by_zone = defaultdict(list)
    days: dict[str, Ints] = {}
    for user in times:
        by_zone[data.zone_of(user)].append(user)
    for zone, users in by_zone.items():
        joined = day_number(wall_seconds(np.concatenate([times[user] for user in users]), zone))
        ends = np.cumsum([len(times[user]) for user in users])
        days.update(zip(users, np.split(joined, ends[:-1]), strict=True))
    return [days[user] for user in times]


def _sampling(starts: Floats, ends: Floats) -> tuple[float, int, float]:
    """The median interval, the number of gaps and the longest silence, which no record covers."""
    if len(starts) < 2:
        return np.nan, 0, np.nan
    usual = np.median(np.diff(starts))
    silences_s = starts[1:] - np.maximum.accumulate(ends[:-1])
    gaps = np.count_nonzero(silences_s > gap_limit_s(usual))
    return usual, int(gaps), silences_s.max(initial=0)


def _day_columns(active_days: Ints) -> tuple[Ints, int]:
    eras = split_into_eras(active_days)
    width = -(-sum(era[-1] - era[0] + 1 for era in eras) // _MOST_COLUMNS)
    return np.concatenate([np.arange(era[0], era[-1] + 1, width) for era in eras]), int(width)
