"""The one place that sets numba's options. Import it, and any kernel module, on first use."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With a read-only installation and home there is nowhere to keep it, which only costs time.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
