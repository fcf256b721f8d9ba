"""Reaching a Dask cluster, and noticing when it is gone."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from unbraid.errors import InputError, ResourceError

Answer = TypeVar("Answer")

CONNECT_SECONDS = 5
# Long enough for Dask to restart a worker that died.
NO_WORKER_SECONDS = 30
SILENT_SECONDS = 60
"""A scheduler that answers nothing for so long is taken to be lost."""
_CHECK_SECONDS = 1


@dataclass
class DaskExecutor(Executor):
    """Runs calls through a Dask client."""

    client: Any

    def submit(self, fn: Callable[..., Answer], /, *args: Any, **kwargs: Any) -> Future[Answer]:
        with self._reaching_scheduler():
            executor = self.client.get_executor(pure=False)
            future: Future[Answer] = executor.submit(fn, *args, **kwargs)
        return future

    def count_threads(self) -> int:
        """Return the threads of the workers that are there now."""
        with self._reaching_scheduler():
            return sum(self.client.nthreads(callback_timeout=SILENT_SECONDS).values())

    def answer(self, future: Future[Answer]) -> Answer:
        """Wait for a call, for as long as there is a scheduler and a worker to run it."""
        from distributed import KilledWorker

        last_seen = time.monotonic()
        while not wait([future], _CHECK_SECONDS).done and not future.cancelled():
            if self.count_threads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                raise ResourceError(
                    f"the Dask cluster has had no worker for {NO_WORKER_SECONDS} seconds; "
                    "start workers and run again"
                )
        try:
            return future.result()
        except KilledWorker:
            raise ResourceError(
                "Dask's workers died on one piece of the job again and again; give them more memory"
            ) from None
        except CancelledError:
            raise _lost() from None

    @contextmanager
    def _reaching_scheduler(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # What Dask raises depends on how far its attempt to reconnect has come.
            if isinstance(error, OSError | CancelledError) or self.client.status != "running":
                raise _lost() from None
            raise


def _lost() -> ResourceError:
    return ResourceError("the Dask scheduler was lost; start it and run again")


@contextmanager
def connect(scheduler: Any) -> Iterator[DaskExecutor]:
    """Reach the cluster at `scheduler`: an address, or a client, which is left open."""
    if not isinstance(scheduler, str):
        if not hasattr(scheduler, "get_executor"):
            raise InputError(f"scheduler= must be an address or a Dask client, not {scheduler!r}")
        yield DaskExecutor(scheduler)
        return
    try:
        from distributed import Client
    except ImportError:
        raise ResourceError("--scheduler needs Dask: install unbraid's extra `cluster`") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ResourceError(
            f"no Dask scheduler answers at {scheduler}; give its address as tcp://HOST:PORT"
        ) from None
    # This client would log its own failure to reconnect as pages of tracebacks.
    with ExitStack() as cleanup:
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            cleanup.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        yield DaskExecutor(cleanup.enter_context(client))
