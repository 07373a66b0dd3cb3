"""A period as someone types it, and the timeline from which they can pick one."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from mobviz.core.clock import DAY_S, HOUR_S, WEEK_S, day_number, wall_seconds
from mobviz.core.dataset import Dataset
from mobviz.core.eras import split_into_eras
from mobviz.core.errors import InputError
from mobviz.core.grid import cut_spans
from mobviz.core.tables import Floats
from mobviz.individual.record import read_record

_MOMENT = r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[ T,]+(\d\d?:\d\d(?::\d\d)?))?)?)?"
_PERIOD = re.compile(rf"(?:from )?({_MOMENT})(?: ?(?:to|until|[-–—/,]|\.\.) ?({_MOMENT}))?", re.I)
_BINS_S = (60, 300, 900, HOUR_S, 3 * HOUR_S, 6 * HOUR_S, DAY_S, WEEK_S)
_MOST_BINS = 420
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Period:
    """Local clock readings: from `start` until before `end`."""

    start: datetime
    end: datetime

    @classmethod
    def parse(cls, text: str) -> "Period":
        """A year, month or day, or two moments with "to" between. A last day is included."""
        if not (match := _PERIOD.fullmatch(" ".join(text.split()))):
            raise InputError(
                f"“{text}” is not a period. Write the year first: 2024-04-08 to 2024-04-14, "
                "2024-04-08 07:00 to 2024-04-08 19:00, one day, or a month as 2024-04."
            )
        first, last = match.groups()[:5], match.groups()[5:]
        period = cls(_edges(*first)[0], _edges(*(last if last[0] else first))[1])
        if period.end <= period.start:
            raise InputError(f"The period “{text}” must end after it starts.")
        return period

    @classmethod
    def between(cls, start_s: float, end_s: float) -> "Period":
        return cls(_EPOCH + timedelta(seconds=start_s), _EPOCH + timedelta(seconds=end_s))

    @property
    def seconds(self) -> tuple[float, float]:
        return (self.start - _EPOCH).total_seconds(), (self.end - _EPOCH).total_seconds()

    def __str__(self) -> str:
        if any(edge % DAY_S for edge in self.seconds):
            unit = "seconds" if self.start.second or self.end.second else "minutes"
            return " to ".join(edge.isoformat(" ", unit) for edge in (self.start, self.end))
        first, last = self.start.date(), (self.end - timedelta(days=1)).date()
        return str(first) if first == last else f"{first} to {last}"


def _edges(
    text: str, year: str, month: str | None, day: str | None, clock: str | None
) -> tuple[datetime, datetime]:
    """When the named year, month or day starts and ends. A time of day does both at once."""
    try:
        hour, minute, second = map(int, f"{clock or 0}:0:0".split(":")[:3])
        start = datetime(int(year), int(month or 1), int(day or 1), hour, minute, second)
        length = pd.DateOffset(**{"days" if day else "months" if month else "years": 1})
        return start, start if clock else (start + length).to_pydatetime()
    except (ValueError, OverflowError, NotImplementedError) as error:
        raise InputError(f"There is no {text}. Write year, month, day.") from error


@dataclass(frozen=True, eq=False)
class Timeline:
    """A person's main run of records in equal bins, on their own clock."""

    period: Period
    bin_s: int
    observed: Floats  # the share of each bin
    travelled_m: Floats | None
    other_days: int  # with records, but so far from the rest that the year may be mistyped


def timeline(data: Dataset, user: str) -> Timeline:
    record = read_record(data, [user])
    _, start, end = record.observed
    movement = record.movement
    wall = wall_seconds(movement.trace.seconds, record.zone) if movement else start[:0]
    moments = np.concatenate([cut_spans(start, end, DAY_S)[2], np.maximum(start, end - 1), wall])
    days = np.unique(day_number(moments))
    main = max(split_into_eras(days), key=len)
    moments = moments[(moments >= main[0] * DAY_S) & (moments < (main[-1] + 1) * DAY_S)]
    bin_s = next((each for each in _BINS_S if np.ptp(moments) <= each * _MOST_BINS), WEEK_S)
    edge_s = DAY_S if len(main) > 2 else bin_s
    first = moments.min() // edge_s * edge_s
    count = int(np.ceil(((moments.max() // edge_s + 1) * edge_s - first) / bin_s))

    def binned(slot: np.ndarray, amounts: Floats) -> Floats:
        inside = (slot >= 0) & (slot < count)
        return np.bincount(slot[inside].astype(int), amounts[inside], count).astype(float)

    _, slot, opens, closes = cut_spans(start - first, end - first, bin_s)
    return Timeline(
        Period.between(first, first + count * bin_s),
        bin_s,
        np.minimum(binned(slot, np.maximum(closes - opens, 1)) / bin_s, 1),
        binned((wall[1:] - first) // bin_s, movement.travelled_m) if movement else None,
        len(days) - len(main),
    )
