from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import mobviz
from mobviz import InputError, rank_pairs, synthetic
from mobviz.pairs import candidates, discretization
from mobviz.pairs.discretization import discretize
from mobviz.pairs.ranking import rank_partners
from tests.pairs.people import commuter, dataset, hourly_fixes
from tests.tables import MONDAY, table


def crowd(count, days, kind=commuter):
    rng = np.random.default_rng(days)
    return {f"p{number:02}": kind(days, rng) for number in range(count)}


def with_kinds(world, **options):
    return rank_pairs(world.data, **options).merge(world.ties.astype("str"), how="left")


@pytest.fixture(scope="module")
def town():
    return synthetic.town()


def test_the_towns_ties_lead_and_its_couples_are_significant(town):
    ranked = with_kinds(town)
    assert ranked["kind"].head(len(town.ties)).notna().all()
    assert (ranked.loc[ranked["kind"] == "couple", "q_value"] < 0.05).all()
    assert ranked["high_mi"].sum() == 39 == ranked["high_mi"].head(39).sum()


def test_a_change_to_summer_time_makes_no_pairs():
    fixes = hourly_fixes(crowd(40, 56))
    clock = fixes["time"].dt.tz_localize(None) + timedelta(days=63)
    fixes["time"] = clock.dt.tz_localize("Europe/Rome", nonexistent="NaT")
    ranked = rank_pairs(mobviz.load(fixes.dropna(), timezone="Europe/Rome"))
    assert (ranked["p_value"] < 0.05).mean() < 0.09


@pytest.mark.parametrize("make", [synthetic.campus, synthetic.city_calls])
def test_ties_lead_on_symbolic_places(make):
    assert with_kinds(make(people=60)).head(10)["kind"].notna().mean() >= 0.8


@pytest.mark.parametrize("lon", [20.0, 180.0])
def test_mi_is_that_of_the_places_behind_the_fixes(lon):
    places = crowd(2, 21)
    held = [np.append(each, [each[-1]] * 2) for each in places.values()]  # a fix lasts two steps
    ranked = rank_pairs(dataset(places, lon=lon))
    assert ranked["mi"][0] == pytest.approx(mutual_info_score(*held))
    assert ranked["overlap"][0] == timedelta(days=21, hours=2)


def test_nothing_at_or_after_until_shapes_the_result():
    fixes, until = hourly_fixes(crowd(4, 40)), MONDAY + timedelta(days=15)
    is_later = fixes["time"] >= until
    changed = fixes.assign(lat=fixes["lat"].mask(is_later, 10 + 30 * (fixes["lat"] - 10)))
    changed = changed[~is_later | (changed["time"].dt.hour % 2 == 0)]
    past = rank_pairs(mobviz.load(fixes[~is_later], timezone="UTC"))
    pd.testing.assert_frame_equal(rank_pairs(mobviz.load(changed, timezone="UTC"), until), past)


def test_one_persons_pairs_are_those_of_the_whole_ranking():
    data = dataset(crowd(6, 21))
    own, everyone = rank_pairs(data, user="p00", by="mi"), rank_pairs(data, by="mi")
    expected = everyone[everyone["user_a"] == "p00"].reset_index(drop=True)
    columns = ["user_a", "user_b", "mi", "excess_mi", "p_value"]
    pd.testing.assert_frame_equal(own[columns], expected[columns])
    assert own["mi"].is_monotonic_decreasing


def test_copies_are_not_ranked():
    places = crowd(2, 21)
    data = dataset(places | {"p99": places["p00"]})
    assert rank_pairs(data)[["user_a", "user_b"]].to_numpy().tolist() == [["p00", "p01"]]
    assert rank_pairs(data, user="p99").empty


def test_someone_who_never_moves_shares_nothing():
    pair = rank_pairs(dataset(crowd(1, 21) | {"still": np.zeros(500)})).iloc[0]
    assert (pair["mi"], pair["excess_mi"], pair["p_value"], pair["high_mi"]) == (0, 0, 1, False)


def test_a_mistyped_year_changes_little():
    fixes = hourly_fixes(crowd(2, 49))
    typos = fixes.groupby("user").tail(1).assign(time=MONDAY + timedelta(days=70 * 365))
    clean, typed = (mobviz.load(each) for each in (fixes, pd.concat([fixes, typos])))
    assert discretize(typed).sizes.sum() <= discretize(clean).sizes.sum() + 6
    assert rank_pairs(typed)["excess_mi"][0] == pytest.approx(
        rank_pairs(clean)["excess_mi"][0], abs=0.02
    )


