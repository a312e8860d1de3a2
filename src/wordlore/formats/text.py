"""Reading of GloVe text, and of word2vec and fastText text, which have the same rows after a header.

Polars parses the regular chunks of a large file. Small files and irregular chunks are parsed line by line, which also
produces the specific error messages.
"""

import logging
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wordlore._runtime.parallel import open_thread_pool
from wordlore.errors import WordloreError, format_word_list
from wordlore.formats import lines
from wordlore.formats.lines import BOM, NUMBER, split_fields
from wordlore.formats.rows import (
    MAX_WORD_BYTES,
    LoadOptions,
    RowCollector,
    build_long_word_error,
    validate_dim,
    validate_word_count,
)
from wordlore.formats.source import HEAD_BYTES, VectorFile
from wordlore.naming import Param
from wordlore.vectors import Array, Vectors

_log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 22
_MAX_NUMBER_BYTES = 64
_THREAD_COUNT = 2
# For smaller files, importing Polars takes longer than it saves.
_MIN_POLARS_BYTES = 1 << 22
MAX_POLARS_COLUMNS = 5000


class Block(NamedTuple):
    words: list[str]
    values: Array
    skipped: int = 0


def read_text(source: VectorFile, options: LoadOptions) -> Vectors:
    header = lines.parse_header(source.head)
    start = header.end if header else len(BOM) * source.head.startswith(BOM)
    sample = lines.sample_fields(source.head[start:])
    counts = list(map(lines.count_trailing_numbers, sample))
    dim = header.dim if header else lines.infer_dim(counts)
    if not header and not dim:
        raise WordloreError(f"{source.name} has no line with a word and then numbers. It is not a vector file.")
    validate_dim(source.name, dim)
    if header and len(counts) > 1 and min(counts) > dim:
        raise WordloreError(
            f"{source.name}: the header declares a dimension of {dim}, but the rows have {min(counts)} numbers. "
            "Correct the header."
        )
    expected_rows = header.word_count if header else None
    if source.size and not header:
        expected_rows = int(1.05 * source.size * max(source.head.count(b"\n"), 1) / len(source.head))
    rows = RowCollector(source.name, options, dim, expected_rows, source.size and source.size // (2 * dim) + 1)
    parser = _LineParser(source.name, dim, header is not None, options.words)
    parser.line_number = lines.normalize_separators(source.stream.read(start)).count(b"\n")
    row_count, last_word = 0, ""
    for block in _iter_blocks(source, parser, options):
        rows.add_rows(*block)
        row_count = row_count + len(block.words) + block.skipped
        last_word = block.words[-1] if block.words else last_word
        if rows.is_complete:
            break
    else:
        if header:
            validate_word_count(source.name, header.word_count, row_count, last_word, f"line {parser.line_number}")
    if parser.escaped_words:
        _log.warning(
            "%s has words that end inside a UTF-8 character: %s", source.name, format_word_list(parser.escaped_words)
        )
    return rows.build_vectors()


def _iter_chunks(source: VectorFile, dim: int, size: int) -> Iterator[bytes]:
    """Yield chunks of about `size` bytes that consist of complete lines."""
    max_line_bytes, rest = MAX_WORD_BYTES + _MAX_NUMBER_BYTES * dim, b""
    while chunk := source.stream.read(size):
        # A trailing carriage return is deferred, because a line feed may follow it.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            yield b"".join([rest, memoryview(chunk)[:end]])
        rest = chunk[end:] if end else rest + chunk
        if len(rest) > max_line_bytes:
            raise build_long_word_error(source.name)
    if rest:
        yield rest + b"\n"


def should_use_polars(source: VectorFile, options: LoadOptions, dim: int) -> bool:
    """Return whether the file is large and narrow enough to offset the import and per-column costs of Polars."""
    size = min(source.size or sys.maxsize, 10 * dim * (options.limit or sys.maxsize))
    is_large = len(source.head) >= HEAD_BYTES and (size >= _MIN_POLARS_BYTES or "polars" in sys.modules)
    return is_large and dim <= MAX_POLARS_COLUMNS


def _iter_blocks(source: VectorFile, parser: "_LineParser", options: LoadOptions) -> Iterator[Block]:
    dim = parser.dim
    if options.words is not None or not should_use_polars(source, options, dim):
        yield from (
            parser.parse_chunk(lines.normalize_separators(chunk))
            for chunk in _iter_chunks(source, dim, CHUNK_BYTES // 8)
        )
        return
    with open_thread_pool(_THREAD_COUNT) as pool:
        chunks = map(
            lines.normalize_separators, _iter_chunks(source, dim, CHUNK_BYTES // 4 if options.limit else CHUNK_BYTES)
        )
        parse = partial(parse_regular_chunk, dim=dim, separator=" ", quote_char=None)
        for parsed in pool.map(parse, chunks, max_concurrency=_THREAD_COUNT + 1):
            parser.line_number += 0 if isinstance(parsed, bytes) else len(parsed.words)
            yield parser.parse_chunk(parsed) if isinstance(parsed, bytes) else parsed


def parse_regular_chunk(chunk: bytes, dim: int, **dialect: Any) -> Block | bytes:
    """Return the rows of `chunk` if each line is one word and `dim` numbers, and otherwise `chunk` itself.

    `dialect` has keyword arguments for `polars.read_csv`.
    """
    import polars as pl

    # word2vec and fastText end each line with a space.
    trailing_column = dict.fromkeys(["end"] * chunk.endswith(b" \n"), pl.String)
    schema = {"word": pl.String, **dict.fromkeys(map(str, range(dim)), pl.Float32), **trailing_column}
    try:
        frame = pl.read_csv(chunk, has_header=False, schema=schema, **dialect)
    except (pl.exceptions.PolarsError, OSError):
        return chunk
    words = frame.drop_in_place("word")
    is_regular = (
        # Polars would drop a leading U+FEFF as a byte order mark, and may skip empty lines.
        not chunk.startswith(BOM)
        and len(words) == np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))
        and not words.has_nulls()
        and words.str.len_bytes().to_numpy().max() <= MAX_WORD_BYTES
        and not (trailing_column and frame.drop_in_place("end").count())
    )
    return (
        Block(words.to_list(), values)
        if is_regular and np.isfinite(values := frame.to_numpy(order="c")).all()
        else chunk
    )


class _LineParser:
    def __init__(self, name: str, dim: int, has_header: bool, requested_words: frozenset[str] | None) -> None:
        self.name, self.dim, self.line_number = name, dim, 0
        self.escaped_words: list[str] = []
        self._has_header, self._has_phrases = has_header, False
        self._first_fields = None
        if requested_words is not None:
            # `<unk>` is parsed too, since the count of rows depends on it.
            self._first_fields = {word.encode(errors="replace").split(b" ")[0] for word in requested_words} | {b"<unk>"}

    def parse_chunk(self, chunk: bytes) -> Block:
        words, numbers, line_numbers, skipped = [], [], [], 0
        for line in chunk.split(b"\n")[:-1]:
            self.line_number += 1
            if not (stripped := line.strip(b" ")):
                continue
            word, _, rest = stripped.partition(b" ")
            if self._first_fields is not None and word not in self._first_fields and not line.startswith(b" "):
                skipped += 1
                continue
            if rest.count(b" ") != self.dim - 1 or b"  " in stripped:
                word, rest = self._split_line(line)
            words.append(self._decode_word(word))
            numbers.append(rest.replace(b",", b".").decode("latin-1"))
            line_numbers.append(self.line_number)
        try:
            return Block(words, self._parse_values(numbers), skipped)
        except ValueError as error:
            for row_word, row, line_number in zip(words, numbers, line_numbers, strict=True):
                for field in split_fields(row.encode("latin-1")):
                    if not NUMBER.fullmatch(field):
                        raise WordloreError(
                            f"{self.name}, line {line_number}: the vector of {row_word!r} contains "
                            f"{field[:40].decode(errors='replace')!r}, which is not a number. "
                            "Correct or remove the line."
                        ) from None
            raise WordloreError(f"{self.name}, before line {self.line_number}: {error}") from error

    def _parse_values(self, numbers: list[str]) -> Array:
        if not numbers:
            return np.empty((0, self.dim), np.float32)
        return np.loadtxt(numbers, np.float32, comments=None, delimiter=" ", ndmin=2)

    def _split_line(self, line: bytes) -> tuple[bytes, bytes]:
        fields = split_fields(line)
        word_fields, numbers = fields[: -self.dim], fields[-self.dim :]
        location, first_field = f"{self.name}, line {self.line_number}", fields[0][:60].decode(errors="replace")
        if len(fields) < self.dim + (not line.startswith(b" ")):
            raise WordloreError(
                f"{location} is truncated: {first_field!r} has {len(fields) - 1} of {self.dim} numbers. "
                "Copy the file again, or remove the line."
            )
        # `route 66` is a word, but an extra field that is formatted like the values is an error.
        extra_numbers = [field for field in word_fields[1:] if NUMBER.fullmatch(field)]
        may_be_phrase = self._has_header or self._has_phrases or not numbers[-1].lstrip(b"-").isdigit()
        if extra_numbers and not (may_be_phrase and all(map(self._is_part_of_word, extra_numbers))):
            raise WordloreError(
                f"{location}: {first_field!r} has {len(fields) - 1} numbers, where {self.dim} are expected. "
                "Correct the line or, if the word contains a number, join its parts with _."
            )
        self._has_phrases |= len(word_fields) > 1
        return b" ".join(word_fields), b" ".join(numbers)

    def _is_part_of_word(self, number: bytes) -> bool:
        return number.isdigit() or number.isalpha() or (self._has_phrases and len(number) <= len("10.0"))

    def _decode_word(self, word: bytes) -> str:
        if len(word) > MAX_WORD_BYTES:
            raise build_long_word_error(f"{self.name}, line {self.line_number}")
        try:
            return word.decode()
        except UnicodeDecodeError as error:
            # word2vec truncates long words at a fixed byte count. Any other failure indicates another encoding.
            if error.reason != "unexpected end of data" or (word[: error.start].isascii() and len(word) < 48):
                raise WordloreError(
                    f"{self.name}, line {self.line_number}: this is not UTF-8 text. "
                    f"Save it as UTF-8, or specify {Param('encoding')} (cp1252 is common on Windows).",
                    parameter="encoding",
                ) from error
        self.escaped_words.append(word.decode(errors="backslashreplace"))
        return self.escaped_words[-1]
