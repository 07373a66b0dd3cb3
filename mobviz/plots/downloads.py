"""The names of downloads, and tables that a spreadsheet will show and never run."""

import re
import unicodedata

import pandas as pd

_LONGEST_BYTES = 150  # file systems allow 255, and a browser may add " (2)"
_FORMULA = re.compile(r"(?![+-]?[\d.]+$)(\s*[=+\-@]|[\t\r])")


def file_name(text: str, extension: str) -> str:
    """The words of `text`, in any script, joined by underscores."""
    kept = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter == "-" else " "
        for letter in unicodedata.normalize("NFC", text)
    )
    stem = "_".join(kept.split()).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    return f"{stem.strip('_-') or 'mobviz'}.{extension}"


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
