"""Transcodes bytes in any encoding to blocks of valid UTF-8. Errors report the line of the first invalid byte."""

import codecs
from collections.abc import Iterable, Iterator

from wordlore.corpus.readers.base import OpenFile, UndecodableError
from wordlore.corpus.readers.utf8 import count_characters, inspect_bytes, translate_newlines
from wordlore.errors import UnreadableError

BLOCK_SIZE = 1 << 20
MAX_RUN_LENGTH = 16 << 20
REPLACEMENT_CHARACTER = "\ufffd".encode()


def read_utf8_blocks(source: OpenFile, declared_encoding: str | None = None) -> Iterator[bytes]:
    """Yield the text of `source` as UTF-8 with line feeds for line ends, in blocks that end before whitespace."""
    encoding = source.encoding or declared_encoding or source.options.default_encoding
    return split_at_whitespace(_transcode_blocks(source, encoding), source.label)


def read_text_blocks(source: OpenFile, declared_encoding: str | None = None) -> Iterator[str]:
    """Yield the blocks of `read_utf8_blocks` as strings. `declared_encoding` is the one that the file states."""
    return map(bytes.decode, read_utf8_blocks(source, declared_encoding))


def read_text_lines(source: OpenFile) -> Iterator[str]:
    """Yield the lines of `source`, with their line feeds."""
    remainder = ""
    for block in _transcode_blocks(source, source.encoding or source.options.default_encoding):
        *lines, last = block.decode().split("\n")
        for line in lines:
            yield f"{remainder}{line}\n"
            remainder = ""
        remainder += last
    if remainder:
        yield remainder


def _transcode_blocks(source: OpenFile, encoding: str) -> Iterator[bytes]:
    """Yield the UTF-8 of each BLOCK_SIZE bytes of `source`. Input that is valid UTF-8 is never decoded."""
    codec, errors = codecs.lookup(encoding), "replace" if source.options.replace_bad_bytes else "strict"
    decoder = None if codec.name == "utf-8" else codec.incrementaldecoder(errors)
    line_number, pending, is_at_start, is_final = 1, b"", decoder is None, False
    while not is_final:
        data = source.stream.read(BLOCK_SIZE)
        is_final = not data
        try:
            block, pending = pending + (data if decoder is None else decoder.decode(data, is_final).encode()), b""
            if block and not is_final and (length := _count_pending_bytes(block)):
                block, pending = block[:-length], block[-length:]
            is_valid, line_count, has_return_or_nul = inspect_bytes(block) if block else (True, 0, False)
            if not is_valid:
                block = block.decode("utf-8", errors).encode()
        except UnicodeError as error:
            line_number += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
            raise UndecodableError(f"{source.label}, line {line_number}: not {encoding}") from error
        if is_at_start and block:
            block, is_at_start = block.removeprefix(codecs.BOM_UTF8), False
        if has_return_or_nul:
            block = translate_newlines(block)
            line_count = inspect_bytes(block)[1]
            if 0 in block:
                # Many NULs indicate UTF-16. If they were replaced, each letter would become a word.
                if errors == "strict" or block.count(0) > 1 + count_characters(block) // 10:
                    line_number += block.count(b"\n", 0, block.index(0))
                    raise UndecodableError(f"{source.label}, line {line_number}: a NUL byte, so not {encoding}")
                block = block.replace(b"\0", REPLACEMENT_CHARACTER)
        line_number += line_count
        yield block


def _count_pending_bytes(block: bytes) -> int:
    """Return the length of the carriage return and incomplete character that end `block`, or 0."""
    if block[-1] < 0x80:
        return int(block[-1] == ord("\r"))
    # A character has at most 4 bytes, and the decoder resynchronizes at any lead byte.
    length = 3 - codecs.utf_8_decode(block[-3:].rjust(3), "replace", False)[1]
    return length + block.endswith(b"\r", 0, len(block) - length)


def split_at_whitespace(blocks: Iterable[bytes], label: str) -> Iterator[bytes]:
    """Yield the bytes of `blocks`, split before a line end if there is one, and otherwise before a space or tab.

    Splitting at line ends keeps markup and blank lines intact.
    """
    remainder = b""
    for data in blocks:
        # If `data` has a line end after some text, it is copied only once.
        if stop := _find_split_offset(data, b"\n"):
            block, remainder = b"".join([remainder, memoryview(data)[:stop]]), data[stop:]
        else:
            remainder += data
            stop = (
                _find_split_offset(remainder, b"\n")
                or _find_split_offset(remainder, b" ")
                or _find_split_offset(remainder, b"\t")
            )
            block, remainder = remainder[:stop], remainder[stop:]
        if len(remainder) > MAX_RUN_LENGTH and count_characters(remainder) > MAX_RUN_LENGTH:
            raise UnreadableError(f"{label} has over {MAX_RUN_LENGTH >> 20} MB without a space, or of only whitespace")
        if block:
            yield block
    yield remainder


def _find_split_offset(data: bytes, separator: bytes) -> int:
    """Return the offset of the run of whitespace that leads up to the last `separator` in `data`, or 0."""
    stop = max(data.rfind(separator), 0)
    while stop and data[stop - 1] in b"\n \t":
        start = max(stop - 1024, 0)
        stop = start + len(data[start:stop].rstrip(b"\n \t"))
    return stop
