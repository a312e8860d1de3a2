"""Builds the vocabulary from exact word counts, in bounded memory."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wordlore._runtime.budget import BYTES_PER_WORD
from wordlore._runtime.jit import I64, U8, I64Out, kernel, u64
from wordlore._runtime.parallel import Pool
from wordlore.config import VocabularyOptions
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.interning import (
    NO_WORDS,
    WORD_SEPARATOR,
    WordTable,
    add_counts,
    gather_words,
    join_words,
    split_words,
)
from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param
from wordlore.tokenizer import Tokenizer
from wordlore.types import Array

_log = logging.getLogger(__name__)
# Resizing a table briefly takes three times its size, in addition to the totals.
_TABLE_MEMORY_FRACTION = 1 / 4
# Each partition hashes the word lists of all chunks, so an additional one pays off only for this many words.
_MIN_WORDS_PER_PARTITION = 1 << 18
_KEY_BYTES = 7


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Words and their counts. `tokenizer` is the one that split the corpus, with the phrases that were joined."""

    words: list[str]
    counts: Array
    tokenizer: Tokenizer | None = None

    def __len__(self) -> int:
        return len(self.words)

    @property
    def token_count(self) -> int:
        return int(self.counts.sum())

    def format_summary(self) -> str:
        return f"The vocabulary has {len(self):,} words, with {self.token_count:,} tokens."

    @cached_property
    def _table(self) -> WordTable:
        table = WordTable(1 << len(self).bit_length())
        table.scan_words(join_words(self.words))
        return table

    def lookup_ids(self, chunk: Chunk) -> Array:
        """Return the vocabulary id of each word of `chunk`, or UNKNOWN."""
        return self._table.scan_words(chunk.words[:], partition=NO_WORDS)

    def map_chunks(self, chunks: Sequence[Chunk], pool: Pool) -> Iterator[tuple[Chunk, Array]]:
        """Yield each of `chunks` with its `lookup_ids`, which the threads of `pool` compute."""
        # Built before the threads start, or each would build its own.
        _ = self._table
        return pool.map(lambda chunk: (chunk, self.lookup_ids(chunk)), chunks, max_concurrency=pool.threads + 1)


def build_vocabulary(
    chunks: Sequence[Chunk], options: VocabularyOptions, memory: float, pool: Pool, fixed_words: list[str] | None = None
) -> Vocabulary:
    """Return the words of `chunks` by descending count and then by spelling, or `fixed_words` in their order."""
    if fixed_words is not None:
        counts = np.zeros(len(fixed_words), np.int64)
        for chunk, ids in Vocabulary(fixed_words, counts).map_chunks(chunks, pool):
            add_counts(ids, chunk.counts[:], counts)
        if not counts.any():
            raise InvalidValueError(
                f"No word of {Param('vocabulary')} occurs in the corpus. "
                f"Check {Param('tokenizer')} and {Param('keep_case')}.",
                parameter="vocabulary",
            )
        if absent_words := [fixed_words[row] for row in np.flatnonzero(counts == 0)]:
            _log.warning(
                "%s of the words of %s never occur, such as %r. They are not trained.",
                f"{len(absent_words):,}",
                str(Param("vocabulary")),
                absent_words[0],
            )
        return Vocabulary(fixed_words, counts)
    vocabulary, max_count = find_frequent_words(chunks, options.min_count, options.max_vocab, memory, pool)
    if not max_count:
        raise InvalidValueError("The corpus contains no words. Check that it isn't empty.", parameter="corpus")
    if not vocabulary.words:
        raise InvalidValueError(
            f"No word occurs {options.min_count} times: the most frequent one has a count of {max_count}. "
            f"Lower {Param('min_count')}, or use a larger corpus.",
            parameter="min_count",
        )
    return vocabulary


