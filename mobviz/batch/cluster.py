"""Have the workers of a Dask scheduler do the parts.

Data travels in the tasks, which the scheduler keeps, so Dask can redo whatever a worker loses.
"""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from mobviz.batch.identity import code_digest
from mobviz.batch.job import Job
from mobviz.batch.pools import AHEAD, Pool, PoolFor, Work
from mobviz.core.errors import InputError

_CONNECT_S = 10


@contextmanager
def cluster_at(address: str, say: Callable[[str], None]) -> Iterator[PoolFor]:
    with _connect(address) as client:
        from distributed import KilledWorker

        if not client.nthreads():
            say("Waiting for a worker to join the scheduler.")
        try:
            _check_code(client)
            yield partial(_pool, client)
        except KilledWorker as error:
            raise InputError(
                "One part ended every worker that took it, most likely for want of memory. "
                "The same command resumes."
            ) from error
        except CancelledError as error:
            raise InputError("The scheduler was lost. The same command resumes.") from error


@contextmanager
def _pool(client: Any, job: Job) -> Iterator[Pool]:
    executor = client.get_executor(pure=False)

    def submit(work: Work) -> Future:
        return executor.submit(_with_same_code, code_digest(), work, shared)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(partial(_itself, job.shared()), pure=False)
        yield Pool(lambda: AHEAD * max(sum(client.nthreads().values()), 1), submit)


def _check_code(client: Any) -> None:
    try:
        client.submit(_with_same_code, code_digest(), str, None, pure=False).result()
    except (ImportError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"The scheduler and its workers need this same mobviz installed. ({error})"
        ) from error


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


def _itself(value: Any) -> Any:
    return value


def _with_same_code(digest: str, work: Callable[[Any], Any], shared: Any) -> Any:
    if code_digest() != digest:
        raise InputError("A worker runs another version of mobviz. Install the same one on all.")
    return work(shared)
