"""Parsing of one line of a text vector file: a word, which may contain spaces, followed by its numbers."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from wordlore.formats.source import HEAD_BYTES

BOM = b"\xef\xbb\xbf"
NUMBER = re.compile(rb"[-+]?(?:(?:\d++(?:\.\d*+|,\d++)?|\.\d++)(?:e[-+]?\d++)?|nan|inf|infinity)", re.IGNORECASE)
SAMPLE_LINES = 50
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(\d{1,18})[ \t]+(\d{1,18})[ \t]*(?:\r?\n|\r|\Z)")


class Header(NamedTuple):
    """The first line of a word2vec file. `end` is the byte offset of the next line."""

    word_count: int
    dim: int
    end: int


def parse_header(head: bytes) -> Header | None:
    match = _HEADER.match(head)
    return Header(int(match[1]), int(match[2]), match.end()) if match else None


def get_bom_prefix(first_word: str) -> bytes:
    """Return a byte order mark if a file that starts with `first_word` would seem to have one, or to be an archive."""
    return BOM * first_word.startswith(("\ufeff", "BZh", "PK\x03\x04", "PK\x05\x06"))


def normalize_separators(text: bytes) -> bytes:
    """Convert all line endings to line feeds, and tabs to spaces."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.replace(b"\t", b" ") if b"\t" in text else text


def split_fields(line: bytes) -> list[bytes]:
    # Without an argument, split() would also split at form feeds and vertical tabs.
    return list(filter(None, line.split(b" ")))


def sample_fields(head: bytes) -> list[list[bytes]]:
    """Return the fields of the first nonempty lines. The last line of a long `head` may be partial, and is skipped."""
    lines = normalize_separators(head).split(b"\n")
    complete_lines = lines[:-1] if len(head) >= HEAD_BYTES // 2 and len(lines) > 1 else lines
    return [split_fields(line) for line in [line for line in complete_lines if line.strip(b" ")][:SAMPLE_LINES]]


def count_trailing_numbers(fields: list[bytes]) -> int:
    """Return the count of numbers at the end of `fields`. The first field is always a word."""
    return sum(1 for _ in takewhile(NUMBER.fullmatch, fields[:0:-1]))


def infer_dim(counts: Iterable[int]) -> int:
    """Return the most frequent nonzero value of `counts`. Ties go to the earliest."""
    return max((frequencies := Counter(filter(None, counts))), key=frequencies.__getitem__, default=0)
