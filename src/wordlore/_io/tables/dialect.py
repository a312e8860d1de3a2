"""Dialect detection for text tables: the separator, leading comments and Markdown syntax."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice, product, takewhile

from wordlore._io.tables.cells import parse_number
from wordlore._io.tables.header import is_header_row
from wordlore._io.tables.records import QUOTED, RecordReader
from wordlore._io.tables.schema import Schema

_QUOTED_CELL = re.compile(rf'(?<![^\n\t;|, ]){QUOTED}(?![^\r\n\t;|, ])|(?<=[\t;|,])"(?:[^"]|"")*+\Z')
# A comma between digits is a decimal separator if its line also contains spaces.
_SEPARATING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|^\S+$")
_MARKDOWN_RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+\s*(:?-+:?\s*)?")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 280, 200_000


def strip_markdown(lines: Iterable[str]) -> Iterator[str]:
    """Remove a code fence and the borders of a Markdown table. Removed lines become empty, to keep line numbers."""
    lines = iter(lines)
    head = list(islice(lines, 10))
    lines = chain(head, lines)
    if re.fullmatch(r"```[\w-]*\s*", next(filter(str.strip, head), "")):
        lines = ("\n" if line.startswith("```") else line for line in lines)
    # After a quotation mark, a delimiter row may be part of a quoted cell.
    for previous_line, line in zip(takewhile(lambda line: '"' not in line, head), head[1:], strict=False):
        if "|" in previous_line and _MARKDOWN_RULE.fullmatch(line):
            return ("\n" if text == line else text.lstrip(" ").removeprefix("|") for text in lines)
    return lines


def create_record_reader(
    lines: Iterable[str], name: object, schema: Schema, selections: Mapping[str, str]
) -> RecordReader:
    """Detect the separator from the first of `lines`, and return a reader for all of them."""
    lines = strip_markdown(lines)
    head = list(islice(lines, 20))
    max_line_length = max(map(len, head), default=1) or 1
    head += islice(lines, min(_SAMPLE_LINES, _SAMPLE_CHARACTERS // max_line_length))
    declaration = re.fullmatch(r"sep=(.)\s*", "".join(head[:1]), re.IGNORECASE)
    head = ["\n", *head[1:]] if declaration else _blank_leading_comments(head)
    is_comment = re.compile(schema.comment or "").fullmatch
    sample = [line for line in head if line.strip() and not is_comment(line.rstrip("\r\n"))]
    modal_tab_count = Counter([line.count("\t") for line in sample] or [0]).most_common(1)[0][0]
    separator = declaration[1] if declaration else _detect_separator(sample, schema, selections)
    return RecordReader(chain(head, lines), name, schema, separator, modal_tab_count)


def _blank_leading_comments(head: list[str]) -> list[str]:
    """Blank leading `; text` comments, unless they are semicolon-separated rows with an empty first cell."""
    leading_lines = list(takewhile(re.compile(r";+(\s|\w|$)|\s*$").match, head))
    rest = head[len(leading_lines) :]
    has_semicolons = ";" in "".join(rest[:1] or head[-1:])
    return [line if has_semicolons and not re.fullmatch(r"; [^;]*", line) else "\n" for line in leading_lines] + rest


def _detect_separator(sample: list[str], schema: Schema, selections: Mapping[str, str]) -> str:
    """Return the separator that yields a recognized header, else the first that most lines have, else a tab."""
    is_header = partial(is_header_row, schema=schema, selections=selections)
    first_lines = [line.replace('"', "").strip() for line in sample[:10]]
    if '"' in (unquoted := "".join(sample)):
        # Separators inside quoted cells don't count.
        unquoted = _QUOTED_CELL.sub(lambda cell: re.sub(r'[\s;|,"]', "", cell[0][:40]), unquoted)
    lines = [line.strip(" \r") for line in unquoted.split("\n") if line.strip(" \r\t;,")]
    candidates = "\t;|," if any(_SEPARATING_COMMA.search(line) for line in lines if "," in line) else "\t;|"
    common = [separator for separator in candidates if _is_common_separator(separator, lines, schema)]
    # A header may follow a title. For a separator that most lines lack, only the first line is considered.
    for separator, line in [*product(common, first_lines), *product(candidates, first_lines[:1])]:
        if separator in line and all(cells := line.split(separator)) and is_header(cells):
            return separator
    if first_lines and is_header(first_lines[:1]) and (schema.has_text or not common):
        return "\t"
    if common:
        return common[0]
    if len(schema.columns) == 1 and not (schema.reads_extra_columns or schema.has_text):
        return " " if _is_frequency_list(lines, is_header) else "\t"
    return " " if 2 * sum(" " in line for line in lines) > len(lines) else "\t"


def _is_common_separator(separator: str, lines: list[str], schema: Schema) -> bool:
    titles = takewhile(lambda line: separator not in line, lines[: min(3, len(lines) // 2)])
    counts = [line.count(separator) for line in lines[len(list(titles)) :]]
    if schema.has_text and separator != "\t":
        # Sentences contain commas too, but their count varies between lines.
        return max(Counter(filter(None, counts)).values(), default=0) > 0.8 * len(counts)
    return 2 * sum(map(bool, counts)) > len(counts)


def _is_frequency_list(lines: list[str], is_header: Callable[[list[str]], bool]) -> bool:
    """Return whether all lines after the header end in a number. In other word lists, spaces are part of phrases."""
    has_count = [parse_number(line.rpartition(" ")[2]) is not None and " " in line for line in lines]
    start = has_count.index(True) if any(has_count) else 0
    return sum(has_count) > 1 and all(has_count[start:]) and (not start or is_header(lines[start - 1].split()[:1]))
