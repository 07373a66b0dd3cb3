from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

import mobviz
from mobviz.forecasting.experiment import ModelSpec
from mobviz.forecasting.models import MODELS
from mobviz.plots import theme
from mobviz.plots.forecast import TRUTH, color_of
from mobviz.views import controls as c
from mobviz.views import sections as s
from mobviz.views.forecast import Settings, sentences
from mobviz.views.settings import Choices, Subject
from tests.forecasting.journeys import STEP, dataset, errands, noise, wander, with_gaps
from tests.views.answers import Shown

LENGTH = 1_200


@pytest.fixture(scope="module")
def data():
    leader = errands(LENGTH + 1, 1)
    paths = {"a": leader[:-1] + noise(LENGTH, 10, 2), "leader": leader[1:]}
    return dataset(paths | {"b": errands(LENGTH, 3), "leaver": errands(600, 5)})


def shown(data, **settings):
    return Shown("forecast", data, **{"person": "a", "horizon": STEP} | settings)


def test_the_sentences_agree_with_the_table_and_the_python(data):
    page = shown(data).assert_snippet_matches()
    assert "30 min after the last fix, a " in page.answer
    assert page.figure("Partner") == page.figure("Auto + leader, Verdict") == "helps"
    assert "leader ranks 1 of 3" in page.text
    change = 1 - float(page.figure("Auto, Ratio to stay-put"))
    assert page.figure("Against stay-put") in (f"{change:.0%} less than", "the same as")
    assert all(" for a, " in table.name for table in page.all(s.Table))


def test_the_list_and_the_note_give_a_partner_the_same_rank():
    leader = errands(LENGTH + 1, 1)
    early = np.concatenate([leader[1:500], errands(LENGTH - 499, 7)])
    late = np.concatenate([errands(500, 8), leader[501:]])
    paths = {"a": leader[:-1], "late": late, "early": early, "leaver": leader[1:601]}
    data = dataset(paths | {"b": errands(LENGTH, 3)})
    for partner in ("leaver", "late"):
        page = shown(data, partner=partner)
        rank = page.control("partner").in_words.split()[-1]
        assert f"{partner} ranks {rank} of" in page.text


def test_expert_settings_reach_the_python(data):
    expert = {"embedding": "manual", "hour_dimension": 1, "step": STEP, "second_partner": "b"}
    times = {"tested": "2024-01-18 to 2024-01-22", "at": "2024-01-20 08:10"}
    page = shown(data, model="nonlinear", partner="leader", moments=True, **expert, **times)
    assert "On Sat 20 Jan 2024 at 08:40, 40 min after" in page.assert_snippet_matches().answer
    assert "240 forecasts from 18 Jan 2024, 00:00 to 23 Jan 2024, 00:00" in page.text
    assert "in hour, north × 2" in page.text


def test_an_unused_partner_who_still_lends_examples_is_named_as_such(data):
    text = shown(data, partner="b").text
    assert "so they are not used. Like others nearby, b still lends examples" in text


def test_the_test_period_is_told_as_ending_at_the_last_fix(data):
    last_fix = data.format_time(data.trace("a").times[-1])
    assert f"to {last_fix}, and fitted" in shown(data, partner="b").text


def test_a_pinned_period_keeps_the_score_alone_for_another_partner(data):
    page = shown(data, partner="leaver")
    (pin,) = page.all(c.Button)
    other = shown(data, partner="b", **pin.change)
    for label in ("Origins", "Auto, Mean (m)"):
        assert other.figure(label) == page.figure(label) != shown(data, partner="b").figure(label)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"tested": "May"}, "not a period"),
        ({"tested": "1999"}, "no position"),
        ({"at": "x"}, "date"),
    ],
)
def test_a_bad_time_is_explained_beside_its_control(data, settings, cause):
    page = shown(data, **settings)
    assert cause in page.text
    assert page.control(*settings).value == next(iter(settings.values()))


def test_a_second_partner_does_not_follow_to_another_pair():
    for change in ({"person": "x"}, {"partner": "y"}):
        choices = Choices()
        choices.set(Settings, person="a", partner="leader", second_partner="b")
        choices.change(Subject, **change)
        assert choices.settings(Settings).second_partner is None


def test_a_model_without_a_forecast_misses_by_nothing():
    patchy = with_gaps(wander(900, 0), *[(n, n + 6) for n in range(0, 900, 12)])
    page = shown(dataset({"a": patchy}), model="nonlinear", embedding="manual", north_dimension=20)
    assert "Nonlinear makes no forecast" in page.text
    assert "misses" not in page.text


def test_only_the_typical_origin_is_called_typical(data):
    page = shown(data)
    slider = page.control("origin")
    assert "typical of such moves" in page.text
    assert "typical of such moves" not in shown(data, origin=slider.value + 1).text


def test_a_forecast_a_week_ahead_names_both_dates():
    data = dataset({"a": wander(7_000, 0)})
    page = shown(data, horizon=timedelta(days=7), step=timedelta(hours=1))
    assert any(each.title.count("2024") == 2 for each in page.all(s.Heading))


def test_models_that_share_a_figure_differ_clearly_in_colour():
    specs = [*map(ModelSpec, MODELS), ModelSpec("auto", "combined"), ModelSpec("auto", "control")]
    colors = np.array([theme.rgb(each) for each in (TRUTH, *map(color_of, specs))])
    apart = np.linalg.norm(colors[:, None] - colors, axis=2)
    assert apart[np.triu_indices(len(colors), 1)].min() > 60


def test_the_answer_names_the_likeliest_place_when_the_position_is_held_back():
    data = dataset({"a": np.arange(300) // 5 % 2 * 3_000.0})
    found = mobviz.forecast(data, "a", 2 * STEP)
    assert "3.0 km west" in sentences.answer(data, found).text
    assert "likeliest 3.0 km west" in sentences.answer(data, replace(found, move_m=0)).text
    nowhere = replace(found, move_m=0, parts=found.parts[:0])
    assert (
        "where last seen. The 80% region covers an unknown area"
        in sentences.answer(data, nowhere).text
    )
