"""Stanford's vocab.txt, and vectors.bin: float64 word rows, then context rows, each ending in its bias."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from wordlore._io.files import StrPath, open_atomic_writer
from wordlore.errors import WordloreError, format_word_list
from wordlore.formats.export import SURROGATES, Export
from wordlore.formats.features import read_entries
from wordlore.formats.lines import get_bom_prefix
from wordlore.formats.rows import LoadOptions, RowCollector
from wordlore.formats.source import VectorFile
from wordlore.naming import Call
from wordlore.vectors import Array, Vectors

_BYTES_PER_BLOCK = 1 << 21
# Trained parameters are within these magnitudes or zero, and almost any other data read as float64 is not.
_MIN_MAGNITUDE, _MAX_MAGNITUDE = 1e-300, 1e39


def read_vocabulary(path: StrPath, encoding: str = "utf-8") -> tuple[list[str], Array]:
    """Return the words and counts of `word count` lines. Stanford's other files use 1-based indices into them."""
    counts: dict[str, int] = {}
    for line, word, rest in read_entries(path, encoding):
        if len(rest) != 1 or not (rest[0].isascii() and rest[0].isdigit() and len(rest[0]) < 19):
            raise WordloreError(f"{path}, line {line}: expected a word and its count, as vocab_count writes them.")
        if word in counts:
            raise WordloreError(f"{path}, line {line}: {word!r} is listed twice. Create the vocabulary again.")
        counts[word] = int(rest[0])
    if not counts:
        raise WordloreError(f"{path} has no words. Create the vocabulary again.")
    return list(counts), np.fromiter(counts.values(), np.int64)


def write_vocabulary(path: StrPath, words: Sequence[str], counts: Array | Sequence[int]) -> None:
    """Write a `word count` line for each of `words`, in order."""
    valid_word = re.compile(f"[^ \t\n\r{SURROGATES}]+")
    if invalid_words := [word for word in words if not valid_word.fullmatch(word)]:
        raise WordloreError(
            f"Stanford's vocab.txt can't store {format_word_list(invalid_words)}: "
            "spaces and line breaks separate its words."
        )
    text = "".join(f"{word} {count}\n" for word, count in zip(words, np.asarray(counts).tolist(), strict=True))
    with open_atomic_writer(path) as stream:
        stream.write(get_bom_prefix(text) + text.encode())


def _get_vocabulary_paths(path: Path) -> tuple[Path, Path]:
    return path.with_name(f"{path.name}.vocab.txt"), path.with_name("vocab.txt")


def find_vocabulary(path: Path) -> Path | None:
    return next((candidate for candidate in _get_vocabulary_paths(path) if candidate.is_file()), None)


def read_stanford(source: VectorFile, options: LoadOptions, vocabulary: StrPath) -> Vectors:
    """Return the sum of the word and context rows, which is what Stanford's text output contains."""
    words, counts = read_vocabulary(vocabulary, options.encoding)
    if source.size is None:
        raise WordloreError(
            f"{source.name} may be Stanford's vectors.bin, whose dimension is inferred from its size. Decompress it."
        )
    column_count, remainder = divmod(source.size, 16 * len(words))
    mismatch_error = WordloreError(
        f"{source.name} doesn't match the {len(words):,} words of {vocabulary}. It is truncated, is not Stanford's "
        f"vectors.bin, or has another vocabulary, which you can pass with: {Call('load', vocab='FILE')}",
        parameter="vocab",
    )
    if remainder or column_count < 2:
        raise mismatch_error

    def iter_blocks() -> Iterator[tuple[list[str], Array]]:
        """Yield the next row for each word, without its bias."""
        block_size = max(_BYTES_PER_BLOCK // (8 * column_count), 1)
        for start in range(0, len(words), block_size):
            block = words[start : start + block_size]
            raw = source.stream.read(8 * column_count * len(block))
            values = np.frombuffer(raw, "<f8").reshape(-1, column_count)[:, :-1]
            # Read as float64, the ids in a co-occurrence file are smaller than `_MIN_MAGNITUDE`.
            if (np.abs(values) > _MAX_MAGNITUDE).any() or ((values != 0) & (np.abs(values) < _MIN_MAGNITUDE)).any():
                raise mismatch_error
            yield block, values

    rows = RowCollector(source.name, options, column_count - 1, len(words), len(words))
    for block, word_rows in iter_blocks():
        rows.add_rows(block, word_rows)
    key_to_index, matrix = rows.build_matrix()
    for block, context_rows in iter_blocks():
        if selected := [index for index, word in enumerate(block) if word in key_to_index]:
            start = key_to_index[block[selected[0]]]
            matrix[start : start + len(selected)] += context_rows[selected]
            if not np.isfinite(matrix[start : start + len(selected)]).all():
                raise mismatch_error
    counts = counts[[word in key_to_index for word in words]]
    return Vectors(key_to_index, matrix, counts=counts, key_to_index=key_to_index)


def write_stanford(export: Export, path: Path) -> None:
    """Write the vectors as word rows. Context rows and biases are zero, so that their sum restores the vectors."""
    export.validate_words("Stanford's vocab.txt", " \t\n\r")
    counts = np.ones(len(export.words), np.int64) if export.counts is None else export.counts
    sidecar_path, default_path = _get_vocabulary_paths(path)
    with open_atomic_writer(path) as stream:
        for weight in (1, 0):
            for _, values in export.iter_blocks():
                stream.write(np.pad(values.astype("<f8") * weight, ((0, 0), (0, 1))).tobytes())
        # An existing vocab.txt is never replaced, because other files of a pipeline depend on it.
        if sidecar_path.exists() or (default_path.exists() and not _has_same_words(default_path, export.words)):
            write_vocabulary(sidecar_path, export.words, counts)
        elif not default_path.exists():
            write_vocabulary(default_path, export.words, counts)


def _has_same_words(vocabulary: Path, words: list[str]) -> bool:
    try:
        return read_vocabulary(vocabulary)[0] == words
    except WordloreError:
        return False
