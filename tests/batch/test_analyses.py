"""A batch run gives what the library gives, however it is cut into parts."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz import InputError, evaluate, index_encounters, run_batch, synthetic
from mobviz.batch import encounters, visits
from mobviz.encounters.totals import total_up
from tests.batch.folders import QUICK, assert_same_rows, campus, town

CHOSEN = 3, 4, 20


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(encounters, "SIDES_PER_PART", 2_000)
    monkeypatch.setattr(encounters, "VISITS_PER_SWEEP", 700)
    monkeypatch.setattr(visits, "_BLOCK_ROWS", 500)


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return run_batch(campus(), tmp_path_factory.mktemp("full"), quiet=True)


def crowd():
    """Long visits on a coarse clock, so that cuts fall among visits that begin together."""
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(rng.integers(40, size=400), "h")
    visit = {"user": rng.integers(60, size=400), "place": rng.integers(2, size=400), "start": start}
    length = pd.to_timedelta(rng.integers(1, 9, size=400), "h")
    return mobviz.load(pd.DataFrame(visit).assign(end=start + length))


DATA = {
    "sessions": campus,
    "calls": lambda: synthetic.city_calls(people=30, places=6, weeks=2).data,
    "stays": lambda: synthetic.town(people=7, weeks=1).data,
    "listed": lambda: mobviz.load(mobviz.find_encounters(campus()), timezone="UTC+05:30"),
    "crowd": crowd,
}


@pytest.mark.parametrize("is_everyone", [True, False])
@pytest.mark.parametrize("kind", DATA)
def test_encounters_and_their_totals(kind, is_everyone, small_parts, tmp_path):
    data = DATA[kind]()
    people = data.users if is_everyone else data.users[::3]
    results = run_batch(data, tmp_path, people=people, only="encounters", quiet=True)
    expected = mobviz.find_encounters(data, users=people)
    assert_same_rows(results.table("encounters"), expected)

    busiest = results.table("encounter_totals").nlargest(1, "encounters").iloc[0]
    own = mobviz.find_encounters(data, users=[busiest["user"]])
    assert_same_rows(results.table("encounters", busiest["user"]), own)
    assert (busiest["encounters"], busiest["places"]) == (len(own), own["place"].nunique())
    hours = (own["end"] - own["start"]).sum() / timedelta(hours=1)
    assert results.table("meeting_places", busiest["user"])["hours"].sum() == pytest.approx(hours)
    on_page = total_up(index_encounters(data), people).individuals.drop(columns="contacts")
    assert_same_rows(results.table("encounter_totals").drop(columns="places"), on_page)
    assert results.table("places")["encounters"].sum() == len(expected)


def test_a_pair_at_two_places_at_once_is_together_once(tmp_path):
    start = pd.Timestamp("2024-01-01", tz="UTC")
    rows = pd.DataFrame({"user": list("aabb"), "place": list("XYXY"), "start": start})
    data = mobviz.load(rows.assign(end=start + timedelta(hours=1)))
    results = run_batch(data, tmp_path, only="encounters", smooth=False, quiet=True)
    assert results.table("encounter_totals", "a").iloc[0].tolist() == ["a", 2, 1.0, 2]
    assert results.table("places")["hours"].tolist() == [1.0, 1.0]


def test_no_part_holds_much_of_a_crowded_place(small_parts, tmp_path):
    results = run_batch(crowd(), tmp_path, only="encounters", quiet=True)
    sizes = [len(pd.read_parquet(part)) for part in (tmp_path / "encounters").iterdir()]
    assert max(sizes) < encounters.SIDES_PER_PART < results.table("places")["encounters"].min()


def test_predictor_scores(full):
    expected = evaluate(index_encounters(campus()))
    assert_same_rows(full.table("predictor_scores"), expected.scores)
    summary = full.table("predictor_summary").set_index(["per", "model"])
    pd.testing.assert_frame_equal(summary.drop(columns="people"), expected.summary())


def test_pairs(full):
    expected = mobviz.rank_pairs(campus())
    pd.testing.assert_frame_equal(full.table("pairs"), expected)
    user = expected["user_b"][0]
    own = expected[(expected["user_a"] == user) | (expected["user_b"] == user)].head(20)
    partners = full.table("partners", user)
    assert list(partners["partner"]) == list(
        own["user_a"].where(own["user_b"] == user, own["user_b"])
    )
    assert list(partners["q_value"]) == pytest.approx(list(own["q_value"]), nan_ok=True)


def test_dynamics_and_backtests(tmp_path):
    stored = run_batch(town(), tmp_path, only=["dynamics", "backtests"], quiet=True).population()
    for name, expected in vars(mobviz.study_population(town())).items():
        table = getattr(stored, name)
        times = table.select_dtypes("datetimetz")
        assert_same_rows(table.astype(dict.fromkeys(times, "datetime64[us, UTC]")), expected)


def test_chosen_people_get_the_rows_of_the_full_run(full, monkeypatch, tmp_path):
    monkeypatch.setattr(visits, "MOST_INDEXED", 0)  # as among a million
    people = [campus().users[number] for number in CHOSEN]
    chosen = run_batch(campus(), tmp_path, people=people, quiet=True)
    assert list(chosen.people) == people
    for user in people:
        for name in ("people", "encounters", "encounter_totals", "predictor_scores", "partners"):
            tables = (each.table(name, user) for each in (chosen, full))
            assert_same_rows(*(each.drop(columns="q_value", errors="ignore") for each in tables))
    with pytest.raises(InputError, match="no user"):
        chosen.table("encounters", campus().users[0])


def test_screening_keeps_the_measures_and_never_lowers_a_q_value(tmp_path):
    data = synthetic.campus(people=24, weeks=8).data
    options = {"only": "pairs", "partners": 2, "quiet": True}
    screened = run_batch(data, tmp_path / "all", **options)
    pairs, every = screened.table("pairs"), mobviz.rank_pairs(data)
    both = pairs.merge(every, on=["user_a", "user_b", "mi", "excess_mi", "p_value"])
    assert len(both) == len(pairs) <= 2 * len(data.users)
    assert not (both["q_value_x"] < both["q_value_y"] - 1e-12).any()
    assert both["q_value_x"].min() < 1
    assert pairs["high_mi"].isna().all()

    user = pairs["user_a"][0]
    alone = run_batch(data, tmp_path / "one", people=user, **options)
    assert_same_rows(
        *(r.table("partners", user).drop(columns="q_value") for r in (alone, screened))
    )


def test_what_the_data_cannot_serve_is_skipped_with_its_reason(tmp_path):
    results = run_batch(campus().select(campus().users[:1]), tmp_path, **QUICK)
    assert set(results.manifest["skipped"]) == {"pairs", "predictor", "dynamics", "backtests"}
    assert "fixes" in results.manifest["skipped"]["dynamics"]
    assert results.table("encounters").empty
    assert results.table("encounters", campus().users[0]).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"people": ["nobody", 7]}, "Not in this dataset: 'nobody' and 7"),
        ({"people": []}, "empty"),
        ({"only": ["pears"]}, "no analysis 'pears'"),
        ({"models": []}, "no model"),
        ({"step": timedelta(minutes=7)}, "divides a day"),
        ({"partners": 0}, "partners must be"),
        ({"min_visit": 15}, "min_visit must be a timedelta"),
        ({"horizon": timedelta(days=30), "step": timedelta(minutes=30)}, "horizon"),
        ({"colour": "red"}, "no setting 'colour'"),
    ],
)
def test_bad_settings_write_nothing(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_batch(town(), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_pages_other_settings_reach_their_analyses(tmp_path):
    settings = {"compare": "places", "smoothing": 30.0, "only": ["pairs", "predictor"]}
    results = run_batch(town(), tmp_path, **settings, **QUICK)
    by_places = mobviz.rank_pairs(town(), source="places")
    np.testing.assert_allclose(results.table("pairs")["mi"], by_places["mi"])
    scores = evaluate(index_encounters(town()), models=QUICK["models"], smoothing=30.0).scores
    assert_same_rows(results.table("predictor_scores"), scores)
