"""Type aliases of the public API."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    import polars as pl
    from numpy.typing import NDArray
    from scipy.sparse import sparray, spmatrix

    from tilework.core.transactions import Transactions


class ArrowStream(Protocol):
    """Any Arrow table. PyArrow is untyped, so `pa.Table` would make `DataLike` accept anything."""

    def __arrow_c_stream__(self, requested_schema: object = None, /) -> object: ...


DataLike: TypeAlias = (
    "Transactions | pd.DataFrame | pl.DataFrame | pl.LazyFrame | ArrowStream | NDArray[Any]"
    " | sparray[Any, Any] | spmatrix[Any] | nx.Graph[Any] | Mapping[Any, Iterable[Hashable]]"
    " | Iterable[Iterable[Hashable] | None]"
)
FilePath: TypeAlias = str | PathLike[str]
# A table that is not 0/1 data. A mapping has a record for each label, or a list for each column.
TableLike: TypeAlias = (
    "FilePath | pd.DataFrame | pd.Series[Any] | pl.DataFrame | ArrowStream | Mapping[Any, Any]"
    " | Iterable[Mapping[Any, Any]]"
)
FalsePositiveBudget: TypeAlias = float | Literal["auto"]

Status = TypeVar("Status")
# Called with the completed fraction and the result so far: a count, or a summary's metrics.
ProgressCallback: TypeAlias = Callable[[float, Status], object]
