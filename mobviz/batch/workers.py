"""Who does the parts: this machine's threads, or the workers of a Dask scheduler."""

import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from mobviz.batch.identity import code_digest
from mobviz.batch.job import Job
from mobviz.core.errors import InputError
from mobviz.runtime.parallel import core_count

Work = Callable[[Any], dict[str, bytes]]
"""A part, waiting only for what its job shares."""

_AHEAD = 2  # parts handed over for each worker, so that none waits for its next
_CONNECT_S = 10
_MOST_NAMED = 3


class Pool(NamedTuple):
    room: Callable[[], int]  # how many parts to have under way
    submit: Callable[[Work], Future]


PoolFor = Callable[[Job], AbstractContextManager[Pool]]


@contextmanager
def local_pool(job: Job) -> Iterator[Pool]:
    shared, count = job.shared(), 1 if job.uses_all_cores else core_count()
    with ThreadPoolExecutor(count) as threads:
        yield Pool(lambda: count, lambda work: threads.submit(work, shared))


@contextmanager
def cluster_at(address: str, quiet: bool) -> Iterator[PoolFor]:
    """Data travels in the tasks, which the scheduler keeps, so it can redo what a worker loses."""
    with _connect(address) as client:
        from distributed import KilledWorker

        if not (client.nthreads() or quiet):
            print("Waiting for a worker to join the scheduler.", file=sys.stderr)
        client.wait_for_workers(1)
        try:
            _check_machines(client)
            yield partial(_cluster_pool, client)
        except KilledWorker as error:
            raise InputError(
                "One part ended every worker that took it, most likely for want of memory. "
                "The same command resumes."
            ) from error
        except CancelledError as error:
            raise InputError("The scheduler was lost. The same command resumes.") from error


@contextmanager
def _cluster_pool(client: Any, job: Job) -> Iterator[Pool]:
    executor = client.get_executor(pure=False)

    def submit(work: Work) -> Future:
        return executor.submit(_with_same_code, code_digest(), work, shared)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(partial(itemgetter(0), [job.shared()]), pure=False)
        yield Pool(lambda: _AHEAD * max(sum(client.nthreads().values()), 1), submit)


def _check_machines(client: Any) -> None:
    """A worker that cannot unpickle a task exits, and its task waits for good: so ask first."""

    def what_it_lacks(digest: str) -> str | None:  # nested, so that it is sent whole
        try:
            from importlib import import_module

            import_module("mobviz.batch.run")
            if import_module("mobviz.batch.identity").code_digest() != digest:
                return "runs another version of mobviz"
        except ImportError as error:
            return f"cannot import {(error.name or 'mobviz').partition('.')[0]}"
        return None

    lacks = {"The scheduler": client.run_on_scheduler(what_it_lacks, code_digest())}
    for address, lack in client.run(what_it_lacks, code_digest()).items():
        lacks[f"The worker at {address}"] = lack
    if faults := [f"{machine} {lack}." for machine, lack in lacks.items() if lack]:
        more = [f"So it is with {len(faults) - _MOST_NAMED} more."] * (len(faults) > _MOST_NAMED)
        advice = "Install this same mobviz, with its dask extra, on every machine."
        raise InputError(" ".join([*faults[:_MOST_NAMED], *more, advice]))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask: install mobviz with its extra, [dask].") from None
    try:
        if not (isinstance(address, str) and address.strip()):
            raise ValueError("no address")
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{address!r} is not an address such as tcp://127.0.0.1:8786.") from error


def _with_same_code(digest: str, work: Callable[[Any], Any], shared: Any) -> Any:
    """A worker may join after the check."""
    if code_digest() != digest:
        raise InputError("A worker runs another version of mobviz. Install the same one on all.")
    return work(shared)
