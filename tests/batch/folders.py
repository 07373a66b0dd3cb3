"""Small data for batch runs, and ways to compare what they write."""

from functools import cache
from pathlib import Path

import pandas as pd

from mobviz import Dataset, synthetic

FORMAT_1 = Path(__file__).parent / "format-1"
QUICK = {"models": ["frequent", "weighted"], "quiet": True}


@cache
def campus():
    return synthetic.campus(people=40, weeks=3).data


@cache
def town():
    """Three people with a fix every half hour or so."""
    data = synthetic.town(people=7, weeks=3).data
    return Dataset(
        fixes=data.select(data.users[:3]).fixes.iloc[::5].reset_index(drop=True),
        timezone=data.timezone,
        name="Town",
        synthetic=True,
    )


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".mobviz.lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_same_rows(stored, expected):
    """Whatever their order, and whether ids are text or categories."""

    def plain(table):
        table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
        return table.sort_values(list(table), ignore_index=True)

    assert len(expected)
    pd.testing.assert_frame_equal(plain(stored), plain(expected), check_exact=True)
