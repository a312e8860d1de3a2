"""A hash table that splits bytes into words and assigns each distinct word an id.

Two bytes that UTF-8 never uses are delimiters, so a word may contain any character: WORD_SEPARATOR ends a word, and
BREAK ends a word and its context window. Word lists have the same encoding, so one kernel reads, merges and looks up.
"""

from collections.abc import Iterable

import numpy as np

from wordlore._runtime.jit import I32, I64, U8, I32Out, I64Out, U8Out, kernel, kernel_helper, prefetch, u64
from wordlore.corpus.byte_intrinsics import count_trailing_zeros, load_uint64, match_byte, store_uint64
from wordlore.types import Array

WORD_SEPARATOR, BREAK = 0xFF, 0xFE
# The ids of a break, and of a word that is not in the table.
BOUNDARY, UNKNOWN = -1, -2
# The `byte_map` that translates each byte to itself.
IDENTITY_BYTE_MAP = np.arange(256, dtype=np.uint8)
# A partition is (partition_count, index), and holds the words whose hash selects that index.
ALL_WORDS, NO_WORDS = (1, 0), (1, 1)

# A slot is two integers: a word's first 8 bytes (head), then its next 4 bytes (tail) above its id minus UNKNOWN. The
# bytes are padded with WORD_SEPARATOR, so a short word needs no other comparison. A longer word has its hash as the
# head and _LONG_TAIL as the tail. The empty word represents a break, and an empty slot is zero.
_INLINE_BYTES = 12
_LONG_TAIL = 0xFEFEFEFE
_LOW_BITS = 0xFFFFFFFF
_HEAD_PADDING = np.array([(-1 << 8 * length) % 2**64 for length in range(_INLINE_BYTES + 1)], np.uint64)
_TAIL_PADDING = np.array([(-1 << 8 * max(length - 8, 0)) % 2**32 for length in range(_INLINE_BYTES + 1)], np.uint64)
# Text is scanned in segments that fit the L1 cache, so that each slot is prefetched well before it is probed.
_SEGMENT_BYTES = 1024
_MAX_SEGMENT_WORDS = _SEGMENT_BYTES + 8
_PADDING_BYTES = 128
_MIN_CAPACITY = 4096


def join_words(words: Iterable[str]) -> bytes:
    """Return `words` as UTF-8, each followed by a WORD_SEPARATOR."""
    return "\udcff".join([*words, ""]).encode("utf-8", "surrogateescape")


def split_words(text: Array) -> list[str]:
    """Return the words of `text`. This is the inverse of `join_words`."""
    return text.tobytes().decode("utf-8", "surrogateescape").split("\udcff")[:-1]


@kernel_helper
def _hash_key(head: int, tail: int) -> int:
    mixed = (u64(head) ^ (u64(tail) << u64(19))) * u64(0x9E3779B97F4A7C15)
    return np.int64(((mixed ^ (mixed >> u64(32))) * u64(0xD6E8FEB86659FD93)) >> u64(8))  # type: ignore[return-value]


@kernel_helper
def _split_segment(segment: U8, length: int, spans: I64Out) -> int:
    """Write `start << 32 | length` for each word and break in `segment[:length]` to `spans`, and return their count."""
    count = start = 0
    for base in range(0, length, 64):
        breaks = match_byte(segment, base, BREAK)
        separators = match_byte(segment, base, WORD_SEPARATOR) | breaks
        while separators:
            bit = count_trailing_zeros(separators)
            separators &= separators - u64(1)
            stop = base + bit
            spans[u64(count)] = start << 32 | stop - start
            count += stop > start
            start = stop + 1
            if breaks >> u64(bit) & u64(1):
                spans[u64(count)] = 0
                count += 1
    return count


@kernel_helper
def _hash_long_word(segment: U8, start: int, length: int) -> int:
    state = u64(length)
    for offset in range(start, start + length - 8, 8):
        state = (state ^ load_uint64(segment, offset)) * u64(0x9E3779B97F4A7C15)
        state ^= state >> u64(29)
    return state ^ load_uint64(segment, start + length - 8)  # type: ignore[no-any-return]


