import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import mobviz
from mobviz import synthetic
from mobviz.core.geodesy import METRES_PER_DEGREE
from mobviz.core.tables import as_ids
from tests.tables import at

DAY = 1_440


def marchers(seed, *, days=14, people=6, memory=180, spread_m=20, every=10, lead_m=0):
    """Each day they bolt and then slow down, which interpolation distorts the most.

    Collars differ in phase. Each animal keeps its place along the way for `memory` minutes.
    """
    rng, minute = np.random.default_rng(seed), np.arange(days * DAY)
    since = minute % DAY - 420
    route = np.where(since >= 0, 60 * np.exp(-since.clip(0) / 60), 0).cumsum()
    kept = np.exp(-1 / memory)
    first, kicks = rng.normal(size=(people, 1)), rng.normal(size=(people, len(minute)))
    place = lfilter([np.sqrt(1 - kept**2)], [1, -kept], kicks, zi=kept * first)[0]
    north = route + spread_m * place + lead_m * (np.arange(people) == 0)[:, None]
    tables = []
    for user, path in enumerate(north):
        when = minute[rng.integers(every) :: every]
        lat = (path[when] + rng.normal(0, 3, len(when))) / METRES_PER_DEGREE
        tables.append(pd.DataFrame({"user": f"m{user}", "time": at(when), "lat": lat, "lon": 0.0}))
    return dataset(pd.concat(tables))


def dataset(fixes):
    fixes = fixes.assign(
        user=as_ids(fixes["user"].astype(str)), time=fixes["time"].dt.as_unit("us")
    )
    return mobviz.Dataset(fixes=fixes.sort_values(["user", "time"], ignore_index=True))


def named(data):
    leaders = mobviz.find_leaders(data)
    assert leaders["q_value"].count()
    return list(leaders["user"][(leaders["q_value"] < 0.05) & (leaders["ahead_m"] > 0)])


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"memory": 720}, {"spread_m": 1}, {"every": 30}], ids=str)
def test_clocks_and_kept_places_make_no_leader(options):
    assert sum(bool(named(marchers(seed, **options))) for seed in range(30)) <= 3


@pytest.mark.slow
def test_a_leader_is_found():
    found = [named(synthetic.herd(people=6, rng=seed).data) for seed in range(8)]
    assert sum(each[:1] == ["H3"] for each in found) >= 7


@pytest.mark.parametrize("seed", range(3))
def test_the_events_are_the_planted_ones(seed):
    world = synthetic.herd(weeks=2, rng=seed)
    events = mobviz.fission_fusion(world.data).events
    parties = world.visits.groupby("place").agg({"user": set, "start": "min", "end": "min"})
    assert list(events["kind"]) == ["split", "merge"] * len(parties)
    late = (events["time"] - parties[["start", "end"]].stack().array).abs()
    assert (late <= events["unseen"] + pd.Timedelta(hours=1)).all()
    assert all(map(set.issuperset, parties["user"].repeat(2), events["party"]))


def facts(data, users):
    found = mobviz.fission_fusion(data)
    tables = mobviz.find_groups(data), found.groups, mobviz.find_leaders(data)
    own = [table[table["user"].isin(users)].astype({"user": str}) for table in tables]
    own = [table.drop(columns=["group", "q_value"], errors="ignore") for table in own]
    return [found.events, *(table.reset_index(drop=True) for table in own)]


def test_bystanders_on_other_clocks_change_nothing():
    herd = dataset(synthetic.herd(people=5, weeks=1).data.fixes)
    fixes = herd.fixes.assign(time=herd.fixes["time"].dt.tz_convert("UTC"))
    one = fixes[fixes["user"] == "H1"]
    sparse = one[::12].assign(user="A", lat=one["lat"] + 1)
    dense = one.assign(
        user="Z",
        lat=one["lat"] - 1,
        time=one["time"].min() + pd.to_timedelta(np.arange(len(one)), "min"),
    )
    crowd = dataset(pd.concat([fixes, sparse, dense]))
    for alone, among in zip(facts(herd, herd.users), facts(crowd, herd.users), strict=True):
        pd.testing.assert_frame_equal(alone, among)


def test_a_filter_changes_no_fact():
    herd, chosen = synthetic.herd(people=6, weeks=2).data, ["H1", "H3", "H6"]
    whole, part = facts(herd, chosen), facts(herd.select(chosen), chosen)
    for table, narrowed in zip(whole[1:], part[1:], strict=True):
        pd.testing.assert_frame_equal(table, narrowed)
    assert len(part[0].merge(whole[0])) == len(part[0]) > 0
    split = whole[0].iloc[0]
    around = herd.select(start=split["time"], end=split["time"] + pd.Timedelta(minutes=1))
    pd.testing.assert_frame_equal(mobviz.fission_fusion(around).events, whole[0].head(1))
