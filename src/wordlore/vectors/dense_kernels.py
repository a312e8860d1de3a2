"""The Numba kernels of `dense`, which loop over pairs of words.

Pairs are in CSR form: row `start + i` is paired with `pair_indices[pair_indptr[i] : pair_indptr[i + 1]]`.
"""

import numpy as np

from wordlore._runtime.jit import F32, I32, U8, F32Out, I32Out, kernel, prefetch, u64

_INT8_SCALE, _INT16_SCALE, _PREFETCH_DISTANCE = 127, 32_000, 3


@kernel
def select_strongest(indptr: I32, indices: I32, values: F32, selected: I32Out, count: int) -> None:
    """Write the columns of each CSR row's `count` largest magnitudes to `selected`. Unused slots are unchanged."""
    for row in range(len(indptr) - 1):
        magnitudes = np.abs(values[indptr[row] : indptr[row + 1]])
        threshold = (
            np.partition(magnitudes, len(magnitudes) - count)[len(magnitudes) - count] if len(magnitudes) > count else 0
        )
        # Values equal to the threshold fill only the slots that larger values leave.
        selected_count, remaining_ties = 0, count - np.count_nonzero(magnitudes > threshold)
        for index in range(len(magnitudes)):
            if magnitudes[index] > threshold or (magnitudes[index] == threshold and remaining_ties > 0):
                remaining_ties -= magnitudes[index] == threshold
                selected[row * count + selected_count] = indices[indptr[row] + index]
                selected_count += 1


@kernel
def add_sparse_dots(
    indptr: I32, columns: I32, values: F32, dim: int, start: int, pair_indptr: I32, pair_indices: I32, dots: F32Out
) -> None:
    """Add the dot product of each pair of rows of a CSR matrix to `dots`."""
    dense_row = np.zeros(dim, np.float32)
    for row in range(len(pair_indptr) - 1):
        first, last = indptr[start + row], indptr[start + row + 1]
        dense_row[columns[first:last]] = values[first:last]
        for pair in range(pair_indptr[row], pair_indptr[row + 1]):
            total = np.float32(0)
            for index in range(indptr[pair_indices[pair]], indptr[pair_indices[pair] + 1]):
                total += dense_row[u64(columns[u64(index)])] * values[u64(index)]
            dots[pair] += total
        dense_row[columns[first:last]] = 0


@kernel
def add_dense_dots(values: F32, dim: int, start: int, pair_indptr: I32, pair_indices: I32, dots: F32Out) -> None:
    """Add the dot product of each pair of rows of the flattened matrix `values` to `dots`."""
    rows = values.reshape(-1, dim)
    for row in range(len(pair_indptr) - 1):
        for pair in range(pair_indptr[row], pair_indptr[row + 1]):
            dots[pair] += np.dot(rows[start + row], rows[pair_indices[pair]])


@kernel
def add_gradient(
    values: F32, quantized_anchors: U8, dim: int, pair_indptr: I32, pair_indices: I32, targets: F32, sums: F32Out
) -> None:
    """Add to `sums` the gradient of half the squared errors of the dot products of `values` with the anchors.

    `quantized_anchors` is from `quantize_rows`. The loop is memory-bound, and integer sums don't depend on their order.
    """
    rows, anchors, gradients = (
        values.reshape(-1, dim),
        quantized_anchors.view(np.int8).reshape(-1, dim),
        sums.reshape(-1, dim),
    )
    for row in range(len(pair_indptr) - 1):
        quantized_row, gradient = (rows[row] * _INT16_SCALE).astype(np.int16), np.zeros(dim, np.float32)
        for pair in range(pair_indptr[row], pair_indptr[row + 1]):
            prefetch_offset = np.int64(pair_indices[min(pair + _PREFETCH_DISTANCE, len(pair_indices) - 1)]) * dim
            for line_offset in range(0, dim + 64, 64):
                prefetch(quantized_anchors, prefetch_offset + line_offset)
            other, total = u64(pair_indices[pair]), np.int32(0)
            for column in range(dim):
                total = np.int32(total + np.int32(quantized_row[u64(column)]) * np.int32(anchors[other, u64(column)]))
            error = np.float32((total / (_INT8_SCALE * _INT16_SCALE) - targets[pair]) / _INT8_SCALE)
            for column in range(dim):
                gradient[u64(column)] += error * np.float32(anchors[other, u64(column)])
        gradients[row] += gradient


def quantize_rows(unit_rows: F32) -> U8:
    """Return `unit_rows` scaled to int8, as flat bytes."""
    return np.ravel(np.rint(unit_rows * _INT8_SCALE).astype(np.int8).view(np.uint8))
