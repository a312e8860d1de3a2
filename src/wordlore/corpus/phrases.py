"""Joins phrases in chunks, with the same result as `Tokenizer.join_phrases`."""

from collections.abc import Sequence

import numpy as np

from wordlore._runtime.jit import I32, I64, I32Out, I64Out, kernel, u64
from wordlore.corpus.chunks import Chunk, make_chunk_from_ids
from wordlore.corpus.interning import NO_WORDS, WordTable, join_words
from wordlore.corpus.pairs import build_pair_table, lookup_pair, pack_pair
from wordlore.types import Array


@kernel
def _replace_phrases(
    ids: I32, nodes: I32, word_count: int, edges: I64, phrase_by_edge: I32, first_id: int, result: I32Out
) -> int:
    """Copy `ids` to `result`, with `first_id + n` for each longest match of phrase n. Return the new length.

    The phrases are a trie. `nodes` has the node of each id, and edge n leads to node `word_count + n`.
    """
    position = written = 0
    while position < len(ids):
        token, stop, end = ids[u64(position)], position + 1, position + 1
        node = nodes[u64(token)] if token >= 0 else -1
        while node >= 0 and end < len(ids) and ids[u64(end)] >= 0 and nodes[u64(ids[u64(end)])] >= 0:
            edge = lookup_pair(edges, pack_pair(node, nodes[u64(ids[u64(end)])]))
            node, end = word_count + edge if edge >= 0 else -1, end + 1
            if edge >= 0 and phrase_by_edge[u64(edge)] >= 0:
                token, stop = first_id + phrase_by_edge[u64(edge)], end
        result[u64(written)] = token
        position, written = stop, written + 1
    return written


@kernel
def _count_phrase_ids(ids: I32, first_id: int, counts: I64Out) -> None:
    for token in ids:
        if token >= first_id:
            counts[token - first_id] += 1


class PhraseJoiner:
    """Replaces each occurrence of one of `phrases` with a single token. It is thread-safe."""

    def __init__(self, phrases: Sequence[str]) -> None:
        words = {word: word_id for word_id, word in enumerate(dict.fromkeys(" ".join(phrases).split(" ")))}
        edges: dict[int, int] = {}
        final_edges = []
        for phrase in phrases:
            node, *word_ids = map(words.__getitem__, phrase.split(" "))
            for word in word_ids:
                node = len(words) + edges.setdefault(node << 32 | word, len(edges))
            final_edges.append(node - len(words))
        self._words, self._edges = WordTable(), build_pair_table(np.fromiter(edges, np.int64, len(edges)))
        self._words.scan_words(join_words(words))
        self._phrase_by_edge = np.full(len(edges), -1, np.int32)
        self._phrase_by_edge[final_edges] = np.arange(len(phrases))
        self._tokens = np.array([phrase.replace(" ", "_") for phrase in phrases], object)

    def _encode_phrases(self, chunk: Chunk) -> tuple[Array, Array]:
        """Return the ids of `chunk`, in which phrase n is its word count plus n, and the count of each phrase."""
        ids, nodes, first_id = (
            chunk.ids[:],
            self._words.scan_words(chunk.words[:], partition=NO_WORDS),
            len(chunk.counts),
        )
        result, counts = np.empty(len(ids), np.int32), np.zeros(len(self._tokens), np.int64)
        result = result[
            : _replace_phrases(ids, nodes, self._words.size, self._edges, self._phrase_by_edge, first_id, result)
        ]
        _count_phrase_ids(result, first_id, counts)
        return result, counts

    def count_phrases(self, chunk: Chunk) -> Array:
        return self._encode_phrases(chunk)[1]

    def join_phrases(self, chunk: Chunk) -> Chunk:
        ids, counts = self._encode_phrases(chunk)
        (used_phrases,) = np.nonzero(counts)
        table, size = WordTable(1 << (len(chunk.counts) + len(used_phrases)).bit_length()), len(chunk.counts)
        table.scan_words(chunk.words[:])
        # The text may already contain a phrase with underscores. The last entry maps BOUNDARY to itself.
        id_map = np.append(np.arange(size + len(counts), dtype=np.int32), np.int32(-1))
        id_map[size + used_phrases] = table.scan_words(join_words(self._tokens[used_phrases]))
        return make_chunk_from_ids(id_map.take(ids), table.text.copy(), table.size)
