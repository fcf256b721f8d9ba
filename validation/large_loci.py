"""How well is h² estimated when large loci hold much of it?

Run with `python -m validation.large_loci`. Each GWAS is compared with its own true h², 0.4. A tenth
of the LD blocks form an annotation, which holds the large loci and a fair share of the small ones.
A second trait shares the small effects, and half of the large loci, for rg.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unbraid.ldsc.ld import LD
from unbraid.ldsc.own_fit import ChosenSnps, OwnFit, Selection
from unbraid.ldsc.pairs.all_pairs import all_pairs
from unbraid.ldsc.partition.enrichment import LociInAnnotations, Overlap, chi2_limit, enrichment
from unbraid.ldsc.trait import Trait
from unbraid.runtime.arrays import Floats, Mask
from unbraid.simulate.gwas_genome import Genome, synthetic_genome

H2, SMALL_SHARE_OF_SNPS, SMALL_RG = 0.4, 0.02, 0.5
MOST_BIAS, MOST_SE_RATIO, COVERAGE = 0.03, 1.5, (0.92, 0.98)


@dataclass(frozen=True)
class Setting:
    n: int
    large_share: float
    n_loci: int
    signals: int = 1
    """Causal SNPs in each large locus."""
    width: int = 40
    """They lie within this many SNPs."""
    typed: float = 0.95
    """The share of the reference's SNPs that a GWAS has."""


DIFFUSE = 0.3, 3, 150, 200
SETTINGS = [
    Setting(n, *rest)
    for n in (100_000, 700_000)
    for rest in ((0, 1), (0.3, 1), (0.3, 3), (0.3, 100), (0.3, 10, 3), (0.3, 1, 3), DIFFUSE)
]


