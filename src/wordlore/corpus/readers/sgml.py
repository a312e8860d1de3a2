"""SGML collections, such as TREC's and Reuters'. They are not well-formed XML, so HTML's lenient parser reads them."""

from collections.abc import Iterator

from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.corpus.readers.markup import PARAGRAPH, SKIPPED, SPACE, Dialect, assign_role, read_markup_documents

_SGML = Dialect(
    assign_role(PARAGRAPH, "dateline doc head headline hl p reuters text title")
    # A record's numbers and labels.
    | assign_role(SKIPPED, "docid docno fileid topics unknown"),
    SPACE,
    is_html=True,
)


def read_documents(source: OpenFile) -> Iterator[Document]:
    return read_markup_documents(source, _SGML, None)
