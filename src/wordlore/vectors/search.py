"""Exact nearest-neighbor search. Scores are computed in blocks, and only those that can reach the top k are stored."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import takewhile
from operator import iadd
from typing import TYPE_CHECKING

import numpy as np

from wordlore._runtime.parallel import count_usable_cores, open_matmul_pool
from wordlore.types import Array, Matrix

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

# A block of scores should stay in the CPU cache between the product and the scan.
_SCORES_PER_BLOCK = 1 << 20
_MAX_QUERY_BATCH_SIZE = 1024
# A sparse part is multiplied through its transpose, which gives the scores of all words together.
_SPARSE_SCORES_PER_BLOCK = 1 << 24
_MIN_THREADED_SCORES = 1 << 24
_GROUPS_PER_RESULT, _MIN_GROUP_SIZE = 8, 256

Candidates = range | Array
"""The rows to search, in ascending order."""


def get_query_batch_size(vectors: "Vectors") -> int:
    """Return the number of queries to search together in `vectors`."""
    return min(_MAX_QUERY_BATCH_SIZE, _SPARSE_SCORES_PER_BLOCK // (len(vectors) * vectors.is_sparse + 1) + 1)


def iter_cosine_blocks(vectors: "Vectors", queries: Sequence[Matrix], candidates: Candidates) -> Iterator[Array]:
    """Yield the cosines of unit-norm `queries`, a matrix for each part, with consecutive blocks of `candidates`."""
    # Indexing by an array copies the rows before the product, so their dimension limits the block size too.
    values_per_row = max(queries[0].shape[0], 0 if isinstance(candidates, range) else vectors.vector_size)
    block_size = 1 + (len(candidates) if vectors.is_sparse else _SCORES_PER_BLOCK // values_per_row)
    for start in range(0, max(len(candidates), 1), block_size):
        block = candidates[start : start + block_size]
        rows = slice(block.start, block.stop) if isinstance(block, range) else block
        pairs, factors = zip(vectors.parts.values(), queries, strict=True), vectors.inverse_norms[rows]
        yield reduce(iadd, [part.compute_dot_products(query, rows, factors) for part, query in pairs])


def find_nearest(
    vectors: "Vectors", queries: Sequence[Matrix], candidates: Candidates, top: int
) -> tuple[Array, Array]:
    """Return the positions in `candidates` and the cosines of the `top` nearest to each of the unit-norm `queries`."""
    query_count = queries[0].shape[0]
    if query_count < 16 or vectors.is_sparse or query_count * len(candidates) < _MIN_THREADED_SCORES:
        positions, scores = select_top_k(iter_cosine_blocks(vectors, queries, candidates), query_count, top)
        return positions, scores.clip(-1, 1)
    # Each thread searches a partition of the candidates. BLAS threads would be idle during every scan.
    partition_size = -(-len(candidates) // count_usable_cores())

    def search_partition(start: int) -> tuple[Array, Array]:
        blocks = iter_cosine_blocks(vectors, queries, candidates[start : start + partition_size])
        positions, scores = select_top_k(takewhile(lambda _: not pool.stopped.is_set(), blocks), query_count, top)
        return positions + start, scores

    with open_matmul_pool() as pool:
        positions, scores = map(
            np.hstack, zip(*pool.map(search_partition, range(0, len(candidates), partition_size)), strict=True)
        )
    order, scores = select_top_k([scores], query_count, top)
    return np.take_along_axis(positions, order, 1), scores.clip(-1, 1)


def select_top_k(blocks: Iterable[Array], query_count: int, top: int) -> tuple[Array, Array]:
    """Return the positions and values of each query's `top` scores in `blocks`. Ties go to the lower position."""
    entries: list[tuple[Array, Array, Array]] = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))]
    start = 0
    for block in blocks:
        is_contender = block > entries[0][2][top - 1 :: top, None] if start >= top else _mask_contenders(block, top)
        query, column = np.divmod(np.flatnonzero(is_contender), max(block.shape[1], 1))
        entries.append((query, column + start, block[query, column]))
        start += block.shape[1]
        if (
            sum(len(pending) for pending, _, _ in entries[1:]) >= query_count * top
            or len(entries[0][0]) < query_count * top
        ):
            entries = [_rank_entries(entries, top)]
    _, positions, scores = _rank_entries(entries, top) if entries[1:] else entries[0]
    return positions.reshape(query_count, -1), scores.reshape(query_count, -1)


def select_top(scores: Array, top: int) -> Array:
    """Return the indices of the `top` highest of one query's `scores`, in the order of `select_top_k`."""
    if len(scores) <= top:
        return (-scores).argsort(kind="stable")
    # The maxima of groups are scores too, so at least `top` scores reach the threshold.
    group_count = _GROUPS_PER_RESULT * top
    group_size = len(scores) // group_count
    maxima = (
        scores[: group_count * group_size].reshape(group_count, -1).max(axis=1)
        if group_size >= _MIN_GROUP_SIZE
        else scores.copy()
    )
    maxima.partition(-top)
    indices: Array = (scores >= maxima[-top]).nonzero()[0]
    order: Array = (-scores[indices]).argsort(kind="stable")[:top]
    return indices[order]


def _mask_contenders(scores: Array, top: int) -> Array:
    """Return a mask that includes the `top` highest of each row of `scores`, and few others."""
    mask = np.ones(scores.shape, bool)
    if scores.shape[1] > top:
        # The maxima of groups are scores too, so `top` scores reach the threshold, and they are faster to partition.
        group_count = min(scores.shape[1], 4 * top + 256)
        maxima = (
            scores[:, : scores.shape[1] // group_count * group_count].reshape(len(scores), -1, group_count).max(axis=1)
        )
        # A later score must also exceed one of the first `top`, which excludes a sparse query's many zeros.
        threshold = np.maximum(np.nextafter(np.partition(maxima, -top)[:, -top], -np.inf), scores[:, :top].min(axis=1))
        mask[:, top:] = scores[:, top:] > threshold[:, None]
    return mask


def _rank_entries(entries: list[tuple[Array, Array, Array]], top: int) -> tuple[Array, Array, Array]:
    """Merge `entries`, which are arrays of queries, positions and scores, and return each query's `top`."""
    query, position, score = map(np.concatenate, zip(*entries, strict=True))
    # The sort is stable, and each query's equal scores arrive in the order of their positions.
    order = np.lexsort((-score, query))
    selected = order[np.arange(len(order)) - np.searchsorted(query[order], query[order]) < top]
    return query[selected], position[selected], score[selected]
