"""What headings and names say of themselves. Headings are compared as `folded` returns them."""

import re

import numpy as np
import polars as pl

from unbraid.io.text.headings import folded
from unbraid.runtime.arrays import Mask

_SUFFIX = "s?(ids?|names?|symbol|accession|no|number)?"
SAMPLE = re.compile(
    "(sample|subject|patient|participant|individual|specimen|library|run|cell|barcode|obs|mouse"
    f"|person|respondent|donor|animal|tube){_SUFFIX}|[ie]id"
)
COUNTED = re.compile(
    "(ensembl|entrez|hgnc|hugo)?(gene|transcript|mirna|sgrna|otu|asv|taxon|taxa|clade|genus|symbol)"
    f"{_SUFFIX}|(ensembl|entrez|target|tracking|tax|taxonomy)id"
)
"""The heading of things whose abundance is measured by sequencing."""
VARIABLE = re.compile(
    f"{COUNTED.pattern}|(probe|probeset|feature|variable|protein|peptide|metabolite|compound)"
    f"{_SUFFIX}|idref|x?(pathway|genefamily)|function"
)
UNNAMED = re.compile("|unnamed0|indexlevel0")
LABEL = re.compile(
    f"(row)?(ids?|names?|index|no|nr|number|code)|subj|mrn|serial|accession|{UNNAMED.pattern}"
)
DESIGN = re.compile(
    "(batch|plate|lane|run|flowcell|site|cent(er|re)|block|plot|group|cage|replicate|subject"
    "|donor|patient|participant|animal|arm|cluster|visit|wave|label)(id|no|number)?"
)
"""Whole numbers under these headings are labels: batch 3 is not three times batch 1."""
OF_VARIABLES = re.compile(
    "(gene)?(chr(om|omosome)?(name)?|(start|end|stop)(position)?|strand|width)|.*length|gc|.*gccontent"
    "|description|taxonomy|confidence|(ncbi)?taxid|entrez|basemean|aveexpr|log2?(fc|foldchange|cpm)"
    f"|lfcse|stat|.*pval(ue)?|padj|fdr|{VARIABLE.pattern}"
    "|(row|average)?(mz|rt|retentiontime)(med|min|max)?|npeaks"
)
"""Columns that describe the variables, where these are rows."""
QUANTITIES = ("count", "read", "tpm", "cpm", "fpkm", "rpkm", "abundance", "percent", "frac")
"""What a table may give side by side for each sample, the most useful first."""
LONG_TABLE = (
    SAMPLE.pattern,
    f"{VARIABLE.pattern}|assay|analyte",
    f"({'|'.join(QUANTITIES)})s?|value|npx|intensity|expression",
)
"""The headings of a table with one row for each sample and variable."""
TIME = re.compile("year|yr|month|week|day|date|hour|minute|time(point)?|t")
OF_SAMPLES = (
    r"(?i)^(year|yr|month|week|day|date|time(.?point)?|age|sex|gender|bmi|weight|height|dose|depth|ph"
    r"|temp(erature)?|elevation|altitude|latitude|longitude|treatment|condition|status"
    r"|(n|num|total).?(read|count|gene|feature)s?|reads|lib(rary)?.?size)([ _.(].*)?$"
)
"""What is noted beside a sample's counts."""
MEASURED = (
    rf"{OF_SAMPLES}|\(.+\)$|^((?-i:NO|no)|(protein|cell|run|platelet|score|count)s?|cell.?number|income"
    r"|price|cost|salary|pop(ulation)?|area|length|mass|size|amount|al[tp]|ast|ggt|[hl]dl|ldh|ck|crp"
    r"|wbc|glucose|cholesterol|ferritin|iq|hour|.*(weight|time|score|rank|distance|concentration))$"
)
"""Headings of measurements, however like ids or reads their values are."""

# "Lipid" and "uric acid" are no ids, but eid, PTID, record_id and animalID are.
_ID = re.compile(
    r"(?i)(^|[\W_])([efipsr]?id|(hh|pt|u?subj|pat|fam|case|user|study)(id|no)|seqn|mrn|barcode)$"
    r"|^id[\W_]|(?-i:[a-z]I)d$"
)

