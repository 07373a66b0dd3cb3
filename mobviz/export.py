"""Tables as CSV that a spreadsheet will show and never run."""

import re

import pandas as pd

_FORMULA = re.compile(r"(?![+-]?[\d.]+$)(\s*[=+\-@]|[\t\r])")


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with the byte-order mark that Excel needs. Formula-like text gets a leading `'`."""
    text_columns = table.select_dtypes(["object", "str", "category"]).columns
    inert = table.copy(deep=False)
    for name in text_columns:
        inert[name] = table[name].map(_inert, na_action="ignore")
    return inert.rename(columns=_inert).to_csv(index=False).encode("utf-8-sig")


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
