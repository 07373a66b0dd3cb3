"""Exports unlike the samples: each is read rightly, or asked about."""

import json

import pandas as pd
import pytest

from mobviz import InputError
from mobviz.readers.preview import preview
from tests.readers.files import FIXES, read, rows, utc, zipped

GPX = '<?xml version="1.0"?><gpx><trk><trkpt lat="48" lon="11">{}</trkpt></trk></gpx>'
TIMED_GPX = GPX.format("<time>2024-03-15T10:00:00Z</time>")


def at(minutes):
    return pd.Timestamp("2024-05-13 10:00") + pd.Timedelta(minutes=minutes)


def table(header, lines):
    return "\n".join([header, *lines, ""])


def minutes(spans):
    return list((spans["end"] - spans["start"]).dt.total_seconds() / 60)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.json", '{"a": 1, // a comment\n}'),
        ("codes.json", '["a", "b"]'),
        ("route.gpx", GPX.format("")),
        ("cut.gpx", TIMED_GPX[:-20]),
        ("notes.csv", 'note,by\n"an open quote,a\nb,c\nd,e\n'),
        ("firmware.dat", b"\0" * 99),
        ("weather.csv", table("time,station,temp", (f"{at(i)},S1,12.{i}" for i in range(5)))),
    ],
    ids=lambda value: value if value[-4:] in ("json", ".gpx", ".csv", ".dat") else "",
)
def test_a_companion_is_named_and_passed_over(name, content):
    package = {"all.zip": zipped({"gps.csv": FIXES, name: content})}
    data = read(package)
    assert list(data.users) == ["Zoë", "anna"]
    assert [name in note for note in data.report.notes] == [True]
    assert preview(package)[0].files


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": FIXES, "b.csv": FIXES[:-20]},
        {"a.csv": FIXES, "b.csv": b"\0" * 99},
        {"a.gpx": TIMED_GPX, "b.gpx": TIMED_GPX[:-20]},
    ],
)
def test_a_damaged_file_among_its_like_refuses_the_folder(files):
    with pytest.raises(InputError, match=r"all.zip/b\..* (cut off|binary)"):
        read({"all.zip": zipped(files)})


def in_turns(column, pause):
    lines = (
        f"{at(turn * (8 + pause) + step)},{48 + step / 500},11.5,{label}"
        for turn, label in enumerate(["x", "y"])
        for step in range(8)
    )
    return table(f"time,lat,lon,{column}", lines)


def test_individuals_tracked_one_after_another_are_asked_about():
    with pytest.raises(InputError, match="told apart by 'Ring'") as asked:
        read(in_turns("Ring", pause=3_000))
    as_two, as_one = asked.value.answers.values()
    assert list(read(in_turns("Ring", pause=3_000), **as_two).users) == ["x", "y"]
    assert list(read(in_turns("Ring", pause=3_000), **as_one).users) == ["data"]


@pytest.mark.parametrize(("column", "pause"), [("trip", 3_000), ("Belag", 0)])
def test_the_episodes_of_one_individual_are_not(column, pause):
    assert list(read(in_turns(column, pause)).users) == ["data"]


@pytest.mark.parametrize(
    "header",
    [
        "originating_number,terminating_number,start,end,cost",
        "from_number,to_number,start,end,cost",
        "msisdn_a,msisdn_b,start,end,cost",
        "src,dst,start,end,billsec",
    ],
)
def test_a_call_is_no_meeting_however_its_parties_are_named(header):
    lines = (f"{i % 3},{(i + 1) % 3},{at(9 * i)},{at(9 * i + 2)},{i}.5" for i in range(12))
    data = read(table(header, lines))
    assert data.encounters.empty
    assert list(data.ties["count"]) == [4, 4, 4]


def test_contacts_that_go_up_and_down_last_from_one_to_the_other():
    log = [(0, 2, "up"), (5, 3, "up"), (10, 2, "down"), (50, 3, "down"), (60, 2, "up")]
    data = read(table("time,node1,node2,status", (f"{at(t)},1,{b},{s}" for t, b, s in log)))
    assert minutes(data.encounters) == [10, 45]
    assert data.report.reasons == {"Start with no Stop": 1}


def test_contacts_with_no_header_may_have_an_end():
    lines = [f"{1 + i % 3} {4 + i % 2} {300 + i * 200} {420 + i * 200}" for i in range(9)]
    assert minutes(read("\n".join(["1 2 100 220", *lines])).encounters) == [2] * 10


def test_an_access_point_is_one_place_however_its_address_is_spelled():
    stations = ["AA-BB-CC-00-00-01:eduroam", "aa:bb:cc:00:00:01:guest", "aabb.cc00.0001"]
    lines = (f"u{i},{each},{at(0)},{at(30)},0000-00-00 00:00:00" for i, each in enumerate(stations))
    data = read(table("username,calledstationid,acctstarttime,acctupdatetime,acctstoptime", lines))
    assert list(data.sessions["place"]) == ["AA-BB-CC-00-00-01"] * 3
    assert minutes(data.sessions) == [30] * 3


@pytest.mark.parametrize("mast", ["enodeb_id", "site_id"])
def test_cells_are_numbered_within_their_mast(mast):
    data = read(table(f"imsi,time,{mast},cell_id", [f"a,{at(0)},70,1", f"b,{at(0)},80,1"]))
    assert list(data.events["place"]) == ["1 (70)", "1 (80)"]


@pytest.mark.parametrize("column", ["location", "coordinates"])
def test_the_order_of_two_degrees_in_one_cell_is_asked(column):
    content = table(f"user,time,{column}", [f'a,{at(0)},"(48.1, 11.5)"'])
    with pytest.raises(InputError) as asked:
        read(content)
    data = read(content, **asked.value.answers["Latitude first"])
    assert rows(data.fixes, "lat", "lon") == [(48.1, 11.5)]


def test_a_column_that_says_utc_is_believed():
    data = read(table("user,time,timezone,lat,lon", [f"a,{at(0)},UTC,35.68,139.7"]))
    assert utc(data.fixes["time"]) == ["2024-05-13 10:00:00"]


@pytest.mark.parametrize("key", ["data", "locations"])
def test_json_records_may_be_wrapped_and_nested(key):
    record = {"device": "a", "time": str(at(0)), "location": {"lat": 48.1, "lng": 11.5}}
    data = read({"log.json": json.dumps({"count": 1, key: [record]})})
    assert rows(data.fixes, "user", "lat", "lon") == [("a", 48.1, 11.5)]


def test_sightings_a_day_apart_are_not_joined_into_one_encounter():
    content = table("user_a,user_b,time", (f"a,b,{at(1_440 * day)}" for day in range(20)))
    with pytest.raises(InputError, match="scan interval"):
        read(content)
    assert minutes(read(content, scan_interval="5 min").encounters) == [5] * 20


def test_x_and_y_assigned_to_longitude_and_latitude_are_degrees():
    data = read(FIXES.replace("lat,lon", "y,x"), columns={"lat": "y", "lon": "x"})
    assert data.fixes.equals(read(FIXES).fixes)


def test_gpx_tracks_recorded_one_after_another_are_one_individual():
    point = '<trkpt lat="48.{}" lon="11"><time>{:%Y-%m-%dT%H:%M}:00Z</time></trkpt>'
    days = ("".join(point.format(100 + i, at(day + i)) for i in range(5)) for day in (0, 1_440))
    data = read({"me.gpx": f"<gpx><trk>{'</trk><trk>'.join(days)}</trk></gpx>"})
    assert dict(data.record_counts) == {"me": 10}
