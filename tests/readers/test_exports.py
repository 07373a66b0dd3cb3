"""Exports by their specifications, unknown headers, companions and attributes."""

import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from mobviz.readers.recognition.ids import ids_from_names
from tests.readers.files import FIXES, assert_same, at_times, read, rows, utc, zipped
from tests.readers.test_kinds import T, log, spans

RADIUS = "Timestamp,User-Name,Acct-Status-Type,Acct-Session-Id,Acct-Session-Time,Called-Station-Id"


def test_interim_updates_keep_a_session_open_and_follow_it_to_another_access_point():
    records = [
        (0, "a,1,s,0,x"), (600, "a,3,s,600,x"), (1200, "a,3,s,1200,x"), (1500, "a,2,s,1500,x"),
        (0, "b,1,t,0,x"), (600, "b,3,t,600,x"), (1200, "b,3,t,1200,x"),  # its Stop was lost
        (0, "c,1,u,0,x"), (600, "c,3,u,600,x"), (1200, "c,3,u,1200,y"), (1500, "c,2,u,1500,y"),
        (900, "d,3,v,300,x"), (5, ",7,w,,x"),
    ]  # fmt: skip
    assert spans(read(log(RADIUS, *records)).sessions) == [
        ("a", "x", 0, 1500),
        ("b", "x", 0, 1200),
        ("c", "x", 0, 600),
        ("c", "y", 600, 1500),
        ("d", "x", 600, 900),
    ]


def test_two_sessions_at_once_are_paired_by_their_ids_and_delays_are_taken_off():
    records = [
        (0, "a,Start,s,,x,0"),
        (15, "a,Start,t,,x,5"),
        (50, "a,Stop,t,,x,0"),
        (90, "a,Stop,s,,x,0"),
    ]
    data = read(log(RADIUS + ",Acct-Delay-Time", *records))
    assert spans(data.sessions) == [("a", "x", 0, 90), ("a", "x", 10, 50)]


@pytest.mark.parametrize("point", ["00-10-A4-23-19-C0", "00:10:a4:23:19:c0", "library-2"])
def test_the_networks_name_is_no_part_of_the_access_point(point):
    records = [
        (60, f"{user},Stop,s,60,{point}{ssid}")
        for user, ssid in zip("ab", ("", ":a:b"), strict=True)
    ]
    assert set(read(log(RADIUS, *records)).sessions["place"]) == {point}


def test_an_anonymous_name_gives_way_to_the_device():
    names = {"Anonymous@u.edu": "m1", "@u.edu": "m2", "anna@u.edu": "m3"}
    records = [(60, f"{name},Stop,s,60,x,{device}") for name, device in names.items()]
    assert read(log(RADIUS + ",Calling-Station-Id", *records)).users == ("anna@u.edu", "m1", "m2")


def test_an_open_session_of_freeradius_lasts_until_its_last_update():
    header = "username,calledstationid,acctstarttime,acctupdatetime,acctstoptime\n"
    data = read(f"{header}a,x,{T},{T + 60},{T + 90}\nb,x,{T},{T + 60},NULL")
    assert spans(data.sessions) == [("a", "x", 0, 90), ("b", "x", 0, 60)]


def test_a_call_with_an_end_is_an_event_and_no_meeting():
    data = read(
        "calling_number,called_number,call_start,call_end,cell"
        f"\na,b,{T},{T + 60},x\nb,a,{T + 99},,y"
    )
    assert list(data.events["duration"].dt.total_seconds().fillna(-1)) == [60, -1]
    assert mobviz.find_encounters(data).empty


def test_both_parties_are_at_their_own_towers():
    header = "time,a_number,b_number,lac_a,cell_a,lac_b,cell_b"
    data = read(
        log(header, (0, "a,b,1,7,2,7"), (0, "b,a,2,7,1,7"), (9, "c,b,,,2,8"), (9, "a,z,1,7,,"))
    )
    assert rows(data.events, "user", "place") == [
        ("a", "7 (1)"),
        ("a", "7 (1)"),
        ("b", "7 (2)"),
        ("b", "8"),
    ]


