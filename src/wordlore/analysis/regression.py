"""Kernel ridge regression from word vectors to a scalar, with cross-validation.

The kernel of two words is exp(2 (cosine - 1)) over their dense parts, plus half their cosine over the sparse parts.
Sparse rows are nearly orthogonal, so a nonlinear kernel would add nothing there. If there are both types of part, each
dense row is first moved toward the rows of the words that have the same features, as in retrofitting.

All folds and the final model are solved together by conjugate gradients, since scikit-learn would factorize the kernel
matrix once per fold. Only the predictions for very many unrated words are approximated.
"""

from collections.abc import Callable, Iterator

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.analysis.kernel_approximation import LANDMARK_COUNT, ApproximateKernelSum, evaluate_kernel
from wordlore.types import Array, Matrix
from wordlore.vectors import Vectors
from wordlore.vectors.algebra import normalize_rows, stack_columns
from wordlore.vectors.parts import group_by_layout

FOLD_COUNT = 10
_SHARPNESS, _SPARSE_WEIGHT = 2, 0.5
# The step size of retrofitting, and the number of leading vocabulary rows that it averages.
_RETROFIT_STEP, _MAX_RETROFIT_WORDS = 0.5, 40_000
_PENALTIES, _PENALTY_SAMPLE_SIZE = np.logspace(-2, 1.5, 15), 1500
# The kernel matrix of this many examples takes 1 GB. More are partitioned among models, whose outputs are averaged.
_MAX_PARTITION_SIZE = 16_000
_BATCH_SIZE = 512
# Exact predictions for this many pairs of an unrated and a rated word take about ten CPU seconds.
_MAX_EXACT_PAIRS = 1 << 30
_MAX_ITERATIONS, _TOLERANCE = 300, 3e-3


