"""A user's own model."""

import numpy as np
import pytest

import mobviz
from tests.forecasting.journeys import STEP, dataset, errands, tick


@pytest.fixture(scope="module")
def data():
    leader = errands(402, 1)
    return dataset({"a": leader[:-2], "leader": leader[2:], "b": errands(400, 2)})


def stay_put(past, horizon):
    return past["lat"].iloc[-1], past["lon"].iloc[-1]


def follow(past, horizon, partners):
    return stay_put(next(iter(partners.values()), past), horizon)


def test_stay_put_scores_exactly_as_the_built_in_one(data):
    scores = mobviz.compare_forecasts(data, "a", STEP, partners="b", models={"mine": stay_put})
    mine, stay = (scores[scores["model"] == name].squeeze() for name in ("mine", "stay"))
    assert (mine["ratio"], mine["change_low"], mine["change_high"]) == (1, 0, 0)
    assert (mine["origins"], mine["mean_m"]) == (stay["origins"], stay["mean_m"])
    assert mine["radius_m"] == pytest.approx(stay["radius_m"])


def test_it_is_handed_only_the_past_and_cannot_spoil_the_data(data):
    seen, before = [], data.fixes.copy()

    class Spy:
        def fit(self, past, horizon):
            self.fitted_until = past["time"].max()

        def predict(self, past, horizon, partners):
            latest = max(each["time"].max() for each in (past, *partners.values()))
            seen.append((self.fitted_until, latest, horizon))
            past.loc[:, "lat"] = 0.0
            return 45, 7, 100

    spy = Spy()
    result = mobviz.backtest(data, "a", 2 * STEP, test_from=tick(390), model=spy, partners="b")
    assert seen[:10] == [(tick(389), tick(n), 2 * STEP) for n in range(390, 400)]
    assert (result.forecasts["radius_m"] == 100).all()
    assert not vars(spy)
    assert data.fixes.equals(before)


def test_one_that_takes_partners_faces_the_control_too(data):
    scores = mobviz.compare_forecasts(data, "a", 2 * STEP, partners="leader", models={"f": follow})
    ratios = scores.query("model == 'f'").set_index("company")["ratio"]
    assert ratios["combined"] < 0.01 < ratios["single"] == 1 < ratios["control"]


def test_no_answer_counts_as_stay_put(data):
    result = mobviz.backtest(data, "a", STEP, model=lambda past, horizon: None)
    assert result.ratio == 1
    assert np.isnan(result.forecasts["lat"]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": 3}, "A model is a name"),
        ({"model": dict}, "A model is a name"),
        ({"model": lambda past, horizon: (120, 45)}, "must return"),
        ({"model": lambda past, horizon: "north"}, "must return"),
        ({"model": stay_put, "partners": "b"}, "argument called partners"),
    ],
)
def test_a_model_that_cannot_be_used_is_explained(data, arguments, cause):
    with pytest.raises(mobviz.InputError, match=cause):
        mobviz.backtest(data, "a", STEP, **arguments)


@pytest.mark.parametrize("models", [{"auto": stay_put}, [stay_put]])
def test_models_need_names_of_their_own(data, models):
    with pytest.raises(mobviz.InputError, match="Give your models as"):
        mobviz.compare_forecasts(data, "a", STEP, models=models)
