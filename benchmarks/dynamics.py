"""False neighbours against scipy's k-d tree, IAAFT against NeuroKit2, and the page's steps."""

import argparse
from functools import partial
from pathlib import Path

import neurokit2
import numpy as np
from scipy.spatial import cKDTree

import mobviz
from benchmarks.timing import best_time, report
from mobviz.dynamics.series import to_normal_scores
from mobviz.dynamics.study import study_trace
from mobviz.dynamics.surrogates import BATCH, iaaft
from mobviz.mobility.trace import Trace
from mobviz.parallel import core_count, thread_map

POINTS, MAX_DIM, RATIO = 25_000, 20, 2.0


def positions(trace: Trace) -> np.ndarray:
    return np.column_stack([trace.lat, trace.lon])[:POINTS]


def tree_queries(series: np.ndarray, delay: int) -> None:
    """The search alone: one tree and one query per dimension, with the same distance cap."""
    scaled = (series - series.min(axis=0)) / np.ptp(series, axis=0)
    reach = scaled.std(axis=0).min() / RATIO
    for m in range(1, MAX_DIM + 1):
        count = len(scaled) - m * delay
        vectors = np.hstack([scaled[k * delay :][:count] for k in range(m)])
        cKDTree(vectors).query(vectors, k=4, p=np.inf, distance_upper_bound=reach, workers=-1)


def time_neighbors(trace: Trace) -> None:
    series = positions(trace)
    for delay in (1, 64):
        ours_s = best_time(partial(mobviz.false_neighbors, series, delay=delay, max_dim=MAX_DIM))
        tree_s = best_time(partial(tree_queries, series, delay), repeats=1, warm=False)
        report(f"FNN, {trace.user}, delay {delay}", ours_s, "cKDTree", tree_s)


def spectrum_error(values: np.ndarray, surrogates: np.ndarray) -> float:
    """The relative root-mean-square error of the Fourier amplitudes, averaged over surrogates."""
    wanted, made = np.abs(np.fft.rfft(values))[1:], np.abs(np.fft.rfft(surrogates))[:, 1:]
    return float(np.linalg.norm(made - wanted, axis=1).mean() / np.linalg.norm(wanted))


def time_surrogates(name: str, both: np.ndarray) -> None:
    values = both[:, 0]
    batches = 2 * core_count()

    def ours(series: np.ndarray) -> np.ndarray:
        made = thread_map(lambda k: iaaft(series, BATCH, np.random.default_rng(k)), range(batches))
        return np.concatenate(made)[..., 0]

    theirs = []

    def neurokit() -> None:
        theirs.extend(neurokit2.signal_surrogate(values, "IAAFT", random_state=k) for k in range(4))

    peer_s = best_time(neurokit, repeats=1, warm=False) / len(theirs)
    print(f"{name}: NeuroKit2's spectrum error {spectrum_error(values, np.array(theirs)):.2g}")
    for series in (values[:, None], both):
        ours_s = best_time(partial(ours, series)) / (batches * BATCH * series.shape[1])
        error = spectrum_error(values, ours(series))
        task = f"IAAFT of {series.shape} per component, spectrum error {error:.2g}"
        report(task, ours_s, "NeuroKit2", peer_s)


def time_page(trace: Trace) -> None:
    for all_fixes in (False, True):
        study = partial(study_trace, trace, all_fixes=all_fixes)
        name = f"{trace.user}, {'all fixes' if all_fixes else 'default'}"
        report(f"Delay and FNN curve, {name}", best_time(study))
        report(f"Surrogate test, {name}", best_time(study().test, repeats=1, warm=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of public datasets")
    folder = parser.parse_args().folder
    taxis = mobviz.load(folder / "cabspotting.zip")
    first_s = best_time(partial(study_trace, taxis.trace("abgibo")), repeats=1, warm=False)
    report("First call, which compiles if NUMBA_CACHE_DIR is an empty folder", first_s)
    for user in ("abgibo", taxis.users[-1]):
        time_neighbors(taxis.trace(user))
        time_surrogates(user, positions(taxis.trace(user)))
        time_page(taxis.trace(user))
    scores = to_normal_scores(positions(taxis.trace("abgibo")), np.random.default_rng(0))
    time_surrogates("abgibo, normal scores", scores)
    time_surrogates("Cilla", positions(mobviz.load(folder / "buffalo.csv.gz").trace("Cilla")))


if __name__ == "__main__":
    main()
