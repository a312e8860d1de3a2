"""The input words of `axis` and `predict`, and the output table that appends results to their source columns."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables import read_table
from wordlore._io.tables.schema import WORD_LIST_SCHEMA
from wordlore.analysis.word_sets import report_missing_words
from wordlore.vectors import Array, Vectors

if TYPE_CHECKING:
    from wordlore._io.tables.typed_table import Table


@dataclass(frozen=True, eq=False)
class WordColumns:
    """One or more columns of words.

    Attributes:
        words: The words of each column, by the suffix of its result columns. A single column has the suffix "".
        table: The table that the words were read from, if any.
    """

    words: dict[str, list[str]]
    table: "Table | None" = None

    @classmethod
    def from_input(
        cls, words: StrPath | Iterable[str], column: str | Sequence[str], header: bool | None, encoding: str
    ) -> Self:
        """Read the `column`s of the file `words`. If `words` is not a string or a path, wrap its items."""
        if not isinstance(words, str | os.PathLike):
            return cls({"": list(words)})
        selected = [column] if isinstance(column, str) else list(dict.fromkeys(column))
        if len(selected) < 2:
            columns = {"word": selected[0] if selected else None}
            table = read_table(words, WORD_LIST_SCHEMA, columns=columns, header=header, encoding=encoding)
            return cls({"": table.frame["word"].fill_null("").to_list()}, table)
        names = {f"word{index}": name for index, name in enumerate(selected, 1)}
        schema = replace(
            WORD_LIST_SCHEMA, columns=tuple(replace(WORD_LIST_SCHEMA.columns[0], name=name) for name in names)
        )
        table = read_table(words, schema, columns=names, header=header, encoding=encoding)
        column_names, column_indices = table.layout.column_names, table.layout.column_indices
        suffixes = {name: (column_names[column_indices[name]] if column_names else "") or name for name in names}
        return cls({f"_{suffixes[name]}": table.frame[name].fill_null("").to_list() for name in names}, table)

    @property
    def all_words(self) -> list[str]:
        """The words of all columns, concatenated."""
        return list(chain.from_iterable(self.words.values()))

    def build_table(self, values: Mapping[str, Sequence[Any]]) -> tuple[list[str], list[list[Any]]]:
        """Return the header and rows of the source table, with each of `values` appended once per word column.

        Each sequence in `values` is parallel to `all_words`.
        """
        row_count = len(self.all_words) // len(self.words)
        appended = {
            name + suffix: column[index * row_count : (index + 1) * row_count]
            for name, column in values.items()
            for index, suffix in enumerate(self.words)
        }
        header, rows = ([], [[]] * row_count) if self.table is None else self.table.get_original_rows(list(appended))
        if "" in self.words and "word" not in header:
            if len(header) == 1:
                header = ["word"]
            else:
                appended = {"word": self.words[""], **appended}
        return [*header, *appended], [[*row, *cells] for row, *cells in zip(rows, *appended.values(), strict=True)]


def resolve_output_words(vectors: Vectors, requested: WordColumns | None) -> tuple[WordColumns, Array, list[str]]:
    """Return the `requested` words or else the vocabulary, the row of each or -1, and the missing requested words."""
    if requested is None and vectors.nonzero_mask[:-1].all():
        return WordColumns({"": vectors.index_to_key}), np.arange(len(vectors)), []
    columns = requested or WordColumns({"": vectors.index_to_key})
    matches = vectors.lookup(columns.all_words)
    return columns, matches.rows, report_missing_words(matches, "requested words") if requested else []


def round_significant(values: Iterable[float]) -> list[float | None]:
    """Round `values` to six significant digits, and replace NaN with None."""
    return [None if value != value else float(f"{value:.6g}") for value in values]
