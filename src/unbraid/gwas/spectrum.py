"""Tell from the bases themselves whether a file of MungeSumstats' make counts its other allele.

C and G mutate to A and T more often than the reverse. So of a SNP's two alleles, A or T is more
often the rarer one, and less often the genome's own. In real files a frequency correlates at
-0.05 to -0.1 with its allele being A or T, which a few thousand SNPs suffice to show.
"""

from itertools import islice

import numpy as np

from unbraid.gwas.columns import Finder
from unbraid.gwas.effect_allele import settled_allele
from unbraid.gwas.filters.whole import Gwas
from unbraid.runtime.arrays import Floats

# As check_col_order in the MungeSumstats manual puts them.
_FIRST_COLUMNS = ["SNP", "CHR", "BP", "A1", "A2"]
_CLEAR_Z = 4
# A larger excess comes from putting the alleles in alphabetical order.
_MOST_EXCESS = 0.3
_BATCHES = 4


def may_be_mungesumstats(finder: Finder) -> bool:
    """Say whether the header is as that program writes it, and leaves the effect allele open."""
    header, frequency = finder.source.header, finder.taken.get("frequency")
    return (
        list(header[:5]) == _FIRST_COLUMNS
        and (frequency is None or header[frequency] == "FRQ")
        and "effect_allele" not in finder.named
        and settled_allele(finder) is None
    )


def check_counted_allele(gwas: Gwas, finder: Finder) -> None:
    """Refuse a file whose bases suggest that it counts the allele that was not taken."""
    ours, other = (finder.heading(finder.taken[f"{name}_allele"]) for name in ("effect", "other"))
    remedy = f"--column effect_allele={ours} or --column effect_allele={other}"
    is_a_or_t = np.sign(_first_values(gwas, "pair"))
    frequency = _first_values(gwas, "frequency") if "frequency" in gwas else np.zeros(0)
    # Frequencies that never pass a half may be those of whichever allele is the rarer.
    if (frequency > 0.5).any():
        known = np.isfinite(frequency)
        terms = (frequency[known] - frequency[known].mean()) * is_a_or_t[known]
        if terms.sum() > _CLEAR_Z * np.sqrt(np.sum(terms**2)):
            raise finder.refusal(
                f"the bases show that FRQ is the frequency of {other}, so the effects may be those "
                f"of {other} too (MungeSumstats counts A2, but A1 in its LDSC format); add {remedy}"
            )
    elif -_MOST_EXCESS < is_a_or_t.mean() < -_CLEAR_Z / np.sqrt(len(is_a_or_t)):
        raise finder.refusal(
            f"the bases show that {ours} is the genome's own allele, so the effects may be those "
            f"of {other}, as MungeSumstats writes them; add {remedy}"
        )


def _first_values(gwas: Gwas, column: str) -> Floats:
    return np.concatenate(list(islice(gwas.values(column), _BATCHES)), dtype=np.float64)
