"""Test a series against linear surrogates, with false neighbours as the discriminator."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfc

from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.autoregression import LONG_GAP, Autoregression, impute_gaps
from mobviz.dynamics.dimension import (
    DEFAULT_MAX_DIM,
    DEFAULT_RATIO,
    FEWEST_TESTED,
    FnnParameters,
    NeighborSearch,
    share_false,
)
from mobviz.dynamics.iaaft import BATCH, iaaft
from mobviz.dynamics.random_walk import correlated_walks, could_be_a_walk
from mobviz.dynamics.series import (
    as_series,
    check_count,
    observed,
    spread_evenly,
    spread_out,
    to_normal_scores,
)
from mobviz.runtime.parallel import Progress, part_of, thread_map

Method = Literal["iaaft", "autoregressive", "random walk"]
Maker = Callable[[int, np.random.Generator], Floats]

LEVEL = 0.05
SIGMA_LINE = 1.96
DEFAULT_SURROGATES = 39
FEWEST_SURROGATES = 19  # with fewer, p cannot reach the level
MOST_SURROGATES = 999
MOST_PROBES = 5_000

_SETTLED_P = 0.2  # further kinds of surrogate could only raise it


@dataclass(frozen=True, eq=False)
class SurrogateTest:
    """Entry m - 1 is for m delays per component; NaN where any series had too few points tested."""

    sigma: Floats
    p_value: float
    fraction: Floats
    tested: Ints
    surrogate_fractions: Floats  # (surrogates, m)
    example: Floats  # one surrogate, at the observed rows
    method: Method  # of the surrogates that came closest, which all of the above describe

    @property
    def rejected(self) -> bool:
        """Whether every kind of surrogate is ruled out at the 5% level."""
        return self.p_value <= LEVEL

    @property
    def p_by_dimension(self) -> Floats:
        return erfc(self.sigma / np.sqrt(2))


def surrogate_test(
    series: ArrayLike,
    *,
    delay: int | None = None,
    max_dim: int = DEFAULT_MAX_DIM,
    theiler: int | None = None,
    ratio: float = DEFAULT_RATIO,
    n_surrogates: int = DEFAULT_SURROGATES,
    normal_scores: bool = True,
    rng: np.random.Generator | int | None = 0,
    progress: Progress | None = None,
) -> SurrogateTest:
    """Could a linear process or a random walk have made this series?

    Three kinds of surrogate stand for them. IAAFT surrogates are a stationary Gaussian process seen
    through any monotone function. Autoregressive ones cover random walks, series too slow to look
    stationary, and shocks that are not Gaussian. A series of two components that is not confined
    may also be a walk that turns by random angles. All must be ruled out, so the result is that of
    the kind with the largest p (an intersection-union test), or of the first to reach 0.2.

    Parameters
    ----------
    series : array of shape (n,) or (n, components)
        Evenly spaced values, with NaN in the gaps. Surrogates get the same gaps.
    delay, max_dim, theiler, ratio
        As in `false_neighbors`. The neighbours of at most 5,000 evenly spread points are sought.
    n_surrogates : int
        Of each kind. The smallest possible p is 1 / (n_surrogates + 1).
    normal_scores : bool
        Count neighbours on each component's ranks. If false, the values are compared with IAAFT
        surrogates alone, as De Domenico et al. do, which rejects many linear series.
    rng : int or Generator
        Decides the surrogates.

    Returns
    -------
    SurrogateTest
        `sigma`, of shape (max_dim,), is how many standard deviations the share of false neighbours
        lies from the surrogates' mean (Eq. 3). `p_value` ranks the largest sigma among the
        surrogates' own, so that looking at many dimensions is still one test.
    """
    values = as_series(series)
    parameters = FnnParameters.checked(values, delay, max_dim, theiler, ratio)
    check_count("n_surrogates", n_surrogates, 2, MOST_SURROGATES)
    if not isinstance(rng, np.random.Generator | None):
        check_count("rng, if not a Generator,", rng, 0)
    seen = np.flatnonzero(observed(values))
    longest_gap = max(parameters.delay, parameters.theiler, LONG_GAP)
    raw, seen = spread_out(seen, values[seen], longest_gap)
    rng = np.random.default_rng(rng)
    values = to_normal_scores(raw, rng) if normal_scores else raw
    depth = parameters.depth(values)
    probes = spread_evenly(np.flatnonzero(depth), MOST_PROBES)
    _require_tested(len(probes))

    original = NeighborSearch(values, depth, parameters).count(probes)
    _require_tested(original[0].max())
    sizes = np.diff([*range(0, n_surrogates, BATCH), n_surrogates])
    streams = {method: rng.spawn(len(sizes)) for method in get_args(Method)}

    def against(method: Method, make: Maker, progress: Progress | None) -> SurrogateTest:
        rngs, examples, usable = streams[method], [], parameters.max_dim

        def count(surrogate: Floats) -> Ints:
            """Dimensions in which one series had too few points are never compared: skip them."""
            nonlocal usable
            search = NeighborSearch(surrogate, depth, replace(parameters, max_dim=usable))
            counts = search.count(probes)
            usable = 1 + int(np.flatnonzero(counts[0] >= FEWEST_TESTED).max(initial=0))
            return np.pad(counts, [(0, 0), (0, parameters.max_dim - counts.shape[1])])

        def count_batch(batch: int) -> list[Ints]:
            made = make(sizes[batch], rngs[batch])
            if batch == 0:
                examples.append(_like(raw, made[0])[seen])
            return [count(_like(values, each)) for each in made]

        batches = thread_map(count_batch, range(len(sizes)), progress)
        counts = np.stack([original, *(each for batch in batches for each in batch)], axis=1)
        return _ranked(counts, examples[0], method)

    tests, kinds = [], len(streams) if normal_scores else 1
    for turn, (method, make) in enumerate(_null_models(raw, values, normal_scores, rng)):
        tests.append(against(method, make, part_of(progress, turn / kinds, (turn + 1) / kinds)))
        if tests[-1].p_value >= _SETTLED_P:
            break
    return max(tests, key=lambda test: (test.p_value, -np.nanmax(test.sigma)))


def _null_models(
    raw: Floats, tested: Floats, all_kinds: bool, rng: np.random.Generator
) -> Iterator[tuple[Method, Maker]]:
    """The quickest first. Models are fitted to the raw values: ranks would bend a slow series."""
    if all_kinds:
        yield "autoregressive", partial(Autoregression.fit(raw).surrogates, raw)
    yield "iaaft", partial(iaaft, impute_gaps(tested, rng))
    if all_kinds and could_be_a_walk(raw, rng):
        yield "random walk", partial(correlated_walks, raw)


def _ranked(counts: Ints, example: Floats, method: Method) -> SurrogateTest:
    """`counts` is shaped (2, 1 + surrogates, m): the points tested and found false."""
    fewest = counts[0].min(axis=0)
    _require_tested(fewest.max())
    fractions = np.where(fewest >= FEWEST_TESTED, share_false(counts), np.nan)
    sigmas = _sigma_of_each(fractions, resolution=1 / np.maximum(fewest, 1))
    peaks = np.nanmax(sigmas, axis=1)
    p_value = float(np.mean(peaks >= peaks[0]))
    return SurrogateTest(
        sigmas[0], p_value, fractions[0], counts[0, 0], fractions[1:], example, method
    )


def _require_tested(points: int) -> None:
    if points < FEWEST_TESTED:
        raise InsufficientData(
            f"The surrogate test needs {FEWEST_TESTED} points with a close neighbour, and only "
            f"{points} have one. A shorter delay, a lower ratio or fewer components gives more."
        )


def _like(series: Floats, ring: Floats) -> Floats:
    """The ring's surrogate with the gaps, and exactly the values, of the series."""
    rows = np.flatnonzero(observed(series))
    surrogate = np.full_like(series, np.nan)
    for column in range(series.shape[1]):
        surrogate[rows[np.argsort(ring[rows, column])], column] = np.sort(series[rows, column])
    return surrogate


def _sigma_of_each(fractions: Floats, resolution: Floats) -> Floats:
    """Every row's sigma against all the other rows, so that none has a special place."""
    others = len(fractions) - 1
    deviation = fractions - fractions.mean(axis=0)
    squares = np.square(deviation).sum(axis=0) - np.square(deviation) * (others + 1) / others
    sd = np.sqrt(np.maximum(squares, 0) / (others - 1))
    return np.abs(deviation) * (others + 1) / others / np.maximum(sd, resolution / 2)
