"""A file set, opened with the samples and SNPs that a run uses."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.ld.files import AUTOSOMES
from unbraid.io.panel.bed import Bed
from unbraid.io.panel.lists import is_listed, listed_samples
from unbraid.io.panel.pgen import Pgen
from unbraid.io.panel.plink import Fileset
from unbraid.io.text.lines import PathLike
from unbraid.ldsc.scores.genotypes import Calls, Genotypes
from unbraid.runtime import journal
from unbraid.runtime.arrays import Floats, Integers, Mask
from unbraid.runtime.pool import Pool

_LAST_HUMAN_CHROMOSOME = 26
_N_ALLELES = pl.col("A1").fill_null("").str.count_matches(",", literal=True) + 2

Samples = tuple[tuple[str, str], ...]
"""Each one's family id and own id."""


@dataclass
class PanelFilter:
    """The choices of a run, and what they have left out so far."""

    keep: PathLike | None
    extract: pl.Series | None
    maf: float
    chromosomes: Sequence[int] | None
    covariates: Callable[[Samples], Floats] | None
    dropped: Counter[str] = field(default_factory=Counter)
    unknown_samples: list[str] = field(default_factory=list)

    def genotypes(self, files: Fileset, snps: pl.DataFrame, pool: Pool) -> Genotypes:
        """Open the calls of the chosen samples. `snps` is the file set's whole list."""
        everyone, chosen = files.read_samples(), None
        if self.keep is not None:
            chosen, self.unknown_samples = listed_samples(everyone, self.keep)
        genotypes = Genotypes(_open_calls(files, snps, len(everyone), chosen, pool))
        if genotypes.degrees_of_freedom < 1:
            raise InputError(f"{self.keep or files.samples}: LD needs at least 3 samples; add more")
        if self.covariates is not None:
            samples = tuple(everyone if chosen is None else (everyone[k] for k in chosen))
            genotypes = genotypes.adjusted_for(self.covariates(samples), pool)
            if genotypes.degrees_of_freedom < 1:
                raise InputError(
                    f"--covariates (covariates=): {genotypes.n_covariates:,} are too many for "
                    f"{len(samples):,} samples; give fewer"
                )
        return genotypes

    def usable(
        self, files: Fileset, snps: pl.DataFrame, genotypes: Genotypes, pool: Pool
    ) -> pl.DataFrame:
        """Return the SNPs that pass the filters, with their MAF."""

        def narrow(kept: pl.Expr | Mask, reason: str) -> pl.DataFrame:
            left = snps.filter(kept)
            if left.is_empty():
                raise InputError(
                    f"{files.snps}: no SNP is left: each is {reason}; check the options"
                )
            self.dropped[reason] += len(snps) - len(left)
            return left

        if not self.chromosomes and (snps["CHR"] > _LAST_HUMAN_CHROMOSOME).any():
            raise InputError(
                f"{files.snps}: has more than 22 autosomes; name them with --chromosomes"
            )
        on_chromosomes = pl.col("CHR").is_in(self.chromosomes or AUTOSOMES)
        snps = narrow(on_chromosomes, f"outside --chromosomes{'' if self.chromosomes else ' 1-22'}")
        if self.extract is not None:
            snps = narrow(is_listed(snps["SNP"], self.extract), "not in --extract")
        if isinstance(genotypes.calls, Pgen):
            snps = narrow(_N_ALLELES == 2, "of more than two alleles")
        maf, varies = genotypes.screen(snps["row"].to_numpy(), pool)
        # Rounded, since 1 - 0.95 is above 0.05 and it must not matter which allele is counted.
        snps = snps.with_columns(MAF=maf.round(12), varies=varies)
        snps = narrow(pl.col("MAF") > 0, "the same in all samples")
        snps = narrow(pl.col("MAF") > self.maf, f"of MAF at most {self.maf:g}")
        return narrow(pl.col("varies"), "wholly explained by the covariates").drop("varies")

    def tell(self, source: str) -> None:
        """Count all that was left out."""
        unknown = self.unknown_samples
        journal.dropped(
            len(unknown), "line", "no such sample", source=str(self.keep), names=unknown[:100]
        )
        for reason, count in self.dropped.items():
            journal.dropped(count, "SNP", reason, source=source)


def _open_calls(
    files: Fileset, snps: pl.DataFrame, n_samples: int, chosen: Integers | None, pool: Pool
) -> Calls:
    if files.calls.endswith(".bed"):
        return Bed.open(files.calls, len(snps), n_samples, chosen)
    n_alleles = snps.select(_N_ALLELES).to_series().to_numpy().astype(np.int64)
    return Pgen.open(files.calls, n_alleles, n_samples, chosen, pool)
