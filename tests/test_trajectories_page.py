import pytest

import mobviz
from mobviz.individual.period import Period
from mobviz.plots.maps import Map
from mobviz.ui.trajectories.report import report_section
from tests.snippets import assert_snippet_matches, open_app, shown_text


def figures(app):
    return {each.label: each.value for each in app.metric}


def test_a_period_changes_the_figures_and_the_python_follows():
    app = open_app("trajectories")
    whole = figures(app)
    app.text_input(key="town.period").set_value("2024-04-15 06:00 to 2024-04-28").run()
    assert figures(app)["Entropy, hourly"] != whole["Entropy, hourly"]
    assert_snippet_matches(app)


@pytest.mark.parametrize(("typed", "cause"), [("last week", "year first"), ("1999", "no records")])
def test_a_useless_period_is_explained(typed, cause):
    app = open_app("trajectories")
    app.text_input(key="town.period").set_value(typed).run()
    assert cause in app.error[0].value


def test_places_without_coordinates_still_give_visits_and_habits():
    app = open_app("trajectories", "campus")
    assert "no coordinates" in shown_text(app)
    assert "Radius of gyration" not in figures(app)
    place = app.selectbox(key="campus.place").options[1]
    app.selectbox(key="campus.place").select(place).run()
    assert f"visits to {place}" in shown_text(app)


def test_the_report_covers_both_of_a_pair_over_the_chosen_period():
    section = report_section(mobviz.load_sample(), "T02", "T03", Period.parse("2024-05"))
    (view,) = [each for _, each in section.exhibits if isinstance(each, Map)]
    assert [layer["names"] for layer in view.scene()["layers"][:2]] == [["T03"], ["T02"]]
    assert section.settings["Period"] == "2024-05-01 to 2024-05-31"
    assert section.answer.startswith("T02 likely lives at")
