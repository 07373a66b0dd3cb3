"""The linear model of a series with gaps, and what is drawn from it: surrogates and gap values."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.fft import next_fast_len
from scipy.sparse.linalg import spsolve

from mobviz.core.tables import Bools, Floats, Ints
from mobviz.dynamics.series import observed, to_normal_scores
from mobviz.runtime.kernels import kernel
from mobviz.runtime.parallel import single_threaded

LONG_GAP = 64  # steps; the test cuts longer gaps down to this

_HIGHEST_ORDER = 10
_WINDOWS_PER_COEFFICIENT = 20
_TINY_VARIANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Autoregression:
    """Row t is rows t - 1, ..., t - order times `weights`, plus a shock."""

    weights: Floats  # (order * components, components)
    shocks: Floats  # (windows, components): the residuals, whose mean is the intercept

    @classmethod
    def fit(cls, series: Floats) -> "Autoregression":
        """By least squares on the unbroken windows, with the order chosen by BIC."""
        components = series.shape[1]
        with single_threaded():
            now, past = np.hsplit(_unbroken_windows(series, _order_by_bic(series)), [components])
            weights = np.linalg.lstsq(past - past.mean(axis=0), now - now.mean(axis=0))[0]
            weights = np.ascontiguousarray(_without_growth(weights))
            return cls(weights, now - past @ weights)

    def surrogates(self, series: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Shape (count, n, components): runs on shocks drawn at random (the residual bootstrap).

        Each begins where the series does, and again after each long gap, whose length is lost.
        """
        runs, begins = rng.choice(self.shocks, (count, len(series))), beginnings(series)
        for run in runs:
            _simulate(self.weights, run, series, begins)
        return runs


def beginnings(series: Floats) -> Bools:
    """The first row observed, and the first after each long gap."""
    seen = np.flatnonzero(observed(series))
    begins = np.zeros(len(series), dtype=bool)
    begins[seen[np.diff(seen, prepend=-np.inf) > LONG_GAP]] = True
    return begins


def impute_gaps(series: Floats, rng: np.random.Generator) -> Floats:
    """The series as an unbroken ring, as a Fourier transform needs.

    Holding, interpolating or cutting out a gap leaves a mark on the spectrum that surrogates spread
    over the whole series, and the test then calls the difference nonlinearity. So does the jump
    from the last value back to the first. Here each gap, and extra rows that lead from the end to
    the start, get a draw from the linear Gaussian process that fits the rest, which is just what
    the null hypothesis says was there. No neighbour is ever counted on a drawn value.
    """
    ring = np.full((next_fast_len(len(series) + LONG_GAP, real=True), series.shape[1]), np.nan)
    ring[: len(series)] = series
    seen, scores = observed(ring), to_normal_scores(ring, rng)
    model = Autoregression.fit(scores)
    with single_threaded():
        drawn = _draw_missing(np.nan_to_num(scores), seen, model, rng)
    for column in range(ring.shape[1]):
        scale = np.sort(scores[seen, column]), np.sort(ring[seen, column])
        ring[~seen, column] = np.interp(drawn[:, column], *scale)
    return ring


def _windows(ends: Ints, order: int, size: int) -> Ints:
    """Rows t, t - 1, ..., t - order around the ring, for each end t."""
    return (ends[:, None] - np.arange(order + 1)) % size


def _run_lengths(series: Floats) -> Ints:
    """How many rows in a row have been observed, up to each."""
    rows = np.arange(len(series))
    return rows - np.maximum.accumulate(np.where(observed(series), -1, rows))


def _unbroken_windows(series: Floats, order: int) -> Floats:
    ends = np.flatnonzero(_run_lengths(series) > order)
    return series[_windows(ends, order, len(series))].reshape(len(ends), -1)


def _order_by_bic(series: Floats) -> int:
    components, runs = series.shape[1], _run_lengths(series)
    highest = _HIGHEST_ORDER
    while highest and (runs > highest).sum() < _WINDOWS_PER_COEFFICIENT * highest * components:
        highest -= 1
    windows = _unbroken_windows(series, highest)
    windows = (windows - windows.mean(axis=0)) / np.tile(np.nanstd(series, axis=0), highest + 1)
    # With the present put last, one QR factorisation holds the residuals of every order.
    triangle = np.asarray(np.linalg.qr(np.roll(windows, -components, axis=1), mode="r"))
    present = triangle[:, -components:]

    def bic(order: int) -> float:
        misfit = np.linalg.slogdet(_covariance(present[order * components :], len(windows)))[1]
        return len(windows) * misfit + order * components**2 * np.log(len(windows))

    return min(range(highest + 1), key=bic)


def _covariance(residuals: Floats, count: int) -> Floats:
    return residuals.T @ residuals / count + _TINY_VARIANCE * np.eye(residuals.shape[1])


def _without_growth(weights: Floats) -> Floats:
    """A random walk's fit may come out slightly explosive: its roots are drawn in to 1."""
    size, components = weights.shape
    if not size:
        return weights
    companion = np.hstack([weights, np.eye(size, size - components)])
    radius = max(np.abs(np.linalg.eigvals(companion)).max(), 1)
    return weights / radius ** (1 + np.arange(size)[:, None] // components)


@kernel
def _simulate(weights: Floats, run: Floats, series: Floats, begins: Bools) -> None:
    """Turn the shocks in `run` into values. Before each beginning, the series stood still."""
    components, first = run.shape[1], 0
    for row in range(len(run)):
        first = row if begins[row] else first
        for target in range(components):
            if begins[row]:
                run[row, target] = series[row, target]
                continue
            for term in range(len(weights)):
                earlier, source = max(row - 1 - term // components, first), term % components
                run[row, target] += weights[term, target] * run[earlier, source]


def _draw_missing(
    scores: Floats, seen: Bools, model: Autoregression, rng: np.random.Generator
) -> Floats:
    """Least squares against freshly drawn noise is an exact draw given the observed values."""
    size, components = scores.shape
    spread = np.linalg.cholesky(_covariance(model.shocks, len(model.shocks)))
    whitening = np.linalg.solve(spread, np.hstack([np.eye(components), -model.weights.T]))
    windows = _windows(np.arange(size), len(model.weights) // components, size)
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
