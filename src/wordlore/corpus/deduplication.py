"""Removes duplicate passages, such as licenses, disclaimers and second copies of a book, by hashing shingles.

Anchors are set at each window boundary, and after about one word pair in sixteen, selected by its hash, so that all
copies of a passage have the same anchors. A shingle runs from each anchor to the first one that is at least
MIN_SHINGLE_TOKENS later. The last MIN_SHINGLE_TOKENS before each boundary are a shingle too. A shingle is removed if an
earlier one has the same 64-bit hash.
"""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import ArrayStore, StoredArray
from wordlore._runtime.jit import I32, I64, U8, I32Out, I64Out, U8Out, kernel, prefetch, u64
from wordlore.corpus.byte_intrinsics import load_uint64, store_uint64
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.interning import BOUNDARY, WORD_SEPARATOR, truncate_array
from wordlore.corpus.vocabulary import find_frequent_words
from wordlore.corpus.workspace import Workspace
from wordlore.naming import Param
from wordlore.types import Array

_log = logging.getLogger(__name__)

MIN_SHINGLE_TOKENS = 50
_BASE = 0x9E3779B97F4A7C15
_BASE_POWERS = np.array([pow(_BASE, exponent, 2**64) for exponent in range(256)], np.uint64)
_HASH_ANCHOR, _BOUNDARY_ANCHOR = 1, 2
# A toy corpus is not deduplicated. It would be left with fewer tokens than this, and either with no vocabulary, or with
# less than this fraction of its tokens while almost all of its text recurs.
_TOY_TOKEN_COUNT, _TOY_RETAINED_FRACTION = 100_000, 0.32
_COPY_BLOCK = 256
_MIN_PARTITIONS = 4
_MIN_VIEW_FRACTION = 0.95
_MAX_BYTES_PER_SHINGLE = 32
_MAX_PARTITION_SHINGLES = 1 << 24


@kernel
def _hash_words(text: U8, hashes: I64Out) -> None:
    """Write the FNV-1a hash of each word of `text`, with a final mix, to `hashes`."""
    word_id, state = 0, u64(0xCBF29CE484222325)
    for byte in text:
        if byte == WORD_SEPARATOR:
            state = (state ^ (state >> u64(32))) * u64(_BASE)
            hashes[word_id] = state ^ (state >> u64(29))
            word_id, state = word_id + 1, u64(0xCBF29CE484222325)
        else:
            state = (state ^ u64(byte)) * u64(0x100000001B3)


@kernel
def _find_anchors(ids: I32, word_hashes: I64, prefix_hashes: I64Out, anchors: I32Out) -> int:
    """Fill `prefix_hashes` with the rolling hash before each token, and `anchors`. Return the anchor count.

    An anchor is its token offset times 4, plus the flags _HASH_ANCHOR and _BOUNDARY_ANCHOR.
    """
    token_count, count, previous, state = 0, 1, u64(0), u64(0)
    prefix_hashes[0] = anchors[0] = 0
    for word_id in ids:
        if word_id >= 0:
            current = u64(word_hashes[u64(word_id)])
            state = state * u64(_BASE) + current
            token_count += 1
            prefix_hashes[u64(token_count)], anchors[u64(count)] = state, 4 * token_count + _HASH_ANCHOR
            count += ((previous >> u64(8)) + current) & u64(15) == 0
            previous = current
        elif anchors[count - 1] >> 2 == token_count:
            anchors[count - 1] |= _BOUNDARY_ANCHOR
        else:
            anchors[count], count = 4 * token_count + _BOUNDARY_ANCHOR, count + 1
    return count


@kernel
def _find_shingle_bounds(anchors: I32, bounds: I32Out) -> int:
    """Write each shingle's start and stop to `bounds`, and return the number of values.

    Shingles are ordered by their stop, so that the first copy of a passage comes first.
    """
    count = first = first_hash_anchor = 0
    for anchor in anchors:
        stop, start = anchor >> 2, -1
        # A shingle that a boundary has closed is also extended to the next hash anchor, to match copies with different
        # line breaks.
        while anchor & _HASH_ANCHOR and first_hash_anchor < first:
            if anchors[first_hash_anchor] & _HASH_ANCHOR:
                bounds[count], bounds[count + 1], count = anchors[first_hash_anchor] >> 2, stop, count + 2
            first_hash_anchor += 1
        while stop - (anchors[first] >> 2) >= MIN_SHINGLE_TOKENS:
            start, first = anchors[first] >> 2, first + 1
            bounds[count], bounds[count + 1], count = start, stop, count + 2
        if anchor & _HASH_ANCHOR:
            first_hash_anchor = first
        if anchor & _BOUNDARY_ANCHOR and stop >= MIN_SHINGLE_TOKENS and start != stop - MIN_SHINGLE_TOKENS:
            bounds[count], bounds[count + 1], count = stop - MIN_SHINGLE_TOKENS, stop, count + 2
    return count


