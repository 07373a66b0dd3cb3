"""Where parts are worked on: this machine's threads, or the workers of a Dask scheduler."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from mobviz.batch.identity import code_digest
from mobviz.errors import InputError
from mobviz.parallel import core_count

_CONNECT_S = 10
_AHEAD = 2  # parts handed over for each thread, so that none waits for its next


class Workers(Protocol):
    def room(self, uses_all_cores: bool) -> int:
        """How many parts to have under way."""

    def share(self, value: Any) -> Any:
        """What to submit in place of a value that many parts need."""

    def submit(self, work: Callable[[Any], Any], shared: Any) -> Future: ...


@contextmanager
def workers_at(scheduler: str | None, say: Callable[[str], None]) -> Iterator[Workers]:
    if scheduler is None:
        pool = ThreadPoolExecutor(core_count())
        try:
            yield _Threads(pool)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    with _connect(scheduler) as client:
        from distributed import KilledWorker

        if not client.nthreads():
            say("Waiting for a worker to join the scheduler.")
        try:
            cluster = _Cluster(client)
            yield cluster
        except KilledWorker as error:
            raise InputError(
                "One part ended every worker that took it, most likely for want of memory. "
                "The same command resumes."
            ) from error
        except CancelledError as error:
            raise InputError("The scheduler was lost. The same command resumes.") from error


class _Threads:
    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def room(self, uses_all_cores: bool) -> int:
        return 1 if uses_all_cores else core_count()

    def share(self, value: Any) -> Any:
        return value

    def submit(self, work: Callable[[Any], Any], shared: Any) -> Future:
        return self._pool.submit(work, shared)


class _Cluster:
    """Data travels in the tasks, which the scheduler keeps, so it can redo what a worker loses."""

    def __init__(self, client: Any) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._code = code_digest()
        try:
            client.submit(_with_same_code, self._code, str, None, pure=False).result()
        except (ImportError, AttributeError, RuntimeError) as error:
            raise InputError(
                f"The scheduler and its workers need this same mobviz installed. ({error})"
            ) from error

    def room(self, uses_all_cores: bool) -> int:
        return _AHEAD * max(sum(self._client.nthreads().values()), 1)

    def share(self, value: Any) -> Any:
        with _large_tasks():
            return self._client.submit(partial(_itself, value), pure=False)

    def submit(self, work: Callable[[Any], Any], shared: Any) -> Future:
        with _large_tasks():
            return self._executor.submit(_with_same_code, self._code, work, shared)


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


@contextmanager
def _large_tasks() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _itself(value: Any) -> Any:
    return value


def _with_same_code(digest: str, work: Callable[[Any], Any], shared: Any) -> Any:
    if code_digest() != digest:
        raise InputError("A worker runs another version of mobviz. Install the same one on all.")
    return work(shared)
