"""Each page answers on its sample, and says what thin data lacks, never with a traceback."""

import re

import pytest

import mobviz
from mobviz.views import PAGES
from mobviz.views import sections as s
from tests.tables import at, fixes, table
from tests.views.answers import Shown, open_app, shown_text, widget

DAY = 1_440


def wandering(user, first=0, count=400):
    return [(user, first + 10 * step, 37 * (step * step % 53)) for step in range(count)]


def antimeridian(rows):
    return rows.assign(lon=((rows["time"] - at(0)).dt.seconds / 4e6 + 359.99) % 360 - 180)


ALONE = "data trajectories dynamics forecast population"
# Each dataset, and the pages that must answer on it.
THIN = {
    "one fix": (fixes([("a", 0, 0)]), "data trajectories"),
    "one user": (fixes(wandering("a")), ALONE),
    "antimeridian": (antimeridian(fixes(wandering("a"))), ALONE),
    "never moves": (
        fixes([(user, 10 * step, 9_000 * (user == "a")) for user in "ab" for step in range(400)]),
        "data trajectories",
    ),
    "never together": (fixes(wandering("a") + wandering("b", 30 * DAY)), ALONE),
    "mistyped year": (
        fixes([*wandering("a"), ("a", 60 * 365 * DAY, 0), *wandering("b", 25)]),
        "data trajectories pairs",
    ),
    "one visit": (table([("a", "X", 0, 30)], "user place start end"), "data trajectories"),
    "one check-in": (table([("a", "X", 0)], "user place time"), "data trajectories"),
    "one encounter": (
        table([("a", "b", "X", 0, 30)], "user_a user_b place start end"),
        "data encounters",
    ),
}


@pytest.mark.parametrize("name", THIN)
def test_thin_data_gets_an_answer_or_what_is_missing(name):
    rows, answering = THIN[name]
    data = mobviz.load(rows)
    for page in PAGES:
        shown = Shown(page, data)
        assert shown.all(s.Answer if page in answering.split() else (s.Answer, s.Missing)), page


def test_ties_alone_are_explained_on_a_page():
    app = open_app("pairs", mobviz.load(table([("a", "b")], "user_a user_b")))
    assert "holds no timed records" in shown_text(app)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_page_shows_its_views_answer_and_its_python_gives_its_figures(page):
    shown = Shown(page, PAGES[page].sample).assert_snippet_matches()
    app = open_app(page, PAGES[page].sample)
    assert not app.error
    assert shown.answer in re.sub(" +", " ", shown_text(app))


@pytest.mark.slow
@pytest.mark.parametrize("page", ["data", "trajectories", "pairs", "encounters", "predictor"])
@pytest.mark.parametrize("key", ["town", "campus", "calls"])
def test_the_python_gives_the_figures_on_other_kinds_of_record(page, key):
    Shown(page, key).assert_snippet_matches()


@pytest.mark.parametrize("page", ["data", "trajectories", "encounters"])
def test_the_python_follows_the_filter_and_the_visit_rules(page, capsys):
    address = {"only": ["T01", "T02", "T03", "T22"], "during": ["2024-04-15", "2024-05-05"]}
    app = open_app(page, stay_radius_m="250", min_stay="40", **address)
    assert widget(app, "only").value == address["only"]
    exec(app.code[-1].value, {})
    printed = dict(line.rsplit(": ", 1) for line in capsys.readouterr().out.splitlines())
    rules = mobviz.VisitRules(stay_radius_m=250, min_stay=at(40) - at(0))
    data = (
        mobviz.load_sample().with_rules(rules).select(address["only"], "2024-04-15", "2024-05-06")
    )
    shown = Shown(page, data)
    assert printed == {label: shown.figure(label) for label in printed}
    assert shown.answer in re.sub(" +", " ", shown_text(app))
