"""Tables in text, workbook and Parquet files. `read_table` and `open_table` read them according to a `Schema`."""

from wordlore._io.tables.cells import normalize_label, parse_number
from wordlore._io.tables.columns import NoSuchColumnError
from wordlore._io.tables.dialect import strip_markdown
from wordlore._io.tables.readers import (
    detect_column_names,
    is_binary_table,
    open_table,
    read_table,
    read_words,
    resolve_column_choices,
)
from wordlore._io.tables.schema import Column, Schema, find_column_index
from wordlore._io.tables.stream import EmptyTableError

__all__ = [
    "Column",
    "EmptyTableError",
    "NoSuchColumnError",
    "Schema",
    "detect_column_names",
    "find_column_index",
    "is_binary_table",
    "normalize_label",
    "open_table",
    "parse_number",
    "read_table",
    "read_words",
    "resolve_column_choices",
    "strip_markdown",
]
