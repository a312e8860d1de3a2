"""Reduction of sparse parts to one dense matrix that preserves their nearest neighbors.

A truncated SVD preserves broad topics, but not what distinguishes synonyms from related words or antonyms, so it only
initializes the fit. Unit rows x then minimize, by gradient descent,

    Σ (xᵢ·xⱼ − tᵢⱼ)² over each word's nearest and most opposite words  +  λ Σ (xᵢ·xⱼ − dᵢ·dⱼ)² over all pairs,

where d are the rows of the dense parts, if any, and t = dᵢ·dⱼ + sign(c) |c|^0.27 for the sparse parts' product c. Most
c are below 0.1, and without that power their order would be lost in the noise of a few hundred columns.
"""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.types import Array, Matrix
from wordlore.vectors.algebra import (
    build_sparse_matrix,
    compute_row_norms,
    normalize_rows,
    prune_small_values,
    replace_values,
    safe_reciprocal,
    scale_rows,
    stack_columns,
    stack_rows,
)
from wordlore.vectors.parts import Part, group_by_layout
from wordlore.vectors.svd import truncated_svd

_POWER, _LEARNING_RATE, _MOMENTUM, _MIN_CURVATURE = 0.27, 2.3, 0.8, 7
# λ, as the weight of all pairs together in units of one near pair. Only this term preserves the dense cosines.
_ALL_PAIRS_WEIGHT, _ALL_PAIRS_WEIGHT_WITH_DENSE = 300, 2500
# The core words, which have the highest weights, are fitted jointly. The others are then fitted to the fixed core.
_CORE_SIZE, _CORE_PAIRS, _CORE_STEPS, _OTHER_PAIRS, _OTHER_STEPS = 32_000, 120, 10, 40, 3
# The power is odd, so that an antonym gets a negative weight.
_NEAREST_POWER, _SVD_WEIGHT = 11, 0.5
# The search for pairs uses only values above this threshold, in columns with at most this many core entries.
_MIN_INDEXED_VALUE, _MAX_COLUMN_ENTRIES = 0.03, 1000
_SVD_PASSES, _ROW_BATCH_SIZE = 1, 2048
# With fewer words per column, the SVD loses little, and it preserves the scale of the cosines.
_MIN_WORDS_PER_COLUMN = 8


def reduce_to_dense(
    parts: Mapping[str, Part],
    dim: int,
    *,
    fit_weights: Array | None = None,
    svd_weights: Array | None = None,
    scaling: Literal["u_sigma", "u", "unit"] = "u_sigma",
    progress: ProgressCallback = ignore_progress,
) -> Array:
    """Return one matrix of `dim` columns in place of `parts`.

    With `fit_weights`, one for each row, large sparse parts give unit rows that are fitted to their cosines.
    Otherwise the result is from the truncated SVD, whose axes fit the rows multiplied by `svd_weights`. By `scaling`
    it is UΣ, which keeps the dot products best, or U, or UΣ with unit rows.
    """
    if fit_weights is not None and _needs_fitting(parts, dim):
        return _fit_rows(parts, dim, fit_weights, progress)
    blocks = [stack_columns([parts[name].matrix for name in names]) for names in group_by_layout(parts).values()]
    rows, singular_values = truncated_svd(blocks, dim, row_weights=svd_weights, progress=progress)
    if scaling != "u":
        rows *= singular_values
    return np.asarray(normalize_rows(rows)) if scaling == "unit" else rows


def _needs_fitting(parts: Mapping[str, Part], dim: int) -> bool:
    word_count = next(iter(parts.values())).matrix.shape[0]
    return any(part.is_sparse for part in parts.values()) and word_count >= max(
        _MIN_WORDS_PER_COLUMN * dim, _ROW_BATCH_SIZE
    )


