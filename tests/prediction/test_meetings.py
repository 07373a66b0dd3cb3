from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from mobviz import InputError, InsufficientData, evaluate_meetings, forecast_meetings
from mobviz.prediction.meetings import features
from mobviz.prediction.meetings.windows import Spans, split
from mobviz.synthetic import city_calls, town
from tests.encounters.naive import DAY, sessions
from tests.forecasting.journeys import dataset, wander
from tests.tables import at

HOUR = timedelta(hours=1)


def seminar(days=29):
    """Each morning a to h meet in the hall for 50 min. On Mondays a and x meet at the gym."""
    rows = [
        (u, "hall", day * DAY + 540, day * DAY + 590) for day in range(days) for u in "abcdefgh"
    ]
    rows += [
        (u, "gym", day * DAY + 1_080, day * DAY + 1_180) for day in range(0, days, 7) for u in "ax"
    ]
    return rows + [("x", "home", day * DAY + 1_300, day * DAY + 1_440) for day in range(days)]


def by_pair(table):
    return table.set_index(table["user_a"].astype(str) + table["user_b"].astype(str))


def test_everyone_in_a_crowd_has_their_own_probability_place_and_time():
    pairs = by_pair(forecast_meetings(sessions(seminar()), users="a"))
    crowd = pairs.drop("ax")
    assert (crowd["probability"] > 0.9).all()
    assert (len(crowd), *crowd["place"].unique()) == (7, "hall")
    assert (crowd["duration"] == timedelta(minutes=50)).all()
    assert pairs.loc["ax", "probability"] < 0.3
    assert pairs.loc["ax", ["frequency", "place"]].tolist() == [pytest.approx(5 / 29), "gym"]


def test_the_window_decides_who_meets():
    def evening(day):
        start = at(day * DAY + 1_080)
        return by_pair(forecast_meetings(sessions(seminar(70)), start=start, end=start + 2 * HOUR))

    monday, tuesday = evening(63)["probability"], evening(64)["probability"]
    assert monday.index[0] == "ax"
    assert monday["ax"] > 2 * tuesday["ax"]
    assert monday["ab"] < 0.05


@pytest.mark.parametrize("kind", ["sessions", "events", "fixes"])
def test_nothing_from_the_start_on_is_read(kind, small_campus):
    makers = {
        "events": lambda: city_calls(people=20, places=5, weeks=2),
        "fixes": lambda: town(people=7, weeks=1),
    }
    data = makers.get(kind, lambda: small_campus)().data
    table, edge = getattr(data, kind), "start" if kind == "sessions" else "time"
    start = table[edge].quantile(0.7).normalize() + timedelta(hours=10, minutes=5)
    past = table[table[edge] < start].reset_index(drop=True)
    if kind == "sessions":  # those in progress run on for another day instead
        past["end"] = past["end"].mask(past["end"] > start, start + 24 * HOUR)
    whole, blind = (
        forecast_meetings(each, start=start, end=start + 12 * HOUR, reasons=True)
        for each in (data, replace(data, **{kind: past}))
    )
    assert whole["probability"].std() > 0.02
    assert set(whole["place"].dropna()) <= set(data.visits["place"])
    named_later = ["place"] * (kind == "fixes")
    pd.testing.assert_frame_equal(whole.drop(columns=named_later), blind.drop(columns=named_later))


@pytest.mark.parametrize("most", [200, 5])
def test_one_individuals_rows_are_those_of_everyones_forecast(small_campus, monkeypatch, most):
    monkeypatch.setattr(features, "MOST_CANDIDATES", most)
    everyone = by_pair(forecast_meetings(replace(small_campus.data)))  # nothing is remembered
    own = by_pair(forecast_meetings(replace(small_campus.data), users=["S07"]))
    assert len(own) == min(most, 29)
    assert len(everyone) <= 30 * most
    assert everyone.index.is_unique
    pd.testing.assert_frame_equal(own, everyone.loc[own.index])


def test_the_reasons_multiply_out_to_the_odds(small_campus):
    pairs = forecast_meetings(small_campus.data, reasons=True)
    odds = pairs["probability"] / (1 - pairs["probability"])
    typical = odds / pairs[list(features.REASONS)].prod(axis=1)
    np.testing.assert_allclose(typical, typical[0])


def test_it_beats_past_frequency_on_a_timetable(small_campus):
    scores = evaluate_meetings(small_campus.data, days=5)
    rows, summary = scores.forecasts, scores.summary()
    assert (len(rows), scores.missed) == (5 * 435, 0)
    assert summary["brier"]["frequency"] == pytest.approx(
        ((rows["frequency"] - rows["met"]) ** 2).mean()
    )
    assert summary["ratio"]["probability"] < 1
    assert summary["calibration_error"]["probability"] < 0.05


