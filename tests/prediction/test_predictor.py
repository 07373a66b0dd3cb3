from datetime import time, timedelta
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.naive_bayes import CategoricalNB

from mobviz import Dataset, EncounterPredictor, InputError, InsufficientData, find_encounters
from mobviz.core.clock import START
from mobviz.core.tables import id_type, missing_ids
from mobviz.encounters import index_encounters
from mobviz.prediction import explanation
from mobviz.prediction.models import MODELS, Auto
from mobviz.prediction.models.base import _rank
from mobviz.prediction.models.circular_kernel import Groups, Moments
from mobviz.prediction.queries import Calendar, Queries
from mobviz.prediction.records import Labels, Records, arrivals_of
from tests.encounters.naive import DAY, WEEK, meetings, sessions
from tests.tables import at


def routine(weeks=6):
    """Mondays: 09:00 at the lab with b for 50 min, 18:00 at the gym with c for 100 min."""
    day = [("b", "lab", 540, 590), ("c", "gym", 1_080, 1_180)]
    return [("a", who, p, s + w * WEEK, e + w * WEEK) for w in range(weeks) for who, p, s, e in day]


def kl_weights(starts, smoothing=1.0):
    """Of the weekday and the slot, for encounters given as (start minute, place)."""
    rows = meetings([("a", "b", place, start, start + 30) for start, place in starts])
    model = EncounterPredictor("weighted", smoothing=smoothing).fit(rows, "a")
    return list(explanation.reasons(model, model.wall(at(0)), "place").weights)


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
    assert kl_weights(starts) == pytest.approx(weights)

    lab = 3 / 4 * (3 / 10) ** weights[0] * (1 / 15) ** weights[1]
    gym = 1 / 4 * (2 / 8) ** weights[0] * (2 / 13) ** weights[1]
    places = EncounterPredictor("weighted").fit(rows, "a").places(at(2 * WEEK + 1_080))
    assert places["gym"] == pytest.approx(gym / (gym + lab))


def test_a_constant_feature_weighs_nothing_and_if_all_are_constant_one():
    assert kl_weights([(540, "lab"), (1_080, "gym")]) == [0, 2]
    assert kl_weights([(540, "lab"), (550, "gym")]) == [1, 1]


def test_a_feature_with_more_values_is_divided_by_its_entropy():
    starts = [(0, "lab"), (120, "lab"), (DAY + 240, "gym"), (DAY + 360, "gym")]
    assert kl_weights(starts, 1e-9) == pytest.approx([4 / 3, 2 / 3])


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
    monkeypatch.setattr(Auto, "inverse_temperature", np.ones(1))
    assert tempered[0]["lab"] >= surest(steady)["lab"]
    assert tempered[1]["lab"] < surest(broken)["lab"] - 0.1
    assert tempered[1].index.equals(surest(broken).index)


def test_auto_keeps_one_share_back_and_names_no_place_where_they_met_nobody():
    rows = [("a", "b", f"bar{day}", day * DAY, day * DAY + 30) for day in range(8)]
    rows += [("c", "d", f"shop{number}", 0, 30) for number in range(50)]
    places = EncounterPredictor().fit(meetings(rows), "a").places(at(8 * DAY))
    assert places["somewhere new"] == pytest.approx(8 / 10)
    assert places.filter(like="shop").empty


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


