"""The input, output and error types of the readers."""

from collections.abc import Mapping, Sequence
from typing import BinaryIO, NamedTuple

from wordlore.config import ReaderOptions
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.errors import UnreadableError, WordloreError
from wordlore.formatting import format_size

# The fields that every file has.
FILE_FIELDS = ("file", "folder")
_MAX_IN_MEMORY_BYTES = 10**9


class Document(NamedTuple):
    """A file, a row or an article. A long one is split into parts, and all but the last have `is_partial`.

    `tokens` is set if the caller passed tokens instead of text.
    """

    name: str
    fields: Mapping[str, str]
    text: str
    is_partial: bool = False
    tokens: Sequence[str] | None = None


class Utf8Document(NamedTuple):
    """A `Document` whose `text` is still UTF-8. Training never needs to decode it."""

    name: str
    fields: Mapping[str, str]
    text: bytes
    is_partial: bool = False
    tokens: None = None


def decode_document(document: Document | Utf8Document) -> Document:
    if isinstance(document, Document):
        return document
    return Document(document.name, document.fields, document.text.decode(), document.is_partial)


class NotTextError(WordloreError):
    """A file has an unsupported format. In a directory or an archive it is skipped, and logged with `description`.

    `message` replaces the default message, which consists of `label`, `description` and `hint`.
    """

    def __init__(
        self, label: str, description: str, hint: str, message: str = "", *, parameter: str | None = None
    ) -> None:
        # Unpickling, after a worker process has raised the error, calls the constructor with `args`.
        super().__init__(label, description, hint, message, parameter=parameter)
        self.description, self._message = description, message or f"{label} is {description}. {hint}"

    def __str__(self) -> str:
        return self._message


class UndecodableError(UnreadableError):
    """A file is not in the encoding that it was read with."""


class OpenFile(NamedTuple):
    """An open file of a corpus.

    Attributes:
        label: The path to show in messages.
        name: The name for its documents, which contains no private path.
        suffix: The format suffix of `name`.
        is_explicit: Whether the user passed this file itself, and not a directory or an archive.
        on_disk: Whether `label` is the path of a file with the same bytes as `stream`.
        head: The first bytes of `stream`.
        stream: The decompressed content.
        encoding: The encoding that the user specified for this file by a pattern, if any.
        options: The options of the corpus.
        columns: The fields that a table must provide.
        workers: The pool for parsing that holds the GIL.
    """

    label: str
    name: str
    suffix: str
    is_explicit: bool
    on_disk: bool
    head: bytes
    stream: BinaryIO
    encoding: str | None
    options: ReaderOptions
    columns: Sequence[str]
    workers: AdaptiveProcessPool

    def read_all(self) -> bytes:
        data = self.stream.read(_MAX_IN_MEMORY_BYTES + 1)
        if len(data) > _MAX_IN_MEMORY_BYTES:
            raise UnreadableError(
                f"{self.label} is over the limit of {format_size(_MAX_IN_MEMORY_BYTES)} for its format"
            )
        return data
