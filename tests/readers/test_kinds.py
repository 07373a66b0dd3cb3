"""Visits, events, encounters, ties and places, alone and together."""

import pandas as pd
import pytest

import mobviz
from mobviz.core.tables import to_seconds
from mobviz.plots.downloads import to_csv
from mobviz.synthetic import campus, city_calls, town
from tests.readers.files import FIXES, read, rows

T = 1_700_000_000


def spans(table):
    seconds = {end: to_seconds(table[end]) - T for end in ("start", "end")}
    return rows(table.assign(**seconds), "user", "place", "start", "end")


def log(header, *records):
    return "\n".join([header, *(f"{T + at},{rest}" for at, rest in records)])


def test_visits_by_end_and_by_duration_make_one_table():
    data = read(
        {
            "a.csv": f"user,place,start,end\na,x,{T},{T + 60}\na,y,{T + 9},{T}",
            "b.csv": f"user,place,start,duration\nb,x,{T},90\na,x,{T},60\nb,x,{T},-5",
        }
    )
    assert spans(data.visits) == [("a", "x", 0, 60), ("b", "x", 0, 90)]
    assert data.report.reasons == {
        "ends before it starts": 1,
        "repeated row": 1,
        "unreadable duration": 1,
    }


def test_overlapping_sessions_are_one_visit_and_touching_visits_no_encounter():
    sessions = [(0, "a,x,2000"), (1000, "a,x,2000"), (3000, "b,x,3000")]
    data = read(log("start,user,place,duration", *sessions))
    assert spans(data.visits) == [("a", "x", 0, 3000), ("b", "x", 3000, 6000)]
    assert mobviz.find_encounters(data).empty


def test_a_log_of_starts_and_stops_with_some_unmatched():
    records = [
        (0, "a,x,Stop"),
        (10, "a,x,Start"),
        (20, "a,x,Start"),
        (50, "a,y,start"),
        (60, "a,x,Stop"),
        (60, "a,x,Start"),
        (70, "a,y,STOP"),
        (80, "a,x,Stop"),
        (85, "a,x,Accounting-On"),
        (90, "b,x,Stop"),
    ]
    data = read(log("timestamp,user,ap,status", *records))
    assert spans(data.sessions) == [("a", "x", 20, 60), ("a", "y", 50, 70), ("a", "x", 60, 80)]
    assert rows(data.report.set_aside, "row", "reason") == [
        (2, "Stop with no Start"),
        (3, "Start with no Stop"),
        (10, "neither a Start nor a Stop"),
        (11, "Stop with no Start"),
    ]


def test_a_stop_that_states_its_length_needs_no_start():
    records = [
        (0, "x,a,0,Start"),
        (100, "x,a,100,Stop"),
        (200, "x,a,,Start"),
        (9000, "x,a,600,Stop"),
    ]
    data = read(
        log("Timestamp,AP MAC,Device MAC,Access Session Time,Access Session Status", *records)
    )
    assert spans(data.sessions) == [("a", "x", 0, 100), ("a", "x", 8400, 9000)]
    assert data.report.reasons == {"Start with no Stop": 1}


def test_a_start_and_stop_in_one_instant_join_no_other_session():
    records = [(0, "a,x,Start"), (0, "a,x,Stop"), (5000, "a,x,Stop")]
    assert spans(read(log("time,user,ap,status", *records)).sessions) == [("a", "x", 0, 0)]


def test_stay_points_near_each_other_share_a_place():
    points = {"a": "8.5 47.4", "b": "8.5002 47.4", "c": "8.6 47.4"}
    data = read(
        "user_id;started_at;finished_at;geom"
        + "".join(f"\n{user};{T};{T + 3600};POINT ({at})" for user, at in points.items())
    )
    assert rows(mobviz.find_encounters(data), "user_a", "user_b") == [("a", "b")]
    assert list(data.places["lon"]) == pytest.approx([8.5001, 8.6], abs=2e-4)


def test_check_ins_with_coordinates_are_events_at_places():
    data = read(
        log("time,user,venue,lat,lon", (0, "a,x,1,2"), (60, "b,x,1,2"), (9000, "a,y,1.1,2"))
    )
    assert (len(data.events), len(data.fixes)) == (3, 0)
    assert rows(data.places, "place", "lat", "lon") == [("x", 1, 2), ("y", 1.1, 2)]


def test_fixes_with_place_labels_stay_fixes():
    data = read(log("time,user,place,lat,lon", (0, "a,home,1,2"), (60, "a,home,1.0001,2")))
    assert len(data.fixes) == 2


def test_bandicoot_records_and_antennas():
    header = "interaction,direction,correspondent_id,datetime,call_duration,antenna_id\n"
    data = read(
        {
            "A.csv": header
            + "call,out,B,2014-03-02 07:00:00,60,1\ntext,in,Z,2014-03-02 08:00:00,,1",
            "B.csv": header
            + "call,in,A,2014-03-02 07:00:00,60,2\ntext,out,A,2014-03-02 09:00:00,,2",
            "antennas.csv": "antenna_id,latitude,longitude\n1,42.36,-71.08\n2,42.38,-71.13",
        }
    )
    assert (data.users, data.timezone, len(data.places)) == (("A", "B"), "America/New_York", 2)
    assert list(data.events["duration"].dt.total_seconds().fillna(-1)) == [60, -1, 60, -1]
    assert rows(data.ties, "user_a", "user_b", "count", "declared") == [("A", "B", 2, False)]