def draw_effects(rng: np.random.Generator, inside: Mask, setting: Setting) -> Floats:
    """Return two traits' effects, as (2, n_snps)."""
    n_snps = len(inside)
    small, large = np.zeros((2, 2, n_snps))
    causal = rng.choice(n_snps, int(SMALL_SHARE_OF_SNPS * n_snps), replace=False)
    small[:, causal] = rng.multivariate_normal(
        [0, 0], [[1, SMALL_RG], [SMALL_RG, 1]], len(causal)
    ).T
    first = rng.choice(np.flatnonzero(inside[: -setting.width]), setting.n_loci, replace=False)
    for offsets in [0, *rng.integers(1, setting.width, (setting.signals - 1, setting.n_loci))]:
        large[0, first + offsets] = rng.standard_normal(setting.n_loci)
    large[1] = large[0] * np.repeat(rng.random(n_snps // 1000 + 1) < 0.5, 1000)[:n_snps]
    small *= np.sqrt((1 - setting.large_share) * H2 / (small[0] @ small[0]))
    return small + large * np.sqrt(setting.large_share * H2 / (large[0] @ large[0]))


def draw_trait(
    rng: np.random.Generator, genome: Genome, effects: Floats, setting: Setting
) -> Trait:
    z = np.sqrt(setting.n) * genome.marginal_effects(effects) + genome.ld.noise(rng)
    rows = np.flatnonzero(rng.random(len(z)) > 1 - setting.typed).astype(np.int32)
    return Trait(rows, z[rows], np.array([float(setting.n)]), np.ones(len(rows), np.int8))


def fit(ld: LD, trait: Trait, selection: Selection) -> OwnFit:
    snps = ChosenSnps.of(ld, trait, selection)
    regression = snps.regression
    return snps.finish(regression.iterated() if len(ld.m) == 1 else regression.one_pass())


def replicate(
    rng: np.random.Generator, genome: Genome, inside: Mask, setting: Setting, more: bool
) -> list[dict[str, object]]:
    """Fit one GWAS. With `more`, in two other ways too, and with its enrichment and an rg."""
    effects, total = draw_effects(rng, inside, setting), genome.snps["L2"].to_numpy()
    traits = [draw_trait(rng, genome, own, setting) for own in effects[: 1 + more]]
    # Linked causal SNPs add to, or cancel, each other's effects.
    covariance = effects @ np.array([genome.ld.spread(own) for own in effects[: 1 + more]]).T
    line, rows = LD(total, total, np.array([genome.m])), []
    for method, selection in (
        ("default", Selection()),
        ("keep loci", Selection(loci_apart=False)),
        ("χ² limit", Selection(chi2_max=chi2_limit(traits[0].n), loci_apart=False)),
    )[: 3 if more else 1]:
        own = fit(line, traits[0], selection)
        error = own.fit.total - covariance[0, 0]
        row = vars(setting) | {"method": method, "found": len(own.loci)}
        row |= {"h2_error": error / covariance[0, 0], "h2_se": own.fit.total_se}
        row |= {"covered": abs(error) < 1.96 * own.fit.total_se}
        if more:
            row |= rg_errors(line, traits, own, selection, covariance)
            row |= enrichment_errors(total, inside, traits[0], selection, effects[0])
        rows.append(row)
    return rows


def rg_errors(
    ld: LD, traits: list[Trait], own: OwnFit, selection: Selection, covariance: Floats
) -> dict[str, float]:
    fits = [own, fit(ld, traits[1], selection)]
    models, loci = [one.fit.weighted_by for one in fits], [one.loci for one in fits]
    found = all_pairs(traits, models, ld, loci=loci, selection=selection)
    error = found.rg[0, 1] - covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    se = found.rg_se[0, 1]
    return {"rg_error": error, "rg_se": se, "rg_covered": abs(error) < 1.96 * se}


def enrichment_errors(
    total: Floats, inside: Mask, trait: Trait, selection: Selection, effects: Floats
) -> dict[str, float]:
    overlap = Overlap.of(pl.DataFrame({"base": np.ones(len(total)), "inside": 1.0 * inside}))
    ld = LD.of(np.column_stack([total, total * inside]), total, overlap.sizes)
    own = fit(ld, trait, selection)
    found = enrichment(own.fit, overlap, LociInAnnotations.of(own.loci, ld))["enrichment"][1]
    return {"enrichment_error": found * np.mean(effects**2) / np.mean(effects[inside] ** 2) - 1}


def misses(table: pl.DataFrame, settings: list[Setting], replicates: int) -> list[str]:
    """Return the targets that the default misses, allowing for the chance in a coverage."""
    default, limit = (table.filter(method=name) for name in ("default", "χ² limit"))
    chance = 2 * np.sqrt(0.95 * 0.05 / replicates)
    low, high = min(COVERAGE[0], 0.95 - chance), max(COVERAGE[1], 0.95 + chance)
    checks = {
        "bias": default["h2_error"].abs() <= MOST_BIAS,
        "standard error": default["h2_se"] <= MOST_SE_RATIO * limit["h2_se"],
        "coverage": default["covered"].is_between(low, high),
    }
    return [f"{name} in {settings[k]}" for name, met in checks.items() for k in (~met).arg_true()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--more", type=int, default=8, help="how many get the slower checks")
    parser.add_argument("--snps", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--typed", type=float, default=Setting.typed, help="the share of SNPs")
    options = parser.parse_args()
    settings = [replace(setting, typed=options.typed) for setting in SETTINGS]
    rng = np.random.default_rng(options.seed)
    genome = synthetic_genome(options.snps, seed=options.seed)
    inside = np.repeat(rng.random(len(genome.ld.sizes)) < 0.1, genome.ld.sizes)
    rows = [
        row
        for setting in settings
        for k in range(options.replicates)
        for row in replicate(rng, genome, inside, setting, k < options.more)
    ]
    keys = *vars(SETTINGS[0]), "method"
    groups = pl.DataFrame(rows, infer_schema_length=None).group_by(keys, maintain_order=True)
    table = groups.agg(pl.all().mean(), spread=H2 * pl.col("h2_error").std())
    print(table.write_csv(separator="\t", float_precision=4), end="")
    if missed := misses(table, settings, options.replicates):
        raise SystemExit("missed: " + "; ".join(missed))


if __name__ == "__main__":
    main()
