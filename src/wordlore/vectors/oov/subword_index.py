"""An index that scores the vocabulary words by their similarity in spelling to an unknown word.

An unknown word is either a typo, one edit from a vocabulary word, or a new word that has affixes and n-grams in common
with some. Both hypotheses are weighted, so a typo of a frequent word is corrected and a rare derivative gets the mean
of related words.
"""

from collections.abc import Sequence

import numpy as np

from wordlore.types import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, make_csr, safe_reciprocal, scale_rows
from wordlore.vectors.oov.hashing import HashIndex, SubstringHasher, expand_ranges

# A typo's probability is the reciprocal of its word's rank, times this if a specific wrong letter had to be typed.
_WRONG_LETTER_PROBABILITY = 0.05
_MIN_TYPO_LENGTH = 3
# The probability of a new word on the same scale, if its similarity to a vocabulary word is 1.
_NEW_WORD_PROBABILITY = 1e-4
_MIN_AFFIX_LENGTH = 4
_NGRAM_SIZES = (4, 5)
# An n-gram that occurs in more words is uninformative, and would dominate the running time.
_MAX_WORDS_PER_NGRAM = 400
# One vocabulary word must have this fraction of a new word's n-grams, or be an affix of this fraction of its length.
_MIN_NGRAM_OVERLAP, _MIN_AFFIX_OVERLAP = 0.25, 0.4
# A source's weight is its similarity to this power, times a factor that rises slowly with its frequency.
_NGRAM_POWER, _AFFIX_POWER, _RANK_POWER, _TYPICAL_RANK = 2, 4, -0.15, 1e4
_MAX_SOURCES, _MIN_RELATIVE_WEIGHT = 32, 0.02


