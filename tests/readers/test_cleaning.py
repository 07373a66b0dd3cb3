import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import mobviz
from mobviz import InputError
from mobviz.core.geodesy import distance_m
from tests.readers.files import along, assert_same, read, rows

CITY = [(37.77 + step / 1e3, -122.42) for step in range(12)]
FAR = (40.47, -122.42)  # 300 km north


def moving(*km):
    return [(10 + each / 111.2, 20) for each in km]


def with_fixes(trace, replacements):
    return [replacements.get(at, fix) for at, fix in enumerate(trace)]


def false_fixes(data):
    aside = data.report.set_aside
    return list(aside.loc[aside["reason"] == "impossible jump", "row"] - 2)


def test_crossing_the_antimeridian_is_a_short_step():
    for east in (-179.5, 180.5):
        fixes = along([(0, east), (0, 179.5)], every_s=600).fixes
        assert list(fixes["lon"]) == [-179.5, 179.5]
    assert distance_m(0, fixes["lon"][0], 0, fixes["lon"][1]) == pytest.approx(111_195, abs=1)


def test_null_island_is_set_aside_unless_the_trace_is_there():
    assert along(with_fixes(CITY, {3: (0, 0)}), every_s=86_400).report.reasons == {
        "position (0, 0)": 1
    }
    assert len(along([(0, -0.01), (0, 0), (0, 0.01)]).fixes) == 3


@pytest.mark.parametrize("wrong", [[5], [0], [11], [4, 6], [5, 6], [4, 5, 6]])
def test_fixes_far_off_a_trace_are_set_aside(wrong):
    assert false_fixes(along(with_fixes(CITY, dict.fromkeys(wrong, FAR)))) == wrong


def test_a_lone_fix_between_just_two_is_set_aside():
    assert false_fixes(along([CITY[0], FAR, CITY[1]], every_s=30)) == [1]


def test_a_dash_there_and_back_at_the_speed_of_a_plane_is_set_aside():
    assert false_fixes(along(with_fixes(CITY, {5: (37.85, -122.42)}))) == [5]


def test_a_false_fix_amid_a_flight_is_set_aside():
    assert false_fixes(along(with_fixes(moving(*range(0, 180, 15)), {5: (10.7, 23)}))) == [5]


def test_a_stale_fix_after_landing_is_set_aside_and_not_the_landing():
    trace = moving(0, 0, 0, 0, 5000, 0, 5000, 5000, 5000)
    seconds = [0, 60, 120, 180, *range(30_000, 30_300, 60)]
    assert false_fixes(along(trace, seconds)) == [5]


@pytest.mark.parametrize(
    ("km", "every_s"),
    [
        ((0, 0, 0, 0, 40, 115, 190, 265, 300, 300), 300),
        ((0, 0, 0, 0, 0, 900), 3_600),
        ((0, 0, 0, 900, 0, 0, 0), 4 * 3_600),
        ((0, 0, 2, 7, 12, 17, 22, 24, 24), 60),
        ((0, 12, 24, 36, 48, 36, 24, 12, 0), 60),
        ((0, 0.25, 0.5, 0.75, 1.9, 2.15, 2.4), 1),
        ((0, 460, 920, 1380, 1840, 2300), 60),
        ((0, 0, 0, 0, 0, 300, 300, 300, 300, 300), 60),
    ],
    ids=[
        "take-off",
        "flight at the end",
        "day trip",
        "train",
        "plane turning",
        "jittery clock",
        "satellite",
        "no majority",
    ],
)
def test_real_journeys_stay(km, every_s):
    assert along(moving(*km), every_s).report.reasons == {}


def test_swapped_coordinates_are_named():
    with pytest.raises(InputError, match=r"-122.42 lie beyond 90.*swapped"):
        along([fix[::-1] for fix in CITY])
    swapped = along([fix[::-1] for fix in CITY], columns={"lat": "lon", "lon": "lat"})
    assert_same(swapped, along(CITY))


def test_projected_metres_are_named():
    with pytest.raises(InputError, match="projected metres"):
        read("id,t,x,y\na,1700000000,375051.3,7285726.1")


def test_of_two_fixes_at_one_instant_the_one_on_the_trace_stays():
    data = along([CITY[0], (30, -122.42), CITY[1], CITY[2]], [0, 60, 60, 120])
    assert rows(data.fixes, "lat", "lon") == CITY[:3]
    assert data.report.reasons == {"another position at the same instant": 1}


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.integers(0, 8), st.sampled_from([50, 50.001, 53])),
        min_size=1,
        max_size=25,
    )
)
@example([("a", 0, 50), ("a", 0, 50.001), ("a", 1, 50.001), ("a", 1, 50.001)])
def test_order_and_repeats_do_not_matter(records):
    def table(records):
        lines = (f"\n{user},{1_700_000_000 + 60 * at},{lat},10" for user, at, lat in records)
        return read("user,time,lat,lon" + "".join(lines), columns={"track": None})

    data = table(records)
    assert_same(data, table(sorted(set(records))))
    assert data.report.reasons.get("repeated row", 0) == len(records) - len(set(records))


def walks(people, fixes):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user": np.repeat([f"u{each:03}" for each in range(people)], fixes),
            "time": np.tile(1_700_000_000 + 60 * np.arange(fixes), people),
            "lat": 45 + rng.normal(0, 1e-4, people * fixes),
            "lon": 9.0,
        }
    )


def test_a_shuffled_table_of_several_blocks_comes_out_in_order():
    frame = walks(300, 1_000)
    data = mobviz.load(frame.sample(frac=1, random_state=0))
    assert np.array_equal(data.fixes["lat"], frame["lat"])
    assert list(data.fixes["user"]) == list(frame["user"])


def test_copies_whole_or_in_part_point_at_the_original():
    frame = walks(3, 100)
    first = frame[frame["user"] == "u000"]
    companion = first.assign(user="near", lat=first["lat"] + 1e-6)
    half = pd.concat([first[:50], companion[50:]]).assign(user="half")
    others = [
        first.assign(user="v"),
        first.assign(user="w"),
        first[20:60].assign(user="part"),
        first[:3].assign(user="brief"),
    ]
    data = mobviz.load(pd.concat([frame, *others, companion, half]))
    assert data.copies == {"v": "u000", "w": "u000", "part": "u000"}
    assert len(data.users) == 9


def test_many_clashing_fixes_are_pointed_out():
    data = along(CITY, [60 * (at // 4) for at in range(12)], columns={"track": None})
    assert "9 fixes clash" in data.report.notes[0]


def test_cleaned_fixes_of_two_interleaved_devices_load_again_unchanged():
    frame = walks(2, 2_000)
    frame["lat"] += np.random.default_rng(1).random(len(frame)) < 0.4
    data = mobviz.load(frame)
    assert len(data.report.set_aside) > 100
    assert_same(mobviz.load(data.fixes), data)