@pytest.mark.parametrize("width_s", [300.0, 3_000.0])
@pytest.mark.parametrize("rows", [slice(0, None), slice(3, 11)])
def test_the_circular_kernel_equals_brute_force(events, width_s, rows):
    rng = np.random.default_rng(0)
    wall, asked = rng.uniform(0, 1e6, 400), np.sort(rng.uniform(0, 3 * 86_400, 19))
    weight, day_weight, prior = rng.random(400), rng.random((3, 12)), rng.random((3, 7))
    labels, (first, stop) = (
        rng.integers(0, 4, 400),
        np.sort(rng.integers(0, 400, (2, 3, 2)), axis=0),
    )
    today = (asked // 86_400).astype(int)
    expected = prior[today]
    for query, group in np.ndindex(19, 2):
        for moment in range(first[today[query], group], stop[today[query], group]):
            away = abs((asked[query] - wall[moment] + 43_200) % 86_400 - 43_200)
            vote = weight[moment] * day_weight[today[query], int(wall[moment] // 86_400)]
            expected[query, labels[moment] + 3 * group] += vote * np.exp(-away / width_s)
    queries = Queries.of(EncounterPredictor().fit(events, "S01").records, 0 * today, asked)
    moments = Moments.of(wall, Calendar(queries, np.arange(12)), width_s, weight)
    sums = moments.sums(queries, day_weight, Groups(first, stop, 3), labels, prior)(rows)
    np.testing.assert_allclose(sums, expected[rows], atol=1e-5)


def test_the_likeliest_are_those_of_a_stable_sort():
    scores = np.random.default_rng(0).integers(-3, 4, (500, 6)).astype(float)
    scores[scores < -1] = -np.inf
    expected = np.argsort(-scores, kind="stable")[:, :3]
    expected[np.take_along_axis(scores, expected, axis=1) == -np.inf] = -1
    _rank(scores, best := np.empty((500, 3), np.int64))
    np.testing.assert_equal(best, expected)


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


def test_a_contacts_arrivals_are_those_of_their_own_records(small_campus, events):
    listed = index_encounters(Dataset(encounters=events, timezone=small_campus.data.timezone))
    for index in (index_encounters(small_campus.data), listed):
        for code, rows in zip(
            [3, 1], arrivals_of(index, index.zone_of("S01"), [3, 1]), strict=True
        ):
            records = Records.of(index, [index.people.categories[code]])
            _, first, _ = records.spans
            expected = zip(records.wall[first], records.place.values[first], strict=True)
            assert sorted(map(tuple, rows)) == sorted(expected)


def test_labels_equal_numpys_unique_of_each_history():
    values, owner = np.random.default_rng(0).integers(-40, 300, 200), np.arange(200) // 150
    labels = Labels.of(values, owner)
    for history in (0, 1):
        classes, of_row = np.unique(values[owner == history], return_inverse=True)
        np.testing.assert_equal(labels.classes[history, : len(classes)], classes)
        np.testing.assert_equal(labels.of_row[owner == history], of_row)


@pytest.mark.parametrize("name", ["auto", "weighted"])
def test_a_cell_of_the_week_gives_the_answer_to_its_question(events, name):
    model = EncounterPredictor(name).fit(events, "S01")
    grid = explanation.likeliest_by_slot(model, "place")
    for cell in grid[grid["met"] > 0].itertuples():
        when = pd.Timestamp(explanation.upcoming(model, cell.weekday, [cell.time])[0], unit="s")
        assert (when.isoweekday(), when.time()) == (cell.weekday, cell.time)
        assert model.places(when)[cell.likeliest] == pytest.approx(cell.probability)
        assert model.chance(when) == cell.met / cell.observed


@pytest.mark.parametrize("target", ["place", "contact"])
def test_the_reasons_multiply_out_to_the_answers(events, target):
    model = EncounterPredictor().fit(events, "S01")
    wall = explanation.upcoming(model, 2, [time(12, 30)])
    why = explanation.reasons(model, wall, target)
    bayes = why.bayes
    odds = bayes["prior"] * bayes["weekday"] ** why.weights[0] * bayes["slot"] ** why.weights[1]
    np.testing.assert_allclose(odds / odds.sum(), bayes["weighted"])
    assert len(why.records) == bayes["in_slot"].sum() > 0
    assert set(why.records["start"].dt.strftime("%a %H")) <= {"Tue 12", "Tue 13"}
    product = why.factors.prod(axis=1)
    chances = model.ranked(target, model.ask(wall))[product.index]
    np.testing.assert_allclose(product / product.sum(), chances / chances.sum(), rtol=1e-5)


def test_contacts_without_a_place_or_a_date_give_whom_and_how_long():
    rows = [("a", "b", "", day * DAY + 60, day * DAY + 70) for day in range(4)]
    rows += [("a", "c", "", day * DAY + 600, day * DAY + 602) for day in range(3)]
    table = meetings(rows).astype(dict.fromkeys(["user_a", "user_b"], id_type("abc")))
    times = {edge: START + (table[edge] - at(0)) for edge in ("start", "end")}
    table = table.assign(place=missing_ids(len(table)), **times).sort_values("start")
    data = Dataset(encounters=table, relative_time=True)
    model, when = (
        EncounterPredictor().fit(find_encounters(data), "a", data=data),
        timedelta(4, hours=10),
    )
    assert (model.contacts(when).index[0], model.duration(when)) == ("c", timedelta(minutes=2))
    assert model.chance(when) == 1  # the study ended before that hour of its fourth day
    with pytest.raises(InsufficientData, match="no recorded place"):
        model.places(when)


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
    with pytest.raises(InsufficientData, match="c met nobody"):
        EncounterPredictor().fit(events, "c")
