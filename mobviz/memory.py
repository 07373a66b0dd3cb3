"""Hand freed memory back to the system."""

import ctypes
import sys

import pyarrow as pa


def release_unused() -> None:
    """Allocators keep small freed blocks for reuse, which a large array can never take up."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
