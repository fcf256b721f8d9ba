"""The tables that other programs write, as data.

Patterns are matched against whole headings in lower case, without spaces and punctuation.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from unbraid.io.text.headings import folded

_HEADINGS_TO_INSPECT = 500


@dataclass(frozen=True)
class Format:
    """What one program's table holds, and where."""

    name: str
    signature: str = ""
    """Headings that it has, in any order, between spaces. # asks for a heading that begins so."""
    samples: str | None = "columns"
    names: str | None = None
    """The heading of the row names."""
    annotations: str | None = None
    """The headings of columns that hold numbers, but no data."""
    data: Sequence[str] = ()
    """Unfolded headings of the samples' columns, with the name as a group. The first to fit."""
    holds: Literal["counts", "abundances", "intensities"] | None = None
    """Counts if whole; abundances that may be counts; or intensities, of which 0 is missing."""
    flags: str | None = None
    """The headings of columns in which a + rejects the row."""
    one_of: str | None = None
    """The heading of a column whose values mark several versions of the same samples."""
    strata: str = r"^([^|_]{2}[^|]*)\|((g__[^|]*\.)?s__[^|]*|unclassified)$"
    """The names of the parts into which HUMAnN splits a total, with the total's as a group."""
    remedy: str | None = None
    """What to do instead, if the format is not read."""


PLAIN = Format("", samples=None)
_GCT = Format("a GCT file", names="name|id", holds="abundances")


FORMATS = (
    Format(
        "one sample's results",
        "cladename|taxonomylvl|eff(ective)?length relativeabundance|(newest|num)reads"
        "|estcounts|expectedcount",
        remedy="join the samples' files into one table first",
    ),
    Format("DIA-NN's long report", "run proteingroup precursorid", remedy="give its pg_matrix"),
    Format("a SILAC table", "proteinids ratiohl.*", remedy="keep only the columns to analyse"),
    Format("featureCounts' output", "geneid chr start end strand length", holds="counts"),
    Format("a BIOM export", "otuid", holds="counts"),
    Format(
        "a mothur shared file",
        "group num(otus|asvs|phylos|taxa)",
        samples="rows",
        names="group",
        annotations="label|num(otus|asvs|phylos|taxa)",
        holds="counts",
        one_of="label",
    ),
    Format(
        "a mothur count table",
        "representativesequence total",
        annotations="total",
        holds="counts",
    ),
    Format(
        "a mothur taxonomy summary",
        "taxlevel rankid taxon daughterlevels total",
        names="taxon",
        annotations="taxlevel|rankid|daughterlevels|total",
        holds="counts",
    ),
    Format("MetaPhlAn's profiles", "cladename", annotations="(clade|ncbi)taxid"),
    Format(
        "HUMAnN's output",
        "#(pathway|genefamily)(humann.*)?|.+abundancerpks",
        strata=r"^([^|]+)\|.*",
        data=[r"(.+)_(?:Abundance|Coverage)(?:-\w+)*", "(.+)"],
        holds="abundances",
    ),
    Format("Bracken's output", "name taxonomyid taxonomylvl", data=["(.+)_num"], holds="counts"),
    Format(
        "Kraken's combined reports",
        "totall totlvl lvltype",
        names="name",
        data=["(?!tot_)(.+)_all"],
        holds="counts",
    ),
    Format(
        "tximport's list",
        "countsfromabundance",
        data=[r"counts\.(.+)"],
        holds="counts",
    ),
    Format(
        "MaxQuant's output",
        "(majority)?proteinids|leadingrazorprotein (lfq|reporter)?intensity.+",
        names="proteinids|sequence",
        data=[
            r"LFQ[ ._]intensity[ ._](.+)",
            r"Reporter[ ._]intensity[ ._]corrected[ ._](\d+[ ._].+)",
            r"Reporter[ ._]intensity[ ._]corrected[ ._](\d+)",
            r"Intensity[ ._](.+)",
        ],
        flags="reverse|decoy|(potential)?contaminant|onlyidentifiedbysite",
        holds="intensities",
    ),
    Format(
        "FragPipe's combined proteins",
        "protein proteinid entryname",
        names="proteinid",
        data=[r"(.+) MaxLFQ Intensity", r"(.+?)(?<! Unique)(?<! Total) Intensity"],
        holds="intensities",
    ),
    Format(
        "DIA-NN's matrix",
        "proteingroup proteinnames genes",
        names="precursorid",
        annotations="n(proteotypic)?sequences|proteotypic|precursorcharge",
        holds="intensities",
    ),
    Format(
        "Proteome Discoverer's proteins",
        "accession psms|peptides abundance.+",
        names="accession",
        data=[r"Abundances \(Normalized\):? (.+)", r"Abundance:? (F\d.*)"],
        holds="intensities",
    ),
    Format(
        "Olink's wide table",
        "assay|sampleid qcwarning",
        samples="rows",
        annotations="plateid.*|qc.*",
    ),
    Format("a SomaScan table", r"sampleid seq\d{5,}", samples="rows", data=[r"(seq[._].+)"]),
)

NOT_VARIABLES = (
    # The reads that HTSeq, STAR, CoverM and HUMAnN gave to no gene.
    "^((__)?(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(unmapped|multimapping|noFeature|ambiguous)|unmapped"
    "|(READS_)?UN(MAPPED|INTEGRATED|GROUPED)(\\|.*)?)$"
)


def recognise(header: Sequence[str], preamble: Sequence[str] = ()) -> Format:
    """Return the format whose signature a table bears, or `PLAIN`."""
    if any(line.startswith("#Compressed Format") for line in preamble):
        return Format("mothur's compressed count table", remedy="count.seqs(compress=f) expands it")
    if any(gct_sizes(preamble)[2:]) or any(re.match(r'"?#1\.2\b', line) for line in preamble):
        return _GCT
    near_the_edges = (*header[:_HEADINGS_TO_INSPECT], *header[-_HEADINGS_TO_INSPECT:])
    headings = [folded(heading) for heading in near_the_edges]
    headings += ["#" + folded(heading) for heading in near_the_edges if heading.startswith("#")]
    for known in FORMATS:
        if all(any(map(re.compile(mark).fullmatch, headings)) for mark in known.signature.split()):
            return known
    return PLAIN


def gct_sizes(preamble: Sequence[str]) -> tuple[int, ...]:
    """Return a GCT 1.3 file's rows and columns of values, and the columns and rows of labels."""
    lines = " ".join(re.sub(r'[\s,;"]+', " ", line).strip() for line in preamble)
    found = re.search(r"#1\.3 (\d+) (\d+) (\d+) (\d+)", lines)
    return tuple(map(int, found.groups())) if found else (0, 0, 0, 0)
