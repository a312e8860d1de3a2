"""Row arithmetic for dense and sparse matrices alike. SciPy is imported only once a matrix is sparse."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from wordlore.types import Array, Matrix


def make_csr(*arguments: Any, **options: Any) -> Matrix:
    """Call `scipy.sparse.csr_array`, importing SciPy on first use."""
    from scipy.sparse import csr_array

    return csr_array(*arguments, **options)


def make_read_only[MatrixType](matrix: MatrixType) -> MatrixType:
    """Return a read-only view of a NumPy array or a CSR array. `matrix` itself stays writable."""
    if isinstance(matrix, np.ndarray):
        view = matrix.view()
        view.setflags(write=False)
        return cast(MatrixType, view)
    from wordlore.vectors.read_only_csr import ReadOnlyCsrArray

    return cast(MatrixType, ReadOnlyCsrArray.wrap_matrix(matrix))


def build_sparse_matrix(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Matrix:
    """Return a CSR array with int32 indices. Duplicate entries are summed, and explicit zeros are stored."""
    coordinates = (np.asarray(rows, np.int32), np.asarray(columns, np.int32))
    return make_csr((np.broadcast_to(np.asarray(values, np.float32), len(coordinates[0])), coordinates), shape=shape)


def replace_values(matrix: Matrix, values: Array) -> Matrix:
    """Return a CSR array with the sparsity pattern of `matrix` and the data `values`."""
    return make_csr((values.astype(np.float32, copy=False), matrix.indices, matrix.indptr), shape=matrix.shape)


def compute_row_norms(matrix: Matrix) -> Array:
    """Return the Euclidean norm of each row of `matrix`."""
    if isinstance(matrix, np.ndarray):
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))
    return np.asarray(np.sqrt(replace_values(matrix, matrix.data**2).sum(axis=1)))


def safe_reciprocal(values: Array) -> Array:
    """Return `1 / values` as float32, with 0 where a value is 0."""
    return np.divide(1, values, out=np.zeros(len(values), np.float32), where=values != 0)


def normalize_rows(matrix: Matrix) -> Matrix:
    """Return a copy of `matrix` with rows of unit norm. Zero rows stay zero."""
    return scale_rows(matrix, safe_reciprocal(compute_row_norms(matrix)))


def prune_small_values(matrix: Matrix, thresholds: Array) -> Matrix:
    """Return a copy of the CSR array `matrix` without the entries whose magnitude is below their row's threshold."""
    pruned = matrix.copy()
    pruned.data[np.abs(pruned.data) < np.repeat(thresholds, np.diff(pruned.indptr))] = 0
    pruned.eliminate_zeros()
    return pruned


def gather_rows(matrix: Matrix, rows: Array) -> Matrix:
    """Return `matrix[rows]`, with a zero row for each index of -1."""
    if isinstance(matrix, np.ndarray):
        result = matrix[rows]
        result[rows < 0] = 0
        return result
    selected = matrix[rows[rows >= 0]]
    indptr = selected.indptr[np.concatenate([[0], np.cumsum(rows >= 0)])]
    return make_csr((selected.data, selected.indices, indptr), shape=(len(rows), matrix.shape[1]))


def scale_rows(matrix: Matrix, factors: Array) -> Matrix:
    """Return a copy of `matrix` with row i multiplied by `factors[i]`."""
    if isinstance(matrix, np.ndarray):
        return matrix * factors[:, None]
    result = matrix.copy()
    result.data *= np.repeat(factors, np.diff(matrix.indptr))
    return result


def stack_columns(matrices: Sequence[Matrix]) -> Matrix:
    """Concatenate `matrices` horizontally. The result is a CSR array if any of them is sparse."""
    if len(matrices) == 1:
        return matrices[0]
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return np.hstack(matrices)
    from scipy.sparse import hstack

    return hstack(list(map(make_csr, matrices)), format="csr")


def stack_rows(matrices: Sequence[Matrix]) -> Matrix:
    """Concatenate `matrices` vertically. They must be all dense or all sparse."""
    if len(matrices) == 1:
        return matrices[0]
    if isinstance(matrices[0], np.ndarray):
        return np.vstack(matrices)
    from scipy.sparse import vstack

    return vstack(matrices, format="csr")
