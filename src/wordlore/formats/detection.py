"""Format detection from a file's content, with specific errors for files that don't contain readable vectors."""

import re

from wordlore._io.container import MAGIC
from wordlore._io.files import get_format_suffix
from wordlore._io.tables import is_binary_table
from wordlore.errors import WordloreError
from wordlore.formats import lines
from wordlore.formats.source import VectorFile
from wordlore.naming import Call, Param

_PICKLE_MESSAGE = (
    "is a Python pickle, such as gensim's save() writes. It is not opened, because unpickling can run code. If you "
    "trust it, export it from gensim with save_word2vec_format('vectors.bin', binary=True), and load that .bin file"
)
# The signature of each unsupported file type, and the rest of its error message.
_UNSUPPORTED_TYPES = [
    (re.compile(pattern, re.DOTALL), message)
    for pattern, message in [
        (
            rb"\x80[\x02-\x05]|\([dl]p\d+\n|[}\]]q[\x00\x01]|c(?:copy_reg|gensim[.\w]*|numpy[.\w]*|__builtin__)\n",
            _PICKLE_MESSAGE,
        ),
        (
            rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|\?xml version|(?:html|head)(?:>\s*(?:<|\Z)| [a-z]+=))",
            "is a web page, probably from a failed download. Open it in a browser, and download the file again",
        ),
        (rb"version https://git-lfs", "is a Git LFS pointer, not the file itself. Run: git lfs pull"),
        (rb".{257}ustar(?:\x0000|  \x00)", "is a tar archive. Extract it, and pass the vector file in it"),
        (rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07", "is an archive. Extract it, and pass the vector file in it"),
        (rb"%PDF-\d\.\d[\r\n]", "is a PDF document. Pass a vector file"),
        (rb'\s*[{\[]\s*["{\[]', "is JSON. Read it in Python, and pass its words and numbers to wordlore.Vectors"),
        (
            rb'(?:[^\n]*\n)?[^\n\0]{1,200}?[\s,;:"]\[ ?-?\d+[-.\de]*[, ]',
            "has its numbers in brackets. Remove those, so that each row is a word and then its numbers",
        ),
        (
            re.escape(MAGIC),
            "is a .lore file, which can't be read from an archive, a compressed file or a pipe. Extract it",
        ),
    ]
]
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_DECIMAL = re.compile(rb"-?\d+\.\d")
_SEPARATED_NUMBER = re.compile(rb'(?:[,;|] ?"?| ")[-+]?\.?\d| -?\d+[.,]\d')
_PROSE = re.compile(rb"(?i) (?:the|of|and|is|der|und|les?|de|que) |[^ .,]{2}[.,!?](?: |\Z)")


def is_word2vec_binary(source: VectorFile) -> bool:
    header = lines.parse_header(source.head)
    if header is None:
        return False
    body = source.head[header.end :]
    if _is_majority(
        [len(row) > header.dim and lines.count_trailing_numbers(row) > 0 for row in lines.sample_fields(body)]
    ):
        return False
    # The first vector's bytes, which follow a word that may be in any encoding.
    numbers = body.partition(b" ")[2][: 4 * header.dim]
    return bool(_CONTROL.search(body)) or not numbers.isascii() or get_format_suffix(source.name) == ".bin"