def _fit_rows(
    parts: Mapping[str, Part], dim: int, fit_weights: Array, progress: ProgressCallback = ignore_progress
) -> Array:
    """Return unit rows of `dim` columns. Rows with higher `fit_weights` are approximated more closely."""
    factors = safe_reciprocal(np.sqrt(sum(part.squared_norms for part in parts.values())))
    order = np.argsort(-fit_weights * (factors > 0), kind="stable")
    core_size = min(len(order), max(_CORE_SIZE, _MIN_WORDS_PER_COLUMN * dim))
    fit = _PairFit([part.matrix for part in parts.values()], factors, order, core_size)
    weights = fit_weights[order] * (np.arange(len(order)) < core_size)
    rows, values = truncated_svd(fit.blocks, dim, row_weights=weights, pass_count=_SVD_PASSES, progress=progress)
    rows *= values
    rows *= safe_reciprocal(compute_row_norms(rows))[:, None]
    fit.fit_core(rows[:core_size], progress)
    fit.fit_remaining(rows, progress)
    return np.asarray(rows[np.argsort(order)])


class _PairFit:
    """The optimization problem, with rows sorted by `order`. Every row is paired with some of the first `core_size`."""

    def __init__(self, matrices: list[Matrix], factors: Array, order: Array, core_size: int) -> None:
        # Importing the kernels compiles them.
        from wordlore.vectors import dense_kernels

        self._kernels, self._core_size = dense_kernels, core_size
        dense = [matrix for matrix in matrices if isinstance(matrix, np.ndarray)]
        sparse = [matrix for matrix in matrices if not isinstance(matrix, np.ndarray)]
        self._sparse = scale_rows(stack_columns(sparse), factors)[order]
        self._dense = np.hstack([np.empty((len(order), 0), np.float32), *(matrix[order] for matrix in dense)])
        self._dense *= factors[order, None]
        # The power also applies to the dense and sparse fractions of the squared norm.
        dense_fraction = float(np.mean(compute_row_norms(self._dense[:core_size]) ** 2))
        total = dense_fraction**_POWER + (1 - dense_fraction) ** _POWER
        self._dense *= np.sqrt(dense_fraction ** (_POWER - 1) / total if dense_fraction else 1)
        self._sparse_factor = 1 / total
        self.blocks = [self._sparse, self._dense] if dense else [self._sparse]
        self._all_pairs_weight = np.float32((_ALL_PAIRS_WEIGHT_WITH_DENSE if dense else _ALL_PAIRS_WEIGHT) / core_size)
        index = self._prune_rows(slice(core_size)).T.tocsr()
        self._index = prune_small_values(index, np.where(np.diff(index.indptr) > _MAX_COLUMN_ENTRIES, np.inf, 0))

    def fit_core(self, rows: Array, progress: ProgressCallback) -> None:
        """Optimize the core `rows` jointly, in place."""
        batches = _split_batches(0, self._core_size)
        with open_matmul_pool() as pool:
            pairs = stack_rows(list(pool.map(lambda batch: self._select_pairs(batch, _CORE_PAIRS), batches)))
            pairs = (pairs + pairs.T).tocsr()
            targets = list(pool.map(lambda batch: self._compute_targets(batch, pairs[batch]), batches))
        velocity = np.zeros_like(rows)
        for completed in range(_CORE_STEPS):
            progress(Progress("Fitting", completed, _CORE_STEPS))
            take_step = self._build_step_function(rows)
            with open_matmul_pool() as pool:
                jobs = [
                    (batch, batch_targets, rows[batch], velocity[batch])
                    for batch, batch_targets in zip(batches, targets, strict=True)
                ]
                list(pool.map(lambda job: take_step(*job), jobs))  # noqa: B023
        progress(Progress("Fitting", _CORE_STEPS, _CORE_STEPS))

    def fit_remaining(self, rows: Array, progress: ProgressCallback) -> None:
        """Optimize the `rows` after the core, in place, with the core fixed."""
        take_step = self._build_step_function(rows[: self._core_size])

        def fit_batch(batch: slice) -> int:
            targets, velocity = (
                self._compute_targets(batch, self._select_pairs(batch, _OTHER_PAIRS)),
                np.zeros_like(rows[batch]),
            )
            # The core has moved away from the SVD solution, so a row is initialized near its nearest core words.
            nearest = normalize_rows(replace_values(targets, targets.data**_NEAREST_POWER)) @ rows[: self._core_size]
            rows[batch] = normalize_rows(nearest + _SVD_WEIGHT * rows[batch])
            for _ in range(_OTHER_STEPS):
                take_step(batch, targets, rows[batch], velocity)
            return int(batch.stop)

        with open_matmul_pool() as pool:
            for completed in pool.map(fit_batch, _split_batches(self._core_size, len(rows))):
                progress(Progress("Fitting rare words", completed, len(rows)))

    def _prune_rows(self, batch: slice) -> Matrix:
        rows = self._sparse[batch]
        return prune_small_values(rows, np.full(rows.shape[0], _MIN_INDEXED_VALUE))

    def _select_pairs(self, batch: slice, count: int) -> Matrix:
        """Return a sparse mask of the `count` nearest or most opposite core words for each row of `batch`."""
        products = self._prune_rows(batch) @ self._index
        row_ids = np.arange(batch.start, batch.stop, dtype=np.int32).repeat(count)
        neighbor_ids = row_ids.copy()
        self._kernels.select_strongest(products.indptr, products.indices, products.data, neighbor_ids, count)
        is_pair = neighbor_ids != row_ids
        return build_sparse_matrix(row_ids[is_pair] - batch.start, neighbor_ids[is_pair], 1, products.shape)

    def _compute_targets(self, batch: slice, pairs: Matrix) -> Matrix:
        """Return `pairs` with the target dot product of each pair as its value."""
        rows, dots = self._sparse, np.zeros(pairs.nnz, np.float32)
        pair_arguments = (batch.start, pairs.indptr, pairs.indices, dots)
        self._kernels.add_sparse_dots(rows.indptr, rows.indices, rows.data, rows.shape[1], *pair_arguments)
        dots[:] = self._sparse_factor * np.sign(dots) * np.abs(dots) ** _POWER
        if self._dense.shape[1]:
            self._kernels.add_dense_dots(self._dense.ravel(), self._dense.shape[1], *pair_arguments)
        return replace_values(pairs, dots)

    def _build_step_function(self, anchors: Array) -> Callable[[slice, Matrix, Array, Array], None]:
        """Return a function that takes one in-place gradient step with momentum, against a copy of `anchors`."""
        gram, cross = (
            self._all_pairs_weight * (anchors.T @ anchors),
            self._all_pairs_weight * (self._dense[: self._core_size].T @ anchors),
        )
        # This bounds the curvature of the all-pairs term. A longer step would overshoot.
        curvature = _MIN_CURVATURE + np.linalg.eigvalsh(gram)[-1]
        quantized_anchors = self._kernels.quantize_rows(anchors)

        def take_step(batch: slice, targets: Matrix, rows: Array, velocity: Array) -> None:
            gradient = rows @ gram - self._dense[batch] @ cross
            pairs = (targets.indptr, targets.indices, targets.data)
            self._kernels.add_gradient(rows.ravel(), quantized_anchors, rows.shape[1], *pairs, gradient.ravel())
            gradient -= rows * np.einsum("ij,ij->i", gradient, rows)[:, None]
            velocity *= _MOMENTUM
            velocity -= scale_rows(
                gradient, (_LEARNING_RATE / (np.diff(targets.indptr) + curvature)).astype(np.float32)
            )
            rows[:] = normalize_rows(rows + velocity)

        return take_step


def _split_batches(start: int, stop: int) -> list[slice]:
    return [slice(first, min(first + _ROW_BATCH_SIZE, stop)) for first in range(start, stop, _ROW_BATCH_SIZE)]
