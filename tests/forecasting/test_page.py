from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import mobviz
from mobviz.core.tables import from_seconds
from mobviz.forecasting.partners import ranking
from mobviz.ui.forecast.inputs import usual_question
from mobviz.ui.forecast.report import report_section
from tests.snippets import assert_snippet_matches, open_app, shown_text


@pytest.fixture(scope="module")
def town():
    return mobviz.load_sample("town").select(["T01", "T02", "T03", "T04", "T22"])


def test_a_link_restores_the_settings_and_the_snippet_repeats_them():
    settings = {"horizon": "2 h", "forecaster": "Nonlinear", "forecast_step": "30 min"}
    settings |= {"partner_live": "true", "embedding": "By hand", "embedding_dimension_hour": "1"}
    address = {f"town.{name}": value for name, value in settings.items()}
    app = open_app("forecast", person="T22", partner="T02", **address)
    text = shown_text(app)
    assert "2 h ahead" in text
    assert "Gap filling from T02" in text
    assert "in hour, north × 2" in text
    assert_snippet_matches(app)


def test_a_new_step_brings_its_own_usual_horizon_as_its_link_would():
    app = open_app("forecast", person="T22")
    app.selectbox(key="town.forecast_step").select(timedelta(minutes=30)).run()
    linked = open_app("forecast", person="T22", **{"town.forecast_step": "30 min"})
    assert "3 h ahead" in shown_text(app)
    assert "3 h ahead" in shown_text(linked)


def test_the_comparison_gives_each_change_against_its_own_baseline(town):
    table = mobviz.compare_forecasts(town, "T22", timedelta(hours=1), partners="T01")
    rows = table.set_index(["model", "company"])
    alone, joint = rows.loc["auto", "single"], rows.loc["auto", "combined"]
    assert alone["change"] == pytest.approx(alone["ratio"] - 1)
    assert joint["change"] == pytest.approx(joint["mean_m"] / alone["mean_m"] - 1)
    assert joint["change_low"] < joint["change"] < joint["change_high"] < 0
    assert (alone["partners"], joint["partners"]) == ("", "T01")


@pytest.mark.parametrize(
    "wrong", [{"data": None}, {"user": "nobody"}, {"horizon": 60}, {"partners_live": True}]
)
def test_the_comparison_refuses_bad_arguments(town, wrong):
    arguments = {"data": town, "user": "T22", "horizon": timedelta(hours=1)}
    with pytest.raises(mobviz.InputError):
        mobviz.compare_forecasts(**arguments | wrong)


def test_partners_are_ranked_as_rank_pairs_ranks_them_before_the_split(town):
    step_s = town.step.total_seconds()
    split = int(np.median(town.trace("T22").seconds) // step_s)
    expected = mobviz.rank_pairs(town, from_seconds([split * step_s], "UTC")[0], user="T22")
    ranked = ranking(town, "T22", split, town.step)
    assert ranked.index.tolist() == expected["user_b"].tolist()
    assert ranked["excess_mi"].tolist() == expected["excess_mi"].tolist()


def test_a_report_keeps_settings_made_for_someone_else(town):
    usual = usual_question(town, "T03", None, None)
    last = replace(usual, horizon=timedelta(hours=2), model="nonlinear")
    section = report_section(town, "T22", "T02", last)
    assert section.answer.startswith("2 h ahead, the forecast alone misses T22")
    assert (section.settings["Model"], section.settings["Partners"]) == ("Nonlinear", "T02")
