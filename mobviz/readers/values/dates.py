"""Dates as people write them. Day and month are never told apart by a guess."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints
from mobviz.readers.questions import Answers, Question
from mobviz.readers.values.numbers import plain_numbers
from mobviz.readers.values.text import Column, matches, to_ids

NO_TIME = np.iinfo(np.int64).min
# In place of an offset: a clock reading with no zone, and an instant that says nothing of one.
BARE, INSTANT = 32_000, 32_001
ELAPSED = 32_002  # and a time counted from the start of a study
DAY_MICROS = 86_400 * MICROS_PER_SECOND
CLOCK_SLACK_MICROS = 60 * MICROS_PER_SECOND  # by which two records of one moment may differ

ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}

_MONTHS = pa.array("jan feb mar apr may jun jul aug sep oct nov dec".split())  # noqa: SIM905
_REWRITES = (
    (r"(:\d\d\S* ?[+-]\d\d:?\d\d) [a-z]{3,5}$", r"\1"),  # the zone's name after its offset
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"^([a-z]{3} +\d+) (\d+:[\d:]+(?: [a-z+-]\S+)?) (\d{4})$", r"\1 \3 \2"),
    (r"^([a-z]{3,9})\.? +(\d\d?)(?:st|nd|rd|th)?,? ", r"\2 \1 "),
    (
        r"^((?:19|20)\d\d)([01]\d)([0-3]\d)t?(\d\d)(\d\d)(\d\d)?(z|[+-][\d:]+)?$",
        r"\1-\2-\3 \4:\5:\6\7",
    ),
    (r"^((?:19|20)\d\d)([01]\d)([0-3]\d)( |$)", r"\1-\2-\3\4"),
)
_DATE_AND_TIME = (
    r"^(?P<first>\d{1,4})(?P<mark>[-/. ]) ?(?P<second>\d\d?|[a-z]{3,9})[-/., ]+(?P<third>\d{1,4})"
    r"(?:(?:t|,? +|_)(?P<hour>\d\d?)[:.](?P<minute>\d\d)[:.]?(?P<seconds>\d\d(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<offset>(?:z|utc|gmt)?(?:[+-]\d\d?:?(?:\d\d)?)?))?$"
)
_OFFSET = r"(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?$"


class AmbiguousDates(Question):
    """The user must say whether the day or the month comes first."""


def read_dates(text: Column, order: str | None) -> tuple[Ints, NDArray[np.int16], str | None]:
    """Microseconds, offsets, and the order of day and month if the values showed it."""
    lowered = pc.utf8_lower(text)
    if matches(lowered, r"^([a-z]|\d{8})|\d [a-z]{3,5}$").any():
        for pattern, rewritten in _REWRITES:
            lowered = pc.replace_substring_regex(lowered, pattern, rewritten)
    first, mark, second, third, hour, minute, seconds, half, offset = pc.extract_regex(
        lowered, _DATE_AND_TIME
    ).flatten()
    named_month = np.asarray(pc.index_in(pc.utf8_slice_codeunits(second, 0, 3), _MONTHS), float) + 1
    a, b, c = _numbers(first), np.fmax(_numbers(second), named_month), _numbers(third)
    readings = {"dmy": _days(c, b, a), "mdy": _days(c, a, b), "ymd": _days(a, b, c)}
    days = np.where(a > 99, readings["ymd"], readings["dmy"])
    is_open = (a <= 99) & np.isnan(named_month)
    shown = None
    if is_open.any():
        if order is None:
            options = {name: each[is_open] for name, each in readings.items()}
            if (c[is_open] > 99).any() or not matches(mark, "-")[is_open].all():
                del options["ymd"]
            order, shown = _only_order(options, text.filter(is_open))
        days[is_open] = readings[order][is_open]

    hours, minutes = np.nan_to_num(_numbers(hour)), np.nan_to_num(_numbers(minute))
    secs = np.nan_to_num(_numbers(pc.replace_substring(seconds, ",", ".")))
    hours = np.where(
        matches(half, "m") & (hours <= 12), hours % 12 + 12 * matches(half, "p"), hours
    )
    offsets = offset_minutes(offset)
    minutes_utc = (days * 24 + hours) * 60 + minutes - np.where(offsets < BARE, offsets, 0)
    is_read = np.isfinite(days) & (hours * 60 + minutes <= 24 * 60) & (minutes < 60) & (secs < 61)
    micros = np.where(is_read, minutes_utc, 0).astype(np.int64) * 60 * MICROS_PER_SECOND
    micros += np.rint(secs * MICROS_PER_SECOND).astype(np.int64)
    return np.where(is_read, micros, NO_TIME), offsets, shown


def offset_minutes(endings: Column) -> NDArray[np.int16]:
    """Minutes east of UTC, from the end of each time; INSTANT for Z or UTC, else BARE."""
    positions, labels = to_ids(endings)
    sign, hours, minutes = pc.extract_regex(labels, _OFFSET).flatten()
    size = plain_numbers(hours) * 60 + np.nan_to_num(plain_numbers(minutes))
    offsets = np.where(size < 24 * 60, np.where(matches(sign, "-"), -size, size), INSTANT)
    return np.append(offsets, BARE).astype(np.int16)[positions]


def _numbers(digits: Column) -> Floats:
    is_number = pc.and_(pc.greater_equal(digits, "0"), pc.less(digits, ":"))
    return np.array(pc.if_else(is_number, digits, None).cast(pa.float64()), dtype=float)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN where there is no such date."""
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).view("datetime64[M]")
    first, following = (
        each.astype("datetime64[D]").view(np.int64) for each in (months, months + 1)
    )
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first) & (year > 0)
    return np.where(exists, first + day - 1, np.nan)


def _only_order(readings: dict[str, Floats], text: Column) -> tuple[str, str | None]:
    """The order to use, and the same again if the dates prove it."""
    is_date = np.isfinite(list(readings.values())).any(axis=0)
    fitting = [order for order, days in readings.items() if np.isfinite(days[is_date]).all()]
    if len(fitting) == 1:
        return fitting[0], fitting[0]
    if not fitting:
        misfits = (text[(is_date & np.isnan(readings[each])).argmax()] for each in ("mdy", "dmy"))
        raise Question(
            "the dates mix day first and month first ({} and {}). ".format(*misfits)
            + "Choose the date order (dmy or mdy).",
            "date_order",
            _answers(["dmy", "mdy"]),
        )
    differs = is_date & (np.ptp([readings[order] for order in fitting], axis=0) > 0)
    if not differs.any():
        return fitting[0], None
    # Dots go with the day first, unless the other order would put the dates closer together.
    spans = [np.ptp(readings[order][is_date]) for order in fitting]
    if matches(text, r"^\d+\. ?\d+\.")[differs].all() and spans[0] == min(spans):
        return fitting[0], None
    raise AmbiguousDates(
        f"dates such as {text[differs.argmax()].as_py()!r} are ambiguous: the day or the month "
        f"could come first. Choose the date order ({' or '.join(fitting)}).",
        "date_order",
        _answers(fitting),
    )


def _answers(orders: list[str]) -> Answers:
    return {ORDERS[order]: {"date_order": order} for order in orders}
