"""Extracts text from HTML and XML as a stream, without building a tree. A dialect gives each element's role."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html.entities import name2codepoint
from itertools import chain, islice
from typing import NamedTuple

from lxml import etree

from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.errors import UnreadableError

# The roles of elements. These three are the delimiter around an element's text. No text contains a NUL.
INLINE, SPACE, PARAGRAPH = "", " ", "\0"
# The text of a SKIPPED element is dropped, as is that of a REJECTED element that is a child of a CHOICE.
SKIPPED, CHOICE, REJECTED = "skipped", "choice", "rejected"
# Marks a line break inside a word.
_NO_BREAK = "\1"
_BROKEN_WORD = re.compile(r"[-¬]?\s*\x01\s*")
_ENTITY = re.compile(r"&(?!amp;|lt;|gt;)(\w+);")
_MAX_WORKER_BLOCKS = 8
_MAX_PENDING_CHARACTERS = 1 << 20
# XML allows one root, but collections are often concatenated records. So this element wraps all that follows the
# prolog. Its name can appear in the parser's error messages.
_SYNTHETIC_ROOT = "end-of-file"
_PROLOG = re.compile(r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*+(?=<\w)", re.DOTALL)


class Dialect(NamedTuple):
    """`roles` is keyed by an element's lower-case name, without its namespace. Other elements have `default`."""

    roles: Mapping[str, str]
    default: str
    is_html: bool = False


def assign_role(role: str, names: str) -> dict[str, str]:
    """Return a mapping from each of the space-separated element `names` to `role`."""
    return dict.fromkeys(names.lower().split(), role)


class _TextCollector:
    """A parser target that collects text. lxml requires the names `start`, `end`, `data` and `close`."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._roles = dialect, dict[str, str]()
        self._fragments: list[str] = []
        self.data = self._fragments.append
        self._role_stack: list[str] = []
        self._skip_offsets: list[int] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        role = self._roles.get(tag)
        if role is None:
            if tag == _SYNTHETIC_ROOT:
                return
            role = self._roles[tag] = self._dialect.roles.get(tag.rpartition("}")[2].lower(), self._dialect.default)
        if role == SPACE:
            # Roots and their children are records, regardless of their names.
            role = PARAGRAPH if len(self._role_stack) <= 1 else _NO_BREAK if attributes.get("break") == "no" else SPACE
        elif role == REJECTED:
            role = SKIPPED if self._role_stack[-1:] == [CHOICE] else INLINE
        self._role_stack.append(role)
        if len(role) == 1:
            self.data(role)
        elif role == SKIPPED:
            self._skip_offsets.append(len(self._fragments))

    def end(self, _: str) -> None:
        role = self._role_stack.pop() if self._role_stack else INLINE
        if len(role) == 1:
            self.data(role)
        elif role == SKIPPED:
            del self._fragments[self._skip_offsets.pop() :]

    def close(self) -> None:
        pass

    def flush_text(self, *, final: bool) -> str:
        """Remove and return the complete paragraphs, each with a final blank line, and most of a very long one."""
        if self._skip_offsets and not final:
            return ""
        *paragraphs, remainder = ("".join(self._fragments) + PARAGRAPH * final).split(PARAGRAPH)
        text = "".join([f"{' '.join(words)}\n\n" for words in map(str.split, paragraphs) if words])
        if len(remainder) > _MAX_PENDING_CHARACTERS:
            prefix, _, remainder = remainder.rpartition(" ")
            text += " ".join(prefix.split()) + " "
        self._fragments[:] = [remainder]
        return _BROKEN_WORD.sub("", text) if _NO_BREAK in text else text


def _wrap_in_root(blocks: Iterable[str]) -> Iterable[str]:
    remainder = iter(blocks)
    # The first block ends at a line end, so in a file of two lines it may contain only the prolog.
    head = "".join(islice(remainder, 2))
    if not (prolog := _PROLOG.match(head)):
        return chain([head], remainder)
    return chain([f"{prolog[0]}<{_SYNTHETIC_ROOT}>{head[prolog.end() :]}"], remainder, [f"</{_SYNTHETIC_ROOT}>"])


def _iter_texts(blocks: Iterable[str], dialect: Dialect, label: str) -> Iterator[str]:
    collector = _TextCollector(dialect)
    # libxml2 stops entities that expand to many times the size of their document.
    parser = (
        etree.HTMLParser(target=collector, encoding="utf-8", no_network=True, huge_tree=True)
        if dialect.is_html
        else etree.XMLParser(target=collector, encoding="utf-8", no_network=True, resolve_entities="internal")
    )
    try:
        for block in blocks if dialect.is_html else _wrap_in_root(blocks):
            # A DTD would define entities such as &nbsp;, but none is loaded.
            parser.feed((block if dialect.is_html else _ENTITY.sub(_convert_named_entity, block)).encode())
            yield collector.flush_text(final=False)
        parser.close()
    except etree.XMLSyntaxError as error:
        cause = "its entities expand past the limit" if "amplification" in error.msg else error.msg.split(", line")[0]
        raise UnreadableError(f"{label}, line {error.lineno}: not valid XML ({cause.strip()})") from None
    yield collector.flush_text(final=True)


def _convert_named_entity(entity: re.Match[str]) -> str:
    return f"&#{name2codepoint[entity[1]]};" if entity[1] in name2codepoint else entity[0]


def extract_markup_text(blocks: Iterable[str], dialect: Dialect, label: str) -> str:
    return "".join(_iter_texts(blocks, dialect, label))


def read_markup_documents(source: OpenFile, dialect: Dialect, declared_encoding: str | None) -> Iterator[Document]:
    # Worker processes import this module, and must not load Numba.
    from wordlore.corpus.readers.decoding import read_text_blocks

    blocks = read_text_blocks(source, declared_encoding)
    head = list(islice(blocks, _MAX_WORKER_BLOCKS))
    if len(head) < _MAX_WORKER_BLOCKS:
        yield Document(source.name, {}, source.workers.run_task(extract_markup_text, head, dialect, source.label))
        return
    for text in filter(None, _iter_texts(chain(head, blocks), dialect, source.label)):
        yield Document(source.name, {}, text, is_partial=True)
    yield Document(source.name, {}, "")
