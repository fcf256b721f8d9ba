"""The tables that other programs write."""

import gzip
import hashlib
import zipfile

import anndata
import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from unbraid.errors import InputError

SAMPLES = [f"S{k}" for k in range(1, 13)]


@pytest.mark.parametrize(
    ("name", "options", "first"),
    [
        ("mothur_asv.shared", {}, "S1"),
        ("mothur_asv_num.shared", {}, "101"),
        ("mothur_labels.shared", {"where": "label=0.03"}, "S1"),
        ("mothur.count_table", {}, "S1"),
        ("gtex_tissue.gct", {}, "S1"),
        ("matrix.mtx", {}, "1"),
    ],
)
def test_the_same_counts_in_each_format(load, cases, name, options, first):
    expected = pd.read_csv(cases / "formats/biom.tsv", sep="\t", header=1)[SAMPLES].T
    table = load(cases / "formats" / name, **options)
    assert_array_equal(table.amounts, expected)
    assert table.sample_names[0] == first


@pytest.mark.parametrize(
    ("name", "n_variables", "transform", "dropped"),
    [
        ("maxquant.txt", 28, "log2", ["REV__P3", "P5"]),
        ("humann.tsv", 30, "logcpm", ["UNMAPPED"]),
        ("gct13.gct", 30, "none", ["line 4", "line 5"]),
        ("metaphlan4.tsv", 30, "none", ["k__B", *(f"k__B|g__G{k}" for k in range(10))]),
    ],
)
def test_only_the_samples_and_variables_are_read(
    load, cases, name, n_variables, transform, dropped
):
    table = load(cases / "formats" / name)
    assert table.sample_names.to_list() == SAMPLES
    assert (len(table.names), table.transform, load.dropped) == (n_variables, transform, dropped)


def test_maxquant_gives_its_lfq_columns_with_zero_for_missing(load, cases, saved):
    proteins = pd.read_csv(cases / "formats/maxquant.txt", sep="\t")
    proteins.loc[0, "LFQ intensity S2"] = 0
    for source in (proteins, saved(proteins, index=False)):
        table = load(source)
        assert table.values[0, 0] == np.log2(94090 + 1)
        assert table.gaps[1, 0]


def test_several_labels_of_mothur_are_refused(load, cases):
    with pytest.raises(InputError, match=r"--where label=0\.03"):
        load(cases / "formats/mothur_labels.shared")


def test_old_htseq_names_for_unassigned_reads(load, cases):
    assert load(cases / "formats/htseq_old.tsv").values.shape == (20, 28)
    assert load.dropped == ["no_feature", "ambiguous"]


def test_qiime_says_which_codes_are_categories(load, cases):
    table = load(cases / "formats/biom.tsv", covariates=cases / "formats/qiime_meta_codes.tsv")
    assert table.covariates.shape == (12, 2)


def test_humann_keeps_totals_without_their_strata(load, saved, reads):
    rows = reads.T.add_suffix("_Abundance-RPKs") * 1.5
    strata = [
        (rows / 3).rename(index=lambda name, end=end: name + end)
        for end in ("|g__A.s__A_b", "|unclassified")
    ]
    table = load(
        saved(pd.concat([rows, *strata]).sort_index().rename_axis("# Gene Family"), sep="\t")
    )
    assert sorted(table.names) == sorted(reads.columns)
    assert table.sample_names.to_list() == list(reads.index)


@pytest.mark.parametrize(
    ("front", "columns", "transform"),
    [
        (["name", "taxonomy_id", "taxonomy_lvl"], ["{}_num", "{}_frac"], "logcpm"),
        (["Protein.Group", "Protein.Names", "Genes", "N.Sequences"], ["{}"], "log2"),
        (
            ["Protein", "Protein ID", "Entry Name", "Protein Length"],
            ["{} MaxLFQ Intensity", "{} Intensity"],
            "log2",
        ),
    ],
)
def test_bracken_diann_and_fragpipe(load, saved, reads, front, columns, transform):
    counts = reads.T + 1
    parts = [counts.rename(columns=form.format) / (1 + 999 * k) for k, form in enumerate(columns)]
    labels = pd.DataFrame(dict.fromkeys(front[:-1], reads.columns) | {front[-1]: 7}, reads.columns)
    table = load(saved(pd.concat([labels, *parts], axis=1), sep="\t", index=False))
    assert table.sample_names.to_list() == list(reads.index)
    assert (table.names.to_list(), table.transform) == (list(reads.columns), transform)


