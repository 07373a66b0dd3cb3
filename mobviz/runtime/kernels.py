"""How every numerical kernel is compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit`, releasing the GIL, and cached on disk if there is a place to write.

    Kernels are serial, and `thread_map` spreads them: numba's own thread pool can abort the
    server when two page runs overlap.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = partial(numba.njit, function, nogil=True, no_cfunc_wrapper=True, **options)
    try:
        return compiled(cache=True)
    except RuntimeError:  # a read-only install, and no home folder
        return compiled()
