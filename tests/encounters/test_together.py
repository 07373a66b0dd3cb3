from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from mobviz import Dataset, InputError, InsufficientData, VisitRules
from mobviz.core.tables import to_seconds
from mobviz.encounters import find_moving_together, together
from mobviz.synthetic import town
from tests.encounters import naive
from tests.tables import fixes, spans


def drive(user, minutes, delay=0.0):
    """Northwards at 600 m a minute."""
    return [(user, minute, 600 * (minute - delay)) for minute in minutes]


def test_fixes_need_not_be_simultaneous():
    data = Dataset(fixes=fixes(drive("a", range(21)) + drive("b", np.arange(21) - 0.5)))
    spells = find_moving_together(data, distance_m=10)  # their nearest fixes are 300 m apart
    assert spans(spells) == [(0, 19)]
    assert spells["path_m"][0] == pytest.approx(19 * 600)
    assert spells["apart_m"][0] == pytest.approx(0, abs=0.01)


def test_the_same_road_a_little_later_is_not_together():
    data = Dataset(fixes=fixes(drive("a", range(21)) + drive("b", range(21), delay=1)))
    assert find_moving_together(data).empty


def test_a_gap_is_bridged_only_within_the_tolerance():
    data = Dataset(fixes=fixes(drive("a", range(31)) + drive("b", [*range(11), *range(20, 31)])))
    assert spans(find_moving_together(data)) == [(0, 10), (20, 30)]
    assert spans(find_moving_together(data, time_tolerance=timedelta(minutes=5))) == [(0, 30)]


def test_sitting_together_is_not_moving_together():
    rows = [(user, minute, 600 * max(minute - 60, 0)) for user in "ab" for minute in range(71)]
    data = Dataset(fixes=fixes(rows))
    assert spans(find_moving_together(data)) == [(60, 70)]
    assert find_moving_together(data, min_travel_m=7_000).empty
    assert find_moving_together(data, min_duration=timedelta(minutes=11)).empty


def test_across_the_antimeridian():
    rows = fixes([(u, m + lag, 0) for u, lag in (("a", 0), ("b", 0.5)) for m in range(21)])
    minute = np.concatenate([np.arange(21), np.arange(21) + 0.5])
    data = Dataset(fixes=rows.assign(lon=(179.952 + 0.005 * minute + 180) % 360 - 180))
    assert spans(find_moving_together(data, distance_m=10)) == [(1, 20)]


@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force(seed, monkeypatch):
    monkeypatch.setattr(together, "_STRIDE", 5)
    monkeypatch.setattr(together, "_BLOCK_POSITIONS", 40)
    rng = np.random.default_rng(seed)
    times = {user: np.cumsum(rng.uniform(0.3, 2.6, 50)) for user in "abcd"}
    rows = fixes([(u, m, 500 * m + rng.normal(0, 70)) for u in times for m in times[u]])
    rows["lon"] += rng.normal(0, 0.0004, len(rows))
    data = Dataset(fixes=rows, rules=VisitRules(stay_radius_m=1))
    limits = {"min_duration": timedelta(0), "min_travel_m": 0}
    found = find_moving_together(data, time_tolerance=timedelta(minutes=1), **limits)
    edges = to_seconds(found["start"]), to_seconds(found["end"])
    expected = naive.close_runs(data, 100, tolerance_s=60, step_s=60)
    assert len(expected) > 5
    assert sorted(zip(found["user_a"], found["user_b"], *edges, strict=True)) == expected


def test_finds_the_towns_couples_and_no_strangers():
    world = town(weeks=3)
    spells = find_moving_together(world.data)
    kinds = spells.astype(str).merge(world.ties.astype(str), "left", ["user_a", "user_b"])
    couples = kinds[kinds["kind"] == "couple"].drop_duplicates(["user_a", "user_b"])
    assert len(couples) >= 0.8 * (world.ties["kind"] == "couple").sum()
    assert kinds["kind"].notna().all()


def test_copies_and_limits(monkeypatch):
    data = Dataset(fixes=fixes(drive("a", range(21)) + drive("b", range(21))))
    with pytest.raises(InsufficientData, match="two individuals"):
        find_moving_together(replace(data, copies={"b": "a"}))
    with pytest.raises(InputError, match="distance_m"):
        find_moving_together(data, distance_m=-1)
    monkeypatch.setattr(together, "MAX_CLOSE_MOMENTS", 10)
    with pytest.raises(InputError, match="over 10 moments"):
        find_moving_together(data)


def test_single_fixes_move_with_nobody():
    assert find_moving_together(Dataset(fixes=fixes([("a", 0, 0), ("b", 0, 0)]))).empty