def test_a_visit_that_ends_decades_late_fills_few_ticks():
    visits = table([("a", "X", 0, 80 * 365 * 1_440)], "user place start end")
    assert discretize(mobviz.Dataset(sessions=visits)).sizes.sum() < 5_000


@pytest.mark.parametrize(
    "places",
    [
        crowd(1, 9),
        {"a": np.zeros(1)},
        crowd(1, 9) | {"b": np.r_[np.full(500, np.nan), np.arange(200) % 3]},
    ],
)
def test_no_pair_gives_an_empty_table(places):
    data = dataset(places)
    assert rank_pairs(data).empty
    assert rank_pairs(data, partners=3).empty
    assert rank_partners(data, data.users[0], until_s=0).empty


def test_partners_are_ranked_as_pairs_are_before_that_time():
    data, until = dataset(crowd(5, 28)), MONDAY + timedelta(days=20)
    expected = rank_pairs(data, until, user="p02")
    pd.testing.assert_frame_equal(rank_partners(data, "p02", until.timestamp()), expected)


def test_past_the_budget_the_likeliest_partners_are_ranked_and_no_q_is_lower(monkeypatch):
    data = synthetic.campus(people=90).data
    whole = rank_pairs(data)
    monkeypatch.setattr(candidates, "BUDGET", 1e6)
    screened = rank_pairs(data)
    assert screened["high_mi"].isna().all()
    both = screened.merge(whole, on=["user_a", "user_b"], suffixes=("", "_whole"))
    assert len(both) == len(screened) < len(whole) / 2
    assert (both["excess_mi"] == both["excess_mi_whole"]).all()
    assert (both["q_value_whole"] < 0.05).sum() > 0.9 * (whole["q_value"] < 0.05).sum() > 0
    assert not (both["q_value"] < both["q_value_whole"] - 1e-12).any()
    assert len(rank_pairs(data, partners="all")) == len(whole)
    assert rank_pairs(data, user=data.users[0])["high_mi"].any()


def test_the_best_observed_are_ranked_among_themselves(monkeypatch):
    data = dataset({"brief": np.arange(100) % 3} | crowd(4, 9))
    assert "brief" not in rank_pairs(data, best_observed=4)["user_a"].tolist()
    monkeypatch.setattr(candidates, "MOST_PAIRS", 9)
    with pytest.raises(InputError, match="10 pairs"):
        rank_pairs(data, partners="all")


def test_a_step_too_short_for_the_visits_is_refused(monkeypatch):
    data = synthetic.campus(people=10, weeks=2).data
    monkeypatch.setattr(discretization, "MOST_VISIT_STEPS", 5 * discretize(data).sizes.sum())
    assert len(rank_pairs(data, step=timedelta(minutes=5)))
    with pytest.raises(InputError, match="Choose a longer step"):
        rank_pairs(data, step=timedelta(minutes=1))


def test_a_trace_of_two_devices_is_not_ranked():
    data = dataset(crowd(3, 21))
    vars(data)["erratic_users"] = ("p01",)
    assert rank_pairs(data)[["user_a", "user_b"]].to_numpy().tolist() == [["p00", "p02"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"until": "soon"}, "until"),
        ({"until": 5}, "until"),
        ({"user": "nobody"}, "no user"),
        ({"partners": 0}, "partners"),
        ({"best_observed": 1}, "best_observed"),
        ({"by": "best"}, "ranked by"),
        ({"source": "air"}, "source"),
        ({"step": timedelta(minutes=7)}, "divides a day"),
        ({"step": 300}, "timedelta"),
        ({"cell_m": -1}, "cell size"),
        ({"cell_m": "1 km"}, "cell size"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        rank_pairs(dataset(crowd(2, 3)), **options)


def test_a_table_in_place_of_a_dataset_is_named():
    with pytest.raises(InputError, match="Dataset"):
        rank_pairs(hourly_fixes(crowd(2, 3)))


def test_gps_can_be_compared_by_places(town):
    ranked = with_kinds(replace(town, data=town.data.select(town.data.users[:24])), source="places")
    assert ranked["kind"].head(3).notna().all()


def test_a_pair_too_brief_to_test_ranks_after_the_tested():
    places = crowd(4, 28)
    places["brief"] = places["p00"][: 3 * 24]
    ranked = rank_pairs(replace(dataset(places), copies={}), user="p00")
    assert ranked.set_index("user_b")["excess_mi"].idxmax() == "brief"
    assert ranked["user_b"].iloc[-1] == "brief"
    assert list(ranked["p_value"].isna()) == [False, False, False, True]
    assert not ranked["high_mi"].iloc[-1]
