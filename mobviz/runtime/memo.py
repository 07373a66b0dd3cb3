"""A bounded store of results that lives and dies with one Dataset."""

import sys
from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, ClassVar, TypeVar
from weakref import WeakSet

import numpy as np
import pandas as pd

Result = TypeVar("Result")

BASE_BYTES = 200 * 2**20
_SMALL_BYTES = 2**18
_MANY = 100


class Memo:
    """Keeps the most recently used results, up to a count and a size.

    Every visitor's filter makes a dataset of its own, so all memos together are also held to the
    size of the largest, and the fullest gives way first.
    """

    _all: ClassVar[WeakSet["Memo"]] = WeakSet()
    _lock = Lock()

    def __init__(self, max_results: int = 256, max_bytes: int = BASE_BYTES) -> None:
        self._max_results = max_results
        self._max_bytes = max_bytes
        self._results: OrderedDict[Hashable, tuple[Any, dict[int, int]]] = OrderedDict()
        self._held_bytes = 0
        with self._lock:
            self._all.add(self)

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
            self._count_bytes()
            while len(self._results) > 1 and (
                len(self._results) > self._max_results or self._held_bytes > self._max_bytes
            ):
                self._forget(next(iter(self._results)))
            self._trim_all()
        return result

    def clear(self) -> None:
        """Results refer to their Dataset, so without this both wait for the garbage collector."""
        with self._lock:
            self._results.clear()
            self._count_bytes()

    @classmethod
    def _trim_all(cls) -> None:
        """Small results stay: they free nothing, and may have taken long."""
        memos = list(cls._all)
        budget = max(memo._max_bytes for memo in memos)
        while memos and sum(memo._held_bytes for memo in memos) > budget:
            fullest = max(memos, key=lambda memo: memo._held_bytes)
            older = list(fullest._results.items())[:-1]
            large = [key for key, (_, sizes) in older if sum(sizes.values()) > _SMALL_BYTES]
            if large:
                fullest._forget(large[0])
            else:
                memos.remove(fullest)

    def _forget(self, key: Hashable) -> None:
        del self._results[key]
        self._count_bytes()

    def _count_bytes(self) -> None:
        # Results build on each other, and a table that several refer to is held only once.
        held = {at: size for _, sizes in self._results.values() for at, size in sizes.items()}
        self._held_bytes = sum(held.values())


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
