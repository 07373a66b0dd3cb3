from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import mobviz
from mobviz.views import sections as s
from tests.dynamics import systems
from tests.views.answers import Shown, open_app, shown_text

QUICK = {"max_dim": 4, "n_surrogates": 19}


def walk(size=600):
    return systems.random_walk(size, np.random.default_rng(1)) / 10


def shown_on(trace, **settings):
    return Shown("dynamics", systems.dataset_of(trace), **QUICK | settings)


def test_a_random_walk_is_not_called_nonlinear():
    shown = shown_on(systems.trace_of(walk())).assert_snippet_matches()
    assert shown.answer.startswith("The movement of a shows no clear nonlinearity")
    assert float(shown.figure("p")) > 0.05
    assert not shown.all(s.Caution)
    assert "close to 0.05" not in shown.text


def test_chaos_is_and_its_dimension_is_the_tables():
    trace = systems.trace_of(systems.henon(2_000))
    shown = shown_on(trace, components=("north",), ratio=10.0).assert_snippet_matches()
    assert shown.answer == (
        "The movement of a shows nonlinearity (p = 0.05). "
        "At a delay of 5 min, false neighbours fall below 5% in 2 dimensions."
    )
    assert list(shown.all(s.Table)[0].rows["false_fraction"][:2] < 0.05) == [False, True]
    assert "p is close to 0.05. More surrogates" in shown.text


def test_the_published_procedure_claims_less_and_hides_no_gap():
    seconds = 300.0 * np.arange(600) + 7_200 * (np.arange(600) >= 300)
    trace = systems.trace_of(walk(), seconds)
    assert "in 2 unbroken stretches" in shown_on(trace).text
    shown = shown_on(trace, all_fixes=True, normal_scores=False).assert_snippet_matches()
    assert "nonlinear" not in shown.answer
    assert "typically 5 min apart, and at most 2.1 h" in shown.text
    assert "uneven sampling, a random walk or" in shown.all(s.Caution)[0].text


def test_a_delay_too_long_for_the_record_gives_no_verdict():
    shown = shown_on(systems.trace_of(walk()), delay=580).assert_snippet_matches()
    assert shown.answer.endswith("too few points have a close neighbour to give a dimension.")
    assert "p" not in shown.figures
    assert "You set the delay" in shown.text
    assert len(shown.all(s.Missing)) == 2


def test_components_that_are_constant_or_absent_are_left_out():
    trace = systems.trace_of(walk())
    still = shown_on(replace(trace, lon=np.full(len(trace), 10.0)))
    assert "East never changes, so it is left out." in still.text
    absent = shown_on(trace, components=("altitude",))
    assert absent.control("components").value == ("north", "east")


@pytest.mark.slow
def test_a_link_restores_the_settings_and_the_snippet_repeats_them():
    address = {"delay": "2", "step": "60", "n_surrogates": "19", "components": "east"}
    app = open_app("dynamics", person="T03", max_dim="3", **address)
    assert "At a delay of 2 h" in shown_text(app)
    assert "n_surrogates=19" in app.code[0].value
    assert "components=['east']" in app.code[0].value


@pytest.mark.parametrize(
    "wrong",
    [{"data": None}, {"user": "b"}, {"step": timedelta(0)}, {"delay": "x"}, {"theiler": "x"}],
)
def test_the_study_refuses_bad_arguments(wrong):
    data = systems.dataset_of(systems.trace_of(walk()))
    with pytest.raises(mobviz.InputError):
        mobviz.study_dynamics(**{"data": data, "user": "a"} | wrong)
