"""The rows of a worksheet or a Parquet file, as strings of joined cells."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import compress
from pathlib import Path

import fastexcel
import polars as pl

from wordlore._io.files import get_format_suffix, validate_input_file
from wordlore._io.tables.records import CELL_DELIMITER
from wordlore._io.tables.writer import WORKBOOK_SUFFIXES
from wordlore.errors import WordloreError

_log = logging.getLogger(__name__)
_CELLS_PER_SLICE = 20_000


def iter_sheet_rows(path: Path, content: bytes | None, is_header: Callable[[list[str]], bool]) -> Iterator[str]:
    """Yield the rows of the sheet in `book.xlsx/Sheet`, else of the only one with data or a recognized header."""
    file, sheet_name = (path, None) if get_format_suffix(path) in WORKBOOK_SUFFIXES else (path.parent, path.name)
    try:
        workbook = fastexcel.read_excel(validate_input_file(file) if content is None else content)
        load = partial(workbook.load_sheet, header_row=None, skip_rows=0, dtypes="string")
        sheets = [load(name) for name in workbook.sheet_names if sheet_name in (None, name)]
        nonempty_sheets = [
            sheet for sheet in sheets if sheet.height and (sheet_name or sheet.visible == "visible")
        ] or sheets[:1]
        first_rows = (_list_joined_rows(pl.DataFrame(sheet)[:5]) for sheet in nonempty_sheets)
        sheets_with_header = list(
            compress(
                nonempty_sheets, (any(is_header(row.split(CELL_DELIMITER)) for row in rows) for rows in first_rows)
            )
        )
        if len(sheets_with_header or nonempty_sheets) != 1:
            names = ", ".join(workbook.sheet_names)
            raise WordloreError(f"{file} has the sheets {names}. Name one as {file}/SHEET, or save it by itself.")
        (sheet,) = sheets_with_header or nonempty_sheets
        texts, numbers = pl.DataFrame(sheet), pl.DataFrame(load(sheet.name, dtypes="float"))
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise WordloreError(f"{file} is not a readable workbook ({cause}). Save it as .xlsx or CSV.") from error
    if len(nonempty_sheets) > 1:
        _log.info("%s: reading the sheet %r.", file, sheet.name)
    # Reading as text rounds numbers to nine decimals, so such cells take their values from the numeric read.
    exact_columns = (
        pl.when(text.str.contains(r"^-?(\d+\.\d{5,9}|0)$") & (value != text.cast(pl.Float64, strict=False)))
        .then(value.cast(pl.String))
        .otherwise(text.str.strip_suffix(" 00:00:00"))
        .alias(text.name)
        for text, value in zip(texts, numbers, strict=True)
    )
    yield from _list_joined_rows(pl.select(exact_columns))


@contextmanager
def report_parquet_errors(file_name: object) -> Iterator[None]:
    """Convert the errors of Polars to a `WordloreError` that names the file."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise WordloreError(f"{file_name} is not a readable Parquet file ({error}). Copy it again.") from error


def scan_parquet(path: Path, content: bytes | None) -> pl.LazyFrame:
    """Return a scan without nested columns. A list of numbers or words becomes one string, with spaces in it."""
    with report_parquet_errors(path):
        scan = pl.scan_parquet(
            validate_input_file(path) if content is None else content, glob=False, hive_partitioning=False
        )
        return scan.select(
            _flatten_column(pl.nth(index), dtype) for index, dtype in enumerate(scan.collect_schema().dtypes())
        )


def iter_parquet_rows(scan: pl.LazyFrame, path: Path) -> Iterator[str]:
    """Yield the column names and then each row, with joined cells. Rows are converted only as they are needed."""
    with report_parquet_errors(path):
        # pandas stores an unnamed index under this name.
        yield CELL_DELIMITER.join("" if name.startswith("__index_level_") else name for name in scan.collect_schema())
        for batch in scan.collect_batches(chunk_size=2000):
            for rows in batch.iter_slices(max(200, _CELLS_PER_SLICE // batch.width)):
                yield from _list_joined_rows(rows)


def _flatten_column(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        return cells.cast(pl.List(pl.String)).list.join(" ")
    # No schema has binary, struct or duration columns, so they are read as empty.
    is_unsupported = dtype.is_nested() or dtype in (pl.Binary, pl.Duration)
    return cells.is_null().cast(pl.String).str.head(0) if is_unsupported else cells


def join_cells(frame: pl.DataFrame) -> pl.Series:
    """Return each row of `frame` as text, with `CELL_BREAK` between its cells."""
    cells = pl.all().cast(pl.String).fill_null("").str.replace_all(CELL_DELIMITER, " ", literal=True)
    return frame.select(pl.concat_str(cells, separator=CELL_DELIMITER)).to_series()


def _list_joined_rows(frame: pl.DataFrame) -> list[str]:
    return join_cells(frame).to_list() if frame.width else []
