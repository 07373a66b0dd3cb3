import pickle
from dataclasses import replace
from weakref import WeakSet

import numpy as np
import pandas as pd
import pytest

from mobviz import Dataset, InputError, InsufficientData, VisitRules
from mobviz.core.clock import START
from mobviz.plots.theme import person_color
from mobviz.runtime.memo import Memo
from tests.tables import at, fixes, minutes, spans, table


@pytest.fixture
def data():
    return Dataset(
        fixes=fixes([("a", 0, 0), ("a", 10, 0), ("b", 10, 0), ("b", 20, 0)]),
        sessions=table([("b", "X", 0, 30), ("c", "X", 0, 10)], "user place start end"),
        copies={"b": "a"},
    )


def test_users_come_from_every_table(data):
    assert (data.users, data.tracked_users) == (("a", "b", "c"), ("a", "b"))


def test_selecting_a_period_cuts_spans_and_excludes_its_end(data):
    part = data.select(start=at(10), end=at(20))
    assert minutes(part.fixes["time"]) == [10, 10]
    assert spans(part.visits) == [(10, 20)]


def test_selected_people_keep_their_colour_and_a_lone_copy_is_no_copy(data):
    part = data.select(["b"])
    assert (part.users, part.tracked_users, part.copies) == (("b",), ("b",), {})
    assert person_color(part, "b") == person_color(data, "b") != person_color(data, "a")


def test_a_bare_id_selects_one_individual_and_an_unknown_one_is_an_error():
    data = Dataset(fixes=fixes([("1", 0, 0), ("12", 5, 0), ("2", 0, 0)]))
    assert data.select("12").users == ("12",)
    with pytest.raises(InputError, match="no user '3'"):
        data.select(["1", "3"])
    with pytest.raises(InputError, match="Ids are text"):
        data.select([12])
    with pytest.raises(InsufficientData, match="no records within the filter"):
        data.select(start=at(1)).check_user("1")


def test_the_past_knows_nothing_of_later_records_while_a_view_does():
    data = Dataset(fixes=fixes([("a", minute, 0) for minute in range(0, 20, 2)]))
    assert spans(data.select(end=at(3)).stays) == [(0, 3)]
    assert data.before(at(3)).stays.empty
    assert data.select(end=at(9)).before(at(3)).visits.empty


def test_everyone_has_a_row_of_attributes(data):
    known = replace(data, attributes=pd.DataFrame({"user": ["z", "b"], "sex": ["m", "f"]}))
    assert data.individuals.to_dict("list") == {"user": ["a", "b", "c"]}
    assert known.individuals["sex"].fillna("?").tolist() == ["?", "f", "?"]
    assert known.select("b").individuals.to_numpy().tolist() == [["b", "f"]]


def test_relative_times_are_written_without_a_date(data):
    relative, moment = replace(data, relative_time=True), START + pd.Timedelta("27:10:20")
    assert relative.format_time(moment) == "day 2, +03:10"
    assert data.format_time(moment, "%Y") == "1970"
    shown = relative.format_times(pd.DataFrame({"start": [moment]}))
    assert shown["start"].tolist() == ["day 2, +03:10:20"]


def test_a_place_goes_by_the_analysts_name_then_the_datas_then_its_id(data):
    listed = pd.DataFrame({"place": ["X", "Y"], "lat": 0.0, "lon": 0.0, "name": ["Hall", "Lab"]})
    named = replace(data, listed_places=listed).with_place_names({"Y": "Office"}).select("b")
    assert [named.place_label(place) for place in "XYZ"] == ["Hall", "Office", "Z"]
    assert named.places["name"].tolist() == ["Hall", "Office"]
    assert named.with_place_names({"Y": " "}).place_label("Y") == "Lab"


def test_a_missing_trace_says_why(data):
    with pytest.raises(InsufficientData, match="no positions"):
        data.trace("c")
    with pytest.raises(InputError, match="no user 'z'"):
        data.trace("z")


def test_visits_can_come_from_stays_instead(data):
    assert spans(data.with_rules(VisitRules(source="stays")).visits) == [(0, 10), (10, 20)]
    with pytest.raises(InsufficientData):
        data.with_rules(VisitRules(source="events"))


def test_a_dataset_survives_pickling(data):
    data.memo.get("key", lambda: 1)
    assert pickle.loads(pickle.dumps(data)).fixes.equals(data.fixes)


def test_memo_drops_the_least_recently_used_past_its_size():
    memo = Memo(max_bytes=2_000)
    for key in "abac":
        memo.get(key, lambda: np.zeros(100))
    assert [key in memo for key in "abc"] == [True, False, True]


def test_two_devices_under_one_id_are_erratic_and_a_flight_is_not():
    rows = [("flight", minute, 15_000 * minute) for minute in range(100)]
    rows += [("shared", minute, 9_000 * (minute % 2)) for minute in range(100)]
    rows += [("shuttle", 30 * trip, 9_000 * (trip % 2)) for trip in range(100)]
    assert Dataset(fixes=fixes(rows)).erratic_users == ("shared",)


def test_the_memo_counts_a_shared_array_once_and_drops_the_oldest_when_full():
    memo, shared = Memo(max_bytes=20_000), np.zeros(1_000)
    for key in range(10):
        memo.get(key, lambda: {"shared": shared})
    assert all(key in memo for key in range(10))
    for key in ("one", "two"):
        memo.get(key, lambda: np.zeros(1_000))
    assert [key in memo for key in (9, "one", "two")] == [False, True, True]


def test_all_memos_together_keep_to_the_largest_and_spare_small_results(monkeypatch):
    monkeypatch.setattr(Memo, "_all", WeakSet())
    busy, quiet = Memo(max_bytes=3_500_000), Memo(max_bytes=3_500_000)
    quiet.get("large", lambda: np.zeros(1_000_000, np.uint8))
    busy.get("small", lambda: 1)
    for key in "abc":
        busy.get(key, lambda: np.zeros(1_000_000, np.uint8))
    assert [key in busy for key in ("small", *"abc")] == [True, False, True, True]
    assert "large" in quiet


def test_only_relative_times_are_selected_by_the_time_since_the_start(data):
    since = at(10) - START
    assert replace(data, relative_time=True).select(start=since).selection.since == at(10)
    with pytest.raises(InputError, match="give a date"):
        data.select(start=since)
