"""The CoNLL-U parser that corpora, treebank lexicons and tagger datasets share."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from wordlore.errors import UnreadableError

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
ID, FORM, UPOS, MISC = map(COLUMNS.index, ("id", "form", "upos", "misc"))
_DETECTION_LINE_COUNT = 200

# A multiword token, whose id is a range such as 3-4, is the written form of the words that follow it.
type LineType = Literal["word", "multiword", "comment", "blank"]


def is_conllu(lines: Iterable[str]) -> bool:
    """Return whether the first `lines` include a CoNLL-U word with the id 1."""
    head = islice(lines, _DETECTION_LINE_COUNT)
    return any(line.startswith("1\t") and line.count("\t") == len(COLUMNS) - 1 for line in head)


def parse_conllu(lines: Iterable[str], file_name: object) -> Iterator[tuple[int, LineType, list[str]]]:
    """Yield the line number, type and fields of each of `lines`. A comment or a blank line is a single field.

    Empty nodes, whose id is a decimal such as 3.1, are skipped. Extra columns after the tenth are allowed.
    Raise `UnreadableError` for a line with too few columns or an invalid id.
    """
    for line_number, line in enumerate(lines, 1):
        fields = line.rstrip("\r\n").split("\t")
        token_id, has_all_columns = fields[ID], len(fields) >= len(COLUMNS)
        if has_all_columns and token_id.isdecimal():
            yield line_number, "word", fields
        elif line.startswith("#"):
            yield line_number, "comment", [line]
        elif not line.strip():
            yield line_number, "blank", [line]
        elif has_all_columns and all(map(str.isdecimal, token_id.split("-", 1))):
            yield line_number, "multiword", fields
        elif not (has_all_columns and all(map(str.isdecimal, token_id.split(".", 1)))):
            raise UnreadableError(
                f"{file_name}, line {line_number}: CoNLL-U needs a numeric id and {len(COLUMNS)} tab-separated "
                f"columns, got the id {token_id[:20]!r} and {len(fields)} columns"
            )
