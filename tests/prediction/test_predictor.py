from datetime import timedelta
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.naive_bayes import CategoricalNB

from mobviz import Dataset, EncounterPredictor, InputError, InsufficientData, find_encounters
from mobviz.encounters import index_encounters
from mobviz.prediction.company import Company
from mobviz.prediction.models import MODELS, Auto
from mobviz.prediction.models.bayes import kl_weights
from mobviz.prediction.models.nearness import Marks
from mobviz.prediction.records import Labels, Records
from tests.encounters.naive import DAY, WEEK, meetings, sessions
from tests.tables import at


def routine(weeks=6):
    """Mondays: 09:00 at the lab with b for 50 min, 18:00 at the gym with c for 100 min."""
    day = [("b", "lab", 540, 590), ("c", "gym", 1_080, 1_180)]
    return [("a", who, p, s + w * WEEK, e + w * WEEK) for w in range(weeks) for who, p, s, e in day]


@pytest.mark.parametrize(("hours", "smoothing"), [(2, 1.0), (3, 0.25)])
def test_plain_bayes_equals_scikit_learn(events, hours, smoothing):
    own = events[events["user_a"] == "S01"]
    features = np.column_stack([own["start"].dt.day_of_week, own["start"].dt.hour // hours])
    model = EncounterPredictor("naive", slot=timedelta(hours=hours), smoothing=smoothing)
    model.fit(events, "S01")
    for column, ask in (("place", model.places), ("user_b", model.contacts)):
        peer = CategoricalNB(alpha=smoothing, min_categories=[7, 24 // hours])
        peer.fit(features, own[column].astype(str))
        for when in pd.date_range("2030-01-01", periods=20, freq="9h"):
            expected = peer.predict_proba([[when.weekday(), when.hour // hours]])[0]
            np.testing.assert_allclose(ask(when)[peer.classes_], expected)


def test_weights_and_posterior_match_a_case_worked_on_paper():
    # Monday 09:00 lab, Monday 18:00 gym, Tuesday 09:00 lab, and again Monday 09:00 lab.
    starts = [(540, "lab"), (1_080, "gym"), (DAY + 540, "lab"), (WEEK + 540, "lab")]
    rows = meetings([("a", "b", place, start, start + 30) for start, place in starts])

    def kl(lab):  # from the smoothed prior (3 + 1) / (4 + 2)
        return lab * log(lab / (2 / 3)) + (1 - lab) * log((1 - lab) / (1 / 3))

    day = 3 / 4 * kl(3 / 5) + 1 / 4 * kl(2 / 3)
    slot = 3 / 4 * kl(4 / 5) + 1 / 4 * kl(1 / 3)  # both features split 3:1, so H cancels
    weights = 2 * day / (day + slot), 2 * slot / (day + slot)
    assert weights == pytest.approx((0.14892, 1.85108), abs=1e-4)
    counts = [np.array([[1, 2], [0, 1]]), np.array([[0, 3], [1, 0]])]
    assert kl_weights(counts, 1.0) == pytest.approx(weights)

    lab = 3 / 4 * (3 / 10) ** weights[0] * (1 / 15) ** weights[1]
    gym = 1 / 4 * (2 / 8) ** weights[0] * (2 / 13) ** weights[1]
    places = EncounterPredictor("weighted").fit(rows, "a").places(at(2 * WEEK + 1_080))
    assert places["gym"] == pytest.approx(gym / (gym + lab))


def test_a_constant_feature_weighs_nothing_and_if_all_are_constant_one():
    constant, telling = np.array([[2, 2], [0, 0]]), np.array([[2, 0], [0, 2]])
    assert list(kl_weights([constant, telling], 1.0)) == [0, 2]
    assert list(kl_weights([constant, constant], 1.0)) == [1, 1]


def test_a_feature_with_more_values_is_divided_by_its_entropy():
    two, four = np.array([[8, 0], [0, 8]]), np.array([[4, 0], [4, 0], [0, 4], [0, 4]])
    assert kl_weights([two, four], 1e-9) == pytest.approx([4 / 3, 2 / 3])


@pytest.mark.parametrize("name", [name for name in MODELS if name != "frequent"])
def test_every_model_learns_a_plain_routine(name):
    model = EncounterPredictor(name).fit(meetings(routine()), "a")
    for minute, place, contact, length in ((540, "lab", "b", 50), (1_080, "gym", "c", 100)):
        when = at(6 * WEEK + minute)
        assert (model.places(when).index[0], model.contacts(when).index[0]) == (place, contact)
        assert model.duration(when) == timedelta(minutes=length)


@pytest.mark.parametrize("name", MODELS)
def test_answers_are_distributions_highest_first(events, name):
    model, when = EncounterPredictor(name).fit(events, "S07"), "2030-03-05 12:30"
    for answer in (model.places(when), model.contacts(when), model.duration_bands(when)):
        assert answer.sum() == pytest.approx(1)
        assert answer.is_monotonic_decreasing
    assert "S07" not in model.contacts(when)
    low, high = model.duration_range(when)
    assert low <= model.duration(when) <= high


@pytest.mark.parametrize("name", MODELS)
def test_one_record_is_enough(name):
    rows = meetings([("a", "b", "lab", 0, 20), ("c", "d", "gym", 0, 20)])
    model = EncounterPredictor(name).fit(rows, "a")
    assert model.places(at(WEEK + 700)).index[0] == "lab"
    assert model.duration(at(WEEK + 700)) == timedelta(minutes=20)


@pytest.mark.parametrize("name", MODELS)
def test_a_place_conditions_duration_and_contacts(name):
    model, morning = EncounterPredictor(name).fit(meetings(routine()), "a"), at(6 * WEEK + 540)
    assert model.contacts(morning, "gym").index[0] == "c"
    assert model.duration(morning, "gym") == timedelta(minutes=100)


def test_the_baseline_duration_is_the_median(events):
    own = events[events["user_a"] == "S01"]
    guess = EncounterPredictor("frequent").fit(events, "S01").duration("2030-01-01")
    assert abs(guess - (own["end"] - own["start"]).median()) <= timedelta(seconds=1)


def test_auto_knows_that_a_lecture_ends_on_time():
    model = EncounterPredictor().fit(meetings(routine()), "a")
    assert model.duration(at(6 * WEEK + 550)) == timedelta(minutes=40)


def test_auto_grows_less_sure_when_the_routine_breaks_down(monkeypatch):
    def surest(places):
        rows = [
            ("a", "b", place, day * DAY + 540, day * DAY + 590) for day, place in enumerate(places)
        ]
        return EncounterPredictor().fit(meetings(rows), "a").places(at(42 * DAY + 540))

    steady, broken = ["gym"] * 2 + ["lab"] * 40, ["lab"] * 28 + [*"uvwxyz", "lab"] * 2
    tempered = surest(steady), surest(broken)
    monkeypatch.setattr(Auto, "sharpness", 1.0)
    assert tempered[0]["lab"] >= surest(steady)["lab"]
    assert tempered[1]["lab"] < surest(broken)["lab"] - 0.1
    assert tempered[1].index.equals(surest(broken).index)


def test_auto_keeps_probability_back_for_someone_who_never_returns():
    rows = [("a", "b", f"bar{day}", day * DAY, day * DAY + 30) for day in range(8)]
    rows += [("c", "d", f"shop{number}", 0, 30) for number in range(50)]
    places = EncounterPredictor().fit(meetings(rows), "a").places(at(8 * DAY))
    assert places.filter(like="shop").sum() == pytest.approx(8 / 10)


@pytest.mark.parametrize("name", ["auto", "kernel"])
def test_a_date_typo_decades_away_does_not_bury_the_rest(name):
    typo = ("a", "d", "typo", 1_560 * WEEK + 540, 1_560 * WEEK + 590)
    model = EncounterPredictor(name).fit(meetings([*routine(), typo]), "a")
    assert [model.places(at(week * WEEK + 540)).index[0] for week in (6, 1_561)] == ["lab", "lab"]


def test_each_person_keeps_their_own_clock():
    # 23:30 UTC on Monday is Tuesday 08:30, slot 4, in Tokyo.
    rows = [(user, "cafe", 1_410, 1_430) for user in "ab"] + [(u, "bar", 600, 630) for u in "ab"]
    events = find_encounters(sessions(rows, user_timezones={"a": "Asia/Tokyo"}))
    in_tokyo, in_utc = (EncounterPredictor("naive").fit(events[:], user) for user in "ab")
    assert in_tokyo.chance("2024-01-09 09:59") == in_tokyo.chance("2024-01-08T23:00Z") == 1
    assert in_tokyo.places("2024-01-09 08:00").index[0] == "cafe"
    assert in_utc.chance("2024-01-08 23:30") == 1
    assert in_tokyo.chance("2024-01-08 23:30") == 0


def test_chance_counts_encounters_in_progress_among_observed_slots():
    rows = [("a", "lab", week * WEEK + 540, week * WEEK + 720) for week in range(4)]
    data = sessions([*rows, ("b", "lab", 590, 720)])
    model = EncounterPredictor().fit(find_encounters(data), "a", data=data)
    assert model.chance(at(540)) == model.chance(at(660)) == 1 / 4
    assert np.isnan(model.chance(at(720)))  # the visits end as this slot begins


def test_sums_by_nearness_equal_brute_force():
    rng = np.random.default_rng(0)
    wall, length, asked = rng.uniform(0, 1e6, 40), rng.uniform(0, 3e4, 40), rng.uniform(0, 1e6, 9)
    weight, place, by_place = rng.random(40), rng.integers(0, 3, 40), rng.random((9, 3))
    label, expected = rng.integers(0, 5, 40), np.zeros((9, 5))
    for question, mark in np.ndindex(9, 40):
        copies = asked[question] + 86_400 * np.arange(-20, 20)
        away = np.abs(copies - np.clip(copies, wall[mark], wall[mark] + length[mark])).min()
        vote = weight[mark] * by_place[question, place[mark]] * np.exp(-away / 900)
        expected[question, label[mark]] += vote
    sums = Marks(wall, length, weight, place).sums(asked, 900, label, 5, by_place)
    np.testing.assert_allclose(sums, expected, atol=1e-4)


def test_gaussian_equals_bell_curves_fitted_by_hand(events):
    own = events[events["user_a"] == "S01"]
    hours = (own["start"] - own["start"].dt.normalize()) / timedelta(hours=1)

    def density(past, asked, period):
        mean = stats.circmean(past, period)
        off = (np.append(past, asked) - mean + period / 2) % period - period / 2
        variance = ((off[:-1] ** 2).sum() + period**2 / 12) / len(off)
        return stats.norm.pdf(off[-1], 0, np.sqrt(variance))

    odds = pd.Series(
        {
            place: len(rows)
            * density(hours[rows.index], 12.5, 24)
            * density(rows["start"].dt.day_of_week, 1, 7)
            for place, rows in own.groupby("place")
        }
    )
    places = EncounterPredictor("gaussian").fit(events, "S01").places("2030-03-05 12:30")
    np.testing.assert_allclose(places[odds.index], odds / odds.sum(), atol=1e-9)


def test_a_contacts_spans_are_those_of_their_own_records(small_campus, events):
    listed = index_encounters(Dataset(encounters=events, timezone=small_campus.data.timezone))
    for index in (index_encounters(small_campus.data), listed):
        for code, rows in zip(
            [3, 1], Company(index, index.cohort.timezone).spans_of([3, 1]), strict=True
        ):
            records = Records.of(index, code)
            own = records.spans
            expected = zip(
                own.start, own.end, own.wall, records.place.classes[own.place], strict=True
            )
            assert sorted(map(tuple, rows)) == sorted(expected)


def test_labels_equal_numpys_unique():
    values = np.random.default_rng(0).integers(-40, 300, 200)
    for labels, kept in (
        (Labels.of(values), values),
        (Labels.of(values).take(slice(9)), values[:9]),
    ):
        expected = np.unique(kept, return_inverse=True, return_counts=True)
        np.testing.assert_equal((labels.classes, labels.of_record, labels.counts), expected)


def test_bad_input_names_its_cause():
    rows = meetings(routine())
    fitted = EncounterPredictor().fit(rows, "a")
    for call, cause in [
        (lambda: EncounterPredictor("best"), "no model 'best'"),
        (lambda: EncounterPredictor(slot=timedelta(hours=5)), "divide the day"),
        (lambda: EncounterPredictor(smoothing=0), "smoothing"),
        (lambda: EncounterPredictor().places("2024-01-01"), "Call fit"),
        (lambda: EncounterPredictor().fit(rows, "z"), "no user 'z'"),
        (lambda: EncounterPredictor().fit(rows.drop(columns="end"), "a"), "columns"),
        (lambda: EncounterPredictor().fit(rows.astype({"end": str}), "a"), "must hold times"),
        (lambda: fitted.places("teatime"), "not a date"),
        (lambda: fitted.places(9), "not a date"),
        (lambda: fitted.contacts("2024-01-01", "moon"), "met nobody at moon"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_someone_who_met_nobody_is_told_so():
    events = find_encounters(sessions([("a", "X", 0, 30), ("b", "X", 0, 30), ("c", "Y", 0, 30)]))
    with pytest.raises(InsufficientData, match="c has no encounters"):
        EncounterPredictor().fit(events, "c")