def test_a_backtest_counts_who_met_and_whom_it_did_not_list():
    rows = seminar(9) + [(u, "bar", 7 * DAY + 600, 7 * DAY + 630) for u in "az"]
    scores = evaluate_meetings(sessions(rows), window=2 * HOUR, at="09:00", days=2, users="a")
    assert scores.forecasts.groupby("start")["met"].sum().tolist() == [7, 7]
    assert scores.missed == 1


def test_a_recording_that_has_stopped_is_not_read_as_everyone_leaving():
    data = sessions([row for row in seminar() if row[2] < 28 * DAY + 600])
    for days_later in (29, 33, 1_000):
        assert (
            by_pair(forecast_meetings(data, start=at(days_later * DAY)))["probability"]["bc"] > 0.9
        )


def daily(users, place, days):
    return [(u, place, day * DAY + 540, day * DAY + 600) for day in days for u in users]


@pytest.mark.parametrize("others", ["c", "cd"], ids=["nobody else meets", "others meet"])
@pytest.mark.parametrize(("silent_days", "most"), [(3, 0.06), (40, 0.005)])
def test_someone_whose_record_has_stopped_is_not_expected(others, silent_days, most):
    days = range(60 + silent_days)
    rows = daily("a", "hall", days) + daily("b", "hall", range(60)) + daily(others, "gym", days)
    assert by_pair(forecast_meetings(sessions(rows)))["probability"]["ab"] < most


def test_a_pair_that_parted_long_ago_is_not_expected():
    rows = daily("a", "hall", range(120)) + daily("b", "hall", range(60))
    pair = forecast_meetings(sessions(rows + daily("b", "gym", range(60, 120)))).iloc[0]
    assert pair["frequency"] == 0.5
    assert pair["probability"] < 0.03


def test_a_usual_pause_is_not_taken_for_the_end_of_a_record():
    workdays = [day for day in range(56) if day % 7 < 5]
    rows = daily("ab", "hall", workdays) + daily("cd", "gym", range(56))
    assert by_pair(forecast_meetings(sessions(rows)))["probability"]["ab"] > 0.6


def test_a_first_day_off_is_no_end_where_most_take_days_off():
    def after_a_day_off(others_days):
        rows = daily("ab", "hall", range(20)) + daily("cdef", "gym", others_days)
        pairs = forecast_meetings(sessions(rows + daily("z", "bar", range(21))))
        return by_pair(pairs)["probability"]["ab"]

    assert after_a_day_off([*range(9), *range(10, 21)]) > 0.7
    assert after_a_day_off(range(21)) < 0.5


def test_the_last_day_counts_although_its_evening_was_quiet():
    rows = daily("ab", "hall", range(3)) + daily("c", "gym", range(2)) + daily("c", "hall", [2])
    rows += daily("d", "pool", range(3))
    probability = by_pair(forecast_meetings(sessions(rows)))["probability"]
    assert probability["ac"] > 2 * probability["ad"]


def test_a_collar_that_reports_is_recorded_although_it_meets_nobody():
    near, apart = wander(48 * 12, 0), 5_000.0 * (np.arange(48 * 12) >= 48 * 9)
    silent = np.where(apart, np.nan, 0)
    away, stopped = (
        forecast_meetings(dataset({"a": near, "b": near + 10 + end}), distance_m=100)["probability"]
        for end in (apart, silent)
    )
    assert away[0] > 5 * stopped[0]


def test_a_long_window_and_a_single_day_of_records_are_served():
    month = forecast_meetings(sessions(seminar(90)), start=at(90 * DAY), end=at(120 * DAY))
    assert by_pair(month)["probability"]["ax"] > 0.8
    second_day = by_pair(forecast_meetings(sessions(seminar(1))))["probability"]
    assert 0 < second_day["bx"] < second_day["ab"] < 1


def test_overlaps_with_parts_of_windows_equal_brute_force():
    rng = np.random.default_rng(0)
    start = rng.uniform(0, 100, 50)
    end, opens = start + rng.exponential(15, 50), np.arange(0.0, 100, 10)
    expected = np.zeros((50, 10, 3))
    for span, window, part in np.ndindex(50, 10, 3):
        begins = opens[window] + 5 * part
        expected[span, window, part] = max(min(end[span], begins + 5) - max(start[span], begins), 0)
    spans = Spans(50, np.arange(50), np.zeros(50, int), start, end)
    found = spans.seconds(split(np.stack([opens, opens + 15]), 3))
    np.testing.assert_allclose(found.toarray().reshape(50, 10, 3), expected, atol=1e-3)


def test_bad_input_names_its_cause():
    data = sessions(seminar(3))
    for options, error, cause in [
        ({"start": at(DAY), "end": at(0)}, InputError, "end after it starts"),
        ({"start": "teatime"}, InputError, "not a date"),
        ({"start": 9}, InputError, "not a date"),
        ({"users": ["nobody"]}, InputError, "no user 'nobody'"),
        ({"start": at(0)}, InsufficientData, "no records before"),
    ]:
        with pytest.raises(error, match=cause):
            forecast_meetings(data, **options)
    with pytest.raises(InputError, match="time of day"):
        evaluate_meetings(data, at="noon")
