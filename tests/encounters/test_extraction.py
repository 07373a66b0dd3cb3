from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz import Dataset, InputError, find_encounters, run_batch
from mobviz.core.tables import as_ids
from mobviz.core.visits import smooth_ping_pong
from mobviz.encounters import index_encounters, overlaps
from tests.encounters import naive
from tests.encounters.naive import as_rows, meetings, sessions
from tests.tables import fixes, spans, table

RAW = {"smooth": False, "min_visit": timedelta(0)}
FIVE_MINUTES = timedelta(minutes=5)

some_visits = st.lists(
    st.tuples(
        st.sampled_from("abcdefghijklmn"),
        st.sampled_from("XY"),
        st.integers(0, 60),
        st.integers(0, 30),
    ).map(lambda row: (*row[:3], row[2] + row[3])),
    min_size=1,
    max_size=60,
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(some_visits, st.sampled_from([0, 1, 7]))
def test_equals_brute_force_for_everyone_and_for_chosen_people(rows, least):
    data = sessions(rows)
    expected = [row for row in naive.overlaps(data.visits) if row[4] - row[3] >= least]
    index = index_encounters(data, min_encounter=timedelta(minutes=least), **RAW)
    assert as_rows(index.table()) == expected
    assert index.table()["start"].is_monotonic_increasing
    assert index.count == len(expected)
    assert list(index.counts) == [sum(user in row[:2] for row in expected) for user in data.users]
    chosen = data.users[::2]
    assert as_rows(index.table(chosen)) == [row for row in expected if {*row[:2]} & {*chosen}]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(some_visits)
def test_smoothing_never_makes_someone_meet_themselves(rows):
    data = sessions([(min(user, "c"), *rest) for user, *rest in rows])
    found = find_encounters(data, min_visit=timedelta(0))
    assert as_rows(found) == naive.overlaps(smooth_ping_pong(data.visits, FIVE_MINUTES))


def test_splitting_the_work_changes_nothing(small_campus, events, monkeypatch):
    monkeypatch.setattr(overlaps, "_ROWS_PER_TASK", 97)
    assert find_encounters(small_campus.data).equals(events)


def test_visits_that_only_touch_are_no_encounter():
    assert find_encounters(sessions([("a", "X", 0, 30), ("b", "X", 30, 60)])).empty


def test_overlapping_sessions_of_one_user_are_one_visit():
    data = sessions([("a", "X", 0, 40), ("a", "X", 20, 60), ("b", "X", 10, 50)])
    assert as_rows(find_encounters(data, smooth=False)) == [("a", "b", "X", 10, 50)]


def test_smoothing_comes_before_the_minimum_visit():
    data = sessions([("a", "X", 0, 10), ("a", "Y", 10, 12), ("a", "X", 12, 22), ("b", "X", 0, 60)])
    assert as_rows(find_encounters(data)) == [("a", "b", "X", 0, 22)]
    assert find_encounters(data, smooth=False).empty


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("X", 0, 20), ("X", 25, 40)], [(0, 40)]),
        ([("X", 0, 20), ("X", 26, 40)], [(0, 20), (26, 40)]),
        ([("X", 0, 20), ("Y", 19, 21), ("Z", 21, 23), ("X", 23, 40)], [(0, 40)]),
        ([("X", 0, 20), ("Y", 20, 30), ("X", 30, 40)], [(0, 20), (20, 30), (30, 40)]),
        ([("X", 0, 20), ("Y", 20, 21), ("X", 21, 22), ("Y", 22, 60)], [(0, 22), (22, 60)]),
    ],
)
def test_ping_pong(rows, expected):
    visits = sessions([("a", *row) for row in rows]).visits
    assert spans(smooth_ping_pong(visits, FIVE_MINUTES)) == expected


def test_smoothing_recovers_the_planted_visits(small_campus, events):
    planted = find_encounters(Dataset(sessions=small_campus.visits), smooth=False)
    assert as_rows(events) == as_rows(planted)


def test_calls_meet_within_their_windows():
    calls = table([("a", "T", 100), ("b", "T", 120), ("c", "T", 150)], "user place time")
    assert as_rows(find_encounters(Dataset(events=calls))) == [("a", "b", "T", 105, 115)]