@pytest.mark.parametrize(
    "corner", ["# Gene Family", "# Gene Family HUMAnN v4.0.0.alpha.1 Adjusted CPMs", "# Pathway"]
)
def test_humann_without_suffixes_or_genera(load, saved, reads, corner):
    strata = (reads.T // 3).rename(index="{}|s__A_b".format)
    table = load(saved(pd.concat([reads.T, strata]).rename_axis(corner), sep="\t"))
    assert (table.names.to_list(), table.transform) == (list(reads.columns), "logcpm")


def test_metaphlan_2_has_a_second_heading_row(load, cases, saved):
    _, header, *rows = (file := cases / "formats/metaphlan4.tsv").read_text().splitlines()
    top = [header.replace("clade_name", "ID"), "#SampleID" + "\tMetaphlan2_Analysis" * 12]
    assert_array_equal(load(saved("\n".join([*top, *rows, ""]))).values, load(file).values)


@pytest.mark.parametrize(
    ("header", "remedy"),
    [
        ("#clade_name clade_taxid relative_abundance coverage estimated_number_of_reads", "join"),
        ("name taxonomy_id taxonomy_lvl kraken_assigned_reads added_reads new_est_reads", "join"),
        ("gene_id length effective_length expected_count TPM FPKM", "join"),
        ("Run Protein.Group Protein.Names Genes Precursor.Id PG.MaxLFQ", "pg_matrix"),
        ("Protein.IDs Ratio.H.L Intensity.L.a Intensity.H.a Intensity.a", "SILAC"),
    ],
)
def test_a_programs_other_tables_are_refused_by_name(load, saved, reads, header, remedy):
    corner, *names = header.split()
    frame = reads.iloc[:, : len(names)].set_axis(names, axis=1).rename_axis(corner)
    with pytest.raises(InputError, match=remedy):
        load(saved(frame, sep="\t"))


@pytest.mark.parametrize(
    ("labels", "wanted", "beside"),
    [
        ("tx countsFromAbundance", "counts.{}", ["abundance.{}", "length.{}"]),
        ("name tot_all tot_lvl lvl_type", "{}_all", ["{}_lvl"]),
        ("Sequence Leading_razor_protein PEP", "Intensity {}", ["Experiment {}"]),
        ("Accession #PSMs MW", "Abundances (Normalized): {}", ["Abundance: F1{}"]),
        ("gene_id", "{}_TPM", ["{}_FPKM"]),
        ("ID_REF", "{}", ["{} Detection Pval"]),
    ],
)
def test_one_quantity_of_each_sample_is_read(read, rng, reads, labels, wanted, beside):
    corner, *others = labels.split()
    counts = (reads.T + 1).rename_axis(corner)
    parts = [(counts + 7).rename(columns=form.format) for form in beside]
    frame = pd.concat([*parts, counts.rename(columns=wanted.format)], axis=1)
    assert_array_equal(read(frame.assign(**dict.fromkeys(others, 3))).values, counts.T)


def test_olink_and_somascan(load, saved, rng):
    npx = pd.DataFrame(rng.normal(size=(20, 3)), columns=["IL6", "TNF", "CCL2"])
    npx = npx.rename(index="A{}".format).rename_axis("SampleID")
    checks = {"Plate ID": 1, "QC Warning": "Pass", "QC Deviation": rng.normal(size=20)}
    top = "Study,NPX Signature\nPanel,a,a,a,a,a,a\nAssay,IL6,TNF,CCL2," + ",".join(checks)
    top += "\nUniprot ID,P1,P2,P3,,,\nOlinkID,OID1,OID2,OID3,,,\n\n"
    end = "\nLOD,1,1,1,,,\nMissing Data freq.,0.1,0,0,,,\nNormalization,Intensity,IPC,IPC,,,\n"
    soma = npx.set_axis(["seq.10000.28", "seq.10001.7", "seq.2201.17"], axis=1)
    for source in (
        saved(top + npx.assign(**checks).to_csv(header=False) + end),
        npx.assign(**checks),
        soma.assign(NormScale_20=rng.uniform(size=20)),
    ):
        assert_array_equal(load(source).values, npx)


@pytest.mark.parametrize(("variable", "value"), [("Assay", "NPX"), ("OTU", "Abundance")])
def test_a_long_table_is_refused(load, rng, reads, variable, value):
    long = reads.reset_index().melt("sample", var_name=variable, value_name=value)
    with pytest.raises(InputError, match="pivot"):
        load(long.assign(LOD=rng.normal(size=len(long))))


def test_sample_may_head_the_row_of_the_samples_names(load, rng):
    genes = [f"{stem}{k}" for k in (1, 2) for stem in ("SOX", "PAX", "KLF", "RPL", "CDK")]
    frame = pd.DataFrame(rng.normal(range(0, 30, 3), 1, (6, 10)).T, pd.Index(genes, name="sample"))
    assert load(frame.add_prefix("liver")).names.to_list() == genes


def test_a_name_and_a_description_make_no_gct_file(load, rng):
    goods = pd.DataFrame(rng.normal([5, 9, 2], 1, (20, 3)), columns=["price", "weight", "size"])
    about = pd.DataFrame({"name": [f"box {k}" for k in range(20)], "description": "plain"})
    assert load(about.join(goods)).values.shape == (20, 3)


def write_biom(reads, path):
    lineages = [{"taxonomy": ["k__B", f"g__G{k // 3}"]} for k in range(30)]
    sites = [{"site": "AB"[k % 2]} for k in range(40)]
    table = biom.Table(reads.T.to_numpy(), reads.columns, reads.index, lineages, sites)
    if path.stem == "json":
        path.write_text(table.to_json("a test"))
        return
    with h5py.File(path.with_suffix(".biom"), "w") as file:
        table.to_hdf5(file, "a test")
    if path.suffix == ".qza":
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(path.with_suffix(".biom"), "0000/data/feature-table.biom")


@pytest.mark.parametrize("name", ["json.biom", "table.biom", "table.qza"])
def test_biom_and_qiime_artifacts(load, tmp_path, reads, name):
    write_biom(reads, tmp_path / name)
    assert_allclose(load(tmp_path / name).values, load(reads).values)
    table = load(tmp_path / name, rank="genus", where="site=A")
    assert_array_equal(table.amounts, reads.to_numpy()[::2].reshape(20, 10, 3).sum(axis=2))


def test_cell_ranger_folders_and_h5_files(load, tmp_path, reads):
    matrix = scipy.sparse.csc_array(reads.T.to_numpy())
    ids, kinds = (
        [f"ENSG{k:011}" for k in range(30)],
        ["Gene Expression"] * 29 + ["Antibody Capture"],
    )
    with gzip.open(tmp_path / "matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, matrix)
    pd.DataFrame([ids, reads.columns, kinds]).T.to_csv(
        tmp_path / "features.tsv.gz", sep="\t", header=False, index=False
    )
    (tmp_path / "barcodes.tsv").write_text("\n".join(reads.index))
    parts = {key: getattr(matrix, key) for key in ("data", "indices", "indptr", "shape")}
    texts = {
        "barcodes": reads.index,
        "features/id": ids,
        "features/name": reads.columns,
        "features/feature_type": kinds,
    }
    with h5py.File(tmp_path / "cells.h5", "w") as file:
        for key, value in (
            parts | {key: np.array(text, "S") for key, text in texts.items()}
        ).items():
            file[f"matrix/{key}"] = value
    with h5py.File(tmp_path / "old.h5", "w") as file:
        old = {"barcodes": reads.index, "genes": ids, "gene_names": reads.columns}
        for key, value in (parts | {key: np.array(x, "S") for key, x in old.items()}).items():
            file[f"hg19/{key}"] = value
    assert_array_equal(load(tmp_path / "old.h5").amounts, reads)
    inputs = unbraid.associate(tmp_path).summary["inputs"]
    assert [entry["sha256"] for entry in inputs] == [
        hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        for name in ("matrix.mtx.gz", "features.tsv.gz", "barcodes.tsv")
    ]
    for source in (tmp_path, tmp_path / "matrix.mtx.gz", tmp_path / "cells.h5"):
        table = load(source)
        assert_array_equal(table.amounts, reads.iloc[:, :29])
        assert table.variables.row(1) == ("otu1", ids[1])
    (tmp_path / "barcodes.tsv").write_text("a\nb\n")
    with pytest.raises(InputError, match="for 2 names"):
        load(tmp_path)


@pytest.mark.parametrize("place", ["raw", "counts"])
def test_an_anndatas_raw_counts_come_first(load, reads, place):
    data = anndata.AnnData(reads.astype(float))
    data.obs["kind"] = list("AB") * 20
    if place == "raw":
        data.raw = data.copy()
    else:
        data.layers[place] = scipy.sparse.csr_matrix(data.X)
    data.X = np.log1p(data.X)
    data = data[:, :25].copy()
    assert_array_equal(load(data, where={"kind": "B"}).amounts, reads.iloc[1::2, :25])
    assert load(data, layer=place).values.shape[1] == (30 if place == "raw" else 25)
    for options in ({"layer": "X"}, {"transform": "none"}):
        assert_array_equal(load(data, **options).values, data.X)


@pytest.mark.parametrize("transform", ["none", "log2", "logcpm", "clr", "rank"])
def test_a_sparse_table_gives_what_a_dense_one_does(load, reads, transform, monkeypatch):
    options = {"transform": transform, "min_prevalence": 0.9, "most_variable": 12}
    dense = load(reads.to_numpy(), **options)
    monkeypatch.setattr("unbraid.tables.prepare._CELLS_IN_A_BLOCK", 100)
    sparse = load(scipy.sparse.csr_matrix(reads.to_numpy()), **options)
    assert_allclose(sparse.values, dense.values, atol=1e-12)
    assert sparse.names.equals(dense.names)
