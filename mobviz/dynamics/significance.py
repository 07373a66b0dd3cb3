"""Test a series against linear surrogates, with false neighbours as the discriminator."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erfc

from mobviz.core.errors import InsufficientData
from mobviz.core.tables import Floats, Ints
from mobviz.dynamics.bridging import BRIDGE, close_ring
from mobviz.dynamics.neighbors import (
    DEFAULT_MAX_DIM,
    DEFAULT_RATIO,
    FEWEST_TESTED,
    Embedding,
    NeighborSearch,
    share_false,
    vector_depth,
)
from mobviz.dynamics.series import (
    as_series,
    check_count,
    observed,
    spread_evenly,
    spread_out,
    to_normal_scores,
)
from mobviz.dynamics.surrogates import BATCH, iaaft
from mobviz.runtime.parallel import Progress, thread_map

LEVEL = 0.05
SIGMA_LINE = 1.96
DEFAULT_SURROGATES = 39
FEWEST_SURROGATES = 19  # with fewer, p cannot reach the level
MOST_SURROGATES = 999
MOST_PROBES = 5_000


@dataclass(frozen=True, eq=False)
class SurrogateTest:
    """Entry m - 1 is for m delays per component; NaN where any series had too few points tested."""

    sigma: Floats
    p_value: float
    fraction: Floats
    tested: Ints
    surrogate_fractions: Floats  # (surrogates, m)
    example: Floats  # one surrogate, at the observed rows

    @property
    def rejected(self) -> bool:
        """Whether a linear Gaussian process, however rescaled, is ruled out at the 5% level."""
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
    """Could a linear Gaussian process, seen through a monotone function, have made this series?

    `sigma` is how many standard deviations the share of false neighbours lies from the surrogates'
    mean (Eq. 3). `p_value` ranks the largest sigma among the surrogates' own, so that looking at
    many dimensions is still one test. Surrogates have the same gaps as the series. In a long series
    the neighbours of 5,000 evenly spread points are sought, among all points.

    The test runs on each component's normal scores, so no monotone function can change its
    verdict. On the values themselves, as published, it rejects many linear series that are skewed.
    """
    values = as_series(series)
    embedding = Embedding.checked(values, delay, max_dim, theiler, ratio)
    check_count("n_surrogates", n_surrogates, 2, MOST_SURROGATES)
    if not isinstance(rng, np.random.Generator | None):
        check_count("rng, if not a Generator,", rng, 0)
    seen = np.flatnonzero(observed(values))
    longest_gap = max(embedding.delay, embedding.theiler, BRIDGE)
    raw, seen = spread_out(seen, values[seen], longest_gap)
    sizes = np.diff([*range(0, n_surrogates, BATCH), n_surrogates])
    shared_rng, *rngs = np.random.default_rng(rng).spawn(len(sizes) + 1)
    values = to_normal_scores(raw, shared_rng) if normal_scores else raw
    depth = vector_depth(values, embedding)
    probes = spread_evenly(np.flatnonzero(depth), MOST_PROBES)
    _require_tested(len(probes))

    def count(each: Floats) -> Ints:
        return NeighborSearch(each, depth, embedding).count(probes)

    original = count(values)
    _require_tested(original[0].max())
    ring = close_ring(values, shared_rng)

    examples = []

    def count_batch(batch: int) -> list[Ints]:
        made = iaaft(ring, sizes[batch], rngs[batch])
        if batch == 0:
            examples.append(_like(raw, made[0])[seen])
        return [count(_like(values, each)) for each in made]

    batches = thread_map(count_batch, range(len(sizes)), progress)
    counts = np.stack([original, *(each for batch in batches for each in batch)], axis=1)
    fewest = counts[0].min(axis=0)
    _require_tested(fewest.max())
    fractions = np.where(fewest >= FEWEST_TESTED, share_false(counts), np.nan)
    sigmas = _sigma_of_each(fractions, resolution=1 / np.maximum(fewest, 1))
    largest = np.nanmax(sigmas, axis=1)
    p_value = float(np.mean(largest >= largest[0]))
    return SurrogateTest(sigmas[0], p_value, fractions[0], original[0], fractions[1:], examples[0])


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
