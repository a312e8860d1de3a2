"""Prediction of a word's row in one input from its row in another, trained on the words that both have.

All rows are passed at unit norm. An estimate is an expected value, so its norm falls with its uncertainty.
"""

from collections.abc import Callable

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore.vectors import Array, Matrix, Vectors, search
from wordlore.vectors.algebra import (
    build_sparse_matrix,
    compute_row_norms,
    gather_rows,
    make_csr,
    normalize_rows,
    prune_small_values,
    replace_values,
    safe_reciprocal,
    scale_rows,
    stack_rows,
)
from wordlore.vectors.svd import map_column_strips

_PENALTIES = np.logspace(-6, 2, 17)
_SPARSE_PENALTY, _MAX_ITERATIONS, _MAX_COLUMN_SQUARED_NORM = 1.0, 10, 8.0
_NEIGHBOR_COUNT, _COSINE_POWER, _MAX_EXAMPLES, _MIN_RELATIVE_VALUE = 5, 4, 20_000, 0.04
# Below this many multiplications in one product, importing Numba costs more than its kernels save.
_MIN_COMPILED_OPERATIONS = 50_000_000


def predict_rows(
    inputs: Matrix, targets: Matrix, query_rows: Matrix, input_ids: Array, check_cancelled: Callable[[], None]
) -> Matrix:
    """Return the targets of `query_rows`, learned from rows of `inputs` and their `targets`.

    `input_ids` is sorted, and rows of `inputs` with the same id are equal, as those of `run` and `ran` in a lexicon.
    `check_cancelled` is called between steps, and raises to stop them.
    """
    if not isinstance(targets, np.ndarray):
        return _predict_from_neighbors(inputs[:_MAX_EXAMPLES], targets[:_MAX_EXAMPLES], query_rows, check_cancelled)
    # The mean includes one extra row of zeros, so that a single example is not simply copied.
    mean = targets.sum(axis=0) / np.float32(len(targets) + 1)
    if isinstance(inputs, np.ndarray) and len(inputs) > 1:
        from sklearn.linear_model import RidgeCV

        estimates = (
            RidgeCV(_PENALTIES).fit(inputs, targets).predict(query_rows).astype(np.float32).reshape(len(query_rows), -1)
        )
    else:
        estimates = _predict_sparse_ridge(
            *_merge_duplicates(make_csr(inputs), targets - mean, input_ids), make_csr(query_rows), check_cancelled
        )
        estimates += mean
    estimates /= np.maximum(compute_row_norms(estimates), 1)[:, None]
    return estimates


def _merge_duplicates(inputs: Matrix, targets: Array, input_ids: Array) -> tuple[Matrix, Array]:
    """Return a least-squares problem with one row for each id, on which conjugate gradients take the same steps.

    A group of n equal rows becomes its mean times √n. A last row without features holds the norm of the remainder.
    """
    _, first_rows, groups, sizes = np.unique(input_ids, return_index=True, return_inverse=True, return_counts=True)
    roots = np.sqrt(np.append(sizes, 0), dtype=np.float32)
    merged = build_sparse_matrix(groups, np.arange(len(groups)), 1 / roots[groups], (len(roots), len(groups))) @ targets
    total, explained = (np.einsum("ij,ij->j", matrix, matrix, dtype=np.float64) for matrix in (targets, merged))
    merged[-1] = np.sqrt(np.maximum(total - explained, 0))
    return scale_rows(gather_rows(inputs, np.append(first_rows, -1)), roots), merged


def _predict_sparse_ridge(
    inputs: Matrix, targets: Array, query_rows: Matrix, check_cancelled: Callable[[], None]
) -> Array:
    """Ridge regression by conjugate gradients, for many target columns at once.

    scikit-learn's `Ridge` solves for one column at a time, and so would make far more passes over the inputs.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    squared_norms = replace_values(inputs, inputs.data**2).sum(axis=0)
    # The most frequent columns are scaled down, since they would add dozens of iterations and little accuracy.
    nonzero_columns = np.flatnonzero(squared_norms)
    damping = np.sqrt(np.minimum(_MAX_COLUMN_SQUARED_NORM / squared_norms[nonzero_columns], 1))
    inputs_by_column, queries_by_column = (
        scale_rows(rows.T.tocsr()[nonzero_columns], damping) for rows in (inputs, query_rows)
    )
    multiply_chain = _select_chain_product(inputs.nnz * targets.shape[1])

    def solve_strip(strip: Array) -> Array:
        def apply_system(flat: Array) -> Array:
            check_cancelled()
            image = multiply_chain(inputs_by_column, inputs_by_column, flat.reshape(strip.shape)).ravel()
            image += _SPARSE_PENALTY * flat
            return image

        system = LinearOperator((strip.size,) * 2, apply_system, dtype=np.float32)
        solution, _ = cg(system, strip.ravel(), maxiter=_MAX_ITERATIONS)
        return multiply_chain(queries_by_column, inputs_by_column, solution.reshape(strip.shape))

    return map_column_strips(solve_strip, targets, query_rows.shape[0])


def _select_chain_product(operation_count: int) -> Callable[[Matrix, Matrix, Array], Array]:
    """Return a function for `left.T @ (right @ dense)`, which is compiled if `operation_count` is large."""
    if operation_count < _MIN_COMPILED_OPERATIONS:
        return lambda left, right, dense: np.asarray(left.T @ (right @ dense))
    from wordlore.fusion.kernels import multiply_chain

    return multiply_chain


def _predict_from_neighbors(
    inputs: Matrix, targets: Matrix, query_rows: Matrix, check_cancelled: Callable[[], None]
) -> Matrix:
    """Return the weighted mean of the nearest examples' `targets`. It stays sparse, unlike a regression's output."""
    example_count = inputs.shape[0]
    examples = Vectors(map(str, range(example_count)), inputs)
    batch_size = search.get_query_batch_size(examples)

    def estimate_batch(start: int) -> Matrix:
        check_cancelled()
        queries = query_rows[start : start + batch_size]
        blocks = search.iter_cosine_blocks(examples, [queries], range(example_count))
        nearest, cosines = search.select_top_k(blocks, queries.shape[0], _NEIGHBOR_COUNT)
        weights = cosines.clip(0, 1) ** _COSINE_POWER
        rows = np.repeat(np.arange(len(weights)), weights.shape[1])
        means = build_sparse_matrix(
            rows,
            nearest.ravel(),
            scale_rows(weights, safe_reciprocal(weights.sum(axis=1))).ravel(),
            (len(weights), example_count),
        )
        estimates = means @ targets
        thresholds = np.minimum(
            _MIN_RELATIVE_VALUE * compute_row_norms(estimates), abs(estimates).max(axis=1).toarray() / 2
        )
        return prune_small_values(estimates, thresholds)

    # A batch of sparse queries has the scores of all examples in memory at once.
    with open_matmul_pool(1 if examples.is_sparse else None) as pool:
        return stack_rows(list(pool.map(estimate_batch, range(0, query_rows.shape[0], batch_size))))


def normalize_with_noise(estimates: Array) -> Array:
    """Return `estimates` extended to unit norm in a random orthogonal direction, which doesn't bias their cosines."""
    noise = np.random.default_rng(0).standard_normal(estimates.shape, np.float32)
    directions = normalize_rows(estimates)
    noise -= directions * np.einsum("ij,ij->i", noise, directions)[:, None]
    return np.asarray(
        estimates + scale_rows(normalize_rows(noise), np.sqrt(np.maximum(1 - compute_row_norms(estimates) ** 2, 0)))
    )