class KernelRidge:
    """A model fitted to `targets` at `rows`. `cv_predictions` has each example's out-of-fold prediction."""

    def __init__(self, vectors: Vectors, rows: Array, targets: Array, progress: ProgressCallback) -> None:
        self._vectors, self._progress, self._mean = vectors, progress, targets.mean()
        self._layouts = group_by_layout(vectors.parts)
        self._center = self._gather_unit_rows(rows, sparse=False).mean(axis=0) if False in self._layouts else None
        self._feature_sums = self._compute_feature_sums() if len(self._layouts) == 2 else None
        order = np.random.default_rng(0).permutation(len(rows))
        self._rows, values, folds = rows[order], (targets - self._mean)[order], np.arange(len(rows)) % FOLD_COUNT
        # Each fold has a column that marks its training examples. The last column marks all, for the final model.
        train_mask = folds[:, None] != np.arange(FOLD_COUNT + 1)
        offsets = values @ train_mask / train_mask.sum(axis=0)
        partitions = np.array_split(np.arange(len(rows)), -(-len(rows) // _MAX_PARTITION_SIZE))
        self._weights, fitted = np.empty(train_mask.shape, np.float32), np.empty(train_mask.shape)
        for index, partition in enumerate(partitions):
            progress(Progress("Learning", index, len(partitions)))
            kernel = np.empty((len(partition), len(partition)), np.float32)
            for start, block in self._iter_kernel_blocks(self._rows[partition], self._rows[partition], None):
                kernel[start : start + len(block)] = block
            penalty = _select_penalty(
                kernel[:_PENALTY_SAMPLE_SIZE, :_PENALTY_SAMPLE_SIZE], values[partition][:_PENALTY_SAMPLE_SIZE]
            )
            centered_targets = (values[partition, None] - offsets).astype(np.float32)
            weights = _solve_conjugate_gradients(kernel, penalty, centered_targets, train_mask[partition])
            self._weights[partition] = weights / len(partitions)
            fitted[partition] = kernel @ self._weights[partition]
            del kernel
        for partition in partitions if len(partitions) > 1 else ():
            other_indices = np.setdiff1d(np.arange(len(rows)), partition)
            blocks = self._iter_kernel_blocks(
                self._rows[partition], self._rows[other_indices], self._weights[other_indices]
            )
            fitted[partition] += np.vstack([block for _, block in blocks])
        progress(Progress("Learning", 1, 1))
        self.cv_predictions = np.empty(len(rows))
        self.cv_predictions[order] = self._mean + offsets[folds] + fitted[np.arange(len(rows)), folds]

    def predict(self, rows: Array) -> Array:
        """Return the final model's prediction for each of `rows`."""
        predicted = np.full(len(rows), self._mean)
        approximate = len(rows) * len(self._rows) > _MAX_EXACT_PAIRS
        for start, block in self._iter_kernel_blocks(rows, self._rows, self._weights[:, -1], approximate=approximate):
            predicted[start : start + len(block)] += block
            self._progress(Progress("Predicting", start + len(block), len(rows)))
        return predicted

    def select_top_features(self, top: int) -> list[tuple[str, float]]:
        """Return the `top` named sparse features with the largest weights of each sign, for rows of unit norm."""
        if True not in self._layouts:
            return []
        weights = _SPARSE_WEIGHT * (self._gather_unit_rows(self._rows, sparse=True).T @ self._weights[:, -1])
        parts = [self._vectors.parts[name] for name in self._layouts[True]]
        names = [name for part in parts for name in part.features or [""] * part.dim]
        indices_by_sign = (
            (index for index in np.argsort(-sign * weights)[: 5 * top] if names[index] and sign * weights[index] > 0)
            for sign in (1, -1)
        )
        return [(names[index], float(weights[index])) for indices in indices_by_sign for index in list(indices)[:top]]

    def _gather_unit_rows(self, rows: Array, *, sparse: bool) -> Matrix:
        return normalize_rows(stack_columns([self._vectors.parts[name].matrix[rows] for name in self._layouts[sparse]]))

    def _compute_feature_sums(self) -> tuple[Array, Array]:
        """Return the features that several words have, and for each the sum of those words' centered dense rows."""
        rows = np.arange(min(len(self._vectors), _MAX_RETROFIT_WORDS))
        features, dense = (self._gather_unit_rows(rows, sparse=sparse) for sparse in (True, False))
        shared = np.flatnonzero(np.bincount(features.indices) > 1)
        return shared, features[:, shared].T @ (dense - dense.mean(axis=0))

    def _compute_dense_inputs(self, rows: Array) -> Array:
        """Return the centered, retrofitted and normalized dense vectors of `rows`."""
        dense = normalize_rows(self._gather_unit_rows(rows, sparse=False) - self._center)
        if self._feature_sums is not None:
            shared, vectors = self._feature_sums
            dense = normalize_rows(
                dense + _RETROFIT_STEP * normalize_rows(self._gather_unit_rows(rows, sparse=True)[:, shared] @ vectors)
            )
        return np.asarray(dense)

    def _iter_kernel_blocks(
        self, rows: Array, example_rows: Array, weights: Array | None, *, approximate: bool = False
    ) -> Iterator[tuple[int, Array]]:
        """Yield blocks of the kernel matrix, or of its product with `weights`, each with the index of its first row.

        `approximate` allows a low-rank product for the dense parts, and needs one-dimensional `weights`.
        """
        apply_dense = self._prepare_dense_kernel(example_rows, weights, approximate) if False in self._layouts else None
        sparse_operand = None
        if True in self._layouts:
            features = self._gather_unit_rows(example_rows, sparse=True).T
            sparse_operand = _SPARSE_WEIGHT * (features.tocsr() if weights is None else features @ weights)

        def compute_block(start: int) -> tuple[int, Array]:
            batch = rows[start : start + _BATCH_SIZE]
            total = np.float32(0) if apply_dense is None else apply_dense(self._compute_dense_inputs(batch))
            if sparse_operand is not None:
                linear = self._gather_unit_rows(batch, sparse=True) @ sparse_operand
                total = total + (linear.toarray() if weights is None else linear)
            return start, np.asarray(total)

        with open_matmul_pool() as pool:
            yield from pool.map(compute_block, range(0, len(rows), _BATCH_SIZE))

    def _prepare_dense_kernel(
        self, example_rows: Array, weights: Array | None, approximate: bool
    ) -> Callable[[Array], Array]:
        """Return a function from dense unit rows to their kernel with `example_rows`, times `weights` if present."""
        examples = self._compute_dense_inputs(example_rows)
        if weights is None:
            return lambda rows: evaluate_kernel(rows, examples, _SHARPNESS)
        # The quadratic form costs as much as one landmark for each dimension.
        if approximate and len(example_rows) > LANDMARK_COUNT + examples.shape[1]:
            return ApproximateKernelSum(examples, weights, _SHARPNESS)
        return lambda rows: evaluate_kernel(rows, examples, _SHARPNESS) @ weights


def _select_penalty(kernel: Array, values: Array) -> float:
    """Return the penalty with the lowest leave-one-out error."""
    eigenvalues, eigenvectors = np.linalg.eigh(kernel)
    inverse = 1 / (eigenvalues.clip(0)[:, None] + _PENALTIES)
    errors = eigenvectors @ (inverse * (values @ eigenvectors)[:, None]) / (eigenvectors**2 @ inverse)
    return float(_PENALTIES[(errors**2).sum(axis=0).argmin()])


def _solve_conjugate_gradients(kernel: Array, penalty: float, targets: Array, train_mask: Array) -> Array:
    """Solve (kernel + penalty × I) weights = targets for each column, over the rows that `train_mask` selects."""
    residual = targets * train_mask
    weights, direction = np.zeros_like(residual), residual.copy()
    squared_norms = initial_norms = (residual**2).sum(axis=0) + np.float32(1e-30)
    for _ in range(_MAX_ITERATIONS):
        product = (kernel @ direction + penalty * direction) * train_mask
        step = squared_norms / ((direction * product).sum(axis=0) + np.float32(1e-30))
        weights += step * direction
        residual -= step * product
        previous_norms, squared_norms = squared_norms, (residual**2).sum(axis=0) + np.float32(1e-30)
        if (squared_norms <= _TOLERANCE**2 * initial_norms + 1e-29).all():
            break
        direction = residual + squared_norms / previous_norms * direction
    return weights
