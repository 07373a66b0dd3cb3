"""Have this machine do the parts, in threads or, where Python itself is the work, in processes."""

import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from threading import Thread
from time import sleep
from typing import Any, NamedTuple

from joblib.externals.loky import ProcessPoolExecutor

from mobviz.batch.job import Job
from mobviz.core.errors import InputError
from mobviz.runtime.parallel import core_count

Work = Callable[[Any], dict[str, bytes]]
"""A part, waiting only for what its job shares."""

AHEAD = 2  # parts handed over for each worker, so that none waits for its next

_PROCESS_BYTES, _BYTES_FOR_PROCESSES = 300e6, 4e9
_shared: Any = None  # in a worker process


class Pool(NamedTuple):
    room: Callable[[], int]  # how many parts to have under way
    submit: Callable[[Work], Future]


PoolFor = Callable[[Job], AbstractContextManager[Pool]]


def local_pool(job: Job) -> AbstractContextManager[Pool]:
    if job.bytes_in_a_process is not None:
        affordable = int(_BYTES_FOR_PROCESSES // (_PROCESS_BYTES + job.bytes_in_a_process))
        if (count := min(core_count(), affordable)) > 1:
            return _processes(job.shared(), count)
    return _threads(job.shared(), 1 if job.uses_all_cores else core_count())


@contextmanager
def _threads(shared: Any, count: int) -> Iterator[Pool]:
    with ThreadPoolExecutor(count) as executor:
        yield Pool(lambda: count, lambda work: executor.submit(work, shared))


@contextmanager
def _processes(shared: Any, count: int) -> Iterator[Pool]:
    executor = ProcessPoolExecutor(
        count, initializer=_begin, initargs=(shared, os.getpid()), env={"LOKY_MAX_CPU_COUNT": "1"}
    )
    try:
        yield Pool(lambda: AHEAD * count, lambda work: executor.submit(_on_shared, work))
    except BrokenExecutor as error:
        raise InputError(
            "A worker process was ended, most likely for want of memory. The same command resumes."
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


def _begin(shared: Any, parent: int) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    if os.name == "posix":
        Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent:
        sleep(1)
    os._exit(1)


def _on_shared(work: Work) -> dict[str, bytes]:
    return work(_shared)
