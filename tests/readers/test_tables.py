"""Tables as people save them."""

from io import BytesIO

import openpyxl
import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from mobviz.plots.downloads import to_csv
from mobviz.readers.preview import preview
from tests.readers.files import FIXES, assert_same, read, rows

HEADER, *LINES = FIXES.splitlines()
BODY = "\n".join(LINES)
SAVED_AS = {
    "semicolons and decimal commas": FIXES.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        f'"{line}"' for line in FIXES.replace(",", '","').replace(".", ",").splitlines()
    ),
    "tabs": FIXES.replace(",", "\t"),
    "bars": FIXES.replace(",", "|"),
    "aligned with spaces": FIXES.replace(",", "   "),
    "spaces after commas": FIXES.replace(",", ", "),
    "Windows line ends": FIXES.replace("\n", "\r\n"),
    "old Mac line ends": FIXES.replace("\n", "\r"),
    "byte-order mark": FIXES.encode("utf-8-sig"),
    "UTF-16": FIXES.encode("utf-16"),
    "Windows-1252": FIXES.encode("cp1252"),
    "decomposed accents": FIXES.replace("ë", "e\u0308", 1),
    "typographic minus": FIXES.replace(",-", ",−"),
    "hemispheres": FIXES.replace(",-", "° N,W "),
    "title": f"Export of 1 March\nDevice,X1\n\n{FIXES}",
    "separator hint": f"sep=,\n{FIXES}",
    "other names": f"Person ID,Timestamp,Latitude (deg),LNG\n{BODY}",
    "blank lines": FIXES.replace("\n", "\n\n  \n") + ",,,\n",
    "a comma after each row": HEADER + "\n" + BODY.replace("\n", ",\n") + ",",
    "a comma after one row": FIXES.replace("-74.007", "-74.007,"),
    "a comma after the header": f"{HEADER},\n{BODY}",
    "row names from R": HEADER + "".join(f"\n{at},{line}" for at, line in enumerate(LINES, 1)),
    "rows out of order": "\n".join([HEADER, *LINES[::-1]]),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_the_same_table_saved_another_way(content):
    data = read(content)
    assert_same(data, read(FIXES))
    assert data.report.rows_read == 4


def test_the_clean_table():
    assert rows(read(FIXES).fixes, "user", "time", "lat", "lon")[2] == (
        "anna",
        pd.Timestamp("2024-03-15 10:00", tz="America/New_York"),
        40.7128,
        -74.006,
    )


def test_ids_stay_as_typed():
    ids = ["06", "6", "NA", "360610199004"]
    data = read("user,time,lat,lon\n" + "\n".join(f"{each},1700000000,1,1" for each in ids))
    assert data.users == tuple(sorted(ids))


def test_whole_numbers_saved_as_fractions_are_the_same_ids():
    data = read("user,place,time,other\n1,7,1700000000,2.0\n2,7,1700000100,")
    assert rows(data.ties, "user_a", "user_b") == [("1", "2")]


def test_ids_that_differ_only_in_case_are_pointed_out():
    data = read(FIXES.replace("anna", "Anna", 1))
    assert data.users == ("Anna", "Zoë", "anna")
    assert "Anna and anna differ only in case" in data.report.notes[0]


def test_markup_in_ids_survives_a_download():
    ids = ["![](x)", "<b>x</b>", "=1+1", 'a "b", c']
    data = mobviz.load(pd.DataFrame({"user": ids, "time": 1_700_000_000, "lat": 1.0, "lon": 1.0}))
    assert data.users == read(to_csv(data.fixes)).users == tuple(sorted(ids))


def test_a_decimal_comma():
    assert read("user;time;lat;lon\na;2024-03-01 10:00;-34,60;-58,38").fixes["lat"][0] == -34.6


def test_degrees_minutes_and_seconds():
    fixes = read("user;time;lat;lon\na;1700000000;34°36'18\"S;58° 22.8' W").fixes
    assert rows(fixes, "lat", "lon")[0] == pytest.approx((-34.605, -58.38))


@pytest.mark.parametrize(
    ("header", "values", "seconds"),
    [
        ("duration", ("1,260", "2,5"), [1.26, 2.5]),
        ("duration", ("1 260", "45"), [1260, 45]),
        ("duration (min)", ("1.5", "2"), [90, 120]),
        ("duration_ms", ("1500", "2000"), [1.5, 2]),
        ("duration", ("0:21:00", "0 days 01:00:00"), [1260, 3600]),
    ],
)
def test_durations(header, values, seconds):
    text = f"user;place;time;{header}" + "".join(
        f"\n{at};x;1700000000;{each}" for at, each in enumerate(values)
    )
    assert list(read(text).events["duration"].dt.total_seconds()) == seconds


@pytest.mark.parametrize("value", ["1,260", "1.260", "21:00"])
def test_ambiguous_durations_are_refused(value):
    with pytest.raises(InputError, match=f"{value}' could"):
        read(f"user;place;time;duration\na;x;1700000000;{value}\nb;x;1700000000;45")


