"""Header detection: where the data starts, after any title rows, header and row of units."""

import re
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from wordlore._io.tables.cells import parse_number
from wordlore._io.tables.columns import (
    collect_column_cells,
    find_numeric_columns,
    get_modal_column_count,
    is_numeric_cell,
)
from wordlore._io.tables.records import Row
from wordlore._io.tables.schema import REMARK_COLUMN_PATTERN, Schema, find_column_index, match_column_names
from wordlore.errors import WordloreError
from wordlore.naming import Call, Param

_MAX_TITLE_ROWS = 20
_MAX_CHECKED_COLUMNS = 500
# A missing or malformed number, such as NA, #DIV/0! or "about 7.5".
_MALFORMED_NUMBER = re.compile(r"n/?a|nan|null|-?inf|#\S+|[^(]*\d[.,．]\d+\W*", re.IGNORECASE)


def is_header_row(cells: list[str], schema: Schema, selections: Mapping[str, str]) -> bool:
    """Return whether `cells` has a name in `selections`, or else a recognized name for each word or text column.

    A single cell must match the first name pattern, because a word list may start with `item` or `target`.
    """
    if selected_names := [name for name in selections.values() if not name.isdecimal()]:
        return any(find_column_index(cells, name) is not None for name in selected_names)
    pattern_count = 1 if sum(map(bool, cells)) == 1 else None
    required_columns = [column for column in schema.required if column.kind in ("word", "text")]
    return bool(required_columns) and all(
        any(
            match_column_names(cells[:_MAX_CHECKED_COLUMNS], pattern)
            for pattern in column.name_patterns[:pattern_count]
        )
        for column in required_columns
    )


