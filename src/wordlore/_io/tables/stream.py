"""An open table, whose layout is inferred from its first rows and whose rows are then streamed."""

import logging
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING

from wordlore._io.tables.cells import parse_number
from wordlore._io.tables.columns import ColumnMatcher, get_modal_column_count
from wordlore._io.tables.header import HeaderDetector, is_header_row
from wordlore._io.tables.records import CELL_DELIMITER, Record, RecordReader, Row
from wordlore._io.tables.schema import WORD_LIST_SCHEMA, Schema
from wordlore.errors import WordloreError

if TYPE_CHECKING:
    import polars as pl

_log = logging.getLogger(__name__)

_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 4000


class TableStream:
    """An open table, whose rows can be read once.

    Attributes:
        column_names: The cells of the header, or an empty list if there is none.
        column_indices: The index of each of the schema's columns that was found.
        numeric_columns: The indices of the numeric columns.
        extra_columns: The indices of the columns that are not in the schema, and are not row numbers or remarks.
        comments: The comment lines read so far, by line number.
        decimal: The decimal separator, once it has been detected.
        records: The `sample_size` rows from which the layout was inferred, and then those of `reader`. Rows equal to
            `header_text` are skipped.
        scan: The typed columns of a Parquet file.
    """

    def __init__(
        self, reader: RecordReader, selections: dict[str, str], header: bool | None, scan: "pl.LazyFrame | None" = None
    ) -> None:
        self.scan = scan
        name, schema = self.name, self.schema = reader.name, reader.schema
        self.separator, self.comments = reader.separator, reader.comments
        self.decimal: str | None = None
        records = iter(reader)
        sample = _read_sample(records, schema, selections)
        rows = list(map(Row.from_record, sample))
        header_index, start = HeaderDetector(rows, schema, is_space_separated=self.separator == " ").find_header(
            name, selections, header
        )
        if not (body := rows[start:]):
            raise EmptyTableError(f"{name} holds no {schema.row_label}. {schema.requirement_text}")
        self._header = None if header_index is None else rows[header_index]
        self._titles = [row for row in rows[:start] if row is not self._header]

        self.column_names = _align_column_names(self._header.cells, body, schema, selections) if self._header else []
        self.column_count = len(self.column_names) or get_modal_column_count(body)
        if schema.reads_extra_columns:
            # Markdown and some spreadsheets end each row with a separator.
            nonempty_positions = (
                position for row in rows[header_index:] for position, cell in enumerate(row.cells, 1) if cell
            )
            self.column_count = min(self.column_count, max(nonempty_positions))

        columns = ColumnMatcher(name, schema, self.column_names[: self.column_count], body, self.column_count)
        self.column_indices, self.numeric_columns = columns.assign_columns(selections), sorted(columns.numeric)
        unused = set(range(self.column_count)) - set(self.column_indices.values())
        self.extra_columns = sorted(unused - columns.ignored_columns)
        self._ignored_columns = sorted(unused & columns.ignored_columns)
        # Concatenated files repeat their header.
        header_text = self.header_text = (
            sample[header_index][1] if header_index is not None and self.column_count > 1 else None
        )
        self.records = (record for record in chain(sample[start:], records) if record[1] != header_text)
        self.reader, self.sample_size = reader, len(sample) - start

    def describe_column(self, index: int) -> str:
        """Return the quoted name or the 1-based number of the column at `index`, for messages."""
        return (
            repr(self.column_names[index]) if self.column_names and self.column_names[index] else f"column {index + 1}"
        )

    def log_layout(self) -> None:
        """Log the column assignment, and the rows and columns that are skipped."""
        for row in self._titles:
            _log.info("%s, line %d is skipped as a title or units: %s", self.name, row.line, row)
        if self.column_count > 1 or self.column_names:
            assignments = ", ".join(
                f"{key} from {self.describe_column(index)}" for key, index in self.column_indices.items()
            )
            header = f"line {self._header.line} is the header" if self._header else "no header"
            _log.info("%s: %s; %s.", self.name, header, assignments)
        ignored = [
            self.describe_column(index)
            for index in self._ignored_columns
            if not self.column_names or self.column_names[index]
        ]
        if self.schema.reads_extra_columns and ignored:
            _log.warning("%s: skipped as row numbers or remarks: %s.", self.name, ", ".join(ignored))

    def build_extra_cells_error(self, row: Row) -> WordloreError:
        return WordloreError(
            f"{self.name}, line {row.line} has more cells than the table's {self.column_count} columns: {row}. "
            "Quote a cell that contains the separator, or separate the columns with tabs."
        )

    def iter_rows(self) -> Iterator[Row]:
        """Yield each row with `column_count` cells, in bounded memory and without Polars."""
        for row in map(Row.from_record, self.records):
            if any(row.cells[self.column_count :]):
                raise self.build_extra_cells_error(row)
            yield (
                row
                if len(row.cells) == self.column_count
                else Row(row.line, (row.cells + [""] * self.column_count)[: self.column_count])
            )


class EmptyTableError(WordloreError):
    """A table has no data rows."""


def _read_sample(records: Iterator[Record], schema: Schema, selections: Mapping[str, str]) -> list[Record]:
    """Return the first records, of which wide tables give fewer."""
    sample = list(islice(records, 8))
    if len(sample) == 1 and schema is WORD_LIST_SCHEMA and not selections:
        line, cells = Row.from_record(sample[0])
        if not is_header_row(cells, schema, {}) and not any(map(parse_number, cells)):
            # A word list on a single line.
            return [(line, cell) for cell in cells if cell]
    column_count = max((text.count(CELL_DELIMITER) + 1 for _, text in sample), default=1)
    return [*sample, *islice(records, min(_SAMPLE_ROWS, _SAMPLE_CELLS // column_count))]


def _align_column_names(
    column_names: list[str], body: list[Row], schema: Schema, selections: Mapping[str, str]
) -> list[str]:
    """Prepend an empty name if R or pandas omitted the name of the index column."""
    if {len(row.cells) for row in body} != {len(column_names) + 1}:
        return column_names
    is_vector_table = (
        schema.reads_extra_columns
        and parse_number(body[0].cells[-1]) is not None
        and not is_header_row(column_names, schema, selections)
    )
    return ["", *column_names] if is_vector_table or body[0].cells[0] == "1" else column_names
