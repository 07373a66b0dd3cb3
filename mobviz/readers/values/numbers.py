"""Cells as numbers and durations. What cannot be read is NaN."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.errors import InputError
from mobviz.readers.values.text import Column, is_text, matches, tidy
from mobviz.tables import Floats

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{point}]\d+)?$"


def to_numbers(column: Column, decimal_mark: str | None = None) -> Floats:
    """With no `decimal_mark`, the column's own values must show whether 1,234 is a thousand."""
    if decimal_mark != "," or not is_text(column):
        with suppress(pa.ArrowException):
            return cast_to_floats(column)
    return _typed(column, decimal_mark)


def cast_to_floats(column: Column) -> Floats:
    """The quick way, which raises unless every cell is empty or a plain number."""
    if is_text(column):
        column = pc.if_else(pc.equal(column, ""), None, column)
        column.slice(0, 100).cast(pa.float64())  # a failing cast still visits every cell
    return np.asarray(column.cast(pa.float64(), safe=False))


def plain_numbers(text: Column) -> Floats:
    return np.array(pc.if_else(matches(text, _NUMBER), text, None).cast(pa.float64()), dtype=float)


def to_duration_seconds(column: Column, unit_s: float, decimal_mark: str | None) -> Floats:
    """Numbers of the unit, or spans such as 0:45:00, `45 min` and `0 days 00:45:00`."""
    if pa.types.is_duration(column.type):
        return column.to_pandas().dt.total_seconds().to_numpy()
    seconds = to_numbers(column, decimal_mark) * unit_s
    unread = np.flatnonzero(np.isnan(seconds))
    text = tidy(column.take(unread))
    if (short := matches(text, r"^\d+:\d\d$")).any():
        raise InputError(
            f"the duration {text[short.argmax()].as_py()!r} could be hours and minutes or minutes "
            "and seconds. Write durations as h:mm:ss or in seconds."
        )
    spans = pd.Series(pc.if_else(matches(text, r"^P?T?\d.*[:A-Za-z]"), text, None), dtype="str")
    seconds[unread] = pd.to_timedelta(spans, errors="coerce").dt.total_seconds()
    return seconds


def _typed(column: Column, decimal_mark: str | None) -> Floats:
    text = tidy(column)
    decimal_mark = (decimal_mark or _decimal_mark(text)) if is_text(column) else "."
    marks = ". '’" if decimal_mark == "," else ", '’"
    is_grouped = matches(text, _GROUPED.format(marks=marks, point=decimal_mark))
    if is_grouped.any():
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, f"[{marks}]", ""), text)
    return plain_numbers(pc.replace_substring(text, ",", "."))


def _decimal_mark(text: Column) -> str:
    has_comma = matches(text, r"^[+-]?[\d. ]*,\d+$")
    is_open = matches(text, r"^[+-]?[1-9]\d{0,2},\d{3}$")
    if (has_comma & ~is_open).any():
        return ","
    if is_open.any() and not matches(text, r"^[+-]?[\d,]*(\.\d+|,\d{3},\d{3})$").any():
        raise InputError(
            f"the comma in {text[is_open.argmax()].as_py()!r} could mark decimals or thousands. "
            "Save the numbers without thousands separators, or with a decimal point."
        )
    return "."