def test_each_faulty_row_is_listed_with_its_line_and_values():
    faulty = [
        "",
        "bob,soon,40.7,-74",
        ",1700000000,40.7,-74",
        "bob,1700000000,,-74",
        "bob,1700000000,91,181",
        "bob,1700000000,40,7,-74",
        LINES[0],
    ]
    aside = read("Title\n" + FIXES + "\n".join(faulty)).report.set_aside
    assert rows(aside, "row", "reason") == [
        (8, "unreadable time"),
        (9, "no id"),
        (10, "no position"),
        (11, "position off the globe"),
        (12, "wrong number of fields"),
        (13, "repeated row"),
    ]
    assert rows(aside, "file", "user", "time", "lat")[0] == ("data.csv", "bob", "soon", "40.7")


def test_an_open_quote_does_not_swallow_the_rows_below():
    text = "user,time,place\n" + 'a,1700000000,"Joe\n' + "a,1700000100,gym\n" * 3
    with pytest.raises(InputError, match="quote that opens in row 2"):
        read(text)


@pytest.mark.parametrize(
    "columns",
    [["user", "time", "latitude", "lon"], {"user": 0, "time": 1, "lat": 2, "lon": "column 4"}],
)
def test_a_headerless_table_needs_its_columns_assigned(columns):
    with pytest.raises(InputError, match="no header"):
        read(BODY)
    assert_same(read(BODY, columns=columns), read(FIXES))


def test_a_preview_suggests_columns_for_a_headerless_table():
    (sort,) = preview({"a.csv": BODY.encode(), "b.csv": BODY.encode()})
    kind, columns = sort.suggest()
    assert (sort.files, kind, len(sort.head)) == (["a.csv", "b.csv"], "fixes", 4)
    assert_same(read(BODY, columns=columns), read(FIXES))


def test_a_preview_does_not_suggest_a_latitude_beyond_90():
    (sort,) = preview({"a.csv": b"a,2024-03-01 10:00,-122.4,37.7\n"})
    assert list(
        read("a,2024-03-01 10:00,-122.4,37.7\n", columns=sort.suggest()[1]).fixes["lat"]
    ) == [37.7]


@pytest.mark.parametrize("turn", [dict, lambda pairs: {name: role for role, name in pairs}])
def test_unknown_names_are_listed_and_can_be_assigned(turn):
    text = f"wer,wann,breite,laenge\n{BODY}"
    with pytest.raises(InputError, match="wer, wann, breite, laenge"):
        read(text)
    columns = turn(zip(HEADER.split(","), ["wer", "wann", "breite", "laenge"], strict=True))
    assert_same(read(text, columns=columns), read(FIXES))


def test_people_under_an_unknown_name_are_not_merged_into_one():
    text = "goat,time,lat,lon" + "".join(
        f"\n{goat},170000{at}000,46.{goat}{at},8" for goat in (1, 2) for at in range(3)
    )
    assert read(text).users == ("1", "2")
    assert read(text, columns={"user": None}).users == ("data",)


@pytest.mark.parametrize(("ids", "users"), [("aabb", ("a", "b")), ("0123", ("data",))])
def test_a_column_named_id_names_people_unless_it_numbers_rows(ids, users):
    text = "id,time,lat,lon" + "".join(f"\n{each},170000{at}000,1,1" for at, each in enumerate(ids))
    assert read(text).users == users


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"timezone": "Rome"}, "such as Europe/Rome"),
        ({"timezone": "../../etc/passwd"}, "no time zone"),
        ({"kind": "tracks"}, "fixes, visits"),
        ({"kind": "ties"}, "no column for user_b"),
        ({"date_order": "dym"}, "dmy, mdy"),
        ({"bare_times": True}, "local, utc"),
        ({"columns": {"colour": "x1"}}, "not a role"),
        ({"columns": {"user": "nobody"}}, "no column 'nobody'"),
        ({"columns": {"lat": "lon", "lon": "lon"}}, "two roles"),
        ({"columns": "user"}, "Give columns as"),
        ({"per_file": {"other.csv": {"kind": "fixes"}}}, "no file 'other.csv'"),
        ({"per_file": {"data.csv": "fixes"}}, "Give per_file as"),
        ({"max_gigabytes": 0}, "positive"),
    ],
)
def test_bad_choices_are_named(choices, message):
    with pytest.raises(InputError, match=message):
        read(FIXES, **choices)


def test_a_workbook_with_typed_cells_a_title_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Collected in March"])
    sheet = book.create_sheet("fixes")
    for row in (["Field log"], [], HEADER.split(",")):
        sheet.append(row)
    for user, time, lat, lon in (line.split(",") for line in LINES):
        sheet.append([user, pd.Timestamp(time).to_pydatetime(), float(lat), float(lon)])
    book.save(saved := BytesIO())
    data = read({"log.xlsx": saved.getvalue()})
    assert_same(data, read(FIXES))
    assert data.report.notes == ("Not read as data: log.xlsx/Sheet.",)
