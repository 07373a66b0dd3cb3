import pytest

import mobviz
from mobviz.ui.dynamics.inputs import USUAL_STUDY, USUAL_TEST
from mobviz.ui.dynamics.report import report_section
from tests.snippets import assert_snippet_matches, open_app, shown_text


@pytest.fixture(scope="module")
def town():
    return mobviz.load_sample("town")


def test_a_link_restores_the_settings_and_the_snippet_repeats_them():
    settings = {"delay": "2", "dynamics_step": "1 h", "n_surrogates": "19", "components": "East"}
    address = {f"town.{name}": value for name, value in settings.items()}
    app = open_app("dynamics", person="T03", **address)
    assert "At a delay of 2 h" in shown_text(app)
    assert "n_surrogates=19" in app.code[0].value
    assert "components=['east']" in app.code[0].value
    assert_snippet_matches(app)


def test_a_report_drops_a_component_that_this_person_lacks(town):
    studied = USUAL_STUDY | {"components": ("altitude",), "max_dim": 3}
    section = report_section(town, "T03", None, (studied, USUAL_TEST | {"n_surrogates": 19}))
    assert section.settings["Components"] == "north, east"
    assert section.answer.startswith("The movement of T03 shows")


@pytest.mark.parametrize(
    "wrong", [{"data": None}, {"user": "nobody"}, {"step": 60}, {"delay": "x"}, {"theiler": "x"}]
)
def test_the_study_refuses_bad_arguments(town, wrong):
    with pytest.raises(mobviz.InputError):
        mobviz.study_dynamics(**{"data": town, "user": "T03"} | wrong)
