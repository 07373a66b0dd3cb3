from dataclasses import replace
from datetime import timedelta
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from mobviz import Dataset, InputError, InsufficientData, association, find_proximity
from mobviz.core.geodesy import distance_m
from mobviz.core.grid import choose_step
from mobviz.core.tables import to_seconds
from mobviz.encounters import find_moving_together, instants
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


def slow_position(trace, second, reach_s):
    for row in range(len(trace) - 1):
        before, after = trace.seconds[row : row + 2]
        if before <= second <= after and after - before <= reach_s:
            share = (second - before) / (after - before)
            return [(1 - share) * v[row] + share * v[row + 1] for v in (trace.lat, trace.lon)]
    return None


def slow_comparison(a, b, within_m):
    """Two traces' spells as (start, end) in seconds, and the seconds that both were observed."""
    step_s = max(choose_step(each.interval, timedelta(0)) for each in (a, b)).total_seconds()
    close = {}
    for tick in range(int(a.seconds[0] // step_s), int(a.seconds[-1] // step_s) + 1):
        here, there = (slow_position(each, tick * step_s, 2.5 * step_s) for each in (a, b))
        if here and there:
            close[tick] = distance_m(*here, *there) <= within_m
    ticks, spells = [tick for tick in close if close[tick]], []
    for run in np.split(ticks, np.flatnonzero(np.diff(ticks) > 1) + 1) if ticks else []:
        start, end = run[0] - (run[0] - 1 in close) / 2, run[-1] + (run[-1] + 1 in close) / 2
        spells += [(start * step_s, end * step_s)] * int(end > start)
    return spells, step_s * sum(tick + 1 in close for tick in close)


def convoy(seed):
    """Five on one road, sampled about every 1, 2 and 5 minutes, with gaps."""
    rng = np.random.default_rng(seed)
    times = {
        user: np.cumsum(usual * rng.choice([0.6, 0.9, 1, 4], 120 // usual, p=[0.2, 0.4, 0.3, 0.1]))
        for user, usual in zip("abcde", (1, 2, 1, 5, 2), strict=True)
    }
    rows = fixes([(u, m, 500 * m + rng.normal(0, 70)) for u in times for m in times[u]])
    return Dataset(fixes=rows.assign(lon=rows["lon"] + rng.normal(0, 0.0004, len(rows))))


@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force(seed, monkeypatch):
    monkeypatch.setattr(instants, "_BLOCK_POSITIONS", 40)
    data = convoy(seed)
    spells, shares = find_proximity(data), association(data).set_index(["user_a", "user_b"])
    assert len(spells) > 50
    for a, b in combinations(data.users, 2):
        expected, observed_s = slow_comparison(data.trace(a), data.trace(b), 100)
        own = spells[(spells["user_a"] == a) & (spells["user_b"] == b)]
        assert list(zip(to_seconds(own["start"]), to_seconds(own["end"]), strict=True)) == expected
        together_s = sum(end - start for start, end in expected)
        assert shares.loc[(a, b), "observed"].total_seconds() == observed_s
        assert shares.loc[(a, b), "share"] == pytest.approx(together_s / observed_s)


def test_a_crowd_with_more_spells_than_positions():
    data = Dataset(fixes=fixes([(f"p{n:02}", minute, n) for n in range(40) for minute in (0, 1)]))
    assert len(find_proximity(data)) == 40 * 39 / 2


def test_sitting_together_is_proximity():
    rows = [("a", m, 0) for m in range(61)] + [("b", m, 40 + 900 * (m > 20)) for m in range(41)]
    data = Dataset(fixes=fixes(rows))
    spells = find_proximity(data)
    assert spans(spells) == [(0, 20.5)]
    assert spells["apart_m"][0] == pytest.approx(40)
    assert distance_m(spells["lat"][0], spells["lon"][0], 10, 20) == pytest.approx(20)
    assert find_proximity(data, min_duration=timedelta(minutes=21)).empty
    observed, together = timedelta(minutes=40), timedelta(minutes=20.5)
    assert association(data).iloc[0].tolist() == ["a", "b", observed, together, together / observed]
    assert association(data, distance_m=30).empty


def test_users_gives_their_pairs_with_anyone():
    data = convoy(0)
    for find in (find_proximity, association):
        everyone = find(data)
        own = everyone[(everyone["user_a"] == "c") | (everyone["user_b"] == "c")]
        pd.testing.assert_frame_equal(find(data, users=["c"]), own.reset_index(drop=True))
    with pytest.raises(InputError, match="nobody"):
        find_proximity(data, users=["nobody"])


def test_the_share_of_visits_comes_from_encounters():
    rows = [("a", "X", 0, 60), ("a", "Y", 100, 200), ("b", "X", 30, 150), ("c", "Z", 0, 200)]
    for users in (None, ["b"]):
        assert association(naive.sessions(rows), users=users).to_numpy().tolist() == [
            ["a", "b", timedelta(minutes=80), timedelta(minutes=30), 3 / 8]
        ]


def test_the_share_of_contacts_leaves_out_long_silences():
    rows = [("a", "b", "X", 0, 10), ("a", "b", "X", 90, 100), ("a", "b", "X", 9_000, 9_020)]
    listed = naive.meetings(rows).astype(dict.fromkeys(["user_a", "user_b", "place"], "category"))
    assert association(Dataset(encounters=listed))["share"].tolist() == [40 / 120]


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
    monkeypatch.setattr(instants, "MAX_CLOSE_MOMENTS", 10)
    with pytest.raises(InputError, match="over 10 moments"):
        find_moving_together(data)


def test_single_fixes_move_with_nobody():
    data = Dataset(fixes=fixes([("a", 0, 0), ("b", 0, 0)]))
    assert all(find(data).empty for find in (find_moving_together, find_proximity, association))
