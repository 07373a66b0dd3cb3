"""The links, Python and reports of the Predictor page."""

from datetime import time

import pytest

from mobviz.prediction.explorer import Question
from mobviz.ui.predictor import report as predictor_report
from mobviz.ui.predictor.inquiry import Asked
from tests.snippets import assert_snippet_matches, open_app, shown_text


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


def test_the_report_repeats_a_question_only_for_the_person_asked_about(small_campus):
    asked = Asked(user="S01", question=Question(7, time(4), "kernel"))
    own, other = (
        predictor_report.report_section(small_campus.data, user, None, asked)
        for user in ("S01", "S02")
    )
    assert "Sundays 04:00" in own.answer
    assert "is likeliest at" in other.answer
    assert other.settings["Model"] == "Kernel"
