"""What the writers of dense formats share: a row for each word and alias, block iteration, and word validation."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.errors import WordloreError, format_word_list
from wordlore.formats.detection import detect_format
from wordlore.formats.lines import SAMPLE_LINES
from wordlore.formats.rows import MAX_DIM, MAX_WORD_BYTES, MIN_VALUES_FOR_PROGRESS, find_nonfinite_word
from wordlore.formats.source import VectorFile
from wordlore.naming import Call
from wordlore.vectors import Array, Matrix, Vectors
from wordlore.vectors.algebra import stack_columns

_VALUES_PER_BLOCK = 1 << 20
SURROGATES = "\ud800-\udfff"


@dataclass(frozen=True)
class Export:
    """`words[i]` is written with the row `rows[i]` of `vectors`."""

    vectors: Vectors
    words: list[str]
    rows: Array
    progress: ProgressCallback = ignore_progress

    @classmethod
    def from_vectors(
        cls, vectors: Vectors, *, aliases: bool = True, progress: ProgressCallback = ignore_progress
    ) -> "Export":
        """Create an export. Other tools have no aliases, so with `aliases` each gets a row after those of the words."""
        alias_words = [alias for alias in vectors.aliases if aliases and alias not in vectors.key_to_index]
        rows = np.append(
            np.arange(len(vectors)), np.array([vectors.get_index(alias) for alias in alias_words], np.intp)
        )
        return cls(vectors, vectors.index_to_key + alias_words, rows, progress)

    @property
    def dim(self) -> int:
        return self.vectors.vector_size

    @property
    def counts(self) -> Array | None:
        if self.vectors.counts is None:
            return None
        return np.append(self.vectors.counts, np.zeros(len(self.words) - len(self.vectors), np.int64))

    def get_matrix(self, start: int = 0, end: int | None = None) -> Matrix:
        """Return the rows of `words[start:end]`: a view if possible, and sparse if any part is."""
        end = len(self.words) if end is None else min(end, len(self.words))
        rows = slice(start, end) if end <= len(self.vectors) else self.rows[start:end]
        return stack_columns([part.matrix[rows] for part in self.vectors.parts.values()])

    def iter_blocks(self) -> Iterator[tuple[list[str], Array]]:
        """Yield consecutive blocks of words with their dense rows. Raise `WordloreError` for a nonfinite value."""
        block_size, total = max(_VALUES_PER_BLOCK // max(self.dim, 1), 1), len(self.words)
        for start in range(0, total, block_size):
            words, values = self.words[start : start + block_size], self.get_matrix(start, start + block_size)
            values = np.ascontiguousarray(values.toarray() if self.vectors.is_sparse else values, "<f4")
            if (word := find_nonfinite_word(words, values)) is not None:
                raise build_nonfinite_error(word)
            yield words, values
            if total * self.dim > MIN_VALUES_FOR_PROGRESS:
                self.progress(Progress("Writing", start + len(words), total))

    def validate_words(self, format_label: str, separators: str = "") -> None:
        """Raise `WordloreError` for words that are empty, too long, or contain one of the format's `separators`."""
        if not self.words or not 0 < self.dim <= MAX_DIM:
            raise WordloreError(
                f"{format_label} needs at least one word and a dimension from 1 to {MAX_DIM:,}, and these vectors are "
                f"{len(self.words):,} by {self.dim:,}. Save them as .lore."
            )
        forbidden = re.compile(f"[{separators}{SURROGATES}]")
        if forbidden.search("".join(self.words)) or not all(self.words):
            self.reject_words(format_label, lambda word: not word or bool(forbidden.search(word)))
        if max(map(len, self.words)) > MAX_WORD_BYTES // 4:
            self.reject_words(format_label, lambda word: len(word.encode()) > MAX_WORD_BYTES)

    def validate_detection(self, format_label: str, lines: Iterable[bytes]) -> None:
        """Raise `WordloreError` if separators in the words would make a file of these `lines` load as a table."""
        separator = re.compile("[,;|]")
        if not any(map(separator.search, self.words[:SAMPLE_LINES])):
            return
        head = b"".join(islice(lines, SAMPLE_LINES))
        try:
            is_table = detect_format(VectorFile("", io.BytesIO(head), head, len(head))) == "csv"
        except WordloreError:
            return
        if is_table:
            self.reject_words(format_label, lambda word: bool(separator.search(word)))

    def reject_words(self, format_label: str, is_invalid: Callable[[str], bool]) -> None:
        if invalid_words := list(filter(is_invalid, self.words)):
            has_phrases = any(len(word.split()) != 1 for word in invalid_words if word)
            phrase_hint = f" To replace spaces, use: {Call('Vectors.save', underscores=True)}" if has_phrases else ""
            raise WordloreError(
                f"{format_label} can't store {len(invalid_words):,} of these words: {format_word_list(invalid_words)}. "
                f"Remove them, or save as .lore, which stores any word.{phrase_hint}"
            )


def build_nonfinite_error(word: str) -> WordloreError:
    return WordloreError(f"The vector of {word!r} contains a NaN or an infinity, so nothing was written.")


def get_column_names(vectors: Vectors) -> list[str]:
    """Return each column's feature name, or its part and index. If names collide, all get their part as a prefix."""
    part_columns = [(name, part.features or range(part.dim), part) for name, part in vectors.parts.items()]
    short_names = [
        str(column) if part.features else f"{name}_{column}"
        for name, columns, part in part_columns
        for column in columns
    ]
    if len(set(short_names)) == len(short_names):
        return short_names
    return [f"{name}_{column}" for name, columns, _ in part_columns for column in columns]
