import json

import numpy as np
import pandas as pd
import pydeck
import pytest

import mobviz
from mobviz.core.geodesy import distance_m
from mobviz.plots import publication, theme
from mobviz.plots.downloads import file_name
from mobviz.plots.maps import Density, Discs, Line, Map, Region, places_map, still_figure
from mobviz.plots.maps.binning import draw_hexagons
from mobviz.plots.maps.deck import scene
from mobviz.plots.maps.frame import to_world
from mobviz.plots.overview import HEAT_MAP, dataset_map
from mobviz.plots.theme import BLUE, RED
from mobviz.plots.trace_maps import stretch_map

NOON = pd.Timestamp("2024-05-06 12:00Z")


def sent(view, kind):
    """The rows that the browser gets, for each layer of a kind."""
    layers = json.loads(scene(view)["deck"])["layers"]
    return [layer["data"] for layer in layers if layer["@@type"] == f"{kind}Layer"]


def crossing(*users):
    """Two who walk towards each other for 20 minutes, and meet halfway."""
    east = np.linspace(0, 0.01, 21)
    times = NOON + pd.to_timedelta(np.arange(21), "min")
    tables = [
        pd.DataFrame({"user": user, "time": times, "lat": 45.0, "lon": 7 + lon})
        for user, lon in zip(users, (east, east[::-1]), strict=True)
    ]
    return mobviz.load(pd.concat(tables), timezone="Europe/Rome")


def features(view):
    return json.loads(view.to_geojson())["features"]


def wandering(count):
    return np.random.default_rng(0).normal(0, 0.001, (2, count)).cumsum(axis=1)


def test_the_view_fits_the_bulk_and_not_a_far_trip():
    lat = np.append(np.linspace(0, 0.1, 500), np.linspace(2, 40, 100))
    shown = scene(Map(lat, lat, coverage=0.95))
    assert np.ravel(shown["bulk"]) == pytest.approx([0, 0, 0.1, 0.1], abs=1e-9)
    assert "17% lies far outside" in shown["legend"]
    assert "Under 1% lies far" in scene(Map(lat[:502], lat[:502], coverage=0.95))["legend"]
    assert "outside" not in scene(Map(lat[:500], lat[:500], coverage=0.95))["legend"]


def test_a_path_takes_the_short_way_over_the_antimeridian_and_is_cut_there_in_geojson():
    lat, lon = [0, 4], [179.5, -178.5]
    view = Map(lat, lon)
    view.add(Line(lat, lon, BLUE))
    (start, _), (end, _) = sent(view, "Path")[0][0]["path"]
    assert end - start == pytest.approx(2)
    assert features(view)[0]["geometry"] == {
        "type": "MultiLineString",
        "coordinates": [[[179.5, 0], [180, 1]], [[-180, 1], [-178.5, 4]]],
    }


def test_a_path_is_lifted_at_gaps_and_a_lone_fix_is_a_point():
    lat = np.array([1, 2, np.nan, 3, 4, 5])
    view = Map(lat, lat)
    view.add(Line(lat, 10 * lat, BLUE, is_gap=[0, 0, 0, 0, 1], seconds=60 * np.arange(6), tip="a"))
    assert sorted(row["times"] for row in sent(view, "Path")[0]) == [[0, 60], [180, 240], [300]]
    assert sent(view, "Scatterplot") == [[{"at": [50, 5], "tip": "a", "times": [300]}]]
    first, _, lone = features(view)
    assert first["geometry"]["coordinates"] == [[10, 1], [20, 2]]
    assert first["properties"]["times"] == ["1970-01-01T00:00:00Z", "1970-01-01T00:01:00Z"]
    assert lone["geometry"] == {"type": "Point", "coordinates": [50, 5]}


def test_points_carry_their_properties_and_a_missing_value_is_null():
    view = Map([1], [2])
    rows = pd.DataFrame({"place": ["X", "Y", "Z"], "hours": [np.nan, 2, 3]}, index=[7, 5, 3])
    lat = pd.Series([1, np.nan, 3], rows.index)
    view.add(Discs(lat, lat, RED, properties=rows, name="points"))
    common = {"color": RED, "layer": "points"}
    assert [each["properties"] for each in features(view)] == [
        {"place": "X", "hours": None, **common},
        {"place": "Z", "hours": 3, **common},
    ]


