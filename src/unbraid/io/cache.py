"""Arrays parsed from files, kept on disk so that the next run can map them into memory.

An entry is one file: a CRC, the length of a JSON header, the header, and the raw arrays. It is
named after the state of the files that it came from, appears whole, and is checked on every use.
One that is missing, damaged or cannot be written only costs time.
"""

import hashlib
import json
import mmap
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from unbraid import __version__
from unbraid.errors import InputError
from unbraid.io.genome.snp_ids import KEY_SCHEME
from unbraid.io.text.lines import reading
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import cache_folder, writing
from unbraid.runtime.scratch import scratch_folder

KINDS = ("ld", "traits", "fits")
"""The folders of the cache that hold entries."""
DEFAULT_LIMIT_GB = 20
_ALIGNMENT = 64
_OUR_NAMES = re.compile(r"[0-9a-f]{32}\.unbraid")


@dataclass(frozen=True)
class Entry:
    """Read-only arrays with plain data about them. `path` is where they are kept, if anywhere."""

    arrays: Mapping[str, NDArray[Any]]
    facts: Mapping[str, Any] = field(default_factory=dict)
    path: Path | None = None


def cached(
    kind: str,
    files: Iterable[Path],
    settings: object,
    build: Callable[[], Entry],
    root: Path | None = None,
    pool: Pool | None = None,
) -> Entry:
    """Return what `build` makes of `files` under `settings`, from the cache if it is there.

    With a `pool`, a new entry is written while the work goes on, and so has no path yet.
    """
    path = entry_path(kind, files, settings, root or cache_folder())
    with suppress(OSError, ValueError):
        entry = map_entry(path, verify=True)
        with suppress(OSError):
            os.utime(path)  # The time of last use decides what `trim` removes.
        return entry
    entry = build()
    if pool is None:
        return _keep(path, entry)
    pool.meanwhile(partial(_keep, path, entry))
    return entry


def _keep(path: Path, entry: Entry) -> Entry:
    with suppress(OSError):
        return write_entry(path, entry)
    return entry


def entry_path(kind: str, files: Iterable[Path], settings: object, root: Path) -> Path:
    """Return where `cached` keeps an entry."""
    return root / kind / f"{fingerprint(files, settings)}.unbraid"


def fingerprint(files: Iterable[Path], settings: object) -> str:
    """Return a name that changes with any of the files, without reading them whole."""
    digest = hashlib.sha256(repr((__version__, KEY_SCHEME, settings)).encode())
    for path in files:
        with reading(path), path.open("rb", buffering=0) as file:
            state = os.fstat(file.fileno())
            times = state.st_mtime_ns, state.st_ctime_ns
            digest.update(repr((state.st_ino, state.st_size, times)).encode())
            # A gzip file ends with a checksum, which tells even where the clock is coarse.
            file.seek(max(state.st_size - 4096, 0))
            digest.update(file.read())
    return digest.hexdigest()[:32]


def digest(array: NDArray[Any] | None) -> str | None:
    """Return a name for an array, as part of some settings."""
    return None if array is None else hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


def write_entry(path: Path, entry: Entry) -> Entry:
    """Write an entry, and return it with its path."""
    layout, parts, offset = {}, [], 0
    for name, array in entry.arrays.items():
        layout[name] = array.dtype.str, array.shape, offset
        padding = bytes(-array.nbytes % _ALIGNMENT)
        parts += [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, memoryview(padding)]
        offset += array.nbytes + len(padding)
    header = json.dumps([layout, entry.facts]).encode()
    header += b" " * (-(len(header) + 8) % _ALIGNMENT)
    parts.insert(0, memoryview(len(header).to_bytes(4) + header))
    crc = 0
    for part in parts:
        crc = crc32(part, crc)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as folder, writing(path):
        with (unfinished := folder / path.name).open("wb") as file:
            file.writelines([crc.to_bytes(4), *parts])
        unfinished.replace(path)
    return replace(entry, path=path)


def map_entry(path: Path, verify: bool = False) -> Entry:
    """Map an entry into memory. With `verify`, raise ValueError if it is damaged."""
    with path.open("rb", buffering=0) as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if verify and crc32(memoryview(content)[4:]) != int.from_bytes(content[:4]):
        raise ValueError(f"{path} is damaged")
    start = 8 + int.from_bytes(content[4:8])
    layout, facts = json.loads(content[8:start])
    arrays = {
        name: np.ndarray(shape, dtype, content, start + offset)
        for name, (dtype, shape, offset) in layout.items()
    }
    return Entry(arrays, facts, path)


def size_limit() -> float:
    """Return the most bytes that the entries may take between runs."""
    setting = os.environ.get("UNBRAID_CACHE_GB") or DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if float(setting) >= 0:
            return float(setting) * 1e9
    raise InputError(f"UNBRAID_CACHE_GB must be a number of gigabytes, not {setting!r}")


def contents(kind: str) -> list[tuple[float, int, Path]]:
    """Return the time of last use, the size and the path of all that unbraid put in one folder."""
    found = []
    with suppress(OSError):
        for path in (cache_folder() / kind).iterdir():
            # UNBRAID_CACHE may be a folder in which the user has an ld/ or traits/ of their own.
            if _OUR_NAMES.fullmatch(path.name):
                with suppress(OSError):  # Another run may be removing it.
                    state = path.stat()
                    found.append((state.st_mtime, state.st_size, path))
    return found


def trim(limit: float) -> None:
    """Remove the entries unused for longest until the rest fit."""
    kept = 0
    for _, size, path in sorted((item for kind in KINDS for item in contents(kind)), reverse=True):
        kept += size
        if kept > limit:
            with suppress(OSError):
                path.unlink()


def clear(kind: str) -> int:
    """Empty one folder of the cache, and return the bytes that it held."""
    items = contents(kind)
    for _, _, path in items:
        with suppress(FileNotFoundError):
            path.unlink()
    return sum(size for _, size, _ in items)