@kernel_helper
def _compare_long_word(segment: U8, start: int, text: U8, text_start: int, length: int) -> bool:
    difference = load_uint64(segment, start + length - 8) ^ load_uint64(text, text_start + length - 8)
    for offset in range(0, length - 8, 8):
        difference |= load_uint64(segment, start + offset) ^ load_uint64(text, text_start + offset)
    return not difference


@kernel
def _scan_words(
    data: U8,
    offset: int,
    byte_map: U8,
    slots: I64Out,
    text: U8Out,
    starts: I64Out,
    size: int,
    partition_count: int,
    partition_index: int,
    ids: I32Out,
    id_count: int,
    segment: U8Out,
    spans: I64Out,
    probes: I64Out,
) -> tuple[int, int, int]:
    """Scan `data` from `offset` until it ends or the table is half full. Return `offset`, `size` and `id_count`.

    `segment`, `spans` and `probes` are scratch buffers.
    """
    slot_mask, can_insert = len(slots) - 2, partition_index < partition_count
    while offset < len(data) and (4 * size < len(slots) or not can_insert):
        length = min(_SEGMENT_BYTES, len(data) - offset)
        while offset + length < len(data) and byte_map[data[u64(offset + length - 1)]] < BREAK:
            length += 1
        for index in range(length):
            segment[u64(index)] = byte_map[data[u64(offset + index)]]
        for index in range(length, length + 72, 8):
            store_uint64(segment, index, u64(WORD_SEPARATOR if index == length else 0))
        offset += length
        word_count = _split_segment(segment, length + 1, spans)

        probe_count = 0
        for index in range(word_count):
            start, length = spans[u64(index)] >> 32, spans[u64(index)] & _LOW_BITS
            if length <= _INLINE_BYTES:
                head = load_uint64(segment, start) | _HEAD_PADDING[u64(length)]
                tail = load_uint64(segment, start + 8) & u64(_LOW_BITS) | _TAIL_PADDING[u64(length)]
            else:
                head, tail = u64(_hash_long_word(segment, start, length)), u64(_LONG_TAIL)
            hashed = _hash_key(head, tail)
            probes[u64(probe_count)], probes[u64(probe_count + 1)] = head, tail << u64(32) | u64(index)
            probes[u64(probe_count + 2)] = hashed & slot_mask
            if partition_count == 1:
                prefetch(slots, hashed & slot_mask)
                probe_count += 3
            else:
                ids[u64(id_count + index)] = UNKNOWN
                is_selected = (hashed >> 32) * partition_count >> 24 == partition_index
                prefetch(slots, hashed & slot_mask & -np.int64(is_selected))
                probe_count += 3 * is_selected

        for probe in range(0, probe_count, 3):
            key, tagged_index, slot = probes[u64(probe)], probes[u64(probe + 1)], probes[u64(probe + 2)]
            index = tagged_index & _LOW_BITS
            while True:
                entry = slots[u64(slot + 1)]
                word_id = (entry & _LOW_BITS) + UNKNOWN
                if not (slots[u64(slot)] ^ key) | (entry ^ tagged_index) >> 32:
                    if entry >> 32 & _LOW_BITS != _LONG_TAIL:
                        break
                    start, length = spans[u64(index)] >> 32, spans[u64(index)] & _LOW_BITS
                    text_start = starts[u64(word_id)]
                    if starts[u64(word_id + 1)] - text_start == length + 1 and _compare_long_word(
                        segment, start, text, text_start, length
                    ):
                        break
                if not entry:
                    break
                slot = (slot + 2) & slot_mask
            if word_id == UNKNOWN and can_insert:
                start, length, text_start = spans[u64(index)] >> 32, spans[u64(index)] & _LOW_BITS, starts[u64(size)]
                store_uint64(text, text_start, load_uint64(segment, start))
                store_uint64(text, text_start + 8, load_uint64(segment, start + 8))
                for copied in range(16, length):
                    text[u64(text_start + copied)] = segment[u64(start + copied)]
                text[u64(text_start + length)] = WORD_SEPARATOR
                word_id, size = size, size + 1
                starts[u64(size)] = text_start + length + 1
                slots[u64(slot)], slots[u64(slot + 1)] = key, tagged_index - index + word_id - UNKNOWN
            ids[u64(id_count + index)] = word_id
        id_count += word_count
    return offset, size, id_count


