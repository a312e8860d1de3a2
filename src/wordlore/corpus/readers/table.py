"""Reads the rows of a table as documents, and detects tables among plain text files."""

import io
import json
import re
import string
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import islice

from wordlore._io.tables import (
    Column,
    EmptyTableError,
    NoSuchColumnError,
    Schema,
    detect_column_names,
    is_binary_table,
    open_table,
)
from wordlore.corpus.readers.base import FILE_FIELDS, Document, NotTextError, OpenFile
from wordlore.corpus.readers.decoding import read_text_lines
from wordlore.corpus.readers.detection import TEXT_TABLE_SUFFIXES
from wordlore.errors import UnreadableError, WordloreError
from wordlore.naming import Param

_TEXT_COLUMN = Column("text", "text", parameter="field", nullable=True)
_SAMPLE_LINE_COUNT = 50
_SAMPLE_CHARACTER_COUNT = 1 << 16
# A header has a word right after a separator. Prose puts a space there.
_HEADER_START = re.compile(r"\s*(?:.*\n){0,4}?.{0,200}?\S(?:\t|[;|,]\"?[^\W\d])")
# That pattern reads up to 204 characters of a line. This maps its separators to a comma, and what may follow to "a".
_LINE_START_BYTES = 4 * 204
_WORD_START_BYTES = f'{string.ascii_letters}_"'.encode() + bytes(range(128, 256))
_SEPARATOR_CLASSES = bytes.maketrans(b";|" + _WORD_START_BYTES, b",," + b"a" * len(_WORD_START_BYTES))


def read_documents(source: OpenFile) -> Iterator[Document]:
    field = source.options.field
    if field is None:
        raise _make_field_required_error(source.label, [], is_text=False)
    # The FILE_FIELDS are optional in a table. A column with such a name takes precedence.
    columns = [
        Column(f"field {name}", "label", (name,) * (name in FILE_FIELDS), "where", name in FILE_FIELDS, nullable=True)
        for name in source.columns
    ]
    selected_columns = {"text": field} | {f"field {name}": name for name in source.columns if name not in FILE_FIELDS}
    schema = Schema("texts", (_TEXT_COLUMN, *columns), comment=None)
    is_binary = is_binary_table(source.label)
    content = read_text_lines(source) if not is_binary else None if source.on_disk else source.read_all()
    with ExitStack() as stack:
        try:
            table = stack.enter_context(
                open_table(
                    source.label,
                    schema,
                    columns=selected_columns,
                    header=source.options.header,
                    content=content,
                    quiet=True,
                )
            )
        except EmptyTableError:
            return
        except WordloreError as error:
            # Parsing prose as a table can raise any error.
            may_be_prose = not is_binary and source.suffix not in TEXT_TABLE_SUFFIXES
            if isinstance(error, NoSuchColumnError) or (may_be_prose and not isinstance(error, UnreadableError)):
                raise NotTextError(
                    source.label, "a file without the field", "", str(error), parameter=error.parameter
                ) from error
            raise
        if source.is_explicit:
            table.log_layout()
        text_index = table.column_indices["text"]
        field_indices = {
            name: table.column_indices[key]
            for name in source.columns
            if (key := f"field {name}") in table.column_indices
        }
        for line, cells in table.iter_rows():
            yield Document(
                f"{source.name}, line {line}",
                {name: cells[index] for name, index in field_indices.items()},
                cells[text_index],
            )


def _may_start_table(data: bytes) -> bool:
    """Return False only if the UTF-8 `data` neither starts with a brace nor matches `_HEADER_START`."""
    data = data.lstrip()
    # `bytes.lstrip` doesn't remove Unicode whitespace.
    if not data[:4].decode(errors="ignore")[:1].strip() or data.startswith(b"{"):
        return True
    line_starts = b"\n".join([line[:_LINE_START_BYTES] for line in data.split(b"\n", 5)[:5]])
    classes = line_starts.translate(_SEPARATOR_CLASSES)
    return ord("\t") in classes or (ord(",") in classes and b",a" in classes)


def reject_table(source: OpenFile, data: bytes) -> None:
    """Raise `NotTextError` if the name of `source` or its first block, `data`, shows it to be a table.

    Otherwise all of its columns would be read as text.
    """
    has_table_suffix = source.suffix in TEXT_TABLE_SUFFIXES
    if not has_table_suffix and not _may_start_table(data):
        return
    head = data[: 4 * _SAMPLE_CHARACTER_COUNT].decode(errors="ignore")[:_SAMPLE_CHARACTER_COUNT]
    fields: list[str] = []
    with suppress(ValueError, RecursionError):
        if head.lstrip().startswith("{"):
            fields = list(json.loads(head.lstrip().partition("\n")[0]))
        elif has_table_suffix or _HEADER_START.match(head):
            fields = detect_column_names(list(islice(io.StringIO(head), _SAMPLE_LINE_COUNT)), source.label)
    if fields or has_table_suffix:
        raise _make_field_required_error(source.label, fields, is_text=True)


def _make_field_required_error(label: str, fields: list[str], *, is_text: bool) -> NotTextError:
    hint = f"Select the text column with {Param('field')}."
    if fields:
        hint += f" Its fields are: {', '.join(fields)[:300]}."
    if is_text:
        hint += f" Training can also read entire lines, with {Param('plain_text', True)}."
    return NotTextError(label, "a table", hint, parameter="field")