def test_a_heavy_map_is_thinned_to_two_megabytes_but_not_its_geojson():
    lat, lon = wandering(200_000)
    view, is_gap = Map(lat, lon), np.arange(1, len(lat)) == 123_457
    view.add(Line(lat, lon, BLUE, seconds=np.arange(len(lat)), is_gap=is_gap, is_played=True))
    view.add(Discs(lat[:20_000], lon[:20_000], RED, tip=["ü" * 80] * 20_000))
    view.add(Discs(lat[:9], lon[:9], RED))
    times = [time for row in sent(view, "Path")[0] for time in row["times"]]
    assert len(json.dumps(scene(view))) < 2_000_000
    assert "of 220,009 positions" in scene(view)["legend"]
    assert len(sent(view, "Scatterplot")[-1]) == 9
    assert np.ptp(times) == len(lat) - 1
    exported = features(view)
    assert sum(len(each["geometry"]["coordinates"]) for each in exported[:2]) == len(lat)
    assert len(exported) == 2 + 20_009


def test_thinning_joins_no_positions_that_were_far_apart():
    lat, lon = np.random.default_rng(0).random((2, 150_000))
    view = Map(lat, lon)
    view.add(Line(lat, lon, BLUE, seconds=np.arange(len(lat))))
    assert {step for row in sent(view, "Path")[0] for step in np.diff(row["times"])} == {1}


def test_a_pooled_density_keeps_all_its_weight():
    lat, lon = wandering(200_000)
    view = Map(lat, lon)
    view.add(Density(lat, lon, [BLUE, RED], weights=np.ones(len(lat))))
    pooled = view.layers[0].thinned(5_000, view.frame.pixel)
    assert len(pooled) <= 5_000
    assert pooled.weights.sum() == len(lat)


def test_the_clock_follows_summer_time():
    seconds = pd.Timestamp("2024-03-31", tz="UTC").timestamp() + 3_600 * np.arange(3)
    view = Map([1], [1], zone="Europe/Rome")
    view.add(Line([1, 2, 3], [1, 2, 3], BLUE, seconds=seconds))
    assert scene(view)["clock"]["offsets"] == [[0, 3_600], [3_600, 7_200]]


def test_places_are_sized_by_area_and_go_by_their_name_where_they_have_one():
    places = pd.DataFrame(
        {"place": ["P1", "P2", "P3"], "name": [None, "Library", "Lost"], "hours": [1, 4, 9]}
    ).assign(lat=[1, 2, np.nan], lon=3)
    discs, ring = places_map(places, "hours", meaning="hours", marked=["P1"]).layers
    assert discs.label.tolist() == ["Library", "P1"]
    assert discs.id.tolist() == ["P2", "P1"]
    assert discs.radius.tolist() == [20, 10]
    assert ring.lat.tolist() == [1]
    assert places_map(places[2:], "hours", meaning="hours") is None


def test_labelled_places_are_a_layer_too_small_for_the_browser_to_thin():
    lat, lon = wandering(1_000)
    places = pd.DataFrame({"place": range(1_000), "lat": lat, "lon": lon, "hours": range(1_000)})
    others, labelled = sent(places_map(places, "hours", meaning="hours"), "Scatterplot")
    assert [row["id"] for row in labelled] == [str(each) for each in range(999, 991, -1)]
    assert len(others) == 992


@pytest.mark.parametrize("middle_lon", [7, 180])
def test_every_size_of_hexagon_counts_the_positions_nearest_its_centre(middle_lon):
    lat, lon = np.random.default_rng(0).normal([[50], [middle_lon]], 0.01, (2, 1_000))
    view = Map(lat, (lon + 180) % 360 - 180)
    draw_hexagons(view, lat, (lon + 180) % 360 - 180)
    assert len(view.layers) == 5
    for cells in view.layers:
        world = to_world(lat, lon + 360 * np.round((cells.lon[0] - middle_lon) / 360))
        away = np.linalg.norm(world[:, None] - cells.world, axis=2)
        assert np.bincount(away.argmin(axis=1)).tolist() == cells.counts.tolist()


def test_the_maps_of_a_dataset_count_every_fix():
    data = crossing("a", "b")
    assert {cells.counts.sum() for cells in dataset_map(data).layers} == {42}
    assert sum(each["properties"]["weight"] for each in features(dataset_map(data, HEAT_MAP))) == 42


def test_a_region_in_parts_is_one_feature_wound_as_geojson_wants():
    clockwise = np.array([[0, 0], [4, 0], [4, 4], [0, 4]])
    view = Map([0, 9], [0, 9])
    parts = [[clockwise, 1 + clockwise / 4], [clockwise + 5]]
    view.add(Region.of(parts, RED, properties={"p": 0.8}, name="region"))
    (region,) = features(view)
    (outline, hole), (_,) = region["geometry"]["coordinates"]
    assert outline == [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]]
    assert hole == [[1, 1], [1, 2], [2, 2], [2, 1], [1, 1]]
    assert region["properties"] == {"layer": "region", "color": RED, "p": 0.8}
    assert [len(row["rings"]) for row in sent(view, "Polygon")[0]] == [2, 1]


