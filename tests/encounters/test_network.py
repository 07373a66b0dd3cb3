from dataclasses import replace
from datetime import timedelta
from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from mobviz import InputError, contact_network, find_encounters, mixing_matrix
from mobviz.encounters import totals
from mobviz.encounters.extraction import EncounterRules
from tests.encounters.naive import as_rows, contacts, random_visits, sessions

RAW = {"smooth": False, "min_visit": timedelta(0)}


def minutes_by_pair(data):
    together = {}
    for a, b, _, start, end in as_rows(find_encounters(data, **RAW)):
        together.setdefault((a, b), set()).update(range(int(start), int(end)))
    return {pair: len(each) for pair, each in together.items()}


@pytest.mark.parametrize("seed", range(4))
def test_a_pair_at_two_places_at_once_is_together_once(seed, monkeypatch):
    monkeypatch.setattr(totals, "_BLOCK_ROWS", 10)
    data = random_visits(np.random.default_rng(seed), places="XY")
    expected, index = minutes_by_pair(data), EncounterRules(**RAW).index(data)
    for users, met in ((None, None), ("abc", None), ("abc", "bcde")):
        found = totals.total_up(index, users and [*users], met and [*met]).pairs
        ends = (tuple(sorted(pair)) for pair in found[["user_a", "user_b"]].to_numpy())
        assert sorted(zip(ends, (found["hours"] * 60).round(), strict=True)) == sorted(
            ((a, b), length)
            for (a, b), length in expected.items()
            if any(x in (users or x) and y in (met or y) for x, y in ((a, b), (b, a)))
        )


def test_the_mixing_matrix_adds_up_the_pairs(monkeypatch):
    monkeypatch.setattr(totals, "_BLOCK_ROWS", 10)
    data = random_visits(np.random.default_rng(0))
    role = dict(zip(data.users, ["nurse", "patient", "patient"] * 9, strict=False))
    known = pd.DataFrame(list(role.items())[:-1], columns=["user", "role"])
    role[data.users[-1]] = "unknown"
    found = mixing_matrix(replace(data, attributes=known), "role", **RAW)
    assert len(found) == 9
    for row in found.itertuples():
        groups = {row.group, row.with_group}
        total = sum(
            m for (a, b), m in minutes_by_pair(data).items() if {role[a], role[b]} == groups
        )
        assert row.hours == pytest.approx(total / 60)
        assert row.individuals == list(role.values()).count(row.group)
        assert row.hours_each * row.individuals == pytest.approx(row.hours * (3 - len(groups)))
    with pytest.raises(InputError, match="This data has none"):
        mixing_matrix(data, "sex")


def test_graphml_holds_ids_weights_attributes_and_loners():
    data = sessions([("<a&>", "X", 0, 90), ("李", "X", 0, 30), ("007", "Y", 0, 30)])
    known = {"user": ["李", "007"], "age": [3.5, 4], "label": "tag", "born": pd.Timestamp("2020")}
    network = contact_network(replace(data, attributes=pd.DataFrame(known)))
    graph = nx.read_graphml(BytesIO(network.to_graphml()))
    assert list(graph.edges(data=True)) == [("<a&>", "李", {"weight": 0.5, "encounters": 1})]
    assert graph.nodes["007"]["age"] == 4
    assert graph.nodes["007"]["label"] == "007"
    assert "age" not in graph.nodes["<a&>"]
    assert list(network.edges) == ["source", "target", "weight", "encounters", "type"]


def test_contacts_without_a_place_make_a_network():
    network = contact_network(contacts([("a", "b", 0, 30), ("b", "a", 60, 90), ("b", "c", 0, 6)]))
    assert network.edges["weight"].tolist() == [1, 0.1]
    assert network.nodes["contacts"].tolist() == [1, 2, 1]
