"""Reads any corpus that `train` accepts as one stream of documents."""

import io
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import Any, BinaryIO, cast

from wordlore._io.archives import is_archive, validate_expansion
from wordlore._io.files import COMPRESSION_MAGIC, decompress_stream, get_format_suffix, join_blocks, make_stream
from wordlore.config import ReaderOptions
from wordlore.corpus import bzip2
from wordlore.corpus.cleaning import clean_text, clean_utf8
from wordlore.corpus.filters import DocumentFilter
from wordlore.corpus.readers import decoding, objects
from wordlore.corpus.readers.base import Document, NotTextError, OpenFile, Utf8Document, decode_document
from wordlore.corpus.readers.detection import detect_format
from wordlore.corpus.searching import needs_cleaning
from wordlore.corpus.sources import Corpus, CorpusFile, find_corpus, iter_archived_files
from wordlore.corpus.summary import MissingFieldCounter, ReadSummary
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.errors import UnreadableError, WordloreError
from wordlore.naming import Param

__all__ = ["Document", "DocumentReader", "iter_documents"]

_log = logging.getLogger(__name__)
_HEAD_BYTES = 4096
_RECORD_FORMATS = ("table", "json_records")
# Cleaning holds the GIL, so a text of this size is worth sending to a worker process.
_MIN_WORKER_BYTES = 1 << 16

type AnyDocument = Document | Utf8Document


def iter_documents(
    corpus: Any, options: ReaderOptions | None = None, fields: Sequence[str] = (), *, quiet: bool = False
) -> Iterator[Document]:
    """Yield the documents of `corpus` in training order, with the `fields` of their rows or records.

    Unreadable files raise one `WordloreError` at the end. With `quiet`, no summary is logged.
    """
    reader = DocumentReader(find_corpus(corpus), options or ReaderOptions(), fields)
    yield from map(decode_document, reader.iter_documents())
    reader.finish_reading(quiet=quiet)


