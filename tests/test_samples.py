import pandas as pd
import pytest

import mobviz
from mobviz import synthetic
from mobviz.core.geodesy import distance_m
from mobviz.readers.samples import SAMPLES
from mobviz.runtime.locations import APP_ROOT


def test_samples_fit_in_six_megabytes():
    assert sum(path.stat().st_size for path in (APP_ROOT / "sample_data").rglob("*")) < 6e6


@pytest.mark.parametrize("key", SAMPLES)
def test_each_sample_opens_and_says_whether_it_is_synthetic(key):
    data = mobviz.load_sample(key)
    assert len(data.users) >= 12
    assert len(data.visits) > 100
    assert data.synthetic == (key != "harbor")
    assert len(data.report.set_aside) < 0.001 * data.report.rows_read


@pytest.mark.parametrize(
    "make", [synthetic.town, synthetic.campus, synthetic.city_calls, synthetic.herd]
)
def test_a_seed_fixes_the_world(make):
    one, same, other = (make(people=10, weeks=1, rng=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one.data.visits, same.data.visits)
    assert not one.visits.equals(other.visits)
    assert len(one.data.users) == 10


def test_the_follower_is_where_the_leader_was_half_an_hour_before():
    world = synthetic.town(people=8, weeks=1)
    tie = world.ties.set_index("kind").loc["follower"]
    fixes = world.data.fixes
    leader, follower = (fixes[fixes["user"] == user] for user in (tie["user_a"], tie["user_b"]))
    follower = follower[
        follower["time"].dt.hour.between(10, 15) & (follower["time"].dt.day_of_week < 5)
    ]

    def share_close(lag):
        earlier = leader.assign(time=leader["time"] + pd.Timedelta(lag))
        both = pd.merge_asof(follower, earlier, on="time", direction="nearest")
        return (distance_m(both["lat_x"], both["lon_x"], both["lat_y"], both["lon_y"]) < 200).mean()

    assert share_close("30min") > 0.85 > share_close("0min")


def test_only_campus_sessions_suffer_ping_pong():
    world = synthetic.campus(people=20, weeks=2)
    short = [
        (each["end"] - each["start"] < "2min").sum() for each in (world.visits, world.data.visits)
    ]
    assert short[0] == 0
    assert short[1] > 0.1 * len(world.visits)
