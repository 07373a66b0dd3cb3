"""Hand freed memory back to the system."""

import ctypes
import platform
import sys

import pyarrow as pa

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MALLOC_OPTIONS = {_M_TRIM_THRESHOLD: 2**23, _M_MMAP_THRESHOLD: 2**23, _M_ARENA_MAX: 2}


def release_unused() -> None:
    """Allocators keep small freed blocks for reuse, which a large array can never take up."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def keep_heaps_small() -> None:
    """For a server. Threads get heaps of their own, and glibc lets each keep 64 MB that is free."""
    pa.set_memory_pool(pa.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
