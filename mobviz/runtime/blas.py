"""Keep the linear algebra libraries to one thread while a model is fitted.

Their own threads spin between small calls, and take the cores from real work.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()
_holders: list[None] = []
_limit = ExitStack()


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # it has its own copy, which must be loaded to be found

    return ThreadpoolController()


@contextmanager
def single_threaded() -> Iterator[None]:
    """The limit is for the whole process, so the first fit sets it and the last one lifts it."""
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
