"""Spread work over the cores.

Kernels are serial and release the GIL: numba's own thread pool can abort the server when two
page runs overlap.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Told the fraction done, from 0 to 1, on the caller's thread."""

_TASKS_AHEAD = 2
_REPORT_S = 0.5


@cache
def core_count() -> int:
    return cpu_count()


def part_of(progress: Progress | None, first: float, last: float) -> Progress | None:
    """For a stage that takes the whole job from the fraction `first` to `last`."""
    return progress and (lambda done: progress(first + done * (last - first)))


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], progress: Progress | None = None
) -> list[Result]:
    """`work` applied to each item, in order."""
    tasks = list(items)
    if len(tasks) == 1 and progress is None:
        return [work(tasks[0])]
    pool = ThreadPoolExecutor(core_count())
    try:
        if progress is None:
            return list(pool.map(work, tasks))
        futures: list[Future[Result]] = []
        unfinished: set[Future[Result]] = set()
        while unfinished or len(futures) < len(tasks):
            # Only a few tasks are handed over, so the work pauses while `progress` blocks.
            room = _TASKS_AHEAD * core_count() - len(unfinished)
            added = [pool.submit(work, task) for task in tasks[len(futures) : len(futures) + room]]
            futures += added
            done, unfinished = wait(unfinished.union(added), _REPORT_S, FIRST_COMPLETED)
            if any(future.exception() for future in done):
                break
            progress((len(futures) - len(unfinished)) / len(tasks))
        return [future.result() for future in futures]
    finally:
        # A page that is left raises from `progress`; its queued work must not run on.
        pool.shutdown(cancel_futures=True)
