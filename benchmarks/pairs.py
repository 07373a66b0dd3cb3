"""Raw MI and proximity against loops over scikit-learn and scipy, and the full ranking."""

from datetime import timedelta
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd

import mobviz
from benchmarks.inputs import Inputs, afresh, described
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.geodesy import LocalPlane
from mobviz.core.tables import Floats, Ints
from mobviz.core.trace import Trace
from mobviz.pairs.discretization import discretize
from mobviz.pairs.mutual_information import Comparison
from mobviz.pairs.sequences import SymbolSequences

PEERS_STRIDE = 5


def run(inputs: Inputs) -> None:
    start_table()
    symbols = discretize(inputs.taxis, step=timedelta(minutes=5))
    (sequences,) = symbols.by_step.values()
    first, second = symbols.comparable[np.array(np.triu_indices(len(symbols.comparable), 1))]
    some = first[::PEERS_STRIDE], second[::PEERS_STRIDE]
    loop = partial(scikit_learns, sequences, *some)
    compare(
        f"Raw MI of {len(first):,} pairs",
        described(inputs.taxis, "taxis"),
        partial(raw_mi, sequences, first, second),
        Peer("sklearn.metrics", loop, "in a loop", "scikit-learn", share=len(some[0]) / len(first)),
    )
    for data, who in (
        (inputs.students, "students"),
        (mobviz.load(inputs.folder / "gowalla.zip"), "Gowalla users"),
        (inputs.taxis, "taxis"),
        (inputs.fleet, "taxis"),
    ):
        compare("`rank_pairs`", described(data, who), partial(_afresh, mobviz.rank_pairs, data))
    campus, size = inputs.campus, described(inputs.campus, "WiFi users")
    glance = partial(_afresh, mobviz.rank_pairs, campus, best_observed=200)
    compare("`rank_pairs` of the 200 best observed", size, glance)
    discretize(campus)
    compare("Then one against all", size, partial(mobviz.rank_pairs, campus, user=campus.users[0]))
    for data, who, step in (
        (mobviz.load(inputs.folder / "cattle.zip"), "cattle", timedelta(minutes=10)),
        (inputs.taxis, "taxis", timedelta(minutes=1)),
    ):
        trees = Peer(
            "scipy.spatial", partial(scipys, data, step), "a k-d tree per instant", "scipy"
        )
        find = partial(_afresh, mobviz.find_proximity, data)
        compare("`find_proximity` at 100 m", described(data, who), find, trees)
        compare("`association`", described(data, who), partial(_afresh, mobviz.association, data))
    sparse = few_fixes_each(50_000)
    compare("`load`", "50,000 individuals of five fixes", partial(mobviz.load, sparse))
    for find in (mobviz.rank_pairs, mobviz.find_moving_together):
        compare(f"`{find.__name__}`", "The same", partial(_afresh, find, mobviz.load(sparse)))


def few_fixes_each(people: int) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), 5 * people
    seconds = rng.integers(30 * 86_400, size=(people, 1)) + rng.integers(
        60, 1_200, (people, 5)
    ).cumsum(1)
    home = rng.normal([45.46, 9.19], 0.05, (people, 2)).repeat(5, axis=0)
    lat, lon = (home + rng.normal(0, 0.003, (rows, 2))).T
    time = pd.Timestamp("2024-04-01", tz="UTC") + pd.to_timedelta(seconds.ravel(), "s")
    user = np.arange(people).repeat(5).astype(str)
    return pd.DataFrame({"user": user, "time": time, "lat": lat, "lon": lon})


def raw_mi(sequences: SymbolSequences, first: Ints, second: Ints) -> Floats:
    tasks = (second == each for each in np.unique(second))
    return np.concatenate([Comparison(sequences, first[rows], second[rows]).mi for rows in tasks])


def scikit_learns(
    sequences: SymbolSequences, first: Ints, second: Ints, metrics: ModuleType
) -> Work:
    located = [sequences.located(each) for each in range(len(sequences.cells_m))]
    ticks = np.unique(np.concatenate([own for own, _ in located]))
    cells = np.zeros((len(located), len(ticks)), np.int64)
    for row, (own, labels) in zip(cells, located, strict=True):
        row[np.searchsorted(ticks, own)] = pd.factorize(labels)[0] + 1

    def score(a: int, b: int) -> float:
        both = (cells[a] > 0) & (cells[b] > 0)
        return metrics.mutual_info_score(cells[a, both], cells[b, both])

    ours = raw_mi(sequences, first[:1], second[:1])[0]
    assert np.isclose(ours, score(first[0], second[0])), "the two do not measure the same"
    return lambda: list(map(score, first, second))


def scipys(data: mobviz.Dataset, step: timedelta, spatial: ModuleType) -> Work:
    """It interpolates in a local plane and stops at the close pairs, without joining spells."""
    step_s, plane = step.total_seconds(), LocalPlane.around(data.fixes["lat"], data.fixes["lon"])

    def place(trace: Trace, instants: Floats) -> Floats:
        metres = plane.to_metres(trace.lat, trace.lon).T
        after = np.searchsorted(trace.seconds, instants).clip(1, len(trace) - 1)
        is_gap = trace.seconds[after] - trace.seconds[after - 1] > 2.5 * step_s
        placed = [np.interp(instants, trace.seconds, each, np.nan, np.nan) for each in metres]
        return np.where(is_gap, np.nan, placed).T

    def search() -> list[Ints]:
        first, last = (at.timestamp() for at in data.fixes["time"].agg(["min", "max"]))
        instants = np.arange(first // step_s, last // step_s + 1) * step_s
        metres = np.stack([place(data.trace(user), instants) for user in data.users], axis=1)
        trees = (spatial.cKDTree(each[np.isfinite(each[:, 0])]) for each in metres)
        return [tree.query_pairs(100, output_type="ndarray") for tree in trees]

    return search


def _afresh(find: Work, data: mobviz.Dataset, **options: int) -> object:
    return find(afresh(data), **options)
