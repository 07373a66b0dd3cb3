"""A filter narrows the view and changes no fact."""

from datetime import timedelta

import pandas as pd
import pytest

import mobviz
from mobviz import Dataset, find_encounters, synthetic
from tests.encounters.naive import DAY, as_rows, sessions
from tests.tables import at, table

HOUR = timedelta(hours=1)
WORLDS = {
    "sessions": lambda: synthetic.campus(people=12, weeks=1).data,
    "calls": lambda: synthetic.city_calls(people=40, weeks=1).data,
    "stays": lambda: synthetic.town(people=8, weeks=1).data,
    "listed": lambda: Dataset(encounters=find_encounters(WORLDS["sessions"]()), timezone="UTC"),
}
CASES = [
    *((kind, {}) for kind in WORLDS),
    *((kind, {"min_encounter": HOUR / 3}) for kind in WORLDS),
    ("sessions", {"min_visit": HOUR}),
    ("listed", {"min_visit": HOUR}),
    ("stays", {"distance_m": 150, "min_encounter": HOUR}),
]


def touching(events, users, start, end):
    among = events["user_a"].isin(users) & events["user_b"].isin(users)
    kept = events[among & (events["end"] > start) & (events["start"] < end)]
    return kept.assign(start=kept["start"].clip(lower=start), end=kept["end"].clip(upper=end))


def rows(events):
    return as_rows(events.assign(place=events["place"].astype("str").fillna("none")))


@pytest.mark.parametrize(("kind", "rules"), CASES)
def test_a_selection_holds_every_encounter_that_touches_it(kind, rules):
    data = WORLDS[kind]()
    whole, users = find_encounters(data, **rules), data.users[:-2]
    # Limits just inside encounters, where cutting first would lose them.
    for row in whole.sample(4, random_state=0).itertuples():
        start = row.end - timedelta(minutes=1)
        for limits in ((start, start + 7 * HOUR), (row.start - HOUR, row.start + HOUR / 60)):
            found = find_encounters(data.select(users, *limits), **rules)
            assert rows(found) == rows(touching(whole, users, *limits))


def test_batch_finds_the_same_encounters_in_a_selection(tmp_path):
    data = WORLDS["sessions"]()
    start = find_encounters(data, min_visit=HOUR)["end"].iloc[5] - HOUR / 60
    part = data.select(data.users[1:], start, start + 24 * HOUR)
    results = mobviz.run_batch(part, tmp_path, only="encounters", min_visit=HOUR, quiet=True)
    expected = find_encounters(part, min_visit=HOUR)
    assert (expected["start"] == start).any()
    assert as_rows(results.table("encounters")) == as_rows(expected)


def test_a_visit_that_runs_past_midnight_keeps_its_length():
    data = sessions([(user, "X", DAY - 120, DAY + 53) for user in "ab"])
    second_day = data.select(start=at(DAY))
    assert as_rows(find_encounters(second_day, min_visit=HOUR)) == [("a", "b", "X", DAY, DAY + 53)]
    summary = mobviz.summarise_encounters(second_day)
    assert summary.pairs["hours"].tolist() == [53 / 60]
    assert summary.durations.median == timedelta(minutes=173)
    assert summary.begun.sum() == 0


def test_a_call_reaches_into_a_period_that_holds_no_record_of_it():
    calls = Dataset(events=table([("a", "T", 95), ("b", "T", 105)], "user place time"))
    assert as_rows(find_encounters(calls.select(start=at(100)))) == [("a", "b", "T", 100, 110)]


def test_someone_without_records_in_the_period_met_nobody():
    data = sessions([("a", "X", 0, 60), ("b", "X", 0, 60), ("c", "X", DAY, DAY + 60)])
    assert find_encounters(data.select(end=at(DAY)), users=["c"]).empty


def test_places_keep_their_ids_and_positions():
    data = WORLDS["stays"]()
    user, day = data.users[4], data.fixes["time"].min().normalize() + 48 * HOUR
    for part in (
        data.select(user),
        data.select(start=day),
        data.select(user, day, day + 24 * HOUR),
    ):
        assert len(part.places.merge(data.places)) == len(part.places) > 0
        inside = part.visits[part.visits["start"] > day].drop(columns="end")
        assert len(inside.merge(data.visits)) == len(inside) > 0
    pd.testing.assert_frame_equal(data.select(user).places, data.select().select(user).places)
