"""Where the LD scores of a run's cell types are."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from unbraid.io.ld.aligned_scores import AlignedScores, align
from unbraid.io.ld.annotation_model import category_names
from unbraid.io.ld.cell_type_batches import CellTypes
from unbraid.io.ld.cell_types import locate, read_ldcts
from unbraid.io.ld.files import Chromosomes, ScoreFiles, find_scores
from unbraid.io.ld.reference import Reference
from unbraid.io.ld.score_set import read_m
from unbraid.io.text.lines import PathLike
from unbraid.ldsc.partition.cell_types import WIDE
from unbraid.ldsc.scores.annotations import BASE
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import expand_home


def list_cell_types(
    source: PathLike, reference: Reference, chromosomes: Chromosomes, common: bool, pool: Pool
) -> CellTypes:
    """Take the lines of an .ldcts file, or the columns of a set of scores, and fill the cache."""
    if not _is_list(source):
        sets = _align_all(pool, [find_scores(source, chromosomes)], reference)
        tested = [_tested_columns(sets[0])]
        names, groups = list(tested[0]), [[(0, k)] for k in tested[0].values()]
    else:
        lines = read_ldcts(source)
        prefixes = dict.fromkeys(prefix for line in lines for prefix in line.prefixes)
        number = {prefix: k for k, prefix in enumerate(prefixes)}
        sets = _align_all(pool, [locate(own, source, chromosomes) for own in prefixes], reference)
        tested, names = [*map(_tested_columns, sets)], [line.name for line in lines]
        groups = [
            [(number[own], k) for own in line.prefixes for k in tested[number[own]].values()]
            for line in lines
        ]
    name_of = {(k, column): name for k, own in enumerate(tested) for name, column in own.items()}
    controls = [*dict.fromkeys(name_of[column] for group in groups for column in group[1:])]
    is_narrow = len(reference.ld.m) < WIDE
    sizes = [read_m(own.files, len(own.names), common) for own in sets] if is_narrow else None
    return CellTypes(sets, names, groups, controls, sizes)


def files_read(source: PathLike, cell_types: CellTypes) -> Iterator[tuple[PathLike, str | None]]:
    """Yield the files behind the cell types, with their checksums where those are known."""
    if _is_list(source):
        yield source, None
    for own in cell_types.sets:
        yield from zip(own.files.paths.values(), own.checksums, strict=True)


def _is_list(source: PathLike) -> bool:
    is_file = expand_home(source).is_file() or str(source).endswith(".ldcts")
    return is_file and ".l2.ldscore" not in Path(source).name


def _align_all(pool: Pool, sets: Sequence[ScoreFiles], reference: Reference) -> list[AlignedScores]:
    each = partial(align, reference, pool.scratch, pool.spare(len(sets)))
    return list(pool.map(each, sets, "Reading the cell types"))


def _tested_columns(scores: AlignedScores) -> dict[str, int]:
    """Return a set's columns by name, less a base that the baseline already has."""
    names = category_names(scores.files, scores.names)
    return {name: k for k, name in enumerate(names) if name != BASE or len(names) == 1}