class HeaderDetector:
    """Finds the header in the first `rows` of a file. `numeric` has the indices of the numeric columns."""

    def __init__(self, rows: Sequence[Row], schema: Schema, is_space_separated: bool) -> None:
        self.rows = rows
        self.schema = schema
        self.is_space_separated = is_space_separated
        self.column_count = get_modal_column_count(rows)
        self.numeric = find_numeric_columns(
            [row for row in rows[1:] if len(row.nonempty_cells) > 1], self.column_count, schema, min_fraction=0.6
        )
        if (
            self.column_count - len(self.numeric) < sum(column.kind == "word" for column in schema.required)
            and not schema.reads_extra_columns
        ):
            # Too few columns remain for the words, so the numbers are words.
            self.numeric = []
        # The rows that precede an empty line. An empty line after every row is ignored.
        gaps = {row.line: next_row.line - row.line for row, next_row in pairwise(rows)}
        self._lines_before_gap = {line for line, gap in gaps.items() if gap > min(gaps.values())}

    def find_header(self, name: object, selections: Mapping[str, str], header: bool | None) -> tuple[int | None, int]:
        """Return the index of the header row, or None, and the index of the first data row."""
        if header is False or not self.rows:
            return None, 0
        leading_rows = list(enumerate(self.rows[:_MAX_TITLE_ROWS]))
        start = next((index for index, row in leading_rows if not self._is_title_row(row)), 0)
        named_indices = [index for index, row in leading_rows if is_header_row(row.cells, self.schema, selections)]
        if named_indices and not all(map(str.isdecimal, selections.values())):
            # A column is selected by name. A row that contains only that name may be a title.
            candidates = (
                index for index in named_indices if len(self.rows[index].nonempty_cells) > 1 or self.column_count == 1
            )
            header_index = next(candidates, named_indices[0])
        elif (candidate := self._find_header_above_data(leading_rows, named_indices)) is not None:
            header_index = candidate
        elif header or self._is_first_row_header(self.rows[start:], name, start in named_indices):
            header_index = start
        else:
            return None, start
        has_units = len(self.rows) > header_index + 2 and self._is_units_row(self.rows[header_index + 1])
        return header_index, header_index + 1 + has_units

    def _find_header_above_data(self, leading_rows: list[tuple[int, Row]], named_indices: list[int]) -> int | None:
        """Return the index of the row with the most cells among those with recognized names, or text above numbers."""
        data_start = next((index for index, row in leading_rows if self._is_data_row(row)), len(leading_rows) - 1)
        if self.numeric:
            named_indices = [index for index in named_indices if index < data_start]
        else:
            named_indices = [
                index for index in named_indices if index <= data_start and not self._is_false_header(index)
            ]
        # R omits the name of the row number column, or writes it as an empty string.
        cell_counts = range(self.column_count - 1, self.column_count + 1 if self.is_space_separated else sys.maxsize)
        above_numbers = [
            index
            for index, row in leading_rows[:data_start]
            if len(row.cells) in cell_counts
            and (self._get_numeric_cells(row) or (0 in self.numeric and not row.cells[0]))
        ]
        return max(
            named_indices[::-1] or above_numbers, key=lambda index: len(self.rows[index].nonempty_cells), default=None
        )

    def _get_numeric_cells(self, row: Row) -> list[str]:
        return [row.cells[index] for index in self.numeric if index < len(row.cells) and row.cells[index]]

    def _is_data_row(self, row: Row) -> bool:
        nonempty_count = len(row.nonempty_cells)
        if self.numeric:
            cells = self._get_numeric_cells(row)
            number_count = sum(
                is_numeric_cell(cell, self.schema) or bool(_MALFORMED_NUMBER.fullmatch(cell)) for cell in cells
            )
            return 2 * number_count >= max(len(cells), 1) and nonempty_count > 1 and not self._is_title_row(row)
        may_have_gaps = self.schema.ragged or len(row.cells) == self.column_count > 2
        return row.line not in self._lines_before_gap and (
            nonempty_count == self.column_count or (nonempty_count > 1 and may_have_gaps)
        )

    def _is_title_row(self, row: Row) -> bool:
        """Return whether `row` doesn't fit the table, and either precedes an empty line or is a phrase."""
        min_cells = len(self.schema.required) + (self.schema.reads_extra_columns and self.column_count > 1)
        too_few_cells = len(row.nonempty_cells) < min_cells
        has_wrong_length = self.is_space_separated and len(row.cells) != self.column_count and not self.schema.ragged
        if row.line in self._lines_before_gap:
            lacks_numbers = bool(self.numeric) and len(row.nonempty_cells) < self.column_count
            return (
                too_few_cells
                or has_wrong_length
                or (lacks_numbers and (self.is_space_separated or " " in row.cells[0]))
            )
        is_phrase = " " in row.nonempty_cells[0] or (self.is_space_separated and len(row.cells) > self.column_count)
        return (too_few_cells or has_wrong_length) and is_phrase and not any(map(parse_number, row.cells))

    def _is_units_row(self, row: Row) -> bool:
        units = self._get_numeric_cells(row)
        rest = [cell for cell in row.nonempty_cells if cell not in units and not re.fullmatch(r"\(.*\)|\[.*\]|-", cell)]
        return bool(units) and not rest and not any(is_numeric_cell(cell, self.schema) for cell in units)

    def _is_false_header(self, index: int) -> bool:
        """Return whether a row with some unrecognized names is data: it is space-separated, or its cells recur."""
        first_row, *other_rows = self.rows[index:]
        patterns = [
            REMARK_COLUMN_PATTERN,
            "id",
            *(pattern for column in self.schema.columns for pattern in column.name_patterns),
        ]
        columns = collect_column_cells(
            [row for row in other_rows if row.cells != first_row.cells], len(first_row.cells)
        )
        recurs = any(cell in column for cell, column in zip(first_row.cells[1:], columns[1:], strict=True))
        recognized_count = len(match_column_names(first_row.nonempty_cells, "|".join(patterns)))
        return recognized_count < len(first_row.nonempty_cells) and (self.is_space_separated or recurs)

    def _is_first_row_header(self, rows: Sequence[Row], name: object, has_column_names: bool) -> bool:
        """Return whether `rows[0]` is a header. Raise `WordloreError` if that is ambiguous."""
        first_row, *other_rows = rows
        is_header = (
            _is_numeric_header(first_row, other_rows, has_column_names)
            if self.numeric
            else self._is_text_header(first_row, other_rows)
        )
        if is_header is None:
            function = self.schema.header_function
            choices = (Call(function, header=value) if function else Param("header", value) for value in (True, False))
            raise WordloreError(
                f"{name}, line {first_row.line} could be a header or data: {first_row}. "
                f"Use {' or '.join(map(str, choices))}.",
                parameter="header",
            )
        return is_header

    def _is_text_header(self, first_row: Row, other_rows: list[Row]) -> bool | None:
        """Detect a header as the only unique cell of a categorical column. Without a text column, return None."""
        columns = collect_column_cells(other_rows, len(first_row.cells))
        is_categorical = [min(Counter(column).values(), default=0) > 1 for column in columns]
        has_unique_cell = any(
            is_category and cell not in column
            for cell, column, is_category in zip(first_row.cells, columns, is_categorical, strict=True)
        )
        if not has_unique_cell or self.is_space_separated or len(columns) < 2:
            return False
        has_sentences = any(sum(cell.count(" ") for cell in column) >= 2 * len(column) > 0 for column in columns)
        if has_sentences and all(cell.count(" ") < 2 for cell in first_row.cells):
            return True
        return None if len(other_rows) > 5 or self.schema.ragged else False


def _is_numeric_header(first_row: Row, other_rows: list[Row], has_column_names: bool) -> bool | None:
    """Detect a header of ascending integers, such as 0, 1, 2 or 1990, 2000. Return None if it is ambiguous."""
    labels = list(filter(None, first_row.cells[1:]))
    if not labels or not all(map(str.isdecimal, labels)):
        return False
    steps = {int(next_cell) - int(cell) for cell, next_cell in pairwise(labels)}
    is_ascending = len(steps) <= 1 and min(steps, default=1) > 0
    has_fractions = any(not cell.lstrip("-").isdecimal() for row in other_rows for cell in row.nonempty_cells[1:])
    lacks_word = not first_row.cells[0] or len(first_row.cells) == get_modal_column_count(other_rows) - 1
    are_years = len(labels[0]) == 4
    if is_ascending and (lacks_word or (has_column_names and len(labels) > 1 and (has_fractions or are_years))):
        return True
    starts_at_zero = is_ascending and has_fractions and labels[:3] == ["0", "1", "2"]
    if starts_at_zero and len(labels) > 4:
        return True
    return None if has_column_names or starts_at_zero else False
