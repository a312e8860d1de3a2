"""Word's DOCX and OpenDocument's ODT, with their tables and footnotes, and without comments and deleted text."""

from collections.abc import Iterator

from wordlore._io.archives import open_package
from wordlore.corpus.readers.base import Document, OpenFile
from wordlore.corpus.readers.markup import INLINE, PARAGRAPH, SKIPPED, SPACE, Dialect, assign_role, extract_markup_text

_PARTS = ("word/document.xml", "word/document2.xml", "word/footnotes.xml", "word/endnotes.xml", "content.xml")
_OFFICE = Dialect(
    assign_role(PARAGRAPH, "p h")
    | assign_role(SPACE, "br cr noBreakHyphen tab line-break s")
    | assign_role(SKIPPED, "del moveFrom instrText Fallback rt annotation note-citation tracked-changes ruby-text")
    # The position and size of a drawing, and the data of a form.
    | assign_role(SKIPPED, "positionH positionV sizeRelH sizeRelV fldData binary-data"),
    INLINE,
)


def read_documents(source: OpenFile) -> Iterator[Document]:
    yield Document(source.name, {}, source.workers.run_task(_extract_text, source.read_all(), source.label))


def _extract_text(data: bytes, label: str) -> str:
    with open_package(data, label) as package:
        parts = [part for part in _PARTS if part in package.namelist()] or _PARTS[:1]
        return "".join(extract_markup_text([package.read(part).decode("utf-8-sig")], _OFFICE, label) for part in parts)
