"""Find the column that tells people apart when its name does not say so."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobviz.readers.values.text import is_blank, matches, to_text
from mobviz.readers.vocabulary import normalise

_MOST_PEOPLE_SEEN_ONCE = 20
_SAMPLE_ROWS = 100_000


def vaguely_named(cells: pa.Table, names: list[str], kind: str) -> str | None:
    """A column such as "id", unless it only numbers the rows."""
    # Beside places, a name is as likely to be the place's.
    vague = ("id", "tag", "who", "trajectory", *(["name"] if kind == "fixes" else []))
    for word, name in ((word, name) for word in vague for name in names if normalise(name) == word):
        ids = to_text(cells[name])
        if not len(ids) or is_blank(ids).mean() > 0.5:
            continue
        is_short = word == "id" and len(ids) <= _MOST_PEOPLE_SEEN_ONCE
        if len(pc.unique(ids)) <= len(ids) / 2 or (is_short and not _counts_rows(ids.to_pylist())):
            return name
    return None


def explaining_shared_times(cells: pa.Table, names: list[str], times: list[str]) -> str | None:
    """Fixes that share their times, but not some other column, are several people's."""
    sample = cells.slice(0, _SAMPLE_ROWS)

    def count_distinct(*columns: str) -> int:
        texts = pa.table({each: to_text(sample[each]) for each in columns})
        return len(texts.group_by(columns, use_threads=False).aggregate([]))

    if not names or (instants := count_distinct(*times)) >= 0.8 * len(sample):
        return None
    for name in names:
        is_measure = matches(to_text(sample[name]), r"^-?\d+[.,]\d+$").any()
        is_label = not is_measure and count_distinct(name) <= len(sample) / 2
        if is_label and count_distinct(name, *times) >= max(1.25 * instants, 0.95 * len(sample)):
            return name
    return None


def _counts_rows(ids: list[str | None]) -> bool:
    numbers = [int(each) for each in ids if each and each.isdecimal()]
    return len(numbers) == len(ids) > 1 and bool((np.diff(sorted(numbers)) == 1).all())
