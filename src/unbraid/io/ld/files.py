"""Find the files that a folder or an ldsc prefix stands for."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from unbraid.errors import InputError
from unbraid.io.genome.chromosomes import chromosome_numbers
from unbraid.io.text.lines import PathLike, is_path
from unbraid.io.text.table import TextTable
from unbraid.runtime.journal import listing
from unbraid.runtime.resources import expand_home

AUTOSOMES = tuple(range(1, 23))
Chromosomes = str | int | Iterable[int] | None

_HIGHEST_CHROMOSOME = 99
_SCORES = re.compile(r"\.l2\.ldscore(\.gz|\.bz2)?$")


def parse_chromosomes(chromosomes: Chromosomes) -> tuple[int, ...] | None:
    """Return the chromosomes named, in order.

    >>> parse_chromosomes("7, 1-3"), parse_chromosomes(22)
    ((1, 2, 3, 7), (22,))
    """
    if chromosomes is None:
        return None
    parts = chromosomes if isinstance(chromosomes, Iterable) else [chromosomes]
    text = parts if isinstance(parts, str) else ",".join(map(str, parts))
    numbers: set[int] = set()
    for part in text.lower().replace("chr", "").split(","):
        span = re.fullmatch(r"\s*([1-9]\d?)\s*(?:-\s*(\d\d?)\s*)?", part)
        if not span or not (named := range(int(span[1]), int(span[2] or span[1]) + 1)):
            raise InputError(f"--chromosomes (chromosomes=) {text!r}: write it as 1-22 or 1,2,7-9")
        numbers.update(named)
    return tuple(sorted(numbers))


def format_chromosomes(numbers: Iterable[int]) -> str:
    """Undo `parse_chromosomes`.

    >>> format_chromosomes([1, 2, 3, 7])
    '1-3,7'
    """
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def chromosome_stem(prefix: str, chromosome: int) -> str:
    """Put the chromosome in place of "@" in the prefix, or else after it."""
    # A folder such as /home/me@lab is only a folder.
    folder, name = os.path.split(prefix)
    if "@" not in name and ("@" not in folder or Path(folder).is_dir()):
        return f"{prefix}{chromosome}"
    if "@" in name and Path(folder).is_dir():
        return prefix.removesuffix(name) + name.replace("@", str(chromosome))
    return prefix.replace("@", str(chromosome))


def existing(name: str) -> Path | None:
    """Return the file of this name, compressed or not, that ldsc would take."""
    paths = (name + suffix for suffix in (".bz2", ".gz", ""))
    return next((Path(path) for path in paths if Path(path).is_file()), None)


def last_number(prefix: str) -> int | None:
    """Return the number with which a prefix ends, if it could be a chromosome's.

    >>> last_number("ld07"), last_number("hm3"), last_number("ukb500")
    (7, 3, None)
    """
    return int(found[0]) if (found := re.search(r"(?<!\d)\d\d?$", prefix)) else None


def chromosomes_in(path: PathLike) -> set[int]:
    """Return the chromosomes in a table's first column, or none if it cannot be read."""
    with suppress(InputError), TextTable(path) as table:
        names = table.read({"CHR": 0}, {}, header_is_data=True)["CHR"].unique()
        return set(chromosome_numbers(names)) - {0}
    return set()


def numbered_prefix_files(
    prefix: str, suffix: str, chromosomes: Iterable[int]
) -> dict[int | None, Path]:
    """Return what jobs wrote under a prefix such as hm3, which chromosome 3 took as its own."""
    if (own := last_number(prefix)) and (single := existing(prefix + suffix)):
        paths = {k: existing(chromosome_stem(prefix, k) + suffix) for k in chromosomes}
        others = [path for k, path in paths.items() if k != own]
        if others and all(others) and chromosomes_in(single) == {own}:
            return {k: path if path and k != own else single for k, path in paths.items()}
    return {}


@dataclass(frozen=True)
class ScoreFiles:
    """The files of one set of LD scores, by chromosome. A single file is under None."""

    name: str
    paths: Mapping[int | None, Path]

    @property
    def stems(self) -> dict[int | None, str]:
        """Each path less its suffixes, beside which lie the M, annot and frq files."""
        return {key: _SCORES.sub("", str(path)) for key, path in self.paths.items()}


