"""Cells as text, as ids and as one of a few words."""

import unicodedata
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mobviz.core.tables import Bools
from mobviz.readers.raw import as_text

Column: TypeAlias = pa.Array | pa.ChunkedArray

# What programs write for a value that they do not have.
MISSING = r"|n/?a|#n/a|<na>|na[nt]|null|none|\\n|-+|\?|0000-00-00[ 0:]*"
_PADDING = " \t\r\n\0\u00a0\u200b\u3000\ufeff"
START, STOP, INTERIM = 1, -1, -2


def is_text(column: Column) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def to_text(column: Column) -> Column:
    if is_text(column):
        return column
    if not pa.types.is_floating(column.type):  # a missing value makes whole numbers fractional
        with suppress(pa.ArrowException):
            return column.cast(pa.string())
    return pa.array([as_text(value) for value in column.to_pylist()], pa.string())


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
        return to_ids(column)[0] < 0
    if is_text(column):
        return ~to_mask(pc.not_equal(pc.utf8_trim(column, _PADDING), ""))
    return to_mask(pc.is_null(column, nan_is_null=True))


def is_missing(column: Column) -> Bools:
    """Blank, or a placeholder such as N/A."""
    positions, labels = to_ids(column)
    return np.append(matches(labels, f"(?i)^({MISSING})$"), True)[positions]


def to_ids(column: Column) -> tuple[NDArray[np.int32], pa.Array]:
    """Each row's position among the labels, or -1 if blank, and the labels, which may repeat."""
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
    positions = np.where(
        is_blank(labels) | is_blank(encoded.dictionary), -1, np.arange(len(labels))
    )
    indices = np.asarray(pc.fill_null(encoded.indices.cast(pa.int32()), -1))
    return np.append(positions, -1).astype(np.int32)[indices], pc.fill_null(labels, "")


def says(column: Column, words: str) -> Bools:
    """Which cells are one of the words, given as a pattern, in any letter case."""
    positions, labels = to_ids(column)
    return np.append(matches(labels, rf"(?i)^({words})\.?$"), False)[positions]


def is_true(column: Column) -> Bools:
    return says(column, "true|t|yes|y|1")


def session_status(column: Column) -> NDArray[np.int8]:
    """START, STOP, INTERIM, or 0 for any other record."""
    starts = says(column, "start|attach|(re)?associated?|connect(ed)?|up")
    stops = says(column, "stop|end|detach|disassociated?|disconnect(ed)?|down")
    goes_on = says(column, "interim([-_ ]?update)?|alive")
    return np.select([starts, stops, goes_on], [START, STOP, INTERIM], 0).astype(np.int8)
