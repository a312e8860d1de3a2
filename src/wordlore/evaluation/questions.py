"""Readers of analogy questions: Google's sections, tables of four words, and BATS's lists of pairs."""

import logging
import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, read_table, resolve_column_choices

_SECTION_PATTERN = re.compile(r'\s*"?:\s*([^\s,;"].*?)["\s,;|]*')
_QUESTION_SCHEMA = Schema(
    "analogies",
    (
        Column("word1", name_patterns=("(word|w|term)?[1a]",)),
        Column("word2", name_patterns=("(word|w|term)?[2b]",)),
        Column("word3", name_patterns=("(word|w|term)?[3c]",)),
        Column("word4", name_patterns=("(word|w|term)?[4d]", "target|answer|expected")),
        Column("section", "label", ("type|section|category|relation",), parameter="", optional=True, position=0),
    ),
    comment=f"{_SECTION_PATTERN.pattern}|#( .*)?",
)


class Question(NamedTuple):
    """`a` is to `b` as `c` is to any of the `answers`."""

    a: str
    b: str
    c: str
    answers: tuple[str, ...]
    section: str = ""


def read_questions(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    header: bool | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> list[Question]:
    """Read rows of four words. A line `: name` starts a section, and `x/y` as the answer accepts either word."""
    selected = resolve_column_choices(_QUESTION_SCHEMA, columns)
    table = read_table(path, _QUESTION_SCHEMA, columns=selected, header=header, encoding=encoding, quiet=quiet)
    sections = {
        line: match[1] for line, text in table.layout.comments.items() if (match := _SECTION_PATTERN.fullmatch(text))
    }
    section_lines, section_names, rows = list(sections), ["", *sections.values()], table.frame.rows()
    if section_lines and len(rows) > 1 and rows[0][0] < section_lines[0] < rows[1][0]:
        # A single line above the first section is a title, even if it has four words.
        logging.getLogger(__name__).info("%s, line %d is skipped as a title.", path, rows.pop(0)[0])
    return [
        Question(a, b, c, _split_alternatives(d), *(section_cell or [section_names[bisect(section_lines, line)]]))
        for line, a, b, c, d, *section_cell in rows
    ]


def build_questions_from_pairs(pairs: Iterable[Sequence[str]], section: str) -> list[Question]:
    """Return a question for each ordered combination of two of `pairs`, as in BATS."""
    return [
        Question(a, _split_alternatives(b)[0], c, _split_alternatives(d), section)
        for (a, b), (c, d) in permutations(pairs, 2)
    ]


def _split_alternatives(cell: str) -> tuple[str, ...]:
    return (cell,) if "/" not in cell else tuple(dict.fromkeys(filter(None, [*cell.split("/"), cell])))
