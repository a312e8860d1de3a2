"""Table rows in Polars: the schema's columns, validated and typed, and any other column on request."""

import logging
import math
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wordlore._io.tables.cells import MISSING_VALUES, detect_decimal_separator, parse_number
from wordlore._io.tables.records import CELL_DELIMITER, Row
from wordlore._io.tables.stream import TableStream
from wordlore.errors import WordloreError

_log = logging.getLogger(__name__)

_NUMBER_WITH_SEPARATOR = r"(?:^|\x00) *[-+−]?[\d.,'’\s]*[.,]\d+(?:[eE][-+]?\d+)? *(?:\x00|$)"
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|somme|suma|totale|totaal|итого|合计|合計):?", re.IGNORECASE)


class Table:
    """All rows of a file, or a block of them. `layout` has the column names and indices."""

    def __init__(self, layout: TableStream, rows: pl.DataFrame) -> None:
        self.layout, self._rows = layout, rows
        self.line_numbers = rows["line"]

    def __len__(self) -> int:
        return len(self.line_numbers)

    def get_row(self, index: int) -> Row:
        return Row.from_record(self._rows.row(index))

    def drop_total_row(self) -> "Table":
        """Return the table without its last row if that is a total row."""
        has_total = self.has_total_row(lambda index: self.parse_numbers([index], strict=False)[:-1, 0])
        return self._drop_last_row() if has_total else self

    def _drop_last_row(self) -> "Table":
        return Table(self.layout, self._rows[:-1])

    def reject_rows(self, mask: "pl.Series | NDArray[Any]", problem: str) -> None:
        """Raise `WordloreError` with `problem` for the first row at which `mask` is true, if there is one."""
        if mask.any():
            row = self.get_row(int(np.argmax(np.asarray(mask))))
            raise WordloreError(f"{self.layout.name}, line {row.line}: {problem}. Correct or remove the row: {row}")

    @cached_property
    def cells(self) -> pl.Series:
        """The list of each row's unstripped cells, up to the last nonempty one."""
        layout = self.layout
        cells = self._rows.select(pl.col("text").str.strip_chars_end(CELL_DELIMITER + " ").str.split(CELL_DELIMITER))[
            "text"
        ]
        # An extra remark after a numeric last column is ignored. A split phrase or decimal comma is an error.
        may_end_in_remark = layout.column_count - 1 in layout.numeric_columns and not layout.schema.reads_extra_columns
        long_rows = () if layout.schema.ragged else (cells.list.len() > layout.column_count).arg_true()
        for row in map(self.get_row, long_rows):
            last, extra_cell = row.cells[layout.column_count - 1 : layout.column_count + 1]
            if not may_end_in_remark or parse_number(last) is None or parse_number(extra_cell) is not None:
                raise layout.build_extra_cells_error(row)
        return cells

    def get_column(self, index: int) -> pl.Series:
        """Return the stripped cells of the column at `index`, with "" for an empty cell."""
        return pl.select(
            pl.lit(self.cells).list.get(index, null_on_oob=True).str.strip_chars().fill_null("")
        ).to_series()

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`line`, and each of the schema's columns that was found: Float64 for numbers, else String."""
        columns = [self.line_numbers]
        for column in self.layout.schema.columns:
            if (index := self.layout.column_indices.get(column.name)) is not None:
                if column.kind == "number":
                    values = pl.Series(self.parse_numbers([index])[:, 0], nan_to_null=True)
                else:
                    values = self.get_column(index).replace("", None)
                if not column.nullable:
                    self.reject_rows(values.is_null(), f"the {column.name} is missing")
                columns.append(values.alias(column.name))
        return pl.DataFrame(columns)

    @cached_property
    def decimal(self) -> str:
        """The file's decimal separator, inferred from the first rows that have a separator in a number."""
        layout = self.layout
        if layout.decimal is None:
            has_separator = pl.col("text").str.contains(_NUMBER_WITH_SEPARATOR)
            rows = map(
                Row.from_record,
                self._rows.sort(~has_separator, maintain_order=True).head(1 + 1000 // layout.column_count).rows(),
            )
            cells = dict.fromkeys(
                cell for row in rows for index in layout.numeric_columns[:2000] for cell in row.cells[index : index + 1]
            )
            layout.decimal = detect_decimal_separator(cells, layout.separator.replace(CELL_DELIMITER, ","), layout.name)
        return layout.decimal or "."

    def parse_numbers(self, indices: Sequence[int], *, float32: bool = False, strict: bool = True) -> NDArray[Any]:
        """Return the columns at `indices` as a matrix, with NaN for missing values.

        Any other cell that is not a number raises `WordloreError` if `strict` is true, and is NaN otherwise.
        """
        dtype = pl.Float32 if float32 else pl.Float64
        # The cells in row-major order. If all rows are complete, parsing all cells and then selecting is faster.
        if len(indices) > 2 and (self.cells.list.len() == self.layout.column_count).all():
            cells, columns = self.cells.explode(), list(indices)
        else:
            cells = self.cells.list.gather(list(indices), null_on_oob=True).explode()
            columns = list(range(len(indices)))
        normalized = cells if self.decimal == "." else cells.str.replace_many([".", ","], ["_", "."])
        normalized = normalized.str.strip_chars() if CELL_DELIMITER + " " in self._rows["text"][0] else normalized
        flat = normalized.cast(dtype, strict=False).to_numpy().reshape(len(self), -1)
        values = flat.take(columns, axis=1)
        rows, column_offsets = np.nonzero(~np.isfinite(values))
        if len(rows):
            texts = (
                cells.gather(rows * flat.shape[1] + np.take(columns, column_offsets)).str.strip_chars().fill_null("")
            )
            parsed = self._parse_special_numbers(texts)
            if strict and parsed.has_nulls():
                first = parsed.is_null().arg_true()[0]
                detail = (
                    f" with the file's decimal separator {self.decimal!r}"
                    if parse_number(texts[first]) is not None
                    else ""
                )
                column = self.layout.describe_column(indices[column_offsets[first]])
                problem = f"{texts[first][:40]!r} in {column} is not a number{detail}"
                self.reject_rows(np.arange(len(self)) == rows[first], problem)
            values[rows, column_offsets] = parsed.cast(dtype).to_numpy()
        return values

    def _parse_special_numbers(self, texts: pl.Series) -> pl.Series:
        """Parse thousands separators, `symbol_values` and missing values, which Polars can't. Other text is null."""
        symbol_values = dict.fromkeys(MISSING_VALUES, math.nan) | dict(self.layout.schema.symbol_values)
        distinct = texts.unique()
        values = [symbol_values.get(text.lower(), parse_number(text, self.decimal)) for text in distinct]
        return texts.replace_strict(distinct, pl.Series(values, dtype=pl.Float64))

    def get_original_rows(self, added: Sequence[str] = ()) -> tuple[list[str], list[list[Any]]]:
        """Return the column names and rows, to be written with results. Numbers are parsed, but `007` stays text.

        A column name that is also in `added` gets the suffix `_given`.
        """
        layout, schema_names = self.layout, {index: name for name, index in self.layout.column_indices.items()}
        column_names = layout.column_names or [
            schema_names.get(index, f"column{index + 1}") for index in range(layout.column_count)
        ]
        column_names = [f"{column_name}_given" if column_name in added else column_name for column_name in column_names]
        columns: list[list[Any]] = [self.get_column(index).to_list() for index in range(layout.column_count)]
        for index in layout.numeric_columns:
            for row_index, cell in enumerate(cells := columns[index]):
                if not re.match(r"0\d", cell) and (value := parse_number(cell, self.decimal)) is not None:
                    cells[row_index] = int(cell) if cell.removeprefix("-").isdecimal() else value
        return column_names, list(map(list, zip(*columns, strict=True)))

    def has_total_row(self, get_previous_values: Callable[[int], NDArray[Any]]) -> bool:
        """Return whether the last row is a spreadsheet's total. `get_previous_values` returns the rest of a column.

        `total` is also a word, so each number in the row must equal the sum of its column, and at least one of those
        sums must have several terms.
        """
        row, max_term_count = self.get_row(-1), 0
        labels = [cell for cell in row.nonempty_cells if parse_number(cell) is None]
        if len(labels) != 1 or not _TOTAL.fullmatch(labels[0]):
            return False
        for index, cell in enumerate(row.cells):
            if (total := parse_number(cell, self.decimal)) is not None:
                term_count = np.count_nonzero(values := np.nan_to_num(get_previous_values(index)))
                # A spreadsheet exports numbers as displayed, so each term may be rounded like the total.
                decimals = len(cell.partition(self.decimal)[2])
                tolerance = 0.5 * 10.0**-decimals * math.sqrt(term_count + 1) if decimals else 0.5
                if not math.isclose(values.sum(dtype=float), total, rel_tol=1e-5, abs_tol=tolerance):
                    return False
                max_term_count = max(max_term_count, int(term_count))
        if max_term_count > 1:
            _log.warning(
                "%s, line %d is skipped: %r is the sum of the previous rows.", self.layout.name, row.line, *labels
            )
        return max_term_count > 1
