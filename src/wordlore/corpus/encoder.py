"""Encodes a corpus as token ids: for training, with deduplication and phrases, or document by document."""

import logging
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wordlore._io.tables import read_words
from wordlore._runtime.parallel import count_usable_cores, open_thread_pool
from wordlore._runtime.progress import Progress
from wordlore.config import ReaderOptions, TrainingOptions, VocabularyOptions
from wordlore.corpus.batches import Batch, map_batches
from wordlore.corpus.boundary import resolve_boundary
from wordlore.corpus.chunks import Chunk, make_chunk
from wordlore.corpus.documents import Document, DocumentReader
from wordlore.corpus.interning import BOUNDARY, BREAK, split_words
from wordlore.corpus.sources import Corpus, find_corpus, probe_file
from wordlore.corpus.workers import AdaptiveProcessPool
from wordlore.corpus.workspace import Workspace
from wordlore.errors import InvalidValueError
from wordlore.formatting import format_size
from wordlore.naming import Param
from wordlore.tokenizer import Tokenizer, validate_segmentation
from wordlore.types import Array

if TYPE_CHECKING:
    from wordlore.corpus.deduplication import Shingles

_log = logging.getLogger(__name__)
_SAMPLE_BYTES = 3000
_MAX_REPORT_INTERVAL_BYTES = 1 << 20


def load_phrase_list(options: TrainingOptions) -> TrainingOptions:
    """Return `options` with the phrases of the file that `phrases` names, if it names one."""
    path, reader = options.vocabulary.phrases, options.reader
    if not isinstance(path, str) or path == "auto":
        return options
    if not Path(path).is_file():
        raise InvalidValueError(
            f"{Param('phrases')} must be auto or a file of phrases, but {path} is not a file.", parameter="phrases"
        )
    encoding = probe_file(Path(path)).find_encoding(reader) or reader.default_encoding
    return options.with_values(phrases=read_words(path, encoding=encoding))


def resolve_reader_options(corpus: Corpus, options: TrainingOptions) -> TrainingOptions:
    """Return `options` with the phrase list loaded, and with the default `boundary` for `corpus`."""
    return replace(load_phrase_list(options), reader=resolve_boundary(corpus, options.reader))


