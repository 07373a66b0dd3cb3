"""Series whose nature is known."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

from mobviz import Dataset, study_dynamics, surrogate_test
from mobviz.core.tables import as_ids
from mobviz.core.trace import Trace

AUTOREGRESSIONS = {
    "AR(1) 0.5": [1, -0.5],
    "AR(1) 0.8": [1, -0.8],
    "AR(1) 0.95": [1, -0.95],
    "oscillating AR(2)": [1, -1.8, 0.85],
}
SQUASHES = (np.tanh, np.exp, lambda x: x**3)


def henon(size):
    x = [0.1, 0.1]
    for _ in range(size + 100):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[-size:])[:, None]


def lorenz(size, step=0.02, columns=(0,)):
    def flow(_, state):
        x, y, z = state
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    times = 10 + step * np.arange(size)
    return solve_ivp(flow, (0, times[-1]), (1, 1, 1), t_eval=times, rtol=1e-6).y[list(columns)].T


def noisy(series, share, rng):
    return series + share * series.std(axis=0) * rng.normal(size=series.shape)


def linear(size, rng, coefficients=None):
    """Two correlated Gaussian components of unit variance, by default of a random kind."""
    if coefficients is None:
        coefficients = list(AUTOREGRESSIONS.values())[rng.integers(len(AUTOREGRESSIONS))]
    shocks = rng.normal(size=(size + 2_000, 2)) @ [[1, 0.5], [0, 0.8]]
    series = lfilter([1], coefficients, shocks, axis=0)[-size:]
    return series / series.std(axis=0)


def squashed(series, rng):
    return SQUASHES[rng.integers(len(SQUASHES))](series)


def trace_of(series, seconds=None, lon=10.0):
    """The components as kilometres north and east, by default five minutes apart."""
    seconds = 300.0 * np.arange(len(series)) if seconds is None else seconds
    east = (lon + series[:, -1] / 111.2 + 180) % 360 - 180
    return Trace("a", "UTC", 1.7e9 + seconds, series[:, 0] / 111.2, east)


def dataset_of(trace):
    fixes = pd.DataFrame({"user": "a", "time": trace.times, "lat": trace.lat, "lon": trace.lon})
    return Dataset(fixes=fixes.assign(user=as_ids(fixes["user"])))


def trace_with_gaps(series, rng):
    """Jittered times, 15% of fixes lost at random, and six outages."""
    seconds = 300 * (np.arange(len(series)) + rng.uniform(-0.05, 0.05, len(series)))
    return trace_of(series, seconds).take(~np.isnan(with_gaps(series, rng)[:, 0]))


def random_walk(size, rng, persistence=0.0):
    """Each step keeps this share of the one before."""
    return np.cumsum(linear(size, rng, [1, -persistence]), axis=0)


def pearson_walk(size, rng, turning=None):
    """Steps of exponential length in any direction, or that turn by so many radians."""
    heading = rng.uniform(0, 2 * np.pi, size)
    if turning:
        heading = np.cumsum(rng.normal(0, turning, size))
    steps = rng.exponential(size=(size, 1)) * np.column_stack([np.cos(heading), np.sin(heading)])
    return np.cumsum(steps, axis=0)


def with_gaps(series, rng):
    """15% of the rows lost at random, and six outages."""
    size = len(series)
    lost = rng.random(size) < 0.15
    for start in rng.integers(size, size=6):
        lost[start : start + rng.integers(5, size // 15)] = True
    return np.where(lost[:, None], np.nan, series)


def ornstein_uhlenbeck(size, rng):
    """A track that is drawn home within 10 to 200 steps, with a little error in each fix."""
    return noisy(linear(size, rng, [1, -np.exp(-1 / rng.uniform(10, 200))]), 0.02, rng)


def _part_of(system):
    return lambda size, rng: noisy(system(size + rng.integers(size))[-size:], 0.05, rng)


KINDS = {
    "linear": linear,
    "squashed": lambda size, rng: squashed(linear(size, rng), rng),
    "slow": lambda size, rng: linear(size, rng, [1, -0.995]),
    "smooth": lambda size, rng: linear(size, rng, [1, -1.9, 0.9025]),
    "Ornstein-Uhlenbeck": ornstein_uhlenbeck,
    "random walk": random_walk,
    "correlated steps": lambda size, rng: random_walk(size, rng, rng.uniform(0.3, 0.95)),
    "walk with GPS error": lambda size, rng: random_walk(size, rng) + rng.normal(0, 2, (size, 2)),
    "exponential steps": pearson_walk,
    "turning walk": lambda size, rng: pearson_walk(size, rng, turning=0.6),
    "Henon": _part_of(henon),
    "Lorenz": _part_of(lorenz),
    "Lorenz x and z": _part_of(lambda size: lorenz(size, columns=(0, 2))),
}


def is_rejected(kind, seed, size, *, gaps=False, test=None, **embedding):
    """One series of a kind. With gaps it becomes a GPS trace, and takes the page's path."""
    rng, test = np.random.default_rng([seed, 7]), {"rng": seed} | (test or {})
    series = KINDS[kind](size, rng)
    if gaps:
        components = ("north", "east")[: series.shape[1]]
        trace = trace_with_gaps(series / np.ptp(series), rng)
        return (
            study_dynamics(dataset_of(trace), "a", components=components, **embedding)
            .test(**test)
            .rejected
        )
    return surrogate_test(series, **embedding, **test).rejected
