import pandas as pd
import pytest

import mobviz
from mobviz import InputError
from mobviz.readers.preview import activity_by_hour
from tests.readers.files import at_times, read, utc

AUTUMN = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
AUTUMN_UTC = ["2023-10-28 23:30:00"] + [
    f"2023-10-29 {time}:00" for time in ("00:00", "00:30", "01:00", "01:30", "02:00")
]


def test_offsets_across_the_spring_change_are_ten_minutes_apart():
    times = at_times("2018-03-25 01:55+01:00", "2018-03-25 03:05+02:00").fixes["time"]
    assert times[1] - times[0] == pd.Timedelta(minutes=10)


def test_one_clock_reading_with_two_offsets_is_two_fixes():
    times = at_times("2023-10-29 02:30+02:00", "2023-10-29 02:30+01:00").fixes["time"]
    assert times[1] - times[0] == pd.Timedelta(hours=1)


@pytest.mark.parametrize(
    ("arrange", "step"), [(list, 0), (list, 1e-4), (reversed, 1e-4), (lambda rows: rows * 2, 1e-4)]
)
def test_bare_times_run_through_the_repeated_hour(arrange, step):
    rows = [f"a,2023-10-29 {time},{52.5 + at * step},13.4" for at, time in enumerate(AUTUMN)]
    data = read("\n".join(["user,time,lat,lon", *arrange(rows)]))
    assert utc(data.fixes["time"]) == AUTUMN_UTC
    assert data.fixes["lat"].is_monotonic_increasing


def test_no_fix_is_lost_when_the_repeated_hour_was_sorted_by_the_clock():
    data = at_times(*(f"2023-10-29 {time}" for time in sorted(AUTUMN)))
    assert utc(data.fixes["time"]) == AUTUMN_UTC


def test_a_visit_may_end_in_the_second_pass_of_the_repeated_hour():
    text = "user,place,start,end\na,x,2023-10-29 02:40,2023-10-29 02:10"
    visit = read(text, timezone="Europe/Berlin").visits.iloc[0]
    assert visit["end"] - visit["start"] == pd.Timedelta(minutes=30)


def test_a_time_in_the_skipped_hour_is_read_on_the_old_clock():
    data = at_times("2024-03-31 01:50", "2024-03-31 02:10")
    assert utc(data.fixes["time"]) == ["2024-03-31 00:50:00", "2024-03-31 01:10:00"]