@pytest.mark.parametrize(
    "header",
    ["caller_id,receiver_id,caller_cell,receiver_cell", "source,target,src_antenna,dst_antenna"],
)
def test_other_names_for_both_parties_and_their_towers(header):
    data = read(log(f"time,duration,{header}", (0, "60,a,b,x,y")))
    assert (rows(data.events, "user", "place"), len(data.encounters)) == (
        [("a", "x"), ("b", "y")],
        0,
    )


def test_both_parties_are_at_their_own_coordinates():
    header = "time,caller,callee,caller_lat,caller_lon,callee_lat,callee_lon"
    assert rows(read(log(header, (0, "a,b,45,9,42,12"))).fixes, "user", "lat") == [
        ("a", 45),
        ("b", 42),
    ]


def test_cells_find_their_towers_within_their_location_areas():
    calls = log("time,imsi,lac,ci", (0, "a,1,7"), (0, "b,2,7"))
    data = read({"calls.csv": calls, "towers.csv": "area,cell,lon,lat\n1,7,9,45\n2,7,12,42"})
    assert rows(data.events.merge(data.places), "user", "lat") == [("a", 45), ("b", 42)]


def test_ais_is_in_utc_and_its_base_stations_are_no_vessels():
    lines = (
        f"\n05/07/2024 10:00:00,{sort},{at},55.7,12.6"
        for at, sort in enumerate(["Class B", "Base Station"])
    )
    data = read("# Timestamp,Type of mobile,MMSI,Latitude,Longitude" + "".join(lines))
    assert (data.users, utc(data.fixes["time"])) == (("0",), ["2024-07-05 10:00:00"])


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Year,Month,Day,Hour,Minute,Second", "2024,7,5,9,5,0"),
        ("Date,Hr,Min,FixTime", "2024-07-05,9,05,38"),
        ("Year,Month,Day,Time", "2024,7,5,09:05"),
        ("Year,DOY,Hour,Minute", "2024,187,9,5"),
        ("Date,Time", "2024-07-05,090500"),
        ("Time,Second", "2024-07-05 09:05,0"),
        ("FixTime,Acquired", "38,2024-07-05 09:05"),
        ("Datum,Uhrzeit", "05.07.2024,09:05"),
        ("Date (mm/dd/yyyy),Time", "07/05/2024,09:05"),
        ("Local Date,UTC Date,UTC Time,Local Time", "2024-07-09,2024-07-05,07:05,09:05"),
        ("prise", "2024-07-05 09:05:00.0 +0200 CEST"),
        ("zeit", "1720163100000"),
    ],
)
def test_times_in_several_columns_or_under_unknown_headers(header, values):
    data = read(f"user,lat,lon,{header}\na,52.5,13.4,{values}")
    assert utc(data.fixes["time"]) == ["2024-07-05 07:05:00"]


def test_milliseconds_in_a_column_of_their_own_keep_fixes_apart():
    times = read(log("time,ms,lat,lon", (0, "0,45,9"), (0, "50,45,9"))).fixes["time"]
    assert list(times.dt.microsecond) == [0, 50_000]


def test_dotted_dates_are_asked_about_where_the_month_may_come_first():
    assert at_times("3.1.22 10:00", "4.1.22 10:00").fixes["time"].dt.month.tolist() == [1, 1]
    with pytest.raises(InputError, match="ambiguous"):
        at_times("1.3.22 10:00", "1.4.22 10:00")


def test_columns_that_could_go_either_way_are_offered_as_answers():
    text = FIXES.replace("user,time,lat,lon", "wer,wann,breite,laenge")
    with pytest.raises(InputError) as asked:
        read(text)
    assert list(asked.value.answers) == [
        "user: wer, lat: breite, lon: laenge",
        "user: wer, lat: laenge, lon: breite",
    ]
    assert_same(read(text, **next(iter(asked.value.answers.values()))), read(FIXES))


def test_failed_fixes_have_no_position():
    data = read(log("time,lat,lon", (0, "NA,NA"), (1, "NaN,NaN"), (2, "N/A,N/A"), (3, "45,9")))
    assert data.report.reasons == {"no position": 3}


