"""format-1 holds the results of one person in a synthetic town. It is never written again."""

import pandas as pd
import pytest

from mobviz import InputError, open_results, run_batch
from tests.batch.folders import FORMAT_1, QUICK, town


@pytest.fixture
def first():
    return open_results(FORMAT_1)


def test_every_table_of_the_first_format_opens(first):
    assert len(first.tables) == 15
    assert {name: len(first.table(name)) for name in first.tables} == first.tables
    met = first.table("encounters", "T1")
    assert len(met) == first.table("encounter_totals", "T1")["encounters"][0] == 57
    assert str(met["start"].dt.tz) == "America/Chicago"
    best = first.table("pairs", head=1).iloc[0]
    assert (best["user_b"], best["overlap"]) == ("T2", pd.Timedelta(days=14, hours=10))
    assert first.population("T1").backtests["high_partner"][0] == "T2"


def test_a_run_still_writes_all_that_the_first_format_has(first, tmp_path):
    people = town().users[:2]
    now = run_batch(town(), tmp_path, people=people, **QUICK)
    for name in first.tables.keys() & now.tables.keys():
        assert (
            first.table(name).dtypes.to_dict().items() <= now.table(name).dtypes.to_dict().items()
        )
    assert first.tables.keys() <= now.tables.keys()
    for part in ("input", "settings"):
        assert first.manifest[part].keys() <= now.manifest[part].keys()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["../pairs"], {}, "no table"),
        (["pairs", 1], {}, "no user 1"),
        (["places", "T1"], {}, "not by person"),
        (["pairs"], {"columns": ["colour"]}, "no column 'colour'"),
        (["pairs"], {"head": -1}, "number of rows"),
    ],
)
def test_bad_requests_name_their_cause(first, arguments, options, message):
    with pytest.raises(InputError, match=message):
        first.table(*arguments, **options)
