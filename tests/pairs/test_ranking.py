from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

import mobviz
from mobviz import InputError, InsufficientData, rank_pairs, synthetic
from mobviz.pairs import ranking
from mobviz.pairs.survey import survey_pairs
from mobviz.pairs.whereabouts import whereabouts
from tests.pairs.people import commuter, dataset, homebody, hourly_fixes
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


@pytest.mark.parametrize("weeks", [1, 1.5, 2, 3, 5, 6])
def test_strangers_who_share_a_weekly_rhythm_are_not_significant(town, weeks):
    until = town.data.fixes["time"].min() + timedelta(weeks=weeks, hours=12)
    ranked = with_kinds(town, until=until)
    assert (ranked.loc[ranked["kind"].isna(), "q_value"] < 0.05).mean() <= 0.01


@pytest.mark.parametrize("days", [7, 28, 70])
@pytest.mark.parametrize("kind", [commuter, homebody])
def test_independent_people_are_not_significant(days, kind):
    ranked = rank_pairs(replace(dataset(crowd(50, days, kind)), copies={}))
    assert len(ranked) > 1_000
    assert (ranked["q_value"] < 0.05).mean() <= 0.01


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
    assert len(whereabouts(typed).ticks) <= len(whereabouts(clean).ticks) + 6
    assert rank_pairs(typed)["excess_mi"][0] == pytest.approx(
        rank_pairs(clean)["excess_mi"][0], abs=0.02
    )


def test_a_visit_that_ends_decades_late_fills_few_ticks():
    visits = table([("a", "X", 0, 80 * 365 * 1_440)], "user place start end")
    assert len(whereabouts(mobviz.Dataset(sessions=visits)).ticks) < 5_000


@pytest.mark.parametrize(
    ("places", "lack"),
    [
        (crowd(1, 9), "two individuals"),
        ({"a": np.zeros(1)}, "two individuals"),
        (crowd(1, 9) | {"b": np.r_[np.full(500, np.nan), np.arange(200) % 3]}, "tracked together"),
    ],
)
def test_no_pair_gives_an_empty_table_and_the_page_a_reason(places, lack):
    assert rank_pairs(dataset(places)).empty
    with pytest.raises(InsufficientData, match=lack):
        survey_pairs(dataset(places))


def test_too_many_people_are_refused_but_one_can_still_be_ranked(monkeypatch):
    data = dataset(crowd(8, 9) | {"p08": np.arange(100) % 3})
    monkeypatch.setattr(ranking, "MOST_PEOPLE", 8)
    with pytest.raises(InputError, match="user="):
        rank_pairs(data)
    assert len(rank_pairs(data, user="p08")) == 8
    survey = survey_pairs(data)
    assert set(survey.eligible) - set(survey.ranked) == {"p08"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"until": "soon"}, "until"),
        ({"until": 5}, "until"),
        ({"user": "nobody"}, "no user"),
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
