"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unbraid.errors import InputError
from unbraid.runtime.resources import writing


def _hidden_name(label: str) -> str:
    return f".unbraid-{label}-{os.urandom(6).hex()}"


def refuse_empty(out: object) -> None:
    """Refuse the "" that an unset variable leaves, which would mean the current folder."""
    if out == "":
        raise InputError("--out (out=) is empty; name a place to write")


def refuse_existing(paths: Iterable[Path], force: bool) -> None:
    """Stop, before the work, if it would replace a file that the user has not given up."""
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path}: is a folder; name a file to write")
        if path.exists() and not force:
            raise InputError(f"{path}: already exists; add --force (force=True) to replace it")


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, with the same suffixes, that becomes `path` on success."""
    with new_files(path.parent) as staging, writing(path):
        yield staging / path.name


@contextmanager
def new_files(folder: Path, replacing: Iterable[str] = (), last: str = "") -> Iterator[Path]:
    """Yield an empty folder to fill, whose files move into `folder` together on success.

    The files named in `replacing` go. The one named `last` marks the set as whole, so it is the
    first to go and the last to come.
    """
    folder = Path(os.path.realpath(folder))  # `resolve` raises RuntimeError on a loop of links.
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    staging = existing / _hidden_name("unfinished")
    try:
        staging.mkdir()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    try:
        with writing(folder):
            yield staging
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            if existing != folder:
                staging.rename(folder)
                return
        except OSError:
            if not folder.is_dir():  # Otherwise another run has just made it.
                raise
        _move_in(staging, folder, replacing, last)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _move_in(staging: Path, folder: Path, replacing: Iterable[str], last: str) -> None:
    new = [path.name for path in staging.iterdir()]
    old = [name for name in {*new, *replacing} if (folder / name).is_file()]
    if len(new) == 1 and set(old) <= set(new):
        (staging / new[0]).replace(folder / new[0])
        return
    earlier = folder / _hidden_name("earlier")
    earlier.mkdir()
    moves = [(folder / name, earlier / name) for name in sorted(old, key=last.__ne__)]
    moves += [(staging / name, folder / name) for name in sorted(new, key=last.__eq__)]
    started = []
    try:
        for source, target in moves:
            started.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(started):
            if not source.exists():
                target.replace(source)
        earlier.rmdir()
        raise
    shutil.rmtree(earlier)
