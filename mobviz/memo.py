"""A bounded store of results that lives and dies with one Dataset."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Result = TypeVar("Result")

_MANY = 100


class Memo:
    """Keeps the most recently used results, up to a count and a size."""

    def __init__(self, max_results: int = 256, max_bytes: int = 2**30) -> None:
        self._max_results = max_results
        self._max_bytes = max_bytes
        self._results: OrderedDict[Hashable, tuple[Any, dict[int, int]]] = OrderedDict()
        self._lock = Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def __reduce__(self) -> tuple[type["Memo"], tuple[int, int]]:
        # A pickled or copied Dataset starts with nothing remembered.
        return Memo, (self._max_results, self._max_bytes)

    def get(self, key: Hashable, make: Callable[[], Result]) -> Result:
        with self._lock:
            if key in self._results:
                self._results.move_to_end(key)
                return self._results[key][0]
        result = make()
        sizes: dict[int, int] = {}
        sizes[id(sizes)] = _measure((key, result), sizes)
        with self._lock:
            self._results[key] = result, sizes
            while len(self._results) > 1 and self._is_overfull():
                self._results.popitem(last=False)
        return result

    def _is_overfull(self) -> bool:
        # Results build on each other, and a table that several refer to is held only once.
        held = {at: size for _, sizes in self._results.values() for at, size in sizes.items()}
        held_bytes = sum(held.values())
        return len(self._results) > self._max_results or held_bytes > self._max_bytes


def _measure(value: object, tables: dict[int, int], depth: int = 7) -> int:
    """Note the bytes of each array and table by its id, and return those of all else."""
    if isinstance(value, np.ndarray):
        tables[id(value)] = value.nbytes
        return 0
    if isinstance(value, pd.DataFrame | pd.Series):
        tables[id(value)] = int(np.sum(value.memory_usage()))
        return 0
    if callable(value):
        return 0
    if isinstance(getattr(value, "memo", None), Memo):
        return 0  # a result that refers to its Dataset does not own it
    parts = getattr(value, "__dict__", value)
    if isinstance(parts, dict):
        parts = list(parts.values())
    if depth and isinstance(parts, list | tuple):
        if len(parts) > _MANY and isinstance(parts[0], str):
            return sys.getsizeof(parts)  # ids, which the Dataset holds anyway
        return sum(_measure(part, tables, depth - 1) for part in parts)
    return sys.getsizeof(value)
