"""Matching of a schema's columns to the columns of a file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice, repeat, zip_longest

from wordlore._io.tables.cells import MISSING_VALUES, parse_number
from wordlore._io.tables.records import Row
from wordlore._io.tables.schema import REMARK_COLUMN_PATTERN, Column, Schema, find_column_index, match_column_names
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param

_FRACTION = re.compile(r"-?\d*[.,]\d+")
_MAX_CATEGORIES = 12
_ROW_NUMBER_PATTERN = "|(word|item|row)?(id|no|nr|num|number|index)|row|unnamed0"


class NoSuchColumnError(InvalidValueError):
    """A table lacks a column that the caller selected."""


def get_modal_column_count(rows: Sequence[Row]) -> int:
    """Return the most frequent cell count of `rows`. Ties go to the later row, because titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0] if rows else 0


def collect_column_cells(rows: Sequence[Row], column_count: int) -> list[list[str]]:
    """Return the nonempty cells of each column."""
    columns = chain(zip_longest(*(row.cells for row in rows)), repeat(()))
    return [list(filter(None, cells)) for cells in islice(columns, column_count)]


def is_numeric_cell(cell: str, schema: Schema) -> bool:
    return parse_number(cell) is not None or cell.casefold() in schema.symbol_values


def find_numeric_columns(
    rows: Sequence[Row], column_count: int, schema: Schema, min_fraction: float = 0.5
) -> list[int]:
    """Return the indices of the columns in which at least `min_fraction` of the non-missing cells are numbers."""
    columns = [tuple(cells[:60]) for cells in collect_column_cells(rows, column_count)]
    # In a wide feature table, most columns start with the same cells.
    is_numeric = {
        cells: [is_numeric_cell(cell, schema) for cell in cells if cell.lower() not in MISSING_VALUES]
        for cells in set(columns)
    }
    return [
        index
        for index, cells in enumerate(columns)
        if sum(is_numeric[cells]) >= min_fraction * (len(is_numeric[cells]) or 1)
    ]