def split_references(references: PathLike | Iterable[PathLike]) -> list[str]:
    """Return the members of a list, or of a comma list, of references."""
    if not is_path(references):
        return [os.fspath(reference) for reference in references]
    text = os.fspath(references)
    folder, name = os.path.split(text)
    is_one = Path(text).exists() or ("," not in name and Path(folder).is_dir())
    return [text] if is_one else text.split(",")


def find_scores(reference: PathLike, chromosomes: Chromosomes = None) -> ScoreFiles:
    """Find a set of LD scores from its folder, its prefix or the name of its one file."""
    name, wanted = os.fspath(reference), parse_chromosomes(chromosomes)
    # A Path loses the slash with which a prefix may end.
    prefix = f"{expand_home(name).absolute()}{'/' if name.endswith('/') else ''}"
    if Path(prefix).is_dir() and not _has_scores(prefix):
        prefix = _only_prefix(Path(prefix), name)
    if paths := numbered_prefix_files(prefix, ".l2.ldscore", wanted or AUTOSOMES):
        return ScoreFiles(name, paths)
    if single := existing(f"{_SCORES.sub('', prefix)}.l2.ldscore"):
        return ScoreFiles(name, {None: Path(prefix) if _SCORES.search(prefix) else single})
    found = {number: _scores_of(prefix, number) for number in wanted or AUTOSOMES}
    if missing := [number for number, path in found.items() if not path]:
        raise InputError(_complaint(name, prefix, missing))
    if not wanted and _scores_of(prefix, 23) and _scores_of(prefix, 24):
        raise InputError(f"{name}: has more than 22 chromosomes; name them with --chromosomes")
    return ScoreFiles(name, {number: path for number, path in found.items() if path})


def find_allele_list(files: ScoreFiles) -> Path | None:
    """Return the list of SNPs with their alleles that lies beside a reference, if there is one.

    A list and its packed copy count as one. Of several, only HapMap3's is known to belong there.
    """
    folder = next(iter(files.paths.values())).parent
    found = sorted([*folder.glob("*.snplist"), *folder.glob("*.snplist.gz")], reverse=True)
    lists = {path.name.removesuffix(".gz"): path for path in found if _has_alleles(path)}
    return next(iter(lists.values())) if len(lists) == 1 else lists.get("w_hm3.snplist")


def _has_alleles(path: Path) -> bool:
    """PLINK gives the same suffix to its lists of names alone."""
    with suppress(InputError), TextTable(path, block_bytes=1 << 14) as table:
        return len(table.find_each("SNP", "A1", "A2")) == 3
    return False


def _scores_of(prefix: str, chromosome: int) -> Path | None:
    return existing(f"{chromosome_stem(prefix, chromosome)}.l2.ldscore")


def _has_scores(prefix: str) -> bool:
    return bool(existing(f"{prefix}.l2.ldscore") or _scores_of(prefix, 1))


def _only_prefix(folder: Path, name: str) -> str:
    stems = {_SCORES.sub("", path.name) for path in folder.iterdir() if _SCORES.search(path.name)}
    if len(stems) == 1 and not any(stem.isdigit() for stem in stems):
        return str(folder / stems.pop())
    patterns = {re.sub(r"(?<!\d)[1-9]\d?(?!\d)(?=\D*$)", "@", stem) for stem in stems}
    if len(patterns) > 1 and "@" not in patterns:
        choices = listing(sorted(pattern.removesuffix("@") for pattern in patterns))
        raise InputError(f"{name}: holds several sets of LD scores; add one prefix: {choices}")
    return str(folder / (patterns.pop() if len(patterns) == 1 else "@"))


def _complaint(name: str, prefix: str, missing: list[int]) -> str:
    present = [number for number in range(1, _HIGHEST_CHROMOSOME) if _scores_of(prefix, number)]
    if not present:
        return (
            f"{name}: no *.l2.ldscore.gz files there; give the folder or prefix of the LD scores, "
            "or a name from `unbraid reference list`"
        )
    return (
        f"{name}: no LD scores for chromosome {format_chromosomes(missing)}; copy the files "
        f"again, or use the rest with --chromosomes {format_chromosomes(present)} (chromosomes=)"
    )
