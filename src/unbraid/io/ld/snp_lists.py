"""The SNPs that a list, a file or an LD reference names."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from unbraid.errors import InputError
from unbraid.io.ld.annotations import read_snp_column
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.ld.files import Chromosomes, find_scores
from unbraid.io.panel.lists import read_ids
from unbraid.io.panel.plink import as_prefix
from unbraid.io.text.lines import is_path


def as_names(listed: Any) -> pl.Series:
    """Return one name, or a collection of them, as text."""
    several = isinstance(listed, Iterable) and not isinstance(listed, str)
    return pl.Series(values=[*map(str, listed if several else [listed])], dtype=pl.String)


def listed_snps(source: Any, chromosomes: Chromosomes) -> pl.Series | None:
    """Return the ids of a list, of a file with one on each line, or of an LD reference."""
    if source is None:
        return None
    if not is_path(source):
        return as_names(source)
    path = as_prefix(resolve_reference(source))
    if Path(path).exists() and not Path(path).is_dir() and ".l2.ldscore" not in Path(path).name:
        return read_ids(path)
    try:
        files = find_scores(path, chromosomes).paths.values()
    except InputError as error:
        raise InputError(f"no such list of SNPs, and as a reference, {error}") from None
    return pl.concat(map(read_snp_column, files))
