"""Contacts without a place, and times that count from a start."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from mobviz.core.tables import to_seconds
from tests.readers.files import FIXES, read, rows, utc

T = 1_700_000_000
READINGS = [(0, "a,b"), (20, "a,b"), (20, "b,c"), (40, "b,a"), (80, "a,b"), (100, "a,b")]
JOINED = [("a", "b", 0, 60), ("b", "c", 20, 40), ("a", "b", 80, 120)]


def log(header, readings=READINGS, zero=T):
    return "\n".join([header, *(f"{zero + at},{rest}" for at, rest in readings)]).strip()


def spans(data, zero=T):
    seconds = {end: to_seconds(data.encounters[end]) - zero for end in ("start", "end")}
    return rows(data.encounters.assign(**seconds), "user_a", "user_b", "start", "end")


@pytest.mark.parametrize(
    "header",
    ["t,i,j", "time,user,contact", "timestamp,source,target", "zeit,sensor eins,sensor zwei", ""],
)
def test_consecutive_readings_join(header):
    data = read(log(header))
    assert spans(data) == JOINED
    assert data.encounters["place"].isna().all()
    assert "lasts 20 s" in data.report.notes[-1]
    assert len(mobviz.find_encounters(data)) == 3


@pytest.mark.parametrize("end", ["end\na,b,{0},{1}", "duration\na,b,{0},90"])
def test_intervals_need_no_place(end):
    assert spans(read("badge1,badge2,start," + end.format(T, T + 90))) == [("a", "b", 0, 90)]


def test_scans_that_jitter_and_that_each_phone_makes_in_turn():
    rng = np.random.default_rng(0)
    scans = [*range(12), *range(20, 32)]
    readings = [
        (300 * scan + phase + int(rng.integers(-8, 9)), pair)
        for scan in scans
        for phase, pair in ((0, "a,b"), (140, "b,a"))
    ]
    found = spans(read(log("time,user_a,user_b", readings)))
    assert np.array([each[2:] for each in found]) == pytest.approx(
        np.array([[0, 3740], [6000, 9740]]), abs=20
    )


def test_empty_scans_and_outsiders_are_nobody():
    data = read(log("time,user_a,user_b", [(0, "1,-1"), (0, "2,3"), (300, "1,-2"), (300, "2,3")]))
    assert (data.users, spans(data)) == (("2", "3"), [("2", "3", 0, 600)])


def test_readings_with_no_rhythm_are_asked_about():
    text = log("time,i,j", [(at, "a,b") for at in (0, 7, 500, 9001, 9050)])
    with pytest.raises(InputError, match="how often the sensors scan") as asked:
        read(text)
    assert list(read(text, **asked.value.answers["They are calls or messages"]).ties["count"]) == [
        5
    ]
    assert [each[2:] for each in spans(read(text, scan_interval=timedelta(minutes=1)))] == [
        (0, 67),
        (500, 560),
        (9001, 9110),
    ]


def test_readings_with_no_rhythm_still_count_as_ties_beside_other_records():
    pairs = log("time,i,j", [(at, "anna,Zoë") for at in (0, 7, 500, 9001, 9050)])
    data = read({"gps.csv": FIXES, "pairs.csv": pairs})
    assert (list(data.ties["count"]), len(data.encounters)) == ([5], 0)


@pytest.mark.parametrize(
    ("name", "header"),
    [("a.csv", "time,caller,callee"), ("a.csv", "time,from,to"), ("sms.csv", "time,source,target")],
)
def test_calls_and_messages_are_no_meetings(name, header):
    data = read({name: log(header)})
    assert (len(data.encounters), len(data.ties)) == (0, 2)


@pytest.mark.parametrize("written", ["1.020", "1 020"])
def test_thousands_in_a_time_are_no_decimals(written):
    data = read(f"t;i;j\n1000;a;b\n{written};a;b", decimal_mark=",")
    assert spans(data, 0) == [("a", "b", 1000, 1040)]


def test_steps_are_not_taken_for_seconds():
    text = log("time_step,user1_id,user2_id", [(1, "a,b"), (2, "a,b"), (4, "a,b")], zero=0)
    with pytest.raises(InputError, match="counts steps"):
        read(text)
    assert spans(read(text, scan_interval="5 min"), 0) == [
        ("a", "b", 300, 900),
        ("a", "b", 1200, 1500),
    ]


def test_pairs_that_repeat_with_no_known_time_are_asked_about():
    text = "i,j,von,bis" + "".join(f"\na,b,{T + 600 * at},{T + 600 * at + 60}" for at in range(9))
    with pytest.raises(InputError, match="most rows repeat a pair") as asked:
        read(text)
    assert len(read(text, **asked.value.answers["start: von, end: bis"]).encounters) == 9


def test_numbered_rooms_are_not_taken_for_partners():
    text = log("time,user,raum", [(0, "1,2"), (20, "2,1"), (40, "3,1")])
    with pytest.raises(InputError) as asked:
        read(text)
    assert list(asked.value.answers) == ["place: raum", "user_b: raum"]


def test_a_change_of_room_ends_an_encounter():
    data = read(log("t,i,j,room", [(0, "a,b,x"), (20, "a,b,x"), (40, "a,b,y")]))
    assert (list(data.encounters["place"]), spans(data)[1][2:]) == (["x", "y"], (40, 60))


def test_the_exact_time_is_taken_over_a_rounded_one():
    lines = [
        f"{T + 40 + at},{pair},{pd.Timestamp(T + 40 + at, unit='s'):%d/%m/%Y %H:%M}"
        for at, pair in READINGS
    ]
    assert spans(read("\n".join(["t,i,j,DateTime", *lines])), T + 40) == JOINED


def test_times_from_a_start_have_no_date_until_it_is_given():
    text = log("t,i,j", zero=0)
    data = read(text, timezone="Asia/Tokyo")
    assert (data.relative_time, data.timezone, spans(data, 0)) == (True, "UTC", JOINED)
    dated = read(text, time_zero="2010-12-06 13:00", timezone="Europe/Paris")
    assert (dated.relative_time, utc(dated.encounters["start"])[0]) == (
        False,
        "2010-12-06 12:00:00",
    )


def test_elapsed_time_runs_on_through_a_change_of_the_clocks():
    text = "user,time (h),lat,lon\na,0,52.5,13.4\na,48,52.5,13.4"
    times = read(text, time_zero="2024-03-30 12:00").fixes["time"]
    assert (times[1] - times[0], list(times.dt.hour)) == (timedelta(hours=48), [12, 13])


def test_times_from_an_unknown_start_do_not_join_dated_ones():
    with pytest.raises(InputError, match=r"pairs\.csv.*time_zero"):
        read({"gps.csv": FIXES, "pairs.csv": log("t,i,j", zero=0)})
    with pytest.raises(InputError, match="no file counts"):
        read(FIXES, time_zero="2010-12-06")


def test_unix_times_without_coordinates_lack_a_zone():
    assert read(log("t,i,j")).report.lacks_zone
    assert not read(log("t,i,j"), timezone="UTC").report.lacks_zone
    assert not read("user,place,time\na,x,2024-01-01 10:00").report.lacks_zone
