"""What the two pages compute."""

from datetime import timedelta

import numpy as np
import pytest

from mobviz import Dataset, InsufficientData
from mobviz.encounters import summary, totals
from mobviz.encounters.extraction import EncounterRules, require_encounters
from mobviz.encounters.network import lay_out
from tests.encounters.naive import DAY, sessions
from tests.tables import fixes

RULES = EncounterRules()


def test_totals_gaps_and_hours_on_each_ones_clock():
    rows = [(user, "X", start, start + 30) for user in "ab" for start in (1_410, DAY + 1_410)]
    data = sessions(rows, user_timezones={"a": "Asia/Tokyo"})
    everyone = summary.summarise_encounters(data)
    assert everyone.pairs.to_numpy().tolist() == [["a", "b", 2, 1.0]]
    assert everyone.durations.median == timedelta(minutes=30)
    assert everyone.inter_contact.median == timedelta(hours=23.5)
    assert everyone.begun[1, 8] == everyone.begun[0, 23] == 0.5
    own, personal = (
        summary.encounters_of(RULES.index(data), "a"),
        summary.summarise_encounters(data, "a"),
    )
    assert personal.begun[1, 8] == 1
    assert f"{own['start'][0]:%A %H:%M}" == "Tuesday 08:30"


def test_totals_equal_a_group_by(small_campus, events, monkeypatch):
    monkeypatch.setattr(totals, "_BLOCK_ROWS", 1_000)
    timed = events.assign(hours=(events["end"] - events["start"]) / timedelta(hours=1))
    for data in (small_campus.data, Dataset(encounters=events)):
        everyone = summary.summarise_encounters(data)
        for found, by in ((everyone.pairs, ["user_a", "user_b"]), (everyone.places, ["place"])):
            expected = timed.groupby(by)["hours"].agg(["size", "sum"])
            np.testing.assert_allclose(found.sort_values(by)[["encounters", "hours"]], expected)


def test_totals_stay_exact_where_the_timing_is_sampled(small_campus, monkeypatch):
    whole = summary.summarise_encounters(small_campus.data)
    monkeypatch.setattr(summary, "MOST_TIMED", 2_000)
    monkeypatch.setattr(summary, "MOST_PAIRS", 20)
    monkeypatch.setattr(totals, "_BLOCK_ROWS", 1_000)
    sampled = summary.summarise_encounters(small_campus.data)
    assert 0 < sampled.sampled < 30
    assert 0 < sampled.durations.counts.sum() <= 2_000
    assert sampled.begun.sum() == pytest.approx(whole.begun.sum())
    assert sampled.pairs.equals(whole.pairs.head(20))
    assert sampled.places.equals(whole.places)


def test_the_network_draws_study_groups_close_together(small_campus):
    everyone = summary.summarise_encounters(small_campus.data)
    pairs = everyone.pairs
    nodes = lay_out(RULES.index(small_campus.data), pairs, everyone.individuals).nodes
    assert nodes["hours"].sum() == pytest.approx(2 * pairs["hours"].sum())
    points = nodes.sort_values("user")[["x", "y"]].to_numpy()
    apart = np.linalg.norm(points[:, None] - points, axis=-1)
    same_group = np.arange(30)[:, None] // 5 == np.arange(30) // 5
    assert apart[same_group].mean() < 0.5 * apart[~same_group].mean()


@pytest.mark.parametrize(
    ("data", "lack"),
    [
        (sessions([("a", "X", 0, 30)]), "takes two"),
        (Dataset(fixes=fixes([("a", 0, 0), ("b", 0, 0)])), "long enough for a visit"),
        (sessions([("a", "X", 0, 3), ("b", "X", 0, 3)]), "Every visit is shorter"),
        (sessions([("a", "X", 0, 30), ("b", "X", 60, 90)]), "Nobody ever meets"),
    ],
)
def test_says_why_nobody_meets(data, lack):
    with pytest.raises(InsufficientData, match=lack):
        require_encounters(data, RULES)
