from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.geodesy import distance_m
from mobviz.forecasting.gaps.blend import PRIOR, Blend, _parts
from mobviz.forecasting.gaps.companions import MOST_COMPANIONS, find_companions
from mobviz.forecasting.gaps.polyline import Gaps
from mobviz.forecasting.gaps.references import COMPANY, DAYS, LINE, PASSAGES, Evidence
from tests.forecasting.journeys import STEP, commute, dataset, noise, tick, wander, with_gaps

COUNT = 600
HERD = wander(COUNT, 0)
A, B, C = (HERD + noise(COUNT, 40, seed) for seed in (1, 2, 3))
STRETCH = {"start": tick(300), "end": tick(312)}


def companions(paths, **fields):
    data = dataset(paths, **fields)
    return find_companions(data, data.trace("a"), STEP)


def test_only_the_missing_times_are_filled():
    fills = mobviz.fill_gaps(dataset({"a": with_gaps(A, (50, 51), (300, 303)), "b": B}), "a")
    assert list(fills["time"]) == [tick(n) for n in (50, 300, 301, 302)]
    assert list(fills["gap_start"]) == [tick(49), *[tick(299)] * 3]
    assert list(fills["gap_end"]) == [tick(51), *[tick(303)] * 3]
    assert list(fills["companion"]) == ["b"] * 4


def test_a_record_without_gaps_gives_the_same_columns_and_no_rows():
    full, holed = (mobviz.fill_gaps(dataset({"a": a}), "a") for a in (A, with_gaps(A, (9, 12))))
    assert full.empty
    pd.testing.assert_series_equal(full.dtypes, holed.dtypes)


def test_the_line_runs_between_the_ends_at_constant_speed():
    path = with_gaps(np.arange(COUNT) * 100j, (300, 303))
    fills = mobviz.fill_gaps(dataset({"a": path}), "a")
    truth = dataset({"a": np.arange(COUNT) * 100j}).fixes["lat"][300:303]
    assert np.allclose(fills["line_lat"], truth, rtol=0, atol=1e-8)
    assert np.allclose(fills["lat"], truth, rtol=0, atol=1e-6)


@pytest.mark.parametrize("centre", [(45.0, 7.0), (0.0, 180.0)])
def test_a_herd_places_a_silent_member(centre):
    data = dataset({"a": A, "b": B, "c": C, "far": wander(COUNT, 4)}, centre=centre)
    test = mobviz.backtest_gaps(data, "a", 12 * STEP)
    assert sorted(test.companions) == ["b", "c"]
    assert test.ratio < 0.2
    assert test.fills["companion_weight"].mean() > 0.8


def test_habit_fills_a_working_day_between_two_nights_at_home():
    data = dataset({"a": commute(48 * 15)})
    test = mobviz.backtest_gaps(data, "a", start=tick(48 * 7 + 10), end=tick(48 * 7 + 40))
    assert test.ratio < 0.1
    assert test.fills["habit_weight"].mean() > 0.8


def test_the_fill_meets_both_ends_although_the_companion_leaves():
    leaver = B + 1_000 * np.clip(np.arange(COUNT) - 300, 0, 20)
    data = dataset({"a": with_gaps(A, (300, 312)), "b": leaver})
    fills = mobviz.fill_gaps(data, "a", step=timedelta(seconds=10)).iloc[[0, -1]]
    ends = data.trace("a").take(np.array([299, 300]))
    assert (distance_m(ends.lat, ends.lon, fills["lat"], fills["lon"]) < 10).all()


def test_hidden_fixes_are_not_used_and_the_test_fills_as_fill_gaps_does():
    moved = A + 5_000 * np.isin(np.arange(COUNT), range(300, 312))
    real = mobviz.fill_gaps(dataset({"a": with_gaps(A, (300, 312)), "b": B}), "a")
    for path in (A, moved):
        test = mobviz.backtest_gaps(dataset({"a": path, "b": B}), "a", **STRETCH)
        pd.testing.assert_frame_equal(test.fills[real.columns], real)


