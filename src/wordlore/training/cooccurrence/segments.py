"""The corpus as vocabulary ids in about two bytes per token, the form from which the matrices are counted.

A code of 0 is a boundary, and any other is a word's id plus 1. A value above 15 bits takes two codes, of which the
first has its top bit set. Words outside the vocabulary are omitted.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import ArrayStore, StoredArray
from wordlore._runtime.jit import I32, U16, U32, I32Out, U16Out, kernel, random_bits, random_key, u64
from wordlore._runtime.parallel import Pool
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.interning import BOUNDARY, UNKNOWN, truncate_array
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.types import Array

_LONG_CODE = 1 << 15


class Segment(NamedTuple):
    """The codes of one chunk. `length` is the number of tokens and boundaries, and `token_count` that of tokens."""

    codes: StoredArray
    length: int
    token_count: int


@kernel
def _encode_ids(chunk_ids: I32, vocabulary_ids: I32, codes: U16Out) -> tuple[int, int, int]:
    """Return the number of codes written, the segment's length, and its token count."""
    code_count = length = token_count = 0
    for chunk_id in chunk_ids:
        word = vocabulary_ids[u64(chunk_id)] if chunk_id >= 0 else BOUNDARY
        value = word - BOUNDARY
        is_long = value >= _LONG_CODE
        codes[u64(code_count)] = _LONG_CODE | value >> 16
        codes[u64(code_count + is_long)] = value
        code_count += is_long + (word != UNKNOWN)
        length, token_count = length + (word != UNKNOWN), token_count + (word >= 0)
    return code_count, length, token_count


@kernel
def _decode_ids(codes: U16, keep_thresholds: U32, key: int, position: int, ids: I32Out) -> int:
    """Write the ids that survive subsampling, and return their number. `position` counts all earlier tokens."""
    index = length = 0
    while index < len(codes):
        value = int(codes[u64(index)])
        index += 1
        if value >= _LONG_CODE:
            value = (value - _LONG_CODE) << 16 | int(codes[u64(index)])
            index += 1
        word = ids[u64(length)] = value + BOUNDARY
        if len(keep_thresholds) and word >= 0:
            length += random_bits(key, position) <= keep_thresholds[u64(word)]
            position += 1
        else:
            length += 1
    return length


def encode_segments(chunks: Sequence[Chunk], vocabulary: Vocabulary, store: ArrayStore, pool: Pool) -> list[Segment]:
    """Return a segment for each of `chunks`, with its codes in `store`."""

    def encode_chunk(mapped: tuple[Chunk, Array]) -> Segment:
        chunk, vocabulary_ids = mapped
        codes = np.empty(2 * len(chunk.ids), np.uint16)
        code_count, length, token_count = _encode_ids(chunk.ids[:], vocabulary_ids, codes)
        return Segment(store.put(truncate_array(codes, code_count)), length, token_count)

    return list(pool.map(encode_chunk, vocabulary.map_chunks(chunks, pool), max_concurrency=pool.threads + 1))


class SubsampledIds:
    """Random access to the ids and boundaries of `segments` after subsampling.

    `keep_probabilities` has an entry for each word, or is None to keep all tokens. A token's draw depends only on how
    many tokens precede it, so it is the same wherever the corpus was split.
    """

    def __init__(self, segments: Sequence[Segment], keep_probabilities: Array | None, pool: Pool) -> None:
        self._segments, self._pool = segments, pool
        self._positions = np.cumsum([0, *(segment.token_count for segment in segments)]).tolist()
        if keep_probabilities is None:
            self._keep_thresholds = np.empty(0, np.uint32)
            lengths = [segment.length for segment in segments]
        else:
            self._keep_thresholds = (keep_probabilities * 0xFFFFFFFF).astype(np.uint32)
            lengths = list(pool.map(lambda index: len(self._decode_segment(index)), range(len(segments))))
        self._starts = np.cumsum([0, *lengths])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def _decode_segment(self, index: int) -> Array:
        segment, key = self._segments[index], random_key("thinning")
        ids = np.empty(segment.length, np.int32)
        return ids[: _decode_ids(segment.codes[:], self._keep_thresholds, key, self._positions[index], ids)]

    def read_range(self, start: int, stop: int) -> Array:
        """Return the ids from `start` to `stop`. Indices outside the corpus give boundaries."""
        ids = np.empty(stop - start, np.int32)
        ids[: max(-start, 0)] = ids[len(self) - start :] = BOUNDARY

        def copy_segment(index: int) -> None:
            offset = self._starts[index]
            low, high = max(start, offset), min(stop, self._starts[index + 1])
            ids[low - start : high - start] = self._decode_segment(index)[low - offset : high - offset]

        overlapping = np.flatnonzero((self._starts[:-1] < stop) & (self._starts[1:] > start))
        list(self._pool.map(copy_segment, overlapping.tolist()))
        return ids
