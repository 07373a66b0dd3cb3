import numpy as np
import pandas as pd
import pytest

import mobviz
from mobviz import Dataset, InputError, synthetic
from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m
from mobviz.individual import peers, portray
from mobviz.individual.movement import steps_and_gyration
from tests.tables import fixes, table

HOUR, DAY = 60, 1_440


def visiting(*hours, days=range(14), **tables):
    """The same (place, from, until) on each day. Day 0 is a Monday."""
    rows = [
        ("a", place, day * DAY + start * HOUR, day * DAY + end * HOUR)
        for day in days
        for place, start, end in hours
    ]
    return Dataset(sessions=table(rows, "user place start end"), **tables)


COMMUTE = [("flat", 0, 8), ("office", 9, 17), ("flat", 18, 24)]


def anchors(data):
    measures = portray(data, "a").measures
    return measures.home.place, measures.work.place


def test_home_and_work_follow_the_local_clock():
    assert anchors(visiting(*COMMUTE)) == ("flat", "office")
    assert anchors(visiting(*COMMUTE, user_timezones={"a": "Etc/GMT-12"})) == ("office", "flat")


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (visiting(*COMMUTE, days=range(2)), (None, None)),
        (visiting(("berth", 0, 24)), (None, None)),
        (visiting(("office", 9, 17)), (None, "office")),
        (visiting(("flat", 0, 18), ("pub", 19, 21), ("flat", 22, 24)), ("flat", None)),
        (visiting(("A", 0, 2), ("B", 2, 4), ("C", 4, 6)), (None, None)),
    ],
    ids=["two days", "never leaves", "seen by day only", "works at home", "no main night place"],
)
def test_no_home_or_work_is_named_without_evidence(data, expected):
    assert anchors(data) == expected


def test_a_ferry_has_no_home_though_it_moors_at_one_pier():
    minutes = range(0, 7 * DAY, 10)
    rows = [("a", at, 0 if at % DAY < 8 * HOUR else 200 * (10 + at % 70)) for at in minutes]
    home = portray(Dataset(fixes=fixes(rows)), "a").measures.home
    assert home.place is None
    assert "on the move" in home.evidence


def test_the_homes_and_offices_of_the_town_are_found():
    town = synthetic.town(people=12, weeks=2, rng=3)
    found = mobviz.measure_individuals(town.data).set_index("user")
    followers = set(town.ties.query("kind == 'follower'")[["user_a", "user_b"]].stack())
    for user, truth in town.visits.groupby("user"):
        home = truth["place"].iloc[0]
        office = (truth["end"] - truth["start"]).groupby(truth["place"]).sum().drop(home).idxmax()
        seen = town.data.visits[town.data.visits["user"] == user]
        for role, site in (("home", home), ("work", office)):
            if role == "work" and user in followers:
                continue
            visits = seen[seen["place"] == found.loc[user, role]]
            middle = visits["start"] + (visits["end"] - visits["start"]) / 2
            assert set(truth["place"].iloc[truth["start"].searchsorted(middle) - 1]) == {site}


@pytest.mark.parametrize("spread", [1e-4, 0.3, 40])
def test_steps_and_gyration_are_great_circle_distances_over_the_antimeridian(spread):
    rng = np.random.default_rng(0)
    lat, lon = rng.uniform(-spread, spread, (2, 50)) + np.array([[45], [180]])
    lon, weights = (lon + 180) % 360 - 180, rng.random(50)
    phi, east = np.radians([lat, lon])
    x, y, z = (
        np.array([np.cos(phi) * np.cos(east), np.cos(phi) * np.sin(east), np.sin(phi)]) @ weights
    )
    away = distance_m(*np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]), lat, lon)
    steps, (gyration,) = steps_and_gyration(lat, lon, weights, np.zeros(50, int), 1)
    assert steps == pytest.approx(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:]))
    assert gyration == pytest.approx(np.sqrt(np.average(away**2, weights=weights)))


def test_jitter_at_rest_is_not_travel():
    minutes = range(0, 3 * DAY, 10)
    rows = [("a", at, 2_000 * (9 <= at % DAY / HOUR < 17) + at % 20) for at in minutes]
    (person,) = mobviz.measure_individuals(Dataset(fixes=fixes(rows))).itertuples()
    assert person.daily_distance_m == pytest.approx(4_000, abs=25)


def test_visits_with_coordinates_give_distances_and_those_without_give_none():
    located = pd.DataFrame({"place": ["flat", "office"], "lat": [0, 3_000 / METRES_PER_DEGREE]})
    data = visiting(*COMMUTE, listed_places=located.assign(lon=0.0))
    (person,) = mobviz.measure_individuals(data).itertuples()
    assert person.daily_distance_m == pytest.approx(6_000)
    assert person.gyration_m == pytest.approx(3_000 * np.sqrt(8 * 14) / 22)
    (person,) = mobviz.measure_individuals(visiting(*COMMUTE)).itertuples()
    assert np.isnan([person.gyration_m, person.daily_distance_m]).all()
    assert (person.hours, person.moves) == (14 * 22, 29)


def test_staying_put_flatters_the_hourly_bound_but_not_that_of_the_next_place():
    places = np.random.default_rng(0).integers(8, size=400)
    rows = [("a", str(place), i * 600, (i + 1) * 600) for i, place in enumerate(places)]
    data = Dataset(sessions=table(rows, "user place start end"))
    (person,) = mobviz.measure_individuals(data).itertuples()
    assert person.predictability_hourly > 0.85
    assert person.predictability_next < 0.5


def test_an_empty_period_gives_a_row_of_unknowns():
    (person,) = mobviz.measure_individuals(visiting(*COMMUTE), "a", start="2030").itertuples()
    assert person.places == 0
    assert pd.isna([person.home, person.predictability_hourly]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"users": ["nobody"]}, "no user"),
        ({"start": "soon"}, "not a date"),
        ({"start": 2024}, "not a date"),
        ({"start": "2024-02-01", "end": "2024-01-01"}, "end after"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        mobviz.measure_individuals(visiting(*COMMUTE), **arguments)


def test_a_large_population_is_compared_through_a_fixed_sample():
    rows = [(f"u{number}", "X", 0, 60) for number in range(700)]
    samples = [peers(Dataset(sessions=table(rows, "user place start end"))) for _ in range(2)]
    assert samples[0] == samples[1]
    assert len(set(samples[0])) == 500


@pytest.mark.parametrize("sample", ["harbor", "calls"])
@pytest.mark.parametrize("fraction", [0, 0.6])
def test_measuring_many_at_once_equals_measuring_each_alone(sample, fraction):
    data = mobviz.load_sample(sample)
    users, start = data.users[::-1][:12], fraction and data.visits["start"].quantile(fraction)
    together = mobviz.measure_individuals(data, users, start or None)
    alone = [mobviz.measure_individuals(data, user, start or None) for user in users]
    pd.testing.assert_frame_equal(together, pd.concat(alone, ignore_index=True))
