"""Kernels that check and edit UTF-8 as bytes, without the GIL."""

import numpy as np

from wordlore._runtime.jit import U8, U8Out, kernel, kernel_helper, u64
from wordlore.corpus.byte_intrinsics import (
    count_set_bits,
    count_trailing_zeros,
    load_uint64,
    match_byte,
    match_bytes,
    store_uint64,
)

_TAB, _LINE_FEED, _CARRIAGE_RETURN, _SPACE = b"\t\n\r "
# Below this size, a method of `bytes` takes less time than calling a kernel.
_MIN_KERNEL_BYTES = 4096


@kernel_helper
def _inspect_block(data: U8, offset: int) -> tuple[int, int, int]:
    """Return masks of the invalid bytes, the line feeds, and the returns and NULs among the 64 bytes from `offset`.

    A byte is invalid if it cannot follow the three before it, by table 3-7 of the Unicode Standard.
    """
    invalid = u64(0)
    if match_bytes(data, offset - 3, 0x80, 0xFF) | match_bytes(data, offset, 0x80, 0xFF):
        needs_continuation = match_bytes(data, offset - 1, 0xC0, 0xFF) | match_bytes(data, offset - 2, 0xE0, 0xFF)
        needs_continuation |= match_bytes(data, offset - 3, 0xF0, 0xFF)
        invalid = needs_continuation ^ match_bytes(data, offset, 0x80, 0xBF)
        # Overlong forms, surrogates, and code points past U+10FFFF.
        invalid |= match_bytes(data, offset, 0xC0, 0xC1) | match_bytes(data, offset, 0xF5, 0xFF)
        invalid |= match_byte(data, offset - 1, 0xE0) & match_bytes(data, offset, 0x80, 0x9F)
        invalid |= match_byte(data, offset - 1, 0xF0) & match_bytes(data, offset, 0x80, 0x8F)
        invalid |= match_byte(data, offset - 1, 0xED) & match_bytes(data, offset, 0xA0, 0xBF)
        invalid |= match_byte(data, offset - 1, 0xF4) & match_bytes(data, offset, 0x90, 0xBF)
    returns_and_nuls = match_byte(data, offset, _CARRIAGE_RETURN) | match_byte(data, offset, 0)
    return invalid, match_byte(data, offset, _LINE_FEED), returns_and_nuls


@kernel
def _inspect_bytes(data: U8) -> tuple[bool, int, bool]:
    invalid, line_feed_count, returns_and_nuls, padded = u64(0), 0, u64(0), np.empty(3 + 64, np.uint8)
    for offset in range(0, len(data) + 1, 64):
        if offset and offset + 64 <= len(data):
            masks = _inspect_block(data, offset)
        else:
            for index in range(-3, 64):
                padded[index + 3] = data[offset + index] if 0 <= offset + index < len(data) else _SPACE
            masks = _inspect_block(padded, 3)
        invalid |= masks[0]
        line_feed_count += count_set_bits(masks[1])
        returns_and_nuls |= masks[2]
    return invalid == 0, line_feed_count, returns_and_nuls != 0


def inspect_bytes(data: bytes) -> tuple[bool, int, bool]:
    """Return whether `data` is strict UTF-8, its number of line feeds, and whether it has a carriage return or NUL."""
    return _inspect_bytes(np.frombuffer(data, np.uint8))


@kernel
def _count_characters(data: U8) -> int:
    count, block_stop = len(data), len(data) // 64 * 64
    for offset in range(0, block_stop, 64):
        count -= count_set_bits(match_bytes(data, offset, 0x80, 0xBF))
    for offset in range(block_stop, len(data)):
        count -= 0x80 <= data[offset] <= 0xBF
    return count


def count_characters(data: bytes) -> int:
    """Return `len(data.decode())`."""
    return _count_characters(np.frombuffer(data, np.uint8))


@kernel
def _contains_substring(data: U8, substring: U8) -> bool:
    last_index = len(substring) - 1
    start_count = len(data) - last_index
    for offset in range(0, start_count, 64):
        if offset + 64 <= start_count:
            starts = match_byte(data, offset, substring[0]) & match_byte(data, offset + last_index, substring[-1])
        else:
            starts = (u64(1) << u64(start_count - offset)) - u64(1)
        while starts:
            start, length = offset + count_trailing_zeros(starts), 0
            while length <= last_index and data[u64(start + length)] == substring[u64(length)]:
                length += 1
            if length > last_index:
                return True
            starts &= starts - u64(1)
    return False


def contains_substring(data: bytes, substring: bytes) -> bool:
    """Return `substring in data`, for a `substring` that is not empty."""
    if len(data) < _MIN_KERNEL_BYTES:
        return substring in data
    return _contains_substring(np.frombuffer(data, np.uint8), np.frombuffer(substring, np.uint8))


@kernel_helper
def _copy_until(data: U8, offset: int, stop_byte: int, result: U8Out, written: int) -> int:
    """Copy `data` from `offset` up to the next `stop_byte` to `result` at `written`, and return the length copied."""
    length = 0
    while offset + length + 64 <= len(data):
        for word in range(0, 64, 8):
            store_uint64(result, written + length + word, load_uint64(data, offset + length + word))
        matches = match_byte(data, offset + length, stop_byte)
        if matches:
            return length + count_trailing_zeros(matches)  # type: ignore[no-any-return]
        length += 64
    while offset + length < len(data) and data[u64(offset + length)] != stop_byte:
        result[u64(written + length)] = data[u64(offset + length)]
        length += 1
    return length


@kernel
def _translate_newlines(data: U8, result: U8Out) -> int:
    offset, written = 0, 0
    while True:
        length = _copy_until(data, offset, _CARRIAGE_RETURN, result, written)
        offset, written = offset + length + 1, written + length
        if offset > len(data):
            return written
        if offset == len(data) or data[u64(offset)] != _LINE_FEED:
            result[u64(written)] = _LINE_FEED
            written += 1


def translate_newlines(data: bytes) -> bytes:
    """Return `data` with a line feed for each CRLF and each lone carriage return."""
    result = np.empty(len(data), np.uint8)
    return result[: _translate_newlines(np.frombuffer(data, np.uint8), result)].tobytes()


@kernel
def _replace_blank_lines(data: U8, replacement: int, result: U8Out) -> int:
    offset, written = 0, 0
    while True:
        length = _copy_until(data, offset, _LINE_FEED, result, written)
        offset, written = offset + length + 1, written + length
        if offset > len(data):
            return written
        stop = offset
        while stop < len(data) and (data[u64(stop)] == _SPACE or data[u64(stop)] == _TAB):
            stop += 1
        is_blank = stop < len(data) and data[u64(stop)] == _LINE_FEED
        result[u64(written)] = replacement if is_blank else _LINE_FEED
        offset, written = stop + 1 if is_blank else offset, written + 1


def replace_blank_lines(data: bytes, replacement: int) -> bytes:
    """Return `data` with the byte `replacement` for each two line feeds that have only spaces and tabs between them."""
    result = np.empty(len(data), np.uint8)
    return result[: _replace_blank_lines(np.frombuffer(data, np.uint8), replacement, result)].tobytes()
