"""Vectors for unknown words. A guess is a weighted mean of vocabulary rows, so it needs no subword model."""

import unicodedata
from collections.abc import Iterable, Sequence
from operator import le
from typing import TYPE_CHECKING

import numpy as np

from wordlore.types import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, compute_row_norms, safe_reciprocal, scale_rows, stack_rows
from wordlore.vectors.languages import get_language_prefix
from wordlore.vectors.oov.hashing import MAX_WORDS, get_comparable_spelling
from wordlore.vectors.oov.subword_index import SubwordIndex
from wordlore.vectors.parts import Part

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

_WORD_BATCH_SIZE = 1024
# More than half, with a margin for rounding errors.
_MIN_COVERAGE = 0.501
# Ranks have an offset, as in the Zipf-Mandelbrot law. An alphabetical vocabulary without counts gets a constant rank.
_FIRST_RANK, _UNKNOWN_RANK = 10, 1000


def guess_vectors(vectors: "Vectors", words: str | Iterable[str]) -> "Vectors":
    """Implement `Vectors.guess`."""
    queries = list(dict.fromkeys([words] if isinstance(words, str) else words))
    rows = vectors.find_rows(queries)
    known_indices, unknown_indices = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
    guessed, means = (
        _compute_guesses(vectors, [queries[index] for index in unknown_indices])
        if len(unknown_indices)
        else (unknown_indices, {})
    )
    indices = np.concatenate([known_indices, unknown_indices[guessed]])
    order, parts = np.argsort(indices), {}
    for name, part in vectors.parts.items():
        known_part = part.take(rows[known_indices])
        predicted = np.ones(len(indices), bool)
        predicted[: len(known_indices)] = False if known_part.predicted is None else known_part.predicted
        matrix = stack_rows([known_part.matrix, means[name]]) if means else known_part.matrix
        parts[name] = Part(matrix[order], part.features, predicted[order], part.labels)
    return vectors.replace(
        words=[queries[index] for index in indices[order]],
        parts=parts,
        counts=None,
        aliases=None,
        prefixes=None,
        morphological_neighbors=None,
    )


def list_source_words(vectors: "Vectors", word: str) -> list[str]:
    """Implement `Vectors.guessed_from`."""
    weights = compute_guess_weights(vectors, [word])
    return [vectors.index_to_key[row] for row in weights.indices[np.argsort(-weights.data, kind="stable")]]


def _compute_guesses(vectors: "Vectors", words: Sequence[str]) -> tuple[Array, dict[str, Matrix]]:
    """Return the indices of the `words` that get a guess, and each part's rows. A guess has its sources' mean norm."""
    weights = compute_guess_weights(vectors, words)
    directions = weights.data * vectors.inverse_norms[weights.indices]
    sums = {
        name: part.compute_weighted_sums(weights.indices, directions, weights.indptr)
        for name, part in vectors.parts.items()
    }
    factors = (weights @ vectors.norms) * safe_reciprocal(
        np.sqrt(sum(compute_row_norms(matrix) ** 2 for matrix in sums.values()))
    )
    guessed = np.flatnonzero(factors)
    return guessed, {name: scale_rows(matrix[guessed], factors[guessed]) for name, matrix in sums.items()}


def compute_guess_weights(vectors: "Vectors", texts: Sequence[str]) -> Matrix:
    """Return a sparse row of weights over the vocabulary for each of `texts`. A row sums to 1 or is empty.

    A phrase is the mean of its words, weighted by length. More than half of its letters must be covered.
    """
    tokenized = [
        [(language, word) for word in _split_words(text)] for language, text in _split_language_prefixes(vectors, texts)
    ]
    word_ids = {
        word: word_id
        for word_id, word in enumerate(dict.fromkeys(word for text_words in tokenized for word in text_words))
    }
    words = list(word_ids)
    columns = np.array([word_ids[word] for text_words in tokenized for word in text_words], np.intp)
    text_ids = np.repeat(np.arange(len(texts)), list(map(len, tokenized)))
    sizes = np.array([len(word) for _, word in words], np.intp)[columns]
    fractions = build_sparse_matrix(
        text_ids, columns, sizes / np.bincount(text_ids, sizes)[text_ids], (len(texts), len(words))
    )
    weights = fractions @ _compute_word_weights(vectors, words)
    covered = weights.sum(axis=1)
    weights = scale_rows(weights, safe_reciprocal(covered * (covered > _MIN_COVERAGE)))
    weights.eliminate_zeros()
    weights.sort_indices()
    return weights


