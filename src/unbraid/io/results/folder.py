"""Result folders: tables, other files, and the summary.json that lists them."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.errors import InputError
from unbraid.io.atomic import new_files, refuse_unwritable
from unbraid.io.results.tsv import column_types, read_tsv, write_tsv
from unbraid.io.text.lines import reading

FORMAT_VERSION = 1
SUMMARY = "summary.json"

Tables = Mapping[str, pl.DataFrame]


def check_destination(folder: Path, force: bool) -> list[str]:
    """Return the files of an earlier result in `folder`, if the user lets them be replaced."""
    if os.path.isfile(folder):  # noqa: PTH113 - Path's raises in a folder that we may not read
        raise InputError(f"{folder}: is a file; name a folder for the result")
    refuse_unwritable(folder)
    if not (folder / SUMMARY).exists():
        return []
    files: list[str] = read_summary(folder)["folder"]["files"]
    if not force:
        raise InputError(
            f"{folder}: holds an earlier result; add --force (force=True) to replace it"
        )
    return files


def refuse_clashes(folder: Path, names: Iterable[str], earlier: list[str]) -> None:
    """Stop if a file to be written would replace one of the user's."""
    for name in names:
        if name not in earlier and (folder / name).exists():
            raise InputError(f"{folder / name}: is not from an earlier result; move it away")


def write_folder(
    folder: Path,
    tables: Tables,
    summary: Mapping[str, Any],
    attachments: Mapping[str, str],
    *,
    force: bool = False,
    add_files: Callable[[Path], None] | None = None,
) -> None:
    """Write a result whole or not at all. `add_files` may put more files into a given folder."""
    earlier = check_destination(folder, force)
    with new_files(folder, earlier, last=SUMMARY, overwrite=False) as staging:
        for name, table in tables.items():
            write_tsv(table, staging / f"{name}.tsv")
        for name, text in attachments.items():
            (staging / name).write_text(text, "utf-8")
        if add_files:
            add_files(staging)
        shapes = {
            name: {"rows": len(table), "columns": column_types(table)}
            for name, table in tables.items()
        }
        contents = {"tables": shapes, "attachments": list(attachments), "files": []}
        record = {**summary, "format_version": FORMAT_VERSION, "folder": contents}
        earlier[:] = check_destination(folder, force)  # Another run may have finished meanwhile.
        _seal(staging, folder, record, earlier)


def replace_added_files(folder: Path, add_files: Callable[[Path], None]) -> None:
    """Replace what `add_files` put into a result folder, leaving its tables untouched."""
    record = read_summary(folder)
    contents = record["folder"]
    kept = [*(f"{name}.tsv" for name in contents["tables"]), *contents["attachments"]]
    earlier = [name for name in contents["files"] if name not in kept]
    with new_files(folder, earlier, last=SUMMARY, overwrite=False) as staging:
        add_files(staging)
        _seal(staging, folder, {**record, "folder": {**contents, "files": kept}}, earlier)


def _seal(staging: Path, folder: Path, record: Mapping[str, Any], earlier: list[str]) -> None:
    """Add the summary, which lists the new files, unless one would replace a file of the user's."""
    new = [SUMMARY, *(path.name for path in staging.iterdir())]
    refuse_clashes(folder, new, earlier)
    contents = {**record["folder"], "files": sorted([*record["folder"]["files"], *new])}
    text = json.dumps({**record, "folder": contents}, indent=1, ensure_ascii=False, allow_nan=False)
    (staging / SUMMARY).write_text(text + "\n", "utf-8", errors="backslashreplace")


def read_folder(folder: Path) -> tuple[Tables, dict[str, Any], dict[str, str]]:
    """Return the tables, summary and attachments that `write_folder` was given."""
    if not (folder / SUMMARY).is_file():
        raise InputError(f"{folder}: has no {SUMMARY}; name a folder that --out wrote")
    summary = read_summary(folder)
    if summary.pop("format_version") > FORMAT_VERSION:
        raise InputError(f"{folder}: was written by a later unbraid; upgrade to open it")
    contents = summary.pop("folder")
    tables = {
        name: _read_table(folder / f"{name}.tsv", shape)
        for name, shape in contents["tables"].items()
    }
    with reading(folder):
        attachments = {name: (folder / name).read_text("utf-8") for name in contents["attachments"]}
    return tables, summary, attachments


def plain(value: Any) -> Any:
    """Return a value as JSON holds it: NaN is null, and data in memory is named by its type."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    return str(value) if isinstance(value, Path) else f"<{type(value).__name__}>"


def read_summary(folder: Path) -> dict[str, Any]:
    """Return summary.json as written, with the folder's table of contents."""
    try:
        summary: dict[str, Any] = json.loads((folder / SUMMARY).read_bytes())
        contents = summary["folder"]
        names = [*contents["files"], *contents["attachments"], *contents["tables"]]
        # A folder from someone else must not lead us to read or remove files outside it.
        stays_inside = all(Path(name).name == name for name in names)
        if summary["format_version"] >= 1 and summary["command"] and stays_inside:
            return summary
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{folder / SUMMARY}: is damaged or not unbraid's; use another folder")


def summary_behind(path: Path) -> dict[str, Any] | None:
    """Return the summary of the result that `path` is, or is a file of."""
    with suppress(InputError, OSError):
        summary = read_summary(path if path.is_dir() else path.parent)
        if path.name in summary.pop("folder")["files"] or path.is_dir():
            return summary
    return None


def _read_table(path: Path, shape: Mapping[str, Any]) -> pl.DataFrame:
    try:
        table = read_tsv(path, shape["columns"])
        if len(table) == shape["rows"]:
            return table
    except (OSError, pl.exceptions.PolarsError):
        pass
    raise InputError(f"{path}: is missing or has changed since it was written; run the job again")
