"""What all readers share: word selection, deduplication and validation of rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np

from wordlore._runtime.progress import Progress, ProgressCallback, ignore_progress
from wordlore.errors import WordloreError, format_word_list
from wordlore.formats.matrix_builder import MatrixBuilder
from wordlore.vectors import Array, Matrix, Vectors

_log = logging.getLogger(__name__)

MAX_WORD_BYTES = 10_000
MAX_DIM = 1_000_000
_MAX_PREALLOCATED_BYTES = 1 << 28
# Smaller files are processed too quickly for a progress bar to be useful.
MIN_VALUES_FOR_PROGRESS = 1 << 24


@dataclass(frozen=True)
class LoadOptions:
    """The arguments of `load` that readers need."""

    limit: int | None = None
    words: frozenset[str] | None = None
    encoding: str = "utf-8"
    progress: ProgressCallback = ignore_progress
    header: bool | None = None
    # Reading stops once all of these words have been read. `words` also contains their variants.
    stop_after: frozenset[str] | None = None


def validate_dim(name: str, dim: int) -> None:
    if not 0 < dim <= MAX_DIM:
        raise WordloreError(f"{name} has vectors of {dim:,} numbers. wordlore reads dimensions from 1 to {MAX_DIM:,}.")


def build_long_word_error(location: str) -> WordloreError:
    return WordloreError(
        f"{location}: a word is longer than the limit of {MAX_WORD_BYTES:,} bytes. "
        "The file is corrupt, or is not a vector file."
    )


def validate_word_count(name: str, declared_count: int, actual_count: int, last_word: str, location: str) -> None:
    """Compare the row count of a file with its header. Stanford's header doesn't count the final `<unk>` row."""
    if actual_count < declared_count:
        raise WordloreError(
            f"{name} is truncated at {location}: its header declares {declared_count:,} words, "
            f"and it has {actual_count:,}. "
            "Copy it again or, if rows were removed on purpose, correct the header."
        )
    if actual_count > declared_count + (last_word == "<unk>"):
        raise WordloreError(
            f"{name} has {actual_count:,} words, but its header declares {declared_count:,}. Correct the header."
        )


def find_nonfinite_word(words: Sequence[str], values: Array) -> str | None:
    finite = np.isfinite(values)
    return None if finite.all() else words[int(finite.all(axis=1).argmin())]


class RowCollector:
    """Collects blocks of rows into `Vectors`. Of a duplicate word, the first row is kept.

    `expected_rows` is an estimate of the file's row count, and `max_rows` is the upper bound that its size implies.
    """

    def __init__(
        self, name: str, options: LoadOptions, dim: int, expected_rows: int | None, max_rows: int | None
    ) -> None:
        validate_dim(name, dim)
        self._name, self._options, self._dim = name, options, dim
        self._words: list[str] = []
        self._selected_words: set[str] = set()
        self._duplicates: list[str] = []
        self._expected_rows, self._rows_read = expected_rows, 0
        bounds = [options.limit, None if options.words is None else len(options.words)]
        self._max_words = min((bound for bound in bounds if bound is not None), default=None)
        # Unwritten rows use no memory, but a corrupt header must not cause a huge allocation.
        sizes = [self._max_words, expected_rows and expected_rows + 1, max_rows or _MAX_PREALLOCATED_BYTES // (4 * dim)]
        self._builder = MatrixBuilder(dim, min(size for size in sizes if size is not None))

    @property
    def is_complete(self) -> bool:
        """Whether all requested rows have been read, so that the rest of the file can be skipped."""
        stop_after = self._options.stop_after
        return len(self._words) == self._max_words or (stop_after is not None and stop_after <= self._selected_words)

    def add_rows(self, words: list[str], values: Array, skipped: int = 0) -> None:
        """Add the next rows of the file. `skipped` is the count of unrequested rows that the reader omitted."""
        self._rows_read += len(words) + skipped
        if self._max_words is not None:
            indices = self._select_rows(words)
            words, values = [words[index] for index in indices], values[indices]
        if (word := find_nonfinite_word(words, values)) is not None:
            raise WordloreError(
                f"{self._name}: the vector of {word!r} contains a NaN or an infinity. "
                "Remove that row, or create the vectors again."
            )
        if words:
            self._words += words
            self._builder.append_block(values)
        self._report_progress(self._expected_rows and max(self._expected_rows, self._rows_read + 1))

    def build_vectors(self) -> Vectors:
        key_to_index, matrix = self.build_matrix()
        return Vectors(key_to_index, matrix, key_to_index=key_to_index)

    def build_matrix(self) -> tuple[dict[str, int], Matrix]:
        """Return the row index of each word, in order, and the matrix."""
        words, key_to_index, row_indices = self._words, dict(zip(self._words, count())), None
        if len(key_to_index) < len(words):
            first_rows: dict[str, int] = {}
            self._duplicates += [word for row, word in enumerate(words) if first_rows.setdefault(word, row) != row]
            key_to_index, row_indices = dict(zip(first_rows, count())), np.array(list(first_rows.values()))
        if self._duplicates:
            _log.warning(
                "%s repeats words in %d of its rows (%s). The first row of each is kept.",
                self._name,
                len(self._duplicates),
                format_word_list(self._duplicates),
            )
        self._report_progress(self._rows_read)
        return key_to_index, self._builder.build_matrix(row_indices)

    def _report_progress(self, total: int | None) -> None:
        if self._rows_read * self._dim > MIN_VALUES_FOR_PROGRESS:
            self._options.progress(Progress(f"Reading {self._name}", self._rows_read, total))

    def _select_rows(self, words: list[str]) -> list[int]:
        requested_words, indices, selected = self._options.words, range(len(words)), []
        for index in (
            indices if requested_words is None else compress(indices, map(requested_words.__contains__, words))
        ):
            if len(self._selected_words) == self._max_words:
                break
            if words[index] in self._selected_words:
                self._duplicates.append(words[index])
            else:
                self._selected_words.add(words[index])
                selected.append(index)
        return selected
