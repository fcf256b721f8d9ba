"""Which of your correlations are direct?

The public names are imported on first use, so that `import unbraid` costs nothing.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

# This one is imported at once, so that it notices a fork that comes before the first call.
from unbraid.runtime.forks import fork_safe

__version__ = "0.2.0"

_MODULES = {
    "AnnotationResult": "api.results",
    "AssociationResult": "api.results",
    "ComparisonResult": "api.results",
    "ConvergenceError": "errors",
    "DeconvolutionResult": "api.results",
    "GeneticCorrelationResult": "api.results",
    "HeritabilityResult": "api.results",
    "InputError": "errors",
    "LDScoreResult": "api.results",
    "MungeOptions": "gwas.options",
    "MungeResult": "api.results",
    "Network": "api.results",
    "NoOverlapError": "errors",
    "OtherAncestryError": "errors",
    "OtherBuildError": "errors",
    "PartialCorrelationResult": "api.results",
    "PartitionResult": "api.results",
    "ResourceError": "errors",
    "Result": "api.results",
    "ScoreResult": "api.results",
    "NamedShrinkage": "api.shrink",
    "ShrinkageCovariance": "api.estimator",
    "TableOptions": "tables.options",
    "TopologyResult": "api.results",
    "UnbraidError": "errors",
    "UnbraidWarning": "errors",
    "annotate": "api.annotate",
    "associate": "api.associate",
    "compare_networks": "api.compare_networks",
    "deconvolve": "api.deconvolve",
    "genetic_correlation": "api.genetic_correlation",
    "get_reference": "api.references",
    "heritability": "api.heritability",
    "ld_scores": "api.ld_scores",
    "list_references": "api.references",
    "load": "api.results",
    "munge": "api.munge",
    "partial_correlation": "api.partial_correlation",
    "partition": "api.partition",
    "score": "api.score",
    "shrink": "api.shrink",
    "topology": "api.topology",
}

if TYPE_CHECKING:
    from unbraid.api.annotate import annotate as annotate
    from unbraid.api.associate import associate as associate
    from unbraid.api.compare_networks import compare_networks as compare_networks
    from unbraid.api.deconvolve import deconvolve as deconvolve
    from unbraid.api.estimator import ShrinkageCovariance as ShrinkageCovariance
    from unbraid.api.genetic_correlation import genetic_correlation as genetic_correlation
    from unbraid.api.heritability import heritability as heritability
    from unbraid.api.ld_scores import ld_scores as ld_scores
    from unbraid.api.munge import munge as munge
    from unbraid.api.partial_correlation import partial_correlation as partial_correlation
    from unbraid.api.partition import partition as partition
    from unbraid.api.references import get_reference as get_reference
    from unbraid.api.references import list_references as list_references
    from unbraid.api.results import AnnotationResult as AnnotationResult
    from unbraid.api.results import AssociationResult as AssociationResult
    from unbraid.api.results import ComparisonResult as ComparisonResult
    from unbraid.api.results import DeconvolutionResult as DeconvolutionResult
    from unbraid.api.results import GeneticCorrelationResult as GeneticCorrelationResult
    from unbraid.api.results import HeritabilityResult as HeritabilityResult
    from unbraid.api.results import LDScoreResult as LDScoreResult
    from unbraid.api.results import MungeResult as MungeResult
    from unbraid.api.results import Network as Network
    from unbraid.api.results import PartialCorrelationResult as PartialCorrelationResult
    from unbraid.api.results import PartitionResult as PartitionResult
    from unbraid.api.results import Result as Result
    from unbraid.api.results import ScoreResult as ScoreResult
    from unbraid.api.results import TopologyResult as TopologyResult
    from unbraid.api.results import load as load
    from unbraid.api.score import score as score
    from unbraid.api.shrink import NamedShrinkage as NamedShrinkage
    from unbraid.api.shrink import shrink as shrink
    from unbraid.api.topology import topology as topology
    from unbraid.errors import ConvergenceError as ConvergenceError
    from unbraid.errors import InputError as InputError
    from unbraid.errors import NoOverlapError as NoOverlapError
    from unbraid.errors import OtherAncestryError as OtherAncestryError
    from unbraid.errors import OtherBuildError as OtherBuildError
    from unbraid.errors import ResourceError as ResourceError
    from unbraid.errors import UnbraidError as UnbraidError
    from unbraid.errors import UnbraidWarning as UnbraidWarning
    from unbraid.gwas.options import MungeOptions as MungeOptions
    from unbraid.tables.options import TableOptions as TableOptions
else:
    # The estimator is left out, so that `import *` does not need scikit-learn.
    __all__ = [name for name in _MODULES if name != "ShrinkageCovariance"]

    @cache
    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'unbraid' has no attribute {name!r}")
        from unbraid.runtime.resources import refusing_bad_paths

        found = getattr(import_module(f"unbraid.{_MODULES[name]}"), name)
        if not isinstance(found, type):
            found = fork_safe(refusing_bad_paths()(found))
            found.__module__ = __name__  # Where pickle will look for it.
        return found


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