def test_with_time_as_height_two_lines_touch_only_where_they_meet():
    meeting = pd.DataFrame(
        {"start": [NOON], "end": NOON + pd.Timedelta("20min"), "lat": 45.0, "lon": 7.005}
    )
    view = stretch_map(crossing("a", "b"), ["a", "b"], meetings=meeting, is_upright=True)
    a, b = ({tuple(at) for row in rows for at in row["path"]} for rows in sent(view, "Path")[-2:])
    assert [list(at) for at in a & b] == [sent(view, "Scatterplot")[-1][0]["at"]]
    assert "06 May 14:10" in [each["label"] for each in scene(view)["labels"]]
    assert [each["properties"]["layer"] for each in features(view)] == ["path", "path", "meetings"]


def test_playback_covers_just_its_stretch():
    data, start = crossing("a", "b"), NOON + pd.Timedelta("5min")
    shown = scene(stretch_map(data, ["a", "b"], start, start + pd.Timedelta("4min")))
    assert (shown["clock"]["epoch"], shown["playback"]["last"]) == (start.timestamp(), 180)
    assert stretch_map(data, ["a"], "2025-01-01") is None


def test_times_that_count_from_a_start_are_given_no_date():
    view = Map([1, 2], [1, 2])
    view.add(Line([1, 2], [1, 2], BLUE, seconds=[0, 90_000]))
    assert scene(view)["clock"]["isRelative"]
    assert "day 2, +01:00" in publication.map_for_print(view, "Paths").layout.title.subtitle.text


def test_the_still_maps_scale_bar_is_true():
    view = Map([60, 60], [10, 10.1], width_px=900)
    view.add(Discs([60, 60], [10, 10.1], BLUE))
    figure = still_figure(view)
    points, bar = figure.data
    assert figure.layout.annotations[-1].text == "500 m"
    apart_m = 500 * np.ptp(points.x) / np.ptp(bar.x)
    assert apart_m == pytest.approx(distance_m(60, 10, 60, 10.1), rel=1e-3)


@pytest.mark.parametrize("kind", ["paths", "space-time", "hexagons", "heat map"])
@pytest.mark.parametrize("users", [None, ["@@=b", "</script>$&"]])
def test_a_notebooks_map_is_a_deck_in_which_ids_are_inert(kind, users):
    deck = mobviz.plot_map(crossing("@@=b", "</script>$&"), users, kind=kind)
    assert isinstance(deck, pydeck.Deck)
    assert deck.layers[0].data
    assert deck.initial_view_state.longitude == pytest.approx(7.005)
    assert '"@@=b' not in deck.to_json()
    assert "</script" not in deck.to_json()


def test_a_notebooks_map_says_what_it_cannot_draw():
    data = crossing("a", "b")
    with pytest.raises(mobviz.InputError, match="no user 'c'"):
        mobviz.plot_map(data, "c")
    with pytest.raises(mobviz.InsufficientData, match="no positions"):
        mobviz.plot_map(data, "a", start="2025-01-01")


def test_a_saved_chart_is_as_the_browser_shows_it_and_gains_its_year():
    figure = still_figure(Map([1], [1])).update_xaxes(tickformat="%d %b")
    axes = {"xaxis": {"type": "date", "range": [1_735_700_000_000, "2024-12-30"]}}
    shown = publication.as_shown(figure, axes, hidden=[0])
    assert (shown.layout.xaxis.title.text, shown.layout.xaxis.range[1]) == (
        "2024–2025",
        "2024-12-30",
    )
    assert (shown.data[0].visible, figure.data[0].visible) == (False, None)


def test_values_are_coloured_by_kind_or_in_ordered_classes():
    colors, legend = theme.value_colors(pd.Series(["m", None, "f", "m"]))
    assert colors.tolist() == [legend[each] for each in ("m", "Unknown", "f", "m")]
    colors, legend = theme.value_colors(pd.Series(range(20, 0, -1)))
    assert list(legend) == ["1 to 4", "5 to 8", "9 to 12", "13 to 16", "17 to 20"]
    assert colors[0] == legend["17 to 20"]


def test_a_file_is_named_in_any_script_and_names_no_folder():
    assert file_name("Report on 李明 and हिन्दी", "html") == "Report_on_李明_and_हिन्दी.html"
    assert file_name("../a/b:c", "csv") == "a_b_c.csv"
    assert file_name("…", "svg") == "mobviz.svg"
