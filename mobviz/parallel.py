"""Spread work over the cores.

Kernels are serial and release the GIL: numba's own thread pool can abort the server when two
page runs overlap.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Told the fraction done, from 0 to 1, on the caller's thread."""


@cache
def core_count() -> int:
    return cpu_count()


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None = None
) -> list[Result]:
    """`work` applied to each item, in order."""
    tasks = list(items)
    pool = ThreadPoolExecutor(core_count())
    results = []
    try:
        for result in pool.map(work, tasks):
            results.append(result)
            if progress:
                progress(len(results) / len(tasks))
    finally:
        # A page that is left raises from `progress`; its queued work must not run on.
        pool.shutdown(cancel_futures=True)
    return results
