"""The truncated singular value decomposition of column blocks, without densifying the sparse ones."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.errors import InvalidValueError
from wordlore.naming import Param
from wordlore.types import Array, Matrix
from wordlore.vectors.algebra import safe_reciprocal, scale_rows

# Up to this many rows or columns, a Gram matrix is decomposed exactly in about a second.
_MAX_EXACT_SIZE = 2048
# This many columns of a tall matrix stay in the CPU cache while a sparse product accesses their rows at random.
_STRIP_WIDTH = 32
_ROW_BATCH_SIZE = 8192
# Below this fraction of the largest singular value, float32 holds only rounding errors.
_RELATIVE_TOLERANCE = 1e-6


def validate_rank(rank: int, shape: tuple[int, int] | None = None, *, parameter: str = "dense") -> None:
    """Raise `InvalidValueError` for `parameter` unless `rank` is between 1 and the smaller value of `shape`."""
    if rank < 1:
        raise InvalidValueError(f"{Param(parameter)} must be at least 1, got {rank}.", parameter=parameter)
    if shape is not None and rank > min(shape):
        raise InvalidValueError(
            f"{Param(parameter)} must be at most {min(shape)} for {shape[0]:,} words with {shape[1]:,} columns, "
            f"got {rank}.",
            parameter=parameter,
        )


def truncated_svd(
    blocks: Sequence[Matrix],
    rank: int,
    *,
    row_weights: Array | None = None,
    pass_count: int = 6,
    progress: ProgressCallback = ignore_progress,
) -> tuple[Array, Array]:
    """Return U and the diagonal of Σ, where the horizontal concatenation of `blocks` is approximately UΣVᵀ.

    With `row_weights`, V and Σ are those of the weighted rows, and U is the projection of every row on them.
    `pass_count` is the number of subspace iterations for a matrix that is too large for an exact decomposition.
    """
    validate_rank(rank, (blocks[0].shape[0], sum(block.shape[1] for block in blocks)))
    weighted_blocks = blocks
    if row_weights is not None:
        rows = np.flatnonzero(row_weights)
        weighted_blocks = [scale_rows(block[rows], row_weights[rows].astype(np.float32)) for block in blocks]
    row_count, dims = weighted_blocks[0].shape[0], [block.shape[1] for block in weighted_blocks]
    progress(Progress("Reducing", 0, pass_count + 1))
    if sum(dims) <= min(row_count, _MAX_EXACT_SIZE):
        right, values = _decompose_gram(
            np.block([[_multiply_in_float64(a, b) for b in weighted_blocks] for a in weighted_blocks]), rank
        )
        bounds = pairwise(np.cumsum([0, *dims]))
        left = sum(block @ right[start:end] for block, (start, end) in zip(blocks, bounds, strict=True))
    else:
        if row_count <= max(_MAX_EXACT_SIZE, 2 * rank):
            basis, values = _decompose_gram(
                np.asarray(sum(_multiply_in_float64(block.T, block.T) for block in weighted_blocks)), rank
            )
        else:
            basis, values = _iterate_subspace(
                partial(_multiply_blocks, weighted_blocks, weighted_blocks), row_count, rank, pass_count, progress
            )
        left = _multiply_blocks(blocks, weighted_blocks, basis * safe_reciprocal(values))
    left = np.asarray(left, np.float32)
    # A singular vector's sign is arbitrary, so it is fixed.
    left *= safe_reciprocal(values) * np.where(left.max(axis=0) >= -left.min(axis=0), 1, -1).astype(np.float32)
    progress(Progress("Reducing", pass_count + 1, pass_count + 1))
    return left, values


def map_column_strips(function: Callable[[Array], Array], matrix: Array, row_count: int) -> Array:
    """Apply `function` to strips of columns of `matrix`, on all cores. Each result has `row_count` rows."""
    result = np.empty((row_count, matrix.shape[1]), np.float32)

    def fill_strip(start: int) -> None:
        result[:, start : start + _STRIP_WIDTH] = function(
            np.ascontiguousarray(matrix[:, start : start + _STRIP_WIDTH])
        )

    with open_matmul_pool() as pool:
        list(pool.map(fill_strip, range(0, matrix.shape[1], _STRIP_WIDTH)))
    return result


def _multiply_blocks(blocks: Sequence[Matrix], weighted_blocks: Sequence[Matrix], matrix: Array) -> Array:
    """Return `blocks @ weighted_blocks.T @ matrix`."""

    def multiply_strip(strip: Array) -> Array:
        return np.asarray(sum(block @ (other.T @ strip) for block, other in zip(blocks, weighted_blocks, strict=True)))

    return map_column_strips(multiply_strip, matrix, blocks[0].shape[0])


def _iterate_subspace(
    multiply_gram: Callable[[Array], Array], row_count: int, rank: int, pass_count: int, progress: ProgressCallback
) -> tuple[Array, Array]:
    """Return what `_decompose_gram` does, by shifted subspace iteration, which suits a slowly decaying spectrum."""
    basis_dim = rank + max(rank // 4, _STRIP_WIDTH)
    basis, shift = np.random.default_rng(0).standard_normal((row_count, basis_dim), np.float32), 0.0
    for iteration in range(pass_count):
        image = multiply_gram(basis)
        basis *= shift
        image -= basis
        rotation, values = _decompose_gram(_multiply_in_float64(image, image), basis_dim)
        basis = image @ (rotation * safe_reciprocal(values))
        # The shift is half the smallest retained eigenvalue. The first pass starts from unnormalized columns.
        shift = max(shift, (float(values[-1]) + shift) / 2) if iteration else 0.0
        progress(Progress("Reducing", iteration + 1, pass_count + 1))
    rotation, values = _decompose_gram(_multiply_in_float64(basis, multiply_gram(basis)), rank)
    return basis @ rotation, values


def _multiply_in_float64(left: Matrix, right: Matrix) -> Array:
    """Return `left.T @ right` in float64, since a Gram matrix squares the condition number."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for start in range(0, left.shape[0], _ROW_BATCH_SIZE):
        batch = left[start : start + _ROW_BATCH_SIZE].astype(np.float64)
        total += batch.T @ (batch if right is left else right[start : start + _ROW_BATCH_SIZE].astype(np.float64))
    return total


def _decompose_gram(gram: Array, count: int) -> tuple[Array, Array]:
    """Return the top `count` eigenvectors of `gram` and the square roots of their eigenvalues, padded with zeros."""
    squares, vectors = np.linalg.eigh(gram)
    missing = max(count - len(squares), 0)
    values = np.pad(np.sqrt(np.maximum(squares[::-1][:count], 0)), (0, missing))
    values[values < _RELATIVE_TOLERANCE * values[0]] = 0
    return np.pad(vectors[:, ::-1][:, :count], ((0, 0), (0, missing))).astype(np.float32), values.astype(np.float32)
