"""The layout of the map: t-SNE on the nearest-neighbor graph of the words."""

from importlib.util import find_spec
from itertools import count

import numpy as np

from wordlore._runtime.parallel import open_matmul_pool
from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.types import Array, Matrix
from wordlore.vectors import Vectors, search
from wordlore.vectors.algebra import scale_rows, stack_columns
from wordlore.vectors.svd import truncated_svd

_NEIGHBOR_COUNT = 15
_PERPLEXITY = 10
# Only this many words are neighbor candidates, so that time grows linearly beyond it.
_MAX_CANDIDATES = 30_000
_QUERY_BATCH_SIZE = 256
_MAX_DIM = 160
# The most common features are made dense, because they would dominate the cost of a sparse product.
_DENSIFIED_FEATURE_COUNT = 96
_EARLY_STEPS, _STEPS = 50, 120
# An exaggeration slightly above 1 separates clusters in what would be a uniform disk.
_EARLY_EXAGGERATION, _EXAGGERATION = 12, 1.7
# Smaller vocabularies use Barnes-Hut t-SNE on unreduced vectors, which has no fixed cost.
_MIN_WORDS_TO_APPROXIMATE = 2_000
_MIN_WORDS_FOR_TSNE = 5


def compute_layout(vectors: Vectors, progress: ProgressCallback = ignore_progress) -> Array:
    """Return two coordinates in [-1, 1] for each word."""
    if len(vectors) < _MIN_WORDS_FOR_TSNE:
        angles = 2 * np.pi * np.arange(len(vectors)) / len(vectors)
        return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32) / 2
    unit_blocks = _build_unit_blocks(vectors)
    neighbors, distances = _find_nearest_neighbors(unit_blocks, progress)
    run_tsne = _run_open_tsne if find_spec("openTSNE") else _run_scikit_learn_tsne
    progress(Progress("Laying out the map", 0, _EARLY_STEPS + _STEPS))
    points = run_tsne(neighbors, distances, _compute_initial_points(unit_blocks), progress)
    progress(Progress("Laying out the map", _EARLY_STEPS + _STEPS, _EARLY_STEPS + _STEPS))
    # Jitter separates words with equal vectors, whose labels would otherwise overlap at any zoom.
    points += np.random.default_rng(0).normal(0, 0.02 * np.ptp(points) / np.sqrt(len(points)), points.shape)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(points / np.abs(points).max(), np.float32)


def _build_unit_blocks(vectors: Vectors) -> list[Matrix]:
    """Return the normalized rows as one dense block and at most one sparse block, which multiply faster than parts."""
    unit_blocks = [scale_rows(part.matrix, vectors.inverse_norms) for part in vectors.parts.values()]
    dense = [unit_block for unit_block in unit_blocks if isinstance(unit_block, np.ndarray)]
    if len(dense) == len(unit_blocks):
        return [_reduce_dimension(stack_columns(dense))]
    sparse = stack_columns([unit_block for unit_block in unit_blocks if not isinstance(unit_block, np.ndarray)])
    columns = np.argsort(-np.bincount(sparse.indices, minlength=sparse.shape[1]), kind="stable")
    common, rare = columns[:_DENSIFIED_FEATURE_COUNT], columns[_DENSIFIED_FEATURE_COUNT:]
    return [_reduce_dimension(stack_columns([*dense, sparse[:, common].toarray()])), sparse[:, rare]]


def _reduce_dimension(dense: Array) -> Array:
    """Project `dense` onto its top `_MAX_DIM` singular vectors, which give nearly the same map in less time."""
    if dense.shape[1] <= _MAX_DIM or len(dense) < _MIN_WORDS_TO_APPROXIMATE:
        return dense
    left, values = truncated_svd([dense], _MAX_DIM)
    return np.ascontiguousarray(left * values)


