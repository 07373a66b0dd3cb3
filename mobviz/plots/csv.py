"""Tables that a spreadsheet will show and never run."""

import re

import pandas as pd

_FORMULA = re.compile(r"(?![+-]?[\d.]+$)(\s*[=+\-@]|[\t\r])")


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with the byte-order mark that Excel needs."""
    return without_formulas(table, "'").to_csv(index=False).encode("utf-8-sig")


def without_formulas(table: pd.DataFrame, mark: str) -> pd.DataFrame:
    """A copy with `mark` before each cell or heading that looks like a formula."""

    def marked(value: object) -> object:
        return mark + value if isinstance(value, str) and _FORMULA.match(value) else value

    inert = table.copy(deep=False)
    for name in table.select_dtypes(["object", "str", "category"]).columns:
        inert[name] = table[name].map(marked, na_action="ignore")
    return inert.rename(columns=marked)
