"""CSV and TSV: a column of words, then a column for each dimension."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from wordlore._io.files import decode_stream
from wordlore._io.tables import Column, Schema, is_binary_table, open_table, writer
from wordlore._io.tables.schema import WORD_COLUMN_PATTERNS
from wordlore._io.tables.stream import TableStream
from wordlore._runtime.parallel import open_thread_pool
from wordlore.errors import WordloreError
from wordlore.formats.export import Export, get_column_names
from wordlore.formats.rows import MAX_WORD_BYTES, LoadOptions, RowCollector
from wordlore.formats.source import VectorFile
from wordlore.formats.text import MAX_POLARS_COLUMNS, Block, parse_regular_chunk
from wordlore.formats.text_output import write_rows
from wordlore.naming import Call
from wordlore.vectors import Array, Part, Vectors

if TYPE_CHECKING:
    from wordlore._io.tables.typed_table import Table

_VALUES_PER_BLOCK = 1 << 19
_THREAD_COUNT = 2
_SCHEMA = Schema(
    "vectors",
    (Column("word", name_patterns=WORD_COLUMN_PATTERNS, position=0),),
    reads_extra_columns=True,
    comment=None,
    header_function="load",
)
# Column names such as `V1`, `d0` and `left_7` only number the dimensions, and are not feature names.
_NUMBERED_NAME = re.compile(r"[^\W\d]*[ .]?\d+")


def read_delimited(source: VectorFile, options: LoadOptions) -> Vectors:
    from wordlore._io.tables.blocks import iter_tables

    with ExitStack() as stack:
        name, is_binary = source.name, is_binary_table(source.name)
        content = source.stream.read() if is_binary else stack.enter_context(decode_stream(source.stream, name))
        layout = stack.enter_context(open_table(name, _SCHEMA, header=options.header, content=content))
        if not layout.extra_columns or not set(layout.extra_columns) <= set(layout.numeric_columns):
            raise WordloreError(
                f"{name} is not a table of vectors: its rows must contain a word and then only numbers. "
                f"For a table of words and their features, use: {Call('build_lexicon', files=name)}"
            )
        rows = RowCollector(name, options, len(layout.extra_columns), None, None)
        batch_size = _VALUES_PER_BLOCK // layout.column_count + 1
        pool = stack.enter_context(open_thread_pool(_THREAD_COUNT))
        for table in iter_tables(layout, batch_size):
            words, values = _parse_table(table)
            rows.add_rows(words, values)
            batches = () if rows.is_complete else _peek_line_batches(layout, batch_size)
            for block in pool.map(partial(_parse_line_batch, layout), batches):
                if block is None or rows.is_complete:
                    break
                layout.reader.skip_lines(len(block.words))
                rows.add_rows(*block)
            if rows.is_complete:
                break
    vectors, columns = rows.build_vectors(), {index: column for column, index in enumerate(layout.extra_columns)}
    if vectors.index_to_key[-1:] == words[-1:] and table.has_total_row(
        lambda index: vectors.vectors[:-1, [columns[index]] if index in columns else []]
    ):
        vectors = vectors.take(range(len(vectors) - 1))
    feature_names = [_unescape_cell(layout.column_names[index]) for index in columns if layout.column_names]
    if all(map(_NUMBERED_NAME.fullmatch, feature_names)):
        return vectors
    return vectors.with_parts(Part(vectors.vectors, feature_names))


def _peek_line_batches(layout: TableStream, batch_size: int) -> Iterator[list[str]]:
    """Yield batches of unread lines that Polars may be able to parse directly, which is twice as fast as splitting.

    The last row is never included, because it may be a total.
    """
    is_regular = layout.separator in ",;\t" and layout.extra_columns == list(range(1, layout.column_count))
    # With `decimal_comma`, Polars would still parse the point in 1.234 as a decimal separator.
    if is_regular and layout.decimal == "." and layout.column_count <= MAX_POLARS_COLUMNS:
        unread_lines, pending = layout.reader.peek_lines(), list[str]()
        for next_lines in iter(lambda: list(islice(unread_lines, batch_size)), []):
            if "\n" in next_lines or not next_lines[-1].strip(f'{layout.separator}" \t\n'):
                return
            if lines := [*pending, *next_lines[:-1]]:
                yield lines
            pending = [next_lines[-1]]


def _parse_line_batch(layout: TableStream, lines: list[str]) -> Block | None:
    parsed = parse_regular_chunk(b"".join(map(str.encode, lines)), layout.column_count - 1, separator=layout.separator)
    if isinstance(parsed, bytes):
        return None
    words = list(map(str.strip, parsed.words))
    # Concatenated files repeat their header.
    if not all(words) or re.search('["\0]', "".join(words)) or not set(layout.column_names[:1]).isdisjoint(words):
        return None
    return Block(list(map(_unescape_cell, words)), parsed.values)


def _parse_table(table: "Table") -> tuple[list[str], Array]:
    words, values = table.frame["word"], table.parse_numbers(table.layout.extra_columns, float32=True)
    table.reject_rows(
        words.str.len_bytes() > MAX_WORD_BYTES, f"the word is longer than the limit of {MAX_WORD_BYTES:,} bytes"
    )
    table.reject_rows((values != values).any(axis=1), "a number is missing")
    return list(map(_unescape_cell, words.to_list())), values


def _unescape_cell(cell: str) -> str:
    """Remove the leading apostrophe that keeps a spreadsheet from interpreting `cell`."""
    return cell[1:] if cell.startswith("'") and writer.format_cell(cell[1:]) == writer.format_cell(cell) else cell


def write_delimited(export: Export, path: Path) -> None:
    export.validate_words("A table", "\n\r\0")
    export.reject_words("A table", lambda word: word != word.strip() or _unescape_cell(word) != word)
    with writer.open_table_writer(path, ["word", *get_column_names(export.vectors)]) as table_writer:
        cells = ((list(map(writer.format_cell, words)), values) for words, values in export.iter_blocks())
        write_rows(table_writer.stream, cells, table_writer.separator)
