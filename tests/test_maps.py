import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from mobviz.plots.maps import Map, places_map
from mobviz.plots.theme import BLUE, RED


def unpacked(layer, name, dtype="u1"):
    return np.frombuffer(b64decode(layer[name]), dtype)


def features(view):
    return json.loads(view.to_geojson())["features"]


def wandering(count):
    return np.random.default_rng(0).normal(0, 0.001, (2, count)).cumsum(axis=1)


def test_the_view_fits_the_bulk_and_not_a_far_trip():
    lat = np.append(np.linspace(0, 0.1, 500), np.linspace(2, 40, 100))
    scene = Map(lat, lat, coverage=0.95).scene()
    assert scene["extent"][0] * 360 == pytest.approx(0.1)
    assert scene["legend"][0]["text"].startswith("17% lies far outside")


def test_a_path_takes_the_short_way_over_the_antimeridian_and_is_cut_there_in_geojson():
    lat, lon = [0, 4], [179.5, -178.5]
    view = Map(lat, lon)
    view.path(lat, lon, color=BLUE)
    start, _, end, _ = unpacked(view.scene()["layers"][0], "xy", "<f4")
    assert (end - start) * 360 == pytest.approx(2)
    assert features(view)[0]["geometry"] == {
        "type": "MultiLineString",
        "coordinates": [[[179.5, 0], [180, 1]], [[-180, 1], [-178.5, 4]]],
    }


def test_a_path_is_lifted_at_gaps_and_a_lone_fix_is_a_point():
    lat = np.array([1, 2, np.nan, 3, 4, 5])
    view = Map(lat, lat)
    view.path(lat, 10 * lat, color=BLUE, breaks=[5], seconds=60 * np.arange(6), tip="a")
    assert unpacked(view.scene()["layers"][0], "lifted").tolist() == [1, 0, 1, 0, 1]
    first, _, lone = features(view)
    assert first["geometry"]["coordinates"] == [[10, 1], [20, 2]]
    assert first["properties"]["times"] == ["1970-01-01T00:00:00Z", "1970-01-01T00:01:00Z"]
    assert lone["geometry"] == {"type": "Point", "coordinates": [50, 5]}


def test_points_carry_their_properties_and_a_missing_value_is_null():
    view = Map([1], [2])
    rows = pd.DataFrame({"place": ["X", "Y", "Z"], "hours": [np.nan, 2, 3]}, index=[7, 5, 3])
    lat = pd.Series([1, np.nan, 3], rows.index)
    view.points(lat, lat, color=RED, radius=rows["hours"], in_metres=True, properties=rows)
    common = {"color": RED, "layer": "points"}
    assert [each["properties"] for each in features(view)] == [
        {"place": "X", "hours": None, "radius_m": 0, **common},
        {"place": "Z", "hours": 3, "radius_m": 3, **common},
    ]


def test_a_heavy_map_is_thinned_to_two_megabytes_but_not_its_geojson():
    lat, lon = wandering(200_000)
    view = Map(lat, lon, playback=True)
    view.path(lat, lon, color=BLUE, seconds=np.arange(len(lat)), breaks=[123_457])
    view.points(lat[:20_000], lon[:20_000], color=RED, tips=["ü" * 80] * 20_000)
    view.points(lat[:9], lon[:9], color=RED)
    line, _, few = view.scene()["layers"]
    assert len(view.to_html().encode()) < 2_000_000
    assert "of 220,009 positions" in view.scene()["thinned"]
    assert len(unpacked(few, "radii", "<f4")) == 9
    assert unpacked(line, "lifted").sum() == 2
    assert np.ptp(unpacked(line, "times", "<i4")) == len(lat) - 1
    exported = features(view)
    assert sum(len(each["geometry"]["coordinates"]) for each in exported[:2]) == len(lat)
    assert len(exported) == 2 + 20_009


def test_thinning_joins_no_positions_that_were_far_apart():
    lat, lon = np.random.default_rng(0).random((2, 150_000))
    view = Map(lat, lon)
    view.path(lat, lon, color=BLUE, seconds=np.arange(len(lat)))
    (line,) = view.scene()["layers"]
    skipped = np.diff(unpacked(line, "times", "<i4"))[unpacked(line, "lifted")[1:] == 0]
    assert skipped.max() == 1


def test_a_pooled_density_keeps_all_its_weight():
    lat, lon = wandering(200_000)
    view = Map(lat, lon)
    view.density(lat, lon, np.ones(len(lat)), colors=[BLUE, RED])
    weights = unpacked(view.scene()["layers"][0], "weights", "<f4")
    assert len(weights) <= 60_000
    assert weights.sum() == len(lat)


def test_the_clock_follows_summer_time():
    seconds = pd.Timestamp("2024-03-31", tz="UTC").timestamp() + 3_600 * np.arange(3)
    view = Map([1], [1], zone="Europe/Rome")
    view.path([1, 2, 3], [1, 2, 3], color=BLUE, seconds=seconds)
    assert view.scene()["clock"]["offsets"] == [[-3_600, 3_600], [0, 7_200]]


def test_places_are_sized_by_area_and_go_by_their_name_where_they_have_one():
    places = pd.DataFrame(
        {"place": ["P1", "P2", "P3"], "name": [None, "Library", "Lost"], "hours": [1, 4, 9]}
    ).assign(lat=[1, 2, np.nan], lon=3)
    discs, ring = places_map(places, "hours", meaning="hours", marked=["P1"]).layers
    assert discs.marks["label"].tolist() == ["Library", "P1"]
    assert discs.marks["id"].tolist() == ["P2", "P1"]
    assert discs.marks["radius"].tolist() == [20, 10]
    assert ring.lat.tolist() == [1]
    assert places_map(places[2:], "hours", meaning="hours") is None