@kernel
def _copy_slots(source: I64, slots: I64Out) -> None:
    slot_mask = len(slots) - 2
    for index in range(0, len(source), 2):
        if source[index + 1]:
            slot = _hash_key(source[index], source[index + 1] >> 32 & _LOW_BITS) & slot_mask
            while slots[u64(slot + 1)]:
                slot = (slot + 2) & slot_mask
            slots[u64(slot)], slots[u64(slot + 1)] = source[index], source[index + 1]


@kernel
def _gather_words(text: U8, starts: I64, ids: I64, result: U8Out) -> None:
    written = 0
    for word_id in ids:
        for offset in range(starts[word_id], starts[word_id + 1]):
            result[u64(written)] = text[u64(offset)]
            written += 1


def gather_words(text: Array, starts: Array, ids: Array) -> Array:
    """Return the words with these `ids`, with their separators. Word i is `text[starts[i] : starts[i + 1]]`."""
    result = np.empty((starts[ids + 1] - starts[ids]).sum(), np.uint8)
    _gather_words(text, starts, ids, result)
    return result


@kernel
def add_counts(ids: I32, counts: I64, totals: I64Out) -> None:
    """Add `counts[i]` to `totals[ids[i]]`, or 1 if `counts` is empty. Negative ids are skipped."""
    for index in range(len(ids)):
        if ids[index] >= 0:
            totals[u64(ids[index])] += counts[index] if len(counts) else 1


def truncate_array(array: Array, length: int) -> Array:
    """Shrink `array` to `length` in place, without a copy. It must own its memory and have no views."""
    array.resize(length, refcheck=False)
    return array


class WordTable:
    """Assigns ids to words in order of first occurrence. `capacity` is the word count at which it first grows."""

    def __init__(self, capacity: int = 1 << 16) -> None:
        self.size = 0
        self._slots = np.array([-1, -1 << 32 | BOUNDARY - UNKNOWN], np.int64)
        self._starts = np.zeros(1, np.int64)
        self._text = np.empty(0, np.uint8)
        self._resize_slots(max(capacity, _MIN_CAPACITY))

    @property
    def text(self) -> Array:
        """The words, each followed by a WORD_SEPARATOR."""
        return self._text[: self._starts[self.size]]

    @property
    def starts(self) -> Array:
        return self._starts[: self.size + 1]

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + self._starts.nbytes + self._text.nbytes

    def scan_words(
        self, data: bytes | Array, byte_map: Array = IDENTITY_BYTE_MAP, partition: tuple[int, int] = ALL_WORDS
    ) -> Array:
        """Return the id of each word and break in `data`, whose bytes are first translated by `byte_map`.

        New words of `partition` are inserted. With NO_WORDS the table is only read, and threads can share it.
        """
        raw = np.frombuffer(data, np.uint8)
        if partition != NO_WORDS and len(self.text) + len(raw) + _PADDING_BYTES > len(self._text):
            grown = np.empty(2 * len(self.text) + len(raw) + _PADDING_BYTES, np.uint8)
            grown[: len(self.text)] = self.text
            self._text = grown
        # Only the pages that are written become resident.
        ids, segment = np.empty(len(raw), np.int32), np.empty(len(raw) + _PADDING_BYTES, np.uint8)
        spans, probes = np.empty(_MAX_SEGMENT_WORDS, np.int64), np.empty(3 * _MAX_SEGMENT_WORDS, np.int64)
        offset = id_count = 0
        while True:
            table = (self._slots, self._text, self._starts, self.size)
            offset, self.size, id_count = _scan_words(
                raw, offset, byte_map, *table, *partition, ids, id_count, segment, spans, probes
            )
            if offset == len(raw):
                return truncate_array(ids, id_count)
            self._resize_slots(len(self._slots) // 2)

    def _resize_slots(self, capacity: int) -> None:
        slots, starts = np.zeros(4 * capacity, np.int64), np.empty(capacity + _MAX_SEGMENT_WORDS, np.int64)
        _copy_slots(self._slots, slots)
        starts[: self.size + 1] = self.starts
        self._slots, self._starts = slots, starts
