"""The `definitions` part, whose columns are the lemmas and definition words of a word's synsets and their neighbors."""

import numpy as np
import polars as pl

from wordlore.lexicon.english import FUNCTION_WORDS, NEGATIONS, TOKEN
from wordlore.lexicon.enriched.graph import SynsetGraph
from wordlore.lexicon.enriched.vocabulary import EnglishWords
from wordlore.lexicon.enriched.weights import Weights
from wordlore.vectors import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, normalize_rows, replace_values, scale_rows

_PLAIN, _NEGATED, _BRACKETED, _EXAMPLE = range(4)
_SMOOTHING = 5
# A token's code is its word's row, or one of these.
_NEGATION, _OR, _SEMICOLON, _OPEN, _CLOSE = range(-5, 0)
_CODES = dict.fromkeys(NEGATIONS, _NEGATION) | {"or": _OR, ";": _SEMICOLON, "(": _OPEN, ")": _CLOSE}


class DefinitionFeatures:
    """The tokenized definitions and examples of all synsets, with each token's position and role."""

    def __init__(self, vocabulary: EnglishWords) -> None:
        self._vocabulary = vocabulary
        rows = vocabulary.map_tokens_to_rows().filter(~pl.col("token").is_in(FUNCTION_WORDS))
        word_codes = rows.select("token", code=pl.col("row").cast(pl.Int32))
        syntax_codes = pl.DataFrame(list(_CODES.items()), word_codes.schema, orient="row")
        all_codes = pl.concat([syntax_codes, word_codes.filter(~pl.col("token").is_in(list(_CODES)))])
        # The examples follow the definition, in quotation marks.
        definitions, examples = vocabulary.wordnet.synsets["gloss"].str.splitn('"', 2).struct.unnest()
        synsets, words = _encode_tokens(examples, word_codes)
        in_examples = synsets, words, np.ones_like(words), np.full_like(words, _EXAMPLE)
        in_definitions = _assign_roles(*_encode_tokens(definitions, all_codes))
        self._synsets, self._words, self._positions, self._roles = np.hstack([in_definitions, in_examples])
        self._shape = (len(vocabulary.wordnet.synsets), len(vocabulary))
        word_counts = np.bincount(self._words[self._roles != _EXAMPLE], minlength=len(vocabulary))
        lemma_rows = vocabulary.senses.rows[vocabulary.senses.is_inherited == 0]
        self.columns = np.flatnonzero(np.bincount(np.concatenate([self._words, lemma_rows])))
        max_count = max(self._shape[0], int(word_counts.max())) + 2 * _SMOOTHING
        self._rarity = np.log(max_count / (word_counts + _SMOOTHING)) / np.log(max_count / _SMOOTHING)

    def compute_features(self, synsets: Matrix, graph: SynsetGraph, weights: Weights) -> Matrix:
        """Return the features of the synset that each row of `synsets` selects."""
        neighbors = weights.neighbor_words * (synsets @ graph.build_neighbor_matrix(weights))
        neighborhood = synsets + neighbors - weights.opposite_words * (synsets @ graph.antonyms)
        return neighborhood @ (
            self._build_gloss_matrix(weights) + weights.lemma_weight * self._build_lemma_matrix(weights)
        )

    def _build_gloss_matrix(self, weights: Weights) -> Matrix:
        """Return a synset-by-word matrix of the words in each gloss, weighted by role, position and rarity."""
        role_weights = np.array([1, -weights.negated, weights.bracketed, weights.example], np.float32)
        position_weights = (np.arange(self._positions.max(initial=0) + 1).clip(1) ** -weights.position_power).astype(
            np.float32
        )
        rarity_weights = (self._rarity**weights.rarity_power).astype(np.float32)
        values = role_weights[self._roles] * position_weights[self._positions] * rarity_weights[self._words]
        return normalize_rows(build_sparse_matrix(self._synsets, self._words, values, self._shape))

    def _build_lemma_matrix(self, weights: Weights) -> Matrix:
        """Return a synset-by-word matrix of lemmas, weighted down for atypical senses and for large synsets."""
        typicality = self._vocabulary.compute_sense_typicality(weights)
        lemma_counts = np.maximum(np.diff(typicality.indptr), 1).astype(np.float32)
        return scale_rows(
            replace_values(typicality, typicality.data**weights.typicality_power),
            lemma_counts**-weights.synset_size_power,
        )


def _encode_tokens(texts: pl.Series, codes: pl.DataFrame) -> tuple[Array, Array]:
    """Return the index in `texts` and the code of each token that `codes` (`token`, `code`) lists, in text order."""
    tokens = texts.to_frame("token").lazy().with_row_index("text")
    tokens = tokens.with_columns(pl.col("token").str.to_lowercase().str.extract_all(TOKEN.pattern)).explode("token")
    encoded = tokens.join(codes.lazy(), "token", maintain_order="left").select(pl.col("text").cast(pl.Int32), "code")
    text_indices, token_codes = encoded.collect(engine="streaming")
    return text_indices.to_numpy(), token_codes.to_numpy()


def _find_latest(mask: Array) -> Array:
    """Return, for each index, the last index up to it where `mask` is true, or -1."""
    return np.maximum.accumulate(np.where(mask, np.arange(len(mask), dtype=np.int32), np.int32(-1)))


def _assign_roles(synsets: Array, codes: Array) -> tuple[Array, Array, Array, Array]:
    """Return the synset, row, position in its clause and role of each word among the tokens of the definitions.

    A semicolon starts a clause. Bracketed words don't advance the position. A negation applies to the next word, unless
    a bracket comes first, and `or` extends it to one more: `not tame or gentle`.
    """
    starts_clause = (np.diff(synsets, prepend=-1) != 0) | (codes == _SEMICOLON)
    is_boundary = starts_clause | (codes == _OPEN) | (codes == _CLOSE)
    is_bracketed = codes[_find_latest(is_boundary)] == _OPEN
    is_word = codes >= 0
    is_main_word = is_word & ~is_bracketed
    words_before = np.cumsum(is_main_word, dtype=np.int32) - is_main_word
    positions = words_before - words_before[_find_latest(starts_clause)] + 1

    scope_starts = _find_latest(is_boundary | np.roll(is_main_word, 1))[is_main_word]
    follows_negation, follows_or = (
        _find_latest(codes == code)[is_main_word] >= scope_starts for code in (_NEGATION, _OR)
    )
    is_negated = _find_latest(follows_negation) >= _find_latest(~follows_or | (positions[is_main_word] == 1))
    roles = np.full_like(codes, _BRACKETED)
    roles[is_main_word] = np.where(is_negated, _NEGATED, _PLAIN)
    return synsets[is_word], codes[is_word], positions[is_word], roles[is_word]
