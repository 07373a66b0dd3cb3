"""A report says what the pages say, with the settings behind it."""

import re

import pytest
from bs4 import BeautifulSoup

import mobviz
from mobviz.ui import report
from mobviz.ui.session import OWN, Workspace
from tests.snippets import open_app, shown_text
from tests.test_pages import THIN


def read(data, person, partner=None, work=None, **options):
    html = report.write(data, work or Workspace(data, OWN), ["data"], person, partner, **options)
    return BeautifulSoup(html, "html.parser")


def titles(soup):
    return [each.text for each in soup("h2")]


def test_a_pair_gets_every_page_and_is_labelled_synthetic():
    soup = read(mobviz.load_sample("town"), "T22", "T01")
    assert soup.h1.text == "T22 and T01, in Town (synthetic)"
    assert titles(soup) == [*report.PAGES, "Data"]
    assert all(section.select(".settings dd") for section in soup("section"))


def test_it_follows_the_page_and_the_visit_rules():
    app = open_app("trajectories", person="T07", min_stay="40")
    work = app.session_state["workspaces"]["town"]
    soup = read(work.view, "T07", work=work, pages=["Trajectories"])
    assert soup.select_one(".answer").text in re.sub(" +", " ", shown_text(app))
    assert soup.find("dt", string="Shortest stay (min)").find_next("dd").text == "40"


def test_what_the_data_cannot_serve_is_named():
    soup = read(mobviz.load_sample("campus"), "S007")
    assert "Forecast" not in titles(soup)
    assert "Forecast is left out." in soup.text


@pytest.mark.parametrize("name", sorted(THIN.keys() - {"ties alone"}))
def test_thin_data_still_gets_a_report(name):
    data = mobviz.load(THIN[name])
    for partner in {None, *data.users[1:2]}:
        assert titles(read(data, "a", partner))[-1] == "Data"
