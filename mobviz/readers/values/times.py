"""Cells as instants, or as clock readings whose zone is not known yet."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mobviz.core.tables import MICROS_PER_SECOND, Floats, Ints
from mobviz.readers.values.dates import BARE, ELAPSED, INSTANT, NO_TIME, offset_minutes, read_dates
from mobviz.readers.values.numbers import to_numbers
from mobviz.readers.values.text import Column, cast_all, is_text, matches, tidy, to_mask

_EARLIEST, _LATEST = np.array(["1800", "2250"], dtype="datetime64[us]").view(np.int64)
_SPREADSHEET_1970 = 25_569  # as a day number
_SPREADSHEET_DAYS = (30_000, 60_000)  # 1982 to 2064
_FIRST_UNIX_TIME = 3e8  # in 1979. Smaller numbers count from the start of a study
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?$"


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
    if _are_compact_dates(sample):
        return _from_text(tidy(pa.array(numbers)), None, None)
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


def _are_compact_dates(sample: Floats) -> bool:
    """20240730 and 202407301136, which as Unix times would fall in the 1970s."""
    return len(sample) > 0 and bool(matches(tidy(pa.array(sample)), _COMPACT_DATE).mean() > 0.9)


def _from_text(text: Column, date_order: str | None, hint: Numbers | None) -> Times:
    """With no `hint`, no cell is read as a number."""
    if hint and (times := _from_clean_text(text, hint)):
        return times
    text = tidy(text)
    micros, offsets, shown_order = read_dates(text, date_order)
    unread = np.flatnonzero(micros == NO_TIME)
    if hint and len(unread):
        rest = text.take(unread)
        numbers = to_numbers(rest, hint.decimal_mark)
        if len(unread) < len(text) / 2:  # a small number among dates is a slip, not 1970
            numbers[numbers < _FIRST_UNIX_TIME] = np.nan
        epochs = _from_numbers(numbers, hint)
        micros[unread], offsets[unread] = epochs.micros, epochs.offsets
    return Times(micros, offsets, date_order=shown_order)


def _from_clean_text(text: Column, hint: Numbers) -> Times | None:
    """Columns of nothing but numbers or ISO 8601, which Arrow reads many times faster."""
    # Microseconds first: older Arrow wraps a year such as 9999 around in nanoseconds.
    stamps = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    for kind in (pa.float64(), *stamps):
        with suppress(pa.ArrowInvalid):
            values = cast_all(text, kind)
            if kind == pa.float64():
                numbers = np.asarray(values)
                if hint.decimal_mark != "." and (numbers[numbers < 1_000] % 1 > 0).any():
                    numbers = to_numbers(text, hint.decimal_mark)  # 1.200 may be twelve hundred
                return _from_numbers(numbers, hint)
            times = _from_stamps(values)
            if times.zone and not to_mask(pc.ends_with(text, "Z")).all():
                return Times(times.micros, offset_minutes(pc.utf8_slice_codeunits(text, -6)))
            return Times(times.micros, times.offsets)
    return None