def test_no_path_that_training_draws_on_runs_through_the_stretch_it_hides():
    data = dataset({"a": A})
    evidence = Evidence(data, data.trace("a"))
    seconds = evidence.own.seconds
    gaps = Gaps(seconds[[200]], seconds[[260]], np.zeros(59, int), seconds[201:260])
    paths, pace = evidence.references(gaps)
    for kind in (DAYS, PASSAGES):
        position = paths.position[paths.usable & (paths.kind == kind)]
        assert np.abs(position[:, None] - evidence.own.points[201:260]).min() > 1e-3
    hurried = dataset({"a": np.r_[A[:201], np.full(59, A[260]), A[260:]]})
    _, same = Evidence(hurried, hurried.trace("a")).references(gaps)
    np.testing.assert_allclose(same, pace, atol=0.005)


def test_bystanders_change_nothing():
    paths = {"a": with_gaps(A, (300, 312)), "b": B}
    others = {
        "near": wander(COUNT, 5),
        "shadow": A + 200_000,
        "brief": A[:2],
        "0": wander(9_000, 6),
    }
    alone, crowded = (mobviz.fill_gaps(dataset(each), "a") for each in (paths, paths | others))
    pd.testing.assert_frame_equal(alone, crowded)


def test_copies_are_no_companions():
    paths = {"a": A, "b": B, "twin": A}
    assert companions(paths, copies={"twin": "a"}) == ("b",)
    assert companions(paths, copies={"a": "twin"}) == ("b",)
    assert companions(paths | {"twin": B}, copies={"twin": "b"}) == ("b",)
    data = dataset(paths | {"c": A}, copies={"a": "c", "twin": "c"}).select(["a", "b", "twin"])
    assert find_companions(data, data.trace("a"), STEP) == ("b",)


def test_an_erratic_trace_is_no_companion():
    hopping = B + 500_000 * ((np.arange(COUNT) % 2 == 1) & (np.arange(COUNT) > 400))
    assert dataset({"b": hopping}).erratic_users == ("b",)
    assert companions({"a": A, "b": hopping}) == ()


def test_a_large_herd_gives_a_bounded_number_of_companions():
    herd = {f"m{n}": HERD + noise(COUNT, 40, 10 + n) for n in range(MOST_COMPANIONS + 8)}
    assert len(companions(herd | {"a": A})) == MOST_COMPANIONS


def test_time_after_the_last_fix_is_apart_and_lasts_while_a_companion_reports():
    data = dataset({"a": with_gaps(A[:560], (300, 303)), "b": B})
    inside, both = (mobviz.fill_gaps(data, "a", after_last_fix=each) for each in (False, True))
    pd.testing.assert_frame_equal(both[:3], inside)
    after, truth = both[3:], dataset({"a": A}).fixes[560:]
    assert after["gap_end"].isna().all()
    assert list(after["time"]) == list(truth["time"])
    positions = (each[name].to_numpy() for each in (after, truth) for name in ("lat", "lon"))
    assert distance_m(*positions).mean() < 150
    stranger = dataset({"a": A[:560], "b": wander(COUNT, 7)})
    assert mobviz.fill_gaps(stranger, "a", after_last_fix=True).empty


def test_a_gap_too_long_to_learn_is_left_out():
    path = np.r_[with_gaps(A, (300, 303)), np.full(20_000, np.nan), 0]
    assert len(mobviz.fill_gaps(dataset({"a": path}), "a")) == 3


def blend_of_a_herd():
    data = dataset({"a": A, "b": B, "c": with_gaps(C, (290, 310))})
    evidence = Evidence(data, data.trace("a"))
    seconds = evidence.own.seconds
    gaps = Gaps(seconds[[100, 299]], seconds[[104, 312]], np.array([0, 1]), seconds[[101, 305]])
    coefficients = PRIOR + np.random.default_rng(0).normal(0, 0.3, len(PRIOR))
    return evidence, gaps, Blend(evidence, gaps), coefficients


def test_a_companion_suggests_their_own_departure_from_their_line():
    evidence, _, blend, _ = blend_of_a_herd()
    [path] = np.flatnonzero(blend.usable[:, 1] & (blend.kind == COMPANY))  # c is silent too
    assert evidence.companions[blend.source[path, 1]] == "b"
    expected_m = abs(B[305] - (7 * B[299] + 6 * B[312]) / 13)
    assert blend.straying[path, 1] * evidence.stride_m == pytest.approx(expected_m, rel=0.005)


