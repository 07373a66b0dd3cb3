import tracemalloc
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from mobviz import InputError, InsufficientData
from mobviz.dynamics.sampling import movement_of
from mobviz.dynamics.study import study_dynamics
from tests.dynamics.systems import dataset_of, linear, trace_of, trace_with_gaps

SERIES = linear(3_000, np.random.default_rng(0), [1, -0.9])


def test_every_value_is_a_real_fix_used_once_and_gaps_stay_gaps():
    trace = trace_with_gaps(SERIES, np.random.default_rng(0))
    movement = movement_of(trace)
    np.testing.assert_array_equal(movement.seconds, trace.seconds)
    lost = np.diff(trace.seconds) > 450
    np.testing.assert_array_equal(np.diff(movement.ticks) > 1, lost)
    assert np.isfinite(movement.series(10)[:, 0]).sum() == len(trace)


def test_fast_fixes_are_thinned_unless_all_are_asked_for():
    trace = trace_of(SERIES, 60.0 * np.arange(len(SERIES)))
    assert set(np.diff(movement_of(trace).seconds[:-1])) == {300}
    assert movement_of(trace, step=timedelta(minutes=10)).step == timedelta(minutes=10)
    assert len(movement_of(trace, all_fixes=True).values) == len(trace)


def test_a_device_that_changes_its_rate_is_read_at_the_slower_one():
    intervals = np.repeat([600.0, 1_200.0], [1_600, 1_400])
    trace = trace_of(SERIES, np.cumsum(intervals))
    assert movement_of(trace).step == timedelta(minutes=20)


def test_bursts_give_one_fix_each():
    movement = movement_of(trace_of(SERIES, np.cumsum(np.tile([7_200.0, 1, 1, 1, 1], 600))))
    assert (len(movement.ticks), movement.stretches) == (600, 1)


def test_a_mistyped_year_costs_one_short_gap():
    seconds = 300.0 * np.arange(len(SERIES))
    seconds[-1] += 80 * 365 * 86_400
    assert len(movement_of(trace_of(SERIES, seconds)).series(200)) == len(SERIES) + 200


def test_the_antimeridian_changes_nothing():
    here, there = (
        study_dynamics(dataset_of(trace_of(SERIES, lon=lon)), "a", max_dim=3)
        for lon in (10.0, 180.0)
    )
    np.testing.assert_allclose(there.movement.values, here.movement.values, atol=0.01)
    np.testing.assert_allclose(there.neighbors.fraction, here.neighbors.fraction, atol=0.002)


def test_altitude_is_used_where_known_and_left_out_where_constant():
    altitude = np.where(np.arange(len(SERIES)) < 1_000, SERIES[::-1, 0], np.nan)
    trace = replace(trace_of(SERIES), alt=altitude)
    assert movement_of(trace, ("north", "altitude")).values.shape == (1_000, 2)
    level = replace(trace, alt=np.zeros(len(SERIES)))
    assert movement_of(level, ("north", "altitude")).components == ("north",)


def test_what_is_missing_is_said():
    with pytest.raises(InsufficientData, match="100 fixes"):
        movement_of(trace_of(SERIES[:1]))
    with pytest.raises(InsufficientData, match="never moves"):
        movement_of(trace_of(0 * SERIES))
    with pytest.raises(InputError, match="north, east"):
        movement_of(trace_of(SERIES), ("altitude",))


def test_memory_follows_the_steps_and_not_the_fixes(monkeypatch):
    monkeypatch.setattr("mobviz.dynamics.sampling._MOST_INTERVALS", 1_000)
    trace = trace_of(np.resize(SERIES, (900_000, 2)), np.arange(900_000.0))
    tracemalloc.start()
    movement = movement_of(trace)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (movement.step, movement.stretches) == (timedelta(minutes=5), 1)
    assert peak < trace.seconds.nbytes / 5


def test_a_long_record_gets_a_step_that_fits_and_a_step_that_does_not_is_refused(monkeypatch):
    monkeypatch.setattr("mobviz.dynamics.sampling.MOST_POINTS", 1_000)
    assert movement_of(trace_of(SERIES)).step == timedelta(minutes=30)
    for settings in ({"all_fixes": True}, {"step": timedelta(minutes=10)}):
        with pytest.raises(InputError, match=r"limit of 1,000\. Set a longer step"):
            movement_of(trace_of(SERIES), **settings)
