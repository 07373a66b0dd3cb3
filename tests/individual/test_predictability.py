from math import isnan, log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mobviz.individual.predictability import entropy_and_bound, fano_bound, lempel_ziv_bits


def slow_bits(symbols):
    text, total = "".join(chr(48 + each) for each in symbols), 0
    for i in range(len(text)):
        length = 1
        while i + length <= len(text) and text[i : i + length] in text[:i]:
            length += 1
        total += length
    return len(text) * log2(len(text)) / total


runs = st.lists(st.tuples(st.integers(0, 3), st.integers(1, 6)), min_size=2, max_size=40)


@given(runs)
@settings(derandomize=True, deadline=None, max_examples=200)
def test_the_estimate_is_that_of_searching_the_past_at_each_position(runs):
    symbols = np.repeat(*np.array(runs).T)
    assert lempel_ziv_bits(symbols) == slow_bits(symbols)


@pytest.mark.parametrize("alphabet", [1, 2, 30, 5_000])
def test_long_sequences_agree_too(alphabet):
    symbols = np.random.default_rng(0).integers(alphabet, size=700)
    assert lempel_ziv_bits(symbols) == slow_bits(symbols)


def test_it_approaches_the_entropy_rate_of_known_sources():
    rng = np.random.default_rng(0)
    assert lempel_ziv_bits(rng.integers(4, size=100_000)) == pytest.approx(2, rel=0.05)
    assert lempel_ziv_bits(np.arange(100_000) % 7) < 0.001
    sticky = np.cumsum(rng.random(100_000) < 0.1) % 2  # the best guess is right 90% of the time
    assert entropy_and_bound(sticky)[1] == pytest.approx(0.9, abs=0.01)


def test_the_bound_solves_fanos_equation():
    assert fano_bound(0.469, 2) == pytest.approx(0.9, abs=1e-4)
    assert fano_bound(1 + 0.5 * log2(4), 5) == pytest.approx(0.5)
    assert [fano_bound(0, 5), fano_bound(9, 5), fano_bound(0.3, 1)] == pytest.approx([1, 0.2, 1])


def test_a_short_sequence_gets_no_estimate():
    assert all(map(isnan, entropy_and_bound(np.arange(23))))
