"""Cells as text, ids, known words, numbers and durations; `times` and `positions` build on them.

A number that cannot be read is NaN.
"""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mobviz.core.tables import Bools, Floats
from mobviz.readers.errors import Question

Column: TypeAlias = pa.Array | pa.ChunkedArray

START, STOP, INTERIM = 1, -1, -2

# What programs write for a value that they do not have.
_MISSING = r"(?i)^(n/?a|#n/a|<na>|na[nt]|null|none|\\n|-+|\?|0000-00-00[ 0:]*)$"
_PADDING = " \t\r\n\0\u00a0\u200b\u3000\ufeff"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def as_text(value: Any) -> str | None:
    """A cell as it would be typed: 6.0 is "6"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # JSON can spell half a character, which Arrow would refuse.
    return None if value is None else str(value).encode(errors="replace").decode()


def text_column(values: Iterable[Any]) -> pa.Array:
    return pa.array([as_text(each) for each in values], pa.string())


def is_text(column: Column) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def to_text(column: Column) -> Column:
    if is_text(column):
        return column
    if pa.types.is_floating(column.type):  # a missing value makes whole numbers fractional
        distinct = pc.unique(column)
        return text_column(distinct.to_pylist()).take(pc.index_in(column, distinct))
    if getattr(column.type, "tz", None):  # as UTC, since Arrow may know no zones on Windows
        clock = column.cast(pa.timestamp(column.type.unit)).cast(pa.string())
        return pc.binary_join_element_wise(clock, "Z", "")
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        return text_column(column.to_pylist())


def tidy(column: Column) -> Column:
    """Text as a parser wants it: trimmed, with plain digits and minus signs."""
    text = pc.fill_null(to_text(column), "")
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–‐]", "-")
    return pc.utf8_trim(text, _PADDING + "'")


def cast_all(column: Column, kind: pa.DataType) -> Column:
    """The quick way, which raises unless every cell is empty or plainly of that type."""
    if is_text(column):
        if pc.any(is_empty := pc.equal(column, "")).as_py():
            column = pc.if_else(is_empty, None, column)
        column.slice(0, 100).cast(kind)  # a failing cast still visits every cell
    return column.cast(kind, safe=False)


def to_mask(flags: Column) -> Bools:
    return np.asarray(pc.fill_null(flags, False), dtype=bool)


def matches(text: Column, pattern: str) -> Bools:
    return to_mask(pc.match_substring_regex(text, pattern))


def is_blank(column: Column) -> Bools:
    if pa.types.is_dictionary(column.type):
        return to_ids(column).isna()
    if is_text(column):
        return ~to_mask(pc.not_equal(pc.utf8_trim(column, _PADDING), ""))
    return to_mask(pc.is_null(column, nan_is_null=True))


def is_missing(column: Column | pd.Categorical) -> Bools:
    """Blank, or a placeholder such as N/A."""
    labels, rows = _encoded(column)
    return ~to_mask(pc.invert(pc.match_substring_regex(labels, _MISSING)).take(rows))


def says(column: Column | pd.Categorical, words: str) -> Bools:
    """Which cells are one of the words, given as a pattern, in any letter case."""
    labels, rows = _encoded(column)
    return to_mask(pc.match_substring_regex(labels, rf"(?i)^({words})\.?$").take(rows))


def is_true(column: Column) -> Bools:
    return says(column, "true|t|yes|y|1")


def session_status(column: Column) -> NDArray[np.int8]:
    """START, STOP, INTERIM, or 0 for any other record."""
    starts = says(column, "start|attach|(re)?associated?|connect(ed)?|up")
    stops = says(column, "stop|end|detach|disassociated?|disconnect(ed)?|down")
    goes_on = says(column, "interim([-_ ]?update)?|alive")
    return np.select([starts, stops, goes_on], [START, STOP, INTERIM], 0).astype(np.int8)


def to_ids(column: Column) -> pd.Categorical:
    """Ids as typed, sorted. A blank cell has none."""
    labels, rows = _encoded(column)
    ids = pc.unique(labels).drop_null().sort()
    codes = pc.fill_null(pc.index_in(labels, ids).take(rows), -1)
    return pd.Categorical.from_codes(np.array(codes), pd.Index(ids, dtype="str"), validate=False)


def count_distinct(cells: pa.Table, names: Iterable[str]) -> int:
    """How many rows differ in these columns."""
    texts = pa.table({name: to_text(cells[name]) for name in names})
    return len(texts.group_by(texts.column_names, use_threads=False).aggregate([]))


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


def _encoded(column: Column | pd.Categorical) -> tuple[pa.Array, pa.Array]:
    """The labels, which are null if blank and may repeat, and each row's position among them."""
    column = pa.array(column) if isinstance(column, pd.Categorical) else column
    is_simple = not (pa.types.is_nested(column.type) or pa.types.is_null(column.type))
    encoded = pc.dictionary_encode(column if is_simple else to_text(column))
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    labels = pc.utf8_trim(to_text(encoded.dictionary).cast(pa.string()), _PADDING)
    if not pc.all(pc.string_is_ascii(labels)).as_py():  # older pyarrow does not compose letters
        composed = [each and unicodedata.normalize("NFC", each) for each in labels.to_pylist()]
        labels = pa.array(composed, pa.string())
    # A download guards formulas with an apostrophe, which is no part of the id.
    labels = pc.replace_substring_regex(labels, "^'([=+@-])", r"\1")
    if matches(labels, r"^(-?\d+\.0)?$").all():  # whole numbers, saved beside a missing one
        labels = pc.replace_substring(labels, ".0", "")
    is_empty = is_blank(labels) | is_blank(encoded.dictionary)
    return pc.if_else(is_empty, None, labels), encoded.indices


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
