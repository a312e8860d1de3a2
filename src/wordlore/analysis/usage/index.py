"""A corpus as token ids and text, in memory or on disk, from which the occurrences of words are gathered."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import StoredArray
from wordlore._runtime.context import RunContext
from wordlore._runtime.jit import I32, I64, I32Out, I64Out, kernel, kernel_helper, u64
from wordlore._runtime.progress import Progress
from wordlore.analysis.usage.fields import FieldResolver
from wordlore.corpus.boundary import resolve_boundary
from wordlore.corpus.chunks import Chunk, make_chunk_from_ids
from wordlore.corpus.encoder import encode_documents
from wordlore.corpus.interning import BOUNDARY, join_words
from wordlore.corpus.sources import CorpusLike, find_corpus
from wordlore.errors import WordloreError
from wordlore.tokenizer import Tokenizer
from wordlore.types import Array

WINDOW = 6
_SAMPLE_BYTES = 3000
_BYTES_PER_OCCURRENCE = 8 + 2 * WINDOW * 4
# If memory allows, occurrences are gathered in this many passes, each of at least this many occurrences.
_PASS_COUNT, _MIN_BATCH_SIZE = 16, 2_000_000


class Occurrences(NamedTuple):
    """The corpus position of each occurrence, and the ids of the words before and after it, the nearest first.

    A window is padded with -1 beyond the end of its line or paragraph.
    """

    positions: Array
    windows: Array

    def take(self, rows: Array | slice) -> "Occurrences":
        return Occurrences(self.positions[rows], self.windows[rows])


@kernel_helper
def _copy_window(ids: I32, first: int, last: int, windows: I32Out, offset: int) -> None:
    before = after = 0
    for step in range(WINDOW):
        before = ids[u64(first - step - 1)] if before >= 0 and first > step else -1
        after = ids[u64(last + step + 1)] if after >= 0 and last + step + 1 < len(ids) else -1
        windows[u64(offset + step)], windows[u64(offset + WINDOW + step)] = before, after


@kernel
def _gather_occurrences(
    ids: I32, offset: int, strides: I32, countdowns: I32Out, ends: I64Out, positions: I64Out, windows: I32Out
) -> None:
    """Append every `strides[word]`th occurrence of each word at `ends[word]`. A stride of 0 skips the word."""
    for position in range(len(ids)):
        word = ids[position]
        if word >= 0 and strides[u64(word)]:
            if not countdowns[u64(word)]:
                slot = ends[u64(word)]
                ends[u64(word)] = slot + 1
                countdowns[u64(word)] = strides[u64(word)]
                positions[u64(slot)] = offset + position
                _copy_window(ids, position, position, windows, 2 * WINDOW * slot)
            countdowns[u64(word)] -= 1


@kernel
def _gather_phrase_windows(ids: I32, starts: I64, length: int, windows: I32Out) -> None:
    for index in range(len(starts)):
        _copy_window(ids, starts[index], starts[index] + length - 1, windows, 2 * WINDOW * index)


class TokenIndex:
    """`words` is indexed by id. `names` and `fields` have an entry for each document.

    A long document is split into segments. Segment i starts at token `starts[i]` and belongs to `documents[i]`.
    """

    def __init__(
        self, corpus: CorpusLike, fields: FieldResolver, tokenizer: Tokenizer, seed: int, run: RunContext
    ) -> None:
        resolved_corpus = find_corpus(corpus)
        self.options, self.tokenizer, self.seed = resolve_boundary(resolved_corpus, fields.options), tokenizer, seed
        self.names: list[str] = []
        self.fields: list[list[str]] = []
        self.word_to_id: dict[str, int] = {}
        self._ids: list[StoredArray] = []
        self._texts: list[StoredArray] = []
        self._batch_vocabularies: list[StoredArray] = []
        self._run, store = run, run.exit_stack.enter_context(run.create_store())
        counts, lengths, sizes, documents, is_new = np.zeros(0, np.int64), [], list[int](), [], True
        threads = min(run.pool.threads, run.budget.reader_count)
        for batch in encode_documents(resolved_corpus, self.options, tokenizer, fields.reader_fields, threads):
            mask = []
            for segment in batch.documents:
                values = fields.resolve_values(segment)
                mask.append(values is not None)
                if values is not None:
                    if is_new:
                        self.names.append(segment.name)
                        self.fields.append(values)
                    documents.append(len(self.names) - 1)
                is_new = not segment.is_partial
            if batch.documents[0].tokens is not None:
                self.tokenizer = Tokenizer("whitespace", keep_case=True)
            global_ids = [self.word_to_id.setdefault(word, len(self.word_to_id)) for word in batch.words]
            ids = np.array([*global_ids, -1], np.int32)[batch.ids[np.repeat(mask, np.diff(batch.starts))]]
            counts = (
                np.pad(counts, (0, len(self.word_to_id) - len(counts)))
                + np.bincount(ids + 1, minlength=len(self.word_to_id) + 1)[1:]
            )
            texts = [segment.text.encode() for segment in compress(batch.documents, mask)]
            self._ids.append(store.put(ids))
            self._batch_vocabularies.append(store.put(np.array(global_ids, np.int32)))
            self._texts.append(store.put(np.frombuffer(b"".join(texts), np.uint8)))
            lengths += np.diff(batch.starts)[mask].tolist()
            sizes += map(len, texts)
            run.progress(Progress("Reading", len(self.names), None, f"{len(self.names):,} documents"))
        fields.report_unmatched()
        if not counts.any():
            raise WordloreError("The corpus holds no words. Check that it isn't empty.")
        run.progress(Progress("Reading", 1, 1, f"{len(self.names):,} documents, {counts.sum():,} tokens"))
        self.words, self.counts, self.documents = list(self.word_to_id), counts, np.array(documents)
        self.starts, self._text_starts = np.cumsum([0, *lengths]), np.cumsum([0, *sizes])
        self._id_offsets, self._text_offsets = (
            np.cumsum([0, *map(len, batches)]) for batches in (self._ids, self._texts)
        )

    def find_segments(self, positions: Array) -> Array:
        """Return the index of the segment that contains each of `positions`."""
        return np.searchsorted(self.starts, positions, "right") - 1

    def read_text(self, segment: int) -> str:
        return (
            _read_range(self._texts, self._text_offsets, *self._text_starts[segment : segment + 2]).tobytes().decode()
        )

    def read_ids(self, segment: int) -> Array:
        return _read_range(self._ids, self._id_offsets, *self.starts[segment : segment + 2])

    def iter_chunks(self) -> Iterator[tuple[Chunk, str]]:
        """Yield the tokens of each batch as training reads them, with a sample of their text."""
        # The index ends each segment with a boundary. In training, windows continue into the document's next segment.
        inner_boundaries = self.starts[1:-1][np.diff(self.documents) == 0] - 1
        local_ids = np.full(len(self.words) + 1, BOUNDARY, np.int32)
        for offset, ids, stored, text in zip(
            self._id_offsets, self._ids, self._batch_vocabularies, self._texts, strict=False
        ):
            if len(ids):
                vocabulary = stored[:]
                local_ids[vocabulary] = np.arange(len(vocabulary))
                batch_boundaries = (
                    inner_boundaries[slice(*np.searchsorted(inner_boundaries, [offset, offset + len(ids)]))] - offset
                )
                words = np.frombuffer(join_words([self.words[word] for word in vocabulary.tolist()]), np.uint8)
                sample_start = max(len(text) - _SAMPLE_BYTES, 0) // 2
                sample = text[sample_start : sample_start + _SAMPLE_BYTES].tobytes().decode(errors="replace")
                yield (
                    make_chunk_from_ids(local_ids[np.delete(ids[:], batch_boundaries)], words, len(vocabulary)),
                    sample,
                )

    def encode_phrase(self, phrase: str) -> list[int]:
        """Return the token ids of `phrase`, or [-1] if the corpus lacks one. An underscore may represent a space."""
        candidates = (
            [self.word_to_id.get(token, -1) for token in self.tokenizer(spelling)]
            for spelling in (phrase, phrase.replace("_", " "))
        )
        return next((ids for ids in candidates if ids and min(ids) >= 0), [-1])

    def find_phrase_occurrences(self, phrase: Sequence[int]) -> Occurrences:
        positions, windows = [], []
        for offset, stored in zip(self._id_offsets.tolist(), self._ids, strict=False):
            ids = stored[:]
            starts = np.flatnonzero((ids == phrase[0]) & (phrase[0] >= 0))
            for step, word in enumerate(phrase[1:], 1):
                # Each batch ends with -1, so this index is in bounds.
                starts = starts[ids[starts + step] == word]
            windows.append(np.empty((len(starts), 2 * WINDOW), np.int32))
            _gather_phrase_windows(ids, starts, len(phrase), windows[-1].ravel())
            positions.append(starts + offset)
        return Occurrences(np.concatenate(positions), np.concatenate(windows))

    def iter_occurrence_batches(self, words: Array, max_count: int) -> Iterator[Iterator[tuple[int, Occurrences]]]:
        """Yield `words` with up to `max_count` evenly spaced occurrences each, in batches that fit in memory."""
        strides = -(-self.counts[words] // max_count)
        sizes = -(-self.counts[words] // strides)
        capacity = min(
            0.2 * self._run.budget.vocabulary_bytes / _BYTES_PER_OCCURRENCE,
            max(sizes.sum() / _PASS_COUNT, _MIN_BATCH_SIZE),
        )
        split_indices = np.flatnonzero(np.diff((np.cumsum(sizes) - 1) // capacity)) + 1
        for batch in np.split(np.arange(len(words)), split_indices):
            yield self._iter_occurrences(words[batch], strides[batch], sizes[batch])

    def _iter_occurrences(self, words: Array, strides: Array, sizes: Array) -> Iterator[tuple[int, Occurrences]]:
        bounds, ends = np.cumsum(np.append(0, sizes)), np.zeros(len(self.words), np.int64)
        all_strides, countdowns = np.zeros((2, len(self.words)), np.int32)
        all_strides[words], ends[words] = strides, bounds[:-1]
        occurrences = Occurrences(np.empty(bounds[-1], np.int64), np.empty((bounds[-1], 2 * WINDOW), np.int32))
        for offset, stored in zip(self._id_offsets.tolist(), self._ids, strict=False):
            _gather_occurrences(
                stored[:], offset, all_strides, countdowns, ends, occurrences.positions, occurrences.windows.ravel()
            )
        for index, word in enumerate(words.tolist()):
            yield word, occurrences.take(slice(bounds[index], bounds[index + 1]))


def _read_range(batches: Sequence[StoredArray], offsets: Array, start: int, stop: int) -> Array:
    """Return `start:stop` of the concatenated `batches`. The range must lie within one batch."""
    batch = min(int(np.searchsorted(offsets, start, "right")), len(batches)) - 1
    return batches[batch][start - offsets[batch] : stop - offsets[batch]]
