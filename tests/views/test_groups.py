import io
from dataclasses import replace

import pandas as pd

import mobviz
from mobviz import synthetic
from mobviz.plots.downloads import to_csv
from mobviz.views import sections as s
from tests.encounters.test_groups import lines
from tests.views.answers import Shown, sample


def test_the_herd_opens_on_its_splits_and_its_leader():
    shown = Shown("groups", "herd", attribute="sex").assert_snippet_matches()
    assert "8 splits and 8 merges" in shown.answer
    assert shown.figure("Leader") == "H03"
    assert shown.figure("male, Individuals") == "4"


def test_a_row_or_a_mark_plays_its_event():
    shown = Shown("groups", "herd")
    assert shown.all(s.Table)[0].on_pick(2) == {"event": 2}
    assert shown.all(s.Figure)[0].on_click({"y": -1.35, "customdata": 2}) == {"event": 2}
    assert shown.all(s.Figure)[0].on_click({"y": 3, "customdata": 12}) is None
    played = Shown("groups", "herd", event=2).all(s.Figure)[1]
    assert played.caption.startswith("The split of 12 Apr 2024, 12:55: H01 leaves")


def test_a_herd_without_a_leader_has_none():
    shown = Shown("groups", synthetic.herd(weeks=2, lead_m=0).data).assert_snippet_matches()
    assert "Nobody is ahead" in shown.text


def test_a_filter_keeps_the_events_between_its_individuals():
    shown = Shown("groups", sample("herd").select(["H01", "H03"])).assert_snippet_matches()
    assert "2 splits and 2 merges between those in the filter" in shown.answer
    alone = Shown("groups", sample("herd").select("H03"))
    assert alone.answer.startswith("No split or merge is seen between those in the filter.")


def test_what_is_missing_is_said():
    assert "GPS fixes" in Shown("groups", "campus").text
    assert "Try a longer distance" in Shown("groups", lines(a=[0] * 9, b=[900] * 9)).text
    assert "Nobody travels" in Shown("groups", lines(a=[0] * 9, b=[9] * 9)).text


def test_the_matrix_has_unique_row_names_and_a_column_each():
    data = lines(a=[0] * 20, b=[50] * 10 + [900] * 10)
    for each in (data, replace(data, relative_time=True)):
        *_, download = Shown("groups", each).all(s.Download)
        saved = pd.read_csv(io.BytesIO(to_csv(download.content())), index_col=0)
        assert saved.index.is_unique
        assert list(saved) == ["a", "b"]
        assert (saved.to_numpy() == mobviz.group_by_individual(data).to_numpy()).all()
