"""The entropy of a sequence of places, and the bound it sets on prediction (Song et al. 2010)."""

from math import log2, nan
from typing import Any

import numpy as np
from numba.extending import register_jitable

from mobviz.core.tables import Ints
from mobviz.runtime.kernels import kernel

SHORTEST_SEQUENCE = 24

_FROM, _BY, _TO, _NEXT = range(4)  # the columns of an edge


def entropy_and_bound(places: Ints) -> tuple[float, float]:
    """Bits per step, and the highest share of steps that can be guessed. NaN for too few steps."""
    if len(places) < SHORTEST_SEQUENCE:
        return nan, nan
    bits = lempel_ziv_bits(places)
    return bits, fano_bound(bits, len(np.unique(places)))


def lempel_ziv_bits(symbols: Ints) -> float:
    """n log2 n over the summed lengths of the shortest new substring at each position."""
    count = len(symbols)
    edges = np.full((2 ** (4 * count).bit_length(), 4), -1, np.int32)  # under 3 n are needed
    states = np.full((3, 2 * count + 1), -1)
    return count * log2(count) / _summed_new_lengths(np.array(symbols, np.int32), edges, *states)


def fano_bound(bits: float, places: int) -> float:
    """The P of at least 1 / places that solves bits = H(P) + (1 - P) log2(places - 1)."""
    low, high = 1 / places, 1.0
    while high - low > 1e-9:  # the right side falls as P rises
        p = (low + high) / 2
        is_low = -p * log2(p) - (1 - p) * log2((1 - p) / (places - 1)) > bits
        low, high = (p, high) if is_low else (low, p)
    return low


@kernel
def _summed_new_lengths(symbols: Ints, edges: Ints, longest: Ints, link: Ints, head: Ints) -> int:
    """Linear time: the match at i is walked in a suffix automaton of the symbols before i.

    A state stands for substrings of up to `longest` symbols, and `link` leads to their shorter
    suffixes. `edges` is a hash table, in which each state's edges also form a list from `head`.
    """
    longest[0], states = 0, 1
    zero: Any = np.int64(0)  # a literal would have the helpers compiled twice
    whole = at = matched = total = zero
    for i in range(len(symbols)):
        while i + matched < len(symbols):
            onward = edges[_edge(edges, at, symbols[i + matched]), _TO]
            if onward < 0:
                break
            at, matched = onward, matched + 1
        total += matched + 1

        symbol, state, whole = symbols[i], whole, states
        longest[whole], link[whole], states = i + 1, 0, states + 1
        while state >= 0:
            edge = _edge(edges, state, symbol)
            if edges[edge, _TO] >= 0:
                link[whole] = edges[edge, _TO]
                break
            _add_edge(edges, head, edge, state, symbol, whole)
            state = link[state]
        known = link[whole]
        if state >= 0 and longest[known] > longest[state] + 1:  # split off its shorter substrings
            clone, states = states, states + 1
            longest[clone], link[clone] = longest[state] + 1, link[known]
            link[known] = link[whole] = clone
            edge = head[known]
            while edge >= 0:
                by, to = edges[edge, _BY], edges[edge, _TO]
                _add_edge(edges, head, _edge(edges, clone, by), clone, by, to)
                edge = edges[edge, _NEXT]
            while state >= 0:
                edge = _edge(edges, state, symbol)
                if edges[edge, _TO] != known:
                    break
                edges[edge, _TO], state = clone, link[state]

        matched = max(matched - 1, 0)  # the next match holds at least the rest of this one
        while at and matched <= longest[link[at]]:
            at = link[at]
    return total


@register_jitable
def _edge(edges: Ints, state: int, symbol: int) -> int:
    """Where this edge is, or would go."""
    row = ((state * 0x9E3779B1 + symbol * 0x85EBCA6B) >> 7) & (len(edges) - 1)
    while edges[row, _FROM] >= 0 and (edges[row, _FROM] != state or edges[row, _BY] != symbol):
        row = (row + 1) & (len(edges) - 1)
    return row


@register_jitable
def _add_edge(edges: Ints, head: Ints, row: int, state: int, symbol: int, to: int) -> None:
    edges[row, _FROM], edges[row, _BY], edges[row, _TO] = state, symbol, to
    edges[row, _NEXT], head[state] = head[state], row
