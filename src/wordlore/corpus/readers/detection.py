"""Detects the format of a file from its suffix and its first bytes, and describes unsupported formats."""

import codecs
import re

from wordlore._io.container import MAGIC
from wordlore._io.tables import is_binary_table
from wordlore.corpus.readers.base import NotTextError, OpenFile
from wordlore.naming import Param

# The name of each format in messages, by the name of its reader's module.
FORMAT_NAMES = {
    "plain": "text",
    "table": "table",
    "json_records": "JSON",
    "html": "HTML",
    "xml": "XML",
    "conllu": "CoNLL-U",
}
FORMAT_NAMES |= {"pdf": "PDF", "office": "DOCX or ODT", "epub": "EPUB", "sgml": "SGML"}

TEXT_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_BINARY_FORMATS = {".docx": "office", ".docm": "office", ".odt": "office", ".epub": "epub", ".pdf": "pdf"}
_MARKUP_FORMATS = {".html": "html", ".htm": "html", ".xhtml": "html", ".xml": "xml", ".tei": "xml", ".conllu": "conllu"}
_MARKUP_FORMATS |= {".sgm": "sgml", ".sgml": "sgml"}
_TREC = re.compile(rb"<DOC>\s*<DOCNO>", re.IGNORECASE)
_HTML = re.compile(rb"(?:<[?!](?!doctype\s+html)[^>]*>\s*)*+<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE)
_XML = re.compile(rb"<\?xml\s|<TEI[\s.>]|<teiCorpus[\s>]")
_CONLLU = re.compile(rb"(?:#.*\n)*+1(?:-\d+)?(?:\t[^\t\n]+){9}\n")
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])

_CONVERT_HINT = "Save its text as plain text or DOCX."
_NO_TEXT_HINT = "Pass files that contain text."
_EXTRACT_HINT = "Extract it, or pass a zip or tar file directly, with its usual extension."
# For each format: its description, a hint, its suffixes, and a pattern for its first bytes.
_UNSUPPORTED_FORMATS = (
    ("an image", "Run OCR on it first.", ".jpg .jpeg .png .gif .tif .tiff .bmp .webp .heic .ico .svg .djvu",
     rb"\xff\xd8\xff|\x89PNG|GIF8[79]a"),
    ("audio or video", _NO_TEXT_HINT, ".mp3 .wav .m4a .flac .ogg .mp4 .mov .avi .mkv .webm", rb"(?!)"),
    ("an RTF document", _CONVERT_HINT, "", rb"\{\\rtf"),
    ("an old Word or Office document", _CONVERT_HINT, "", rb"\xd0\xcf\x11\xe0"),
    ("an unsupported presentation or e-book", _CONVERT_HINT, ".pptx .odp .key .pages .mobi .azw3", rb"(?!)"),
    ("an archive", _EXTRACT_HINT, ".zip .tar .tgz .rar .7z", rb"PK\x03\x04.{26}|Rar!\x1a|7z\xbc\xaf|.{257}ustar[\0 ]"),
    ("a raw MediaWiki dump", "Run WikiExtractor on it, and train on the output.", "",
     rb"(?:<\?xml[^>]*>\s*)?<mediawiki[\s>]"),
    ("a style sheet or a script", "To train on it, use {plain_text}.", ".css .js .xsl .xslt .xsd .dtd .rng", rb"(?!)"),
    ("a file in wordlore's binary format", _NO_TEXT_HINT, "", re.escape(MAGIC)),
)  # fmt: skip
# Group i + 1 matches the first bytes of `_UNSUPPORTED_FORMATS[i]`.
_UNSUPPORTED_MAGIC = re.compile(b"|".join(b"(%s)" % magic for *_, magic in _UNSUPPORTED_FORMATS), re.DOTALL)
_UNSUPPORTED_INDEX_BY_SUFFIX = {
    suffix: index for index, (_, _, suffixes, _) in enumerate(_UNSUPPORTED_FORMATS) for suffix in suffixes.split()
}
_MARKUP_MAGIC = {"html": _HTML, "xml": _XML, "sgml": _TREC, "conllu": _CONLLU}
_TEXT_SUFFIXES = {".txt", *TEXT_TABLE_SUFFIXES, *_MARKUP_FORMATS}


def detect_format(source: OpenFile) -> str:
    """Return the key in FORMAT_NAMES for `source`. Raise `NotTextError` if its format is unsupported."""
    suffix, head, options = source.suffix, source.head.removeprefix(codecs.BOM_UTF8).lstrip(), source.options
    if is_binary_table(source.label):
        return "table"
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    if options.plain_text and not _is_binary(source):
        return "plain"
    if suffix in _BINARY_FORMATS and head.startswith(b"PK"):
        return _BINARY_FORMATS[suffix]
    index = _UNSUPPORTED_INDEX_BY_SUFFIX.get(suffix, len(_UNSUPPORTED_FORMATS))
    if (match := _UNSUPPORTED_MAGIC.match(head)) and match.lastindex:
        index = min(index, match.lastindex - 1)
    if index < len(_UNSUPPORTED_FORMATS):
        description, hint, *_ = _UNSUPPORTED_FORMATS[index]
        raise NotTextError(source.label, description, hint.format(plain_text=Param("plain_text", True)))
    if suffix not in _TEXT_SUFFIXES and _is_binary(source):
        raise NotTextError(source.label, "a binary file in an unknown format", _CONVERT_HINT)
    if options.plain_text or (head.startswith(b'<doc id="') and b' url="' in head[:200]):
        return "plain"
    if head.startswith((b"<", b"#", b"1")):
        for file_format, magic in _MARKUP_MAGIC.items():
            if magic.match(head):
                return file_format
    if suffix in _MARKUP_FORMATS:
        return _MARKUP_FORMATS[suffix]
    if options.field is None:
        return "plain"
    return "json_records" if head.startswith(b"{") or suffix in TEXT_TABLE_SUFFIXES[2:] else "table"


def _is_binary(source: OpenFile) -> bool:
    """Return whether `source.head` has too many control bytes for text. One in ten random bytes is a control byte."""
    head, encoding = source.head, codecs.lookup(source.encoding or source.options.default_encoding).name
    if encoding.startswith(("utf-16", "utf-32")) or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return False
    return len(head) - len(head.translate(None, _CONTROL_BYTES)) > 1 + len(head) // 40
