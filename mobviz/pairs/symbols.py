"""Number each person's cells or places from 1, a block of people at a time."""

from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray

from mobviz.core.tables import Floats, Ints
from mobviz.runtime.memory import release_unused

Block = dict[str, np.ndarray]
"""The arrays of `Whereabouts` for some people, with each person's count in place of the bounds."""

_MANY_TICKS = 5_000_000


def number_symbols(sizes: Ints, ticks: Ints, labels: np.ndarray) -> Block:
    """From the ticks and labels of several people end to end, `sizes[i]` of them the i-th's."""
    numbers, distinct = pd.factorize(labels)
    symbols, by_symbol = np.empty(len(ticks), np.uint32), np.empty(len(ticks), np.uint32)
    own, kinds, nats = np.empty_like(numbers), np.zeros_like(sizes), np.zeros(len(sizes))
    _number(sizes, numbers, np.zeros(len(distinct), np.int64), symbols, by_symbol, own, kinds, nats)
    return {
        "bounds": sizes,
        "ticks": ticks.astype(np.int64, copy=False),
        "symbols": symbols,
        "by_symbol": by_symbol,
        "labels": distinct[own[: kinds.sum()]].astype(np.int64),
        "label_bounds": kinds,
        "nats_per_move": nats,
    }


def join_blocks(blocks: list[Block]) -> dict[str, Any]:
    """The blocks end to end. They are emptied on the way, so that little is held twice."""
    none = np.empty(0, np.int64)
    joined = {}
    for name, empty in number_symbols(none, none, none).items():
        joined[name] = np.concatenate([empty, *(block.pop(name) for block in blocks)])
        if len(joined[name]) > _MANY_TICKS:
            release_unused()
    for name in ("bounds", "label_bounds"):
        joined[name] = np.concatenate([[0], np.cumsum(joined[name])])
    return joined


@njit(nogil=True, cache=True)
def _number(
    sizes: Ints,
    numbers: Ints,
    symbol_of: Ints,
    symbols: NDArray[np.uint32],
    by_symbol: NDArray[np.uint32],
    own: Ints,
    kinds: Ints,
    nats_per_move: Floats,
) -> None:
    tally = np.zeros(len(symbol_of) + 1, np.int64)
    first, listed = 0, 0
    for person in range(len(sizes)):
        stop, count, moves = first + sizes[person], 0, 0
        for row in range(first, stop):
            if not symbol_of[numbers[row]]:
                own[listed + count] = numbers[row]
                count += 1
                symbol_of[numbers[row]], tally[count] = count, 0
            symbols[row] = symbol_of[numbers[row]]
            tally[symbols[row]] += 1
            moves += row > first and numbers[row] != numbers[row - 1]

        entropy, next_row = 0.0, first
        for symbol in range(1, count + 1):
            share = tally[symbol] / sizes[person]
            entropy -= share * np.log(share)
            tally[symbol], next_row = next_row, next_row + tally[symbol]
            symbol_of[own[listed + symbol - 1]] = 0
        for row in range(first, stop):
            by_symbol[tally[symbols[row]]] = row - first
            tally[symbols[row]] += 1
        kinds[person], nats_per_move[person] = count, entropy / moves if moves else 0.0
        first, listed = stop, listed + count
