"""Which of your correlations are direct?

The public names are imported on first use, so that `import unbraid` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_MODULES = {
    "InputError": "errors",
    "MungeOptions": "io.gwas.options",
    "Network": "api.results",
    "Result": "api.results",
    "ShrinkageCovariance": "api.estimator",
    "TableOptions": "io.samples.options",
    "UnbraidError": "errors",
    "annotate": "api.annotate",
    "associate": "api.associate",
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
}

if TYPE_CHECKING:
    from unbraid.api.results import Network as Network
    from unbraid.api.results import Result as Result
    from unbraid.api.results import load as load
    from unbraid.errors import InputError as InputError
    from unbraid.errors import UnbraidError as UnbraidError


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'unbraid' has no attribute {name!r}")
    return getattr(import_module(f"unbraid.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]
