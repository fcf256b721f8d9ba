"""The methods paragraph of `rg`'s report."""

from pathlib import PurePath

from unbraid.report.stories import gwas
from unbraid.report.story import Findings
from unbraid.report.wording import in_full, rate


def methods(findings: Findings) -> list[str]:
    summary = findings.summary
    estimation = _from_covariances if findings.option("covariance") else _from_gwas
    has_network = "edges" in findings.tables and summary["n_traits"] > 2
    compared = findings.option("difference")
    return [
        *estimation(findings),
        f"Significance is at {rate(summary['fdr'])} (Benjamini and Hochberg 1995), over the pairs "
        f"{'with the library' if 'n_against' in summary else 'of this analysis'}."
        if summary["n_traits"] > 2
        else "",
        *(_verdicts(findings) if has_network else ()),
        f"The genetic correlations of {in_full(compared)} with each other trait were compared by "
        "a two-sided test of their difference, which allows for the covariance of the estimates."
        if compared
        else "",
    ]


def _from_gwas(findings: Findings) -> list[str]:
    summary, overlap = findings.summary, findings.option("gcov_intercept")
    whose = f"among {summary['n_traits']:,} traits"
    if "n_against" in summary:
        new = in_full(findings.tables["rg"]["trait1"].unique(maintain_order=True))
        library = PurePath(findings.option("against")).name
        whose = f"of {new} with each of the {summary['n_against']:,} traits in {library}"
    return [
        f"Genetic correlations {whose} were estimated by LD score regression (Bulik-Sullivan et "
        f"al. 2015a; Bulik-Sullivan et al. 2015b), as implemented in unbraid {summary['version']}, "
        "with weights that are a product of one factor for each trait.",
        *gwas.regression_methods(findings),
        f"Pairs of traits shared {gwas.snp_range(findings.tables['rg'])}"
        + (
            ", on which both their covariance and their heritabilities were estimated."
            if "p_below_1" in findings.tables["rg"].columns
            else "."
        ),
        "Each pair had a free intercept, which allows for shared samples."
        if overlap is None
        else f"The intercept of each pair was fixed at {overlap:g}.",
    ]


def _from_covariances(findings: Findings) -> list[str]:
    given = filter(None, map(findings.option, ("covariance", "sampling_covariance")))
    files = in_full(dict.fromkeys(PurePath(path).name for path in given))
    return [
        f"The genetic covariances of {findings.summary['n_traits']:,} traits and their sampling "
        f"covariance ({files}), as defined by Grotzinger et al. 2019, were analysed with unbraid "
        f"{findings.summary['version']}. Standard errors are by the delta method."
    ]


def _verdicts(findings: Findings) -> list[str]:
    given, weak = findings.option("given"), findings.tables["h2"].filter("weak")["trait"]
    conditioning = findings.summary.get("conditioning")
    left_out = (
        f"{in_full(weak)} had a heritability under 4 standard errors, and so got no verdicts."
        if len(weak)
        else ""
    )
    if conditioning is None:  # The rule of the results that do not name theirs.
        sets = in_full(given) if given else "each of a few sets of traits chosen from the data"
        return [
            "A pair was called direct if both its genetic correlation and its partial correlation "
            f"given {sets} were significant. Any other correlated pair was called indirect if "
            "conditioning removed over half of its correlation.",
            left_out,
        ]
    sets = {
        "named": f"given {in_full(given)}",
        "all": "given all other traits",
        "selected": "given each of a few sets of traits chosen by forward selection, or given the "
        "neighbours of both traits at once,",
    }[conditioning]
    return [
        f"A pair was called direct if its partial correlation {sets} differed from 0.",
        "Any other correlated pair was called indirect if a path of direct pairs joined it, and "
        "the 95% interval of its partial correlation held 0 and stayed under half of its "
        "correlation, and that partial correlation was significantly under the tenth percentile "
        "of the direct pairs' sizes.",
        "A given trait was not held fixed in its own pairs. The change from the genetic "
        "correlation was tested with the error of the difference."
        if given
        else _factors(findings),
        left_out,
    ]


def _factors(findings: Findings) -> str:
    search = (
        "One factor was fitted to each cluster of four or more correlated traits by diagonally "
        "weighted least squares, and kept if it fitted (p ≥ 0.005; Browne 1984), the posterior "
        "probability that it was one or two of the traits was under 0.93, and the other traits' "
        "correlations did not speak against it"
    )
    if not findings.has_rows("factors"):
        return f"{search}; none was kept."
    return f"{search}. Pairs that a factor could explain were tested given that factor."