def test_the_papers_encounter_record():
    text = "UserA,UserB,PoI Id,Encounter Start Time,Encounter End Time" + "".join(
        f"\n{pair},x,{T},{T + 60}" for pair in ("b,a", "a,b", "a,a", "c,a")
    )
    data = read(text)
    assert rows(data.encounters, "user_a", "user_b") == [("a", "b"), ("a", "c")]
    assert data.encounters["user_a"].dtype == data.encounters["user_b"].dtype
    assert data.report.reasons == {"repeated row": 1, "same person on both sides": 1}


def test_declared_ties_and_counted_contacts_share_one_row_a_pair():
    data = read(
        {
            "gps.csv": FIXES,
            "friends.csv": "user,friend,relation\nanna,Zoë,sister\nZoë,anna,sister\n"
            "anna,anna,self\nanna,cy,",
            "bluetooth.csv": log(
                "time,user1,user2", (0, "anna,Zoë"), (0, "Zoë,anna"), (9, "anna,Zoë"), (9, "cy,Zoë")
            ),
        }
    )
    assert rows(data.ties, "user_a", "user_b", "count", "declared", "kind") == [
        ("Zoë", "anna", 2, True, "contact, sister"),
        ("Zoë", "cy", 1, False, "contact"),
        ("anna", "cy", 0, True, "declared"),
    ]
    assert rows(data.encounters, "user_a", "user_b") == [("Zoë", "anna"), ("Zoë", "cy")]
    pd.testing.assert_frame_equal(read(to_csv(data.ties)).ties, data.ties)


@pytest.mark.parametrize(
    ("lines", "counts"), [("a,b,5\nb,a,5\na,c,1", [10, 1]), ("a,b,5\nb,a,5\na,c,1\nc,a,1", [5, 1])]
)
def test_directed_counts_add_up_unless_the_table_is_a_mirror(lines, counts):
    assert list(read(f"source,target,weight\n{lines}").ties["count"]) == counts


def test_a_place_keeps_its_first_position():
    data = read("place,lat,lon,name\nx,41,12,Bar\nx,41,12,Bar\nx,42,12,Bar\ny,0,0,")
    assert rows(data.places, "place", "lat", "name") == [("x", 41, "Bar")]
    assert len(data.report.set_aside) == 3


def test_choices_apply_to_the_files_they_fit():
    files = {
        "gps.csv": FIXES.replace("user", "wer"),
        "ties.csv": "user_a,user_b\nanna,Zoë",
        "x.csv": "?",
    }
    data = read(files, columns={"user": "wer"}, kind="fixes", per_file={"x.csv": {"kind": "skip"}})
    assert (data.users, len(data.ties)) == (("Zoë", "anna"), 1)


@pytest.mark.parametrize("save", [lambda table: table, to_csv, pd.DataFrame.to_parquet])
def test_results_load_again_unchanged(save):
    people, students = town(people=7, weeks=1).data, campus(people=30, weeks=1).data
    calls = city_calls(people=30, weeks=1).data
    for name, table in [
        ("fixes", people.fixes),
        ("visits", people.visits),
        ("events", calls.events),
        ("encounters", mobviz.find_encounters(students)),
    ]:
        zone = str(table["time" if "time" in table else "start"].dt.tz)
        again = getattr(read({"saved": save(table)}, timezone=zone), name)
        assert len(table) > 20
        assert sorted(to_csv(again[list(table)]).splitlines()) == sorted(to_csv(table).splitlines())


@pytest.mark.parametrize(
    ("extra", "values"),
    [("source", "gps"), ("departure,arrival", "JFK,LHR"), ("start,end", f"{T},{T + 999}")],
)
def test_columns_that_only_sound_like_roles_leave_fixes_alone(extra, values):
    data = read(log(f"time,lat,lon,{extra}", (0, f"1,2,{values}"), (60, f"1,2.001,{values}")))
    assert rows(data.fixes, "user", "lon") == [("data", 2), ("data", 2.001)]


def test_a_receiver_is_a_person_beside_a_sender_and_otherwise_a_place():
    assert rows(read(log("time,sender,receiver", (0, "a,b"))).ties, "user_b") == [("b",)]
    assert rows(read(log("time,animal,receiver", (0, "a,b"))).events, "place") == [("b",)]


def test_fixes_with_an_unknown_time_column_are_not_taken_for_places():
    assert len(read(log("zeit,id,lat,lon", (0, "a,1,2"), (60, "a,1,2.001"))).fixes) == 2
    assert rows(read("id,lat,lon\nx,1,2").places, "place") == [("x",)]