def read_corpus(corpus: Corpus, options: TrainingOptions, workspace: Workspace) -> tuple[list[Chunk], Tokenizer]:
    """Return `corpus` as chunks, and the tokenizer with its phrases. `options` are from `resolve_reader_options`."""
    tokenizer, scratch, pool = options.tokenizer, workspace.scratch, workspace.pool
    should_deduplicate = not options.reader.is_pretokenized and not options.reader.keep_repeats
    if should_deduplicate:
        # Loading its kernels is a noticeable part of a short run.
        from wordlore.corpus import deduplication
    total_bytes = corpus.size + 1 if corpus.is_rereadable else None
    bytes_read, next_report, lock = 0, 0, Lock()

    def advance(count: int) -> None:
        nonlocal bytes_read, next_report
        pool.raise_if_stopped()
        with lock:
            bytes_read += count
            if bytes_read >= next_report:
                next_report = bytes_read + min(1 + bytes_read // 8, _MAX_REPORT_INTERVAL_BYTES)
                workspace.progress(Progress("Reading", bytes_read, total_bytes, format_size(bytes_read)))

    def encode_batch(batch: Batch) -> tuple[Chunk, "Shingles | None", str]:
        text = b"".join(batch.texts)
        chunk = make_chunk(text, None if batch.is_tokenized else tokenizer, options.reader.boundary == "line", workers)
        if batch.is_tokenized:
            return chunk.copy_to_store(first_store), None, ""
        sample = text[max(len(text) - _SAMPLE_BYTES, 0) // 2 : (len(text) + _SAMPLE_BYTES) // 2]
        shingles = deduplication.compute_shingles(chunk, scratch) if should_deduplicate else None
        return chunk.copy_to_store(first_store), shingles, sample.decode(errors="replace")

    def store_tokenized(item: tuple[Chunk, str]) -> tuple[Chunk, "Shingles | None", str]:
        chunk, sample = item
        return (
            chunk.copy_to_store(first_store),
            deduplication.compute_shingles(chunk, scratch) if should_deduplicate else None,
            sample,
        )

    rewrites_chunks = should_deduplicate or options.vocabulary.phrases is not None
    first_store = scratch if rewrites_chunks else workspace.store
    if corpus.chunks is not None:
        results = list(pool.map(store_tokenized, corpus.chunks, max_concurrency=workspace.max_concurrency))
    else:
        thread_count = min(pool.threads, workspace.max_concurrency)
        max_pending = 1 + math.ceil(thread_count / max(1, sum(not file.is_small for file in corpus.files)))
        # bzip2 blocks need a separate executor, because the threads of `pool` wait for them.
        with (
            AdaptiveProcessPool(thread_count) as workers,
            ThreadPoolExecutor(thread_count, "wordlore-bzip2") as executor,
        ):
            decompressors = (executor, max_pending) if thread_count > 1 else None
            reader = DocumentReader(corpus, options.reader, (), workers, advance, decompressors)
            results = list(map_batches(encode_batch, reader, pool, workspace.max_concurrency))
        reader.finish_reading()
    validate_segmentation("\n".join(sample for *_, sample in results[:: 1 + len(results) // 100]), tokenizer)
    chunks = [chunk for chunk, *_ in results]
    if should_deduplicate:
        shingles = [result[1] or deduplication.NO_SHINGLES for result in results]
        chunks = deduplication.remove_duplicates(chunks, shingles, options.vocabulary.min_count, workspace)
    workspace.progress(Progress("Reading", bytes_read, bytes_read, format_size(bytes_read)))
    if options.vocabulary.phrases is not None:
        return _join_phrases(chunks, tokenizer, options.vocabulary, workspace)
    return [chunk.copy_to_store(workspace.store) for chunk in chunks] if rewrites_chunks else chunks, tokenizer


def _join_phrases(
    chunks: list[Chunk], tokenizer: Tokenizer, options: VocabularyOptions, workspace: Workspace
) -> tuple[list[Chunk], Tokenizer]:
    """Return `chunks` with the phrases of `options` joined, and `tokenizer` with those phrases."""
    from wordlore.corpus.phrases import PhraseJoiner

    workspace.progress(Progress("Phrases", 0, 1))
    if options.phrases == "auto":
        from wordlore.corpus.collocations import find_phrases

        phrases = find_phrases(chunks, options.min_count, workspace)
        _log.info("Found %s phrases%s", f"{len(phrases):,}", f", such as {', '.join(phrases[:5])}." if phrases else ".")
    elif isinstance(options.phrases, Tokenizer):
        phrases = options.phrases.phrases
    else:
        # In a list, an underscore may stand for a space, or be part of a word.
        spellings = (
            " ".join(tokenizer(variant)) for text in options.phrases or () for variant in (text, text.replace("_", " "))
        )
        phrases = tuple(phrase for phrase in dict.fromkeys(spellings) if " " in phrase)
        if not phrases:
            _log.warning("%s contains no phrase of two or more words.", str(Param("phrases")))
    join_phrases = PhraseJoiner(phrases).join_phrases if phrases else lambda chunk: chunk
    chunks = workspace.map(lambda chunk: join_phrases(chunk).copy_to_store(workspace.store), chunks)
    workspace.progress(Progress("Phrases", 1, 1))
    return chunks, replace(tokenizer, phrases=phrases)


class EncodedBatch(NamedTuple):
    """Document i has `ids[starts[i] : starts[i + 1]]`. An id is an index into `words`, or -1 at a window boundary."""

    documents: list[Document]
    words: list[str]
    ids: Array
    starts: Array


def encode_documents(
    corpus: Any,
    options: ReaderOptions,
    tokenizer: Tokenizer,
    fields: Sequence[str] = (),
    threads: int | None = None,
    *,
    quiet: bool = False,
) -> Iterator[EncodedBatch]:
    """Yield the documents of `iter_documents` in batches, with their token ids. Duplicate passages are kept."""
    from wordlore.corpus.phrases import PhraseJoiner

    resolved_corpus = find_corpus(corpus)
    options = resolve_boundary(resolved_corpus, options)
    by_line, word_tokenizer = options.boundary == "line", tokenizer.without_phrases()
    joiner = PhraseJoiner(tokenizer.phrases) if tokenizer.phrases else None

    def encode_batch(batch: Batch) -> EncodedBatch:
        # Partial documents get a final BREAK too, so that counting breaks locates the start of each document.
        texts = [
            text + bytes([BREAK]) * document.is_partial
            for text, document in zip(batch.texts, batch.documents, strict=True)
        ]
        chunk = make_chunk(b"".join(texts), None if batch.is_tokenized else word_tokenizer, by_line, workers)
        chunk = joiner.join_phrases(chunk) if joiner else chunk
        break_counts = [
            text.count(BREAK) + (by_line and not batch.is_tokenized and text.count(b"\n")) for text in texts
        ]
        stops = np.flatnonzero(chunk.ids[:] == BOUNDARY)[np.cumsum(break_counts) - 1] + 1
        return EncodedBatch(batch.documents, split_words(chunk.words[:]), chunk.ids[:], np.append(0, stops))

    with open_thread_pool(threads or count_usable_cores()) as pool, AdaptiveProcessPool(pool.threads) as workers:
        reader = DocumentReader(resolved_corpus, options, fields, workers, lambda _: pool.raise_if_stopped())
        yield from map_batches(encode_batch, reader, pool, pool.threads + 1, keep_documents=True)
    reader.finish_reading(quiet=quiet)
