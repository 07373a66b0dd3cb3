"""The Pairs page's links, Python and report, and its rankings of a crowd."""

from datetime import timedelta

import pytest

import mobviz
from mobviz import synthetic
from mobviz.pairs import survey
from mobviz.ui.pairs.report import report_section
from tests.snippets import assert_snippet_matches, open_app, shown_text


@pytest.fixture
def crowded(monkeypatch):
    """A few dozen people count as too many."""
    for limit in ("QUICK", "GLANCE", "MOST"):
        monkeypatch.setattr(survey, f"{limit}_COMPARISONS", 1e5)


def test_a_link_restores_the_settings_and_the_python_follows_them():
    link = {"town.rank_by": "Raw MI", "town.pair_step": "30 min", "town.cell": "500 m"}
    app = open_app("pairs", person="T22", partner="T01", **link)
    text = shown_text(app)
    assert "of raw mutual information" in text
    assert "500 m cells every 30 min" in text
    assert "T22 and T01 move in step" in text
    assert_snippet_matches(app)


def test_a_crowd_opens_on_its_best_observed_and_can_be_ranked_whole(crowded):
    app = open_app("pairs", "campus", **{"campus.pair_step": "30 min"})
    assert "best observed of 149" in shown_text(app)
    assert_snippet_matches(app)
    app.main.toggle[0].set_value(True).run()
    assert "Among everyone's 10 likeliest partners" in shown_text(app)
    assert_snippet_matches(app)


def test_screening_finds_the_clearest_pairs_and_never_lowers_a_q(crowded):
    data = synthetic.campus(people=60, weeks=16).data
    screened = survey.survey_pairs(data, everyone=True)
    assert screened.is_screened
    whole = mobviz.rank_pairs(data)
    both = screened.table.merge(whole, on=["user_a", "user_b"], suffixes=("", "_whole"))
    assert len(both) == len(screened.table) < len(whole) / 2
    assert (both["excess_mi"] == both["excess_mi_whole"]).all()
    assert (both["q_value_whole"] < 0.05).sum() > 0.9 * (whole["q_value"] < 0.05).sum() > 0
    assert (both["q_value"] >= both["q_value_whole"] - 1e-12).all()


def test_a_step_too_short_for_the_visits_is_refused(monkeypatch):
    data = synthetic.campus(people=10, weeks=2).data
    monkeypatch.setattr(survey, "MOST_TICKS", 5 * len(survey.survey_pairs(data).where.ticks))
    assert len(survey.survey_pairs(data, step=timedelta(minutes=5)).table)
    with pytest.raises(mobviz.InputError, match="Choose a longer step"):
        survey.survey_pairs(data, step=timedelta(minutes=1))


def test_the_report_gives_the_pair_or_the_best_partner():
    town = mobviz.load_sample("town")
    assert "T01 leads by about 30 min" in report_section(town, "T22", "T01", None).answer
    assert report_section(town, "T21", None, None).answer.startswith("T21 and T23 move in step")
