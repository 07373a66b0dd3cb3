"""The entropy of a sequence of places, and the bound it sets on prediction (Song et al. 2010)."""

from math import log2, nan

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
    return count * log2(count) / _summed_new_lengths(np.array(symbols, dtype=np.int64))


def fano_bound(bits: float, places: int) -> float:
    """The P of at least 1 / places that solves bits = H(P) + (1 - P) log2(places - 1)."""
    low, high = 1 / places, 1.0
    while high - low > 1e-9:  # the right side falls as P rises
        p = (low + high) / 2
        is_low = -p * log2(p) - (1 - p) * log2((1 - p) / (places - 1)) > bits
        low, high = (p, high) if is_low else (low, p)
    return low


@kernel
def _summed_new_lengths(symbols: Ints) -> int:
    """Linear time: the match at i is walked in a suffix automaton of the symbols before i.

    A state stands for substrings of up to `longest` symbols, and `link` leads to their shorter
    suffixes. Its edges form a list from `head`, and are also found through a hash table.
    """
    count = len(symbols)
    longest, link = np.zeros(2 * count + 1, np.int64), np.full(2 * count + 1, -1)
    head, edges = np.full(2 * count + 1, -1), np.empty((3 * count + 1, 4), np.int64)
    table = np.full(1 << int(np.log2(6 * count) + 1), -1)
    states, edge_count, whole = 1, 0, 0
    at, matched, total = 0, 0, 0
    for i in range(count):
        while i + matched < count:
            edge = table[_slot(table, edges, at, symbols[i + matched])]
            if edge < 0:
                break
            at, matched = edges[edge, _TO], matched + 1
        total += matched + 1

        symbol, state, whole = symbols[i], whole, states
        longest[whole], link[whole], states = i + 1, 0, states + 1
        while state >= 0 and table[_slot(table, edges, state, symbol)] < 0:
            edge_count = _add_edge(table, edges, head, edge_count, state, symbol, whole)
            state = link[state]
        if state >= 0:
            known = link[whole] = edges[table[_slot(table, edges, state, symbol)], _TO]
            if longest[known] > longest[state] + 1:  # split off its shorter substrings
                clone, states = states, states + 1
                longest[clone], link[clone] = longest[state] + 1, link[known]
                link[known] = link[whole] = clone
                edge = head[known]
                while edge >= 0:
                    by, to = edges[edge, _BY], edges[edge, _TO]
                    edge_count = _add_edge(table, edges, head, edge_count, clone, by, to)
                    edge = edges[edge, _NEXT]
                while state >= 0:
                    edge = table[_slot(table, edges, state, symbol)]
                    if edges[edge, _TO] != known:
                        break
                    edges[edge, _TO], state = clone, link[state]

        matched = max(matched - 1, 0)  # the next match holds at least the rest of this one
        while at and matched <= longest[link[at]]:
            at = link[at]
    return total


@register_jitable
def _slot(table: Ints, edges: Ints, state: int, symbol: int) -> int:
    """Where this edge is in the table, or would go."""
    slot = ((state * 0x9E3779B1 + symbol * 0x85EBCA6B) >> 7) & (len(table) - 1)
    while table[slot] >= 0 and (
        edges[table[slot], _FROM] != state or edges[table[slot], _BY] != symbol
    ):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@register_jitable
def _add_edge(
    table: Ints, edges: Ints, head: Ints, edge: int, state: int, symbol: int, to: int
) -> int:
    table[_slot(table, edges, state, symbol)] = edge
    edges[edge, _FROM], edges[edge, _BY], edges[edge, _TO] = state, symbol, to
    edges[edge, _NEXT], head[state] = head[state], edge
    return edge + 1
