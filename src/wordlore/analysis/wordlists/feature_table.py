"""`features`: a row for each word of a list, and a column for each feature."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables.writer import (
    MAX_SHEET_COLUMNS,
    MAX_SHEET_ROWS,
    TableWriter,
    format_sparse_row,
    open_table_writer,
)
from wordlore.analysis.wordlists.selection import UnknownPolicy, load_word_list, match_words, select_parts
from wordlore.formats import VectorsLike, as_vectors, license_notice
from wordlore.naming import Param
from wordlore.results import TabularResult
from wordlore.validation import NonNegativeInt, validate_parameters
from wordlore.vectors import Array, Match, Part, SourceLicense

if TYPE_CHECKING:
    import polars as pl

_log = logging.getLogger(__name__)

_WIDE_COLUMNS = ("word", "match", "matched_as", "not_in", "predicted")
_LONG_COLUMNS = ("word", "match", "matched_as", "part", "status", "feature", "value")


@dataclass(frozen=True, eq=False)
class FeatureTable(TabularResult):
    """The result of `features`.

    Attributes:
        matches: How each word matched the vocabulary.
        parts: The selected parts, with a row for each of `matches`.
        present: For each part, a mask of the words that it lists. The other rows are missing values, not zeros.
        long: Whether the table has a row for each word and feature, instead of a row for each word.
        sources: The licenses of the sources of the vectors.
    """

    matches: list[Match]
    parts: dict[str, Part]
    present: dict[str, Array]
    long: bool = False
    sources: Sequence[SourceLicense] = ()

    def __repr__(self) -> str:
        return f"<FeatureTable: {len(self.matches):,} words, {len(self.columns):,} features>"

    @cached_property
    def columns(self) -> list[str]:
        """The name of each feature, prefixed with its part's name if it would otherwise be ambiguous."""
        names = [(name, feature) for name, part in self.parts.items() for feature in part.features or ()]
        name_counts = Counter([*_WIDE_COLUMNS, *(feature for _, feature in names)])
        return [feature if name_counts[feature] == 1 else f"{name}:{feature}" for name, feature in names]

    def to_numpy(self) -> Array:
        """Convert the values to a dense matrix.

        Returns:
            A row for each word and a column for each of `columns`, with NaN where a part doesn't list the word.
        """
        return np.hstack(
            [
                np.where(self.present[name][:, None], part.matrix.toarray() if part.is_sparse else part.matrix, np.nan)
                for name, part in self.parts.items()
            ]
        )

    def to_polars(self) -> "pl.DataFrame":
        """Convert the result to a data frame.

        Returns:
            The table that `save` writes, with null for a missing value.
        """
        import polars as pl

        if self.long:
            return (
                pl.concat(map(self._build_long_frame, self.parts))
                .sort("row", maintain_order=True)
                .select(_LONG_COLUMNS)
            )
        labels = pl.DataFrame(list(self._iter_labels()), dict.fromkeys(_WIDE_COLUMNS, pl.String), orient="row")
        return labels.hstack(pl.from_numpy(self.to_numpy(), self.columns, orient="row").fill_nan(None))

    @validate_parameters
    def save(self, path: StrPath, *, decimal_comma: bool = False) -> None:
        """Write the table to a file, and the licenses of its sources to a notice file in the same directory.

        Args:
            path: The output file. The extensions `.parquet`, `.json` and `.tsv` select those formats. Any other gives
                CSV.
            decimal_comma: Whether text tables have decimal commas. CSV then has semicolons between fields.

        Raises:
            WordloreError: If `path` can't be written, or has the extension of a workbook.
        """
        super().save(path, decimal_comma=decimal_comma)
        license_notice.write_notice(Path(path), self.sources)

    def _write_csv(self, path: StrPath, *, decimal_comma: bool) -> None:
        header = _LONG_COLUMNS if self.long else [*_WIDE_COLUMNS, *self.columns]
        rows = self.to_polars() if self.long else self.matches
        with open_table_writer(path, header, decimal_comma=decimal_comma) as writer:
            if isinstance(rows, list):
                self._write_wide_rows(writer)
            else:
                writer.write_frame(rows)
        if len(rows) >= MAX_SHEET_ROWS or len(header) > MAX_SHEET_COLUMNS:
            _log.warning(
                f"{path} is too large for a spreadsheet. Reduce it with {Param('parts')} or {Param('min_words')}."
            )

    def _get_status(self, name: str, row: int) -> str:
        if not self.present[name][row]:
            return "absent"
        predicted = self.parts[name].predicted
        return "predicted" if predicted is not None and predicted[row] else "listed"

    def _iter_labels(self) -> Iterator[tuple[str | None, ...]]:
        for row, match in enumerate(self.matches):
            statuses = {name: self._get_status(name, row) for name in self.parts}
            absent, predicted = (
                " ".join(name for name in statuses if statuses[name] == status) or None
                for status in ("absent", "predicted")
            )
            yield *match, absent, predicted

    def _write_wide_rows(self, writer: TableWriter) -> None:
        blocks = [
            _iter_formatted_rows(writer, part, self.present[name]) for name, part in self.parts.items() if part.dim
        ]
        for labels, *pieces in zip(self._iter_labels(), *blocks, strict=True):
            writer.write_row(writer.format_cells(labels), *pieces)

    def _build_long_frame(self, name: str) -> "pl.DataFrame":
        """Return the long table of the part `name`. A word without features has one row, whose value is 0 or null."""
        import polars as pl

        part = self.parts[name]
        rows, columns = part.matrix.nonzero() if part.is_sparse else np.indices(part.matrix.shape).reshape(2, -1)
        values = part.matrix.data if part.is_sparse else part.matrix.ravel()
        names = pl.Series(part.features, dtype=pl.String).gather(columns)
        cells = pl.DataFrame({"row": rows.astype(np.uint32), "feature": names, "value": values})
        words = [(*match, name, self._get_status(name, row)) for row, match in enumerate(self.matches)]
        frame = pl.DataFrame(words, dict.fromkeys(_LONG_COLUMNS[:5], pl.String), orient="row").with_row_index("row")
        frame = frame.join(cells.filter(self.present[name][rows]), "row", "left", maintain_order="left_right")
        return frame.with_columns(pl.when(pl.col("status") != "absent").then(pl.col("value").fill_null(0)))


