"""The one place that sets numba's options. Import it, and any kernel module, on first use."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# `_load` uses private names, so a later numba loads in its own way until the tests pass on it.
LOADS_QUICKLY = numba.version_info.short <= (0, 68)


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With a read-only installation and home there is nowhere to keep it, which only costs time.
    with suppress(RuntimeError):
        compiled.enable_caching()
        if LOADS_QUICKLY:
            cache = compiled._cache
            cache.load_overload = partial(_load, cache, cache.load_overload)
    return cast(Function, compiled)


def _load(cache: Any, usual: Callable[..., Any], signature: Any, context: Any) -> Any:
    """Load stored machine code without first importing numba's compiler and scipy.linalg."""
    with suppress(Exception):
        from numba.core.runtime import rtsys

        rtsys.initialize(context)
        return cache._load_overload(signature, context)
    return usual(signature, context)
