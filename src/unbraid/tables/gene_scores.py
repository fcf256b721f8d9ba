"""A table of genes by cells, as an annotation for each cell."""

import numpy as np

from unbraid.errors import InputError
from unbraid.io.ld.annotating import gene_tracks
from unbraid.io.panel.regions import GeneTable
from unbraid.ldsc.scores.tracks import SparseRows, Tracks
from unbraid.runtime import journal
from unbraid.runtime.pool import Pool
from unbraid.tables.options import TableOptions
from unbraid.tables.read import read_samples


def gene_score_tracks(data: object, genes: GeneTable, encoding: str | None, pool: Pool) -> Tracks:
    """Read the scores. The genes are along the side on which more of them are known."""
    options = TableOptions(samples="columns", layer="X", encoding=encoding)
    table = read_samples(data, options, pool, [genes.rows["GENE"].unique()])
    names, cells, scores = table.names, table.sample_names, table.values.T
    if len(cells) - len(genes.unknown(cells)) > len(names) - len(genes.unknown(names)):
        names, cells, scores = cells, names, scores.T
    if table.is_sparse:
        scores = scores.tocsr()
        matrix = SparseRows(scores.indptr.astype(int), scores.indices.astype(np.int32), scores.data)
    else:
        if (empty := np.isnan(scores).all(axis=0)).any() and not empty.all():
            gone, cells, scores = cells.filter(empty), cells.filter(~empty), scores[:, ~empty]
            journal.dropped(len(gone), "cell", "empty", source=table.source, names=gone)
        matrix = SparseRows.of(scores)
    with np.errstate(over="ignore"):
        matrix = matrix._replace(values=matrix.values.astype(np.float32))
    if len(bad := np.flatnonzero(~np.isfinite(matrix.values))):
        gene = int(matrix.starts.searchsorted(bad[0], "right")) - 1
        raise InputError(
            f"{table.source}: {names[gene]} has no usable score for "
            f"{cells[int(matrix.columns[bad[0]])]}; write 0 where a gene does not count"
        )
    return gene_tracks(cells.to_list(), names, matrix, genes, table.source)
