"""The tagger's inputs for each distinct token: its characters, its vector, and its id among the trainable words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wordlore.vectors import Array, Matrix, Vectors
from wordlore.vectors.algebra import gather_rows, normalize_rows, stack_columns
from wordlore.vectors.parts import group_by_layout

PADDING, UNKNOWN, START, END = range(4)
# A longer token is truncated in the middle, which preserves its affixes.
_MAX_TOKEN_LENGTH = 18
_DIGIT = re.compile(r"\d")
INPUT_STD = 0.5
# The dimension that sparse features are projected to.
PROJECTION_DIM = 100


@dataclass(frozen=True)
class TokenFeatures:
    """For each token, its `character_ids` between START and END, and its word id, or 0 if it is not in training.

    Tokens that differ only in case or in digits have the same word id. `frequencies` has each id's training count.
    """

    tokens: list[str]
    character_ids: Array
    alphabet_size: int
    word_ids: Array
    frequencies: Array

    @classmethod
    def from_tokens(cls, tokens: list[str], training_tokens: Sequence[str]) -> "TokenFeatures":
        token_counts = Counter(training_tokens)
        character_counts = Counter("".join(token_counts))
        # Characters that occur once among the distinct tokens map to UNKNOWN, which trains that embedding.
        alphabet = {
            character: index
            for index, character in enumerate(
                (character for character in character_counts if character_counts[character] > 1), END + 1
            )
        }
        character_ids = np.zeros((len(tokens), _MAX_TOKEN_LENGTH + 2), np.int64)
        for row, token in zip(character_ids, tokens, strict=True):
            truncated = (
                token
                if len(token) <= _MAX_TOKEN_LENGTH
                else token[: _MAX_TOKEN_LENGTH // 2] + token[-_MAX_TOKEN_LENGTH // 2 :]
            )
            row[: len(truncated) + 2] = [START, *(alphabet.get(character, UNKNOWN) for character in truncated), END]
        ids_by_key = {key: index for index, key in enumerate(dict.fromkeys(map(_normalize_token, token_counts)), 1)}
        word_ids = np.array([ids_by_key.get(_normalize_token(token), 0) for token in tokens])
        return cls(
            tokens,
            character_ids,
            len(alphabet) + END + 1,
            word_ids,
            np.bincount(word_ids, [token_counts[token] for token in tokens]),
        )


@dataclass(frozen=True)
class InitialEmbeddings:
    """Each token's `dense` vector, and its `sparse` features if the vectors have any. An unknown token has zeros."""

    dense: Array
    sparse: Matrix | None
    has_vector: Array

    @classmethod
    def from_vectors(cls, vectors: Vectors, tokens: list[str]) -> "InitialEmbeddings":
        rows = vectors.find_rows(tokens)
        has_vector = rows >= 0
        tables = {
            sparse: stack_columns([gather_rows(vectors.parts[name].matrix, rows) for name in names])
            for sparse, names in group_by_layout(vectors.parts).items()
        }
        table, features = tables.get(False, np.zeros((len(tokens), 0), np.float32)), tables.get(True)
        # Rescale to `INPUT_STD`, so that one learning rate suits vectors of any scale.
        table = table * np.float32(
            INPUT_STD * np.sqrt(has_vector.sum() * table.shape[1]) / (np.linalg.norm(table) or 1)
        )
        return cls(
            table, None if features is None else normalize_rows(features[:, np.unique(features.indices)]), has_vector
        )

    @classmethod
    def from_random(cls, token_features: TokenFeatures, dim: int, seed: int) -> "InitialEmbeddings":
        """Return NCRF++'s initialization without vectors: small random rows for the words of the training data."""
        limit = np.sqrt(3 / dim)
        table = np.random.default_rng(seed).uniform(-limit, limit, (len(token_features.frequencies), dim))
        table[0] = 0
        return cls(table.astype(np.float32)[token_features.word_ids], None, token_features.word_ids > 0)


def _normalize_token(token: str) -> str:
    return _DIGIT.sub("0", token.lower())