def test_the_blend_equals_a_loop_over_its_paths():
    evidence, gaps, blend, coefficients = blend_of_a_herd()
    by_weight, by_pull, by_velocity, by_pace = _parts(coefficients)
    (paths, pace), (weights, departures, *_) = evidence.references(gaps), blend.mix(coefficients)
    for time in range(len(gaps.seconds)):
        along = gaps.shares[1, time] + by_pace @ pace[:, time]
        bridge = gaps.bridge_s[time] / evidence.step_s
        total, all_weights = by_velocity @ blend._momentum[:, time], 0.0
        for path in np.flatnonzero(paths.usable[:, time]):
            kind, point = blend.kind[path], paths.position[path, time]
            for end, share in enumerate([1 - along, along]):
                odds = np.exp(by_pull[kind] @ blend._pull_features[end, path, :, time])
                pull = 0 if kind == LINE else odds / (1 + odds) * bridge / (bridge + 0.5)
                point += share * (1 - pull) * paths.offsets[end, path, time]
            weight = np.exp(by_weight[kind] @ blend._weight_features[path, :, time])
            total += weight * (point - evidence.line(gaps)[time]) / evidence.stride_m
            all_weights += weight
        mean = weights[:, time] @ departures[:, time]
        assert mean == pytest.approx(total / all_weights, abs=1e-4)


def test_a_lone_animal_covers_the_ground_at_its_usual_hours():
    moves = noise(48 * 30, 20, 0) + 300 * (np.arange(48 * 30) % 48 // 4 == 3)
    heading = np.exp(2j * np.pi * np.random.default_rng(0).random(30)).repeat(48)
    data = dataset({"a": np.cumsum(moves * heading)})
    assert mobviz.backtest_gaps(data, "a", 16 * STEP).ratio < 0.65


def test_the_gradient_equals_finite_differences():
    _, _, blend, coefficients = blend_of_a_herd()
    given = np.array([3 + 1j, -2j]), np.array([1.0, 2.0])

    def loss(at):
        return blend.loss(at, *given)[0]

    steps = 0.01 * np.eye(len(PRIOR))
    slopes = [(loss(coefficients + step) - loss(coefficients - step)) / 0.02 for step in steps]
    assert blend.loss(coefficients, *given)[1] == pytest.approx(slopes, abs=2e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give the length"),
        ({"length": 6}, "timedelta"),
        ({"length": timedelta(0)}, "more than zero"),
        ({"length": STEP}, "no stretch of 30 min"),
        ({"length": 4 * STEP, "start": tick(900)}, "no stretch"),
        ({"start": tick(9), "end": tick(3)}, "after the start"),
        ({"start": tick(700), "end": tick(800)}, "no fix to hide"),
        ({"start": tick(100), "end": tick(500)}, "can teach"),
    ],
)
def test_a_test_that_cannot_be_made_says_why(arguments, message):
    with pytest.raises(mobviz.InputError, match=message):
        mobviz.backtest_gaps(dataset({"a": A}), "a", **arguments)


def test_a_thin_record_and_an_absurd_step_are_refused():
    with pytest.raises(mobviz.InsufficientData, match="20 fixes"):
        mobviz.fill_gaps(dataset({"a": A[:5]}), "a")
    with pytest.raises(mobviz.InputError, match="a second or more"):
        mobviz.fill_gaps(dataset({"a": A}), "a", step=timedelta(0))
    sparse = dataset({"a": np.where(np.arange(4_000) % 40 < 10, 0, np.nan)})
    with pytest.raises(mobviz.InputError, match="the limit is"):
        mobviz.fill_gaps(sparse, "a", step=timedelta(seconds=1))


@pytest.mark.parametrize("path", [np.zeros(100), A[:25]], ids=["motionless", "short"])
def test_a_poor_record_still_gives_finite_answers(path):
    fills = mobviz.fill_gaps(dataset({"a": with_gaps(path, (10, 13))}), "a")
    assert np.isfinite(fills[["lat", "lon", "radius_m"]]).all(axis=None)
