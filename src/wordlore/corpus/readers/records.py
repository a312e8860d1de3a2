"""Converts records, from JSON or from Python, to documents."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from wordlore._io.tables import find_column_index
from wordlore.config import ReaderOptions
from wordlore.corpus.readers.base import FILE_FIELDS, Document, UndecodableError
from wordlore.errors import InvalidValueError
from wordlore.naming import Param

# A lone surrogate, which remains when UTF-16 text is truncated in the middle of an emoji.
_SURROGATE = re.compile("[\ud800-\udfff]")


def ensure_encodable(text: str, label: str, options: ReaderOptions) -> str:
    """Return `text` if UTF-8 can encode it. Lone surrogates are replaced if `options.replace_bad_bytes` is set."""
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError as error:
        if not options.replace_bad_bytes:
            raise UndecodableError(f"{label}: {text[error.start]!a} is a lone surrogate") from None
        return _SURROGATE.sub("\ufffd", text)
    return text


class RecordReader:
    """Extracts the text and the `columns` of each record, and tracks which of them occur in no record."""

    def __init__(self, options: ReaderOptions, columns: Sequence[str]) -> None:
        assert options.field is not None
        self._options, self._field, self._columns = options, options.field, columns
        self._unseen_fields = {options.field, *columns} - set(FILE_FIELDS)
        self._last_record: Mapping[str, Any] | None = None

    def make_document(self, record: Mapping[str, Any], name: str, label: str) -> Document:
        self._last_record = record
        text = _get_field_value(record, self._field)
        fields = {
            column: str(value) for column in self._columns if (value := _get_field_value(record, column)) is not None
        }
        if self._unseen_fields:
            self._unseen_fields -= fields.keys() | {self._field if text is not None else None}
        if not isinstance(text, str):
            text = text.tolist() if hasattr(text, "tolist") else text
            if isinstance(text, list | tuple) and all(isinstance(token, str) for token in text):
                text = " ".join(text)
            elif isinstance(text, list | tuple | dict | bytes):
                raise InvalidValueError(
                    f"{label}: {self._field!r} is not text. Select a nested field: {Param('field', 'outer.inner')}.",
                    parameter="field",
                )
        return Document(name, fields, "" if text is None else ensure_encodable(str(text), label, self._options))

    def validate_fields(self, label: str) -> None:
        """Raise `InvalidValueError` if a requested field occurred in no record of the source `label`."""
        if self._unseen_fields and self._last_record is not None:
            name, available = min(self._unseen_fields), ", ".join(map(str, self._last_record))[:300]
            raise InvalidValueError(
                f"{label} has no field {name!r}. Its fields are: {available}",
                parameter="field" if name == self._field else "where" if self._options.where else None,
            )


def _get_field_value(record: Mapping[str, Any], column: str) -> Any:
    """Return the value of `column`, which is a key, a position or a dotted path, or None if it is missing."""
    if column in record:
        value = record[column]
        # NaN stands for a missing value.
        return None if isinstance(value, float) and value != value else value
    index = find_column_index(list(map(str, record)), column)
    if index is not None:
        return _get_field_value(record, list(record)[index])
    outer, _, inner = column.partition(".")
    return _get_field_value(record[outer], inner) if isinstance(record.get(outer), Mapping) else None
