"""Hand a server's freed memory back to the system."""

import ctypes
import gc
import platform
from threading import Event
from time import monotonic, sleep
from typing import NoReturn

import pyarrow as pa

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MALLOC_OPTIONS = {_M_TRIM_THRESHOLD: 2**23, _M_MMAP_THRESHOLD: 2**23, _M_ARENA_MAX: 2}
_COLLECT_S = 30
_worked = Event()


def note_work() -> None:
    _worked.set()


def release_unused() -> None:
    """Allocators keep small freed blocks for reuse, which a large array can never take up."""
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def sweep() -> NoReturn:
    """Free memory after each spell of work, and sleep while there is none."""
    pa.set_memory_pool(pa.system_memory_pool())
    if _GLIBC:  # threads get heaps of their own, and each may keep 64 MB that is free
        for option, value in _MALLOC_OPTIONS.items():
            _GLIBC.mallopt(option, value)
    while True:
        _worked.wait()
        _worked.clear()
        due = monotonic() + _COLLECT_S
        while monotonic() < due:
            sleep(1)
            release_unused()
        gc.collect()  # a Dataset and its results form cycles, which Python frees late
