"""A count matrix as K x K blocks of shuffled training cells.

Word i is row i // K of group i % K, and block (a, b) holds the cells between groups a and b. Blocks that share no
group can be trained at the same time with no locks, and the rows that one block uses stay in the cache.

A cell is three 16-bit integers: the code of its count, and its row and column in the block. A block is a sequence of
chunks, each of 64 codes, 64 rows and 64 columns. Its last chunk is padded with the code 0.
"""

from typing import Any, NamedTuple

import numpy as np

from wordlore._io.storage import StoredArray
from wordlore._runtime.jit import I32, I64, U32, I64Out, U16Out, kernel, random_bits, random_key, u64
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.cooccurrence.stripes import CountRows, compute_grid_size
from wordlore.training.models import Fit
from wordlore.training.sampling import Sampling, encode_count
from wordlore.types import Array

CHUNK = 64
# The offsets of a cell's row and column from its code, and the offset of the next chunk.
ROW, COLUMN, CHUNK_SIZE = CHUNK, 2 * CHUNK, 3 * CHUNK


class Stripe(NamedTuple):
    """The concatenated blocks (a, 0) to (a, K - 1). `matrix_entry_count` includes entries that sampling dropped."""

    cells: StoredArray
    bounds: Array
    matrix_entry_count: int

    def get_block(self, group: int) -> Array:
        return self.cells[self.bounds[group] : self.bounds[group + 1]]


def unpack_cells(block: Array) -> Array:
    """Return the codes, rows and columns of `block` as an array of shape (3, cell count)."""
    fields = block.reshape(-1, 3, CHUNK).transpose(1, 0, 2).reshape(3, -1)
    return fields[:, fields[0] > 0]


@kernel
def _count_entries_per_block(columns: I32, sizes: I64Out) -> None:
    for index in range(len(columns)):
        sizes[u64(columns[u64(index)] & (len(sizes) - 1))] += 1


@kernel
def _scatter_entries_to_blocks(
    starts: I64,
    columns: I32,
    values: I64,
    keep_thresholds: U32,
    key: int,
    stripe_index: int,
    shift: int,
    ends: I64Out,
    packed: I64Out,
) -> None:
    """Sample each entry against `keep_thresholds[code]`, and append the survivors to their block in `packed`."""
    for row in range(len(starts) - 1):
        word = row << shift | stripe_index
        for index in range(starts[row], starts[row + 1]):
            column, code = np.int64(columns[u64(index)]), encode_count(values[u64(index)])
            # An entry and its transpose have complementary draws, so a symmetric matrix seldom loses both.
            pair: Any = (word + column) << 32 | abs(word - column)
            draw = random_bits(key, pair) ^ (word - column >> 63 & 0xFFFFFFFF)
            block = u64(column & (len(ends) - 1))
            end = ends[block]
            packed[u64(end)] = code | row << 16 | (column >> shift) << 32
            ends[block] = end + (draw <= keep_thresholds[u64(code)])


@kernel
def _shuffle_into_chunks(packed: I64Out, starts: I64, sizes: I64, key: int, bounds: I64, cells: U16Out) -> None:
    """Shuffle each block of `packed`, and write it to its `bounds` in `cells`. Blocks are padded to whole chunks."""
    position = 0
    for block in range(len(sizes)):
        size = sizes[block]
        entries = packed[starts[block] : starts[block] + size + -size % CHUNK]
        for index in range(1, size):
            other = u64(random_bits(key, position + index) * (index + 1) >> 32)
            entries[u64(index)], entries[other] = entries[other], entries[u64(index)]
        for index in range(size, len(entries)):
            entries[u64(index)] = 0
        for first in range(0, size, CHUNK):
            for field in range(3):
                offset = bounds[block] + 3 * first + field * CHUNK
                for lane in range(CHUNK):
                    cells[u64(offset + lane)] = entries[u64(first + lane)] >> 16 * field
        position += size


def _compute_block_starts(sizes: Array) -> Array:
    """Return the index of each block's first cell, and the total, when blocks are padded to whole chunks."""
    return np.append(0, np.cumsum(sizes + -sizes % CHUNK))


class StripeBuilder:
    """Converts stripes of counts to stripes of training cells."""

    def __init__(self, fit: Fit, vocabulary: Vocabulary) -> None:
        self.size, self._key_parts = compute_grid_size(vocabulary), (fit.seed, fit.name)
        self._keep_thresholds = (Sampling(fit).keep_probabilities * 0xFFFFFFFF).astype(np.uint32)

    def __call__(self, rows: CountRows, stripe_index: int) -> Stripe:
        capacities, shift = np.zeros(self.size, np.int64), self.size.bit_length() - 1
        _count_entries_per_block(rows.columns, capacities)
        starts = _compute_block_starts(capacities)
        ends, packed = starts[:-1].copy(), np.empty(starts[-1], np.int64)
        sampling_key = random_key("choice", *self._key_parts)
        _scatter_entries_to_blocks(*rows, self._keep_thresholds, sampling_key, stripe_index, shift, ends, packed)
        sizes = ends - starts[:-1]
        bounds = 3 * _compute_block_starts(sizes)
        cells = np.empty(bounds[-1], np.uint16)
        _shuffle_into_chunks(packed, starts, sizes, random_key("order", *self._key_parts, stripe_index), bounds, cells)
        return Stripe(cells, bounds, len(rows.columns))