def test_an_instant_takes_its_weekday_and_hour_from_the_coordinates():
    data = at_times("2024-01-01T23:30Z", lat=35.68, lon=139.69)
    time = data.fixes["time"][0]
    assert (data.timezone, time.day_name(), time.hour // 2) == ("Asia/Tokyo", "Tuesday", 4)


def test_epochs_of_any_unit_share_a_column():
    epochs = ["1700000000", "1700000000.5", "1700000001000", "1700000002000000"]
    times = at_times(*epochs, "1700000003000000000").fixes["time"]
    seconds = (times - pd.Timestamp("2023-11-14 22:13:20Z")).dt.total_seconds()
    assert list(seconds) == [0, 0.5, 1, 2, 3]


@pytest.mark.parametrize(
    "written",
    [
        "07/30/2024 11:36",
        "30/07/2024 11:36",
        "7/30/24 11:36 AM",
        "30.07.2024 11:36:00",
        "2024/07/30 11:36",
        "2024-07-30T11:36:00.000",
        "30 Jul 2024 11:36",
        "30-JUL-24 11:36",
        "July 30, 2024 11:36 am",
        "Tue Jul 30 09:36:00 +0000 2024",
        "Tue, 30 Jul 2024 09:36:00 GMT",
        "2024-07-30 09:36:00 UTC",
        "2024-07-30 15:06+0530",
        "2024-07-30 04:36:00-05",
        "20240730113600",
        "20240730T093600Z",
        "45503.483333",
        " 1722332160 ",
    ],
)
def test_times_as_people_write_them(written):
    assert utc(at_times(written).fixes["time"]) == ["2024-07-30 09:36:00"]


def test_noon_and_midnight_on_a_twelve_hour_clock():
    data = at_times("7/30/2024 12:05 AM", "7/30/2024 12:05 PM", "7/30/2024 1:05 PM")
    assert list(data.fixes["time"].dt.hour) == [0, 12, 13]


@pytest.mark.parametrize(
    ("zone", "shown"),
    [
        ("UTC", ["2024-01-05 10:00:00Z", "2024-07-05 10:00:00Z"]),
        ("Europe/London", ["2024-01-05 10:00:00+0000", "2024-07-05 11:00:00+0100"]),
        ("-03:30", ["2024-01-05 06:30:00-0330", "2024-07-05 06:30:00-0330"]),
    ],
)
def test_times_set_aside_are_shown_on_the_datasets_clock(zone, shown):
    lines = [f"a,2024-{month}-05T10:00Z,1,1" for month in ("01", "01", "07", "07")]
    data = read("\n".join(["user,time,lat,lon", *lines]), timezone=zone)
    assert list(data.report.set_aside["time"]) == shown


def test_ambiguous_dates_need_a_choice():
    with pytest.raises(InputError, match=r"07/09/2019 10:00.*ambiguous.*date order"):
        at_times("07/09/2019 10:00")
    months = [
        at_times("07/09/2019 10:00", date_order=order).fixes["time"][0].month
        for order in ("dmy", "mdy")
    ]
    assert months == [9, 7]


def test_dates_in_both_orders_are_refused():
    with pytest.raises(InputError, match="mix day first and month first"):
        at_times("07/30/2024 11:36", "30/07/2024 11:36")


def test_one_file_shows_the_date_order_for_its_siblings():
    header = "time,lat,lon\n"
    data = read(
        {"a.csv": header + "07/09/2019 10:00,1,1", "b.csv": header + "17/09/2019 10:00,1,1"}
    )
    assert list(data.fixes["time"].dt.month) == [9, 9]


def test_an_end_shows_the_date_order_for_its_start():
    data = read("user,place,start,end\na,x,12/09/2019 23:00,13/09/2019 01:00")
    assert utc(data.visits["start"]) == ["2019-09-12 23:00:00"]


def test_dates_apart_from_times_of_day_run_past_midnight():
    visits = read("user,place,date,start,end\na,x,2024-03-01,23:30,00:30").visits
    assert utc(visits["start"]) + utc(visits["end"]) == [
        "2024-03-01 23:30:00",
        "2024-03-02 00:30:00",
    ]


@pytest.mark.parametrize(
    "written",
    [
        "10:00",
        "yesterday",
        "2024-02-30 10:00",
        "2024-03-01 25:00",
        "9999-12-31",
        "1e400",
        "2024-03-01 10:00 EST",
    ],
)
def test_what_is_no_time_is_set_aside(written):
    data = at_times("2024-03-01 10:00", "2024-03-01 10:01", written)
    assert data.report.reasons == {"unreadable time": 1}


def test_bare_times_are_local_unless_the_user_says_utc():
    local, universal = (at_times("2024-07-30 11:00", bare_times=each) for each in (None, "utc"))
    assert [data.fixes["time"][0].hour for data in (local, universal)] == [11, 13]
    assert local.report.has_bare_times and universal.report.has_bare_times
    assert [activity_by_hour(data).argmax() for data in (local, universal)] == [11, 13]
    assert not at_times("2024-07-30T11:00Z").report.has_bare_times


def test_the_zone_is_given_else_from_coordinates_else_from_offsets_else_utc():
    events = "user,place,time\na,x,2024-01-01 10:00"
    assert at_times("2024-01-01 10:00+09:00", timezone="asia/dubai").timezone == "Asia/Dubai"
    assert at_times("2024-01-01 10:00+09:00").timezone == "Europe/Berlin"
    assert read(events + "+05:30").timezone == "UTC+05:30"
    assert read(events + "+05:30").events["time"][0].hour == 10
    assert read(events).timezone == "UTC"
    assert (
        read({"a.csv": events, "b.csv": "place,lat,lon\nx,35.68,139.69"}).timezone == "Asia/Tokyo"
    )


def test_offsets_that_follow_summer_time_keep_the_hours_as_written():
    data = read("user,place,time\na,x,2024-01-10T09:00-05:00\na,x,2024-07-10T09:00-04:00")
    assert list(data.events["time"].dt.hour) == [9, 9]


def test_people_keep_the_zones_they_live_in():
    places = {"a": "40.7,-74", "b": "40.8,-74", "c": "35.68,139.69", "d": "42.33,-83.05"}
    data = read(
        "user,time,lat,lon\n"
        + "\n".join(f"{user},2024-01-01 09:00,{at}" for user, at in places.items())
    )
    assert (data.timezone, data.user_timezones) == ("America/New_York", {"c": "Asia/Tokyo"})
    assert [data.trace(user).times[0].hour for user in data.users] == [9] * 4


def test_a_frame_keeps_its_zone_where_there_are_no_coordinates():
    time = pd.Timestamp("2024-01-01 09:00", tz="Europe/Rome")
    assert (
        mobviz.load(pd.DataFrame({"user": ["a"], "place": "x", "time": time})).timezone
        == "Europe/Rome"
    )


def test_a_mistyped_year_is_set_aside_but_a_long_pause_is_not():
    usual = [f"2024-03-01 10:0{minute}" for minute in range(8)]
    assert at_times(*usual, "2042-03-01 10:09").report.reasons == {
        "date a decade or more from the rest": 1
    }
    assert len(at_times("2007-03-01 10:00", "2011-03-01 10:00").fixes) == 2
    assert len(at_times(*usual, *(time.replace("2024", "2004") for time in usual)).fixes) == 16


def test_times_of_day_as_bare_numbers_are_not_read_as_1970():
    with pytest.raises(InputError, match="small numbers"):
        read("user,place,date,time\na,x,2024-03-01,1030")


def test_an_hourly_logger_at_rest_loses_no_fix_in_the_repeated_hour():
    lines = [f"a,2023-10-29 0{hour}:00,52.5,13.4" for hour in (0, 1, 2, 2, 3, 4)]
    assert len(read("\n".join(["user,time,lat,lon", *lines])).fixes) == 6


@pytest.mark.parametrize("times", [["02:10"], ["02:10", "02:20"]])
def test_repeated_rows_do_not_fill_the_other_pass_of_the_repeated_hour(times):
    lines = [f"a,2023-10-29 {time},52.5,13.4" for time in ("01:50", *times, "03:10")]
    for repeated in (lines * 2, sorted(lines * 2)):
        assert len(read("\n".join(["user,time,lat,lon", *repeated])).fixes) == len(lines)