@pytest.mark.parametrize(
    "day",
    [
        "202407{}",
        "{}-07-2024",
        "07_{}_2024",
        "2024/07/{}",
        "{}Jul2024",
        "202407{}T101500",
        "July {}, 2024",
        "date=2024-07-{}/part-0",
        "24-07-{}",
    ],
)
def test_a_date_in_a_path_names_nobody(day):
    files = [f"s/{who}/{day.format(at)}.gpx" for who in ("j.li", "j.wu") for at in (15, 16)]
    assert list(ids_from_names([files]).values()) == ["j.li", "j.li", "j.wu", "j.wu"]


def test_a_year_in_a_name_is_a_date_only_if_the_records_are_of_that_year():
    def files(*years):
        names = ("cow_2022.csv", "cow_2023.csv")
        return {n: f"time,lat,lon\n{year}-05-01,45,9" for n, year in zip(names, years, strict=True)}

    assert read(files(2022, 2023)).users == ("cow",)
    assert read(files(2023, 2023)).users == ("2022", "2023")


@pytest.mark.parametrize("key", ["user", "goat"])
def test_folders_of_keys_and_values(key):
    files = {
        f"s/{key}={who}/day={day}/part.{day}.csv": f"time,lat,lon\n{T + day},45,9"
        for who in ("a", "b")
        for day in (1, 2)
    }
    assert read(files).record_counts.to_dict() == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("battery.csv", log("time,user,level", (0, "anna,90"), (9, "anna,80"))),
        ("anna_accel.csv", log("time,x,y,z", (0, "0.1,0.2,9.8"), (9, "0.1,0.3,9.7"))),
        ("weather.csv", "day,rain,wind\n2024-03-15,0.5,3.5\n2024-03-16,0.1,2.5"),
        ("codebook.csv", "variable,meaning\nlat,degrees north"),
        ("said.txt", 'He said "go\nand, went\na,b,c,d\n'),
        ("notes.txt", "Collected in March.\nThe second collar, sadly, failed."),
    ],
)
def test_a_companion_is_named_and_passed_over(name, content):
    data = read({"s.zip": zipped({"gps.csv": FIXES, name: content})})
    assert data.report.notes == (f"Not read as data: s.zip/{name}.",)
    assert_same(data, read(FIXES))


@pytest.mark.parametrize(
    "listed",
    [
        "id,sex,herd\nanna,f,north\nZoë,m,south\ncy,m,south",
        "Tier,sex\nanna,f\nZoë,m",
        "animal,sex,date,site\nanna,f,2024-01-01,x\nZoë,m,2024-01-01,y",
        "tag-id,animal-id,sex,deploy-on-date,deploy-on-latitude,deploy-on-longitude\n"
        "1,anna,f,2024-01-01,45,9\n2,anna,f,2024-02-01,45,9\n3,Zoë,m,2024-01-01,45,9",
    ],
)
def test_a_table_keyed_by_id_gives_attributes(listed):
    data = read({"gps.csv": FIXES, "who.csv": listed})
    assert rows(data.individuals, "user", "sex") == [("Zoë", "m"), ("anna", "f")]
    assert_same(data, read(FIXES))


def test_columns_that_are_constant_within_each_individual_are_attributes():
    frame = pd.DataFrame({"user": list("aabb"), "time": T + pd.RangeIndex(4), "lat": 45, "lon": 9})
    frame = frame.assign(age=[3, 3, None, 5], mood=list("xyzz"), remark=["lame", "", "", ""])
    individuals = mobviz.load(frame).individuals
    assert individuals.to_dict("list") == {"user": ["a", "b"], "age": [3, 5]}


@pytest.mark.parametrize(
    ("header", "name"), [("t,i,j,status_i,status_j\n", "status"), ("", "group")]
)
def test_contacts_give_the_attributes_of_both_sides(header, name):
    data = read(header + "20,1,2,MED,NUR\n40,1,2,MED,NUR\n40,2,3,NUR,PAT\n60,1,3,MED,PAT")
    assert data.individuals[name].tolist() == ["MED", "NUR", "PAT"]
