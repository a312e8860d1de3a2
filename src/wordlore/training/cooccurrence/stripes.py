"""Stripes of a count matrix. Stripe a of K holds the rows a, a + K, a + 2K and so on.

Counts are 64-bit integers in fixed point, so their sums don't depend on where a corpus was split. A row lists its
columns in order of first occurrence, and adding the rows of consecutive shards preserves that order.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import ArrayStore, StoredArray
from wordlore._runtime.jit import I32, I64, I32Out, I64Out, kernel, kernel_helper, u64
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.vectors import Array

# A count of 1. It makes 1 / distance exact up to a distance of 18, and allows counts up to 7e11.
FIXED_POINT_ONE = math.lcm(*range(1, 19))
_TOKENS_PER_BLOCK = 10_000
# K / 2 threads can train concurrently, so a small corpus has smaller blocks until K reaches `_GROUPS_FOR_THREADS`.
_MIN_TOKENS_PER_BLOCK, _GROUPS_FOR_THREADS = 1_000, 64
_MAX_GROUPS = 1024
# A training cell has 16 bits for a row of its stripe.
_MAX_GROUP_ROWS = 1 << 16


def compute_grid_size(vocabulary: Vocabulary) -> int:
    """Return K, a power of two that depends only on the numbers of tokens and of words."""
    groups_for_threads = min(math.sqrt(vocabulary.token_count / _MIN_TOKENS_PER_BLOCK), _GROUPS_FOR_THREADS)
    target = min(
        max(math.sqrt(vocabulary.token_count / _TOKENS_PER_BLOCK), groups_for_threads),
        _MAX_GROUPS,
        len(vocabulary) / 16,
    )
    return 1 << max(round(math.log2(max(target, 1))), ((len(vocabulary) - 1) // _MAX_GROUP_ROWS).bit_length())


class CountRows(NamedTuple):
    """Compressed sparse rows."""

    starts: Array
    columns: Array
    values: Array

    def put_in_store(self, store: ArrayStore) -> "StoredRows":
        return StoredRows(*map(store.put, self))

    def select_rows(self, indices: Array) -> "CountRows":
        """Return the rows at `indices`. The index -1 gives an empty row."""
        lengths = np.where(indices >= 0, np.diff(self.starts, append=0)[indices], 0)
        starts = np.append(0, np.cumsum(lengths))
        positions = np.repeat(self.starts[indices] - starts[:-1], lengths) + np.arange(starts[-1])
        return CountRows(starts, self.columns[positions], self.values[positions])


class StoredRows(NamedTuple):
    starts: StoredArray
    columns: StoredArray
    values: StoredArray

    def load(self) -> CountRows:
        return CountRows(self.starts[:], self.columns[:], self.values[:])


def allocate_rows(row_count: int, max_cells: int) -> CountRows:
    """Allocate `max_cells` cells, and one more for `add_to_row`. Untouched pages use no memory."""
    return CountRows(
        np.zeros(row_count + 1, np.int64), np.empty(max_cells + 1, np.int32), np.empty(max_cells + 1, np.int64)
    )


def trim_rows(rows: CountRows) -> CountRows:
    return CountRows(rows.starts, rows.columns[: rows.starts[-1]], rows.values[: rows.starts[-1]])


@kernel_helper
def add_to_row(sums: Array, columns: Array, end: int, column: int, value: int) -> int:
    """Add `value` to the dense row `sums`, append `column` at `end` if it is new, and return the new end."""
    previous = sums[u64(column)]
    sums[u64(column)] = previous + value
    # An unconditional write avoids a branch that would be mispredicted half the time.
    columns[u64(end)] = column
    return end + (previous == 0)  # type: ignore[no-any-return]


@kernel_helper
def finish_row(sums: Array, columns: Array, values: Array, start: int, end: int) -> None:
    for index in range(start, end):
        values[u64(index)] = sums[u64(columns[u64(index)])]
        sums[u64(columns[u64(index)])] = 0


@kernel
def _add_runs(
    run_starts: I64, run_columns: I32, run_values: I64, sums: I64Out, starts: I64Out, columns: I32Out, values: I64Out
) -> None:
    end = 0
    for row in range(len(starts) - 1):
        for offset in range(row, len(run_starts), len(starts)):
            for index in range(run_starts[offset], run_starts[offset + 1]):
                end = add_to_row(sums, columns, end, run_columns[u64(index)], run_values[u64(index)])
        finish_row(sums, columns, values, starts[row], end)
        starts[row + 1] = end


def _sum_runs(runs: list[CountRows], word_count: int) -> CountRows:
    offsets = np.cumsum([0, *(len(run.columns) for run in runs)])
    result = allocate_rows(len(runs[0].starts) - 1, offsets[-1])
    _add_runs(
        np.concatenate([run.starts + offset for run, offset in zip(runs, offsets, strict=False)]),
        np.concatenate([run.columns for run in runs]),
        np.concatenate([run.values for run in runs]),
        np.zeros(word_count, np.int64),
        *result,
    )
    return trim_rows(result)


def add_rows(runs: Iterable[CountRows], word_count: int, *, has_duplicates: bool = False) -> CountRows:
    """Return the sum of one stripe from several shards. With `has_duplicates`, a run may list a cell twice.

    Runs are buffered until they are larger than the partial sum, which keeps the time linear and the memory near the
    size of the result.
    """
    pending: list[CountRows] = []
    pending_cells = 0
    for run in runs:
        pending_cells += len(run.columns) if pending else 0
        pending.append(run)
        if pending_cells > len(pending[0].columns):
            pending, pending_cells = [_sum_runs(pending, word_count)], 0
    return _sum_runs(pending, word_count) if len(pending) > 1 or has_duplicates else pending[0]
