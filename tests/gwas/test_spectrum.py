"""Files as MungeSumstats writes them, in which only the bases say which allele is counted."""

import numpy as np
import polars as pl
import pytest

from unbraid import InputError, munge


def table(reference, alternative, frequency, z):
    """Return the file of that program's default: the effect and FRQ are those of A2."""
    names = [f"rs{k + 1}" for k in range(len(z))]
    columns = {"SNP": names, "CHR": 1, "BP": np.arange(len(z)) + 1, "A1": reference}
    return pl.DataFrame(columns | {"A2": alternative, "FRQ": frequency, "Z": z, "N": 50_000})


@pytest.fixture(params=["simulated", "real"])
def counts_a2(request):
    if request.param == "real":
        path = request.getfixturevalue("data") / "gwas" / "raw" / "ukb_height_chr22.fastGWA.gz"
        real = pl.read_csv(path, separator="\t")  # Its A1 is the genome's allele.
        return table(real["A1"], real["A2"], 1 - real["AF1"], -real["BETA"] / real["SE"])
    rng = np.random.default_rng(0)
    frequency = rng.beta(1, 2, 20_000)
    is_a = rng.random(len(frequency)) < 0.6 - 0.2 * frequency
    bases = np.where(is_a, "G", "A"), np.where(is_a, "A", "G")
    return table(*bases, frequency, rng.normal(size=len(frequency)))


def swapped(frame):
    return frame.with_columns(A1="A2", A2="A1")


def test_frequencies_of_a2_stop_the_run(counts_a2):
    with pytest.raises(InputError, match=r"FRQ is the frequency of A2.*effect_allele=A2"):
        munge(counts_a2)
    named, usual = munge(counts_a2, columns={"effect_allele": "A2"}), munge(swapped(counts_a2))
    assert named.sumstats.equals(usual.sumstats)
    assert not [*named.warnings, *usual.warnings]


def test_the_genome_s_allele_may_be_the_effect_allele(counts_a2):
    counts_a1 = counts_a2.with_columns(FRQ=1 - pl.col("FRQ"))
    assert not munge(counts_a1).warnings
    minor = counts_a2.with_columns(FRQ=pl.min_horizontal("FRQ", 1 - pl.col("FRQ")))
    for undecided in (counts_a2.drop("FRQ"), minor):
        with pytest.raises(InputError, match=r"A1 is the genome's own.*effect_allele=A2"):
            munge(undecided)
        named = munge(undecided, columns={"effect_allele": "A2"})
        assert named.sumstats.equals(munge(swapped(undecided)).sumstats)


def test_its_ldsc_format_is_not_turned_round(counts_a2):
    marked = counts_a2.with_columns(IMPUTATION_SNP=True)
    with pytest.raises(InputError, match="FRQ is the frequency of A1"):
        munge(swapped(marked))
    named = munge(swapped(marked), columns={"effect_allele": "A1"})
    assert named.sumstats.equals(munge(marked).sumstats)
