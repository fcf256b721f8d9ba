"""Tables in binary files and in folders, each read through its own library."""

import json
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbraid.errors import InputError
from unbraid.io.text.frames import Columns, as_columns, strings
from unbraid.io.text.lines import PathLike, is_path, read_lines, reading
from unbraid.runtime import journal
from unbraid.runtime.journal import listing
from unbraid.runtime.resources import expand_home
from unbraid.runtime.scratch import scratch_folder
from unbraid.tables.formats import Format
from unbraid.tables.options import TableOptions
from unbraid.tables.table import Grid

_EXTRAS = {"anndata": "anndata", "h5py": "anndata", "biom": "biom"}
_COUNT_LAYERS = ("counts", "raw_counts", "raw")
_GENES = "Gene Expression"


def files_of(path: PathLike) -> list[Path]:
    """Return a table's file, and the lists of names that Cell Ranger writes beside a matrix."""
    file = expand_home(path)
    if file.is_dir() and path != "-":
        found = [*file.glob("*matrix.mtx"), *file.glob("*matrix.mtx.gz")]
        if len(found) != 1:
            raise InputError(f"{path}: is a folder without one matrix.mtx; name a file in it")
        file = found[0]
    prefix = file.name.rpartition("matrix.mtx")[0]
    beside = product(("features", "genes", "barcodes") if ".mtx" in file.name else (), ("", ".gz"))
    return [file, *filter(Path.is_file, (file.parent / f"{prefix}{x}.tsv{y}" for x, y in beside))]


def load_binary(path: Any) -> Any:
    """Return the grid, frame or AnnData that a file or folder holds. All else passes through."""
    if not is_path(path):
        return path
    file = files_of(path)[0]
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if suffix not in _LOADERS:
        return path
    with reading(path):
        file.open("rb").close()
    try:
        # The libraries warn of repeated names and old layouts, neither of which matters here.
        with warnings.catch_warnings(action="ignore"):
            return _LOADERS[suffix](file)
    except ImportError as error:
        extra = _EXTRAS.get(error.name or "", error.name)
        raise InputError(f"{path}: needs {error.name}; install unbraid's extra `{extra}`") from None
    except (InputError, MemoryError):
        raise
    except Exception:  # Each library has its own ways to fail on a damaged file.
        raise InputError(f"{path}: is cut off, or not a {suffix} file; copy it again") from None


def _parquet(file: Path) -> Columns | None:
    with file.open("rb") as stream:
        frame = pl.read_parquet(stream)
        stream.seek(0)
        from_pandas = json.loads(pl.read_parquet_metadata(stream).get("pandas", "{}"))
    # pandas stores its index last, and makes up a name for it.
    index = [name for name in from_pandas.get("index_columns", []) if isinstance(name, str)]
    columns = as_columns(frame[[*index, *(name for name in frame.columns if name not in index)]])
    return columns and replace(columns, n_index=len(index))


def _h5ad(file: Path) -> Any:
    import anndata

    return anndata.read_h5ad(file)


def _biom(file: Path) -> Grid:
    import biom

    table = biom.load_table(str(file))
    rows, columns = (
        [strings(table.ids(axis)), *_biom_labels(table.metadata(axis=axis) or ())]
        for axis in ("observation", "sample")
    )
    return _counts(table.matrix_data, rows, columns)


def _biom_labels(entries: Iterable[Any]) -> list[pl.Series]:
    entries = [entry or {} for entry in entries]
    return [
        strings(
            "; ".join(value) if isinstance(value := entry.get(key), list) else value
            for entry in entries
        ).alias(key)
        for key in dict.fromkeys(key for entry in entries for key in entry)
    ]


def _qza(file: Path) -> Grid | pl.DataFrame:
    with zipfile.ZipFile(file) as archive, scratch_folder() as folder:
        data = {name.partition("/")[2]: name for name in archive.namelist()}
        if name := data.get("data/feature-table.biom"):
            return _biom(Path(archive.extract(name, folder)))
        if name := data.get("data/taxonomy.tsv"):
            return pl.read_csv(archive.read(name), separator="\t", infer_schema=False)
    raise InputError(f"{file}: holds no feature table; give a FeatureTable artifact")


