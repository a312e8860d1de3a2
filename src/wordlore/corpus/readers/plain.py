"""Plain text, in which WikiExtractor's `<doc>` lines start and end articles."""

import html
import re
from collections.abc import Iterator
from itertools import chain

from wordlore.corpus.cleaning import MAX_MENTION_DISTANCE
from wordlore.corpus.readers import decoding
from wordlore.corpus.readers.base import NotTextError, OpenFile, Utf8Document
from wordlore.corpus.readers.table import reject_table
from wordlore.corpus.readers.utf8 import count_characters
from wordlore.corpus.searching import find_matches
from wordlore.naming import Param

ARTICLE_LINE = re.compile(rb"<(?<![^\n]<)(?:doc(?: [^\n]*)?|/doc)>[ \t]*(?=\n|\Z)")
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_VECTOR_ROWS = re.compile(r"(?:\d+ \d+\n)?(?:\S+(?: -?\d+[.e][-+\de]+){8,}+ ?(?:\n|\Z)){2}")
# A file of vectors has a number as the second field of its first line.
_VECTOR_START = re.compile(rb"\S++ -?\d")


def read_documents(source: OpenFile) -> Iterator[Utf8Document]:
    blocks = decoding.read_utf8_blocks(source)
    head = next(blocks)
    if not source.options.plain_text:
        if _VECTOR_START.match(head) and _VECTOR_ROWS.match(head.decode()):
            raise NotTextError(
                source.label,
                "a file of vectors",
                f"To initialize training with it, use {Param('init')}. "
                f"To train on its lines as text, use {Param('plain_text', True)}.",
            )
        reject_table(source, head)
    name, text, has_yielded_part = source.name, b"", False
    fields: dict[str, str] = {}
    for block in chain([head], blocks):
        start = 0
        for line in find_matches(ARTICLE_LINE, ord("<"), block) if ord("<") in block else ():
            text += block[start : line.start()]
            if has_yielded_part or not _is_blank(text):
                yield Utf8Document(name, fields, text)
            fields = {} if line[0].startswith(b"</") else _parse_attributes(line[0].decode())
            name, text, has_yielded_part, start = fields.get("title", source.name), b"", False, line.end()
        if not start and len(text) >= decoding.BLOCK_SIZE // 4 and _can_split(text, block):
            yield Utf8Document(name, fields, text, is_partial=True)
            text, has_yielded_part = b"", True
        text += block[start:]
    if has_yielded_part or not _is_blank(text):
        yield Utf8Document(name, fields, text)


def _parse_attributes(line: str) -> dict[str, str]:
    attributes = dict(_ATTRIBUTE.findall(line))
    return {key: html.unescape(value) for key, value in attributes.items()} if "&" in line else attributes


def _is_blank(text: bytes) -> bool:
    """Return whether `text` is empty or Unicode whitespace. Its first bytes usually decide."""
    return text.isspace() or (not text[:16].decode(errors="ignore").strip() and not text.decode().strip())


def _can_split(text: bytes, next_block: bytes) -> bool:
    """Return whether a part may end between `text` and `next_block`.

    Project Gutenberg's header and license are recognized only within one part.
    """
    character_count = count_characters(text)
    if character_count < decoding.BLOCK_SIZE // 4 or _is_blank(next_block):
        return False
    before, after = (
        data.decode(errors="ignore")
        for data in (text[-4 * MAX_MENTION_DISTANCE :], next_block[: 4 * MAX_MENTION_DISTANCE])
    )
    return (
        character_count > 4 * decoding.BLOCK_SIZE
        or "Gutenberg" not in before[-MAX_MENTION_DISTANCE:] + after[:MAX_MENTION_DISTANCE]
    )
