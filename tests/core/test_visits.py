from datetime import timedelta

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz import Dataset, VisitRules
from mobviz.core.visits import join_overlaps
from tests.tables import spans, table

VISIT = st.tuples(
    st.sampled_from("ab"), st.sampled_from("XY"), st.integers(0, 40), st.integers(1, 9)
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(VISIT, min_size=1, max_size=15))
def test_joined_visits_cover_the_same_minutes_without_touching(rows):
    rows = [(user, place, start, start + length) for user, place, start, length in rows]
    joined = join_overlaps(table(rows, "user place start end").sort_values(["user", "start"]))
    assert joined.equals(joined.sort_values(["user", "start", "place"]))
    covered = {(user, place, minute) for user, place, *span in rows for minute in range(*span)}
    runs = [each for each in covered if (*each[:2], each[2] - 1) not in covered]
    found = [
        (user, place, minute)
        for user, place, span in zip(joined["user"], joined["place"], spans(joined), strict=True)
        for minute in range(*map(int, span))
    ]
    assert sorted(found) == sorted(covered)
    assert len(joined) == len(runs)


def test_a_call_gives_presence_for_900_seconds_on_each_side():
    events = table([("a", "X", 60), ("a", "X", 80), ("a", "X", 200)], "user place time")
    data = Dataset(events=events.assign(duration=pd.to_timedelta([0, 2, None], unit="min")))
    assert spans(data.visits) == [(45, 97), (185, 215)]
    narrow = data.with_rules(VisitRules(event_window=timedelta(minutes=1)))
    assert spans(narrow.visits) == [(59, 61), (79, 83), (199, 201)]


def test_sightings_run_until_the_place_changes_or_scans_stop():
    seen = [("X", range(60)), ("Y", range(61, 100)), ("Y", range(140, 161))]
    rows = [("a", place, minute) for place, run in seen for minute in run]
    data = Dataset(events=table(rows, "user place time"))
    assert data.visit_source == "sightings"
    assert spans(data.visits) == [(0, 59), (61, 99), (140, 160)]


def test_many_sparse_check_ins_are_not_taken_for_sightings():
    rows = [("a", "X", 600 * number) for number in range(200)]
    assert Dataset(events=table(rows, "user place time")).visit_source == "events"
