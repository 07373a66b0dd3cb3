"""What files say about their fixes, and what an individual's own record says."""

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.eras import main_period
from mobviz.core.geodesy import METRES_PER_DEGREE
from tests.readers.files import along, at_times, read

DAY_S = 86_400


def flagged(header, *cells):
    lines = (f"\na,{1_700_000_000 + 60 * at},45,9,{cell}" for at, cell in enumerate(cells))
    return read(f"user,time,lat,lon,{header}" + "".join(lines))


def north(metres, **columns):
    """A fix a minute, this far north of one spot."""
    times = 1_700_000_000 + 60 * np.arange(len(metres))
    lat = 45 + np.asarray(metres) / METRES_PER_DEGREE
    return mobviz.load(pd.DataFrame({"user": "a", "time": times, "lat": lat, "lon": 9, **columns}))


def grazing(step_m, jump_m, fixes=200):
    metres = np.random.default_rng(0).normal(0, step_m, fixes).cumsum()
    metres[fixes // 2] += jump_m
    return [(-24 + each / METRES_PER_DEGREE, 31) for each in metres]


def test_argos_classes_give_an_accuracy_and_class_z_is_set_aside():
    data = flagged("argos:lc", "3", "B", "Z", "")
    assert data.report.reasons == {"Argos class Z (invalid)": 1}
    assert list(data.fixes["accuracy"].fillna(-1)) == [250, 10_000, -1]
    assert "accuracy" not in flagged("lc", "1", "2", "41").fixes


def test_every_outlier_mark_counts_unless_the_fix_is_marked_valid():
    header = "manually-marked-outlier,algorithm-marked-outlier,manually-marked-valid"
    data = flagged(header, ",,", "true,,", ",TRUE,", ",true,true", "false,false,")
    assert data.report.reasons == {"marked as an outlier in the file": 2}
    assert list(data.report.set_aside["row"]) == [3, 4]


def test_hops_within_their_stated_accuracy_neither_end_a_stay_nor_count_as_travel():
    hops = np.resize([0, 0, 400], 61)
    data = north(hops, accuracy=np.where(hops, 800, 10))
    assert list(data.stays["end"] - data.stays["start"]) == [pd.Timedelta(hours=1)]
    assert data.stays["lat"][0] == pytest.approx(45)
    assert data.trace("a").without_drift().steps_m.sum() == pytest.approx(0, abs=0.01)

    real = north(hops, accuracy=10)
    assert real.stays.empty
    assert real.trace("a").without_drift().steps_m.sum() == pytest.approx(16_000)


def test_a_walk_with_vague_fixes_is_no_stay_and_keeps_its_length():
    data = north(80 * np.arange(41), accuracy=np.where(np.arange(41) % 20, 900, 10))
    assert data.stays.empty
    assert data.trace("a").without_drift().steps_m.sum() == pytest.approx(3_200)


@pytest.mark.parametrize("fixes", [30, 2_000])
def test_a_jump_is_judged_by_the_individuals_own_speeds(fixes):
    grazer = along(grazing(300, 60_000, fixes), 3_600)
    assert grazer.report.reasons == {"jump far beyond the individual's own speeds": 1}
    assert list(grazer.report.set_aside["row"]) == [fixes // 2 + 2]


def test_the_same_jump_stays_for_a_commuter_after_a_silence_and_in_a_short_record():
    commuter = [(-24 + 0.3 * (hour % 24 > 8), 31) for hour in range(200)]
    commuter[100] = (-24.54, 31)
    assert along(commuter, 3_600).report.reasons == {}
    seconds = [3_600 * (hour + 6 * (hour >= 100) + 6 * (hour > 100)) for hour in range(200)]
    assert along(grazing(300, 600_000), seconds).report.reasons == {}
    assert along(grazing(300, 60_000, fixes=10), 3_600).report.reasons == {}


@pytest.mark.parametrize("early", [2, 8])
def test_fixes_dated_a_gps_epoch_early_are_set_aside(early):
    times = pd.date_range("2023-06-01", periods=10, freq="h", tz="UTC").to_series()
    times.iloc[-early:] -= pd.Timedelta(weeks=1_024)
    data = at_times(*times)
    assert data.report.reasons == {"date 1,024 weeks early (GPS week rollover)": early}
    assert set(data.fixes["time"].dt.year) == {2023}


def test_the_main_period_leaves_out_a_stray_date_but_not_a_second_season():
    season = DAY_S * np.arange(30.0)
    assert main_period(np.append(season, -900 * DAY_S)) == (0, 29 * DAY_S)
    assert main_period(np.append(season, season + 900 * DAY_S)) == (0, 929 * DAY_S)


def test_two_slow_devices_under_one_id_are_erratic_and_a_commuter_is_not():
    alternating = [(45 + 0.05 * (at % 2), 9) for at in range(40)]
    assert along(alternating, 300).erratic_users == ("a",)
    assert along(alternating, 12 * 3_600).erratic_users == ()
