import pytest

from mobviz import Dataset
from mobviz.core.coverage import measure_coverage
from mobviz.encounters.extraction import EncounterRules
from mobviz.individual import companions, portray
from mobviz.individual.period import timeline
from tests.tables import fixes, table

DAY = 1_440


def test_range_is_weighted_by_time_and_gaps_are_not_travelled():
    rows = [("a", minute, 0) for minute in range(0, 31, 10)]
    rows += [("a", minute, 1_000) for minute in range(500, 531, 10)]
    movement = portray(Dataset(fixes=fixes(rows)), "a").movement
    assert (movement.travelled_m.sum(), movement.gyration_m) == pytest.approx((0, 500))


def test_a_night_is_cut_at_local_midnight():
    sessions = table([("a", "home", 13 * 60, 22 * 60)], "user place start end")
    data = Dataset(sessions=sessions, user_timezones={"a": "Asia/Tokyo"})
    assert portray(data, "a").diary[["hour", "hours"]].to_numpy().tolist() == [
        [22, 2],
        [0, 7],
    ]
    assert portray(data, "a", "2024-01-01", "2024-01-02").places["hours"].tolist() == [2]


def test_a_weekly_habit_shows_at_a_week_and_not_at_a_day():
    rows = [("a", str(day % 7), day * DAY, day * DAY + 600) for day in range(14)]
    data = Dataset(sessions=table(rows, "user place start end"))
    assert portray(data, "a").same_place == {1: 0.0, 7: 1.0}


def test_companions_are_ranked_by_time_together():
    rows = [("a", "X", 0, 30), ("b", "X", 0, 120), ("c", "X", 60, 180)]
    data = Dataset(sessions=table(rows, "user place start end"))
    assert companions(data, "b", EncounterRules()).to_numpy().tolist() == [
        ["c", 1, 1],
        ["a", 1, 0.5],
    ]
    later = companions(data, "b", EncounterRules(), "2024-01-01 01:30")
    assert later.to_numpy().tolist() == [["c", 1, 0.5]]


def test_a_mistyped_year_stretches_neither_coverage_nor_the_default_days():
    times = [0, 10, 20, 30, 40, 2 * DAY, 80 * 365 * DAY]
    data = Dataset(fixes=fixes([("a", minute, 0) for minute in times]))
    coverage = measure_coverage(data)
    assert coverage.counts.tolist() == [[5, 0, 1, 1]]
    assert coverage.people["gaps"].tolist() == [2]
    assert (str(timeline(data, "a").period)[:10], timeline(data, "a").other_days) == (
        "2024-01-01",
        1,
    )
    assert timeline(data, "a").period.end.year == 2024


def test_time_on_the_move_is_not_time_at_the_same_place():
    minutes = range(0, 3 * DAY, 10)
    rows = [("a", at, 0 if at % DAY <= DAY / 4 else 500 * (at % 70)) for at in minutes]
    same_place = portray(Dataset(fixes=fixes(rows)), "a").same_place
    assert same_place[1] == pytest.approx(0.25, abs=0.03)


def test_time_within_a_visit_is_no_silence():
    stays = [(0, 600), (1, 2), (601, 602), (602, 603), (603, 604), (634, 640)]
    sessions = table([("a", "home", *stay) for stay in stays], "user place start end")
    sampling = measure_coverage(Dataset(sessions=sessions)).people.iloc[0]
    assert (sampling["gaps"], sampling["longest_gap"].total_seconds()) == (1, 30 * 60)
