"""Sampling of passages for each word of a page, in one pass over the corpus.

A passage's rank is a hash of its text, and each word keeps the lowest-ranked passages that contain it. Frequent words
therefore select the same passages, which keeps the page small, and a duplicated passage appears once.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from wordlore._runtime.progress import Progress, ProgressCallback
from wordlore.config import ReaderOptions
from wordlore.corpus.boundary import resolve_boundary
from wordlore.corpus.documents import Document, iter_documents
from wordlore.corpus.encoder import encode_documents
from wordlore.corpus.sources import Corpus
from wordlore.errors import InvalidValueError
from wordlore.naming import Param
from wordlore.types import Array
from wordlore.vectors import Vectors
from wordlore.vectors.lookup import get_tokenizer

_PASSAGES_PER_WORD = 3
_MIN_PREFERRED_LENGTH = 40
# A passage ends at the end of a sentence, else at a space, else at any character, as in Thai.
_SENTENCE_END = r"""[.!?…。！？][»”’"')」]*(?:(?<=[。！？」])|(?!\S))"""
_PASSAGE_PATTERN = re.compile(
    rf"(?=\S)(?:.{{{_MIN_PREFERRED_LENGTH},260}}?{_SENTENCE_END}|.{{1,200}}(?!\S)|.{{1,120}})"
)
_UNRANKED = np.iinfo(np.int64).max


def sample_passages(
    corpus: Corpus, options: ReaderOptions, vector_sets: list[Vectors], words: list[str], progress: ProgressCallback
) -> dict[str, Any]:
    """Return `texts` as (document name, passage), and each word's `occurrences` as (text index, start, stop)."""
    tokenizer = get_tokenizer(vector_sets[0])
    word_index = _WordIndex(vector_sets, words)
    best_ranks = np.full((len(words), _PASSAGES_PER_WORD), _UNRANKED)
    passages_by_rank: dict[int, Document] = {}
    passage_count, verbatim_options = 0, ReaderOptions(boundary="file", plain_text=True)
    for batch in encode_documents(_iter_passages(corpus, options), verbatim_options, tokenizer, quiet=True):
        ranks = np.array([_compute_rank(passage.text) for passage in batch.documents], np.int64)
        token_word_indices = np.array([*word_index.find_indices(batch.words), -1])[batch.ids]
        _update_best_ranks(best_ranks, token_word_indices, np.repeat(ranks, np.diff(batch.starts)))
        passages_by_rank = dict(zip(ranks.tolist(), batch.documents, strict=True)) | passages_by_rank
        passages_by_rank = {
            rank: passages_by_rank[rank] for rank in np.unique(best_ranks[best_ranks < _UNRANKED]).tolist()
        }
        passage_count += len(ranks)
        progress(Progress("Finding passages", passage_count, None, f"{passage_count:,} read"))
    if not passages_by_rank:
        raise InvalidValueError(
            f"The corpus has none of the page's words. Check {Param('corpus')}, and {Param('field')} if it is a table.",
            parameter="corpus",
        )

    tokenized = [tokenizer.tokenize_with_offsets(passage.text) for passage in passages_by_rank.values()]
    pending_ranks = [set(ranks) for ranks in best_ranks.tolist()]
    occurrences: dict[str, list[tuple[int, int, int]]] = {}
    for passage_index, (rank, tokens) in enumerate(zip(passages_by_rank, tokenized, strict=True)):
        for index, (_, start, stop) in zip(
            word_index.find_indices([token for token, _, _ in tokens]), tokens, strict=True
        ):
            if index >= 0 and rank in pending_ranks[index]:
                pending_ranks[index].remove(rank)
                occurrences.setdefault(words[index], []).append((passage_index, start, stop))
    progress(Progress("Finding passages", passage_count, passage_count))
    return {
        "texts": [(passage.name, passage.text) for passage in passages_by_rank.values()],
        "occurrences": occurrences,
    }


class _WordIndex:
    """A cached mapping from a token to the index in `words` of the word that it matches, or -1."""

    def __init__(self, vector_sets: list[Vectors], words: list[str]) -> None:
        self._vector_sets, self._indices = vector_sets, {word: index for index, word in enumerate(words)}

    def find_indices(self, tokens: list[str]) -> list[int]:
        indices = self._indices
        if new_tokens := [token for token in tokens if token not in indices]:
            for token, *matches in zip(
                new_tokens, *(vectors.lookup(new_tokens) for vectors in self._vector_sets), strict=True
            ):
                indices[token] = max(indices.get(match.matched or "", -1) for match in matches)
        return [indices[token] for token in tokens]


def _iter_passages(corpus: Corpus, options: ReaderOptions) -> Iterator[Document]:
    """Yield each passage of `corpus` as a document. Passages don't cross the boundaries of training's windows."""
    options = resolve_boundary(corpus, options)
    boundary_pattern = re.compile(r"\n" if options.boundary == "line" else r"\n\s*\n")
    for document in iter_documents(corpus, options):
        for block in boundary_pattern.split(document.text):
            yield from (Document(document.name, {}, text) for text in _PASSAGE_PATTERN.findall(" ".join(block.split())))


def _compute_rank(text: str) -> int:
    """Return the sampling rank of `text`. Lower ranks are preferred, and short passages such as titles rank last."""
    return (xxh3_64_intdigest(text.encode(errors="replace")) >> 3) + ((len(text) < _MIN_PREFERRED_LENGTH) << 61)


def _update_best_ranks(best_ranks: Array, word_indices: Array, ranks: Array) -> None:
    """Merge the (word index, rank) pairs into `best_ranks`, which has each word's lowest distinct ranks."""
    is_candidate = (word_indices >= 0) & (ranks < best_ranks[word_indices, -1])
    word_indices = np.append(word_indices[is_candidate], np.repeat(np.arange(len(best_ranks)), best_ranks.shape[1]))
    ranks = np.append(ranks[is_candidate], best_ranks)
    for column in range(best_ranks.shape[1]):
        best_ranks[:, column] = _UNRANKED
        np.minimum.at(best_ranks[:, column], word_indices, ranks)
        ranks[ranks == best_ranks[word_indices, column]] = _UNRANKED
