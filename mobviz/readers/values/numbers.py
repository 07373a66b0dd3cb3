"""Cells as numbers and durations. What cannot be read is NaN."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.core.tables import Floats
from mobviz.readers.questions import Question
from mobviz.readers.values.text import Column, cast_all, is_text, matches, tidy

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def to_numbers(column: Column, decimal_mark: str | None = ".") -> Floats:
    """`decimal_mark` settles 1,234 and 1.234 where the column's other values do not."""
    if decimal_mark == "." or not is_text(column):
        with suppress(pa.ArrowException):
            return np.asarray(cast_all(column, pa.float64()))
    text = tidy(column)
    point = _decimal_mark(text, decimal_mark)
    marks = ". '’" if point == "," else ", '’"
    is_grouped = matches(text, rf"^[+-]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{point}]\d+)?$")
    if is_grouped.any():
        text = pc.if_else(is_grouped, pc.replace_substring_regex(text, f"[{marks}]", ""), text)
    return plain_numbers(pc.replace_substring(text, ",", "."))


def plain_numbers(text: Column) -> Floats:
    return np.asarray(pc.if_else(matches(text, _NUMBER), text, None).cast(pa.float64())).copy()


def to_duration_seconds(column: Column, unit_s: float, decimal_mark: str | None) -> Floats:
    """Numbers of the unit, or spans such as 0:45:00, `45 min` and `0 days 00:45:00`."""
    if pa.types.is_duration(column.type):
        return column.to_pandas().dt.total_seconds().to_numpy()
    seconds = to_numbers(column, decimal_mark) * unit_s
    unread = np.flatnonzero(np.isnan(seconds))
    text = tidy(column.take(unread))
    if (short := matches(text, r"^\d+:\d\d$")).any():
        raise Question(
            f"the duration {text[short.argmax()].as_py()!r} could be hours and minutes or minutes "
            "and seconds. Write durations as h:mm:ss or in seconds."
        )
    spans = pd.Series(pc.if_else(matches(text, r"^P?T?\d.*[:A-Za-z]"), text, None), dtype="str")
    seconds[unread] = pd.to_timedelta(spans, errors="coerce").dt.total_seconds()
    return seconds


def _decimal_mark(text: Column, otherwise: str | None) -> str:
    is_open = matches(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
    for point, thousands in (".,", ",."):
        shows_it = rf"^[+-]?[\d '{thousands}]*[{point}]\d+$|\d([{thousands}]\d{{3}}){{2}}$"
        if (matches(text, shows_it) & ~is_open).any():
            return point
    if otherwise or not is_open.any():
        return otherwise or "."
    example = text[is_open.argmax()].as_py()
    mark, other = ".," if "." in example else ",."
    whole, decimal = example.replace(mark, ""), f"{float(example.replace(',', '.')):g}"
    raise Question(
        f"{example!r} could have decimals or thousands. Choose the decimal mark (. or ,).",
        "decimal_mark",
        {f"It is {whole}": {"decimal_mark": other}, f"It is {decimal}": {"decimal_mark": mark}},
    )
