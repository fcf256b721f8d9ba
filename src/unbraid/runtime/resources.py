"""Where unbraid may keep files, and whether a job fits this machine."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from unbraid.errors import InputError, ResourceError

STANDARD_OUTPUT = "standard output"

# Asking the system costs milliseconds, which a small job should not pay.
_ALWAYS_FITS = 200_000_000
_thread_limit: int | None = None


def expand_home(path: str | os.PathLike[str]) -> Path:
    """Return the path with ~ expanded. Unlike `Path.expanduser`, it lets a name begin with ~."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Return the root of every cache and store. It may not exist, or not be writable."""
    if moved := os.environ.get("UNBRAID_CACHE"):
        return expand_home(moved).absolute()
    variable, usual, name = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local", "unbraid/unbraid/Cache"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches", "unbraid"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache", "unbraid"))
    folder = expand_home(os.environ.get(variable) or usual) / name
    # A container's user may have no home, and then nothing can be kept.
    return folder if folder.is_absolute() else os.devnull / folder


def available_cores() -> int:
    """Return the cores that this process may use, which a batch queue may have limited."""
    if _thread_limit:
        return _thread_limit
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_threads(count: int) -> None:
    """Make `count` this process's default number of threads."""
    global _thread_limit
    _thread_limit = cap_threads(count)


def address_limit() -> int | None:
    """Return the bytes that `ulimit -v` allows, if it is set."""
    if sys.platform != "linux":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


def cap_threads(count: int | None) -> int | None:
    """Hold the numerical libraries to `count` threads, and return it."""
    # These libraries size their pools when first imported, which is still to come.
    if count and "numpy" not in sys.modules:
        for name in ("POLARS_MAX", "OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "RAYON_NUM"):
            os.environ[f"{name}_THREADS"] = str(count)
    return count


def available_memory() -> int:
    """Return the bytes that this process can still allocate."""
    import psutil

    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        used = psutil.Process().memory_info()
        limits += [limit - used.rss for limit in _control_group_limits()]
        if address_space := address_limit():
            limits.append(address_space - used.vms)
    return max(min(limits), 0)


def _control_group_limits() -> Iterator[int]:
    """Yield the memory caps by which Slurm and containers hold this process."""
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for level in (group, *group.parents):
            for cap in (level / "memory.max", "memory" / level / "memory.limit_in_bytes"):
                file = "/sys/fs/cgroup" / cap
                if os.access(file, os.R_OK) and (limit := file.read_text().strip()).isdigit():
                    yield int(limit)


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse, before it starts, work that cannot fit in memory."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := available_memory()):
        raise ResourceError(
            f"{what} needs about {size(n_bytes)} of memory, and {size(free)} is free; {remedy}"
        )


def require_disk(n_bytes: float, folder: Path, what: str, remedy: str) -> None:
    """Refuse, before it starts, work whose files cannot fit in `folder`."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if n_bytes > (free := shutil.disk_usage(existing).free):
        raise ResourceError(
            f"{what} needs about {size(n_bytes)} in {folder}, and {size(free)} is free; {remedy}"
        )


@contextmanager
def writing(place: Path | str) -> Iterator[None]:
    """Name the place in a failure to write, which the system reports without one."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(place)) from None


@contextmanager
def refusing_bad_paths() -> Iterator[None]:
    """Refuse a path that cannot even be looked at, as one that is missing is refused."""
    try:
        yield
    except OSError as error:
        if error.filename and error.errno in (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP):
            raise InputError(f"{error.filename}: {error.strerror}; check the path") from error
        raise


def size(n_bytes: float) -> str:
    """Return a number of bytes as people say it.

    >>> size(2.5e9), size(3e7)
    ('2.5 GB', '30.0 MB')
    """
    unit, scale = ("GB", 1e9) if n_bytes >= 1e9 else ("MB", 1e6)
    return f"{n_bytes / scale:,.1f} {unit}"
