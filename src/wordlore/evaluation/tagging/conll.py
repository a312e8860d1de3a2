"""A reader of tagged sentences in CoNLL columns or CoNLL-U: one token per line, an empty line after each sentence."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wordlore._io import conllu
from wordlore._io.files import StrPath, open_text
from wordlore._io.tables import Column, Schema, is_binary_table, open_table, resolve_column_choices
from wordlore.errors import WordloreError

_TAGGED_SCHEMA = Schema(
    "tagged sentences",
    (
        Column("word", name_patterns=("words?|tokens?|form",), position=0),
        Column("tag", "label", ("tags?|labels?|[ux]?pos|postag|chunk|ner",), "tag_column", position=-1),
    ),
    # `#` is also a token, and a tag.
    comment=r"(#\s*([\w.:-]+( [\w.:-]+)* = |new(doc|par)\b)|# [\w ]+: \S|-DOCSTART-).*",
)
MAX_SENTENCE_LENGTH = 5000
# A word may be a no-break space, which is stripped. The tagger needs at least one character.
_BLANK_WORD = "\u00a0"

# The (word, tag) pairs of each sentence, by the number of its first line.
type _Sentences = dict[int, list[tuple[str, str]]]


class TaggedSentence(NamedTuple):
    words: tuple[str, ...]
    tags: tuple[str, ...]


def read_tagged_sentences(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    tag_column: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    quiet: bool = False,
) -> list[TaggedSentence]:
    """Read `path`. `tag_column` is a column's name or number from 1, and defaults to the last column, or to UPOS."""
    selected = resolve_column_choices(_TAGGED_SCHEMA, columns) | {"tag": tag_column}
    lines = None
    if not is_binary_table(path):
        with open_text(path, encoding) as text:
            lines = list(text)
    if lines and conllu.is_conllu(lines):
        sentences = _read_conllu_sentences(path, lines, selected.get("word") or "form", tag_column or "upos")
    else:
        sentences = _read_table_sentences(
            path, columns=selected, content=lines, header=header, encoding=encoding, quiet=quiet
        )
    for line, tokens in sentences.items():
        if len(tokens) > MAX_SENTENCE_LENGTH:
            raise WordloreError(
                f"{path}, line {line} starts a sentence of {len(tokens):,} tokens, and the maximum is "
                f"{MAX_SENTENCE_LENGTH:,}. Put an empty line after each sentence."
            )
    return [TaggedSentence(*zip(*tokens, strict=True)) for tokens in sentences.values()]


def _read_table_sentences(path: StrPath, **options: Any) -> _Sentences:
    sentences: _Sentences = {}
    with open_table(path, _TAGGED_SCHEMA, **options) as table:
        word_index, tag_index, previous_line = table.column_indices["word"], table.column_indices["tag"], -1
        for row in table.iter_rows():
            if not row.cells[tag_index]:
                raise WordloreError(f"{path}, line {row.line} has no tag: {row}. Complete or remove it.")
            if row.line > previous_line + 1 and not all(
                line in table.comments for line in range(previous_line + 1, row.line)
            ):
                tokens = sentences[row.line] = []
            tokens.append((row.cells[word_index] or _BLANK_WORD, row.cells[tag_index]))
            previous_line = row.line
    return sentences


def _read_conllu_sentences(path: StrPath, lines: list[str], word_column: str, tag_column: str) -> _Sentences:
    word_index, tag_index = _find_conllu_column(path, word_column), _find_conllu_column(path, tag_column)
    sentences: _Sentences = {}
    first_line = None
    for line_number, line_type, fields in conllu.parse_conllu(lines, path):
        if line_type == "blank":
            first_line = None
        elif line_type == "word":
            if not (tag := fields[tag_index].strip()):
                raise WordloreError(f"{path}, line {line_number} has no tag. Complete or remove it.")
            first_line = first_line or line_number
            sentences.setdefault(first_line, []).append((fields[word_index].strip() or _BLANK_WORD, tag))
    return sentences


def _find_conllu_column(path: StrPath, column: str) -> int:
    """Return the index of `column`, which is the name of a CoNLL-U column or its number from 1."""
    for index, name in enumerate(conllu.COLUMNS):
        if column.lower() in (name, str(index + 1)):
            return index
    raise WordloreError(f"{path} has no column {column!r}. Its columns are: {', '.join(conllu.COLUMNS)}.")
