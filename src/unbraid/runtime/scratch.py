"""Folders for a run's temporary files, and the removal of those that killed runs left."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from unbraid.runtime.locks import is_held, taking_turns
from unbraid.runtime.resources import cache_folder

SCRATCH = "scratch"
"""The part of the cache that holds what a cluster's workers must reach."""
SCRATCH_SUFFIX = ".unbraid-scratch"
_ABANDONED_SECONDS = 7 * 24 * 3600


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a folder that is removed afterwards, by default among the temporary files."""
    with (
        tempfile.TemporaryDirectory(SCRATCH_SUFFIX, _this_machine(), parent, True) as name,
        taking_turns(folder := Path(name)),
    ):
        yield folder


def remove_abandoned() -> None:
    """Remove the scratch folders whose runs have died."""
    for folder in _all_folders():
        with suppress(OSError):
            # A lock on shared storage may not reach other machines.
            held = is_held(folder) if folder.name.startswith(_this_machine()) else None
            # A run locks its folder before it writes there, so an empty one may be just starting.
            is_dead = held is False and any(folder.iterdir())
            is_old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
            if is_dead or (is_old and not held):
                shutil.rmtree(folder, ignore_errors=True)


def scratch_contents() -> dict[Path, int]:
    """Return the bytes in each scratch folder."""
    sizes = {}
    for folder in _all_folders():
        with suppress(OSError):  # Its run may be removing it.
            sizes[folder] = sum(file.stat().st_size for file in folder.rglob("*"))
    return sizes


def clear_scratch() -> int:
    """Remove every scratch folder that is not seen to be in use, and return their bytes."""
    unused = {folder: size for folder, size in scratch_contents().items() if not is_held(folder)}
    for folder in unused:
        shutil.rmtree(folder, ignore_errors=True)
    return sum(size for folder, size in unused.items() if not folder.exists())


def _all_folders() -> list[Path]:
    found: list[Path] = []
    for place, below in (tempfile.gettempdir, ""), (cache_folder, "*/"):
        with suppress(OSError):
            found += Path(place()).glob(f"{below}????????*{SCRATCH_SUFFIX}")
    return found


def _this_machine() -> str:
    name = os.uname().nodename if hasattr(os, "uname") else ""
    return f"{crc32(name.encode()):08x}"