@validate_parameters
def features(
    vectors: VectorsLike,
    words: StrPath | Iterable[str],
    *,
    parts: str | Sequence[str] = (),
    min_words: NonNegativeInt | None = None,
    long: bool = False,
    unknown: UnknownPolicy = "skip",
    column: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> FeatureTable:
    """Build a table of the features of a list of words, in the order of the list.

    Args:
        vectors: The vectors, or the path of their file.
        words: The words, or the path of a list or table of them.
        parts: The names of the parts to include. Default: all.
        min_words: Drop the features that fewer distinct words have. Default: 1, or for a wide table the lowest value
            with which it fits in a spreadsheet.
        long: Whether to make a row for each word and feature, instead of a row for each word.
        unknown: "skip" leaves the values of a word without a vector missing, and "guess" infers them from its spelling.
        column: The name or number of the column of the file `words`.
        header: Whether the file `words` has a header row. Default: detected.
        encoding: The encoding of the file `words`.

    Returns:
        The values, and how each word matched.

    Raises:
        WordloreError: If a file can't be read, or the vectors lack one of `parts`.
    """
    vectors = as_vectors(vectors)
    matches, vectors, rows, is_covered = match_words(vectors, load_word_list(words, column, header, encoding), unknown)
    selected = select_parts(vectors, parts or [name for name, part in vectors.parts.items() if not _is_padding(part)])
    distinct_rows = np.unique(rows[is_covered])
    word_counts = {
        name: np.asarray((part.matrix[distinct_rows] != 0).sum(axis=0)) for name, part in selected.parts.items()
    }
    if min_words is None:
        min_words = 1 if long else _choose_min_words(np.concatenate(list(word_counts.values())))

    table_parts, present = {}, {}
    for name, part in selected.parts.items():
        block, column_indices = part.take(rows), np.flatnonzero(word_counts[name] >= min_words)
        # An explicit zero marks a word that the lexicon lists without any feature.
        present[name] = is_covered & (np.diff(block.matrix.indptr) > 0 if part.is_sparse else block.matrix.any(axis=1))
        names = [f"{name}_{j}" if part.features is None else part.features[j] for j in column_indices.tolist()]
        matrix = block.matrix[:, column_indices]
        if part.is_sparse:
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
        table_parts[name] = Part(matrix, names, block.predicted)
    return FeatureTable(matches, table_parts, present, long, vectors.sources)


def _is_padding(part: Part) -> bool:
    """Return whether `part` holds only the columns that `fuse` adds to normalize words that one input lacks."""
    return bool(part.features) and all(name.startswith("Unknown.") for name in part.features or ())


def _choose_min_words(word_counts: Array) -> int:
    """Return the lowest `min_words` with which a wide table fits in a spreadsheet."""
    max_features = MAX_SHEET_COLUMNS - len(_WIDE_COLUMNS)
    if (feature_count := np.count_nonzero(word_counts)) <= max_features:
        return 1
    min_words = int(np.sort(word_counts)[-max_features - 1]) + 1
    _log.warning(
        f"These words have {feature_count:,} features, and a spreadsheet holds {MAX_SHEET_COLUMNS:,} columns, so "
        f"those that fewer than {min_words} words have are dropped. "
        f"To keep all, use {Param('long', True)} or {Param('min_words', 1)}."
    )
    return min_words


def _iter_formatted_rows(writer: TableWriter, part: Part, present: Array) -> Iterator[str]:
    """Yield each row of `part` as text, in time proportional to the number of stored values."""
    empty = writer.separator * (part.dim - 1)
    if not part.is_sparse:
        yield from (
            line if is_present else empty
            for line, is_present in zip(writer.format_numbers(part.matrix), present, strict=True)
        )
        return
    values, columns = writer.format_numbers(part.matrix.data[:, None]), part.matrix.indices.tolist()
    for (start, end), is_present in zip(pairwise(part.matrix.indptr.tolist()), present, strict=True):
        yield (
            format_sparse_row(columns[start:end], values[start:end], part.dim, "0", writer.separator)
            if is_present
            else empty
        )
