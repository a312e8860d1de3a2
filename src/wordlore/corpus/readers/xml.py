"""TEI and other XML. An element that is not listed here only separates words."""

from collections.abc import Iterator

from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.corpus.readers.html import find_declared_encoding
from wordlore.corpus.readers.markup import (
    CHOICE,
    INLINE,
    PARAGRAPH,
    REJECTED,
    SKIPPED,
    SPACE,
    Dialect,
    assign_role,
    read_markup_documents,
)

_XML = Dialect(
    assign_role(
        PARAGRAPH, "ab abstract article body cell div div1 div2 div3 doc document entry head item lg note p para"
    )
    | assign_role(PARAGRAPH, "paragraph post record row sec section sp speaker speech stage text trailer u")
    | assign_role(
        INLINE, "add b bold c corr damage em emph emphasis ex expan foreign g hi i italic persName placeName reg"
    )
    | assign_role(INLINE, "sc span strong subst supplied unclear")
    | assign_role(SKIPPED, "teiHeader binary binaryObject del docno facsimile figDesc fw rdg script standOff style")
    # Of an error and its correction, or an abbreviation and its expansion, the second is read.
    | assign_role(CHOICE, "choice")
    | assign_role(REJECTED, "abbr orig sic"),
    SPACE,
)


def read_documents(source: OpenFile) -> Iterator[Document]:
    return read_markup_documents(source, _XML, find_declared_encoding(source.head))
