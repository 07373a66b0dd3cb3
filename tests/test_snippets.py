"""The Python under each page gives the page's numbers."""

import pytest

from tests.snippets import PAGES, assert_snippet_matches, open_app

ON_THE_CAMPUS = ("data", "trajectories", "pairs", "encounters", "predictor")


@pytest.mark.parametrize("page", PAGES)
def test_on_the_town(page):
    assert_snippet_matches(open_app(page))


@pytest.mark.parametrize("page", ON_THE_CAMPUS)
def test_on_the_campus(page):
    assert_snippet_matches(open_app(page, "campus"))


@pytest.mark.parametrize("page", ["data", "trajectories", "encounters"])
def test_with_a_filter_and_other_visit_rules(page):
    filtered = {
        "town.only": ["T01", "T02", "T03", "T22"],
        "town.during": ["2024-04-15", "2024-05-05"],
    }
    app = open_app(page, stay_radius_m="250", min_stay="40", **filtered)
    assert "users=['T01', 'T02', 'T03', 'T22'], start='2024-04-15'" in app.code[-1].value
    assert "stay_radius_m=250.0, min_stay=timedelta(minutes=40)" in app.code[-1].value
    assert_snippet_matches(app)
