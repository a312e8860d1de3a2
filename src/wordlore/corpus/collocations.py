"""Detects phrases of two to four words by normalized pointwise mutual information (Bouma 2009).

    NPMI(x, y) = log(p(xy) / (p(x) p(y))) / -log p(xy)

An n-gram's score is the minimum over its splits into two parts, so `new york city` passes and `in new york` does not.
N-grams are counted exactly, in order of length. An n-gram can be frequent only if its prefix and its suffix of n - 1
words are, so the ids of those two are its key.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordlore._io.storage import StoredArray
from wordlore._runtime.jit import I32, I64, I32Out, I64Out, kernel, u64
from wordlore.corpus.chunks import Chunk
from wordlore.corpus.pairs import build_pair_table, lookup_pair, mix_hash, pack_pair
from wordlore.corpus.phrases import PhraseJoiner
from wordlore.corpus.vocabulary import Vocabulary, find_frequent_words
from wordlore.corpus.workspace import Workspace
from wordlore.types import Array

MAX_PHRASE_LENGTH = 4
MIN_NPMI = 0.5
# Function words are identified by relative frequency, in any language. A phrase needs a higher score if it starts or
# ends with a very common word, as `such as` does, or has only common words, as `had been` does.
_VERY_COMMON_FREQUENCY, _COMMON_FREQUENCY, _MIN_NPMI_WITH_FUNCTION_WORDS = 1 / 400, 1 / 1000, 0.75
_BYTES_PER_KEY = 24


class _Ngrams(NamedTuple):
    """The frequent n-grams of one length. `prefix_ids` and `suffix_ids` index the n-grams that are one word shorter."""

    counts: Array
    prefix_ids: Array
    suffix_ids: Array


@kernel
def _collect_pair_keys(ngram_ids: I32, partition_count: int, partition_index: int, keys: I64Out) -> int:
    """Write the keys of the adjacent pairs of `ngram_ids` in one hash partition to `keys`. Return their count."""
    count = 0
    for index in range(len(ngram_ids) - 1):
        keys[u64(count)] = key = pack_pair(ngram_ids[index], ngram_ids[index + 1])
        count += (key >= 0) & (mix_hash(key) * partition_count >> 32 == partition_index)
    return count


@kernel
def _select_frequent_keys(keys: I64Out, min_phrase_count: int, counts: I64Out) -> int:
    """Move the distinct sorted `keys` that occur `min_phrase_count` times to the front. Return their count."""
    selected_count, start = 0, 0
    for index in range(1, len(keys) + 1):
        if index == len(keys) or keys[index] != keys[start]:
            if index - start >= min_phrase_count:
                keys[selected_count], counts[selected_count], selected_count = (
                    keys[start],
                    index - start,
                    selected_count + 1,
                )
            start = index
    return selected_count


@kernel
def _lookup_longer_ngrams(ngram_ids: I32, table: I64, longer_ids: I32Out) -> None:
    """Set `longer_ids[i]` to the id in `table` of the n-gram that starts at position i, or to -1."""
    for index in range(len(longer_ids)):
        key = pack_pair(ngram_ids[index], ngram_ids[index + 1])
        longer_ids[index] = lookup_pair(table, key) if key >= 0 else -1


def find_phrases(chunks: Sequence[Chunk], min_count: int, workspace: Workspace) -> tuple[str, ...]:
    """Return the phrases of `chunks` that occur at least `min_count` times, most frequent first."""
    pool, max_concurrency, memory = workspace.pool, workspace.max_concurrency, workspace.memory
    token_count = sum(int(chunk.counts[:].sum()) for chunk in chunks)
    # Rare words co-occur at random, and more of them do so in a large corpus.
    min_phrase_count = max(min_count, 5, round(math.sqrt(token_count) / 400))
    vocabulary = find_frequent_words(chunks, min_phrase_count, None, memory, pool)[0]
    is_eligible = np.array([word[0].isalnum() and " " not in word for word in vocabulary.words] + [False, False])

    def encode_unigrams(chunk: Chunk) -> StoredArray:
        ids = vocabulary.lookup_ids(chunk)
        return workspace.scratch.put(
            np.append(np.where(is_eligible[ids], ids, -1), -1).astype(np.int32).take(chunk.ids[:])
        )

    ids_by_chunk = workspace.map(encode_unigrams, chunks)
    levels = [_Ngrams(vocabulary.counts, vocabulary.counts[:0], vocabulary.counts[:0])]
    while True:
        # Each longer n-gram starts with a shorter one.
        partition_count = max(
            max_concurrency - 1, math.ceil(levels[-1].counts.sum() * _BYTES_PER_KEY * max_concurrency / memory), 1
        )
        keys, counts = _count_adjacent_pairs(ids_by_chunk, min_phrase_count, partition_count, workspace)
        levels.append(_Ngrams(counts, keys >> 32, keys & 0xFFFFFFFF))
        if len(levels) == MAX_PHRASE_LENGTH:
            break
        ids_by_chunk = _extend_ngrams(ids_by_chunk, build_pair_table(keys), workspace)
    phrases = sorted(
        phrase
        for length in range(2, MAX_PHRASE_LENGTH + 1)
        for phrase in _select_phrases(levels[:length], vocabulary, token_count)
    )
    if not phrases:
        return ()
    # This drops fragments of longer phrases, such as `york city`, which are rarely joined.
    joined_counts = sum(
        pool.map(PhraseJoiner(phrases).count_phrases, chunks, max_concurrency=max_concurrency),
        np.zeros(len(phrases), np.int64),
    )
    return tuple(
        phrases[index]
        for index in np.argsort(-joined_counts, kind="stable")
        if joined_counts[index] >= min_phrase_count
    )


def _count_adjacent_pairs(
    ids_by_chunk: Sequence[StoredArray], min_phrase_count: int, partition_count: int, workspace: Workspace
) -> tuple[Array, Array]:
    """Return the keys and counts of the frequent pairs of adjacent ids. Their order depends on `partition_count`."""

    def count_partition(partition_index: int) -> tuple[Array, Array]:
        keys_by_chunk = []
        for ngram_ids in ids_by_chunk:
            workspace.pool.raise_if_stopped()
            keys = np.empty(len(ngram_ids), np.int64)
            key_count = _collect_pair_keys(ngram_ids[:], partition_count, partition_index, keys)
            keys_by_chunk.append(keys[:key_count].copy())
        keys = np.concatenate(keys_by_chunk)
        del keys_by_chunk
        keys.sort()
        counts = np.empty(len(keys) // min_phrase_count, np.int64)
        selected_count = _select_frequent_keys(keys, min_phrase_count, counts)
        return keys[:selected_count].copy(), counts[:selected_count].copy()

    keys, counts = zip(*workspace.map(count_partition, range(partition_count)), strict=True)
    return np.concatenate(keys), np.concatenate(counts)


def _extend_ngrams(ids_by_chunk: Sequence[StoredArray], table: Array, workspace: Workspace) -> list[StoredArray]:
    """Return the ids of each chunk's n-grams that are one word longer than those of `ids_by_chunk`."""

    def extend_chunk(ngram_ids: StoredArray) -> StoredArray:
        longer_ids = np.empty(max(len(ngram_ids) - 1, 0), np.int32)
        _lookup_longer_ngrams(ngram_ids[:], table, longer_ids)
        # Collapse each run of -1 into one.
        return workspace.scratch.put(longer_ids[(longer_ids >= 0) | (np.roll(longer_ids, 1) >= 0)])

    return workspace.map(extend_chunk, ids_by_chunk)


