"""The one way to run independent pieces of a job: on threads, or unchanged on a Dask cluster.

A piece is a call of a module-level function on picklable arguments. It gets the large inputs that
it has in common with others through `Pool.share` or an absolute path, and may be run twice.
"""

import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import tee
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from unbraid.errors import InputError
from unbraid.runtime.blas import blas_threads
from unbraid.runtime.cluster import DaskExecutor, connect
from unbraid.runtime.parcel import Parcel, work_on
from unbraid.runtime.progress import stage
from unbraid.runtime.resources import available_cores, cache_folder, require_disk, writing
from unbraid.runtime.scratch import SCRATCH, remove_abandoned, scratch_folder

Piece = TypeVar("Piece")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class SharedArray:
    """A small handle to a large array, in memory or in a .npy file."""

    source: NDArray[Any] | Path

    @classmethod
    def of(cls, array: NDArray[Any], folder: Path | None) -> "SharedArray":
        """Return a handle to `array`, which goes into a new file if there is a `folder`."""
        if folder is None:
            return cls(array)
        require_disk(array.nbytes, folder, "sharing an array", "move UNBRAID_CACHE")
        with writing(path := folder / f"{uuid4().hex}.npy"):
            np.save(path, array)
        return cls(path)

    def get(self) -> NDArray[Any]:
        """Return the array, which the caller must not change."""
        if isinstance(self.source, Path):
            # Copy-on-write, since numba compiles a second time for read-only arrays.
            return np.asarray(np.load(self.source, mmap_mode="c"))
        return self.source


@dataclass
class Pool:
    """Workers. `Pool()` runs every piece in the calling thread."""

    executor: Executor | None = None
    n_workers: int = 1
    remote: bool = False
    cleanup: ExitStack = field(default_factory=ExitStack)

    def map(
        self, function: Callable[[Piece], Answer], pieces: Iterable[Piece], label: str
    ) -> Iterator[Answer]:
        """Yield the answers in the order of the pieces, of which only a few are held at once."""
        total = len(pieces) if isinstance(pieces, Sized) else None
        with stage(label, total) as progress:
            if self.executor is None or (total == 1 and not self.remote):
                answers: Iterator[Answer] = map(function, pieces)
            elif self.remote:
                answers = self._run_remotely(self.executor, function, pieces)
            else:
                answers = self._run_ahead(self.executor, function, pieces)
            for answer in answers:
                progress.done += 1
                yield answer

    def run(self, work: Callable[[], Answer], label: str) -> Answer:
        """Do one piece of work: on a cluster's worker, or else in the calling thread."""
        [answer] = self.map(operator.call, [work], label)
        return answer

    def _run_remotely(
        self, executor: Executor, function: Callable[[Piece], Answer], pieces: Iterable[Piece]
    ) -> Iterator[Answer]:
        work = partial(work_on, self.scratch, Parcel.of(function, self.scratch))
        parcels, sent = tee(Parcel.of(piece, self.scratch) for piece in pieces)
        for answer, parcel in zip(self._run_ahead(executor, work, parcels), sent, strict=True):
            yield answer.open()
            answer.discard()
            parcel.discard()

    def _run_ahead(
        self, executor: Executor, function: Callable[[Piece], Answer], pieces: Iterable[Piece]
    ) -> Iterator[Answer]:
        pending: deque[Future[Answer]] = deque()
        answer = executor.answer if isinstance(executor, DaskExecutor) else Future.result
        try:
            with blas_threads(1):
                for piece in pieces:
                    pending.append(executor.submit(function, piece))
                    if len(pending) > 2 * self.n_workers:
                        yield answer(pending.popleft())
                while pending:
                    yield answer(pending.popleft())
        finally:
            for future in pending:
                future.cancel()

    @property
    def local(self) -> "Pool":
        """Workers in this process, for pieces such as blocks of text that are not worth sending."""
        return Pool() if self.remote else self

    def spare(self, n_pieces: int) -> "Pool | None":
        """Return this pool if a piece may use it too: a lone one runs in the calling thread."""
        return self if n_pieces == 1 and not self.remote else None

    def meanwhile(self, chore: Callable[[], object]) -> None:
        """Do a chore by the time the pool closes: on a thread if there is one, else at once."""
        if self.executor is None or self.remote:
            chore()
        else:
            self.cleanup.callback(self.executor.submit(chore).result)

    def share(self, array: NDArray[Any]) -> SharedArray:
        """Return a handle through which pieces can read `array`."""
        return SharedArray.of(array, self.shared_folder)

    @property
    def shared_folder(self) -> Path | None:
        """Where a piece leaves arrays for later ones, or None if all are in one process."""
        return self.scratch if self.remote else None

    @cached_property
    def scratch(self) -> Path:
        """A folder that every worker can reach, removed when the pool closes."""
        parent = cache_folder() / SCRATCH if self.remote else None
        if parent:
            parent.mkdir(parents=True, exist_ok=True)
        return self.new_folder(parent)

    def new_folder(self, parent: Path | None) -> Path:
        """Make a folder that is removed when the pool closes, by default among temporary files."""
        return self.cleanup.enter_context(scratch_folder(parent))


@contextmanager
def open_pool(threads: int | None = None, scheduler: Any = None) -> Iterator[Pool]:
    """Start threads, or reach the cluster at `scheduler`: an address or a Dask client."""
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise InputError(f"--threads (threads=) must be a whole number from 1, not {threads!r}")
    # Once a block this large is freed, glibc keeps smaller ones for reuse. Otherwise each
    # temporary array goes back to the system, and its page faults cost a third of a short run.
    np.empty(30 << 20, np.uint8)
    remove_abandoned()
    with ExitStack() as cleanup:
        if threads:
            cleanup.enter_context(blas_threads(threads))
        n_threads = threads or available_cores()
        if scheduler is not None:
            cluster = cleanup.enter_context(connect(scheduler))
            yield Pool(cluster, max(cluster.count_threads(), n_threads), True, cleanup)
        elif n_threads == 1:
            yield Pool(cleanup=cleanup)
        else:
            with ThreadPoolExecutor(n_threads) as executor:
                yield Pool(executor, n_threads, False, cleanup)
