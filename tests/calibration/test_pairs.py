"""How often strangers "move in step", how often ties are found, and what must not matter."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz import synthetic
from tests.pairs.habits import CHANGES, TIMETABLES, herd, strangers
from tests.pairs.people import dataset, homebody

PAIR = ["user_a", "user_b"]


def significant(table):
    return table["q_value"] < 0.05


@pytest.fixture(scope="module")
def town():
    return synthetic.town()


@pytest.mark.parametrize("days", [10, 14, 21, 35, 70, 180])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_habit_does_not_make_strangers_move_in_step(change, days):
    ranked = mobviz.rank_pairs(strangers(change, days, np.random.default_rng(days)))
    assert ranked["q_value"].count() == 190
    assert significant(ranked).mean() <= 0.02


@pytest.mark.parametrize("days", [10, 17, 21, 35, 180])
@pytest.mark.parametrize(
    "change", ["none", "holiday week", "week away from Wednesday", "closure", "all move home"]
)
@pytest.mark.parametrize("timetable", TIMETABLES)
def test_nor_does_a_shared_weekly_timetable(timetable, change, days):
    rng = np.random.default_rng(0)
    ranked = mobviz.rank_pairs(strangers(change, days, rng, timetable=TIMETABLES[timetable]))
    assert significant(ranked).mean() <= 0.02


@pytest.mark.parametrize("days", [7, 28, 70])
def test_nor_does_going_out_rarely(days):
    rng = np.random.default_rng(days)
    crowd = replace(dataset({str(each): homebody(days, rng) for each in range(50)}), copies={})
    assert significant(mobviz.rank_pairs(crowd)).mean() <= 0.01


@pytest.mark.parametrize("days", [10, 60])
def test_p_values_of_independent_wanderers_are_not_too_small(days):
    rng = np.random.default_rng(days)
    tracks = pd.concat([herd([f"w{each}"], days, rng) for each in range(25)])
    ranked = mobviz.rank_pairs(mobviz.load(tracks, timezone="UTC"))
    assert (ranked["p_value"] < 0.05).mean() <= 0.05
    assert not significant(ranked).any()


def test_the_towns_ties_are_found_and_no_strangers(town):
    ranked = mobviz.rank_pairs(town.data).merge(town.ties.astype("str"), how="left")
    assert significant(ranked[ranked["kind"].notna()]).sum() >= 14
    assert significant(ranked[ranked["kind"].isna()]).sum() <= 1


@pytest.mark.parametrize(("make", "least"), [(synthetic.campus, 0.4), (synthetic.city_calls, 0.6)])
def test_ties_are_found_among_visits_and_calls(make, least):
    world = make(people=60)
    ranked = mobviz.rank_pairs(world.data).merge(world.ties.astype("str"), how="left")
    assert significant(ranked[ranked["kind"].notna()]).mean() >= least
    assert ranked.loc[significant(ranked), "kind"].isna().mean() <= 0.1  # 5% are expected


def test_two_who_move_alike_far_apart_are_found():
    tracks = herd("ab", 42, np.random.default_rng(0))
    tracks.loc[tracks["user"] == "b", "lat"] += 1
    assert significant(mobviz.rank_pairs(mobviz.load(tracks, timezone="UTC"))).all()


@pytest.mark.parametrize("minutes", [(0, 0), (53, 7), (58, 2), (5, 35)])
def test_clock_offsets_are_not_leadership_and_leave_the_share(minutes):
    tracks = herd("ab", 60, np.random.default_rng(1), minutes=minutes)
    data = mobviz.load(tracks, timezone="UTC")
    assert mobviz.lagged_mutual_information(data, "a", "b").lead == timedelta(0)
    assert significant(mobviz.rank_pairs(data)).all()
    assert mobviz.association(data, distance_m=500)["share"][0] > 0.97


@pytest.mark.parametrize("minutes", [(0, 0), (53, 7), (7, 53)])
def test_a_true_lead_is_found_whatever_the_clocks(minutes):
    tracks = herd("ab", 60, np.random.default_rng(1), minutes=minutes, behind_min=120)
    lags = mobviz.lagged_mutual_information(mobviz.load(tracks, timezone="UTC"), "a", "b")
    assert lags.lead == timedelta(hours=2)


@pytest.mark.parametrize("every_min", [10, 360])
def test_bystanders_change_nothing(every_min):
    rng = np.random.default_rng(2)
    tracks = pd.concat([herd("ab", 35, rng, minutes=(10, 40)), herd("c", 35, rng)])
    others = [herd([f"B{each}"], 35, rng, every_min=every_min) for each in range(7)]
    others = pd.concat(others).assign(lat=lambda rows: 40 + (rows["lat"] - 10) / 20)
    alone, crowded = (
        mobviz.load(rows, timezone="UTC") for rows in (tracks, pd.concat([tracks, others]))
    )

    def own(table):
        table = table.astype(dict.fromkeys(PAIR, "str"))
        table = table[table[PAIR].isin(alone.users).all(axis=1)].reset_index(drop=True)
        return table.drop(columns=["q_value", "high_mi"], errors="ignore")  # relative by definition

    finders = mobviz.association, mobviz.find_proximity, mobviz.find_moving_together
    for find in (mobviz.rank_pairs, *finders):
        expected = own(find(alone))
        assert len(expected)
        pd.testing.assert_frame_equal(own(find(crowded)), expected)
        pd.testing.assert_frame_equal(own(find(crowded.select(alone.users))), expected)
    assert significant(mobviz.rank_pairs(crowded)).iloc[0]
    lags = [mobviz.lagged_mutual_information(each, "a", "b").table for each in (alone, crowded)]
    pd.testing.assert_frame_equal(*lags)


def test_a_period_keeps_every_spell_that_touches_it(town):
    everything = mobviz.find_moving_together(town.data)
    spell = everything.iloc[len(everything) // 2]
    glimpse = town.data.select(start=spell["start"], end=spell["start"] + timedelta(minutes=1))
    assert spell.tolist() in mobviz.find_moving_together(glimpse).to_numpy().tolist()
    assert len(mobviz.find_proximity(glimpse).merge(spell[PAIR].to_frame().T)) == 1
