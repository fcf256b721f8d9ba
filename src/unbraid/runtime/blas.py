"""A cap on the threads of BLAS, which belong to the whole process."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from threadpoolctl import threadpool_limits

_lock = RLock()
_in_use: dict[threadpool_limits, bool] = {}


@contextmanager
def blas_threads(count: int) -> Iterator[None]:
    """Cap the threads. Calls on several threads end in any order, but are undone last first."""
    with _lock:
        _in_use[cap := threadpool_limits(count)] = True
    try:
        yield
    finally:
        with _lock:
            _in_use[cap] = False
            while _in_use and not next(reversed(_in_use.values())):
                _in_use.popitem()[0].restore_original_limits()
