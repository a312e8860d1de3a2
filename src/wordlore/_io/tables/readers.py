"""Functions that open a table by path, to stream its rows, load all of them, or read its words or column names."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from wordlore._io.files import StrPath, get_format_suffix, open_text
from wordlore._io.tables.cells import parse_number
from wordlore._io.tables.dialect import create_record_reader
from wordlore._io.tables.header import is_header_row
from wordlore._io.tables.records import CELL_DELIMITER, RecordReader
from wordlore._io.tables.schema import WORD_LIST_SCHEMA, Column, Schema
from wordlore._io.tables.stream import TableStream
from wordlore._io.tables.writer import WORKBOOK_SUFFIXES
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param

if TYPE_CHECKING:
    from wordlore._io.tables.typed_table import Table

_BINARY_SUFFIXES = (*WORKBOOK_SUFFIXES, ".parquet")
_BINARY_SUFFIX = re.compile("|".join(map(re.escape, _BINARY_SUFFIXES)))
_UNCLOSED_CELL = re.compile(r'"(?<=[\t;|,]")(?:[^"]|"")*+\Z')


def is_binary_table(path: StrPath) -> bool:
    """Return whether `path` names a Parquet file, a workbook or a sheet of a workbook."""
    if not _BINARY_SUFFIX.search(os.fspath(path).lower()):
        return False
    workbook = Path(path).parent
    return get_format_suffix(path) in _BINARY_SUFFIXES or (
        get_format_suffix(workbook) in WORKBOOK_SUFFIXES and workbook.is_file()
    )


@contextmanager
def open_table(
    path: StrPath,
    schema: Schema,
    *,
    columns: Mapping[str, str | None] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    content: Iterable[str] | bytes | None = None,
    quiet: bool = False,
) -> Iterator[TableStream]:
    """Open a text table, a workbook or a Parquet file.

    Args:
        path: The file, or only its name for messages if `content` is passed.
        schema: The expected columns.
        columns: For a column of the schema, the name or 1-based number of the file's column.
        header: Whether the table has a header row. By default it is detected.
        encoding: The encoding of a text table.
        content: The lines of a text table, or the bytes of a workbook or Parquet file.
        quiet: Whether to skip logging the detected layout.
    """
    selections = {key: selection for key, selection in (columns or {}).items() if selection is not None}
    scan = None
    with ExitStack() as stack:
        if isinstance(content, bytes | None) and is_binary_table(path):
            from wordlore._io.tables.workbooks import iter_parquet_rows, iter_sheet_rows, scan_parquet

            if get_format_suffix(path) == ".parquet":
                scan = scan_parquet(Path(path), content)
                rows, header = iter_parquet_rows(scan, Path(path)), True
            else:
                rows = iter_sheet_rows(Path(path), content, lambda cells: is_header_row(cells, schema, selections))
            records = RecordReader(rows, path, schema, CELL_DELIMITER)
        else:
            lines = stack.enter_context(open_text(path, encoding)) if isinstance(content, bytes | None) else content
            records = create_record_reader(lines, path, schema, selections)
        stream = TableStream(records, selections, header, scan)
        if not quiet:
            stream.log_layout()
        yield stream


def read_table(
    path: StrPath,
    schema: Schema,
    *,
    columns: Mapping[str, str | None] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> "Table":
    """Load all rows of a table, without a trailing total row. The parameters are those of `open_table`."""
    from wordlore._io.tables.blocks import read_all_rows

    with open_table(path, schema, columns=columns, header=header, encoding=encoding, quiet=quiet) as stream:
        return read_all_rows(stream)


def detect_column_names(lines: Iterable[str], name: str) -> list[str]:
    """Return the column names if `lines` start a table with a text column, and an empty list for prose."""
    schema = Schema("texts", (Column("text", "text"),), comment=None)
    text = "".join(lines)
    # The last line may end inside a quoted cell.
    lines = (_UNCLOSED_CELL.sub("and so on", text) if '"' in text else text).splitlines(keepends=True)
    # In prose, a space follows each comma.
    if not lines or ", " in lines[0] or (records := create_record_reader(lines, name, schema, {})).separator == " ":
        return []
    with suppress(WordloreError):
        table = TableStream(records, {}, header=True)
        texts = [row.cells[table.column_indices["text"]] for row in islice(table.iter_rows(), len(lines) - 2)]
        short_names = all(len(cell.split()) <= 3 and parse_number(cell) is None for cell in table.column_names)
        if short_names and table.column_count > 1 and any(" " in text for text in texts):
            return table.column_names
    return []


def resolve_column_choices(schema: Schema, selections: Sequence[str]) -> dict[str, str | None]:
    """Map `selections`, the value of the parameter `columns`, to the schema's word columns in order."""
    names = [column.name for column in schema.columns if column.parameter in ("column", "columns")]
    if selections and len(selections) != len(names):
        raise InvalidValueError(
            f"For {schema.row_label}, give {Param('columns')} once for each of: {', '.join(names)}.",
            parameter="columns",
        )
    return dict(zip(names, selections, strict=False))


def read_words(
    path: StrPath, *, column: str | None = None, header: bool | None = None, encoding: str = "utf-8"
) -> list[str]:
    """Return the words of a list or table in order, with duplicates. A row with an empty word cell gives ""."""
    with open_table(path, WORD_LIST_SCHEMA, columns={"word": column}, header=header, encoding=encoding) as stream:
        if stream.column_count == 1:
            # Importing Polars would take longer than reading a plain list.
            words = [row.cells[0] for row in stream.iter_rows()]
        else:
            from wordlore._io.tables.blocks import read_all_rows

            words = read_all_rows(stream).frame["word"].fill_null("").to_list()
    if not any(words):
        raise WordloreError(
            f"{path} has no words in that column. Choose another with {Param('column')}.", parameter="column"
        )
    return words
