import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.forecasting import design_experiment
from mobviz.forecasting.experiment import STAY, Experiment, ModelSpec
from mobviz.forecasting.paths import forecast_path
from mobviz.forecasting.scores import running_error, summarise
from tests.forecasting.journeys import STEP, dataset, errands, noise, tick, with_gaps

LENGTH = 1_200


@pytest.fixture(scope="module")
def data():
    leader = errands(LENGTH + 1, 1)
    paths = {
        "a": leader[:-1] + noise(LENGTH, 10, 2),
        "leader": with_gaps(leader[1:], (1_000, 1_050)),
    }
    paths |= {"stranger": errands(LENGTH, 3), "other": errands(LENGTH, 4), "twin": paths["a"]}
    paths["leaver"] = errands(500, 5)
    # Unrelated in training, then a perfect guide: a ranking that peeked would like them.
    paths["convert"] = np.concatenate([errands(962, 6), paths["a"][962:]])
    return dataset(paths, copies={"twin": "a"})


def experiment_of(data, partners, **period):
    return Experiment.of(data, design_experiment(data, "a", partners, **period), STEP)


def test_partners_are_ranked_as_rank_pairs_ranks_them_on_the_past_and_never_copies(data):
    design = design_experiment(data, "a")
    assert (design.partners, design.rank_of("leader")) == (("leader",), 1)
    assert design.ranked_until <= design.test_from
    expected = mobviz.rank_pairs(data, design.ranked_until, user="a")
    assert design.ranking.index.tolist() == expected["user_b"].tolist()
    assert "twin" not in design.ranking
    assert abs(design.ranking["convert"]) < 0.1


def test_everyone_is_scored_on_the_same_origins_and_the_verdicts_are_right(data):
    experiment = experiment_of(data, "leader")
    scores = experiment.scores().set_index(["model", "company"])
    runs = experiment.run_models(experiment.specs("auto", "nonlinear"))

    assert len(runs) == len(scores) == 8
    assert len({tuple(run.forecasts["origin"]) for run in runs.values()}) == 1
    alone, joint = scores.loc["auto", "single"], scores.loc["auto", "combined"]
    assert (joint["verdict"], joint["partners"], alone["partners"]) == ("helps", "leader", "")
    assert alone["change"] == pytest.approx(alone["ratio"] - 1)
    assert joint["change"] == pytest.approx(joint["mean_m"] / alone["mean_m"] - 1)
    assert joint["change_low"] < joint["change"] < joint["change_high"] < 0
    for run in runs.values():
        shown = forecast_path(run.model, experiment.origins[7]).at_horizon
        columns = ["lat", "lon", "radius_m"]
        np.testing.assert_allclose(
            shown[columns].astype(float), run.forecasts.loc[7, columns].astype(float), rtol=1e-4
        )


def test_the_model_alone_stands_in_while_the_partner_is_silent(data):
    experiment = experiment_of(data, "leader")
    alone, joint = (
        experiment.run(ModelSpec("nonlinear", company)).forecasts.set_index("origin")
        for company in ("single", "combined")
    )
    assert not joint.loc[tick(1_020), "used_partners"]
    assert joint.loc[tick(1_020), "lat"] == alone.loc[tick(1_020), "lat"]


def test_a_partner_who_left_early_is_tested_within_the_common_period(data):
    design = design_experiment(data, "a", "leaver")
    assert (design.test_from, design.test_until) == (tick(401), tick(502))
    assert design.follows_partners


def test_a_pinned_period_gives_the_same_score_alone_whoever_the_partner(data):
    period = {"test_from": tick(300), "test_until": tick(480)}
    first, second = (
        mobviz.compare_forecasts(data, "a", STEP, partners=name, **period)
        .query("company == 'single'")
        .reset_index()
        for name in ("leader", "leaver")
    )
    pd.testing.assert_series_equal(first["mean_m"], second["mean_m"])
    assert first.loc[0, ["origins", *period]].tolist() == [180, *period.values()]


def test_error_by_horizon_agrees_with_a_backtest_at_each(data):
    scores = experiment_of(data, ()).errors_by_horizon([STAY, ModelSpec("auto")], [STEP, 4 * STEP])
    expected = [mobviz.backtest(data, "a", horizon).ratio for horizon in (STEP, 4 * STEP)]
    assert list(scores.query("model == 'auto'")["ratio"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"data": None}, "Expected a Dataset"),
        ({"user": "nobody"}, "no user"),
        ({"horizon": 60}, "timedelta"),
        ({"test_from": tick(900), "test_until": tick(800)}, "end after it begins"),
        ({"test_from": tick(5_000)}, "no position in that test period"),
    ],
)
def test_the_comparison_refuses_bad_arguments(data, wrong, cause):
    with pytest.raises(mobviz.InputError, match=cause):
        mobviz.compare_forecasts(**{"data": data, "user": "a", "horizon": STEP} | wrong)


def test_errors_follow_eqs_5_and_7():
    errors_m = pd.Series([3.0, 4.0, np.nan, 0.0])
    np.testing.assert_allclose(running_error(errors_m), [3, 12.5**0.5, np.nan, (25 / 3) ** 0.5])
    stay = pd.DataFrame({"lat": 0.0, "lon": [179.9, 179.9]})
    table = pd.DataFrame(
        {"lat": [0.3, np.nan], "lon": [-179.9, np.nan], "true_lat": 0.0, "true_lon": 179.9}
    ).assign(error_m=[10.0, 2.0], stay_error_m=[4.0, 2.0], radius_m=[5.0, np.nan], in_region=0)
    row = summarise(table, stay)
    assert (row["ratio"], row["answered"], row["coverage"]) == (2, 0.5, 0)
    assert row["lat_deg"] == pytest.approx(0.3 / 2**0.5)
    assert row["east_m"] == pytest.approx(0.2 / 2**0.5 * METRES_PER_DEGREE)
