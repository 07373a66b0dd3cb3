"""The Pairs view's sentences against its tables, on data where they should say yes and no."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.pairs import candidates
from mobviz.views import pairs as view
from mobviz.views import sections as s
from mobviz.views.pairs.ranking import share_format
from tests.pairs.habits import herd, strangers
from tests.pairs.people import commuter, dataset
from tests.tables import table
from tests.views.answers import Shown, open_app, sample


def tracks(*frames):
    return mobviz.load(pd.concat(frames), timezone="UTC")


def verdict(shown):
    return shown.all(s.Answer)[1].text


def test_it_leads_with_time_together_and_counts_what_the_table_holds():
    shown = Shown("pairs").assert_snippet_matches()
    rows = shown.all(s.Table)[0].rows
    top = rows.iloc[0]
    assert top["share"] == rows["share"].max()
    assert shown.answer.startswith(
        f"{top.user_a} and {top.user_b} rank first: they were within 100 m of each other for "
        f"{top.share:.0%} of the time"
    )
    assert f"{(rows['q_value'] < 0.05).sum()} of 780 pairs move in step" in shown.answer
    assert "15 of 15 known ties" in shown.text


def test_the_python_follows_the_settings():
    asked = {"rank_by": "mi", "step": timedelta(minutes=30), "cell_m": 500, "within_m": 300}
    shown = Shown("pairs", person="T22", partner="T01", **asked).assert_snippet_matches()
    assert "of raw mutual information" in shown.answer
    assert "cells of 500 m, every 30 min" in shown.text
    assert "within 300 m" in verdict(shown)
    assert "T01 leads by about 30 min" in verdict(shown)


@pytest.mark.parametrize("key", ["campus", "calls"])
def test_places_give_a_share_from_encounters(key):
    shown = Shown("pairs", key).assert_snippet_matches()
    assert "at the same place for" in shown.answer


def test_a_crowd_opens_on_its_best_observed_and_can_be_ranked_whole(monkeypatch):
    data = replace(sample("campus"))
    monkeypatch.setattr(view, "QUICK_BUDGET", 1e6)
    monkeypatch.setattr(view, "GLANCE_BUDGET", 1e6)
    monkeypatch.setattr(candidates, "BUDGET", 1e6)
    assert "best observed of 150" in Shown("pairs", data).assert_snippet_matches().answer
    everyone = Shown("pairs", data, everyone=True).assert_snippet_matches()
    assert "Among everyone's 20 likeliest partners" in everyone.answer


def test_strangers_are_not_said_to_move_in_step_or_lead():
    shown = Shown("pairs", strangers("holiday week", 35, np.random.default_rng(0), count=6))
    assert "None of 15 pairs clearly moves in step" in shown.answer
    assert "do not clearly move in step" in verdict(shown)
    assert "leads" not in verdict(shown)


def test_two_in_step_who_never_meet_point_to_a_common_cause():
    fixes = herd("ab", 42, np.random.default_rng(0))
    shown = Shown("pairs", tracks(fixes.assign(lat=fixes["lat"] + (fixes["user"] == "b"))))
    assert "None of them was ever within 100 m" in shown.assert_snippet_matches().answer
    assert "common cause" in verdict(shown)


@pytest.mark.parametrize("days", [1, 3])
def test_a_short_record_gives_the_share_and_no_verdict(days):
    shown = Shown("pairs", tracks(herd("ab", days, np.random.default_rng(0))))
    assert "100% of the time" in shown.assert_snippet_matches().answer
    assert "too few days in common" in verdict(shown)


def test_one_who_never_moves_shares_no_information():
    data = dataset({"a": commuter(21, np.random.default_rng(0)), "still": np.zeros(500)})
    assert "share no information" in verdict(Shown("pairs", data).assert_snippet_matches())


def test_nobody_stands_in_for_a_chosen_partner():
    rng = np.random.default_rng(0)
    later = herd("c", 9, rng).assign(time=lambda rows: rows["time"] + timedelta(days=30))
    shown = Shown("pairs", tracks(herd("ab", 9, rng), later), person="a", partner="c")
    assert shown.control("partner").value == "c"
    assert "a and c were never within 100 m" in shown.text


def test_contacts_give_shares_by_attribute_and_a_brief_pair_does_not_lead():
    rows = [("a", "b", 0, 60), ("a", "c", 0, 6), ("b", "c", 594, 600), ("a", "c", 594, 600)]
    contacts = table([*rows, ("a", "d", 300, 301)], "user_a user_b start end")
    contacts = contacts.assign(place="X").astype(
        dict.fromkeys(["user_a", "user_b", "place"], "category")
    )
    roles = pd.DataFrame({"user": list("abcd"), "role": ["nurse", "nurse", "patient", "patient"]})
    shown = Shown("pairs", mobviz.Dataset(encounters=contacts, attributes=roles))
    assert shown.assert_snippet_matches().answer.startswith(
        "a and b rank first: they were in contact for 10% of the time"
    )
    assert shown.figure("nurse with patient, Mean time together") == "1.5%"


@pytest.mark.parametrize(
    ("share", "text"), [(0.73, "73%"), (1, "100%"), (0.998, "99.8%"), (0.0003, "0.03%")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert f"{share:{share_format(share)}}" == text


def test_a_pair_that_met_briefly_ranks_above_those_that_never_met():
    rng = np.random.default_rng(0)
    apart = [herd(user, 9, rng).assign(lat=10 + number) for number, user in enumerate("abc")]
    visitor = apart[0].head(4).assign(user="d", lat=10.0001)
    shown = Shown("pairs", tracks(*apart, visitor)).assert_snippet_matches()
    assert shown.answer.startswith("a and d rank first")


def test_the_row_of_the_best_partner_is_ticked_until_one_is_chosen():
    shown = Shown("pairs", person="T22")
    table = shown.all(s.Table)[0]
    pair = table.rows.loc[table.picked, ["user_a", "user_b"]]
    assert set(pair) == {"T22", shown.control("partner").value}


@pytest.mark.slow
def test_the_page_writes_every_q_to_three_decimals():
    written = open_app("pairs").dataframe[0].value["q_value"].dropna()
    assert written.iloc[0] == "< 0.001"
    assert written.str.fullmatch(r"< 0\.001|[01]\.\d{3}").all()
