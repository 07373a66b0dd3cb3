"""Cells as instants, or as clock readings whose zone is not known yet.

Day and month are never told apart by a guess.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints, from_micros, to_micros
from mobviz.readers.errors import AmbiguousDates, Question
from mobviz.readers.values import (
    Column,
    cast_all,
    is_text,
    matches,
    plain_numbers,
    tidy,
    to_ids,
    to_mask,
    to_numbers,
)

NO_TIME = np.iinfo(np.int64).min
# In place of an offset: a clock reading with no zone, and an instant that says nothing of one.
BARE, INSTANT = 32_000, 32_001
ELAPSED = 32_002  # and a time counted from the start of a study
DAY_MICROS = 86_400 * MICROS_PER_SECOND
CLOCK_SLACK_MICROS = 60 * MICROS_PER_SECOND  # by which two records of one moment may differ
ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}

_EARLIEST, _LATEST = np.array(["1800", "2250"], dtype="datetime64[us]").view(np.int64)
_SPREADSHEET_1970 = 25_569  # as a day number
_SPREADSHEET_DAYS = (30_000, 60_000)  # 1982 to 2064
_FIRST_UNIX_TIME = 3e8  # in 1979. Smaller numbers count from the start of a study
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?$"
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


@dataclass(frozen=True)
class Times:
    micros: Ints  # since 1970: of UTC, or of the clock where BARE. NO_TIME where unreadable
    offsets: NDArray[np.int16]  # minutes east of UTC as written, BARE, INSTANT or ELAPSED
    zone: str | None = None  # of a zone-aware column
    date_order: str | None = None  # where the values themselves showed it


@dataclass(frozen=True)
class Numbers:
    """What is known of a column's numbers, if it holds any."""

    may_be_days: bool = False  # whole numbers may be a spreadsheet's day numbers
    unit_s: float = 1.0  # if they count from a start
    has_zero: bool = False  # the analyst has given that start
    decimal_mark: str | None = "."


def to_times(column: Column, date_order: str | None, hint: Numbers = Numbers()) -> Times:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        times = _from_stamps(column)
    elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        times = _from_numbers(to_numbers(column), hint)
    else:
        times = _from_text(column if is_text(column) else tidy(column), date_order, hint)
    if times.micros.min(initial=0) < _EARLIEST or times.micros.max(initial=0) > _LATEST:
        is_possible = (times.micros >= _EARLIEST) & (times.micros <= _LATEST)
        return replace(times, micros=np.where(is_possible, times.micros, NO_TIME))
    return times


def utc_offsets(instants: Ints, zone: str) -> Ints:
    """How far the zone's clocks are ahead of UTC, in microseconds."""
    clocks = to_micros(from_micros(instants.ravel(), zone).tz_localize(None))
    return clocks.reshape(instants.shape) - instants


def is_time_of_day(column: Column) -> bool:
    return bool(matches(tidy(column.slice(0, 100)), r"^\d\d?:\d\d").any())


def with_dates(dates: Column, clock: Column) -> Column:
    """Full times, from a column of dates and one of times of day."""
    days = pc.replace_substring_regex(tidy(dates), r"[ T]00:00(:00(\.0+)?)?$", "")
    joined = pc.binary_join_element_wise(days.cast("string"), tidy(clock).cast("string"), " ")
    return pc.if_else(pc.equal(tidy(clock), ""), "", joined)


def _from_stamps(column: Column) -> Times:
    zone = getattr(column.type, "tz", None)
    stamps = column.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    offsets = np.full(len(column), INSTANT if zone else BARE, dtype=np.int16)
    return Times(np.asarray(pc.fill_null(stamps, NO_TIME)), offsets, zone)


