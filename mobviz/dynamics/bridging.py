"""Close a series into an unbroken ring, as a Fourier transform needs.

Holding, interpolating or cutting out a gap leaves a mark on the spectrum that surrogates spread
over the whole series, and the test then calls the difference nonlinearity. So does the jump from
the last value back to the first. Here each gap gets a random draw from the linear Gaussian process
that fits the rest, which is just what the null hypothesis says was there. The drawn values shape
the surrogates' spectrum only: no neighbour is ever counted on one.
"""

import numpy as np
from scipy import sparse
from scipy.fft import next_fast_len
from scipy.sparse.linalg import spsolve

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.dynamics.series import observed, to_normal_scores
from mobviz.runtime.blas import single_threaded

BRIDGE = 64  # steps in which to get from one end of a long gap to the other

_HIGHEST_ORDER = 10
_WINDOWS_PER_COEFFICIENT = 20
_TINY_VARIANCE = 1e-8


def close_ring(series: Floats, rng: np.random.Generator) -> Floats:
    """The series with its gaps filled, and extra rows that lead from its end to its start."""
    ring = np.full((next_fast_len(len(series) + BRIDGE, real=True), series.shape[1]), np.nan)
    ring[: len(series)] = series
    seen = observed(ring)
    scores = np.nan_to_num(to_normal_scores(ring, rng))
    with single_threaded():
        drawn = _draw_missing(scores, seen, _whitening_filter(scores, seen), rng)
    for column in range(ring.shape[1]):
        scale = np.sort(scores[seen, column]), np.sort(ring[seen, column])
        ring[~seen, column] = np.interp(drawn[:, column], *scale)
    return ring


def _windows(ends: Ints, order: int, size: int) -> Ints:
    """Rows t, t - 1, ..., t - order around the ring, for each end t."""
    return (ends[:, None] - np.arange(order + 1)) % size


def _whitening_filter(scores: Floats, seen: Bools) -> Floats:
    """A vector autoregression, as the matrix that turns a flattened window into unit noise."""
    size, components = scores.shape
    rows = np.arange(size)
    run = rows - np.maximum.accumulate(np.where(seen, -1, rows))
    order = _HIGHEST_ORDER
    while order > 1 and (run > order).sum() < _WINDOWS_PER_COEFFICIENT * order * components:
        order -= 1
    ends = np.flatnonzero(run > order)
    if len(ends) < _WINDOWS_PER_COEFFICIENT:
        return np.eye(components)
    windows = scores[_windows(ends, order, size)].reshape(len(ends), -1)
    moments = windows.T @ windows / len(ends) + _TINY_VARIANCE * np.eye(windows.shape[1])
    past = np.linalg.solve(moments[components:, components:], moments[components:, :components])
    residual = np.hstack([np.eye(components), -past.T])
    return np.linalg.solve(np.linalg.cholesky(residual @ moments @ residual.T), residual)


def _draw_missing(
    scores: Floats, seen: Bools, whitening: Floats, rng: np.random.Generator
) -> Floats:
    """Least squares against freshly drawn noise is an exact draw given the observed values."""
    size, components = scores.shape
    windows = _windows(np.arange(size), whitening.shape[1] // components - 1, size)
    windows = windows[~seen[windows].all(axis=1)]
    entries = (windows[:, :, None] * components + np.arange(components)).reshape(len(windows), -1)
    equations = sparse.csr_array(
        (
            np.tile(whitening.ravel(), len(windows)),
            np.repeat(entries, components, axis=0).ravel(),
            np.arange(len(windows) * components + 1) * entries.shape[1],
        ),
        shape=(len(windows) * components, scores.size),
    )
    target = rng.standard_normal(equations.shape[0]) - equations @ scores.ravel()
    unknown = equations[:, np.repeat(~seen, components)]
    drawn = spsolve((unknown.T @ unknown).tocsc(), unknown.T @ target, permc_spec="NATURAL")
    return drawn.reshape(-1, components)
