"""`similarity` and `similarity_matrix`: the cosines of word pairs. A word without a vector gives NaN."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables import Schema, read_table, resolve_column_choices
from wordlore._io.tables.schema import PAIR_COLUMNS
from wordlore._io.tables.writer import MAX_SHEET_COLUMNS, open_table_writer
from wordlore.analysis.row_results import RowResult, deduplicate_column_names
from wordlore.analysis.wordlists.selection import UnknownPolicy, load_word_list, match_words, select_parts
from wordlore.errors import InvalidValueError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.naming import Call
from wordlore.results import TabularResult
from wordlore.validation import validate_parameters
from wordlore.vectors import Array, Match
from wordlore.vectors.cosine_matrix import compute_cosine_matrix

if TYPE_CHECKING:
    import polars as pl

    from wordlore._io.tables.typed_table import Table

_DECIMALS = 6
_RESULT_COLUMNS = ("similarity", "match1", "match2", "matched_as1", "matched_as2")
_PAIRS_SCHEMA = Schema("pairs", tuple(replace(column, nullable=True) for column in PAIR_COLUMNS))


@dataclass(frozen=True, eq=False)
class PairTable(RowResult):
    """The cosine of each pair of words, in the order of the input.

    Attributes:
        pairs: How the two words of each pair matched the vocabulary.
        values: The cosine of each pair, or NaN if a word has no vector.
        source: The table that the pairs were read from, whose columns precede the results.
    """

    pairs: list[tuple[Match, Match]]
    values: Array
    source: "Table | None" = None

    def to_dicts(self) -> list[dict[str, Any]]:
        """Convert each pair to values that `json.dumps` accepts.

        Returns:
            A dictionary for each pair, with `word1`, `word2` and the columns of `to_polars`.
        """
        header, rows = self._build_table()
        return [
            {"word1": a.word, "word2": b.word} | dict(zip(header, row, strict=True))
            for (a, b), row in zip(self.pairs, rows, strict=True)
        ]

    def to_polars(self) -> "pl.DataFrame":
        """Convert the result to a data frame.

        Returns:
            A row for each pair, with its input columns, its `similarity` to six decimals, and how its words matched.
        """
        import polars as pl

        return super().to_polars().cast({"similarity": pl.Float64})

    def _build_table(self) -> tuple[list[str], list[list[Any]]]:
        rows: list[list[Any]]
        header, rows = ["word1", "word2"], [[a.word, b.word] for a, b in self.pairs]
        if self.source is not None:
            header, rows = self.source.get_original_rows(_RESULT_COLUMNS)
        for row, (a, b), value in zip(rows, self.pairs, _round_cosines(self.values), strict=True):
            row += [value, a.how, b.how, a.matched, b.matched]
        return [*header, *_RESULT_COLUMNS], rows


@dataclass(frozen=True, eq=False)
class SimilarityMatrix(TabularResult):
    """The cosine of every word of a list with every other.

    Attributes:
        matches: How each word matched the vocabulary.
        values: The square matrix of cosines, with NaN in the row and column of a word without a vector.
    """

    matches: list[Match]
    values: Array

    def to_dicts(self) -> list[dict[str, Any]]:
        """Convert each row to values that `json.dumps` accepts.

        Returns:
            A dictionary for each word, with `word`, `match`, `matched_as` and `similarities`.
        """
        return [
            {"word": match.word, "match": match.how, "matched_as": match.matched, "similarities": _round_cosines(row)}
            for match, row in zip(self.matches, self.values, strict=True)
        ]

    def to_polars(self) -> "pl.DataFrame":
        """Convert the result to a data frame.

        Returns:
            The column `word`, and a column of cosines for each word. A repeated name gets its column number appended.
        """
        import polars as pl

        words = [match.word for match in self.matches]
        names = deduplicate_column_names(["word", *words])
        cosines = (
            pl.Series(name, column, nan_to_null=True) for name, column in zip(names[1:], self.values.T, strict=True)
        )
        return pl.DataFrame([pl.Series("word", words, pl.String), *cosines])

    def _write_csv(self, path: StrPath, *, decimal_comma: bool) -> None:
        words = [match.word for match in self.matches]
        with open_table_writer(path, ["word", *words], decimal_comma=decimal_comma) as writer:
            for word, line in zip(words, writer.format_cosines(self.values), strict=True):
                writer.write_row(writer.format_cells([word]), line)


@validate_parameters
def similarity(
    vectors: VectorsLike,
    pairs: StrPath | Iterable[tuple[str, str]],
    *,
    parts: str | Sequence[str] = (),
    unknown: UnknownPolicy = "skip",
    columns: Sequence[str] = (),
    header: bool | None = None,
    encoding: str = "utf-8",
) -> PairTable:
    """Compute the cosine of each pair of words.

    Args:
        vectors: The vectors, or the path of their file.
        pairs: The pairs of words, or the path of a table of them.
        parts: The names of the parts to compare by. Default: all.
        unknown: "skip" gives NaN for a word without a vector, and "guess" infers its vector from its spelling.
        columns: The names or numbers of the two word columns of the file `pairs`. Default: detected.
        header: Whether the file `pairs` has a header row. Default: detected.
        encoding: The encoding of the file `pairs`.

    Returns:
        The cosines, and how each word matched.

    Raises:
        InvalidValueError: If an item of `pairs` is not a pair.
        WordloreError: If a file can't be read, or the vectors lack one of `parts`.
    """
    source = None
    if isinstance(pairs, str | os.PathLike):
        source = read_table(
            pairs,
            _PAIRS_SCHEMA,
            columns=resolve_column_choices(_PAIRS_SCHEMA, columns),
            header=header,
            encoding=encoding,
        )
        pairs = source.frame.drop("line").fill_null("").rows()
    pair_list = list(pairs)
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pair_list):
        raise InvalidValueError(
            "Each item of pairs must hold two words, as in [('cat', 'dog')]. For one pair, use Vectors.similarity.",
            parameter="pairs",
        )
    matches, vectors, rows, is_covered = match_words(
        as_vectors(vectors), (word for pair in pair_list for word in pair), unknown
    )
    selected = select_parts(vectors, parts)
    is_covered &= selected.norms[rows] > 0
    values = selected.cosines(rows[::2], rows[1::2])
    values[~(is_covered[::2] & is_covered[1::2])] = np.nan
    return PairTable(list(zip(matches[::2], matches[1::2], strict=True)), values, source)


@validate_parameters
def similarity_matrix(
    vectors: VectorsLike,
    words: StrPath | Iterable[str],
    *,
    parts: str | Sequence[str] = (),
    unknown: UnknownPolicy = "skip",
    column: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> SimilarityMatrix:
    """Compute the cosine of every word of a list with every other.

    Args:
        vectors: The vectors, or the path of their file.
        words: The words, or the path of a list or table of them.
        parts: The names of the parts to compare by. Default: all.
        unknown: "skip" gives NaN for a word without a vector, and "guess" infers its vector from its spelling.
        column: The name or number of the column of the file `words`.
        header: Whether the file `words` has a header row. Default: detected.
        encoding: The encoding of the file `words`.

    Returns:
        The matrix of cosines, and how each word matched.

    Raises:
        InvalidValueError: If there are more than 16,383 words.
        WordloreError: If a file can't be read, or the vectors lack one of `parts`.
    """
    word_list = load_word_list(words, column, header, encoding)
    if len(word_list) >= MAX_SHEET_COLUMNS:
        raise InvalidValueError(
            f"A matrix takes up to {MAX_SHEET_COLUMNS - 1:,} words, as many as a spreadsheet holds, and this list has "
            f"{len(word_list):,}. Shorten it, or list pairs for {Call('similarity', pairs='pairs.csv')}.",
            parameter="words",
        )
    matches, vectors, rows, is_covered = match_words(as_vectors(vectors), word_list, unknown)
    values = compute_cosine_matrix(select_parts(vectors, parts), rows, dtype=np.float32)
    # Only a zero vector has the cosine 0 with itself.
    is_missing = ~is_covered | (values.diagonal() == 0)
    values[is_missing] = values[:, is_missing] = np.nan
    return SimilarityMatrix(matches, values)


def _round_cosines(values: Array) -> list[float | None]:
    return [None if value != value else round(value, _DECIMALS) for value in values.tolist()]
