"""Reads Python objects as documents: texts, token lists, records, data frames and paths."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from wordlore.config import ReaderOptions
from wordlore.corpus.readers.base import Document
from wordlore.corpus.readers.records import RecordReader, ensure_encodable
from wordlore.errors import InvalidTypeError, InvalidValueError
from wordlore.naming import Param

_NO_FIELDS: Mapping[str, str] = {}


def is_data_frame(corpus: Any) -> bool:
    return hasattr(corpus, "columns") or isinstance(corpus, Mapping)


def read_objects(items: Iterable[Any], options: ReaderOptions, columns: Sequence[str]) -> Iterator[Document | Path]:
    """Yield a document for each of `items`, which are numbered from 0. A path is yielded for the caller to read."""
    records = None if options.field is None else RecordReader(options, columns)
    for index, item in enumerate(_iter_rows(items, options.field) if is_data_frame(items) else items):
        name = f"item {index}"
        if isinstance(item, str) and records is None:
            text = item if item.isascii() else ensure_encodable(item, f"Item {index} of the corpus", options)
            yield Document(name, _NO_FIELDS, text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)
        elif isinstance(item, Document):
            yield item
        elif hasattr(item, "__fspath__"):
            yield Path(item)
        elif records is not None:
            yield records.make_document(_convert_to_record(item, index, options), name, f"Item {index} of the corpus")
        else:
            yield _make_token_document(item, index, name)
    if records is not None:
        records.validate_fields("The corpus")


def _iter_rows(frame: Any, field: str | None) -> Iterable[Any]:
    """Return the records of a pandas, Polars or Arrow `frame`, or of a dictionary of columns or of records."""
    if isinstance(frame, Mapping) and all(isinstance(value, str) for value in frame.values()) and field not in frame:
        raise InvalidTypeError(
            "The corpus is a dictionary of texts, which iterates over its keys. Pass its .values().", parameter="corpus"
        )
    names = list(frame) if isinstance(frame, Mapping) else list(getattr(frame, "column_names", frame.columns))
    if field is None:
        raise InvalidValueError(
            f"The corpus is a table. Select the text column with {Param('field')}. "
            f"Its columns are: {', '.join(map(str, names[:30]))}.",
            parameter="field",
        )
    if hasattr(frame, "iter_rows"):
        return frame.iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(frame, "to_batches"):
        return (row for batch in frame.to_batches(1000) for row in batch.to_pylist())
    if hasattr(frame, "itertuples"):
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    elif not isinstance(frame, Mapping):
        raise InvalidTypeError(
            f"A {type(frame).__name__} can't be read row by row. Collect it first.", parameter="corpus"
        )
    elif all(isinstance(value, Mapping) for value in frame.values()):
        return frame.values()
    elif isinstance(frame.get(field), str):
        return [frame]
    elif len({len(column) if hasattr(column, "__len__") else -1 for column in frame.values()}) == 1:
        rows = zip(*frame.values(), strict=True)
    else:
        raise InvalidValueError("The columns of the corpus must be lists of equal length.", parameter="corpus")
    return (dict(zip(names, row, strict=True)) for row in rows)


def _convert_to_record(item: Any, index: int, options: ReaderOptions) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if not isinstance(item, tuple | list):
        if hasattr(item, "__dict__"):
            return dict(vars(item))
        raise InvalidValueError(
            f"Item {index} of the corpus, {item!r:.60}, has no fields. Omit {Param('field')} and {Param('where')}.",
            parameter="field",
        )
    if not index and options.field == "1" and len(item) > 1 and " " not in str(item[0]) and " " in str(item[1]):
        raise InvalidValueError(
            f"Fields are numbered from 1, so {Param('field', 1)} is {item[0]!r:.40}. "
            f"The text seems to be {Param('field', 2)}.",
            parameter="field",
        )
    by_position = {str(position): value for position, value in enumerate(item, 1)}
    return by_position | dict(zip(getattr(item, "_fields", ()), item, strict=False))


def _make_token_document(item: Any, index: int, name: str) -> Document:
    try:
        tokens = item if type(item) is list else list(item)
        text = " ".join(tokens)
        text.isascii() or text.encode()
    except (TypeError, UnicodeError):
        text = None
    if type(item) is not list and (
        isinstance(item, Mapping)
        or hasattr(item, "_fields")
        or (isinstance(item, tuple) and item and (text is None or text.count(" ") >= len(item)))
    ):
        raise InvalidValueError(
            f"Item {index} of the corpus, {item!r:.60}, is a record. Select its text with {Param('field')}, "
            "which numbers the items of a tuple from 1. Pass tokens as lists.",
            parameter="field",
        )
    if text is None or isinstance(item, bytes):
        raise InvalidTypeError(
            f"Item {index} of the corpus, {item!r:.60}, is not a valid text, list of strings or Path. "
            "Drop missing values, and decode bytes.",
            parameter="corpus",
        )
    return Document(name, _NO_FIELDS, text, False, tokens)
