"""The text layer of a PDF, with its lines joined into paragraphs."""

import re
from collections.abc import Iterator
from threading import Lock

from wordlore.corpus.readers.base import Document, NotTextError, OpenFile
from wordlore.errors import UnreadableError, WordloreError, import_optional

# PDFium is not thread-safe.
_LOCK = Lock()
# PDFium's marker for a hyphen that breaks a word at the end of a line.
_HYPHEN = re.compile("[\x02\ufffe]\\s*")
# Chinese and Japanese lines break inside words, and justification is extracted as spaces.
_UNSPACED_BREAK = re.compile("(?<=[\u3041-\u9fff])[ \n](?=[\u3041-\u9fff])")


def read_documents(source: OpenFile) -> Iterator[Document]:
    try:
        import_optional("pypdfium2", "documents")
    except WordloreError as error:
        raise NotTextError(source.label, 'a PDF, which needs the extra "documents"', str(error)) from error
    yield Document(source.name, {}, source.workers.run_task(_extract_text, source.read_all(), source.label))


def _extract_text(data: bytes, label: str) -> str:
    import pypdfium2

    pages = []
    try:
        with _LOCK, pypdfium2.PdfDocument(data) as document:
            for page in document:
                pages.append(page.get_textpage().get_text_range())
                page.close()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise NotTextError(label, "a password-protected PDF", "Save a copy without a password.") from None
        raise UnreadableError(f"{label} is a corrupt PDF") from None
    if not any(map(str.strip, pages)):
        raise NotTextError(label, "a scanned PDF, with images and no text", "Run OCR on it first, as with OCRmyPDF.")
    return "".join(map(_join_lines, pages))


def _join_lines(page: str) -> str:
    """Join the lines of `page` into paragraphs. A paragraph ends at a line that is much shorter than a full one."""
    lines = [line.strip() for line in page.splitlines()]
    full_line_length = sorted(map(len, lines))[3 * len(lines) // 4] if lines else 0
    text = "".join(line + ("\n\n" if len(line) < 0.7 * full_line_length else "\n") for line in lines)
    return re.sub("(?<!\n)\n(?!\n)", " ", _UNSPACED_BREAK.sub("", _HYPHEN.sub("", text))) + "\n\n"