def _find_nearest_neighbors(unit_blocks: list[Matrix], progress: ProgressCallback) -> tuple[Array, Array]:
    """Return the rows of each word's nearest neighbors, and their Euclidean distances after normalization."""
    word_count = unit_blocks[0].shape[0]
    candidates, neighbor_count = range(min(word_count, _MAX_CANDIDATES)), min(_NEIGHBOR_COUNT, word_count - 1)
    candidate_vectors = Vectors(
        map(str, candidates),
        {str(index): unit_block[: len(candidates)] for index, unit_block in enumerate(unit_blocks)},
    )

    def search_batch(start: int) -> tuple[Array, Array]:
        queries = [unit_block[start : start + _QUERY_BATCH_SIZE] for unit_block in unit_blocks]
        return search.select_top_k(
            search.iter_cosine_blocks(candidate_vectors, queries, candidates), queries[0].shape[0], neighbor_count + 1
        )

    batches, starts = [], range(0, word_count, _QUERY_BATCH_SIZE)
    with open_matmul_pool() as pool:
        for batch in pool.map(search_batch, starts):
            batches.append(batch)
            progress(Progress("Finding neighbors", len(batches), len(starts)))
    rows, cosines = map(np.vstack, zip(*batches, strict=True))
    # With duplicate vectors, a word may be anywhere in its own list, or absent from it.
    other_indices = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :neighbor_count]
    squared_distances = 2 - 2 * np.take_along_axis(cosines, other_indices, 1).astype(np.float64)
    return np.take_along_axis(rows, other_indices, 1), np.sqrt(squared_distances.clip(1e-6))


def _compute_initial_points(unit_blocks: list[Matrix]) -> Array:
    """Return the top two principal components with jitter. They determine the global structure of the t-SNE map."""
    rng = np.random.default_rng(0)
    plane = rng.standard_normal((unit_blocks[0].shape[0], 8), np.float32)
    for _ in range(6):
        plane -= plane.mean(axis=0)
        plane = np.linalg.qr(np.asarray(sum(unit_block @ (unit_block.T @ plane) for unit_block in unit_blocks)))[0]
    plane = (plane[:, :2] - plane[:, :2].mean(axis=0)) * np.sqrt(len(plane))
    return np.asarray(1e-4 * (plane + rng.normal(0, 0.01, (len(plane), 2))))


def _run_open_tsne(neighbors: Array, distances: Array, initial_points: Array, progress: ProgressCallback) -> Array:
    from openTSNE import TSNEEmbedding
    from openTSNE.affinity import PerplexityBasedNN
    from openTSNE.nearest_neighbors import PrecomputedNeighbors

    steps, perplexity = count(20, 20), min(_PERPLEXITY, len(initial_points) / 3)
    points = TSNEEmbedding(
        initial_points,
        PerplexityBasedNN(knn_index=PrecomputedNeighbors(neighbors, distances), perplexity=perplexity),
        negative_gradient_method="fft" if len(initial_points) >= _MIN_WORDS_TO_APPROXIMATE else "bh",
        ints_in_interval=2,
        min_num_intervals=20,
        momentum=0.8,
        callbacks=lambda *_: progress(Progress("Laying out the map", next(steps), _EARLY_STEPS + _STEPS)),
        callbacks_every_iters=20,
    )
    points = points.optimize(_EARLY_STEPS, exaggeration=_EARLY_EXAGGERATION)
    return np.array(
        points.optimize(_STEPS, exaggeration=_EXAGGERATION if len(initial_points) >= _MIN_WORDS_TO_APPROXIMATE else 1)
    )


def _run_scikit_learn_tsne(
    neighbors: Array, distances: Array, initial_points: Array, progress: ProgressCallback
) -> Array:
    """Run the slower fallback for Python 3.15 and Linux on Arm, where openTSNE has no wheel."""
    from scipy.sparse import csr_matrix
    from sklearn.manifold import TSNE

    word_count, neighbor_count = neighbors.shape
    # TSNE expects each word first in its own row, followed by 3 * perplexity + 1 neighbors.
    columns, values = np.column_stack([np.arange(word_count), neighbors]), np.pad(distances, ((0, 0), (1, 0)))
    graph = csr_matrix(
        (values.ravel(), columns.ravel(), np.arange(word_count + 1) * (neighbor_count + 1)),
        shape=(word_count, word_count),
    )
    tsne = TSNE(
        perplexity=(neighbor_count - 1) // 3,
        metric="precomputed",
        init=initial_points,
        max_iter=400,
        angle=0.8,
        random_state=0,
    )
    return np.asarray(tsne.fit_transform(graph))
