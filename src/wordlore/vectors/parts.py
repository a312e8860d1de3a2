"""`Part`: one named block of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from wordlore.errors import InvalidTypeError, InvalidValueError
from wordlore.types import Array, Indices, Matrix, MatrixLike
from wordlore.validation import validate_parameters
from wordlore.vectors.algebra import make_csr, make_read_only, replace_values, scale_rows

_ALL_ROWS = slice(None)
# Importing SciPy would take as long as the rest of one query from the command line.
_MAX_ROWS_WITHOUT_SCIPY = 10_000


@dataclass(frozen=True, eq=False)
class Part:
    """A block of columns with a row for each word: dense, or sparse with named columns.

    Attributes:
        matrix: The values, as a read-only float32 NumPy array or SciPy CSR array. An argument that has this type
            already is not copied, so don't modify it afterward.
        features: The name of each column, or None.
        predicted: A mask of the rows that were estimated because the part's source doesn't have the word, or None.
        labels: For each language code, a translation of each of `features`, or "" where there is none.
    """

    matrix: Matrix
    features: Sequence[str] | None = None
    predicted: Array | None = None
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            matrix = (make_csr if hasattr(self.matrix, "tocsr") else np.asarray)(self.matrix, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InvalidTypeError(f"matrix must be an array of numbers: {error}", parameter="matrix") from error
        if matrix.ndim != 2:
            raise InvalidValueError(
                f"matrix must have two dimensions, with a row for each word, got shape {matrix.shape}.",
                parameter="matrix",
            )
        object.__setattr__(self, "matrix", make_read_only(matrix))
        if self.features is not None and len(self.features) != self.dim:
            raise InvalidValueError(
                f"features must have a name for each of the {self.dim} columns, got {len(self.features)}.",
                parameter="features",
            )

    def __reduce__(self) -> tuple[Any, ...]:
        # The constructor makes the matrix read-only again. The caches would double the size of a pickle.
        return type(self), tuple(getattr(self, declared.name) for declared in fields(self))

    @cached_property
    def is_sparse(self) -> bool:
        """Whether `matrix` is a SciPy sparse array."""
        return not isinstance(self.matrix, np.ndarray)

    @cached_property
    def dim(self) -> int:
        """The number of columns."""
        return int(self.matrix.shape[1])

    @cached_property
    def squared_norms(self) -> Array:
        """The squared Euclidean norm of each row."""
        matrix = self.matrix
        if not self.is_sparse:
            return make_read_only(np.asarray(np.einsum("ij,ij->i", matrix, matrix)))
        # Only a matrix in canonical format is known to have no duplicate entries.
        squares = replace_values(matrix, matrix.data**2) if matrix.has_canonical_format else matrix.multiply(matrix)
        return make_read_only(np.asarray(squares.sum(axis=1), dtype=np.float32))

    @cached_property
    def _transposed(self) -> Matrix:
        """The transpose of a sparse part, with which a query reads only the columns where it is nonzero."""
        return self.matrix.T.tocsr()

    @validate_parameters
    def compute_dot_products(
        self, queries: MatrixLike, rows: Array | slice = _ALL_ROWS, factors: Array | None = None
    ) -> Array:
        """Compute the dot products of queries with rows of the part.

        Args:
            queries: A row for each query, with the columns and the layout of this part.
            rows: The rows of the part to use.
            factors: A scale factor for each of `rows`.

        Returns:
            An array with a row for each query and a column for each of `rows`.
        """
        left: Matrix = queries
        if not self.is_sparse and factors is not None and len(left) > self.dim:
            # The rows have fewer values to scale than the products.
            return np.asarray(left @ scale_rows(self.matrix[rows], factors).T)
        products = (left @ self._transposed).toarray()[:, rows] if self.is_sparse else left @ self.matrix[rows].T
        if factors is not None:
            products *= factors
        return np.asarray(products)

    @validate_parameters
    def compute_weighted_sums(self, rows: Array, weights: Array, bounds: Indices) -> Matrix:
        """Compute weighted sums of groups of rows.

        Args:
            rows: The row indices of all groups, concatenated.
            weights: A weight for each of `rows`.
            bounds: The offsets of the groups: group i is `rows[bounds[i] : bounds[i + 1]]`.

        Returns:
            A row for each group, in the layout of this part.
        """
        if self.is_sparse or len(rows) > _MAX_ROWS_WITHOUT_SCIPY:
            # With a wider index type than the part's, SciPy would convert all of the part's indices.
            index_type = np.int32 if max(len(rows), self.matrix.shape[0]) < 2**31 else np.int64
            arrays = weights, rows.astype(index_type), np.asarray(bounds, index_type)
            return make_csr(arrays, shape=(len(bounds) - 1, self.matrix.shape[0])) @ self.matrix
        sums, selected = np.empty((len(bounds) - 1, self.dim), np.float32), self.matrix[rows]
        for index, (start, end) in enumerate(pairwise(bounds)):
            sums[index] = weights[start:end].dot(selected[start:end])
        return sums

    @validate_parameters
    def take(self, rows: Indices | slice) -> "Part":
        """Select rows.

        Args:
            rows: The row indices, in the order of the result.

        Returns:
            A part with the same columns.
        """
        predicted = None if self.predicted is None else self.predicted[rows]
        return Part(self.matrix[rows], self.features, predicted, self.labels)


def group_by_layout(parts: Mapping[str, Part]) -> dict[bool, list[str]]:
    """Return the names of the dense `parts` under False and of the sparse ones under True, omitting empty groups."""
    groups = {is_sparse: [name for name in parts if parts[name].is_sparse == is_sparse] for is_sparse in (False, True)}
    return {is_sparse: names for is_sparse, names in groups.items() if names}
