import pytest

from mobviz.views import sections as s
from tests.forecasting.journeys import dataset, noise, wander, with_gaps
from tests.views.answers import Shown

HERD = wander(600, 0)
DATA = dataset(
    {
        "a": with_gaps((HERD + noise(600, 40, 1))[:560], (100, 102), (300, 312)),
        "b": HERD + noise(600, 40, 2),
        "loner": wander(600, 3),
    }
)


def shown(person, **settings):
    return Shown("forecast", DATA, person=person, **settings)


def titles(page):
    return [each.title for each in page.all(s.Figure)]


@pytest.mark.slow
def test_real_gaps_come_longest_first_beside_a_test_against_the_line():
    page = shown("a").assert_snippet_matches()
    assert "a has 2 gaps that can be filled" in page.text
    assert page.control("gap").in_words == "6.5 h from 07 Jan 2024, 05:30"
    assert "a is seen to move with b" in page.text
    assert "Filled gap" in titles(page)


@pytest.mark.slow
def test_a_record_without_gaps_opens_on_a_hidden_stretch():
    page = shown("loner").assert_snippet_matches()
    assert "Hidden stretch" in titles(page)
    assert "Nobody is seen to move with loner" in page.text
    assert page.figure("From companions") == "0%"
    assert int(page.figure("From the ends")[:-1]) > 50


@pytest.mark.slow
def test_a_stretch_that_cannot_be_hidden_says_why_and_can_be_retyped():
    page = shown("a", gap_part="hidden", hidden="2031-01-01")
    assert "no fix to hide" in page.text
    assert page.control("hidden").value == "2031-01-01"


@pytest.mark.slow
def test_time_after_the_last_fix_is_labelled_apart():
    page = shown("a", gap_part="after").assert_snippet_matches()
    assert "20 h after the last fix, a was within" in page.text
    assert "After the last fix" in titles(page)
    assert "reports after their last fix" in shown("loner", gap_part="after").text