def _select_phrases(levels: Sequence[_Ngrams], vocabulary: Vocabulary, token_count: int) -> list[str]:
    """Return the n-grams of the last of `levels` whose NPMI reaches the threshold."""
    length, joint = len(levels), levels[-1].counts / token_count

    def find_span_ids(start: int, stop: int) -> Array:
        """Return the id of each n-gram's words from `start` to `stop`, among the n-grams of that length."""
        ids = np.arange(len(joint))
        for dropped_count, level in enumerate(levels[: stop - start - 1 : -1]):
            ids = (level.suffix_ids if dropped_count < start else level.prefix_ids)[ids]
        return ids

    def compute_frequency(start: int, stop: int) -> Array:
        return levels[stop - start - 1].counts[find_span_ids(start, stop)] / token_count

    expected = np.max(
        [compute_frequency(0, split) * compute_frequency(split, length) for split in range(1, length)], axis=0
    )
    frequencies = np.array([compute_frequency(index, index + 1) for index in range(length)])
    has_function_words = frequencies[[0, -1]].max(axis=0) > _VERY_COMMON_FREQUENCY
    has_function_words |= frequencies.min(axis=0) > _COMMON_FREQUENCY
    thresholds = np.where(has_function_words, _MIN_NPMI_WITH_FUNCTION_WORDS, MIN_NPMI)
    is_phrase = np.log(joint / expected) / -np.log(joint) >= thresholds
    rows = np.stack([find_span_ids(index, index + 1)[is_phrase] for index in range(length)], axis=1).tolist()
    phrases = (" ".join([vocabulary.words[word_id] for word_id in row]) for row in rows)
    return [phrase for phrase in phrases if any(map(str.isalpha, phrase))]