@kernel
def _hash_shingles(prefix_hashes: I64, bounds: I32, hashes: I64Out) -> None:
    for index in range(len(hashes)):
        start, stop = bounds[2 * index], bounds[2 * index + 1]
        power = _BASE_POWERS[u64((stop - start) & 255)]
        for _ in range((stop - start) >> 8):
            power *= _BASE_POWERS[255] * u64(_BASE)
        hashes[index] = u64(prefix_hashes[u64(stop)]) - u64(prefix_hashes[u64(start)]) * power


class Shingles(NamedTuple):
    """The hash of each shingle of a chunk, and its start and stop as token offsets."""

    hashes: StoredArray
    bounds: StoredArray


NO_SHINGLES = Shingles(np.empty(0, np.int64), np.empty(0, np.int32))


def compute_shingles(chunk: Chunk, store: ArrayStore) -> Shingles:
    ids, word_hashes = chunk.ids[:], np.empty(len(chunk.counts), np.int64)
    _hash_words(chunk.words[:], word_hashes)
    prefix_hashes, anchors = np.empty(len(ids) + 1, np.int64), np.empty(len(ids) + 2, np.int32)
    anchors = anchors[: _find_anchors(ids, word_hashes, prefix_hashes, anchors)]
    bounds = np.empty(6 * len(anchors), np.int32)
    bounds = truncate_array(bounds, _find_shingle_bounds(anchors, bounds))
    hashes = np.empty(len(bounds) // 2, np.int64)
    _hash_shingles(prefix_hashes, bounds, hashes)
    return Shingles(store.put(hashes), store.put(bounds))


@kernel
def _find_seen_hashes(hashes: I64, partition_count: int, partition_index: int, seen: I64Out, indices: I32Out) -> int:
    """Add the `hashes` of one partition to the table `seen`. List those that it had in `indices`, and count them."""
    slot_mask, selected_count, seen_count = len(seen) - 1, 0, 0
    for index in range(len(hashes)):
        indices[u64(selected_count)] = index
        selected_count += (hashes[u64(index)] >> 48 & 0xFFFF) * partition_count >> 16 == partition_index
    for position in range(selected_count):
        prefetch(seen, (hashes[u64(indices[u64(min(position + 32, selected_count - 1))])] >> 16) & slot_mask)
        index = indices[u64(position)]
        key, slot = hashes[u64(index)] | 1, (hashes[u64(index)] >> 16) & slot_mask
        while seen[u64(slot)] and seen[u64(slot)] != key:
            slot = (slot + 1) & slot_mask
        indices[u64(seen_count)] = index
        seen_count, seen[u64(slot)] = seen_count + (seen[u64(slot)] == key), key
    return seen_count


@kernel
def _remove_tokens(ids: I32Out, is_removed: U8, counts: I64Out) -> int:
    """Replace each run of removed tokens in `ids` with one BOUNDARY, in place, and subtract them from `counts`.

    `is_removed` is indexed by token, without boundaries, and has _COPY_BLOCK entries of padding. Return the new length.
    """
    written = token_index = 0
    for start in range(0, len(ids), _COPY_BLOCK):
        length, removed_bits = min(_COPY_BLOCK, len(ids) - start), u64(0)
        for offset in range(0, _COPY_BLOCK, 8):
            removed_bits |= load_uint64(is_removed, token_index + offset)
        if length == _COPY_BLOCK and not removed_bits:
            sign_bit_sums = u64(0)
            for offset in range(0, _COPY_BLOCK, 2):
                id_pair = load_uint64(ids, start + offset)
                store_uint64(ids, written + offset, id_pair)
                sign_bit_sums += id_pair >> u64(31) & u64(1 << 32 | 1)
            token_index += _COPY_BLOCK - np.int64(sign_bit_sums + (sign_bit_sums >> u64(32)) & u64(0xFFFFFFFF))  # type: ignore[assignment]
            written += _COPY_BLOCK
            continue
        for offset in range(length):
            word_id = ids[u64(start + offset)]
            if word_id >= 0:
                token_index += 1
                if is_removed[u64(token_index - 1)]:
                    counts[u64(word_id)] -= 1
                    word_id = BOUNDARY
            if word_id >= 0 or not written or ids[u64(written - 1)] >= 0:
                ids[u64(written)] = word_id
                written += 1
    return written


@kernel
def _mark_tokens(bounds: I32, shingle_indices: I32, mask: U8Out) -> None:
    for index in shingle_indices:
        for token in range(bounds[2 * index], bounds[2 * index + 1]):
            mask[u64(token)] = 1


def _find_duplicate_shingles(shingles: Sequence[Shingles], workspace: Workspace) -> list[StoredArray]:
    """Return, for each chunk, the indices of the shingles whose hash occurred earlier."""
    shingle_count = sum(len(chunk_shingles.hashes) for chunk_shingles in shingles)
    # Hashes are partitioned to fit in memory. Small tables reuse memory, but each partition scans all hashes.
    thread_count = min(workspace.pool.threads, workspace.max_concurrency)
    partition_count = min(thread_count * math.ceil(_MIN_PARTITIONS / thread_count), shingle_count >> 17) or 1
    max_partition_size = min(
        workspace.memory / workspace.max_concurrency / _MAX_BYTES_PER_SHINGLE, _MAX_PARTITION_SHINGLES
    )
    partition_count = max(partition_count, math.ceil(shingle_count / max_partition_size))

    def search_partition(partition: int) -> list[StoredArray]:
        seen, indices = np.zeros(1 << math.ceil(math.log2(64 + 1.5 * shingle_count / partition_count)), np.int64), []
        for hashes, _ in shingles:
            workspace.pool.raise_if_stopped()
            duplicates = np.empty(len(hashes), np.int32)
            count = _find_seen_hashes(hashes[:], partition_count, partition, seen, duplicates)
            indices.append(workspace.scratch.put(duplicates[:count].copy()))
        return indices

    by_chunk = zip(*workspace.map(search_partition, range(partition_count)), strict=True)
    return [workspace.scratch.put(np.concatenate([partition[:] for partition in indices])) for indices in by_chunk]


def _build_token_mask(chunk: Chunk, shingles: Shingles, shingle_indices: Array) -> Array:
    mask = np.zeros(len(chunk.ids) + _COPY_BLOCK, np.uint8)
    _mark_tokens(shingles.bounds[:], shingle_indices, mask)
    return mask


def _count_recurring_tokens(
    chunks: Sequence[Chunk], shingles: Sequence[Shingles], duplicates: Sequence[StoredArray]
) -> int:
    """Return the number of tokens in all copies of the duplicated passages, including the first copies."""
    recurring = np.concatenate(
        [
            np.unique(chunk_shingles.hashes[:][rows[:]])
            for chunk_shingles, rows in zip(shingles, duplicates, strict=True)
        ]
    )
    shingle_indices = (
        np.flatnonzero(np.isin(chunk_shingles.hashes[:], recurring)).astype(np.int32) for chunk_shingles in shingles
    )
    return int(sum(map(np.count_nonzero, map(_build_token_mask, chunks, shingles, shingle_indices))))


def remove_duplicates(
    chunks: Sequence[Chunk], shingles: Sequence[Shingles], min_count: int, workspace: Workspace
) -> list[Chunk]:
    """Return `chunks` without the passages that duplicate earlier ones. Their arrays may be overwritten."""
    duplicates = _find_duplicate_shingles(shingles, workspace)
    if not any(map(len, duplicates)):
        return list(chunks)

    def count_tokens(index: int) -> tuple[int, int]:
        token_count = int(chunks[index].counts[:].sum())
        removed_count = int(np.count_nonzero(_build_token_mask(chunks[index], shingles[index], duplicates[index][:])))
        return token_count, token_count - removed_count

    token_count, retained_count = map(sum, zip(*workspace.map(count_tokens, range(len(chunks))), strict=True))

    def deduplicate_chunk(index: int) -> Chunk:
        chunk = chunks[index]
        if not len(duplicates[index]):
            return chunk
        ids, counts = chunk.ids[:], chunk.counts[:]
        if retained_count < _TOY_TOKEN_COUNT:
            ids, counts = ids.copy(), counts.copy()
        length = _remove_tokens(ids, _build_token_mask(chunk, shingles[index], duplicates[index][:]), counts)
        # A view keeps the whole array in memory.
        ids = ids[:length] if length > _MIN_VIEW_FRACTION * len(ids) else ids[:length].copy()
        return Chunk(workspace.scratch.put(ids), chunk.words, workspace.scratch.put(counts))

    deduplicated = workspace.map(deduplicate_chunk, range(len(chunks)))
    if retained_count < _TOY_TOKEN_COUNT and (
        len(find_frequent_words(deduplicated, min_count, 2, workspace.memory, workspace.pool)[0]) < 2
        or (
            retained_count < _TOY_RETAINED_FRACTION * token_count
            and token_count - _count_recurring_tokens(chunks, shingles, duplicates)
            < MIN_SHINGLE_TOKENS + token_count / 50
        )
    ):
        _log.info("The corpus is one short text repeated, so its duplicates are kept.")
        return list(chunks)
    _log.info(
        "Removed %s tokens (%s) in duplicate passages. %s keeps them.",
        f"{token_count - retained_count:,}",
        f"{1 - retained_count / token_count:.1%}",
        str(Param("keep_repeats", True)),
    )
    return deduplicated
