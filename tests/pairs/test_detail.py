from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from mobviz import Dataset, InputError, lagged_mutual_information, rank_pairs, synthetic, tie_auc
from mobviz.pairs import description, ties
from mobviz.plots.pairs import clustered_matrix
from tests.pairs.people import commuter, dataset
from tests.tables import table


@pytest.fixture(scope="module")
def town():
    return synthetic.town()


def planted(town, kind):
    return town.ties[town.ties["kind"] == kind].iloc[0][["user_a", "user_b"]]


def test_the_lag_names_the_leader_and_no_one_else(town):
    def lead(*users):
        return lagged_mutual_information(town.data, *users).lead

    leader, follower = planted(town, "follower")
    assert lead(leader, follower) == timedelta(minutes=30)
    assert lead(follower, leader) == timedelta(minutes=-30)
    assert lead(*planted(town, "couple")) == timedelta(0)
    strangers = [user for user in town.data.users if user not in (leader, follower)]
    assert {lead(leader, user) for user in strangers[:8]} == {None}
    with pytest.raises(InputError, match="different"):
        lead(leader, leader)


def test_the_matrix_puts_couples_side_by_side(town):
    matrix = clustered_matrix(rank_pairs(town.data), "excess_mi")
    a, b = planted(town, "couple")
    assert abs(matrix.index.get_loc(a) - matrix.index.get_loc(b)) == 1
    assert matrix[b].idxmax() == a


def test_distance_and_density_go_the_short_way_round():
    data = dataset({"a": np.arange(98) // 73, "b": np.ones(98)}, lon=180.0)
    _, metres, step = description.distance_over_time(data, "b", "a")
    assert metres[[0, -1]] == pytest.approx([6_570, 0], abs=5)
    shares = description.time_in_cells(data, "a", step, 500)
    assert list(shares["share"]) == [0.73, 0.27]
    assert np.ptp(shares["lon"]) == pytest.approx(0.06)


def test_time_at_places():
    data = Dataset(sessions=table([("a", "X", 0, 60), ("a", "Y", 60, 240)], "user place start end"))
    assert description.time_at_places(data, "a")[["place", "share"]].to_numpy().tolist() == [
        ["Y", 0.75],
        ["X", 0.25],
    ]


def test_a_long_encounter_counts_on_each_of_its_days_and_once():
    met = table([(1_380, 3 * 1_440 + 120), (1_500, 1_560), (9_000, 9_030)], "start end")
    assert description.hours_by_day(met, "UTC")["hours"].tolist() == [1, 24, 24, 2, 0.5]


def test_links_count_either_way_round_and_ignore_the_unranked():
    ranked = pd.DataFrame({"user_a": ["a", "a", "b"], "user_b": ["b", "c", "c"]})
    contacts = pd.DataFrame(
        [("a", "b", 1), ("b", "a", 2), ("c", "b", 1), ("a", "z", 9)], columns=[*ranked, "count"]
    )
    linked = ties.with_links(ranked, pd.DataFrame({"user_a": ["c"], "user_b": ["a"]}), contacts)
    assert list(linked["tie"]) == [False, True, False]
    assert list(linked["contact_share"]) == [0.75, 0, 0.25]


def test_the_auc_is_the_chance_that_a_tie_outranks_another_pair():
    ranked = pd.DataFrame({"user_a": "a", "user_b": list("bcde"), "mi": [4.0, 3, 2, 1]})
    known = pd.DataFrame({"user_a": ["b", "a", "x"], "user_b": ["a", "d", "a"]})
    assert tie_auc(ranked, known, "mi") == ties.TieRecovery(auc=0.75, ties=2, in_top=1, pairs=4)
    with pytest.raises(InputError, match="No ranked pair"):
        tie_auc(ranked, known.tail(1), "mi")


def test_no_lag_is_found_where_every_interval_is_a_gap():
    rng = np.random.default_rng(0)
    data = dataset({user: commuter(9, rng) for user in "ab"})
    found = lagged_mutual_information(data, "a", "b", step=timedelta(minutes=1))
    assert found.table.empty
    assert found.lead is None
