"""The one place that sets numba's options. Import it, and any kernel module, on first use."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, less its import of the whole compiler and scipy.linalg before a load.

    Machine code needs only numba's runtime, and a compilation imports the rest for itself.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # These are not public names.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        return super().load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With a read-only installation and home there is nowhere to keep it, which only costs time.
    with suppress(RuntimeError):
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)
