"""Groups documents into batches of a few megabytes, which threads process in parallel.

Batch boundaries depend only on the corpus, never on the thread count or the memory limit.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from threading import Lock
from typing import NamedTuple

from wordlore._runtime.parallel import Pool
from wordlore.corpus.documents import AnyDocument, DocumentReader
from wordlore.corpus.interning import BREAK, join_words
from wordlore.corpus.readers.base import Document, decode_document
from wordlore.corpus.readers.plain import ARTICLE_LINE
from wordlore.corpus.readers.utf8 import replace_blank_lines
from wordlore.corpus.scheduling import map_streams
from wordlore.corpus.sources import CorpusFile

BATCH_BYTES = 4 << 20
_MIN_FILES_TO_LOCK = 64
_BREAK_BYTE = bytes([BREAK])


class Batch(NamedTuple):
    """`texts` has the UTF-8 of each document, with BREAK bytes. `documents` is empty unless they are requested.

    If `is_tokenized`, the texts are the caller's tokens, each followed by a WORD_SEPARATOR.
    """

    texts: list[bytes]
    documents: list[Document]
    is_tokenized: bool = False


def _iter_batches(documents: Iterable[AnyDocument], boundary: str | None, keep_documents: bool) -> Iterator[Batch]:
    batch, size = Batch([], []), 0
    for document in documents:
        is_tokenized = document.tokens is not None
        if size >= BATCH_BYTES or is_tokenized != batch.is_tokenized:
            if batch.texts:
                yield batch
            batch, size = Batch([], [], is_tokenized), 0
        if document.tokens is not None:
            data = join_words(document.tokens)
        else:
            data = document.text.encode() if isinstance(document, Document) else document.text
            # A caller may pass WikiExtractor's output line by line.
            data = ARTICLE_LINE.sub(_BREAK_BYTE, data) if ord("<") in data else data
            data = replace_blank_lines(data, BREAK) if boundary == "paragraph" else data
        batch.texts.append(data if document.is_partial else data + _BREAK_BYTE)
        size += len(data) + 1
        if keep_documents:
            batch.documents.append(decode_document(document))
    if batch.texts:
        yield batch


def _group_files(files: Iterable[CorpusFile]) -> Iterator[list[CorpusFile]]:
    """Yield runs of consecutive small `files`, and each large file as a group of one."""
    group: list[CorpusFile] = []
    size = 0
    for file in files:
        if group and (size >= BATCH_BYTES or not file.is_small):
            yield group
            group, size = [], 0
        if file.is_small:
            group.append(file)
            size += (file.size or 0) + 1000
        else:
            yield [file]
    if group:
        yield group


def _has_text_name(file: CorpusFile) -> bool:
    return file.name.endswith(".txt") or "." not in file.name.rpartition("/")[2]


def map_batches[Result](
    process: Callable[[Batch], Result],
    reader: DocumentReader,
    pool: Pool,
    max_concurrency: int,
    *,
    keep_documents: bool = False,
) -> Iterator[Result]:
    """Yield `process(batch)` for each batch of `reader`, in order.

    With `keep_documents`, batches include their documents, and at most `max_concurrency` results are buffered.
    """
    corpus = reader.corpus
    make_batches = partial(_iter_batches, boundary=reader.options.boundary, keep_documents=keep_documents)
    # Only the main thread can be interrupted while it waits for a pipe, and a caller's iterable may be bound to it.
    reads_in_workers = corpus.is_rereadable and not keep_documents
    lock = Lock()

    def process_batches(batches: Iterable[Batch]) -> list[Result]:
        return list(map(process, batches))

    def read_under_lock(group: list[CorpusFile]) -> Iterator[Batch]:
        """Tiny text files mostly need the GIL. Threads that contend for it switch at every system call."""
        group = [file.preload_bytes() if file.in_archive else file for file in group]
        with lock:
            group_batches = list(make_batches(reader.read_files(group)))
        yield from group_batches

    def iter_tasks() -> Iterator[Iterable[Batch]]:
        """Yield iterables of batches. A generator is read by the worker thread, and a list has been read here."""
        if corpus.items is not None:
            for batch in make_batches(reader.iter_documents()):
                reader.advance(sum(map(len, batch.texts)))
                yield [batch]
        for group in _group_files(reader.iter_files(corpus)):
            if len(group) >= _MIN_FILES_TO_LOCK and all(map(_has_text_name, group)):
                yield read_under_lock(group)
            elif group[0].is_small or (reads_in_workers and not group[0].is_sequential):
                yield make_batches(reader.read_files(group))
            else:
                yield from ([batch] for batch in make_batches(reader.read_files(group)))

    if reads_in_workers:
        return iter(map_streams(process, iter_tasks(), pool, min(pool.threads, max_concurrency)))
    return chain.from_iterable(pool.map(process_batches, iter_tasks(), max_concurrency=max_concurrency))