class ColumnMatcher:
    """The columns of a file, as inferred from a sample of its rows.

    Attributes:
        cells: The nonempty cells of each column.
        numeric: The indices of the numeric columns.
        ignored_columns: The indices of the columns of row numbers or remarks.
    """

    def __init__(
        self, name: object, schema: Schema, column_names: Sequence[str], rows: Sequence[Row], column_count: int
    ) -> None:
        self._name, self._schema, self._column_names = name, schema, column_names
        self.cells = collect_column_cells(rows, column_count)
        self.numeric = set(find_numeric_columns(rows, column_count, schema))
        self.ignored_columns = {index for index in range(column_count) if self._is_ignored_column(index)}

    def _is_ignored_column(self, index: int) -> bool:
        cells, header_cells = self.cells[index], self._column_names[index : index + 1]
        if index not in self.numeric:
            sentences = {cell for cell in cells if cell.count(" ") >= 3}
            is_mostly_sentences = 2 * len(sentences) > max(len(cells), 2)
            return bool(match_column_names(header_cells, REMARK_COLUMN_PATTERN)) or is_mostly_sentences
        if not header_cells:
            return not index and all(map(str.isdecimal, cells))
        # The last row may be a total.
        distinct_integers = len(set(cells)) == len(cells) and all(map(str.isdecimal, cells[:-1]))
        return distinct_integers and bool(match_column_names(header_cells, _ROW_NUMBER_PATTERN))

    def assign_columns(self, selections: Mapping[str, str]) -> dict[str, int]:
        """Map the schema's column names to indices: by `selections`, else by name pattern, else by content type."""
        assigned = {key: self._resolve_selection(key, selection) for key, selection in selections.items()}
        for column in self._schema.columns:
            if column.name not in assigned and (indices := self._match_by_name(column, assigned)):
                assigned[column.name] = self._select_candidate(indices, column, 1)
        for column in self._schema.required:
            if column.name not in assigned:
                required_count = sum(
                    other.kind == column.kind and other.name not in assigned for other in self._schema.required
                )
                indices = self._match_by_type(column, assigned, required_count)
                assigned[column.name] = self._select_candidate(indices, column, required_count)
        return assigned

    def _resolve_selection(self, key: str, selection: str) -> int:
        if (index := find_column_index(self._column_names, selection)) is not None:
            return index
        if selection.isdecimal() and 1 <= int(selection) <= len(self.cells):
            return int(selection) - 1
        column = next(column for column in self._schema.columns if column.name == key)
        raise NoSuchColumnError(
            f"{self._name} has no column {selection!r}. "
            f"Its columns are: {self._format_columns(range(len(self.cells)))}.",
            parameter=self._schema.get_parameter(column),
        )

    def _match_by_name(self, column: Column, assigned: Mapping[str, int]) -> list[int]:
        for tier, pattern in enumerate(column.name_patterns):
            indices = [
                index for index in match_column_names(self._column_names, pattern) if index not in assigned.values()
            ]
            # A column named `item` may contain numbers, and one named `score` may contain text.
            if column.kind == "number" or (column.kind == "word" and (tier or column.optional)):
                indices = [i for i in indices if not self.cells[i] or (i in self.numeric) == (column.kind == "number")]
            if indices:
                return self._filter_candidates(column, indices) if column.position is None else indices
        return []

    def _match_by_type(self, column: Column, assigned: Mapping[str, int], required_count: int) -> list[int]:
        """Return the unassigned columns of the type of `column`. The schema needs `required_count` of them."""
        unassigned = [index for index, cells in enumerate(self.cells) if cells and index not in assigned.values()]
        # A text column is indistinguishable from a column of remarks.
        data_indices = [
            i for i in unassigned if i not in self.ignored_columns or (column.kind == "text" and i not in self.numeric)
        ]
        indices = [
            i for i in data_indices if column.kind == "label" or (i in self.numeric) == (column.kind == "number")
        ]
        if len(indices) >= required_count:
            best_candidates = indices if self._schema.reads_extra_columns else self._filter_candidates(column, indices)
            return best_candidates if len(best_candidates) >= required_count else indices
        if column.kind == "number":
            return [index for index in unassigned if index in self.numeric]
        # Words may be integers, but not decimal fractions.
        unassigned = unassigned[:1] if column.position == 0 else unassigned
        return [index for index in unassigned if not any(map(_FRACTION.fullmatch, self.cells[index]))]

    def _filter_candidates(self, column: Column, indices: list[int]) -> list[int]:
        """Filter `indices`: a text column is the longest, labels repeat, and words have many distinct values."""
        distinct = {index: set(self.cells[index]) for index in indices}
        if column.kind == "text":
            return [max(indices, key=lambda index: sum(map(len, distinct[index])))]
        if column.kind == "label" and column.position is not None:
            # A constant column is not a label column, unless its value is the IOB tag "O".
            return [i for i in indices if len(set(self.cells[i][1:])) > 1 or "O" in distinct[i]] or indices
        if column.kind == "label":
            return [index for index in indices if 2 * len(distinct[index]) <= len(self.cells[index])] or indices
        if column.kind == "word":
            threshold = max(map(len, distinct.values())) // 2
            threshold = min(threshold, _MAX_CATEGORIES) if column.position is None else threshold
            return [index for index in indices if len(distinct[index]) > threshold] or indices
        return indices

    def _select_candidate(self, indices: list[int], column: Column, required_count: int) -> int:
        if len(indices) < required_count:
            raise WordloreError(f"{self._name} has no column for the {column.name}. {self._schema.requirement_text}")
        if len(indices) > required_count and column.position is None:
            column_names = [other.name for other in self._schema.required if other.parameter == column.parameter]
            repetition_hint = f", once for each of {', '.join(column_names)}" if len(column_names) > 1 else ""
            parameter = self._schema.get_parameter(column)
            raise WordloreError(
                f"{self._name} has several columns that could be the {column.name}: {self._format_columns(indices)}. "
                f"Choose with {Param(parameter)}{repetition_hint}.",
                parameter=parameter,
            )
        return indices[column.position or 0]

    def _format_columns(self, indices: Sequence[int]) -> str:
        names = ("".join(self._column_names[i : i + 1]) or "".join(self.cells[i][:1])[:20] for i in indices)
        return ", ".join(f"{index + 1} ({name})" for index, name in zip(indices, names, strict=True))[:300]
