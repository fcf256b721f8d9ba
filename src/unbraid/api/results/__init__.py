"""What the analyses return, and `load`, which gives it back from a folder."""

from functools import partial
from typing import TYPE_CHECKING, cast

from unbraid.api.results.base import Network, Result
from unbraid.api.results.genetics import (
    AnnotationResult,
    GeneticCorrelationResult,
    HeritabilityResult,
    LDScoreResult,
    MungeResult,
    PartitionResult,
)
from unbraid.api.results.networks import (
    AssociationResult,
    ComparisonResult,
    DeconvolutionResult,
    PartialCorrelationResult,
    ScoreResult,
    TopologyResult,
)
from unbraid.api.types import PathLike
from unbraid.io.results.folder import read_folder, replace_added_files
from unbraid.runtime.resources import expand_home

__all__ = [
    "AnnotationResult",
    "AssociationResult",
    "ComparisonResult",
    "DeconvolutionResult",
    "GeneticCorrelationResult",
    "HeritabilityResult",
    "LDScoreResult",
    "MungeResult",
    "Network",
    "PartialCorrelationResult",
    "PartitionResult",
    "Result",
    "ScoreResult",
    "TopologyResult",
    "load",
    "rebuild_report",
]

_CLASSES: dict[str, type[Result]] = {
    "pcor": PartialCorrelationResult,
    "associate": AssociationResult,
    "deconvolve": DeconvolutionResult,
    "score": ScoreResult,
    "compare": ComparisonResult,
    "topology": TopologyResult,
    "munge": MungeResult,
    "h2": HeritabilityResult,
    "rg": GeneticCorrelationResult,
    "partition": PartitionResult,
    "annotate": AnnotationResult,
    "ldscore": LDScoreResult,
}

if TYPE_CHECKING:

    class AnyResult(
        PartialCorrelationResult,
        AssociationResult,
        DeconvolutionResult,
        ComparisonResult,
        TopologyResult,
        GeneticCorrelationResult,
        ScoreResult,
        MungeResult,
        HeritabilityResult,
        PartitionResult,
        AnnotationResult,
        LDScoreResult,
    ):
        """What a folder holds is known only once it is open, so editors offer every table."""
else:
    AnyResult = Result


def load(folder: PathLike) -> AnyResult:
    """Open a result folder that `--out` or `Result.save` wrote, as the class of its command."""
    tables, summary, attachments = read_folder(expand_home(folder))
    plain = Network if "network" in summary else Result
    return cast(AnyResult, _CLASSES.get(summary["command"], plain)(tables, summary, attachments))


def rebuild_report(
    folder: PathLike, *, colour_by: str | None = None, label_by: str | None = None
) -> None:
    """Draw the report and figures of a result folder again, from the folder alone."""
    write_report = partial(load(folder)._write_report, colour_by=colour_by, label_by=label_by)
    replace_added_files(expand_home(folder), write_report)
