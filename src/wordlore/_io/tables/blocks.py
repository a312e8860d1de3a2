"""The rows of an open table as Polars frames, one block at a time.

In a regular block, each line is a row and each separator ends a cell, so the block is converted in bulk. `RecordReader`
parses any other block line by line.
"""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from wordlore._io.tables.records import CELL_DELIMITER, RecordReader
from wordlore._io.tables.stream import TableStream
from wordlore._io.tables.typed_table import Table

# Python treats the four information separators as whitespace, and Polars doesn't.
_BLANK_ROW = r'^[\x00\s\x1c-\x1f"]*$'
_SINGLE_SPACED_ROW = r'^[^\x00\t"]+(?:\x00[^\x00\t"]+)*$'
_CELL = r'(?:"[^\x00"]*"|[^\x00" ][^\x00"]*)?'
_SIMPLY_QUOTED_ROW = rf"^{_CELL}(?:\x00{_CELL})*$"


def iter_tables(layout: TableStream, batch_size: int) -> Iterator[Table]:
    """Yield the unread rows of `layout`, about `batch_size` at a time."""
    if (scan := _get_numeric_scan(layout)) is None:
        return (Table(layout, block) for block in iter_record_frames(layout, batch_size))
    from wordlore._io.tables.parquet import iter_parquet_tables

    return iter_parquet_tables(layout, scan, batch_size)


def read_all_rows(layout: TableStream) -> Table:
    """Return all rows of `layout`, without a trailing total row."""
    if (scan := _get_numeric_scan(layout)) is None:
        return Table(layout, pl.concat(iter_record_frames(layout, 20_000), rechunk=True)).drop_total_row()
    from wordlore._io.tables.parquet import iter_parquet_tables

    (table,) = iter_parquet_tables(layout, scan, None)
    return table.drop_total_row()


def _get_numeric_scan(layout: TableStream) -> pl.LazyFrame | None:
    """Return the scan of a Parquet file that has a numeric column. Any other table is read as text."""
    dtypes = [] if layout.scan is None else layout.scan.collect_schema().dtypes()
    return layout.scan if any(dtype.is_numeric() for dtype in dtypes) else None


def iter_record_frames(layout: TableStream, batch_size: int) -> Iterator[pl.DataFrame]:
    """Yield the unread rows as frames with the columns `line` and `text`, which has the joined cells."""
    records = list(islice(layout.records, layout.sample_size))
    while True:
        if records:
            yield pl.DataFrame(list(zip(*records, strict=True)), {"line": pl.Int64, "text": pl.String}, orient="col")
        while (texts := _peek_regular_rows(layout.reader, batch_size)) is not None and layout.header_text not in texts:
            first_line = layout.reader.lines_read + 1
            layout.reader.skip_lines(len(texts))
            yield pl.select(line=pl.int_range(first_line, first_line + len(texts)), text=texts)
        if not (records := list(islice(layout.records, batch_size))):
            return


def _peek_regular_rows(reader: RecordReader, count: int) -> pl.Series | None:
    """Return the joined cells of the next `count` lines, or None unless all of these lines are regular."""
    lines, separator, schema = list(islice(reader.peek_lines(), count)), reader.separator, reader.schema
    text = "".join(lines).removesuffix("\n")
    if not lines or separator == CELL_DELIMITER or CELL_DELIMITER in text or "\r" in text:
        return None
    texts = _split_lines(text.replace(separator, CELL_DELIMITER))
    if len(texts) != len(lines) or texts.str.contains(_BLANK_ROW).any():
        return None
    if schema.comment and _split_lines(text).str.contains(f"^(?:{schema.comment})$").any():
        return None
    if separator != " " and '"' not in text:
        return texts
    if schema.has_text or not texts.str.contains(_SINGLE_SPACED_ROW if separator == " " else _SIMPLY_QUOTED_ROW).all():
        return None
    return texts.str.replace_all('"', "", literal=True)


def _split_lines(text: str) -> pl.Series:
    return pl.Series([text]).str.split("\n").explode()
