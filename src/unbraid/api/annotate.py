"""Annotations of a panel's SNPs from regions, from sets of genes and from scores of genes."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real

from unbraid.api.arguments import as_list, require_path
from unbraid.api.results import AnnotationResult
from unbraid.api.run import Run, start_run
from unbraid.api.types import PathLike, SampleTable, TableLike
from unbraid.errors import InputError
from unbraid.io.ld.annotating import annotate_panel, bed_track, gene_set_tracks
from unbraid.io.ld.downloads import resolve_reference
from unbraid.io.ld.files import Chromosomes, parse_chromosomes
from unbraid.io.ld.layout import Destination
from unbraid.io.ld.snp_lists import as_names
from unbraid.io.panel.plink import find_filesets
from unbraid.io.panel.regions import GeneTable, read_gene_sets
from unbraid.io.text.lines import is_path
from unbraid.ldsc.scores.tracks import Tracks

GeneSets = PathLike | Sequence[PathLike] | Mapping[str, Iterable[str]]


def annotate(
    plink: PathLike,
    *,
    bed: PathLike | Sequence[PathLike] | None = None,
    gene_sets: GeneSets | None = None,
    gene_scores: SampleTable | None = None,
    genes: TableLike | None = None,
    window_kb: float = 100,
    base: bool = True,
    out: PathLike | None = None,
    chromosomes: Chromosomes = None,
    encoding: str | None = None,
    force: bool = False,
    threads: int | None = None,
) -> AnnotationResult:
    """Mark the SNPs of a panel that lie in some regions, or in or near some genes.

    Parameters
    ----------
    plink
        The prefix of the panel's .bim or .pvar file, or of one for each chromosome.
    bed
        UCSC BED or bedGraph files. Each gives an annotation that is named after it.
    gene_sets
        Files with a gene on each line, .gmt files, or a mapping from names to lists of genes.
    gene_scores
        A table of genes by cells or cell types, either way round: a file, a frame or an AnnData,
        whose X is read. Each cell gives an annotation, in which a SNP has the score of the gene
        near it. Of several scores it takes the one farthest from 0.
    genes
        A file or data frame with the columns GENE, CHR, START and END, in the panel's genome build.
    window_kb
        How far an annotation reaches on each side of a gene.
    base
        Begin with the annotation `base`, which holds every SNP. A model needs it once.
    out
        Write .annot.gz files with this prefix, laid out as by `ld_scores`.
    chromosomes
        Such as "1-22", the default.
    encoding
        That of the text files with regions and genes, if it is not UTF-8.
    force
        Replace earlier files.
    threads
        The most threads to use.

    Returns
    -------
    AnnotationResult
        What `ld_scores` takes as `annot`. It has the tables `annotations` (CHR, BP, SNP, CM and a
        value for each) and `categories` (category, n_snps, prop_snps, sum). Over 100 annotations
        that take over 100 MB are only written to `out`, if that is given.

    Examples
    --------
    >>> from unbraid.simulate.gwas_panel import write_gene_study
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_gene_study(Path(folder), n_samples=50, n_snps=2000)
    ...     sets = {"mine": ["GENE1", "GENE7"]}
    ...     result = annotate(f"{folder}/panel", gene_sets=sets, genes=f"{folder}/genes.tsv")
    >>> result.annotations.columns
    ['CHR', 'BP', 'SNP', 'CM', 'base', 'mine']
    """
    require_path("plink", plink)
    require_path("out", out, optional=True)
    for path in as_list(bed):
        require_path("bed", path)
    if not (isinstance(window_kb, Real) and 0 <= window_kb < 1e9):
        raise InputError(f"--window-kb (window_kb=) must be 0 or more, not {window_kb}")
    has_genes = bool(gene_sets) or gene_scores is not None
    if not (as_list(bed) or has_genes):
        raise InputError(
            "nothing to annotate with; give --bed (bed=), --gene-set (gene_sets=) or "
            "--gene-scores (gene_scores=)"
        )
    chosen = parse_chromosomes(chromosomes)
    destination = Destination.of(out, chosen, force)
    options = {"plink": plink, "bed": bed, "genes": genes, "window_kb": window_kb, "base": base}
    options |= {"gene_scores": gene_scores, "out": out, "chromosomes": chosen}
    with start_run("annotate", options, threads) as run:
        filesets = find_filesets(resolve_reference(plink), chosen)

        def tracks() -> Iterator[Tracks]:
            yield from (bed_track(path, encoding) for path in as_list(bed))
            if has_genes:
                table = _gene_table(genes, encoding).widened(math.floor(1000 * window_kb + 0.5))
                yield from _gene_tracks(run, table, gene_sets, gene_scores, encoding)

        tables, n_snps = annotate_panel(str(plink), filesets, tracks(), base, destination, run.pool)
        for source in *as_list(bed), genes, *(files.snps for files in filesets.values()):
            run.add_input(source)
        return AnnotationResult(tables, run.summary(n_snps=n_snps))


def _gene_table(genes: TableLike | None, encoding: str | None) -> GeneTable:
    if genes is None:
        raise InputError("a gene set needs --genes (genes=): a table with GENE CHR START END")
    if is_path(genes):
        return GeneTable.read(genes, encoding)
    from unbraid.gwas.source import as_polars

    return GeneTable.of(as_polars(genes, "genes"), "genes")


def _gene_tracks(
    run: Run,
    genes: GeneTable,
    gene_sets: GeneSets | None,
    gene_scores: SampleTable | None,
    encoding: str | None,
) -> Iterator[Tracks]:
    for source in as_list(gene_sets or None):
        if is_path(source):
            yield gene_set_tracks(read_gene_sets(source, genes, encoding), genes, str(source))
            run.add_input(source)
        elif isinstance(source, Mapping):
            sets = [(str(name), as_names(listed)) for name, listed in source.items()]
            yield gene_set_tracks(sets, genes, "gene_sets")
        else:
            raise InputError("gene_sets: give files, or a mapping from names to lists of genes")
    if gene_scores is not None:
        from unbraid.tables.gene_scores import gene_score_tracks

        yield gene_score_tracks(gene_scores, genes, encoding, run.pool)
        run.add_input(gene_scores)