COUNTED_NAME = (
    r"^((?i)(z?otu|asv|sv|gene|taxon|transcript|contig|bin)[ _.-]?\d+$"
    r"|ENS[A-Z]*[GT]\d{6}|FBgn\d|WBGene\d|AT[1-5CM]G\d{5}"
    r"|(?-i)[NX][MR]_\d|Y[A-P][LR]\d{3}[WC]|[dkpcofgs]__|(\w{3}-)?(miR|let)-\d"
    r"|(Bacteria|Archaea|Eukaryota|Fungi)(\(\d+\))?[;|]|[ACGT]{60}|[\da-f]{32}$)"
)
ITEM_NAME = r"(?i)^(q|item|question|trial)[ _.-]?\d{1,3}([a-z]?$|[ _.])"
VARIABLE_NAME = rf"{COUNTED_NAME}|_at$|^(ILMN_|cg|rs|HMDB|UniRef|PWY-?|EC:|ENS[A-Z]*P)\d+"
SAMPLE_NAME = (
    r"^(GSM|[SED]R[RSX]|SAM[NED]A?)\d|^(TCGA|GTEX)-|^[ACGT]{12,18}-\d|\.(bam|CEL|fastq|raw|mzML)\b"
    r"|(?i)^(sample|subject|patient|participant|donor|mouse|ctrl|control|treated|wt|ko|case"
    r"|tumou?r|normal|gsm|[sed]rr)[ _.-]?\d+$|[ _.-]rep\d+$"
)
LIKELY_SAMPLE_NAME = r"(?i)^(s|rep|cell)[ _.-]?\d+$|^\d{4}-\d\d-\d\d"
"""S1 to S9 may also be sensors, or the items of a questionnaire."""
NUMBERED_SAMPLE = (
    rf"{LIKELY_SAMPLE_NAME}|^(r|row|p|pt|id|obs|ind|subj|person|plot|site|animal|unit|)[ _.-]?\d+$"
)
PLAIN_WORD = rf"^[a-z][a-z _.]{{2,}}$|({ITEM_NAME})|{MEASURED}"
"""Names that genes and taxa seldom have."""
LIKELY_VARIABLE_NAME = (
    rf"^[a-z _.]+$|^[KOPQ]\d[A-Z\d]{{3}}\d$|{VARIABLE_NAME}"
    r"|(?i)^([fgmvxy]|var(iable)?|feat(ure)?|col|pc|dim|sp|peak|met(abolite)?|prot(ein)?)"
    r"[ _.-]?\d+$"
)
_LATIN = (
    r"^([A-Za-z]{4,}(aceae|ales|bacter|[dr]ium|coccus|llus|monas|myces|spira|oides|ella|phil(a|us))"
    r"|Akkermansia|Alistipes|Blautia|Dialister|Dorea|Escherichia|Neisseria|Roseburia|Rothia)(\b|_)"
)
_SYMBOL = r"^[A-Z][A-Za-z-]{2,6}\d{1,2}([A-Za-z]{1,3}\d{0,2})?$"


def headed(headings: pl.Series, pattern: str | None) -> Mask:
    """Mark the headings that fit a pattern once they are folded."""
    plain = headings.str.replace_all(r"[\W_]", "").str.to_lowercase()
    return np.array(plain.str.contains(f"^({pattern})$") & (pattern is not None))


def heads_names(heading: str) -> bool:
    """Say whether a heading is a usual one for row names of any kind."""
    return any(kind.fullmatch(folded(heading)) for kind in (SAMPLE, VARIABLE, LABEL))


def heads_ids(heading: str) -> bool:
    """Say whether a heading can only stand above names. "mouse" or "protein" may be measured.

    >>> [heads_ids(heading) for heading in ("f.eid", "Gene name", "animalID", "lipid", "protein")]
    [True, True, True, False, False]
    """
    plain = folded(heading)
    is_named = plain.endswith(("id", "name")) and heads_names(heading)
    return is_named or plain in ("sample", "gene") or _ID.search(heading) is not None


def is_measured(heading: str) -> bool:
    """Say whether a heading names a quantity, or gives a unit."""
    return re.search(MEASURED, heading) is not None


def mostly(names: pl.Series, pattern: str, share: float = 0.5) -> bool:
    """Say whether most names fit a pattern."""
    return bool(names.head(1000).str.contains(pattern).sum() > share * len(names.head(1000)))


def are_alike(names: pl.Series) -> Mask:
    """Mark the most names that differ only by a number, as those of things of one kind do."""
    stems = names.str.replace_all(r"\d+", "")
    return ((stems == stems.mode().min()) & stems.is_duplicated()).to_numpy()


def are_symbols(names: pl.Series) -> bool:
    """Say whether names are like TP53, MYC and Cdkn1a, and not one word numbered."""
    are_short = mostly(names, _SYMBOL, 0.2) and mostly(names, r"^[A-Z][\w-]{1,9}$", 0.8)
    return are_short and 3 * names[:1000].str.replace_all(r"\d+", "").n_unique() > len(names[:1000])


def are_taxa(names: pl.Series) -> bool:
    """Say whether many names end as those of microbes do."""
    return mostly(names, _LATIN, 0.3)


def is_whole(cells: pl.Series) -> bool:
    """Say whether text cells are whole numbers of 0 or more, gaps aside."""
    return bool(cells.count() and cells.str.contains(r"^\d+(\.0)?$").all())
