from dataclasses import replace

import pytest

from mobviz.views import sections as s
from tests.views.answers import Shown, open_app, shown_text, widget


def test_a_period_changes_the_figures_and_the_python_follows():
    whole = Shown("trajectories").assert_snippet_matches()
    part = Shown("trajectories", period="2024-04-15 06:00 to 2024-04-28").assert_snippet_matches()
    assert part.figure("Entropy, hourly") != whole.figure("Entropy, hourly")


def test_the_guard_refuses_a_number_that_the_page_shows_under_another_label():
    shown = Shown("trajectories")
    (python,) = shown.all(s.Python)
    swapped = {"Radius of gyration": python.prints["Daily distance"]}
    shown.sections[shown.sections.index(python)] = replace(python, prints=swapped)
    with pytest.raises(AssertionError, match="Radius of gyration"):
        shown.assert_snippet_matches()


@pytest.mark.parametrize(("typed", "cause"), [("last week", "year first"), ("1999", "no records")])
def test_a_useless_period_is_explained(typed, cause):
    assert cause in Shown("trajectories", period=typed).text


def test_places_without_coordinates_still_give_visits_and_habits():
    shown = Shown("trajectories", "campus").assert_snippet_matches()
    assert "no coordinates" in shown.text
    assert "Radius of gyration" not in shown.figures
    place = shown.control("place").options[1]
    assert f"visits to {place}" in Shown("trajectories", "campus", place=place).text


def test_the_partner_is_drawn_beside_until_removed():
    pair = {"person": "T02", "partner": "T03"}
    assert Shown("trajectories", **pair).control("beside").value == ("T03",)
    assert Shown("trajectories", **pair, beside=()).control("beside").value == ()


def test_another_individual_starts_with_their_whole_record():
    app = open_app("trajectories", person="T02", period="2024-05")
    assert widget(app, "period").value == "2024-05"
    widget(app, "person").select("T07").run()
    assert widget(app, "period").value == ""
    assert "T07 is based at" in shown_text(app)


def test_a_place_keeps_its_name_under_a_filter_but_not_under_other_rules():
    home = Shown("trajectories", person="T05").figure("Base at night")
    app = open_app("trajectories", person="T05", place=home)
    widget(app, "place_name").set_value("The mill").run()
    widget(app, "only").set_value(["T05", "T09"]).run()
    assert "T05 is based at The mill at night" in shown_text(app)
    widget(app, "place_radius_m").set_value(900).run()
    assert "The mill" not in shown_text(app)
