"""Replay the forecast of meetings on past days, beside each pair's past frequency."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from mobviz.core.checks import as_duration
from mobviz.core.dataset import Dataset
from mobviz.core.errors import InputError, InsufficientData
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.prediction.meetings.forecast import forecast_meetings, record_limits
from mobviz.prediction.meetings.windows import DAY, MOST_REPEATS
from mobviz.runtime.parallel import Progress

METHODS = ("probability", "frequency")

_BINS = 10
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
    users: Collection[str] | None = None,
    progress: Progress | None = None,
    **rules: Any,
) -> MeetingScores:
    """Score `forecast_meetings` a day ahead: each day is forecast from the records before it.

    Args:
        data: from `mobviz.load`.
        window: the length of the windows.
        at: the time of day at which they start, such as "14:00". By default they fill the day.
        days: score only this many of the last days. By default, the later half of the record.
        users: only the pairs of these individuals, with anyone.
        rules: what counts as an encounter, as for `find_encounters`.
    """
    if not as_duration(window, "window") or not (
        days is None or (isinstance(days, int) and days > 0)
    ):
        raise InputError("The window's length and the number of days must be above zero.")
    offsets = (
        [window * each for each in range(max(DAY // window, 1))] if at is None else [_offset(at)]
    )
    encounters = require_encounters(data, EncounterRules(**rules)).table(users)
    first, last, _ = (each.tz_localize(None) for each in record_limits(data))
    # A window that the records stop in, or just before, has no known outcome.
    midnights = pd.date_range(first.normalize(), last - offsets[0] - 0.95 * window)
    midnights = midnights[len(midnights) // 2 :][-(days or MOST_REPEATS) :]

    scored, missed = [], 0
    for done, midnight in enumerate(midnights):
        past = data.before(midnight)
        known = (
            None
            if users is None
            else set(past.users) & set([users] if isinstance(users, str) else users)
        )
        for begins in (
            midnight + each for each in offsets if midnight + each + 0.95 * window <= last
        ):
            start, end = data.instant(begins), data.instant(begins + window)
            with suppress(InsufficientData):
                if end <= start:  # an hour that the clocks skip
                    continue
                rows = forecast_meetings(past, start=start, end=end, users=known, **rules)
                begun, over = encounters["start"], encounters["end"]
                met = encounters[(begun < end) & ((over > start) | (begun >= start))]
                met = pd.MultiIndex.from_frame(met[_PAIR]).unique()
                came = pd.MultiIndex.from_frame(rows[_PAIR]).isin(met)
                rows = rows[[*_PAIR, *METHODS]].astype(encounters.dtypes[_PAIR])
                scored.append(rows.assign(start=start, met=came))
                missed += len(met) - int(came.sum())
        if progress:
            progress((done + 1) / len(midnights))
    if not sum(map(len, scored)):
        raise InsufficientData("Scoring needs encounters in such a window on two days or more.")
    forecasts = pd.concat(scored, ignore_index=True)
    return MeetingScores(forecasts[["start", *_PAIR, *METHODS, "met"]], missed)


def _offset(at: time | str) -> timedelta:
    try:
        at = at if isinstance(at, time) else time.fromisoformat(at)
    except (TypeError, ValueError):
        raise InputError(f"{at!r} is not a time of day, like '14:00'.") from None
    return timedelta(hours=at.hour, minutes=at.minute, seconds=at.second)
