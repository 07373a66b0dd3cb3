"""The names of downloads."""

import unicodedata

_LONGEST_BYTES = 150  # file systems allow 255, and a browser may add " (2)"


def file_name(text: str, extension: str) -> str:
    """The words of `text`, in any script, joined by underscores."""
    kept = "".join(
        letter if unicodedata.category(letter)[0] in "LMN" or letter == "-" else " "
        for letter in unicodedata.normalize("NFC", text)
    )
    stem = "_".join(kept.split()).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    return f"{stem.strip('_-') or 'mobviz'}.{extension}"
