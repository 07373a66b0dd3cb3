"""The layouts of other tools and devices."""

import json
import struct
from io import BytesIO

import openpyxl
import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from tests.readers.files import read, rows, utc, zipped

PLT = """Geolife trajectory
WGS 84
Altitude is in Feet
Reserved 3
0,2,255,My Track,0,0,2,8421376
0
39.9,116.3,0,1000,39902.5,2009-03-30,12:00:00
39.901,116.3,0,-777,39902.5007,2009-03-30,12:01:00
"""
GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="45" lon="13"/><trk><trkseg>
<trkpt lat="45.27" lon="13.71"><ele>211.5</ele><time>2020-12-18T06:15:50</time></trkpt>
<trkpt lat="45.28" lon="13.71"/>
</trkseg></trk></gpx>"""
ONE_FIX = {
    "scikit-mobility": "lat,lng,datetime,uid\n40.7,-74,2024-03-01 07:00:00,007",
    "trackintel": "id;user_id;tracked_at;geom\n0;007;2024-03-01T12:00:00Z;POINT (-74 40.7)",
    "MovingPandas": "t,trajectory_id,geometry\n2024-03-01 12:00:00+00,007,POINT (-74 40.7)",
    "Movebank": "event-id,visible,timestamp,location-long,location-lat,tag-local-identifier,"
    "individual-local-identifier,study-local-timestamp\n"
    "1,true,2024-03-01 12:00:00.000,-74,40.7,tag,007,2024-03-01 07:00:00.000\n"
    "2,false,2024-03-01 13:00:00.000,-75,40.7,tag,007,2024-03-01 08:00:00.000",
    "NOAA AIS": "MMSI,BaseDateTime,LAT,LON,Status,CallSign\n007,2024-03-01T12:00:00,40.7,-74,0,W",
    "UTC by name": "user,time_utc,lat,lon\n007,2024-03-01 12:00,40.7,-74",
    "JSON lines": '{"user": "007", "time": 1709294400, "lat": 40.7, "lon": -74}\n{"user": "007"}',
    "GeoJSON": json.dumps(
        {
            "type": "FeatureCollection",
            "features": [
                {
                    "geometry": {"type": shape, "coordinates": at},
                    "properties": {"user": "007", "time": "2024-03-01T12:00:00Z"},
                }
                for shape, at in (("Point", [-74, 40.7]), ("LineString", [[-74, 40], [-74, 41]]))
            ],
        }
    ),
}
SPAN = {"startTime": "2024-03-01T06:30:00.000-05:00", "endTime": "2024-03-01T08:00:00.000-05:00"}
TIMELINES = {
    "Records": {
        "locations": [
            {
                "latitudeE7": 407000000,
                "longitudeE7": -740000000,
                "timestamp": "2024-03-01T12:00:00Z",
            }
        ]
    },
    "old Records": {
        "locations": [
            {
                "latitudeE7": 407000000,
                "longitudeE7": 2**32 - 740000000,
                "timestampMs": "1709294400000",
            }
        ]
    },
    "Android": {
        "semanticSegments": [
            {
                **SPAN,
                "timelinePath": [
                    {"point": "40.7°, -74.0°", "time": "2024-03-01T07:00:00.000-05:00"}
                ],
            }
        ]
    },
    "Android signals": {
        "rawSignals": [
            {"position": {"LatLng": "40.7°, -74.0°", "timestamp": "2024-03-01T12:00:00Z"}},
            {"wifiScan": {}},
        ]
    },
    "iOS": [
        {
            **SPAN,
            "timelinePath": [
                {"point": "geo:40.7,-74.0", "durationMinutesOffsetFromStartTime": "30"}
            ],
        }
    ],
}
NOON = pd.Timestamp("2024-03-01 12:00Z")


@pytest.mark.parametrize("content", ONE_FIX.values(), ids=ONE_FIX)
def test_known_exports(content):
    assert rows(read(content).fixes, "user", "time", "lat", "lon") == [("007", NOON, 40.7, -74)]


@pytest.mark.parametrize("document", TIMELINES.values(), ids=TIMELINES)
def test_timeline_positions(document):
    data = read({"me.json": json.dumps(document, ensure_ascii=False)})
    assert rows(data.fixes, "user", "time", "lat", "lon") == [("me", NOON, 40.7, -74)]


@pytest.mark.parametrize(
    "place",
    [
        {"placeId": "home", "placeLocation": {"latLng": "40.7°, -74.0°"}},
        {"placeID": "home", "placeLocation": "geo:40.7,-74.0"},
    ],
)
def test_timeline_visits_bring_their_places(place):
    data = read({"me.json": json.dumps([{**SPAN, "visit": {"topCandidate": place}}])})
    assert rows(data.visits, "user", "place", "start") == [
        ("me", "home", pd.Timestamp(SPAN["startTime"]))
    ]
    assert rows(data.places, "place", "lat", "lon") == [("home", 40.7, -74)]


def test_cabspotting_is_newest_first_with_the_id_in_the_name():
    trace = "37.78 -122.44 0 1211018460\r\n37.77 -122.43 1 1211018400\r\n"
    data = read({"cabs.zip": zipped({"cabs/new_abgibo.txt": trace, "cabs/_cabs.txt": "<cab/>"})})
    assert rows(data.fixes, "user", "lat") == [("abgibo", 37.77), ("abgibo", 37.78)]
    assert data.timezone == "America/Los_Angeles"


def test_a_faulty_cabspotting_line_is_set_aside():
    data = read({"new_a.txt": "37.78 -122.44 0 1211018460\n37.77 x 1 1211018400\n37.7 1\n"})
    assert data.report.reasons == {"unreadable position": 1, "wrong number of fields": 1}


def test_geolife_is_utc_and_feet_with_the_id_in_the_folder():
    data = read(
        {"g.zip": zipped({"Data/007/Trajectory/20090330.plt": PLT, "Data/007/labels.txt": "x"})}
    )
    assert (data.users, data.report.has_bare_times) == (("007",), False)
    assert utc(data.fixes["time"])[0] == "2009-03-30 12:00:00"
    assert list(data.fixes["alt"].fillna(-1)) == pytest.approx([304.8, -1])


def test_gpx_is_utc_and_counts_its_untimed_points():
    data = read({"walk.gpx": GPX})
    assert rows(data.fixes, "user", "lat", "lon", "alt") == [("walk", 45.27, 13.71, 211.5)]
    assert utc(data.fixes["time"]) == ["2020-12-18 06:15:50"]
    assert data.report.reasons == {"waypoint or route point beside a track": 1, "no time": 1}


def test_xml_entities_reach_nothing(tmp_path):
    (secret := tmp_path / "secret").write_text("2020-01-01T00:00:00Z")
    entity = f'<!DOCTYPE gpx [<!ENTITY x SYSTEM "{secret.as_uri()}">]><gpx'
    with pytest.raises(InputError, match="entities"):
        read({"walk.gpx": GPX.replace("<gpx", entity).replace("2020-12-18T06:15:50", "&x;")})


def test_zero_altitude_is_unknown_except_near_sea_level():
    def altitudes(*values):
        text = "time,lat,lon,altitude" + "".join(
            f"\n170000{at}000,1,1,{each}" for at, each in enumerate(values)
        )
        return list(read(text).fixes["alt"].fillna(-1))

    assert altitudes(0, 250, 260) == [-1, 250, 260]
    assert altitudes(0, 3, 12) == [0, 3, 12]


@pytest.mark.parametrize("geometry", ["POINT (-74 40.7)", struct.pack("<BIdd", 1, 1, -74, 40.7)])
def test_a_frame_with_a_time_index_and_a_geometry(geometry, tmp_path):
    frame = pd.DataFrame({"uid": [7], "geometry": [geometry]}, index=pd.DatetimeIndex([NOON]))
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet"):
        assert rows(mobviz.load(source).fixes, "user", "time", "lat", "lon") == [
            ("7", NOON, 40.7, -74)
        ]


def test_a_frame_of_mixed_objects():
    times = [pd.Timestamp("2024-03-01 13:00+01:00"), pd.Timestamp("2024-03-01 07:00-05:00"), None]
    frame = pd.DataFrame(
        {
            "user": [7, "07", "x"],
            "time": pd.Series(times, dtype=object),
            "lat": ["40.7", 40.7, 1],
            "lon": -74,
            "tags": [[1], {}, None],
        }
    )
    data = mobviz.load(frame)
    assert rows(data.fixes, "user", "time", "lat") == [("07", NOON, 40.7), ("7", NOON, 40.7)]
    assert data.report.reasons == {"no time": 1}


def test_a_dataset_does_not_change_with_the_frame_it_came_from():
    frame = pd.DataFrame({"user": "a", "time": [NOON], "lat": 40.7, "lon": -74.0})
    data = mobviz.load(frame)
    frame.loc[0, "lat"] = 0
    assert data.fixes["lat"][0] == 40.7


def test_the_monthly_files_of_timeline_give_visits_and_the_fixes_of_journeys():
    span = {"startTimestampMs": "1709294400000", "endTimestamp": "2024-03-01T13:00:00Z"}
    home = {"latitudeE7": 407000000, "longitudeE7": -740000000, "placeId": "home"}
    visit = {"placeVisit": {"location": home, "duration": span}}
    journey = {"activitySegment": {"startLocation": home, "endLocation": home, "duration": span}}
    data = read({"me.json": json.dumps({"timelineObjects": [visit, journey]})})
    assert rows(data.sessions, "place", "start") == [("home", NOON)]
    assert utc(data.fixes["time"]) == ["2024-03-01 12:00:00", "2024-03-01 13:00:00"]


def test_an_id_in_merged_cells_holds_for_each_row():
    book = openpyxl.Workbook()
    book.active.append(["user", "time", "lat", "lon"])
    for minute, user in enumerate(["a", None, "b", None]):
        book.active.append([user, f"2024-03-01 12:0{minute}", 45, 9])
    book.active.merge_cells("A2:A3")
    book.save(saved := BytesIO())
    data = read({"a.xlsx": saved.getvalue()})
    assert (list(data.fixes["user"]), data.report.reasons) == (["a", "a", "b"], {"no id": 1})