def detect_format(source: VectorFile) -> str:
    """Return the `InputFormat` of `source`. Unrecognized binary data is "stanford", which has no signature."""
    if source.head.startswith(b"\x93NUMPY"):
        return "npy"
    if is_binary_table(source.name):
        return "csv"
    sample = lines.sample_fields(source.head.removeprefix(lines.BOM))
    # pandas writes an empty name for the word column.
    if lines.parse_header(source.head) and not source.head.startswith((b" 0 1", b"\t0\t1")):
        return "word2vec-binary" if is_word2vec_binary(source) else "word2vec"
    if not sample:
        raise WordloreError(f"{source.name} is empty. Copy or create it again.")
    _reject_bare_matrix(source, sample)
    ends_in_number = [
        lines.count_trailing_numbers(row[-2:]) > 0 and row[-2][1:][-1:] not in (b",", b";", b"|") for row in sample
    ]
    is_table = get_format_suffix(source.name) in (".csv", ".tsv") or _is_table(sample, ends_in_number)
    if not is_table and all(ends_in_number) and not source.head.startswith((b"\x80", MAGIC)):
        _reject_vocabulary(source, sample)
        return "glove"
    for signature, message in _UNSUPPORTED_TYPES:
        if signature.match(source.head):
            raise WordloreError(f"{source.name} {message}.")
    if source.head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise WordloreError(
            f"{source.name} is UTF-16 text. Save it as UTF-8, or use {Param('encoding', 'utf-16')}.",
            parameter="encoding",
        )
    if b"\0" not in source.head and (is_table or 2 * sum(ends_in_number) >= len(ends_in_number)):
        return "csv" if is_table else "glove"
    if _CONTROL.search(source.head) or get_format_suffix(source.name) == ".bin":
        return "stanford"
    _reject_prose(source, sample)
    return "features"


def _is_majority(conditions: list[bool]) -> bool:
    return 2 * sum(conditions) > len(conditions)


def _is_table(sample: list[list[bytes]], ends_in_number: list[bool]) -> bool:
    """Return whether `sample` is a table. Whitespace-separated numbers need a header or quoted words for that."""
    if not _is_majority(ends_in_number[1:] or ends_in_number):
        rows = (b" ".join(row[:20])[:400] for row in sample)
        return 2 * sum(bool(_SEPARATED_NUMBER.search(row)) for row in rows) >= len(sample) - 1 * (len(sample) > 2)
    has_numbered_columns = sample[0][1:4] == [b"0", b"1", b"2"] or (
        sample[0][:2] == [b"0", b"1"] and len(sample[0]) < len(sample[-1])
    )
    # The table reader decides whether a comma before three digits groups thousands.
    comma_fields = [field for row in sample for field in row[1:] if b"," in field]
    has_thousands_separators = bool(comma_fields) and all(
        re.search(rb"\d,\d{3}(?!\d)", field) for field in comma_fields
    )
    return (
        not ends_in_number[0]
        or has_numbered_columns
        or has_thousands_separators
        or all(re.fullmatch(rb'".*"', row[0]) for row in sample)
    )


def _reject_bare_matrix(source: VectorFile, sample: list[list[bytes]]) -> None:
    """Raise `WordloreError` for a matrix without words, whose first column would otherwise be read as words."""
    has_words = re.search(rb"(?i)word|token|term|key", b" ".join(sample[0]))
    if len(sample) > 2 and not has_words and all(_DECIMAL.match(row[0]) for row in sample[1:]):
        raise WordloreError(
            f"{source.name} contains numbers but no words. Put a word at the start of each row. "
            f"If those numbers are the words, use: {Call('load', format='glove')}"
        )


def _reject_vocabulary(source: VectorFile, sample: list[list[bytes]]) -> None:
    if "vocab" in source.name.lower() and all(len(row) == 2 and row[1].isdigit() for row in sample):
        raise WordloreError(f"{source.name} is a vocabulary with counts. Pass the corresponding vectors.bin.")


def _reject_prose(source: VectorFile, sample: list[list[bytes]]) -> None:
    """Raise `WordloreError` if lines have punctuation and function words, or their first words recur inside lines."""
    inner_words = {field.lower() for row in sample for field in row[1:]}
    has_recurring_words = len(sample) >= 5 and 3 * sum(row[0].lower() in inner_words for row in sample) > len(sample)
    if has_recurring_words or _is_majority(
        [len(row) > 3 and bool(_PROSE.search(b" ".join(row[:50]))) for row in sample]
    ):
        raise WordloreError(
            f"{source.name} looks like running text, not vectors. To learn vectors from it, use: {Call('train')}. "
            f"If its lines are words and their features, use: {Call('load', format='features')}"
        )