def _matrix_market(file: Path) -> Grid:
    from scipy.io import mmread

    matrix = mmread(file)
    lists = {"barcodes.tsv" in path.name: path for path in reversed(files_of(file)[1:])}
    features, barcodes = (
        [line.split("\t") for line in read_lines(lists[k])] if k in lists else []
        for k in (False, True)
    )
    if (len(features), len(barcodes)) == matrix.shape[::-1]:
        matrix = matrix.T
    for rows, size in zip((features, barcodes), matrix.shape, strict=True):
        if rows and len(rows) != size:
            raise InputError(f"{file}: has {size:,} rows or columns for {len(rows):,} names")
    cells = [strings(row[0] for row in barcodes)] if barcodes else []
    return _tenx(matrix, [strings(column) for column in zip(*features, strict=False)], cells)


def _tenx_h5(file: Path) -> Grid:
    import h5py
    from scipy.sparse import csc_array

    with h5py.File(file) as store:
        # Before version 3, the one group is named after the genome.
        (group,) = store.values()
        keys = ("features/id", "features/name", "features/feature_type", "genes", "gene_names")
        parts = tuple(group[key][:] for key in ("data", "indices", "indptr"))
        cells, *features = (
            strings(group[key].asstr()[:]) for key in ("barcodes", *keys) if key in group
        )
        return _tenx(csc_array(parts, shape=tuple(group["shape"])), features, [cells])


def _tenx(matrix: Any, features: list[pl.Series], cells: list[pl.Series]) -> Grid:
    """Name the genes by their symbols, and leave out antibodies, guides and peaks beside them."""
    if len(features) > 2 and (is_gene := features[2] == _GENES).any():
        others = features[1].filter(~is_gene)
        journal.dropped(len(others), "variable", f"not {_GENES}", source="10x", names=others)
        matrix = matrix.tocsr()[is_gene.to_numpy()]
        features = [column.filter(is_gene) for column in features]
    if len(features) > 1:
        features = [features[1], features[0].alias("gene_id")]
    return _counts(matrix, features, cells)


def _counts(matrix: Any, rows: list[pl.Series], columns: list[pl.Series]) -> Grid:
    return Grid(
        matrix, rows, columns, bool(rows), "columns", Format("a count matrix", holds="counts")
    )


def read_anndata(source: str, data: Any, options: TableOptions) -> Grid:
    """Return an AnnData's table. Its raw counts come before an `X` that was made from them."""
    data = data.to_memory() if data.isbacked else data
    layers = {"X": data.X, **({} if data.raw is None else {"raw": data.raw.X}), **data.layers}
    layers = {name: matrix for name, matrix in layers.items() if name and matrix is not None}
    layer, var = options.layer or "X", data.var
    if layer not in layers:
        raise InputError(f"{source}: has no layer {layer}; --layer can be {listing(layers, 10)}")
    if not options.layer and options.transform not in ("none", "rank") and not _whole(data.X):
        layer = next((name for name in _COUNT_LAYERS if _whole(layers.get(name))), layer)
        if layer != "X":
            journal.note(f"{source}: reading the counts in {layer}; --layer X reads X instead")
    matrix = layers[layer]
    if layer == "raw" and "raw" not in data.layers:
        # By default, the genes that were kept in X.
        raw = data.raw if options.layer else data.raw[:, data.raw.var_names.isin(var.index)]
        matrix, var = raw.X, raw.var
    # Its variables lie in rows here, so that `var` annotates them.
    side, known = "rows" if options.samples == "columns" else "columns", Format("", holds="counts")
    return Grid(matrix.T, _labels(var), _labels(data.obs), True, side, known)


def _whole(matrix: Any) -> bool:
    values = np.asarray(matrix.data if hasattr(matrix, "tocsr") else matrix)
    return matrix is not None and bool((values == np.abs(values).round()).all())


def _labels(frame: Any) -> list[pl.Series]:
    columns = as_columns(frame, any_index=True)
    return [columns.text(k).alias(name) for k, name in enumerate(columns.header)] if columns else []


_LOADERS = {
    ".parquet": _parquet,
    ".pq": _parquet,
    ".h5ad": _h5ad,
    ".biom": _biom,
    ".qza": _qza,
    ".mtx": _matrix_market,
    ".h5": _tenx_h5,
}
