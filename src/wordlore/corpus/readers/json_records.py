"""JSON Lines, or a JSON array that fits in memory."""

import json
from collections.abc import Iterator
from typing import Any

from wordlore.corpus.readers.base import Document, NotTextError, OpenFile
from wordlore.corpus.readers.decoding import read_text_lines
from wordlore.corpus.readers.records import RecordReader
from wordlore.errors import UnreadableError, WordloreError


def read_documents(source: OpenFile) -> Iterator[Document]:
    reader = RecordReader(source.options, source.columns)
    for location, record in _iter_json_values(source):
        if not isinstance(record, dict):
            raise NotTextError(
                source.label, "JSON with an unsupported structure", "Use one object per line, or one array of objects."
            )
        yield reader.make_document(record, f"{source.name}, {location}", f"{source.label}, {location}")
    try:
        reader.validate_fields(source.label)
    except WordloreError as error:
        raise NotTextError(
            source.label, "a file without the field", "", str(error), parameter=error.parameter
        ) from error


def _iter_json_values(source: OpenFile) -> Iterator[tuple[str, Any]]:
    """Yield the location and the value of each line of `source`, or of each item if it is one array."""
    lines, is_first = read_text_lines(source), True
    for line_number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            if is_first and (text.lstrip().startswith("[") or text.strip() == "{"):
                value = json.loads(text + "".join(lines))
                items = value if isinstance(value, list) else [value]
                yield from ((f"item {number}", item) for number, item in enumerate(items, 1))
            else:
                yield f"line {line_number}", json.loads(text)
        except (ValueError, RecursionError) as error:
            raise UnreadableError(
                f"{source.label}, from line {line_number}: not valid JSON ({error}); "
                "expected one object per line, or one array"
            ) from error
        is_first = False
