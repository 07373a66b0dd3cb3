from datetime import timedelta
from itertools import combinations, groupby

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import connected_components

import mobviz
from mobviz.core.geodesy import METRES_PER_DEGREE, distance_m
from mobviz.encounters.groups import membership
from mobviz.encounters.groups.fusions import fusions_by_step
from mobviz.encounters.groups.leaders import _travel
from mobviz.encounters.instants import positions_at
from tests.tables import at, fixes, minutes

STEP = timedelta(minutes=10)


def lines(**norths):
    """Metres north, every ten minutes. None is a lost fix."""
    rows = [(user, 10 * k, m) for user, path in norths.items() for k, m in enumerate(path)]
    return mobviz.Dataset(fixes=fixes([row for row in rows if row[2] is not None]))


def wanderers(seed, people=7, count=300):
    """They cross each other's paths, each on its own clock, and have gaps of all lengths."""
    rng, rows = np.random.default_rng(seed), []
    for user in "abcdefghij"[:people]:
        north = 300 * np.sin(rng.normal(0, 0.2, count).cumsum()) + 90 * np.arange(count)
        kept, phase = np.ones(count, bool), rng.uniform(0, 10)
        for first in rng.integers(count, size=5):
            kept[first : first + rng.integers(1, 15)] = False
        rows += [(user, 10 * k + phase, north[k]) for k in np.flatnonzero(kept)]
    table = fixes(rows)
    return mobviz.Dataset(fixes=table.assign(lon=20 + rng.normal(0, 2e-4, len(table))))


def by_tick(data):
    """For each individual's code, tick -> (lat, lon)."""
    found, places = positions_at(data.fixes, STEP), {}
    for user, tick, *place in zip(found.user, found.tick, found.lat, found.lon, strict=True):
        places.setdefault(int(user), {})[int(tick)] = place
    return places


def events_of(data, **options):
    events = mobviz.fission_fusion(data, **options).events
    sides = (events[side].map("".join) for side in ("party", "rest"))
    return list(zip(minutes(events["time"]), events["kind"], *sides, strict=True))


def test_a_chain_makes_one_group_of_two_who_are_not_close():
    groups = mobviz.find_groups(lines(a=[0] * 4, b=[80, 80, 900, 900], c=[160] * 4))
    edges = minutes(groups["start"]), minutes(groups["end"])
    assert list(zip(groups["group"], groups["user"], *edges, groups["size"], strict=True)) == [
        *[(1, user, 0, 15, 3) for user in "abc"],
        *[(2 + n, user, 15, 30, 1) for n, user in enumerate("abc")],
    ]


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_the_connected_components_at_each_instant(seed):
    data = wanderers(seed)
    groups, places = mobviz.find_groups(data), by_tick(data)
    matrix = mobviz.group_by_individual(data)
    for tick in sorted({tick for own in places.values() for tick in own})[:-1:3]:
        here = [user for user, own in places.items() if tick in own and tick + 1 in own]
        lat, lon = np.array([places[user][tick] for user in here]).reshape(-1, 2).T
        _, label = connected_components(distance_m(lat[:, None], lon[:, None], lat, lon) <= 100)
        expected = {frozenset(np.array(data.users)[here][label == each]) for each in label}
        now = pd.Timestamp(600 * tick, unit="s", tz="UTC")
        rows = groups[(groups["start"] <= now) & (now < groups["end"])]
        assert {frozenset(each["user"]) for _, each in rows.groupby("group")} == expected
        cells = matrix[matrix.index.get_level_values("time") == now].to_numpy(bool)
        assert {frozenset(matrix.columns[row]) for row in cells} == expected


def test_a_group_ends_only_when_its_members_change():
    groups = mobviz.find_groups(wanderers(0)).astype({"user": str})
    each = groups.groupby("group").agg({"user": "".join, "start": "first", "end": "first"})
    assert each["start"].is_monotonic_increasing
    assert each.merge(each, left_on=["user", "end"], right_on=["user", "start"]).empty


def slow_fusions(places, close_m, split_m, steps):
    for a, b in combinations(places, 2):
        ticks = sorted(places[a].keys() & places[b].keys())
        apart = {tick: distance_m(*places[a][tick], *places[b][tick]) for tick in ticks}
        stretches = [[]]
        for is_far, run in groupby(ticks, lambda tick, apart=apart: apart[tick] > split_m):
            run = list(run)
            if not is_far:
                stretches[-1] += run
            elif len(run) >= steps:
                stretches.append([])
        for near in stretches:
            if sum(apart[tick] <= close_m for tick in near) >= steps:
                gaps = np.cumsum(np.diff(ticks, prepend=ticks[0]) > steps)
                for _, piece in groupby(near, dict(zip(ticks, gaps, strict=True)).get):
                    piece = list(piece)
                    yield a, b, piece[0], piece[-1]


@pytest.mark.parametrize(("seed", "steps"), [(0, 1), (1, 3), (2, 6)])
def test_fusions_match_a_slow_search(seed, steps):
    data = wanderers(seed)
    (found,) = fusions_by_step(data, 100, 200, steps * STEP)
    user, tick = found.positions.user, found.positions.tick
    ours = zip(
        user[found.first_a], user[found.first_b], tick[found.first_a], found.last, strict=True
    )
    expected = sorted(slow_fusions(by_tick(data), 100, 200, steps))
    assert sorted(ours) == expected
    assert len(expected) > 30


