"""The matrix of cosines between two lists of rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wordlore.types import Array, Matrix

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

_BATCH_SIZE = 256


def compute_cosine_matrix(
    vectors: "Vectors",
    rows: Array | Sequence[int],
    other_rows: Array | Sequence[int] | None = None,
    dtype: type[np.floating[Any]] = np.float64,
) -> Array:
    """Return the cosines of `rows` with `other_rows`, or with `rows` again, computed in `dtype`.

    The cosine with a zero vector is 0. Sparse parts stay sparse.
    """
    left, left_scale = _gather_rows(vectors, rows, dtype)
    right, right_scale = (left, left_scale) if other_rows is None else _gather_rows(vectors, other_rows, dtype)
    transposed = [matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr() for matrix in right]
    cosines = np.empty((len(left_scale), len(right_scale)), dtype)
    for start in range(0, len(cosines), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        products = (matrix[batch] @ other for matrix, other in zip(left, transposed, strict=True))
        dots = sum(product if isinstance(product, np.ndarray) else product.toarray() for product in products)
        cosines[batch] = dots * (left_scale[batch, None] * right_scale)
    return cosines.clip(-1, 1, out=cosines)


def _gather_rows(vectors: "Vectors", rows: Array | Sequence[int], dtype: type[Any]) -> tuple[list[Matrix], Array]:
    """Return `rows` of each part as `dtype`, and the inverse of each row's norm over all parts."""
    matrices = [part.matrix[np.asarray(rows, np.intp)].astype(dtype, copy=False) for part in vectors.parts.values()]
    norms = np.sqrt(sum(map(_compute_squared_norms, matrices)))
    return matrices, np.divide(1, norms, out=np.zeros(len(rows), dtype), where=norms > 0)


def _compute_squared_norms(matrix: Matrix) -> Array:
    is_dense = isinstance(matrix, np.ndarray)
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix) if is_dense else matrix.multiply(matrix).sum(axis=1))