def test_gps_stays_meet_but_copies_never_do():
    rows = [(user, minute, 0) for user in ("a", "a2") for minute in range(0, 31, 5)]
    data = Dataset(fixes=fixes(rows + [("b", minute, 20) for minute in range(20, 51, 5)]))
    assert as_rows(find_encounters(replace(data, copies={"a2": "a"}))) == [("a", "b", "P1", 20, 30)]


def test_spells_within_a_distance_are_encounters_at_the_place_of_a_stay_or_at_none():
    walk = [(minute, 60 * max(minute - 30, 0)) for minute in range(91)]
    rows = [("a", *fix) for fix in walk] + [
        ("b", m, north + 20) for m, north in walk if m // 10 != 3
    ]
    found = find_encounters(Dataset(fixes=fixes(rows)), distance_m=50)
    assert spans(found) == [(0, 29), (40, 90)]
    assert found["place"].astype("str").fillna("none").tolist() == ["P1", "none"]


def test_a_spell_that_only_passes_through_a_stay_has_no_place():
    rows = [(user, m, 60 * (min(m, 40) + max(m - 50, 0))) for user in "ab" for m in range(91)]
    data = Dataset(fixes=fixes(rows))
    assert len(data.visits) == 2
    assert find_encounters(data, distance_m=50)["place"].isna().tolist() == [True]


def test_contacts_without_a_place_keep_none(tmp_path):
    data = naive.contacts([("b", "a", 0, 30), ("b", "c", 0, 6)])
    assert not index_encounters(data).has_places
    assert find_encounters(data)["place"].isna().tolist() == [True, True]
    results = run_batch(data, tmp_path, only="encounters", quiet=True)
    assert results.table("encounters")["place"].isna().tolist() == [True, True]
    totals = results.table("encounter_totals")
    assert totals[["hours", "places"]].to_numpy().tolist() == [[0.5, 0], [0.6, 0], [0.1, 0]]
    assert results.table("places").empty


@pytest.mark.parametrize("users", [None, ["a", "d"]])
def test_batch_keeps_the_least_time_together_across_its_parts(tmp_path, monkeypatch, users):
    monkeypatch.setattr("mobviz.batch.encounters.SIDES_PER_PART", 12)
    data = naive.random_visits(np.random.default_rng(1), places="XY")
    asked = {"min_encounter": timedelta(minutes=9), **RAW}
    results = run_batch(data, tmp_path, only="encounters", people=users, quiet=True, **asked)
    expected = find_encounters(data, users=users, **asked)
    assert as_rows(results.table("encounters")) == as_rows(expected) != []


def test_a_ready_made_table_is_tidied():
    rows = meetings(
        [("b", "a", "X", 5, 9), ("a", "b", "X", 5, 9), ("c", "c", "X", 0, 9), ("c", "a", "Y", 0, 2)]
    )
    data = Dataset(encounters=rows.assign(**{c: as_ids(rows[c]) for c in rows.columns[:3]}))
    assert as_rows(find_encounters(data)) == [("a", "b", "X", 5, 9), ("a", "c", "Y", 0, 2)]
    assert as_rows(find_encounters(data, users=["c"])) == [("a", "c", "Y", 0, 2)]
    assert len(find_encounters(data, min_visit=timedelta(minutes=3))) == 1


@pytest.mark.parametrize("data", [Dataset(), Dataset(fixes=fixes([("a", 0, 0)]))])
def test_too_little_data_gives_an_empty_table(data):
    assert list(find_encounters(data)) == ["user_a", "user_b", "place", "start", "end"]
    assert find_encounters(data).empty


def test_a_crowd_is_counted_and_refused_but_one_member_can_be_listed():
    data = sessions([(f"u{number}", "stadium", 0, 90) for number in range(50_000)])
    with pytest.raises(InputError, match="1,249,975,000 encounters"):
        find_encounters(data)
    assert len(find_encounters(data, users=["u7"])) == 49_999


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"min_visit": 15}, "min_visit must be a timedelta"),
        ({"ping_pong": -FIVE_MINUTES}, "ping_pong"),
        ({"users": ["nobody"]}, "no user 'nobody'"),
    ],
)
def test_bad_arguments_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        find_encounters(sessions([("a", "X", 0, 30)]), **options)
