import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz.forecasting.neighbors import NEVER, PastIndex


def slow_nearest(vectors, query, now, known_at, count):
    distances = ((vectors - query) ** 2).sum(axis=1)
    usable = np.flatnonzero(np.isfinite(distances) & (known_at <= now))
    rows = sorted(usable, key=lambda row: (distances[row], -row))[:count]
    return rows + [-1] * (count - len(rows))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 700), st.integers(1, 5), st.integers(1, 45), st.integers(2, 500))
def test_equals_brute_force_with_ties_holes_and_time_limits(size, dimensions, count, levels):
    rng = np.random.default_rng(size)
    vectors, queries = (
        np.where(rng.random(shape) < 0.03, np.nan, rng.integers(levels, size=shape))
        for shape in ((size, dimensions), (20, dimensions))
    )
    known_at = np.where(rng.random(size) < 0.1, NEVER, np.arange(size))
    now = rng.integers(-5, size + 5, size=20)

    found = PastIndex(vectors).nearest(queries, now, known_at, count)

    assert found.tolist() == [
        slow_nearest(vectors, query, at, known_at, count)
        for query, at in zip(queries, now, strict=True)
    ]
