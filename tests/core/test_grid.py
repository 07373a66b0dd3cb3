from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz.core.clock import hour_of_day, wall_seconds, weekday
from mobviz.core.grid import choose_step, common_step, grid_of_fixes, grid_of_spans
from mobviz.core.tables import stable_order
from mobviz.core.trace import Trace

MINUTE = timedelta(minutes=1)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sets(st.integers(-900, 900), max_size=25))
def test_each_tick_takes_the_last_fix_that_is_young_enough(times):
    seconds = np.array(sorted(times), dtype=float)
    ticks = np.arange(-20, 20)
    expected = [
        max((row for row, at in enumerate(seconds) if 0 <= 60 * tick - at <= 120), default=-1)
        for tick in ticks
    ]
    assert list(grid_of_fixes(seconds, MINUTE).rows_at(ticks)) == expected


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 900), st.integers(0, 900)), min_size=1))
def test_each_tick_takes_the_latest_span_that_still_runs(spans):
    whose, start, length = np.array(sorted(spans)).T
    latest = {
        (whose[row], tick): row
        for row in range(len(spans))
        for tick in range(31)
        if start[row] <= 60 * tick <= start[row] + length[row]
    }
    grid = grid_of_spans(start, start + length, MINUTE, whose)
    assert list(zip(grid.ticks, grid.rows, strict=True)) == [
        (tick, row) for (_, tick), row in sorted(latest.items())
    ]


def test_a_long_visit_resumes_after_a_short_one_inside_it():
    grid = grid_of_spans(np.array([0.0, 50]), np.array([300.0, 70]), MINUTE)
    assert list(grid.rows) == [0, 1, 0, 0, 0, 0]


def test_the_common_step_is_that_of_the_sparsest():
    def every(minutes, count=2_000):
        return Trace("a", "UTC", 60.0 * minutes * np.arange(count), *np.zeros((2, count)))

    assert common_step([every(10)]) == 10 * MINUTE
    assert common_step([every(10), every(61), every(10), every(600, count=1)]) == 60 * MINUTE


def test_a_mistyped_year_adds_only_its_own_ticks():
    assert len(grid_of_fixes(np.array([0, 60, 3e9]), MINUTE).ticks) == 7


@pytest.mark.parametrize(
    ("interval_s", "tracked_h", "step_min"),
    [(60, 500, 5), (1_201, 1_000, 20), (3_660, 4_000, 60), (1, 5, 1), (400_000, 9_000, 1_440)],
)
def test_step_follows_the_sampling(interval_s, tracked_h, step_min):
    step = choose_step(timedelta(seconds=interval_s), timedelta(hours=tracked_h))
    assert step == step_min * MINUTE


def test_hours_and_weekdays_are_local():
    wall = wall_seconds([pd.Timestamp("2024-01-01T23:30Z").timestamp()], "Asia/Tokyo")
    assert (weekday(wall)[0], hour_of_day(wall)[0]) == (2, 8.5)


@pytest.mark.parametrize("most", [1, 300, 2**16, 2**17, 2**40])
def test_the_radix_order_is_a_stable_sort(most):
    numbers = np.random.default_rng(0).integers(most, size=100).repeat(3)[::-1]
    np.testing.assert_array_equal(stable_order(numbers), np.argsort(numbers, kind="stable"))
