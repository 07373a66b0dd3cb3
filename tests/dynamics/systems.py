"""Series whose nature is known."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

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


def lorenz(size, step=0.02):
    def flow(_, state):
        x, y, z = state
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    times = 10 + step * np.arange(size)
    return solve_ivp(flow, (0, times[-1]), (1, 1, 1), t_eval=times, rtol=1e-6).y[:1].T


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


def trace_with_gaps(series, rng):
    """Jittered times, 15% of fixes lost at random, and six outages."""
    size = len(series)
    kept = rng.random(size) > 0.15
    for start in rng.integers(size, size=6):
        kept[start : start + rng.integers(5, size // 15)] = False
    return trace_of(series, 300 * (np.arange(size) + rng.uniform(-0.05, 0.05, size))).take(kept)
