"""Co-occurrence counting by row: scans the window around each occurrence of a word, without hashing or sorting.

X[i, j] gains 1 / k each time word j occurs k positions to the left of word i, or on either side if X is symmetric.
Words outside the vocabulary are removed before distances are measured, and windows stop at a boundary.
"""

import numpy as np

from wordlore._runtime.jit import I32, I64, I32Out, I64Out, kernel, prefetch, u64
from wordlore._runtime.parallel import Pool
from wordlore.corpus.interning import add_counts
from wordlore.training.cooccurrence.specs import MatrixSpec
from wordlore.training.cooccurrence.stripes import (
    FIXED_POINT_ONE,
    CountRows,
    add_to_row,
    allocate_rows,
    finish_row,
    trim_rows,
)
from wordlore.types import Array

_INDEX_BATCH_SIZE = 1 << 23
# This keeps the threads' counters to half a byte for each token.
_TOKENS_PER_COUNTER = 16
_PREFETCH_DISTANCE = 6


@kernel
def _index_positions(tokens: I32, start: int, stop: int, ends: I64Out, positions: I32Out) -> None:
    for position in range(start, stop):
        word = tokens[u64(position)]
        if word >= 0:
            positions[u64(ends[u64(word)])] = position
            ends[u64(word)] += 1


@kernel
def _count_rows(
    tokens: I32,
    word_starts: I64,
    positions: I32,
    words: I64,
    weights: I64,
    symmetric: bool,
    sums: I64Out,
    starts: I64Out,
    columns: I32Out,
    values: I64Out,
) -> None:
    window, end = len(weights), 0
    for row in range(len(words)):
        for index in range(word_starts[words[row]], word_starts[words[row] + 1]):
            prefetch_position = positions[u64(index + _PREFETCH_DISTANCE)]
            prefetch(tokens, prefetch_position - window)
            prefetch(tokens, prefetch_position)
            prefetch(tokens, prefetch_position + window * symmetric)
            position = positions[u64(index)]
            for step in range(window):
                context = tokens[u64(position - 1 - step)]
                if context < 0:
                    break
                end = add_to_row(sums, columns, end, context, weights[u64(step)])
            for step in range(window * symmetric):
                context = tokens[u64(position + 1 + step)]
                if context < 0:
                    break
                end = add_to_row(sums, columns, end, context, weights[u64(step)])
        finish_row(sums, columns, values, starts[row], end)
        starts[row + 1] = end


def compute_max_cells(occurrences: Array, spec: MatrixSpec, word_count: int) -> Array:
    """Return an upper bound on the number of nonzero entries in each word's row."""
    return np.asarray(np.minimum(occurrences * spec.window * (1 + spec.symmetric), word_count))


class Shard:
    """Tokens in memory, with an index of each word's positions. The first and last `spec.window` are only context."""

    def __init__(self, tokens: Array, spec: MatrixSpec, word_count: int, pool: Pool) -> None:
        self._tokens, self._spec, self._word_count = tokens, spec, word_count
        # Each thread indexes one partition of the tokens, and writes after the positions of the earlier partitions.
        partition_count = max(1, min(pool.threads, len(tokens) // (_TOKENS_PER_COUNTER * word_count)))
        edges = np.linspace(spec.window, len(tokens) - spec.window, partition_count + 1).astype(np.int64).tolist()
        ends = np.zeros((partition_count + 1, word_count), np.int64)
        pool.run(
            lambda partition: add_counts(
                tokens[edges[partition] : edges[partition + 1]], ends[0, :0], ends[partition + 1]
            ),
            partition_count,
        )
        self._occurrences = ends.sum(axis=0)
        self._word_starts = np.append(0, np.cumsum(self._occurrences))
        self._positions = np.zeros(self._word_starts[-1] + _PREFETCH_DISTANCE, np.int32)
        ends[0] = self._word_starts[:-1]
        np.cumsum(ends, axis=0, out=ends)

        def index_partition(partition: int) -> None:
            for start in range(edges[partition], edges[partition + 1], _INDEX_BATCH_SIZE):
                pool.raise_if_stopped()
                _index_positions(
                    tokens,
                    start,
                    min(start + _INDEX_BATCH_SIZE, edges[partition + 1]),
                    ends[partition],
                    self._positions,
                )

        pool.run(index_partition, partition_count)

    def count_stripe(self, index: int, stripe_count: int) -> CountRows:
        words = np.arange(index, self._word_count, stripe_count, dtype=np.int64)
        rows = allocate_rows(
            len(words), compute_max_cells(self._occurrences[words], self._spec, self._word_count).sum()
        )
        weights = np.rint(FIXED_POINT_ONE / np.arange(1, self._spec.window + 1)).astype(np.int64)
        sums = np.zeros(self._word_count, np.int64)
        _count_rows(self._tokens, self._word_starts, self._positions, words, weights, self._spec.symmetric, sums, *rows)
        return trim_rows(rows)
