"""False neighbours against scipy's k-d tree, IAAFT against NeuroKit2, and a whole study."""

from functools import partial
from types import ModuleType

import numpy as np

import mobviz
from benchmarks.inputs import Inputs
from benchmarks.timing import Peer, Work, compare, start_table
from mobviz.core.trace import Trace
from mobviz.dynamics.iaaft import BATCH, iaaft
from mobviz.dynamics.series import to_normal_scores
from mobviz.runtime.parallel import thread_map

POINTS, MAX_DIM, RATIO = 25_000, 20, 2.0
TAXI, BUFFALO = "abgibo", "Cilla"
SURROGATES, PEERS_SURROGATES = 16, 2


def run(inputs: Inputs) -> None:
    start_table()
    for data, user, who, delays in (
        (inputs.buffalo, BUFFALO, "buffalo", [1]),
        (inputs.taxis, TAXI, "taxi", [1, 64]),
    ):
        series = positions(data.trace(user))
        size = f"A {who}, {len(series):,} fixes"
        for delay in delays:
            ours = partial(mobviz.false_neighbors, series, delay=delay, max_dim=MAX_DIM)
            trees = Peer("scipy.spatial", partial(tree_queries, series, delay), "`cKDTree`")
            compare(f"False neighbours, delay {delay}", size, ours, trees)
        neurokit = Peer(
            "neurokit2", partial(neurokits, series[:, 0]), share=PEERS_SURROGATES / SURROGATES
        )
        compare(
            f"{SURROGATES} surrogates of latitude",
            size,
            partial(surrogates, series[:, :1]),
            neurokit,
        )
        scores = to_normal_scores(series, np.random.default_rng(0))
        compare(f"{SURROGATES} joint surrogates of ranks", size, partial(surrogates, scores))
        for all_fixes in (False, True):
            study = partial(mobviz.study_dynamics, data, user, all_fixes=all_fixes)
            mode = ", all fixes in order" * all_fixes
            compare(f"`study_dynamics`{mode}", size, study)
            compare(f"Its surrogate test{mode}", size, study().test)


def positions(trace: Trace) -> np.ndarray:
    return np.column_stack([trace.lat, trace.lon])[:POINTS]


def tree_queries(series: np.ndarray, delay: int, spatial: ModuleType) -> Work:
    """The search alone: one tree and one query per dimension, with the same distance cap."""
    scaled = (series - series.min(axis=0)) / np.ptp(series, axis=0)
    limits = {"p": np.inf, "distance_upper_bound": scaled.std(axis=0).min() / RATIO}

    def search() -> None:
        for m in range(1, MAX_DIM + 1):
            vectors = np.hstack([scaled[k * delay :][: len(scaled) - m * delay] for k in range(m)])
            spatial.cKDTree(vectors).query(vectors, k=4, workers=-1, **limits)

    return search


def surrogates(series: np.ndarray) -> np.ndarray:
    seeds = range(SURROGATES // BATCH)
    return np.concatenate(
        thread_map(lambda k: iaaft(series, BATCH, np.random.default_rng(k)), seeds)
    )


def neurokits(values: np.ndarray, neurokit2: ModuleType, count: int = PEERS_SURROGATES) -> Work:
    seeds = range(count)
    return lambda: [neurokit2.signal_surrogate(values, "IAAFT", random_state=k) for k in seeds]
