"""What can be told of a GWAS from its file, before any of its rows are read."""

from pathlib import Path

from unbraid.io.text.lines import PathLike, reading
from unbraid.runtime.resources import expand_home


def is_parquet(path: PathLike) -> bool:
    """Say whether a file is Parquet, whatever its name."""
    if not expand_home(path).is_file():  # A look into a pipe would use up its first bytes.
        return False
    with reading(path), expand_home(path).open("rb") as file:
        return file.read(4) == b"PAR1"


def metadata_file(path: PathLike) -> Path | None:
    """Return the GWAS Catalog's description of a file, which may since have been packed or not."""
    stem = str(expand_home(path)).removesuffix(".gz")
    beside = (Path(f"{stem}{suffix}-meta.yaml") for suffix in (".gz", ""))
    return next((file for file in beside if file.is_file()), None)