def find_frequent_words(
    chunks: Sequence[Chunk], min_count: int, max_words: int | None, memory: float, pool: Pool
) -> tuple[Vocabulary, int]:
    """Return the `max_words` most frequent words that occur `min_count` times, and the highest count of any word.

    Words are counted in partitions by their hash, one for each thread. One that exceeds its `memory` is split in two.
    """
    entry_count = sum(len(chunk.counts) for chunk in chunks)
    concurrency = max(1, min(pool.threads, entry_count // _MIN_WORDS_PER_PARTITION, int(memory // 32e6)))
    table_bytes = memory * _TABLE_MEMORY_FRACTION / concurrency

    def select_words(partition: tuple[int, int]) -> tuple[Array, Array, int] | None:
        if (counted := _count_partition(chunks, partition, table_bytes, pool)) is None:
            return None
        table, totals = counted
        threshold = min_count
        if max_words is not None and max_words < len(totals):
            threshold = max(threshold, np.partition(totals, -max_words)[-max_words])
        selected = np.flatnonzero(totals >= threshold)
        return gather_words(table.text, table.starts, selected), totals[selected], int(totals.max(initial=0))

    vocabulary, max_count = Vocabulary([], np.zeros(0, np.int64)), 0
    pending = [(concurrency, index) for index in range(concurrency)]
    while pending:
        partitions, pending = pending[-concurrency:], pending[:-concurrency]
        texts, counts = [np.frombuffer(join_words(vocabulary.words), np.uint8)], [vocabulary.counts]
        for (partition_count, index), result in zip(partitions, pool.map(select_words, partitions), strict=True):
            if result is None:
                pending += [(2 * partition_count, 2 * index), (2 * partition_count, 2 * index + 1)]
            else:
                texts.append(result[0])
                counts.append(result[1])
                max_count = max(max_count, result[2])
        word_count = min(sum(map(len, counts)), max_words or math.inf)
        if word_count * BYTES_PER_WORD > memory:
            raise WordloreError(
                f"The vocabulary has {word_count:,} words or more, which don't fit in the memory limit. "
                f"Raise {Param('min_count')} or {Param('memory')}, or set {Param('max_vocab')}.",
                parameter="memory",
            )
        if len(texts) > 1:
            vocabulary = _rank_words(np.concatenate(texts), np.concatenate(counts), max_words)
    return vocabulary, max_count


def _count_partition(
    chunks: Sequence[Chunk], partition: tuple[int, int], max_bytes: float, pool: Pool
) -> tuple[WordTable, Array] | None:
    """Return the distinct words of `partition` and their totals, or None if their table exceeds `max_bytes`."""
    table, totals = WordTable(), np.zeros(0, np.int64)
    for chunk in chunks:
        pool.raise_if_stopped()
        ids = table.scan_words(chunk.words[:], partition=partition)
        # A table that has hardly grown would not shrink if its partition were split.
        if table.nbytes > max_bytes and table.size > 1 << 16:
            return None
        if table.size > len(totals):
            totals = np.append(totals, np.zeros(table.size, np.int64))
        add_counts(ids, chunk.counts[:], totals)
    return table, totals[: table.size]


@kernel
def _pack_sort_keys(text: U8, starts: I64, ids: I64, offset: int, keys: I64Out) -> None:
    """Pack _KEY_BYTES of each word in `ids` from `offset` on, and their number, into a key that sorts as they do."""
    for index, word_id in enumerate(ids):
        start = starts[word_id] + offset
        length, key = min(starts[word_id + 1] - 1 - start, _KEY_BYTES), 0
        for position in range(length):
            key |= int(text[u64(start + position)]) << 8 * (_KEY_BYTES - position) - 4
        keys[index] = key | length


def _rank_words(text: Array, counts: Array, max_words: int | None) -> Vocabulary:
    """Return the first `max_words` of the distinct words in `text`, by descending `counts` and then by spelling.

    UTF-8 sorts as its code points do. Each pass sorts the groups of words that are still tied by their next bytes.
    """
    starts, order = np.append(0, np.flatnonzero(text == WORD_SEPARATOR) + 1), np.arange(len(counts))
    tied_ranks, groups, offset = order.copy(), np.searchsorted(np.unique(-counts), -counts), 0
    while len(tied_ranks):
        ids, keys = order[tied_ranks], np.empty(len(tied_ranks), np.int64)
        _pack_sort_keys(text, starts, ids, offset, keys)
        by_key = np.argsort(keys)
        # One sort of packed integers is several times faster than a stable argsort.
        permutation = by_key[np.sort(groups[by_key] << 32 | np.arange(len(keys))) & 0xFFFFFFFF]
        order[tied_ranks] = ids[permutation]
        starts_group = np.append(True, (np.diff(groups[permutation]) != 0) | (np.diff(keys[permutation]) != 0))
        is_tied = ~(starts_group & np.append(starts_group[1:], True))
        tied_ranks, groups, offset = tied_ranks[is_tied], np.cumsum(starts_group)[is_tied], offset + _KEY_BYTES
    return Vocabulary(split_words(gather_words(text, starts, order[:max_words])), counts[order[:max_words]])
