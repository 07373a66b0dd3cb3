"""Hand freed memory back to the system."""

import ctypes
import platform
import sys

import pyarrow as pa

_M_ARENA_MAX, _ARENAS = -8, 2


def release_unused() -> None:
    """Allocators keep small freed blocks for reuse, which a large array can never take up."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def share_heaps_between_threads() -> None:
    """For a server. Allocators give threads heaps of their own, which each keep their peak."""
    pa.set_memory_pool(pa.system_memory_pool())
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)
