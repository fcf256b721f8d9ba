"""How a table of samples by variables was prepared, for the methods paragraph."""

from unbraid.report.story import Findings
from unbraid.report.wording import in_words
from unbraid.runtime.journal import counted

_TRANSFORMS = {
    "none": "",
    "log2": "Values were transformed to log2(x + 1).",
    "logcpm": "Counts were scaled to a million in each sample and transformed to log2(x + 1).",
    "clr": "Values were transformed to centred log ratios.",
    "rank": "Each variable was replaced by the normal scores of its ranks.",
}


def size_of_table(findings: Findings) -> str:
    summary = findings.summary
    return f"{counted(summary['n_variables'], 'variable')} in {summary['n_samples']:,} samples"


def preparation(findings: Findings) -> list[str]:
    """Return a sentence for each step that was taken."""
    prevalence, most = findings.option("min_prevalence"), findings.option("most_variable")
    covariates = findings.summary["covariates"]
    return [
        "Empty cells were taken as 0." if findings.option("blank_zero") else "",
        "Variables and samples with over 20% missing values were removed, and any other gaps "
        "filled with the variable's mean."
        if findings.option("missing") == "impute"
        else "",
        _TRANSFORMS[findings.summary["transform"]],
        f"Variables had to be present in at least {100 * prevalence:g}% of the samples."
        if prevalence
        else "",
        f"At most the {most:,} with the largest variance were kept." if most else "",
        f"Variables were adjusted for {in_words(covariates, 10)} by regression."
        if covariates
        else "",
    ]
