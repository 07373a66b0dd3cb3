import gc

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.svm import LinearSVC

from mobviz import (
    Dataset,
    EncounterPredictor,
    InputError,
    InsufficientData,
    evaluate,
    find_encounters,
    index_encounters,
)
from mobviz.core.tables import id_type, missing_ids
from mobviz.prediction.models import MODELS
from mobviz.prediction.predictor import NEW
from mobviz.prediction.queries import TrainingSets
from mobviz.synthetic import campus
from tests.encounters.naive import DAY, meetings, sessions


@pytest.fixture(scope="module")
def index(small_campus):
    return index_encounters(small_campus.data)


def known(chances):
    return chances.index.drop(NEW.values(), errors="ignore")


def replay(events, user, name):
    """Day ahead, through the public predictor, on a table that ends at each midnight."""
    own = events[(events["user_a"] == user) | (events["user_b"] == user)]
    days, marks = own["start"].dt.normalize(), []
    for day, asked in own[days >= days.iloc[len(own) // 2]].groupby(days):
        past = events[events["start"] < day]
        model = EncounterPredictor(name).fit(past.assign(end=past["end"].clip(upper=day)), user)
        for start, rows in asked.groupby("start"):
            place, contacts = known(model.places(start))[0], known(model.contacts(start))[:3]
            length = model.duration(start)
            for row in rows.itertuples():
                error = abs(row.end - start - length).total_seconds() / 60
                marks.append(
                    (place == row.place, bool({row.user_a, row.user_b} & {*contacts}), error)
                )
    return len(marks), *np.mean(marks, axis=0)


@pytest.mark.parametrize("name", MODELS)
def test_day_ahead_equals_a_replay_that_cannot_see_the_future(name):
    rng = np.random.default_rng(3)  # long visits, so that many run through midnight
    starts = rng.uniform(0, 8 * DAY, (6, 16)).round()
    rows = [
        (user, rng.choice(["X", "Y"]), start, start + rng.integers(30, 600))
        for user, times in zip("abcdef", starts, strict=True)
        for start in times
    ]
    data = sessions(rows)
    scores = evaluate(index_encounters(data), users=["c"], models=[name]).scores.set_index("per")
    measured = scores.loc["record", ["questions", "place_top1", "contact_top3", "mean_error_min"]]
    assert list(measured) == pytest.approx(replay(find_encounters(data), "c", name), rel=1e-4)


def test_autos_confidence_in_an_evaluation_is_the_predictors(small_campus, events):
    scored = evaluate(index_encounters(small_campus.data), users=["S02"], models=["auto"])
    bins = scored.calibration.query("per == 'record'")
    own = events[(events["user_a"] == "S02") | (events["user_b"] == "S02")]
    days, stated = own["start"].dt.normalize(), 0.0
    for day, asked in own[days >= days.iloc[len(own) // 2]].groupby(days):
        past = events[events["start"] < day]
        model = EncounterPredictor().fit(past.assign(end=past["end"].clip(upper=day)), "S02")
        counts = asked["start"].value_counts()
        stated += sum(
            count * model.places(start).drop(NEW["place"], errors="ignore").iloc[0]
            for start, count in counts.items()
        )
    assert bins["stated"] @ bins["questions"] == pytest.approx(stated, rel=2e-3)


def test_a_gathering_is_scored_once_and_anyone_there_is_right():
    rows = [("a", "hall", day * DAY, day * DAY + 60) for day in range(6)]
    for day in range(6):
        rows += [("b", "hall", day * DAY + 10, day * DAY + 60)]
        rows += [(f"guest{day}", "hall", day * DAY + 5, day * DAY + 60)]
    result = evaluate(index_encounters(sessions(rows)), users=["a"], models=["frequent"])
    scores = result.scores.set_index("per")
    assert scores["questions"].to_dict() == {"gathering": 3, "record": 6}
    assert scores["contact_top1"].to_dict() == {"gathering": 1.0, "record": 0.5}
    assert result.summary()["calibration_error"].max() == 0


def test_auto_beats_the_paper_which_beats_the_baseline_on_a_timetable(index):
    summary = evaluate(index, users=index.sociable[:12]).summary().loc["gathering"]
    where, error = summary["place_top1"], summary["median_error_min"]
    assert where["auto"] > where["weighted"] > where["frequent"]
    assert error["auto"] < 0.85 * error["frequent"]
    assert (summary["place_top1"] <= summary["place_top3"]).all()


def test_folds_ask_every_record_once_whoever_else_is_scored(index):
    options = {"scheme": "folds", "models": ["weighted", "auto"]}
    pair = evaluate(index, users=["S02", "S03"], **options).scores
    alone = evaluate(index, users=["S03"], **options).scores
    pd.testing.assert_frame_equal(pair[pair["user"] == "S03"].reset_index(drop=True), alone)
    assert set(alone.loc[alone["per"] == "record", "questions"]) == {len(index.table(["S03"]))}


def test_folds_do_not_read_the_answer_from_the_contacts_records():
    rng = np.random.default_rng(0)
    rows = []
    for day in range(200):
        place, start = f"P{rng.integers(5)}", day * DAY + rng.integers(1_300)
        rows += [(user, place, start, start + 30) for user in ("a", f"c{rng.integers(5)}")]
    result = evaluate(index_encounters(sessions(rows)), users=["a"], scheme="folds")
    assert result.scores[["place_top1", "contact_top1"]].max(axis=None) < 0.33


def test_one_day_of_records_cannot_be_scored_day_ahead():
    data = sessions([(f"u{number}", "X", 0, 30) for number in range(20)])
    with pytest.raises(InsufficientData, match="a day before"):
        evaluate(index_encounters(data))


@pytest.mark.parametrize("scheme", ["day ahead", "folds"])
def test_scores_do_not_depend_on_how_many_questions_are_asked_at_once(index, scheme, monkeypatch):
    whole = evaluate(index, users=index.sociable[:2], scheme=scheme).scores
    monkeypatch.setattr("mobviz.prediction.evaluation._CELLS_AT_ONCE", 5_000)
    monkeypatch.setattr("mobviz.prediction.models.base._CELLS_IN_CACHE", 500)
    pieces = evaluate(index, users=index.sociable[:2], scheme=scheme).scores
    pd.testing.assert_frame_equal(pieces, whole)


@pytest.mark.parametrize("scheme", ["day ahead", "folds"])
def test_unlike_individuals_score_together_as_they_do_alone(scheme):
    rng = np.random.default_rng(5)  # own places, periods and clocks, and visits through midnight
    rows = [
        (user, f"P{rng.integers(number % 4 + 2)}", start, start + rng.integers(30, 2_000))
        for number, user in enumerate("abcdefgh")
        for start in rng.uniform(number * DAY, (20 - number) * DAY, 25).round()
    ]
    index = index_encounters(sessions(rows, user_timezones={"c": "Asia/Tokyo"}))
    together = evaluate(index, scheme=scheme).scores
    alone = [
        evaluate(index, users=user, scheme=scheme).scores for user in together["user"].unique()
    ]
    assert len(alone) > 5
    pd.testing.assert_frame_equal(together, pd.concat(alone, ignore_index=True))


@pytest.mark.parametrize("scheme", ["day ahead", "folds"])
def test_a_classifier_is_asked_the_same_questions_from_the_same_past(scheme):
    data = campus(people=8, places=8, weeks=1, rng=1).data
    twins = {"naive": CategoricalNB(min_categories=[7, 12]), "frequent": DummyClassifier()}
    options = {"users": ["S1"], "scheme": scheme}
    ours = evaluate(index_encounters(data), models=list(twins), **options)
    theirs = evaluate(index_encounters(data), models=twins, **options)
    pd.testing.assert_frame_equal(theirs.scores, ours.scores)
    pd.testing.assert_frame_equal(theirs.calibration, ours.calibration)


def test_a_classifier_without_probabilities_is_named_and_scored_by_its_one_answer():
    rows = [(u, "X", day * DAY + 60, day * DAY + 90) for day in range(6) for u in "ab"]
    rows += [(u, "Y", day * DAY + 900, day * DAY + 930) for day in range(6) for u in "ac"]
    scores = evaluate(
        index_encounters(sessions(rows)), users="a", models=["auto", LinearSVC()]
    ).scores
    assert scores["model"].unique().tolist() == ["auto", "LinearSVC"]
    assert (scores[["place_top1", "contact_top1"]] == 1).all(axis=None)


@pytest.mark.parametrize(
    ("models", "cause"),
    [([], "at least one"), ([LinearSVC(), LinearSVC()], "one name"), ([3], "no model 3")],
)
def test_unusable_models_are_refused(index, models, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(index, models=models)


def test_contacts_without_a_place_are_scored_on_whom_and_how_long(events):
    data = Dataset(encounters=events.assign(place=missing_ids(len(events))))
    summary = evaluate(index_encounters(data), users=["S02"]).summary()
    assert summary.filter(like="place").isna().all(axis=None)
    assert summary.loc[("record", "auto"), "contact_top3"] > 0.2
    assert summary["calibration_error"].max() > 0


def test_having_no_known_place_is_never_scored_as_a_right_place():
    rows = [("a", "b", "X" if day % 4 == 3 else "", day * DAY, day * DAY + 30) for day in range(16)]
    table = meetings(rows).astype(dict.fromkeys(["user_a", "user_b"], id_type("ab")))
    data = Dataset(
        encounters=table.assign(place=table["place"].replace("", None).astype(id_type("X")))
    )
    scores = evaluate(index_encounters(data), users="a", models="frequent").scores
    assert scores[["place_top1", "place_top2"]].to_numpy().tolist() == [[0, 1], [0, 1]]


def test_a_batchs_tables_are_freed_without_the_garbage_collector(index):
    evaluate(index, users="S02")  # compiling keeps its arguments for a while
    gc.collect()
    gc.disable()
    try:
        evaluate(index, users="S02")
        assert not any(type(each) is TrainingSets for each in gc.get_objects())
    finally:
        gc.enable()
