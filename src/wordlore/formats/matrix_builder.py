"""A matrix that is filled one block at a time, without a second copy of its rows."""

import numpy as np

from wordlore.vectors import Array, Matrix
from wordlore.vectors.algebra import make_csr, stack_rows

# Only feature vectors have more columns than this, and they are almost all zeros.
_MAX_DENSE_DIM = 10_000
_BYTES_PER_BLOCK = 1 << 22


class MatrixBuilder:
    def __init__(self, dim: int, capacity: int) -> None:
        self._dim, self._capacity, self._row_count = dim, capacity, 0
        self._matrix = np.empty((0, dim), np.float32)
        self._sparse_blocks: list[Matrix] = []

    def append_block(self, block: Array) -> None:
        start, self._row_count = self._row_count, self._row_count + len(block)
        if self._sparse_blocks or (
            start == 0 and self._dim > _MAX_DENSE_DIM and np.count_nonzero(block) < block.size // 10
        ):
            self._sparse_blocks.append(make_csr(block))
            return
        if start == 0:
            self._matrix = np.empty((max(self._capacity, len(block)), self._dim), np.float32)
        elif self._row_count > len(self._matrix):
            self._matrix.resize((self._row_count + self._row_count // 8, self._dim), refcheck=False)
        self._matrix[start : self._row_count] = block

    def build_matrix(self, row_indices: Array | None = None) -> Matrix:
        """Return all rows, or only those at the ascending `row_indices`."""
        if self._sparse_blocks:
            return (
                stack_rows(self._sparse_blocks) if row_indices is None else stack_rows(self._sparse_blocks)[row_indices]
            )
        if row_indices is not None:
            for start in range(0, len(row_indices), step := _BYTES_PER_BLOCK // (4 * self._dim) + 1):
                rows = row_indices[start : start + step]
                self._matrix[start : start + len(rows)] = self._matrix[rows]
        self._matrix.resize((self._row_count if row_indices is None else len(row_indices), self._dim), refcheck=False)
        return self._matrix
