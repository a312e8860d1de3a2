"""Encodes a few megabytes of text as token ids. Each chunk has a local word list, so chunks are independent.

A kernel splits the text into pieces by byte. Only pieces with an ambiguous byte are passed to the `Tokenizer`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import ArrayStore, StoredArray
from wordlore._runtime.jit import I32, I64, U8, I32Out, I64Out, U8Out, kernel, u64
from wordlore.corpus.fallback_tokenization import tokenize_pieces
from wordlore.corpus.interning import (
    BOUNDARY,
    BREAK,
    IDENTITY_BYTE_MAP,
    WORD_SEPARATOR,
    WordTable,
    add_counts,
    gather_words,
)
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.tokenizer import Tokenizer
from wordlore.types import Array


class Chunk(NamedTuple):
    """`ids` index `words`, which are each followed by a WORD_SEPARATOR. `counts` may contain zeros."""

    ids: StoredArray
    words: StoredArray
    counts: StoredArray

    def copy_to_store(self, store: ArrayStore) -> "Chunk":
        return Chunk(*(store.put(array[:]) for array in self))


def make_chunk_from_ids(ids: Array, words: Array, word_count: int) -> Chunk:
    """Return a chunk of `ids` into the `word_count` distinct `words`, with their counts."""
    counts = np.zeros(word_count, np.int64)
    add_counts(ids, counts[:0], counts)
    return Chunk(ids, words, counts)


@cache
def _build_byte_tables(tokenizer: Tokenizer, by_line: bool) -> tuple[Array, Array, Array]:
    """Derive three tables from `tokenizer`: each byte's translation, and whether it is ambiguous or punctuation."""
    byte_map, needs_tokenizer, is_punctuation = (
        IDENTITY_BYTE_MAP.copy(),
        np.zeros(256, np.uint8),
        np.zeros(256, np.uint8),
    )
    needs_tokenizer[128:BREAK] = tokenizer.kind != "whitespace" or not tokenizer.keep_case
    for byte in range(128):
        medial_tokens, final_tokens = (tokenizer(f"a{chr(byte)}{suffix}") for suffix in ("a", ""))
        is_punctuation[byte] = medial_tokens == ["a", chr(byte), "a"]
        if medial_tokens == ["a", "a"]:
            byte_map[byte] = WORD_SEPARATOR
        elif len(final_tokens) == 1 and len(final_tokens[0].encode()) == 2:
            byte_map[byte] = ord(final_tokens[0][1])
        else:
            needs_tokenizer[byte] = True
    if by_line:
        byte_map[ord("\n")] = BREAK
    return byte_map, needs_tokenizer, is_punctuation


@kernel
def _separate_punctuation(data: U8, is_punctuation: U8, result: U8Out) -> int:
    """Copy `data` to `result` with a separator between punctuation and other ASCII, and return the new length.

    Otherwise each combination of a word and a punctuation mark would be a distinct piece to tokenize.
    """
    written, previous = 0, 0
    for byte in data:
        result[u64(written)] = WORD_SEPARATOR
        written += (is_punctuation[byte] != is_punctuation[previous]) & ((byte | previous) < 128)
        result[u64(written)], previous = byte, byte
        written += 1
    return written


@kernel
def _find_words_with_bytes(text: U8, is_selected: U8, ids: I64Out) -> int:
    """Write the id of each word of `text` that has a byte with `is_selected[byte]` to `ids`. Return their count."""
    count = word_id = has_byte = 0
    for byte in text:
        ids[u64(count)] = word_id
        is_end = int(byte == WORD_SEPARATOR)
        count += has_byte & is_end
        has_byte = (has_byte | is_selected[byte]) & (is_end - 1)
        word_id += is_end
    return count


@kernel
def _index_replacements(piece_ids: I64, replacements: I32, starts: I32Out, counts: I64Out) -> int:
    """Set each piece's start in `replacements`, and move its count to its tokens. Return the net number of new ids."""
    piece_counts = np.empty(len(piece_ids), np.int64)
    for index, piece_id in enumerate(piece_ids):
        piece_counts[index], counts[piece_id] = counts[piece_id], 0
    offset = growth = 0
    for index, piece_id in enumerate(piece_ids):
        starts[piece_id] = offset
        while replacements[offset] != BOUNDARY:
            counts[replacements[offset]] += piece_counts[index]
            offset += 1
        growth += piece_counts[index] * (offset - starts[piece_id] - 1)
        offset += 1
    return growth


@kernel
def _replace_pieces(ids: I32, starts: I32, replacements: I32, result: I32Out) -> None:
    """Copy `ids` to `result`. An id with `starts[id] >= 0` becomes the replacements from there to the next BOUNDARY."""
    written = 0
    for word_id in ids:
        if word_id < 0 or starts[u64(word_id)] < 0:
            result[u64(written)] = word_id
            written += 1
        else:
            offset = np.int64(starts[u64(word_id)])
            while replacements[u64(offset)] != BOUNDARY:
                result[u64(written)] = replacements[u64(offset)]
                written, offset = written + 1, offset + 1


def make_chunk(text: bytes, tokenizer: Tokenizer | None, by_line: bool, workers: AdaptiveProcessPool) -> Chunk:
    """Encode `text`, which is UTF-8 with BREAK bytes. With `by_line`, line feeds are breaks too.

    If `tokenizer` is None, `text` consists of tokens that are each followed by a WORD_SEPARATOR.
    """
    table, data = WordTable(1 << min(len(text).bit_length(), 17)), np.frombuffer(text, np.uint8)
    if tokenizer is None:
        return make_chunk_from_ids(table.scan_words(data), table.text.copy(), table.size)
    byte_map, needs_tokenizer, is_punctuation = _build_byte_tables(tokenizer, by_line)
    if is_punctuation.any():
        spaced = np.empty(2 * len(data), np.uint8)
        data = spaced[: _separate_punctuation(data, is_punctuation, spaced)]
    ids = table.scan_words(data, byte_map)
    piece_ids = np.empty(table.size if needs_tokenizer.any() else 0, np.int64)
    if len(piece_ids):
        piece_ids = piece_ids[: _find_words_with_bytes(table.text, needs_tokenizer, piece_ids)]
    if not len(piece_ids):
        return make_chunk_from_ids(ids, table.text.copy(), table.size)
    # Each distinct piece is tokenized once, however often it occurs.
    pieces = gather_words(table.text, table.starts, piece_ids).tobytes()
    tokenized = workers.run_task(tokenize_pieces, pieces, tokenizer)
    replacements = table.scan_words(tokenized)
    chunk = make_chunk_from_ids(ids, table.text.copy(), table.size)
    if tokenized == pieces.replace(bytes([WORD_SEPARATOR]), bytes([BREAK])):
        return chunk
    starts, counts = np.full(table.size, -1, np.int32), chunk.counts[:]
    result = np.empty(len(ids) + _index_replacements(piece_ids, replacements, starts, counts), np.int32)
    _replace_pieces(ids, starts, replacements, result)
    return Chunk(result, chunk.words, counts)
