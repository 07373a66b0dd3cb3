"""Local clock readings of instants."""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobviz.core.errors import InputError
from mobviz.core.tables import Floats, Ints, from_seconds, to_seconds

HOUR_S = 3_600
DAY_S = 24 * HOUR_S
WEEK_S = 7 * DAY_S
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
START = pd.Timestamp(0, tz="UTC")  # stands for the unknown start that relative times count from

Moment = date | np.datetime64 | str


def wall_seconds(seconds: ArrayLike, zone: str) -> Floats:
    """What a clock in the zone reads at these instants, as seconds since its own 1970."""
    return to_seconds(from_seconds(seconds, zone).tz_localize(None))


def hour_of_day(wall: Floats) -> Floats:
    return wall % DAY_S / HOUR_S


def day_number(wall: Floats) -> Ints:
    return (wall // DAY_S).astype(np.int64)


def weekday(wall: Floats) -> Ints:
    """Monday is 1, Sunday 7."""
    return (day_number(wall) + 3) % 7 + 1  # 1 January 1970 was a Thursday


def hour_of_week(wall: Floats) -> Ints:
    """From 0, Monday's first hour, to 167."""
    return (wall // HOUR_S + 3 * 24).astype(np.int64) % (7 * 24)


def in_zone(moment: Moment, zone: str, name: str = "") -> pd.Timestamp:
    """The moment in the zone. One without a zone is read on that zone's clock.

    `name` is the argument that gave it, for the error.
    """
    stamp = pd.NaT
    if isinstance(moment, Moment):  # a number would count from 1970
        with suppress(ValueError):
            stamp = pd.Timestamp(moment)
    if pd.isna(stamp):
        given = f"{name}={moment!r}" if name else repr(moment)
        raise InputError(f"{given} is not a date or time. Write it as '2024-04-08'.")
    if stamp.tzinfo is None:
        return stamp.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    return stamp.tz_convert(zone)


def since_start(moment: pd.Timestamp, *, seconds: bool = False) -> str:
    """A relative time in words: 27 h 10 min after the start is "day 2, +03:10"."""
    elapsed = (moment - START).components
    text = f"day {elapsed.days + 1}, +{elapsed.hours:02}:{elapsed.minutes:02}"
    return f"{text}:{elapsed.seconds:02}" if seconds else text


def hours_since_start(times: pd.Series | pd.DatetimeIndex) -> Floats:
    """Relative times as numbers, for a chart's axis."""
    return to_seconds(times) / HOUR_S
