from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from mobviz import Dataset, load, rank_pairs, synthetic
from mobviz.pairs import couple, ties
from mobviz.pairs.survey import clustered_matrix, count_never_together, partners_of, survey_pairs
from mobviz.pairs.whereabouts import whereabouts
from tests.pairs.people import dataset
from tests.tables import table


@pytest.fixture(scope="module")
def town():
    return synthetic.town()


def planted(town, kind):
    return town.ties[town.ties["kind"] == kind].iloc[0][["user_a", "user_b"]]


def test_the_lag_names_the_leader_and_no_one_else(town):
    where = whereabouts(town.data)
    leader, follower = planted(town, "follower")
    assert couple.lags_between(where, leader, follower).lead == timedelta(minutes=30)
    assert couple.lags_between(where, follower, leader).lead == timedelta(minutes=-30)
    assert couple.lags_between(where, *planted(town, "couple")).lead == timedelta(0)
    strangers = [user for user in where.users if user not in (leader, follower)]
    leads = [couple.lags_between(where, leader, user).lead for user in strangers]
    assert leads.count(None) >= len(leads) - 2


def test_the_matrix_puts_couples_side_by_side(town):
    ranked = rank_pairs(town.data)
    matrix = clustered_matrix(ranked, "excess_mi")
    a, b = planted(town, "couple")
    assert abs(matrix.index.get_loc(a) - matrix.index.get_loc(b)) == 1
    best = partners_of(ranked, b).iloc[0]
    assert (best["partner"], best["excess_mi"]) == (a, matrix.loc[b, a])


def test_distance_and_density_go_the_short_way_round():
    data = dataset({"a": np.arange(98) // 73, "b": np.ones(98)}, lon=180.0)
    _, metres = couple.distance_over_time(data, "a", "b", timedelta(hours=1))
    assert metres[[0, -1]] == pytest.approx([6_570, 0], abs=5)
    shares = couple.time_shares(data, whereabouts(data), "a")
    assert list(shares["share"]) == [0.73, 0.27]
    assert np.ptp(shares["lon"]) == pytest.approx(0.06)


def test_time_at_the_same_place():
    rows = [("a", "X", 0, 119), ("a", "Y", 120, 239), ("b", "Y", 60, 599)]
    data = Dataset(sessions=table(rows, "user place start end"))
    days = couple.same_place_by_day(whereabouts(data), "a", "b")
    assert days[["located", "together"]].to_numpy().tolist() == [[3, 2]]
    assert list(couple.time_shares(data, whereabouts(data), "a")["share"]) == [0.5, 0.5]


def test_links_count_either_way_round_and_ignore_the_unranked():
    ranked = pd.DataFrame({"user_a": ["a", "a", "b"], "user_b": ["b", "c", "c"]})
    contacts = pd.DataFrame(
        [("a", "b", 1), ("b", "a", 2), ("c", "b", 1), ("a", "z", 9)], columns=[*ranked, "count"]
    )
    linked = ties.with_links(ranked, pd.DataFrame({"user_a": ["c"], "user_b": ["a"]}), contacts)
    assert list(linked["tie"]) == [False, True, False]
    assert list(linked["contact_share"]) == [0.75, 0, 0.25]


def test_recovery_equals_scikit_learn():
    rng = np.random.default_rng(0)
    is_linked = pd.Series(rng.random(300) < 0.2)
    scores = pd.DataFrame({"mi": (rng.random(300) + 0.3 * is_linked).round(1)})
    found = ties.recovery(scores, is_linked, "mi")
    assert found.auc == pytest.approx(roc_auc_score(is_linked, scores["mi"]))
    assert ties.recovery(scores, is_linked & False, "mi") is None


def test_a_significant_pair_that_never_meets_is_counted():
    fixes = synthetic.town(people=7, weeks=3).data.select(["T1"]).fixes.astype({"user": str})
    near, far = (fixes.assign(user=str(shift), lat=fixes["lat"] + shift) for shift in (1e-5, 1.0))
    survey = survey_pairs(load(pd.concat([fixes, near, far])))
    assert (survey.table["q_value"] < 0.05).all()
    assert count_never_together(survey) == 2