def _from_numbers(numbers: Floats, hint: Numbers) -> Times:
    sample = numbers[:: len(numbers) // 100 + 1]
    sample = sample[np.isfinite(sample)]
    offsets = np.full(len(numbers), INSTANT, dtype=np.int16)
    if len(sample) and matches(tidy(pa.array(sample)), _COMPACT_DATE).mean() > 0.9:
        return _from_dates(tidy(pa.array(numbers)), None)  # 20240730 is no Unix time in 1970
    usual_s = np.median(sample[sample != 0]) * hint.unit_s if sample.any() else 0
    are_days = (sample > _SPREADSHEET_DAYS[0]) & (sample < _SPREADSHEET_DAYS[1])
    may_be_days = hint.may_be_days or ((sample % 1).any() and not hint.has_zero)
    if len(sample) and are_days.mean() > 0.7 and may_be_days:
        micros = np.rint((numbers - _SPREADSHEET_1970) * 86_400) * MICROS_PER_SECOND
        offsets[:] = BARE
    elif len(sample) and 0 <= usual_s < _FIRST_UNIX_TIME * (3 if hint.has_zero else 1):
        micros = np.rint(numbers * hint.unit_s * MICROS_PER_SECOND)
        offsets[:] = ELAPSED
    elif np.abs(numbers).max(initial=0) < 1e11:
        return Times(np.rint(numbers * MICROS_PER_SECOND).astype(np.int64), offsets)
    else:  # seconds, milliseconds, microseconds or nanoseconds, told apart by their size
        unit = np.searchsorted([1e11, 1e14, 1e17], np.abs(numbers), side="right")
        micros = np.rint(numbers * np.array([1e6, 1e3, 1, 1e-3])[unit])
    return Times(np.where(np.abs(micros) < _LATEST, micros, NO_TIME).astype(np.int64), offsets)


def _from_text(text: Column, date_order: str | None, hint: Numbers) -> Times:
    if times := _from_clean_text(text, hint):
        return times
    text = tidy(text)
    times = _from_dates(text, date_order)
    if len(unread := np.flatnonzero(times.micros == NO_TIME)):
        numbers = to_numbers(text.take(unread), hint.decimal_mark)
        if len(unread) < len(text) / 2:  # a small number among dates is a slip, not 1970
            numbers[numbers < _FIRST_UNIX_TIME] = np.nan
        epochs = _from_numbers(numbers, hint)
        times.micros[unread], times.offsets[unread] = epochs.micros, epochs.offsets
    return times


def _from_clean_text(text: Column, hint: Numbers) -> Times | None:
    """Columns of nothing but numbers or ISO 8601, which Arrow reads many times faster."""
    # Microseconds first: older Arrow wraps a year such as 9999 around in nanoseconds.
    stamps = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    for kind in (pa.float64(), *stamps):
        with suppress(pa.ArrowInvalid):
            typed = cast_all(text, kind)
            if kind == pa.float64():
                numbers = np.asarray(typed)
                if hint.decimal_mark != "." and (numbers[numbers < 1_000] % 1 > 0).any():
                    numbers = to_numbers(text, hint.decimal_mark)  # 1.200 may be twelve hundred
                return _from_numbers(numbers, hint)
            times = _from_stamps(typed)
            if times.zone and not to_mask(pc.ends_with(text, "Z")).all():
                return Times(times.micros, _offset_minutes(pc.utf8_slice_codeunits(text, -6)))
            return Times(times.micros, times.offsets)
    return None


def _from_dates(text: Column, order: str | None) -> Times:
    """Dates as people write them."""
    lowered = pc.utf8_lower(text)
    if matches(lowered, r"^([a-z]|\d{8})|\d [a-z]{3,5}$").any():
        for pattern, rewritten in _REWRITES:
            lowered = pc.replace_substring_regex(lowered, pattern, rewritten)
    fields = pc.extract_regex(lowered, _DATE_AND_TIME)
    first, mark, second, third, hour, minute, seconds, half, offset = fields.flatten()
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
    is_of_twelve = matches(half, "m") & (hours <= 12)
    hours = np.where(is_of_twelve, hours % 12 + 12 * matches(half, "p"), hours)
    offsets = _offset_minutes(offset)
    minutes_utc = (days * 24 + hours) * 60 + minutes - np.where(offsets < BARE, offsets, 0)
    is_read = np.isfinite(days) & (hours * 60 + minutes <= 24 * 60) & (minutes < 60) & (secs < 61)
    micros = np.where(is_read, minutes_utc, 0).astype(np.int64) * 60 * MICROS_PER_SECOND
    micros += np.rint(secs * MICROS_PER_SECOND).astype(np.int64)
    return Times(np.where(is_read, micros, NO_TIME), offsets, date_order=shown)


def _offset_minutes(endings: Column) -> NDArray[np.int16]:
    """Minutes east of UTC, from the end of each time; INSTANT for Z or UTC, else BARE."""
    written = to_ids(endings)
    sign, hours, minutes = pc.extract_regex(pa.array(written.categories), _OFFSET).flatten()
    size = plain_numbers(hours) * 60 + np.nan_to_num(plain_numbers(minutes))
    offsets = np.where(size < 24 * 60, np.where(matches(sign, "-"), -size, size), INSTANT)
    return np.append(offsets, BARE).astype(np.int16)[written.codes]


def _numbers(digits: Column) -> Floats:
    is_number = pc.and_(pc.greater_equal(digits, "0"), pc.less(digits, ":"))
    return np.array(pc.if_else(is_number, digits, None).cast(pa.float64()), dtype=float)


def _days(year: Floats, month: Floats, day: Floats) -> Floats:
    """Days since 1970, or NaN where there is no such date."""
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    months = np.nan_to_num((year - 1970) * 12 + month - 1).astype(np.int64).view("datetime64[M]")
    first, following = np.array([months, months + 1], dtype="datetime64[D]").view(np.int64)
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
            {ORDERS[order]: {"date_order": order} for order in ("dmy", "mdy")},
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
        {ORDERS[order]: {"date_order": order} for order in fitting},
    )
