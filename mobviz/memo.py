"""A bounded store of results that lives and dies with one Dataset."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Result = TypeVar("Result")


class Memo:
    """Keeps the most recently used results, up to a count and a size."""

    def __init__(self, max_results: int = 256, max_bytes: int = 2**30) -> None:
        self._max_results = max_results
        self._max_bytes = max_bytes
        self._results: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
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
        size = _size_bytes(result)
        with self._lock:
            self._results[key] = result, size
            while len(self._results) > 1 and self._is_overfull():
                self._results.popitem(last=False)
        return result

    def _is_overfull(self) -> bool:
        held_bytes = sum(size for _, size in self._results.values())
        return len(self._results) > self._max_results or held_bytes > self._max_bytes


def _size_bytes(value: object, depth: int = 4) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, pd.DataFrame | pd.Series):
        return int(np.sum(value.memory_usage()))
    if isinstance(getattr(value, "memo", None), Memo):
        return 0  # a result that refers to its Dataset does not own it
    parts = getattr(value, "__dict__", value)
    if isinstance(parts, dict):
        parts = list(parts.values())
    if depth and isinstance(parts, list | tuple):
        return sum(_size_bytes(part, depth - 1) for part in parts)
    return sys.getsizeof(value)
