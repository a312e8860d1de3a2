"""The fields of a document: those from the reader, joined with its row in a metadata table."""

import logging
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from wordlore._io.files import StrPath
from wordlore._io.tables import Column, Schema, find_column_index, read_table
from wordlore.config import ReaderOptions
from wordlore.corpus.documents import Document
from wordlore.corpus.filters import DocumentFilter
from wordlore.errors import InvalidValueError, WordloreError

_log = logging.getLogger(__name__)

_KEY_COLUMN = Column("file", name_patterns=("file(name|path)?|path", "doc(ument)?(id|name)?", "(text)?id"), position=0)
_METADATA_SCHEMA = Schema("metadata", (_KEY_COLUMN,), comment=None)


class FieldResolver:
    """Resolves the fields `names` of each document. The corpus reader needs `options` and `reader_fields`.

    Metadata is joined on the file name or, if the corpus is a table, on the key column that both tables have.
    """

    def __init__(self, names: Sequence[str], metadata: StrPath | None, options: ReaderOptions) -> None:
        self._names, self._metadata, self.options, self.reader_fields = names, metadata, options, list(names)
        self._rows: dict[str, dict[str, str]] = {}
        self._unmatched_names: list[str] = []
        self._matched_count = 0
        if metadata is None:
            return
        table = read_table(metadata, _METADATA_SCHEMA, header=True, encoding=options.default_encoding)
        column_names, key = table.layout.column_names, table.layout.column_indices["file"]
        requested = [*names, *DocumentFilter(options.where).field_names]
        column_indices = {
            name: index for name in requested if (index := find_column_index(column_names, name)) is not None
        }
        if not column_indices:
            raise InvalidValueError(
                f"{metadata} has no column {' or '.join(requested)}. Its columns are: {', '.join(column_names)}.",
                parameter="metadata",
            )
        keys = [_normalize_key(cell) for cell in table.get_column(key)]
        values = zip(*(table.get_column(index) for index in column_indices.values()), strict=True)
        for line, name, cells in zip(table.line_numbers, keys, values, strict=True):
            if self._rows.setdefault(name, row := dict(zip(column_indices, cells, strict=True))) != row and name:
                raise WordloreError(f"{metadata}, line {line} lists {name!r} again, with other values. Keep one row.")
        metadata_conditions = [
            condition for condition in options.where if DocumentFilter([condition]).field_names[0] in column_indices
        ]
        self._conditions = DocumentFilter(metadata_conditions)
        self.options = replace(
            options, where=tuple(condition for condition in options.where if condition not in metadata_conditions)
        )
        self._key = column_names[key] if options.field and column_names[key].lower() != "file" else None
        self.reader_fields = [
            name
            for name in (*names, self._key)
            if name is not None and (name not in column_indices or name == self._key)
        ]

    def resolve_values(self, document: Document) -> list[str] | None:
        """Return the field values of `document`, or None if the metadata excludes it."""
        fields = document.fields
        if self._metadata is not None:
            paths = [fields.get(self._key, "")] if self._key else _list_document_keys(document)
            row = next((self._rows[key] for key in map(_normalize_key, paths) if key and key in self._rows), None)
            if row is None:
                self._unmatched_names.append(paths[0])
                return None
            self._matched_count += 1
            if not self._conditions.accepts(row):
                return None
            fields = {**fields, **row}
        return [fields.get(name, "") for name in self._names]

    def report_unmatched(self) -> None:
        """Warn about documents that the metadata lacks, and about conditions that matched nothing."""
        if self._metadata is None:
            return
        if unmatched_names := list(dict.fromkeys(self._unmatched_names)):
            if not self._matched_count:
                raise InvalidValueError(
                    f"{self._metadata} lists none of the documents, such as {unmatched_names[0]!r}. "
                    "Add a column named 'file' with their names.",
                    parameter="metadata",
                )
            _log.warning(
                f"Skipped, since {self._metadata} lacks them: {len(unmatched_names):,}, such as {unmatched_names[0]!r}."
            )
        for warning in self._conditions.validate_matches():
            _log.warning("%s", warning)


def _normalize_key(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def _list_document_keys(document: Document) -> list[str]:
    """Return the names by which a metadata table may refer to `document`, the most specific first."""
    file = document.fields.get("file", "")
    names = [document.name, f"{document.fields.get('folder')}/{file}", file]
    return [*names, *(name.removesuffix(PurePosixPath(file).suffix) for name in names)]