class SubwordIndex:
    """An index of `words`, which have the frequency ranks `ranks` and the language ids `languages`."""

    def __init__(self, words: Sequence[str], ranks: Array, languages: Array) -> None:
        hasher = SubstringHasher(words)
        self._ranks, self._languages, self._lengths = ranks, languages, hasher.lengths
        self._frequency_weights = ((ranks / _TYPICAL_RANK) ** _RANK_POWER).astype(np.float32)
        self._word_index = HashIndex(hasher.hashes, np.arange(len(words)))
        self._wildcard_index = HashIndex(hasher.hash_substitutions(), hasher.word_ids)
        self._ngram_index = HashIndex(*_hash_ngrams(words))

    def compute_weights(self, words: Sequence[str], languages: Array) -> Matrix:
        """Return a sparse row for each of `words`, over the indexed words of its language, or of any for id 0."""
        hasher = SubstringHasher(words)
        typos, affixes, ngrams = (
            self._score_typos(hasher),
            self._score_affixes(hasher),
            self._score_ngrams(words, hasher.lengths),
        )
        for matrix in (typos, affixes, ngrams) if languages.any() else ():
            query_languages = np.repeat(languages, np.diff(matrix.indptr))
            matrix.data *= (query_languages == 0) | (query_languages == self._languages[matrix.indices])
        is_similar = (_compute_row_maxima(affixes) >= _MIN_AFFIX_OVERLAP) | (
            _compute_row_maxima(ngrams) >= _MIN_NGRAM_OVERLAP
        )
        for scores, power in ((affixes, _AFFIX_POWER), (ngrams, _NGRAM_POWER)):
            scores.data = scores.data**power * self._frequency_weights[scores.indices]
        related = affixes + _select_strongest(ngrams)
        probabilities = _NEW_WORD_PROBABILITY * is_similar * _compute_row_maxima(related)
        return _select_strongest(typos + scale_rows(related, probabilities * safe_reciprocal(related.sum(axis=1))))

    def _score_typos(self, hasher: SubstringHasher) -> Matrix:
        """Return the probability that each word is a one-letter edit or a transposition of an indexed word."""
        character_word_ids, all_word_ids = hasher.word_ids, np.arange(len(hasher.lengths))
        batches = []
        for index, hashes, word_ids, probability in (
            (self._word_index, hasher.hash_transpositions(), character_word_ids, 1),
            (self._word_index, hasher.hash_deletions(), character_word_ids, _WRONG_LETTER_PROBABILITY),
            (self._wildcard_index, hasher.hash_substitutions(), character_word_ids, _WRONG_LETTER_PROBABILITY),
            (self._wildcard_index, hasher.hash_insertions(), character_word_ids, 1),
            (self._wildcard_index, hasher.hash_appends(), all_word_ids, 1),
        ):
            positions, source_ids = index.find(hashes)
            batches.append((word_ids[positions], source_ids, probability / self._ranks[source_ids]))
        query_ids, source_ids, probabilities = map(np.concatenate, zip(*batches, strict=True))
        # Nearly any short string is one edit from a rare word, so a shorter string needs a more frequent source.
        selected = (hasher.lengths[query_ids] >= _MIN_TYPO_LENGTH) & (
            self._ranks[source_ids] < 2 * 10.0 ** hasher.lengths[query_ids]
        )
        return build_sparse_matrix(
            query_ids[selected], source_ids[selected], probabilities[selected], (len(all_word_ids), len(self._ranks))
        )

    def _score_affixes(self, hasher: SubstringHasher) -> Matrix:
        """Return the fraction of each word's length that an indexed word covers as its prefix or suffix."""
        lengths = hasher.lengths
        word_ids, sizes = expand_ranges(
            np.full(len(lengths), _MIN_AFFIX_LENGTH), np.maximum(lengths - _MIN_AFFIX_LENGTH, 0)
        )
        affix_hashes = [
            hasher.hash_substrings(word_ids, 0, sizes),
            hasher.hash_substrings(word_ids, lengths[word_ids] - sizes, lengths[word_ids]),
        ]
        positions, source_ids = self._word_index.find(np.concatenate(affix_hashes))
        query_ids = np.tile(word_ids, 2)[positions]
        return build_sparse_matrix(
            query_ids, source_ids, self._lengths[source_ids] / lengths[query_ids], (len(lengths), len(self._ranks))
        )

    def _score_ngrams(self, words: Sequence[str], lengths: Array) -> Matrix:
        """Return the fraction of each word's n-grams that an indexed word has.

        Rare n-grams have more weight, and indexed words that are longer than the query have less.
        """
        hashes, word_ids = _hash_ngrams(words)
        distinct, columns = np.unique(hashes, return_inverse=True)
        starts, sizes = self._ngram_index.find_ranges(distinct)
        rarity = np.log1p(len(self._ranks) / (sizes + 1))[columns] ** 2
        fractions = rarity * safe_reciprocal(np.bincount(word_ids, rarity))[word_ids]
        sizes[sizes > _MAX_WORDS_PER_NGRAM] = 0
        source_ids, indptr = self._ngram_index.get_word_ids(starts, sizes)[1], np.append(0, np.cumsum(sizes))
        postings = make_csr(
            (np.ones(len(source_ids), np.float32), source_ids, indptr), shape=(len(distinct), len(self._ranks))
        )
        overlaps = build_sparse_matrix(word_ids, columns, fractions, (len(words), len(distinct))) @ postings
        query_lengths = np.repeat(lengths, np.diff(overlaps.indptr))
        overlaps.data *= np.sqrt(np.minimum(query_lengths / self._lengths[overlaps.indices], 1))
        return overlaps


def _hash_ngrams(words: Sequence[str]) -> tuple[Array, Array]:
    """Return the hash and the word id of each n-gram of `words`, which are padded with < and >."""
    hasher = SubstringHasher([f"<{word}>" for word in words])
    remaining_lengths = hasher.lengths[hasher.word_ids] - hasher.positions
    batches = []
    for size in _NGRAM_SIZES:
        word_ids, starts = hasher.word_ids[remaining_lengths >= size], hasher.positions[remaining_lengths >= size]
        batches.append((hasher.hash_substrings(word_ids, starts, starts + size), word_ids))
    hashes, word_ids = map(np.concatenate, zip(*batches, strict=True))
    return hashes, word_ids


def _compute_row_maxima(matrix: Matrix) -> Array:
    """Return the maximum of each row of `matrix`. SciPy's `max` would sort the indices first."""
    maxima, is_nonempty = np.zeros(matrix.shape[0], np.float32), np.diff(matrix.indptr) > 0
    maxima[is_nonempty] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][is_nonempty])
    return maxima


def _select_strongest(matrix: Matrix) -> Matrix:
    """Return `matrix` with only the largest values of each row. Ties go to the more frequent word."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    selected = np.flatnonzero(matrix.data > _MIN_RELATIVE_WEIGHT * _compute_row_maxima(matrix)[rows])
    selected = selected[np.lexsort((matrix.indices[selected], -matrix.data[selected], rows[selected]))]
    selected = selected[np.arange(len(selected)) - np.searchsorted(rows[selected], rows[selected]) < _MAX_SOURCES]
    return build_sparse_matrix(rows[selected], matrix.indices[selected], matrix.data[selected], matrix.shape)
