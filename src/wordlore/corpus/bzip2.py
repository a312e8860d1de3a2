"""Decompression of one bzip2 file by several threads.

Its blocks are independent, and each starts with a 48-bit marker at any bit offset. A block is copied into a separate
stream for the `bz2` module, which checks its CRC.
"""

import bz2
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from wordlore._io.files import decompress_stream
from wordlore._runtime.jit import U8, I64Out, kernel, u64

MAGIC = b"BZh"
READ_BYTES = 1 << 18
_BLOCK_MARKER, _END_MARKER = 0x314159265359, 0x177245385090
_MARKER_BITS, _CRC_BITS, _HEADER_BYTES = 48, 32, 4
_MAX_BLOCK_BYTES = 4 << 20


class _SplitError(Exception):
    """The file is corrupt or truncated, or has a spurious marker. Only sequential decompression can tell which."""


@kernel
def _find_markers(data: U8, start: int, markers: I64Out) -> int:
    """List each marker that ends in `data[start:]` as twice its bit offset, plus 1 if it ends a stream. Count them."""
    count = window = 0
    for offset in range(max(start - 7, 0), len(data)):
        window = window << 8 | int(data[u64(offset)])
        for shift in range(8):
            bits = window >> shift & (1 << _MARKER_BITS) - 1
            bit_offset = 8 * (offset + 1) - shift - _MARKER_BITS
            if (bits == _BLOCK_MARKER) | (bits == _END_MARKER) and offset >= start and bit_offset >= 0:
                markers[count] = 2 * bit_offset + (bits == _END_MARKER)
                count += 1
    return count


def _extract_bits(data: bytes, start: int, stop: int) -> int:
    return int.from_bytes(data[start // 8 : (stop + 7) // 8]) >> -stop % 8 & (1 << stop - start) - 1


def _decompress_block(data: bytes, start: int, stop: int, crc: int) -> bytes:
    """Decompress the block between the bit offsets `start` and `stop` of `data`."""
    bits = (_extract_bits(data, start, stop) << _MARKER_BITS | _END_MARKER) << _CRC_BITS | crc
    bit_count = stop - start + _MARKER_BITS + _CRC_BITS
    try:
        return bz2.decompress(MAGIC + b"9" + (bits << -bit_count % 8).to_bytes((bit_count + 7) // 8))
    except (OSError, ValueError) as error:
        raise _SplitError from error


def _split_blocks(stream: BinaryIO) -> Iterator[tuple[bytes, int, int, int]]:
    """Yield the arguments of `_decompress_block` for each block, and check each stream's combined CRC."""
    data, combined_crc, is_first = b"", 0, True
    markers: list[int] = []
    while new_data := stream.read(READ_BYTES):
        data += new_data
        new_markers = np.empty(len(new_data), np.int64)
        markers += new_markers[
            : _find_markers(np.frombuffer(data, np.uint8), len(data) - len(new_data), new_markers)
        ].tolist()
        if not markers or len(data) > _MAX_BLOCK_BYTES or (is_first and markers[0] >> 1 != 8 * _HEADER_BYTES):
            raise _SplitError
        for marker, next_marker in pairwise(markers):
            start, stop = marker >> 1, next_marker >> 1
            crc_stop = start + _MARKER_BITS + _CRC_BITS
            crc = _extract_bits(data, start + _MARKER_BITS, crc_stop)
            if not marker & 1:
                combined_crc = (combined_crc << 1 | combined_crc >> 31) & 0xFFFFFFFF ^ crc
                yield data, start, stop, crc
            elif crc == combined_crc and stop == 8 * ((crc_stop + 7) // 8 + _HEADER_BYTES):
                combined_crc = 0
            else:
                raise _SplitError
        consumed_bytes = markers[-1] // 16
        data, markers, is_first = data[consumed_bytes:], [markers[-1] - 16 * consumed_bytes], False
    crc_start = (markers[0] >> 1) + _MARKER_BITS
    if not markers[0] & 1 or len(data) != (crc_start + _CRC_BITS + 7) // 8:
        raise _SplitError
    if _extract_bits(data, crc_start, crc_start + _CRC_BITS) != combined_crc:
        raise _SplitError


def _decompress_blocks(stream: BinaryIO, executor: Executor, max_pending: int) -> Iterator[bytes]:
    """Yield the blocks of the bzip2 file `stream`, of which `executor` decompresses up to `max_pending` in advance."""
    pending: deque[Future[bytes]] = deque()
    for arguments in _split_blocks(stream):
        pending.append(executor.submit(_decompress_block, *arguments))
        if len(pending) >= max_pending:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def decompress_file(
    stream: BinaryIO,
    reopen: Callable[[], AbstractContextManager[BinaryIO]],
    label: str,
    executor: Executor,
    max_pending: int,
) -> Generator[bytes]:
    """Yield the content of the bzip2 file `stream`. If it can't be split, `reopen` it and continue sequentially."""
    offset = 0
    try:
        for block in _decompress_blocks(stream, executor, max_pending):
            offset += len(block)
            yield block
    except _SplitError:
        with reopen() as compressed, decompress_stream(compressed, label) as content:
            while block := content.read(READ_BYTES):
                yield block[offset:]
                offset = max(offset - len(block), 0)
