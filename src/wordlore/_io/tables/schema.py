"""Declarations of the columns that a table must have, and the schemas that several readers share."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, count
from typing import Literal

_PUNCTUATION = re.compile(r"[\W_]")
WORD_COLUMN_PATTERNS = (
    r"(english|stimulus|target|test)?words?(list|form)?|stimul(us|i)",
    r"(term|lemma|token|phrase|mot|palabra|palavra)s?|entry|wort|wörter|parola|woord|ord|słowo|слово|كلمة|词|単語|단어",
    r"(item|concept|prime|target|cue)s?|key|word\d",
)
REMARK_COLUMN_PATTERN = (
    "(remark|note|comment|commentaire|remarque|nota|comentario)s?|(bemerkung|anmerkung|notiz|opmerking)(en)?"
    "|kommentare?|observaciones|примечани[ея]|备注|備考"
)


@dataclass(frozen=True)
class Column:
    """A column to find: by the caller's selection, else by its name, else as the only one of its type.

    Attributes:
        name: The column's name in messages and in `Table.frame`.
        kind: The type of its content.
        name_patterns: Patterns for `match_column_names`, in order of priority.
        parameter: The Python parameter that selects the column.
        optional: Whether the column may be absent. It is then found only by selection or by name.
        nullable: Whether a cell may be empty, and is then null.
        position: The index among several candidate columns. If it is None, several candidates are an error.
    """

    name: str
    kind: Literal["word", "text", "label", "number"] = "word"
    name_patterns: tuple[str, ...] = ()
    parameter: str = "column"
    optional: bool = False
    nullable: bool = False
    position: int | None = None


@dataclass(frozen=True)
class Schema:
    """The expected structure of a table.

    Attributes:
        row_label: The plural noun for the rows in messages, such as "pairs".
        columns: The columns to find.
        reads_extra_columns: Whether the caller also reads the columns that are not in `columns`.
        ragged: Whether rows may differ in length.
        comment: The pattern of comment lines.
        symbol_values: The numeric value of each lowercase symbol that a numeric column may contain.
        header_function: The public function to which errors refer for `header`, if not all callers have that parameter.
    """

    row_label: str
    columns: tuple[Column, ...]
    reads_extra_columns: bool = False
    ragged: bool = False
    comment: str | None = "#( .*)?"
    symbol_values: Mapping[str, float] = field(default_factory=dict)
    header_function: str | None = None

    @property
    def required(self) -> list[Column]:
        return [column for column in self.columns if not column.optional]

    @property
    def has_text(self) -> bool:
        return any(column.kind == "text" for column in self.columns)

    @property
    def requirement_text(self) -> str:
        return f"Each row needs: {', '.join(column.name for column in self.required)}."

    def get_parameter(self, column: Column) -> str:
        """Return the parameter that selects `column`. It is `columns` if several columns have the default one."""
        is_shared = sum(other.parameter == "column" for other in self.columns) > 1
        return "columns" if is_shared and column.parameter == "column" else column.parameter


def match_column_names(cells: Sequence[str], pattern: str) -> list[int]:
    """Return the indices of the `cells` that match `pattern`, ignoring case, spaces and punctuation."""
    return list(compress(count(), map(re.compile(pattern).fullmatch, map(_normalize_column_name, cells))))


@lru_cache(1024)
def _normalize_column_name(cell: str) -> str:
    return _PUNCTUATION.sub("", cell.lower())


def find_column_index(column_names: Sequence[str], name: str) -> int | None:
    """Return the index of `name` in `column_names`, or None. An exact match has priority over a caseless one."""
    folded = [cell.casefold() for cell in column_names]
    if name in column_names:
        return column_names.index(name)
    return folded.index(name.strip().casefold()) if name.strip().casefold() in folded else None


_PAIR_MEMBER = "(word|w|term|item|token|lemma|concept|wort|mot|palabra|слово)"
# In a frequency list, `# 120` is a token and its count.
WORD_LIST_SCHEMA = Schema(
    "words", (Column("word", name_patterns=WORD_COLUMN_PATTERNS, nullable=True),), comment=r"# (\D|\d+\D).*"
)
PAIR_COLUMNS = (
    Column(
        "word1", name_patterns=(f"{_PAIR_MEMBER}[1a]|first(word|term)?", "(prime|cue)(word)?|source|left", "stimulus")
    ),
    Column("word2", name_patterns=(f"{_PAIR_MEMBER}[2b]|second(word|term)?", "target(word)?|right", "response")),
)
