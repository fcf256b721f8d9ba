"""One small result of each kind, with names that must stay text."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import unbraid
from unbraid.simulate.gwas_annotations import write_annotations
from unbraid.simulate.gwas_genome import synthetic_genome, write_reference
from unbraid.simulate.gwas_traits import draw_study, write_traits

AWKWARD = [
    *("</script>", "a&b", "$x$", "=1+1", "<img src=x onerror=alert(1)>"),
    *('1,3-"diol"', "$\\frac{$", "{{ 7*7 }}", "β-细胞", "<!--"),
]


def chain_table(names, n_samples=600):
    """Return samples in which each variable depends on the one before, the fourth negatively."""
    values = np.random.default_rng(1).normal(size=(n_samples, len(names)))
    for column in range(1, len(names)):
        values[:, column] += (-1 if column == 3 else 1) * 0.9 * values[:, column - 1]
    return pl.DataFrame(dict(zip(names, values.T, strict=True)))


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def table():
    return chain_table(AWKWARD)


@pytest.fixture(scope="session")
def gwas(tmp_path_factory):
    """Five GWAS by their names, and their LD reference, which has annotations beside it."""
    folder = tmp_path_factory.mktemp("gwas")
    genome = synthetic_genome(20_000, seed=1)
    write_reference(folder / "ld", genome)
    write_annotations(folder / "ref", genome, 4, seed=1)
    files = write_traits(folder, draw_study(genome, 5, network="chain", seed=1))
    return dict(zip(AWKWARD, files, strict=False)), folder / "ld"


@pytest.fixture(scope="session")
def result(table, gwas):
    """Return the result of a command."""
    traits, ld = gwas
    two_traits, annotated = dict(list(traits.items())[:2]), ld.parent
    kingdoms = pl.DataFrame({"node": AWKWARD, "<b>kingdom</b>": ["<i>", "$y$"] * 5})
    truth = pl.DataFrame({"source": AWKWARD[:-1], "target": AWKWARD[1:]})
    # The last variable changes its sign in the second group.
    rewired = table.with_columns(pl.nth(-1) * pl.Series([1, -1] * 300).sort())
    makers = {
        "pcor": lambda: unbraid.partial_correlation(table, nodes=kingdoms),
        "associate": lambda: unbraid.associate(table),
        "deconvolve": lambda: unbraid.deconvolve(make("associate")),
        "score": lambda: unbraid.score(
            {"</script>": make("pcor"), "_$x$": make("associate")}, truth
        ),
        "topology": lambda: unbraid.topology(make("pcor"), random=5),
        "compare": lambda: unbraid.compare_networks(
            rewired, groups=["x"] * 300 + ["y"] * 300, permutations=199, shrinkage=0.1
        ),
        "h2": lambda: unbraid.heritability(traits, ld=ld),
        "rg": lambda: unbraid.genetic_correlation(traits, ld=ld),
        "partition": lambda: unbraid.partition(two_traits, ld=annotated / "ref.", weights=ld),
        "cell types": lambda: unbraid.partition(two_traits, ld=ld, cell_types=annotated / "ref."),
    }
    make = cache(lambda command: makers[command]())
    return make


@pytest.fixture(scope="session")
def many_traits(gwas):
    """Too many for the heatmap to name them all."""
    study = draw_study(synthetic_genome(20_000, seed=1), 65, seed=2)
    traits = {name: study.sumstats(index) for index, name in enumerate(study.names)}
    return unbraid.genetic_correlation(traits, ld=gwas[1])


@pytest.fixture(scope="session")
def folder(result, tmp_path_factory):
    """Return the result folder of a command, which tests must leave as it is."""

    @cache
    def save(command):
        path = tmp_path_factory.mktemp(command)
        result(command).save(path)
        return path

    return save
