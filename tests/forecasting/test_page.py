from dataclasses import replace
from datetime import timedelta

import pytest

import mobviz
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
    assert "live T02" in text
    assert "in hour, north × 2" in text
    assert_snippet_matches(app)


def test_a_new_step_brings_its_own_usual_horizon_as_its_link_would():
    app = open_app("forecast", person="T22")
    app.selectbox(key="town.forecast_step").select(timedelta(minutes=30)).run()
    linked = open_app("forecast", person="T22", **{"town.forecast_step": "30 min"})
    assert "3 h ahead" in shown_text(app)
    assert "3 h ahead" in shown_text(linked)


def test_a_report_keeps_settings_made_for_someone_else(town):
    usual = usual_question(town, "T03", None, None)
    last = replace(usual, horizon=timedelta(hours=2), model="nonlinear")
    section = report_section(town, "T22", "T02", last)
    assert section.answer.startswith("In the test period, Nonlinear misses T22")
    assert (section.settings["Model"], section.settings["Partners"]) == ("Nonlinear", "T02")