def test_leads_match_a_slow_projection():
    data, leads = wanderers(3, people=4), {}
    places, scale = by_tick(data), METRES_PER_DEGREE * np.array([1, np.cos(np.radians(10.1))])
    for a, b, first, last in slow_fusions(places, 100, 300, 6):
        for tick in range(first, last + 1):
            if all(tick + k in places[user] for user in (a, b) for k in (-1, 0, 1)):
                one, other = (scale * [places[u][tick + k] for k in (-1, 0, 1)] for u in (a, b))
                moves = np.array([one[2] - one[0], other[2] - other[0]])
                heading, gap = moves.sum(0) / np.linalg.norm(moves.sum(0)), one[1] - other[1]
                if (moves @ heading).min() >= 120 and np.linalg.norm(gap) <= 300:
                    leads.setdefault((a, tick), []).append(gap @ heading)
                    leads.setdefault((b, tick), []).append(-gap @ heading)
    travel = _travel(*fusions_by_step(data, 100, None, None), 0.1, data)
    assert len(leads) > 100
    expected = [np.mean(leads[key]) for key in sorted(leads)]
    np.testing.assert_allclose(travel["ahead_m"], expected, atol=0.1)


def test_a_separation_is_one_split_and_one_merge():
    data = lines(a=[0] * 40, b=[20] * 40, c=[50] * 10 + [900] * 12 + [50] * 18)
    assert events_of(data) == [(95, "split", "c", "ab"), (215, "merge", "c", "ab")]
    found = mobviz.fission_fusion(data)
    assert list(found.events["apart"]) == [12 * STEP] * 2
    assert list(found.individuals["alone"]) == [0, 0, 12 / 39]
    assert events_of(data, min_duration=13 * STEP) == events_of(data, split_m=1_000) == []


@pytest.mark.parametrize(
    "other",
    [
        [90, 110, 250, 80] * 10,
        [50] * 20 + [5_000] + [50] * 19,
        [50] * 15 + [None] * 10 + [50] * 15,
        [50] * 15,
        [None] * 15 + [50] * 25,
        [900] * 20 + [50] * 2 + [900] * 18,
    ],
    ids=["jitter", "wild fix", "gap", "dead collar", "late collar", "passer-by"],
)
def test_what_is_no_event(other):
    assert events_of(lines(a=[0] * 40, b=other)) == []


def test_the_death_of_the_collar_that_links_two_is_no_split():
    data = lines(**{user: [90 * n] * (15 if user == "c" else 40) for n, user in enumerate("abcde")})
    assert events_of(data) == []


def test_a_split_in_a_gap_is_dated_before_it_and_says_so():
    data = lines(a=[0] * 40, b=[50] * 10 + [None] * 12 + [900] * 18)
    assert events_of(data) == [(90, "split", "b", "a")]
    assert mobviz.fission_fusion(data).events["unseen"][0] == 13 * STEP


def test_a_split_just_after_a_gap_is_listed():
    data = lines(a=[0] * 40, b=[50] * 10 + [None] * 12 + [200] * 2 + [900] * 16)
    assert events_of(data) == [(235, "split", "b", "a")]


def test_someone_unobserved_neither_makes_nor_hides_a_split():
    lost = [10] * 10 + [None] * 30 + [10] * 10
    back = lines(a=[0] * 50, b=lost, c=[50] * 15 + [900] * 10 + [50] * 25)
    assert events_of(back) == [(145, "split", "c", "a"), (245, "merge", "c", "a")]
    gone = lines(a=[0] * 50, b=lost, c=[50] * 15 + [900] * 35)
    assert events_of(gone) == [(145, "split", "c", "a")]


def test_a_split_while_all_collars_sleep_is_found():
    stay, go = ([0] * 10 + [None] * 20 + [north] * 10 for north in (0, 900))
    assert events_of(lines(a=stay, b=stay, c=stay, d=go, e=go)) == [(90, "split", "de", "abc")]


def test_nobody_together_gives_empty_tables():
    data = lines(a=[0] * 9, b=[900] * 9)
    assert list(mobviz.find_groups(data)["size"]) == [1, 1]
    assert events_of(data) == events_of(data.select("a"), users="a") == []
    assert mobviz.find_leaders(data).empty
    assert mobviz.group_by_individual(lines(a=[0], b=[0])).empty


def test_users_picks_their_groups_whole():
    data = lines(a=[0] * 9, b=[50] * 9, c=[900] * 9)
    assert list(mobviz.find_groups(data, users="a")["user"]) == ["a", "b"]
    assert list(mobviz.find_groups(data.select("a", end=at(40)))["size"]) == [2]


def test_bad_input_is_refused(monkeypatch):
    data = wanderers(0)
    for options in ({"split_m": 50}, {"distance_m": -1}, {"min_duration": 5}, {"users": "nobody"}):
        with pytest.raises(mobviz.InputError):
            mobviz.fission_fusion(data, **options)
    with pytest.raises(mobviz.InputError, match="step"):
        mobviz.group_by_individual(data, step=timedelta(0))
    monkeypatch.setattr(membership, "MAX_CELLS", 100)
    with pytest.raises(mobviz.InputError, match="cells"):
        mobviz.group_by_individual(data)
    monkeypatch.setattr(membership, "MAX_MEMBERSHIPS", 100)
    with pytest.raises(mobviz.InputError, match="rows"):
        mobviz.find_groups(data)