def _compute_word_weights(vectors: "Vectors", words: Sequence[tuple[int, str]]) -> Matrix:
    """Return a sparse row of weights over the vocabulary for each pair of a language id and a word."""
    prefixes, shape = _list_language_prefixes(vectors), (len(words), len(vectors))
    rows = vectors.find_rows(prefixes[language] + word for language, word in words)
    known_indices = np.flatnonzero(rows >= 0)
    spellings = {index: get_comparable_spelling(words[index][1].lower()) for index in np.flatnonzero(rows < 0).tolist()}
    unknown_indices = np.array([index for index in spellings if spellings[index]], np.intp)
    entries = [(known_indices, rows[known_indices], np.ones(len(known_indices)))]
    for start in range(0, len(unknown_indices), _WORD_BATCH_SIZE):
        source_rows, subword_index = vectors._subword_index
        batch = unknown_indices[start : start + _WORD_BATCH_SIZE]
        weights = subword_index.compute_weights(
            [spellings[index] for index in batch], np.array([words[index][0] for index in batch])
        )
        coo = scale_rows(weights, safe_reciprocal(weights.sum(axis=1))).tocoo()
        entries.append((batch[coo.row], source_rows[coo.col], coo.data))
    indices, columns, values = map(np.concatenate, zip(*entries, strict=True))
    return build_sparse_matrix(indices, columns, values, shape)


def build_subword_index(vectors: "Vectors") -> tuple[Array, SubwordIndex]:
    """Return the rows that can be sources of a guess, and the index of their spellings."""
    words, order = vectors.index_to_key, vectors.rows_by_frequency[:MAX_WORDS]
    unprefixed = _split_language_prefixes(vectors, [words[row] for row in order.tolist()])
    spellings = [get_comparable_spelling(word.lower()) for _, word in unprefixed]
    selected = np.flatnonzero(np.fromiter(map(bool, spellings), bool, len(spellings)))
    languages = np.array([language for language, _ in unprefixed], np.intp)[selected]
    ranks = np.full(len(selected), _UNKNOWN_RANK)
    for language in np.unique(languages):
        language_indices = selected[languages == language]
        language_words = [words[row] for row in order[language_indices].tolist()]
        if vectors.counts is not None or not all(map(le, language_words, language_words[1:])):
            ranks[languages == language] = language_indices - language_indices[0] + _FIRST_RANK
    return order[selected], SubwordIndex(list(filter(None, spellings)), ranks, languages)


def _list_language_prefixes(vectors: "Vectors") -> list[str]:
    return ["", *(get_language_prefix(vectors, code) for code in vectors.languages)]


def _split_language_prefixes(vectors: "Vectors", texts: Sequence[str]) -> list[tuple[int, str]]:
    """Return the language id of each of `texts`, or 0 if it has no language prefix, and the text without it."""
    language_ids = {
        prefix: language_id for language_id, prefix in enumerate(_list_language_prefixes(vectors)) if prefix
    }
    prefixes = (text[: text.find(":") + 1] for text in texts)
    return [
        (language_ids[prefix], text[len(prefix) :]) if prefix in language_ids else (0, text)
        for prefix, text in zip(prefixes, texts, strict=True)
    ]


def _split_words(text: str) -> list[str]:
    """Return the runs of letters and digits in `text`."""
    text = unicodedata.normalize("NFC", text)
    if text.isalnum():
        return [text]
    return "".join(character if unicodedata.category(character)[0] in "LMN" else " " for character in text).split()
