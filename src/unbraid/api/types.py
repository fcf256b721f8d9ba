"""What the public functions accept, for their signatures.

The libraries that unbraid does not need are described by an attribute that marks their objects, so
that these names mean the same whether or not those libraries are installed.
"""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from unbraid.io.text.lines import PathLike as PathLike


class Frame(Protocol):
    """A polars or pandas frame."""

    @property
    def columns(self) -> object: ...


class AnnotatedMatrix(Protocol):
    """An AnnData."""

    @property
    def obs_names(self) -> object: ...


class SparseMatrix(Protocol):
    """A scipy sparse array or matrix."""

    def tocsr(self) -> object: ...


class NetworkxGraph(Protocol):
    """A networkx graph."""

    def is_directed(self) -> bool: ...


class Series(Protocol):
    """A polars or pandas series."""

    def to_list(self) -> object: ...


class DaskClient(Protocol):
    """A client of dask.distributed."""

    def get_executor(self) -> object: ...


Matrix: TypeAlias = NDArray[Any] | SparseMatrix | Sequence[Sequence[float]]
TableLike: TypeAlias = PathLike | Frame
"""A file, or a frame with the same columns."""
SampleTable: TypeAlias = TableLike | Matrix | AnnotatedMatrix
"""Samples by variables."""
SampleValues: TypeAlias = TableLike | Series | NDArray[Any] | Sequence[float] | Sequence[str]
"""Values for each sample: a sheet that is matched by its key, or an array in the table's order."""
NetworkLike: TypeAlias = TableLike | Matrix | NetworkxGraph
"""An edge list, a matrix or a graph. Functions that take one also take a `Network`."""
Measure: TypeAlias = Literal["pearson", "spearman", "mi", "context-likelihood", "clr"]
"""A measure of association. "clr" is short for "context-likelihood"."""
Scheduler: TypeAlias = str | DaskClient
"""A Dask client, or the address of its scheduler."""
