"""Tiny LD references and GWAS files, for the tests of their readers."""

import gzip

import numpy as np
import polars as pl


def write_table(table, path, **options):
    text = pl.DataFrame(table).write_csv(**{"separator": "\t", **options}).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text, 1) if path.suffix == ".gz" else text)
    return path


def draw_scores(chromosomes=range(1, 23), n_each=10, columns=("L2",), seed=0):
    """Return LD scores of three decimals for the SNPs rs1, rs2 and so on."""
    rng, n_snps = np.random.default_rng(seed), len(chromosomes) * n_each
    return pl.DataFrame(
        {
            "CHR": np.repeat(list(chromosomes), n_each),
            "SNP": [f"rs{k + 1}" for k in range(n_snps)],
            "BP": 100 * (np.arange(n_snps) % n_each + 1),
            **{name: rng.gamma(2, 15, n_snps).round(3) for name in columns},
        }
    )


def write_scores(scores, folder, pattern="@", m=1000):
    """Write one set, by chromosome if `pattern` has an "@". Each file's .l2.M is twice `m`."""
    parts = scores.partition_by("CHR") if "@" in pattern else [scores]
    for part in parts:
        stem = pattern.replace("@", str(part["CHR"][0]))
        write_table(part, folder / f"{stem}.l2.ldscore.gz")
        n_columns = len(set(part.columns) - {"CHR", "SNP", "BP", "CM", "MAF"})
        (folder / f"{stem}.l2.M_5_50").write_text("\t".join([str(m)] * n_columns) + "\n")
        (folder / f"{stem}.l2.M").write_text("\t".join([str(2 * m)] * n_columns) + "\n")
    return folder


def swap_alleles(gwas, seed=0):
    """Describe half of the SNPs by their other allele, and half on the other strand."""
    swap, flip = (pl.Series(c) for c in np.random.default_rng(seed).random((2, len(gwas))) < 0.5)
    complement = dict(zip("ACGT", "TGCA", strict=True))
    alleles = pl.col("A1", "A2")
    return gwas.with_columns(
        A1=pl.when(swap).then("A2").otherwise("A1"),
        A2=pl.when(swap).then("A1").otherwise("A2"),
        Z=pl.when(swap).then(-pl.col("Z")).otherwise("Z"),
    ).with_columns(pl.when(flip).then(alleles.replace(complement)).otherwise(alleles))
