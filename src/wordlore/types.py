"""Array types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray


@runtime_checkable
class SparseArray(Protocol):
    """A SciPy sparse array as a type checker sees it, since SciPy has no type hints. `tocsr` gives the full API."""

    shape: tuple[int, ...]
    ndim: int
    nnz: int
    T: Any
    toarray: Callable[[], NDArray[np.float32]]
    tocsr: Callable[..., Any]
    astype: Callable[..., Any]
    copy: Callable[[], Any]
    sum: Callable[..., Any]

    def __getitem__(self, index: Any) -> "Matrix":
        """Select elements.

        Args:
            index: A NumPy-style index.

        Returns:
            A sparse array or a scalar.
        """

    def __iter__(self) -> Iterator[Any]: ...
    def __add__(self, other: Any) -> "Matrix":
        """Add elementwise.

        Args:
            other: An array of the same shape.

        Returns:
            The sum.
        """

    def __sub__(self, other: Any) -> Any: ...
    def __mul__(self, other: Any) -> Any: ...
    def __rmul__(self, other: Any) -> Any: ...
    def __truediv__(self, other: Any) -> Any: ...
    def __matmul__(self, other: Any) -> Any: ...


type Array = NDArray[Any]
type FloatArray = NDArray[np.float32]
type Indices = Array | Sequence[int]
# What the public API returns: a NumPy array, or a SciPy sparse array if any part is sparse.
type FloatMatrix = FloatArray | SparseArray
# What the public API accepts: a NumPy array, a SciPy sparse array or nested lists.
type MatrixLike = Iterable[Any]
# A float32 NumPy array or SciPy CSR array in internal code, which branches on the layout at run time.
type Matrix = Any
