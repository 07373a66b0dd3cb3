"""A report says what the pages say, with the settings behind it."""

import re
from datetime import timedelta
from html import unescape

import pytest

import mobviz
from mobviz.views import PAGES
from mobviz.views.report import write_report
from mobviz.views.settings import Choices, Subject
from tests.views.answers import Shown, sample
from tests.views.test_pages import THIN


def parts(data, choices, pages=PAGES):
    """The report's head and each page's part, as text."""
    html = write_report(data, choices, [PAGES[each] for each in pages], [])
    html = re.sub(r"<script.*?</script>", "", html, flags=re.S)
    head, *rest = re.split(r'<section id="(\w+)">', html)
    texts = (unescape(re.sub(r"<[^>]*>", "|", each)) for each in (head, *rest[1::2]))
    return dict(zip(["head", *rest[::2]], texts, strict=True))


def choose(page, **settings):
    choices = Choices()
    choices.set(PAGES[page].view.Settings, **settings)
    return choices


@pytest.mark.slow
def test_a_pair_gets_every_pages_answer_and_is_labelled_synthetic():
    pair = {"person": "T22", "partner": "T01"}
    report = parts(sample("town"), choose("trajectories", **pair))
    assert "T22 and T01, in Town (synthetic)" in report.pop("head")
    assert list(report) == list(PAGES)
    for page in ("trajectories", "pairs", "dynamics"):
        assert Shown(page, **pair).answer in report[page]
    assert Shown("population").answer in report["population"]


def test_the_period_is_stated_and_does_not_follow_to_another_individual():
    choices = choose("trajectories", person="T07", period="2024-05")
    assert "Trajectories shows 2024-05." in parts(sample("town"), choices, [])["head"]
    choices.change(Subject, person="T09")
    report = parts(sample("town"), choices, ["trajectories"])
    assert "It covers 08 Apr 2024 to 20 May 2024.|" in report["head"]
    assert Shown("trajectories", person="T09").answer in report["trajectories"]


def test_encounters_and_the_predictor_follow_one_shortest_visit():
    choices = choose("encounters", person="S007", min_visit=timedelta(hours=23))
    report = parts(sample("campus"), choices, ["encounters", "predictor"])
    for page in ("encounters", "predictor"):
        assert re.search(r"Shortest visit \(min\)\|+1380\|", report[page])
        assert "S007 meets someone" not in report[page]


def test_what_the_data_cannot_serve_is_named():
    report = parts(sample("campus"), choose("trajectories", person="S007"), ["forecast"])
    assert Shown("forecast", "campus", person="S007").text in report["forecast"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one fix", "never together", "one encounter"])
def test_thin_data_still_gets_a_report(name):
    data = mobviz.load(THIN[name][0])
    choices = choose("trajectories", person="a", partner=[*data.users, None][1])
    assert list(parts(data, choices))[1:] == list(PAGES)


def test_a_report_invites_no_click_and_says_yes_or_no():
    report = parts(sample("campus"), choose("pairs", person="S007"), ["pairs", "encounters"])
    text = report["pairs"] + report["encounters"]
    assert "The longest together first." in text
    assert not re.search("Tick|Click|False|Encounters kept", text)
