from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.population.results import Population, table
from mobviz.views import sections as s
from mobviz.views.population.findings import answer
from tests.forecasting.journeys import STEP, dataset, errands
from tests.views.answers import Shown, open_app, sample, shown_text, widget


@pytest.fixture(scope="module")
def data():
    paths = {name: errands(400, seed) * (1 + 4 * (name > "b")) for seed, name in enumerate("abcd")}
    return dataset(paths, attributes=pd.DataFrame({"user": list("abcd"), "sex": list("ffmm")}))


@pytest.mark.slow
def test_the_page_gives_the_librarys_study(data):
    page = Shown("population", data, sample=3, horizon=2 * STEP, individuals=True)
    assert page.answer.startswith("In a random sample of 3 of the 4 individuals, Auto")
    assert "when forecasting 1 h ahead" in page.answer
    page.assert_snippet_matches()
    assert page.figure("Auto (own past)") == page.figure(
        "Auto (own past), Median ratio to stay-put"
    )
    assert len(page.all(s.Table)[-1].rows) == 3


def test_an_attribute_colours_the_lines_and_compares_the_measures(data):
    page = Shown("population", data, sample=3, horizon=2 * STEP)
    lines = next(each for each in page.all(s.Figure) if each.title.startswith("Each individual"))
    assert [trace.name for trace in lines.figure.data] == ["f", "m", "Median"]
    assert set(lines.figure.data[1].customdata) <= {"c", "d", ""}
    assert lines.on_click({"customdata": lines.figure.data[1].customdata[0]})["page"] == "forecast"
    gyration_km = mobviz.measure_individuals(data, ["c", "d"])["gyration_m"].median() / 1_000
    assert page.figure("m, Radius of gyration (km)") == f"{gyration_km:.1f}"


def test_without_fixes_only_attributes_can_be_compared(small_campus):
    campus = replace(small_campus.data, attributes=pd.DataFrame({"user": []}))
    assert "needs fixes" in Shown("population", campus).text
    years = pd.DataFrame({"user": campus.users, "year": np.arange(len(campus.users)) % 2})
    page = Shown("population", replace(campus, attributes=years)).assert_snippet_matches()
    assert page.figure("1, Individuals") == "15"


def test_finished_individuals_outlast_a_full_memo(data, monkeypatch):
    before = Shown("population", data, sample=2).answer
    data.memo.clear()
    monkeypatch.delattr("mobviz.views.population.backtest_person")
    assert Shown("population", data, sample=2).answer == before


@pytest.mark.parametrize(
    ("control", "ending"), [(1.0, "by a median 20%."), (0.8, "but no more than a control does.")]
)
def test_a_partners_gain_counts_only_beyond_the_controls(control, ending):
    errors_m = {"single": 1, "high_mi": 0.8, "low_mi": control, "stay": 1, "auto": 1}
    columns = {"user": np.tile(list("abcdefgh"), 5), "model": np.repeat(list(errors_m), 8)}
    scores = table(
        "scores", 40, **columns, lead=STEP, origins=1, error_m=np.repeat([*errors_m.values()], 8)
    )
    tables = {"scores": scores, "ratios": table("ratios", 40, **columns, lead=STEP)}
    assert answer(Population.of([tables]), 0).text.endswith(ending)


@pytest.mark.slow
def test_the_sample_grows_back_when_a_filter_is_cleared():
    app = open_app("population", "harbor", sample="3", only=list(sample("harbor").users[:2]))
    assert "Across 2 individuals" in shown_text(app)
    widget(app, "only").set_value([]).run()
    assert "In a random sample of 3 of the 30" in shown_text(app)
