"""The links, Python and reports of the Encounters and Predictor pages."""

from datetime import time, timedelta

import pytest

from mobviz import InsufficientData, find_encounters
from mobviz.encounters.extraction import EncounterRules
from mobviz.prediction.explorer import Question
from mobviz.ui.encounters import report as encounters_report
from mobviz.ui.predictor import report as predictor_report
from mobviz.ui.predictor.inquiry import Asked
from tests.encounters.naive import sessions
from tests.snippets import assert_snippet_matches, open_app, shown_text


@pytest.mark.parametrize(
    ("view", "said"),
    [("Everyone", "individuals met"), ("One individual", "S007 met"), ("One pair", "S007 and")],
)
def test_a_link_restores_a_view_and_its_thresholds(view, said):
    link = {"campus.view": view, "campus.min_visit_sessions": "30", "campus.smooth": "false"}
    app = open_app("encounters", "campus", person="S007", **link)
    assert said in shown_text(app)
    assert "min_visit=timedelta(minutes=30), smooth=False" in app.code[0].value
    assert_snippet_matches(app)


def test_a_link_restores_moving_together():
    link = {"town.view": "Moving together", "town.within": "60", "town.tolerance": "600"}
    app = open_app("encounters", **link)
    assert "distance_m=60, time_tolerance=timedelta(minutes=10)" in app.code[0].value
    assert_snippet_matches(app)


@pytest.mark.parametrize(
    ("link", "said"),
    [
        ({"day_S007": "Monday", "time_S007": "12:30", "slot": "1 h"}, "Mondays 12:00–13:00"),
        ({"day_S007": "Sunday", "time_S007": "04:00"}, "never observed on Sundays"),
        ({"predictor": "KL-weighted Bayes", "place_S007": "Dining 1"}, "at Dining 1 would last"),
        ({"detail": "How well it predicts", "per": "Pair record"}, "Auto names the place"),
    ],
)
def test_a_link_restores_a_question(link, said):
    named = {f"campus.{name}": value for name, value in link.items()}
    app = open_app("predictor", "campus", person="S007", **named)
    assert said in shown_text(app)
    assert_snippet_matches(app)


def test_the_report_follows_the_thresholds(small_campus):
    data, shortest = small_campus.data, timedelta(minutes=45)
    section = encounters_report.report_section(data, "S01", None, EncounterRules(shortest))
    count = len(find_encounters(data, min_visit=shortest, users=["S01"]))
    assert f"in {count:,} encounters" in section.answer
    assert section.settings["Shortest visit"] == "45 min"


def test_the_report_says_that_two_never_met():
    data = sessions([("a", "X", 0, 30), ("b", "X", 0, 30), ("c", "Y", 0, 30)])
    with pytest.raises(InsufficientData, match="a never met c"):
        encounters_report.report_section(data, "a", "c", None)


def test_the_report_repeats_a_question_only_for_the_person_asked_about(small_campus):
    asked = Asked(user="S01", question=Question(7, time(4), "kernel"))
    own, other = (
        predictor_report.report_section(small_campus.data, user, None, asked)
        for user in ("S01", "S02")
    )
    assert "Sundays 04:00" in own.answer
    assert "is likeliest at" in other.answer
    assert other.settings["Model"] == "Kernel"
