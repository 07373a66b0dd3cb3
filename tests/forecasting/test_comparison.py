import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.forecasting import comparison
from mobviz.forecasting.comparison import Entrant
from mobviz.forecasting.outlook import outlook
from mobviz.forecasting.partners import candidate_partners
from mobviz.forecasting.scores import judge, running_error, summarise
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


def test_partners_are_ranked_on_the_training_period_and_never_copies(data):
    offered = candidate_partners(data, "a", STEP)
    assert next(iter(offered.items())) == ("leader", 1)
    assert set(offered) == {"leader", "stranger", "other", "leaver", "convert"}
    ranking = comparison.plan_trial(data, "a", STEP, ("leader",)).ranking
    assert abs(ranking.loc["convert", "excess_mi"]) < 0.1


def test_everyone_is_scored_on_the_same_origins_and_the_verdicts_are_right(data):
    trial = comparison.plan_trial(data, "a", STEP, ("leader",))
    entries = comparison.enter(trial, trial.entrants("auto", "nonlinear"))

    origins = {tuple(entry.forecasts["origin"]) for entry in entries.values()}
    assert len(entries) == 8
    assert len(origins) == 1
    assert tick(1_020) not in origins.pop()
    outcomes = {
        entrant: comparison.verdict(trial, entries[Entrant(entrant.model)], entry).outcome
        for entrant, entry in entries.items()
    }
    assert outcomes[Entrant("auto", "combined")] == "helps"
    assert outcomes[Entrant("auto", "control")] == "no clear difference"
    for entry in entries.values():
        shown = outlook(entry.model, trial.origins[7]).at_horizon
        columns = ["lat", "lon", "radius_m"]
        np.testing.assert_allclose(
            shown[columns].astype(float), entry.forecasts.loc[7, columns].astype(float), rtol=1e-4
        )


def test_a_partner_who_left_early_is_tested_within_the_common_period(data):
    trial = comparison.plan_trial(data, "a", STEP, ("leaver",))
    assert list(trial.task.times(trial.origins[[0, -1]])) == [tick(401), tick(501)]


def test_error_by_horizon_agrees_with_a_backtest_at_each(data):
    trial = comparison.plan_trial(data, "a", STEP)
    scores = comparison.error_by_horizon(
        trial, [comparison.STAY, Entrant("auto")], [STEP, 4 * STEP]
    )
    expected = [mobviz.backtest(data, "a", horizon).ratio for horizon in (STEP, 4 * STEP)]
    assert list(scores.query("model == 'auto'")["ratio"]) == pytest.approx(expected)


def test_errors_follow_eqs_5_and_7():
    errors_m = pd.Series([3.0, 4.0, np.nan, 0.0])
    np.testing.assert_allclose(running_error(errors_m), [3, 12.5**0.5, np.nan, (25 / 3) ** 0.5])
    stay = pd.DataFrame({"lat": 0.0, "lon": [179.9, 179.9]})
    table = pd.DataFrame(
        {"lat": [0.3, np.nan], "lon": [-179.9, np.nan], "true_lat": 0.0, "true_lon": 179.9}
    ).assign(error_m=[10.0, 2.0], stay_error_m=[4.0, 2.0], radius_m=[5.0, np.nan])
    row = summarise(table, stay)
    assert (row["ratio"], row["answered"], row["coverage"]) == (2, 0.5, 0)
    assert row["lat_deg"] == pytest.approx(0.3 / 2**0.5)
    assert row["east_m"] == pytest.approx(0.2 / 2**0.5 * METRES_PER_DEGREE)


def overlapping_errors(rng):
    return np.convolve(rng.exponential(size=1_011), np.ones(12), "valid")


def test_the_verdict_rarely_finds_a_difference_between_equally_good_overlapping_forecasts():
    rng, origins = np.random.default_rng(0), np.arange(1_000)
    verdicts = [
        judge(origins, 12, overlapping_errors(rng), overlapping_errors(rng)) for _ in range(200)
    ]
    assert np.mean([each.outcome != "no clear difference" for each in verdicts]) <= 0.1


def test_the_verdict_finds_real_differences_but_not_from_a_few_origins():
    errors_m, origins = overlapping_errors(np.random.default_rng(0)), np.arange(1_000)
    assert judge(origins, 12, errors_m, 0.9 * errors_m).outcome == "helps"
    assert judge(origins, 12, errors_m, 1.1 * errors_m).outcome == "hurts"
    assert (
        judge(origins[:60], 12, errors_m[:60], errors_m[:60] / 2).outcome == "no clear difference"
    )
