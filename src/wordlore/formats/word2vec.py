"""word2vec binary: a `count dim` line, then each word, a space and its float32 values, with an optional line feed."""

import logging
import re
from pathlib import Path

import numpy as np

from wordlore._io.files import open_atomic_writer
from wordlore.errors import WordloreError, format_word_list
from wordlore.formats import lines
from wordlore.formats.export import Export
from wordlore.formats.rows import MAX_WORD_BYTES, LoadOptions, RowCollector, build_long_word_error, validate_word_count
from wordlore.formats.source import VectorFile
from wordlore.naming import Param
from wordlore.vectors import Vectors

_log = logging.getLogger(__name__)

CHUNK_BYTES = 1 << 22


def read_word2vec_binary(source: VectorFile, options: LoadOptions) -> Vectors:
    header = lines.parse_header(source.head)
    if header is None:
        raise WordloreError(f"{source.name} is not word2vec binary, whose first line has the word count and dimension.")
    row_bytes = 4 * header.dim
    rows = RowCollector(
        source.name, options, header.dim, header.word_count, source.size and source.size // row_bytes + 1
    )
    # The first branch captures a word and skips its vector. The second consumes an incomplete last row.
    row_pattern = re.compile(rb"([^ ]*+ ).{%d}|.+" % row_bytes, re.DOTALL)
    source.stream.read(header.end)
    rest, row_count, last_word = b"", 0, ""
    escaped_words: list[str] = []
    while not rows.is_complete and (next_bytes := source.stream.read(CHUNK_BYTES + row_bytes)):
        chunk = rest + next_bytes
        location, consumed_bytes = f"{source.name}, after word {row_count:,}", 0
        if word_bytes := b"".join(row_pattern.findall(chunk)):
            ends = np.flatnonzero(np.frombuffer(word_bytes, np.uint8) == ord(" ")) + 1
            if np.diff(ends, prepend=0).max() > MAX_WORD_BYTES + 2:
                raise build_long_word_error(location)
            starts = ends + row_bytes * np.arange(len(ends))
            words = _decode_words(word_bytes, options.encoding, escaped_words, location)
            sliding_rows = np.ndarray((len(chunk) - row_bytes + 1, header.dim), "<f4", chunk, strides=(1, 4))
            rows.add_rows(words, sliding_rows[starts])
            row_count, last_word, consumed_bytes = row_count + len(words), words[-1], int(starts[-1]) + row_bytes
        rest = chunk[consumed_bytes:]
        if len(rest) > MAX_WORD_BYTES + row_bytes + 2:
            raise build_long_word_error(location)
    if not rows.is_complete:
        validate_word_count(source.name, header.word_count, row_count, last_word, f"word {row_count + 1:,}")
        if rest.strip():
            raise WordloreError(f"{source.name} has stray bytes after its last word. It is corrupt: copy it again.")
    if escaped_words:
        _log.warning(
            "%s has words that are not %s (%s). Invalid bytes are escaped. If there are many, specify %s.",
            *(source.name, options.encoding, format_word_list(escaped_words), Param("encoding")),
        )
    return rows.build_vectors()


def _decode_words(word_bytes: bytes, encoding: str, escaped_words: list[str], location: str) -> list[str]:
    """Decode space-terminated words, which may start with a line feed. Append the invalid ones to `escaped_words`."""
    word_bytes = word_bytes.removeprefix(b"\n").replace(b" \n", b" ")[:-1]
    if b"\n" in word_bytes or b"\0" in word_bytes:
        raise WordloreError(
            f"{location}: expected a word, got binary data. The file is corrupt, or its header has the wrong dimension."
        )
    try:
        return word_bytes.decode(encoding).split(" ")
    except UnicodeDecodeError:
        raw_words = word_bytes.split(b" ")
    words = [word.decode(encoding, "backslashreplace") for word in raw_words]
    escaped_words += [
        word for word, raw_word in zip(words, raw_words, strict=True) if word != raw_word.decode(encoding, "ignore")
    ]
    return words


def write_word2vec_binary(export: Export, path: Path) -> None:
    export.validate_words("word2vec binary", " \n\0")
    with open_atomic_writer(path) as stream:
        stream.write(b"%d %d\n" % (len(export.words), export.dim))
        for words, values in export.iter_blocks():
            rows = values.view(f"V{4 * export.dim}")[:, 0].tolist()
            stream.write(b"".join([b"%b %b\n" % (word.encode(), row) for word, row in zip(words, rows, strict=True)]))
