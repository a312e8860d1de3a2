"""Splitting of lines into rows of cells for a known separator, with quoting and comments."""

import csv
import re
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, tee
from typing import NamedTuple

from wordlore._io.tables.schema import WORD_LIST_SCHEMA, Schema
from wordlore.errors import WordloreError
from wordlore.naming import Param

# A row's line number, and its cells joined by `CELL_DELIMITER`. Polars splits strings faster than it converts lists.
Record = tuple[int, str]
CELL_DELIMITER = "\0"
QUOTED = r'"(?:[^"]|"")*+"'

_NONBLANK_CHARACTER = re.compile(rf"[^{CELL_DELIMITER}\s]")
_TAB_CELL = rf'(?: *{QUOTED}|(?! *")[^\t]*+)'
_WELL_QUOTED = re.compile(rf"{_TAB_CELL}(?:\t{_TAB_CELL})*")
_UNCLOSED_QUOTE = re.compile(rf'(?:{_TAB_CELL}\t)* *"(?:[^"]|"")*+')
# Only ASCII spaces and tabs are separators, because a word may contain a no-break space.
_SPACED_CELL = re.compile(r'"(?! )((?:[^"]|"")*+)"(?![^ \t])|([^ \t]+)')
_FIELD_LIMIT_LOCK = threading.RLock()


class Row(NamedTuple):
    """The line on which a row starts, and its stripped cells."""

    line: int
    cells: list[str]

    @classmethod
    def from_record(cls, record: Record) -> "Row":
        return cls(record[0], list(map(str.strip, record[1].split(CELL_DELIMITER))))

    @property
    def nonempty_cells(self) -> list[str]:
        return list(filter(None, self.cells))

    def __str__(self) -> str:
        text = " | ".join(self.cells).rstrip(" |")
        return repr(text if len(text) <= 80 else text[:77] + "...")


@dataclass
class RecordReader:
    """An iterable over the nonempty rows. Lines that match `schema.comment` are collected in `comments`.

    If `separator` is `CELL_DELIMITER`, as for a workbook, each line is a complete row without quoting.
    """

    lines: Iterable[str]
    name: object
    schema: Schema
    separator: str
    modal_tab_count: int = 0
    comments: dict[int, str] = field(default_factory=dict)
    lines_read: int = 0

    def __post_init__(self) -> None:
        (self.lines,) = tee(self.lines, 1)

    def peek_lines(self) -> Iterator[str]:
        """Return an iterator over the remaining lines that doesn't consume them."""
        return tee(self.lines)[1]

    def skip_lines(self, count: int) -> None:
        deque(islice(self.lines, count), 0)
        self.lines_read += count

    def __iter__(self) -> Iterator[Record]:
        comment, separator, lines = self.schema.comment, self.separator, self.lines
        is_comment = re.compile(comment or "").fullmatch
        match_quoted_first_cell = re.compile(f'"([^"]*)"({re.escape(separator)}[^"]*)').fullmatch
        for line in lines:
            line_number = self.lines_read = self.lines_read + 1
            text = line.rstrip("\r\n")
            if CELL_DELIMITER in text and separator != CELL_DELIMITER:
                raise WordloreError(
                    f"{self.name}, line {line_number} contains a NUL character. "
                    f"For UTF-16 text, use {Param('encoding', 'utf-16')}.",
                    parameter="encoding",
                )
            if comment and is_comment(text):
                self.comments[line_number] = text.rstrip(CELL_DELIMITER)
                continue
            if separator == " ":
                text = CELL_DELIMITER.join(self._split_at_spaces(text))
            elif '"' not in text or separator == CELL_DELIMITER:
                text = text.replace(separator, CELL_DELIMITER)
            elif quoted := match_quoted_first_cell(text):
                # R writes vectors in this form. The csv module would take 50% longer to parse them.
                text = quoted[1] + quoted[2].replace(separator, CELL_DELIMITER)
            elif separator == "\t" and self._has_literal_quotes(text, self.peek_lines()):
                text = text.replace(separator, CELL_DELIMITER)
            else:
                text, line_count = self._parse_quoted_row(chain([line], lines), line_number)
                self.lines_read += line_count - 1
            if text[:1].isalnum() or _NONBLANK_CHARACTER.search(text):
                yield line_number, text

    def _parse_quoted_row(self, lines: Iterator[str], line_number: int) -> tuple[str, int]:
        """Parse the next row with the csv module. Return its joined cells and its line count."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        # A cell may contain a long document. The field size limit is global to the process, so it is restored.
        with _FIELD_LIMIT_LOCK:
            limit = csv.field_size_limit(2**31 - 1)
            try:
                return CELL_DELIMITER.join(next(reader)), reader.line_num
            except csv.Error as error:
                raise WordloreError(
                    f"{self.name}, line {line_number}: a quoted cell is malformed ({error}). "
                    'Enclose the cell in quotes and double each " inside it.'
                ) from error
            finally:
                csv.field_size_limit(limit)

    def _split_at_spaces(self, line: str) -> Iterable[str]:
        matches = _SPACED_CELL.findall(line) if '"' in line else []
        cells = [unquoted or quoted.replace('""', '"') for quoted, unquoted in matches]
        if self.schema.has_text and len(cells) != 2:
            return line.split(maxsplit=1)
        return cells or filter(None, line.replace("\t", " ").split(" "))

    def _has_literal_quotes(self, line: str, next_lines: Iterator[str]) -> bool:
        """Return whether the quotes in a tab-separated `line` are literal characters, as many programs write them.

        An unclosed quote starts a multiline cell, unless this line and the next both have `modal_tab_count` tabs.
        """
        if _UNCLOSED_QUOTE.fullmatch(line):
            if self.schema is WORD_LIST_SCHEMA and not self.modal_tab_count:
                # A word never spans lines, and `"` is a token.
                return True
            next_line = next((text for text in next_lines if text.strip() and not text.startswith("# ")), line)
            return 0 < self.modal_tab_count == line.count("\t") == next_line.count("\t")
        cells = line.split("\t") if line.count("\t") == self.modal_tab_count else [line]
        return not all(map(_WELL_QUOTED.fullmatch, cells))
