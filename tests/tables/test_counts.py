"""Counts are transformed on evidence, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from unbraid.errors import InputError


@pytest.mark.parametrize("name", ["counts_temp.csv", "counts_lfc.csv"])
def test_one_signed_column_leaves_the_transform_on(load, cases, name):
    assert_array_equal(
        load(cases / "guesses" / name).values, load(cases / "guesses/counts.csv").values
    )


@pytest.mark.parametrize("name", ["prices.csv", "labs.csv"])
def test_prices_and_laboratory_values_are_no_counts(load, cases, name):
    assert load(cases / "guesses" / name, samples="rows").transform == "none"


def test_males_and_sales_are_no_orders_of_bacteria(load, reads):
    totals = (reads.iloc[:, :4] * 1.1).set_axis(["Males", "Females", "Sales", "Sodium"], axis=1)
    assert load(totals).transform == "none"


def test_prices_in_cents_are_no_counts(load, cases):
    assert load((100 * pd.read_csv(cases / "guesses/prices.csv")).round()).transform == "none"


@pytest.mark.parametrize("transform", [None, "clr"])
@pytest.mark.parametrize(
    "stray",
    [
        {"sampled": np.arange(40) % 9 + 2011},
        {"Age": np.arange(40) + 20},
        {"moisture": np.linspace(0.1, 0.9, 40), "anomaly": np.arange(40) - 9},
        {f"otu{k}_share": np.linspace(0.01, 0.9, 40) for k in range(30)},
    ],
    ids=["year", "age", "measurements", "shares"],
)
def test_columns_unlike_the_rest_are_named_and_left_out(load, reads, stray, transform):
    expected = load(reads, transform=transform).values
    assert_array_equal(load(reads.assign(**stray), transform=transform).values, expected)
    assert next(iter(stray)) in load.journal.warnings[0]
    assert set(stray) <= set(load(reads.assign(**stray), transform="none").names)


@pytest.mark.parametrize("stray", [["change"], [f"s{k} %" for k in range(40)]])
def test_columns_unlike_the_samples_beside_them(load, reads, rng, stray):
    genes = reads.T.rename_axis("gene").assign(**{name: rng.uniform(size=30) for name in stray})
    assert_array_equal(load(genes).values, load(reads).values)


def test_every_row_under_a_heading_of_taxa_is_one(load, rng):
    names = pd.Index(["Candidatus X", *(f"OTU_{k}" for k in range(9))], name="OTU")
    assert len(load(pd.DataFrame(rng.poisson(rng.lognormal(5, 1, (10, 12))), names)).names) == 10


def test_a_few_filled_in_cells_cost_no_sample_or_variable(load, reads):
    table = load(reads + 0.5 * np.eye(40, 30, 25))
    assert (table.values.shape, table.transform) == ((40, 30), "logcpm")


def test_counts_beside_many_signed_columns_are_refused(load, reads, rng):
    mixed = reads.join(pd.DataFrame(rng.normal(size=(40, 20)), reads.index).add_prefix("m"))
    with pytest.raises(InputError, match=r"negative values \(m.*--transform"):
        load(mixed)


def test_what_may_or_may_not_be_counts_is_refused(load, reads, rng):
    few = reads.iloc[:, :8].set_axis(list("abcdefgh"), axis=1)
    panel = (reads + 20 * reads.mean(axis=1).to_numpy()[:, None]).round()
    panel.columns = ["".join(rng.choice(list("ABCDEFGH"), 5)) for _ in range(30)]
    for table in (few, panel):
        with pytest.raises(InputError, match=r"--transform logcpm.*--transform none"):
            load(table)
        assert load(table, transform="none").transform == "none"
    assert load(reads.iloc[:, :8]).transform == "logcpm"


def test_estimated_counts_of_genes_are_counts(load, reads):
    assert load((0.93 * reads.T).rename_axis("gene_id")).transform == "logcpm"
    assert load(np.log2(reads.T + 1).rename_axis("gene_id")).transform == "none"


def test_a_sample_with_almost_no_reads_is_dropped(load, reads):
    reads.loc["s3"] = np.eye(30, dtype=int)[0]
    load(reads)
    assert load.dropped == ["s3"]
    assert len(load(reads, min_depth=0).values) == 40
    assert len(load(reads, min_depth=2000).values) == (reads.sum(axis=1) >= 2000).sum()


def test_blanks_are_zeros_only_where_counts_have_no_other(load, reads, rng):
    sparse = reads // 6
    assert_array_equal(load(sparse.mask(sparse == 0)).values, load(sparse).values)
    assert load(sparse.mask(sparse == 0), missing="impute").gaps.any()
    assert load(sparse.mask(rng.random(sparse.shape) < 0.1)).gaps.any()
    items = pd.DataFrame(rng.integers(1, 6, (40, 30)))
    assert load(items.mask(rng.random(items.shape) < 0.3)).values.shape == (40, 30)
    assert load(items.mask(rng.random(items.shape) < 0.3)).gaps.any()


@pytest.mark.parametrize("transform", ["logcpm", "clr"])
def test_a_gap_in_an_abundant_variable_does_not_shift_its_sample(load, reads, transform):
    gappy = reads.astype(float) + 1
    whole = load(gappy, transform=transform).values
    gappy.loc["s0", reads.sum().idxmax()] = np.nan
    table = load(gappy, transform=transform)
    assert_allclose(table.values[~table.gaps], whole[~table.gaps], atol=0.25)
