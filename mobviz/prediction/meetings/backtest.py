"""Replay the forecast of meetings on past days, beside each pair's past frequency."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import time, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.prediction.meetings.forecast import forecast_meetings
from mobviz.prediction.meetings.model import record_limits
from mobviz.prediction.meetings.windows import DAY, MOST_REPEATS
from mobviz.runtime.parallel import Progress

METHODS = ("probability", "frequency")

_BINS = 10
_RECORDED_SHARE = 0.95  # of a window; if the records stop earlier, its outcome is unknown
_PAIR = ["user_a", "user_b"]


@dataclass(frozen=True, eq=False)
class MeetingScores:
    """What `evaluate_meetings` found.

    forecasts: start, user_a, user_b, probability, frequency, met: each pair in each window.
    missed: how many times a pair met that the forecast had not listed.
    """

    forecasts: pd.DataFrame
    missed: int

    def summary(self) -> pd.DataFrame:
        """For the forecast ("probability") and the baseline ("frequency"): the `brier` score, its
        `ratio` to the baseline's, and the `calibration_error`. Lower is better."""
        rows, bins = self.forecasts, self.reliability()
        brier = pd.Series({name: ((rows[name] - rows["met"]) ** 2).mean() for name in METHODS})
        off = (bins["stated"] - bins["observed"]).abs() * bins["questions"] / len(rows)
        scores = {"brier": brier, "ratio": brier / brier["frequency"]}
        table = pd.DataFrame(scores).assign(calibration_error=off.groupby(bins["model"]).sum())
        return table.rename_axis("model")

    def reliability(self) -> pd.DataFrame:
        """model, bin (a tenth of probability), questions, their mean probability (`stated`) and
        the share of them that met (`observed`)."""
        rows = self.forecasts.melt("met", METHODS, "model", "stated")
        rows["bin"] = np.minimum(rows["stated"] * _BINS, _BINS - 1).astype(int)
        return rows.groupby(["model", "bin"], as_index=False).agg(
            questions=("met", "size"), stated=("stated", "mean"), observed=("met", "mean")
        )


def evaluate_meetings(
    data: Dataset,
    *,
    window: timedelta = DAY,
    at: time | str | None = None,
    days: int | None = None,
    day_ahead: bool = True,
    users: Collection[str] | None = None,
    progress: Progress | None = None,
    **rules: Any,
) -> MeetingScores:
    """Score `forecast_meetings` on past windows, each forecast from the records before it.

    Args:
        data: from `mobviz.load`.
        window: the length of the windows.
        at: the time of day at which they start, such as "14:00". By default they fill the day.
        days: score only this many of the last days. By default, the later half of the record.
        day_ahead: forecast from the midnight before a window, or else from its very start.
        users: only the pairs of these individuals, with anyone.
        rules: what counts as an encounter, as for `find_encounters`.
    """
    if not as_duration(window, "window"):
        raise InputError("The window must last longer than zero.")
    if days is not None and not (isinstance(days, int) and days > 0):
        raise InputError(f"days must be a whole number above zero, not {days!r}.")
    index = require_encounters(data, EncounterRules(**rules))
    encounters, chosen = index.table(users), set(index.people.categories[index.are_among(users)])
    begun, over, windows = encounters["start"], encounters["end"], _windows(data, window, at, days)
    before = lru_cache(maxsize=1)(data.before)
    scored, missed = [], 0
    for done, (midnight, start, end) in enumerate(windows, start=1):
        past = before(midnight if day_ahead else start)
        with suppress(InsufficientData):
            rows = forecast_meetings(
                past, start=start, end=end, users=chosen & set(past.users), **rules
            )
            met = encounters[(begun < end) & ((over > start) | (begun >= start))]
            met = pd.MultiIndex.from_frame(met[_PAIR]).unique()
            came = pd.MultiIndex.from_frame(rows[_PAIR]).isin(met)
            rows = rows[[*_PAIR, *METHODS]].astype(encounters.dtypes[_PAIR])
            scored.append(rows.assign(start=start, met=came))
            missed += len(met) - int(came.sum())
        if progress:
            progress(done / len(windows))
    if not sum(map(len, scored)):
        raise InsufficientData("Scoring needs encounters in such a window on two days or more.")
    forecasts = pd.concat(scored, ignore_index=True)
    return MeetingScores(forecasts[["start", *_PAIR, *METHODS, "met"]], missed)


def _windows(
    data: Dataset, length: timedelta, at: time | str | None, days: int | None
) -> list[tuple[pd.Timestamp, ...]]:
    """The midnight, start and end of each window to score."""
    filling = [length * each for each in range(max(DAY // length, 1))]
    offsets = filling if at is None else [_offset(at)]
    first, last, _ = (each.tz_localize(None) for each in record_limits(data))
    latest = last - _RECORDED_SHARE * length
    midnights = pd.date_range(first.normalize(), latest - offsets[0])
    midnights = midnights[len(midnights) // 2 :][-(days or MOST_REPEATS) :]
    starts = [(day, day + each) for day in midnights for each in offsets if day + each <= latest]
    windows = [tuple(map(data.instant, (day, start, start + length))) for day, start in starts]
    return [each for each in windows if each[1] < each[2]]  # the clocks may skip one


def _offset(at: time | str) -> timedelta:
    try:
        at = at if isinstance(at, time) else time.fromisoformat(at)
    except (TypeError, ValueError):
        raise InputError(f"{at!r} is not a time of day, like '14:00'.") from None
    return timedelta(hours=at.hour, minutes=at.minute, seconds=at.second)
