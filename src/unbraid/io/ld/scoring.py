"""From a panel's files to those of its LD scores, a file set and a run of SNPs at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.atomic import refuse_existing
from unbraid.io.ld.annotations import SNP_COLUMNS
from unbraid.io.ld.layout import Destination
from unbraid.io.ld.panel_annotations import Source, open_annotations
from unbraid.io.ld.writer import SCORE_SUFFIXES, Outputs, new_outputs, score_decimals, score_names
from unbraid.io.panel.genetic_map import check_map
from unbraid.io.panel.lists import is_listed
from unbraid.io.panel.plink import Fileset
from unbraid.io.panel.selection import PanelFilter
from unbraid.ldsc.scores.annotations import Annotations, AnnotationSizes
from unbraid.ldsc.scores.compute import ld_score_blocks
from unbraid.ldsc.scores.genotypes import Genotypes
from unbraid.ldsc.scores.windows import Window
from unbraid.runtime import journal
from unbraid.runtime.pool import Pool
from unbraid.runtime.resources import require_memory

# The products with many annotations take half the time in single precision, whose seven digits
# are enough for a file's three decimals unless the values are large.
_MANY_ANNOTATIONS, _LARGEST_SINGLE = 20, 1000


@dataclass(frozen=True)
class _Part:
    """What goes into one set of files: the `listed` SNPs, of which some are `used`."""

    key: int | None
    source: str
    genotypes: Genotypes
    listed: pl.DataFrame
    used: pl.DataFrame
    annotations: Annotations
    annotation_files: Sequence[Path]


@dataclass
class Scoring:
    """The options of a run, and what it has met so far."""

    selection: PanelFilter
    window: Window
    annot: Sequence[Source]
    print_snps: pl.Series | None
    destination: Destination
    pool: Pool
    inputs: dict[Path, str | None] = field(default_factory=dict)
    """The files read, with their checksums where those are known."""
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("n_samples", "n_snps", "n_printed"), 0)
    )
    _names: Sequence[str] = ()
    _is_one_chromosome: bool = False
    _sizes: list[AnnotationSizes] = field(default_factory=list)
    _frames: list[pl.DataFrame] = field(default_factory=list)

    def run(self, filesets: Mapping[int | None, Fileset]) -> dict[str, pl.DataFrame]:
        """Return the tables `ld_scores`, unless it goes to files, and `annotations`."""
        if None not in filesets:
            self._claim(list(filesets))
        with self._advising(), new_outputs(self.pool, overwrite=self.destination.force) as outputs:
            for key, files in filesets.items():
                for part in self._parts(key, files):
                    self._score(part, outputs)
        sizes = reduce(add, self._sizes)
        table = pl.DataFrame({"category": self._names, "m": sizes.m, "m_5_50": sizes.m_common})
        scores = {"ld_scores": pl.concat(self._frames)} if self._frames else {}
        return scores | {"annotations": table}

    def tell(self, source: str) -> None:
        """Say what was left out, and what was computed."""
        self.selection.tell(source)
        n_samples, n_snps, n_printed, n_covariates = self.counts.values()
        journal.note(
            f"{source}: LD scores of {journal.counted(n_printed, 'SNP')}, from {n_snps:,} SNPs in "
            f"{n_samples:,} samples, within {self.window}"
            + f", adjusted for {journal.counted(n_covariates, 'covariate')}"
            * bool(n_covariates)
        )

    @contextmanager
    def _advising(self) -> Iterator[None]:
        """Keep an array of jobs from the advice to add --force, under which one would survive."""
        try:
            yield
        except InputError:
            path = Path(f"{self.destination.prefix}{SCORE_SUFFIXES[0]}")
            if self._is_one_chromosome and not self.destination.force and path.is_file():
                raise InputError(
                    f"{path}: already exists; for a file for each chromosome, end --out with a "
                    "dot, or else add --force (force=True) to replace it"
                ) from None
            raise

    def _claim(self, keys: list[int | None]) -> None:
        self.destination.claim(keys, (*SCORE_SUFFIXES, *([".frq.gz"] if self.annot else [])))

    def _parts(self, key: int | None, files: Fileset) -> Iterator[_Part]:
        snps = files.read_snps()
        parts = self.destination.parts(key, snps, files.snps)
        if key is None:
            self._is_one_chromosome = None in parts and snps["CHR"].n_unique() == 1
            self._claim(list(parts))
        genotypes = self.selection.genotypes(files, snps, self.pool)
        used = self.selection.usable(files, snps, genotypes, self.pool)
        check_map(used, self.window.unit, files.snps)
        self.counts["n_samples"] = genotypes.calls.n_samples
        self.counts["n_covariates"] = genotypes.n_covariates
        listed = pl.concat(parts.values())
        with open_annotations(self.annot, listed, len(snps), self.pool) as (annotations, checksums):
            if self._names and annotations.names != self._names:
                file = next(iter(checksums))
                raise InputError(f"{file}: has other annotations than the first chromosome's file")
            self._names = annotations.names
            self.inputs |= {Path(files.snps): None, Path(files.samples): None, **checksums}
            for own_key, own in parts.items():
                own_used = used if own_key == key else used.filter(CHR=own_key)
                if len(own_used):
                    yield _Part(
                        own_key, files.snps, genotypes, own, own_used, annotations, [*checksums]
                    )

    def _score(self, part: _Part, outputs: Outputs) -> None:
        snps, rows, printed = part.used, part.used["row"].to_numpy(), np.ones(len(part.used), bool)
        if self.print_snps is not None:
            printed = is_listed(snps["SNP"], self.print_snps)
        if not printed.any():
            raise InputError(f"{part.source}: has no SNP of --print-snps; use the same ids")
        self._sizes.append(sizes := part.annotations.sizes(rows, snps["MAF"].to_numpy(), self.pool))
        self.counts["n_snps"] += len(snps)
        self.counts["n_printed"] += int(printed.sum())
        starts, names = self.window.starts(snps), score_names(self._names)
        is_rounded = self.destination.prefix is not None and sizes.largest.max() <= _LARGEST_SINGLE
        precision = np.float32 if is_rounded and len(names) >= _MANY_ANNOTATIONS else np.float64
        blocks = ld_score_blocks(
            part.genotypes, rows, starts, part.annotations, printed, self.pool, precision
        )
        snps = snps["CHR", "SNP", "BP"].filter(printed)
        if self.destination.prefix is None:
            n_bytes = 24 * len(snps) * len(names)
            require_memory(n_bytes, "the table of LD scores", "write it to files with out=")
            self._frames.append(
                snps.hstack(pl.from_numpy(np.vstack([*blocks]), names, orient="row"))
            )
            return
        stem = self.destination.stem(part.key)
        if self.annot:
            self._write_for_overlap(part, stem, outputs)
        outputs.write_scores(stem, snps, names, blocks, sizes, score_decimals(sizes.largest))

    def _write_for_overlap(self, part: _Part, stem: str, outputs: Outputs) -> None:
        """Leave the annotations and frequencies beside the scores, where `partition` looks."""
        snps = part.listed.join(part.used["row", "MAF"], "row", "left", maintain_order="left")
        outputs.write_table(f"{stem}.frq.gz", snps["CHR", "SNP", "A1", "A2", "MAF"], decimals=8)
        target = Path(f"{stem}.annot.gz")
        if target.exists() and any(map(target.samefile, part.annotation_files)):
            if len(self.annot) == 1:
                return
            raise InputError(f"{target}: is an input, and would be replaced; choose another --out")
        refuse_existing([target], self.destination.force)
        rows, step = snps["row"].to_numpy(), part.annotations.rows_at_once
        blocks = (part.annotations.take(rows[k : k + step]) for k in range(0, len(rows), step))
        outputs.write_rows(str(target), snps[SNP_COLUMNS], self._names, blocks)
