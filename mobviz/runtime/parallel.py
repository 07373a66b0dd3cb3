"""Spread work over the cores, and keep the linear algebra libraries from doing so too."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Told the fraction done, from 0 to 1, on the caller's thread."""

checkpoint: ContextVar[Callable[[], None]] = ContextVar("checkpoint", default=lambda: None)
"""Called after each task, on the thread that ran it. It may pause the work, or raise to end it."""

_TASKS_AHEAD = 2
_REPORT_S = 0.25
_lock = Lock()
_holders: list[None] = []
_limit = ExitStack()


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
    tasks, check = list(items), checkpoint.get()

    def run(task: Item) -> Result:
        result = work(task)
        check()
        return result

    if len(tasks) == 1 and progress is None:
        return [run(tasks[0])]
    pool = ThreadPoolExecutor(core_count(), initializer=checkpoint.set, initargs=(check,))
    try:
        if progress is None:
            return list(pool.map(run, tasks))
        futures: list[Future[Result]] = []
        unfinished: set[Future[Result]] = set()
        while unfinished or len(futures) < len(tasks):
            # Only a few tasks are handed over, so the work pauses while `progress` blocks.
            room = _TASKS_AHEAD * core_count() - len(unfinished)
            added = [pool.submit(run, task) for task in tasks[len(futures) : len(futures) + room]]
            futures += added
            done, unfinished = wait(unfinished.union(added), _REPORT_S, FIRST_COMPLETED)
            if any(future.exception() for future in done):
                break
            progress((len(futures) - len(unfinished)) / len(tasks))
        return [future.result() for future in futures]
    finally:
        # A page that is left raises from `progress`; its queued work must not run on.
        pool.shutdown(cancel_futures=True)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # it has its own copy, which must be loaded to be found

    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """Fit a model with one BLAS thread: more would spin between small calls.

    The limit is for the whole process, so the first fit sets it and the last one lifts it.
    """
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()
