"""Rows of a Parquet file, whose numeric columns are read as numbers and not parsed from text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wordlore._io.tables.records import CELL_DELIMITER, Row
from wordlore._io.tables.stream import TableStream
from wordlore._io.tables.typed_table import Table
from wordlore._io.tables.workbooks import join_cells, report_parquet_errors


class ParquetTable(Table):
    """A `Table` over typed `columns`. Text is made only of the rows and columns that a caller reads as text."""

    def __init__(self, layout: TableStream, lines: pl.Series, columns: pl.DataFrame) -> None:
        self.layout, self.line_numbers, self._columns = layout, lines, columns

    @cached_property
    def _rows(self) -> pl.DataFrame:  # type: ignore[override]
        return pl.DataFrame({"line": self.line_numbers, "text": join_cells(self._columns)})

    def _drop_last_row(self) -> Table:
        return ParquetTable(self.layout, self.line_numbers[:-1], self._columns[:-1])

    def get_row(self, index: int) -> Row:
        return Row.from_record((self.line_numbers[index], join_cells(self._columns.slice(index, 1))[0]))

    def get_column(self, index: int) -> pl.Series:
        return join_cells(self._columns[:, [index]]).str.strip_chars()

    @cached_property
    def decimal(self) -> str:
        return "." if self._are_numeric(self.layout.numeric_columns) else super().decimal

    def parse_numbers(self, indices: Sequence[int], *, float32: bool = False, strict: bool = True) -> NDArray[Any]:
        if indices and self._are_numeric(indices):
            columns = self._columns[:, list(indices)]
            if not float32:
                # A single-precision 0.1 widens to 0.1, as it does in a CSV file, and not to 0.10000000149.
                columns = columns.cast({pl.Float32: pl.String})
            values = columns.cast(pl.Float32 if float32 else pl.Float64).to_numpy(order="c", writable=True)
            if not np.isinf(values).any():
                return values
        return super().parse_numbers(indices, float32=float32, strict=strict)

    def _are_numeric(self, indices: Sequence[int]) -> bool:
        dtypes = self._columns.dtypes
        return all(dtypes[index].is_numeric() for index in indices)


def iter_parquet_tables(layout: TableStream, scan: pl.LazyFrame, batch_size: int | None) -> Iterator[ParquetTable]:
    """Yield the data rows of `scan` in batches of `batch_size`, or all at once. Comments go to `layout.comments`."""
    # Line 1 has the column names.
    first_line = next(layout.records)[0]
    scan = scan.slice(first_line - 2)
    with report_parquet_errors(layout.name):
        for batch in scan.collect_batches(chunk_size=batch_size) if batch_size else [scan.collect()]:
            lines = pl.int_range(first_line, first_line + len(batch), eager=True).alias("line")
            first_line += len(batch)
            is_blank = (
                column.is_null() if column.dtype.is_numeric() else join_cells(column.to_frame()).str.strip_chars() == ""
                for column in batch
            )
            is_skipped = pl.select(pl.all_horizontal(is_blank)).to_series()
            if pattern := layout.schema.comment:
                # The start of a row shows whether it is a comment.
                is_comment = join_cells(batch[:, :2]).str.contains(f"^(?:{pattern})$")
                comments = join_cells(batch.filter(is_comment)).str.strip_chars_end(CELL_DELIMITER)
                layout.comments.update(zip(lines.filter(is_comment), comments, strict=True))
                is_skipped |= is_comment
            if not is_skipped.all():
                yield ParquetTable(layout, lines.filter(~is_skipped), batch.filter(~is_skipped))
