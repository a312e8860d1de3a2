"""CSV and TSV output that spreadsheets open with the right encoding and without interpreting words."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, BinaryIO

from wordlore._io.files import StrPath, get_format_suffix, open_atomic_writer
from wordlore.errors import InvalidValueError

MAX_SHEET_COLUMNS = 16_384
MAX_SHEET_ROWS = 1_048_576
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?)"
)
# Text that a spreadsheet would evaluate or convert. A plain integer is displayed unchanged, so it is excluded.
_INTERPRETED = re.compile(
    rf"""
    \s*[=+\-@].* | [\t\r].*                                           # formulas
    | true | false | \#[a-z/0]+[!?]         | \#n/a                  # booleans and error codes
    | (?!(?:0|[1-9]\d{{0,10}})\Z) [$€£(]?[.,]?\d[\d.,:/\ -]*(?:e[+-]?\d+|[%)€]|[ap]m)?   # 007, 1e5, 1/2, 9:30, 50%
    | (?:\d+[-/\ ]?)?{_MONTH}[-/\ ]?\d+ | \d+[-/\ ]?{_MONTH}           # sept2, 1-mar
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_NEEDS_QUOTING = re.compile(r'[",;\t\r\n]')


def format_cell(value: object) -> str:
    """Format one CSV field. None and NaN are empty. Text that would be interpreted gets a leading apostrophe."""
    if not isinstance(value, str):
        return "" if value is None or value != value else str(value)
    text = f"'{value}" if _INTERPRETED.fullmatch(value) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTING.search(text) else text


def format_sparse_row(columns: Sequence[int], texts: Sequence[str], width: int, zero: str, separator: str) -> str:
    """Format a row of `width` fields that has `texts` at the ascending `columns`, and `zero` elsewhere."""
    zeros = [(zero + separator) * (after - before - 1) for before, after in pairwise([-1, *columns, width])]
    return separator.join(map(str.__add__, zeros, [*texts, ""])).removesuffix(separator)


class TableWriter:
    """An open output table. Rows are written from preformatted fragments, which is faster than cell by cell."""

    def __init__(self, stream: BinaryIO, separator: str, decimal_comma: bool) -> None:
        self.stream, self.separator, self._decimal_comma = stream, separator, decimal_comma

    def format_cells(self, values: Iterable[object]) -> str:
        """Format `values` as consecutive fields of a row."""
        if self._decimal_comma:
            return self.separator.join(
                format_cell(value) if isinstance(value, str) else format_cell(value).replace(".", ",")
                for value in values
            )
        return self.separator.join(map(format_cell, values))

    def format_numbers(self, matrix: Any) -> list[str]:
        """Format each row of a NumPy `matrix` without loss of precision. NaN is empty."""
        import polars as pl

        frame = pl.from_numpy(matrix, orient="row").fill_nan(None)
        text = frame.write_csv(include_header=False, separator=self.separator)
        return (text.replace(".", ",") if self._decimal_comma else text).splitlines()

    def format_cosines(self, matrix: Any) -> Iterator[str]:
        """Format each row of `matrix`, whose values are from -1 to 1, with six decimals. NaN is empty.

        The digits come from two lookup tables, which is four times as fast as Polars.
        """
        import numpy as np

        point = "," if self._decimal_comma else "."
        prefixes = [f"{self.separator}{sign}{n // 100}{point}{n % 100:02}" for sign in ("", "-") for n in range(101)]
        starts = np.array([*prefixes, self.separator], "S8").view(np.uint64)
        ends = np.array([*(f"{n:04}" for n in range(10_000)), ""], "S4").view(np.uint32)
        # Each field is ten bytes, padded with NULs that are then deleted. `end` overlaps two bytes of `start`.
        layout = np.dtype({"names": ["start", "end"], "formats": ["u8", "u4"], "offsets": [0, 6], "itemsize": 10})
        fields = np.empty(matrix.shape[1], layout)
        for row in matrix:
            is_missing = np.isnan(row)
            millionths = np.rint(np.where(is_missing, 0, row) * 1e6).astype(np.int32)
            hundredths = np.abs(millionths) // 10_000
            fields["start"] = starts.take(np.where(is_missing, -1, hundredths + 101 * (millionths < 0)))
            fields["end"] = ends.take(np.where(is_missing, -1, np.abs(millionths) - 10_000 * hundredths))
            yield fields.tobytes().translate(None, b"\0")[1:].decode()

    def write_frame(self, frame: Any) -> None:
        """Write the rows of a Polars `frame`."""
        import polars as pl

        texts = [
            column.replace({text: format_cell(text) for text in column.unique()})
            for column in frame.select(pl.col(pl.String))
        ]
        options = {"separator": self.separator, "decimal_comma": self._decimal_comma, "quote_style": "never"}
        self.stream.write(frame.with_columns(texts).write_csv(include_header=False, **options).encode())

    def write_row(self, *fragments: str) -> None:
        """Write one row that consists of preformatted `fragments`."""
        self.stream.write((self.separator.join(fragments) + "\n").encode("utf-8", "backslashreplace"))


def validate_table_path(path: StrPath) -> None:
    """Raise `InvalidValueError` if `path` has the extension of a workbook."""
    if get_format_suffix(path) in WORKBOOK_SUFFIXES:
        raise InvalidValueError(
            f"{path}: tables can't be written as workbooks. End the name in .csv.", parameter="path"
        )


@contextmanager
def open_table_writer(path: StrPath, header: Sequence[str], *, decimal_comma: bool = False) -> Iterator[TableWriter]:
    """Write a table atomically. The separator is a tab for `.tsv`, else ";" with `decimal_comma`, else ","."""
    validate_table_path(path)
    with open_atomic_writer(path) as stream:
        # Without the byte order mark, Excel decodes the file with the system's code page.
        stream.write(codecs.BOM_UTF8)
        writer = TableWriter(
            stream, "\t" if get_format_suffix(path) == ".tsv" else ";" if decimal_comma else ",", decimal_comma
        )
        writer.write_row(writer.format_cells(header))
        yield writer


def write_table(
    path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]], *, decimal_comma: bool = False
) -> None:
    """Write a small table. Strings in `rows` are written as text, even if they look like numbers."""
    with open_table_writer(path, header, decimal_comma=decimal_comma) as writer:
        for row in rows:
            writer.write_row(writer.format_cells(row))
