"""Web pages, without their head, scripts and menus."""

import codecs
import re
from collections.abc import Iterator

from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.corpus.readers.markup import (
    INLINE,
    PARAGRAPH,
    SKIPPED,
    SPACE,
    Dialect,
    assign_role,
    read_markup_documents,
)

HTML = Dialect(
    assign_role(
        PARAGRAPH, "address article aside blockquote body caption center dd details div dl dt fieldset figcaption"
    )
    | assign_role(
        PARAGRAPH, "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol p pre section summary table"
    )
    | assign_role(PARAGRAPH, "td th tr ul")
    | assign_role(SPACE, "br button img input label")
    | assign_role(SKIPPED, "head iframe math nav noscript rp rt script select style svg template textarea title"),
    INLINE,
    is_html=True,
)
_ENCODING_DECLARATION = re.compile(
    rb"""<(?:\?xml[^>]*\sencoding|meta[^>]*charset)\s*=\s*["']?([-\w]+)""", re.IGNORECASE
)
# The HTML standard maps these labels to the encodings that such pages actually use.
_SUPERSET_ENCODINGS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "shift_jis": "cp932",
    "utf-16": "utf-8",
}


def find_declared_encoding(head: bytes) -> str | None:
    """Return the encoding that the byte order mark or the HTML or XML declaration in `head` states, or None."""
    if head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-8" if head.startswith(codecs.BOM_UTF8) else "utf-16"
    if not (declaration := _ENCODING_DECLARATION.search(head)):
        return None
    try:
        "".encode(name := codecs.lookup(declaration[1].decode()).name)
    except (LookupError, UnicodeError):
        return None
    return _SUPERSET_ENCODINGS.get(name, name)


def read_documents(source: OpenFile) -> Iterator[Document]:
    return read_markup_documents(source, HTML, find_declared_encoding(source.head))