class DocumentReader:
    """Lists the files of `corpus`, and reads them from any thread.

    `advance` is called with the number of bytes read, and may raise to cancel reading. `decompressors` is the executor
    for large bzip2 files, with the maximum number of pending blocks per file.
    """

    def __init__(
        self,
        corpus: Corpus,
        options: ReaderOptions,
        fields: Sequence[str] = (),
        workers: AdaptiveProcessPool | None = None,
        advance: Callable[[int], None] = lambda _: None,
        decompressors: tuple[Executor, int] | None = None,
    ) -> None:
        self._decompressors = decompressors
        self.corpus, self.options, self.advance = corpus, options, advance
        self.workers = workers or AdaptiveProcessPool()
        self._filter, self._summary = DocumentFilter(options.where), ReadSummary()
        self._columns = list(dict.fromkeys([*fields, *self._filter.field_names]))
        self._has_encoding_patterns = bool(options.encodings_by_pattern)
        # The whitespace tokenizer must match Stanford's counts, and `plain_text` reads a file verbatim.
        self._should_clean = not options.is_pretokenized and not options.plain_text

    def iter_documents(self) -> Iterator[AnyDocument]:
        if self.corpus.items is None:
            return self.read_files(self.iter_files(self.corpus))
        return self._read_objects(self.corpus.items)

    def _read_objects(self, items: Iterable[Any]) -> Iterator[AnyDocument]:
        missing_fields = MissingFieldCounter(self.options.field, self._columns) if self.options.field else None
        try:
            for item_type, group in groupby(objects.read_objects(items, self.options, self._columns), type):
                if item_type is Document:
                    yield from self._prepare_documents(cast(Iterable[Document], group), {}, missing_fields)
                else:
                    yield from self.read_files(self.iter_files(find_corpus(group)))
        except UnreadableError as error:
            hint = f"Fix the text, or use {Param('replace_bad_bytes', True)}."
            raise WordloreError(f"{error}. {hint}", parameter="replace_bad_bytes") from error
        if missing_fields:
            self._summary.add_missing_fields(missing_fields)

    def iter_files(self, corpus: Corpus) -> Iterator[CorpusFile]:
        """Yield the files of `corpus` that match no `exclude` pattern, with archives replaced by their members."""
        for file in self._skip_excluded(corpus.files):
            if file.size and is_archive(file.name):
                try:
                    yield from self._skip_excluded(iter_archived_files(file, corpus.open_zips, self.advance))
                except UnreadableError as error:
                    self._summary.failures.append((file.name, error))
            else:
                yield file

    def _skip_excluded(self, files: Iterable[CorpusFile]) -> Iterator[CorpusFile]:
        for file in files:
            if self.options.exclude and (pattern := next(filter(file.matches, self.options.exclude), None)):
                self._summary.excluded.append(pattern)
            else:
                yield file

    def read_files(self, files: Iterable[CorpusFile]) -> Iterator[AnyDocument]:
        """Yield the documents of `files`. Skipped and unreadable files are recorded for `finish_reading`."""
        for file in files:
            try:
                with self.open_file(file) as source:
                    yield from self._read_source(source, file)
            except NotTextError as error:
                if file.root is None:
                    raise
                self._summary.skipped.append((file._replace(open=io.BytesIO, read=None), error))
            except UnreadableError as error:
                self._summary.failures.append((file.name, error))
            except OSError as error:
                self._summary.failures.append((file.name, UnreadableError(f"{file.label}: {error.strerror or error}")))

    def _read_source(self, source: OpenFile, file: CorpusFile) -> Iterator[AnyDocument]:
        if not source.head:
            return
        file_format, field = detect_format(source), self.options.field
        if field is not None and file_format not in _RECORD_FORMATS:
            raise NotTextError(file.label, "not a table", f"To read it, omit {Param('field')}.", parameter="field")
        missing_fields = MissingFieldCounter(field, self._columns) if field else None
        yield from self._prepare_documents(_import_reader(file_format)(source), file.fields, missing_fields)
        self._summary.add_file(file_format)
        if missing_fields:
            self._summary.add_missing_fields(missing_fields)

    def open_file(self, file: CorpusFile) -> AbstractContextManager[OpenFile]:
        """Open `file`. A small one is read in one call, and needs no stream wrappers unless it is compressed."""
        if file.read is None or not file.is_small:
            return self._open_stream(file)
        data = file.read()
        if data.startswith(COMPRESSION_MAGIC):
            return self._open_stream(file._replace(open=lambda: io.BytesIO(data)))
        if not file.in_archive:
            self.advance(len(data))
        return nullcontext(self._make_source(file, data[:_HEAD_BYTES], io.BytesIO(data), not file.in_archive))

    def _make_source(self, file: CorpusFile, head: bytes, stream: BinaryIO, on_disk: bool) -> OpenFile:
        options, suffix, is_explicit = self.options, get_format_suffix(file.name), file.root is None
        encoding = file.find_encoding(options) if self._has_encoding_patterns else None
        label, name, columns = file.label, file.name, self._columns
        return OpenFile(
            label, name, suffix, is_explicit, on_disk, head, stream, encoding, options, columns, self.workers
        )

    @contextmanager
    def _open_stream(self, file: CorpusFile) -> Iterator[OpenFile]:
        expanded_bytes = 0

        def read_compressed(buffer: Any) -> int:
            count = cast(io.BufferedIOBase, compressed).readinto1(buffer)
            self.advance(0 if file.in_archive else count)
            return count

        def read_decompressed(buffer: Any) -> int:
            nonlocal expanded_bytes
            count = head_stream.readinto(buffer) or cast(io.BufferedIOBase, stream).readinto1(buffer)
            expanded_bytes += count
            if file.in_archive:
                validate_expansion(expanded_bytes, file.size or 0, file.label)
            return count

        with file.open() as compressed, self._open_decompressed(raw := make_stream(read_compressed), file) as stream:
            head_stream = io.BytesIO(head := stream.read(_HEAD_BYTES))
            on_disk = stream is raw and file.size is not None and not file.in_archive
            yield self._make_source(file, head, make_stream(read_decompressed), on_disk)

    def _open_decompressed(self, raw: io.BufferedReader, file: CorpusFile) -> AbstractContextManager[BinaryIO]:
        if self._decompressors and file.status and not file.is_small and raw.peek().startswith(bzip2.MAGIC):
            return join_blocks(bzip2.decompress_file(raw, file.open, file.label, *self._decompressors))
        return decompress_stream(raw, file.label)

    def _prepare_documents(
        self, documents: Iterable[AnyDocument], file_fields: dict[str, str], missing_fields: MissingFieldCounter | None
    ) -> Iterator[AnyDocument]:
        """Yield the `documents` that match `where`, cleaned and with `file_fields`. Long ones are split into parts."""
        options, block_size = self.options, decoding.BLOCK_SIZE
        for document in documents:
            name, fields, _, is_partial, tokens = document
            text: str | bytes = document.text
            if file_fields:
                fields = {**file_fields, **fields} if fields else file_fields
            if missing_fields:
                missing_fields.add_record(text, fields)
            if options.where and not self._filter.accepts(fields):
                continue
            if options.replace_bad_bytes and (count := _count_replacement_characters(text)):
                self._summary.add_replaced(file_fields.get("file", "the corpus"), count)
            if self._should_clean and tokens is None:
                text = self._clean_text(text)
            if len(text) > 8 * block_size and tokens is None:
                text = text.decode() if isinstance(text, bytes) else text
                if len(text) > 8 * block_size:
                    slices = (text[offset : offset + block_size].encode() for offset in range(0, len(text), block_size))
                    *parts, text = decoding.split_at_whitespace(slices, name)
                    yield from (Utf8Document(name, fields, part, True) for part in parts)
            if isinstance(text, bytes):
                yield Utf8Document(name, fields, text, is_partial)
            elif file_fields or text is not document.text:
                yield Document(name, fields, text, is_partial, tokens)
            else:
                yield document

    def _clean_text(self, text: str | bytes) -> str | bytes:
        if isinstance(text, str):
            return clean_text(text)
        if not needs_cleaning(text):
            return text
        return self.workers.run_task(clean_utf8, text) if len(text) >= _MIN_WORKER_BYTES else clean_utf8(text)

    def finish_reading(self, *, quiet: bool = False) -> None:
        """Raise `WordloreError` if reading failed. Otherwise log a summary, unless `quiet`."""
        self._summary.raise_if_failed()
        warnings = self._filter.validate_matches()
        if not quiet:
            self._summary.log_results(self.options.exclude)
            for warning in warnings:
                _log.warning("%s", warning)


@cache
def _import_reader(file_format: str) -> Callable[[OpenFile], Iterator[AnyDocument]]:
    return import_module(f"wordlore.corpus.readers.{file_format}").read_documents  # type: ignore[no-any-return]


def _count_replacement_characters(text: str | bytes) -> int:
    return text.count("\ufffd") if isinstance(text, str) else text.count(decoding.REPLACEMENT_CHARACTER)
