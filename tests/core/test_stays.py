from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz import InputError, VisitRules, synthetic
from mobviz.core.geodesy import distance_m
from mobviz.core.places import group_into_places
from mobviz.core.stays import find_stays
from tests.tables import fixes, spans, table

MINUTE = timedelta(minutes=1)


def slow_stays(trace, radius_m, min_stay, max_gap):
    rows, found, first = list(trace.itertuples()), [], 0
    while first < len(rows):
        anchor, last = rows[first], first
        for row in rows[first + 1 :]:
            far = distance_m(anchor.lat, anchor.lon, row.lat, row.lon) > radius_m
            if far or row.time - rows[last].time > max_gap:
                break
            last += 1
        if rows[last].time - anchor.time >= min_stay:
            found.append((anchor.time, rows[last].time, last - first + 1))
        first = last + 1
    return found


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 45.0, 84.0]), st.sampled_from([0.0, 180.0]))
def test_stays_equal_the_slow_version(seed, lat, lon):
    rng = np.random.default_rng(seed)
    walk = np.cumsum(rng.normal(0, 3e-4, (2, 80)), axis=1)
    columns = ["a"] * 80, np.cumsum(rng.choice([1, 2, 3, 20], 80)), lat + walk[0]
    rows = zip(*columns, (lon + walk[1] + 180) % 360 - 180, strict=True)
    trace = table(rows, "user time lat lon")
    stays = find_stays(trace, radius_m=80, min_stay=4 * MINUTE, max_gap=15 * MINUTE)
    found = list(stays[["start", "end", "fixes"]].itertuples(index=False, name=None))
    assert found == slow_stays(trace, 80, 4 * MINUTE, 15 * MINUTE)
    assert (distance_m(stays["lat"], stays["lon"], lat, lon) < 3_000).all()


def test_two_fixes_years_apart_are_no_stay():
    assert find_stays(fixes([("a", 0, 0), ("a", 4 * 365 * 1_440, 5)])).empty


def test_a_stay_ends_at_its_last_fix():
    trace = fixes([*(("a", minute, 0) for minute in range(7)), ("a", 23, 5_000)])
    assert spans(find_stays(trace)) == [(0, 6)]


def test_the_stay_that_ends_a_trace_is_kept():
    trace = fixes([("a", 0, 900), *(("a", minute, 0) for minute in range(5, 36, 5))])
    assert spans(find_stays(trace)) == [(5, 35)]


def test_what_is_a_gap_depends_on_each_persons_sampling():
    often = [("often", minute, 0) for minute in (*range(11), *range(50, 61))]
    seldom = [("seldom", minute, 0) for minute in (0, 20, 40, 80, 100)]
    assert spans(find_stays(fixes(often + seldom))) == [(0, 10), (50, 60), (0, 100)]


def test_a_stay_never_spans_two_people():
    assert find_stays(fixes([("a", 0, 0), ("b", 10, 0)])).empty


@pytest.mark.parametrize(("rule", "value"), [("stay_radius_m", 0), ("min_stay", 5)])
def test_a_bad_threshold_is_refused(rule, value):
    with pytest.raises(InputError, match=rule):
        VisitRules(**{rule: value})


def stays_at(norths):
    return fixes([("a", minute, north) for minute, north in enumerate(norths)]).assign(
        start=lambda frame: frame["time"], end=lambda frame: frame["time"]
    )


def test_places_are_numbered_by_visits():
    visits, places = group_into_places(stays_at([900, 0, 30, 60]), radius_m=100)
    assert list(visits["place"]) == ["P2", "P1", "P1", "P1"]
    assert distance_m(places["lat"][0], 20, 10, 20) == pytest.approx(30, abs=0.1)


def test_a_street_of_stays_does_not_chain_into_one_place():
    stays = stays_at(np.arange(0, 3_000, 10))
    visits, places = group_into_places(stays, radius_m=100)
    own = places.set_index("place").loc[visits["place"]]
    assert distance_m(own["lat"].to_numpy(), 20, stays["lat"].to_numpy(), 20).max() < 125


def test_the_towns_true_visits_and_shared_places_are_recovered():
    world = synthetic.town(people=12, weeks=2, rng=3)
    truth = world.visits[world.visits["end"] - world.visits["start"] >= 30 * MINUTE]
    middles = truth.assign(time=truth["start"] + (truth["end"] - truth["start"]) / 2)
    matched = pd.merge_asof(
        middles.sort_values("time"),
        world.data.visits.sort_values("start"),
        left_on="time",
        right_on="start",
        by="user",
        suffixes=("_true", ""),
    )
    found = matched[matched["time"] <= matched["end"]]
    assert len(found) > 0.92 * len(truth)
    assert (found.groupby("place_true")["place"].nunique() == 1).all()
    assert (found.groupby("place")["place_true"].nunique() == 1).all()
