"""A vector for each text: the mean of its words' vectors."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from wordlore.errors import InvalidTypeError
from wordlore.formats import VectorsLike, as_vectors
from wordlore.types import FloatMatrix
from wordlore.validation import validate_parameters
from wordlore.vectors import Array, Matrix, Vectors
from wordlore.vectors.algebra import stack_columns
from wordlore.vectors.lookup import get_tokenizer
from wordlore.vectors.queries import normalize_blocks

_log = logging.getLogger(__name__)

# Each item is a string or a list of tokens. `encode_texts` validates them, and reports the position of a bad one.
type Texts = Iterable[Any]
type TokenizeFunction = Callable[[str], Iterable[str]]


class EncodedTexts(NamedTuple):
    """The tokens that have a vector, as rows of `vectors`. Text i is `rows[bounds[i] : bounds[i + 1]]`."""

    vectors: Vectors
    rows: Array
    bounds: Array


@validate_parameters
def sentence_vectors(
    vectors: VectorsLike,
    texts: str | Texts,
    *,
    tokenizer: TokenizeFunction | None = None,
    guess: bool = True,
    pre_normalize: bool = True,
    post_normalize: bool = False,
) -> FloatMatrix:
    """Compute the mean of the word vectors of each text.

    Args:
        vectors: The vectors, or the path of their file.
        texts: A list of texts, each a string or a list of tokens, or a single string.
        tokenizer: A function from a string to its tokens. By default, that of the training corpus.
        guess: Whether to guess the vectors of unknown tokens. A token without a vector or a guess is skipped.
        pre_normalize: Whether each word's vector is normalized first.
        post_normalize: Whether each mean is normalized.

    Returns:
        A row for each text, or one vector for a single string. It is sparse if any part is. A text whose tokens are all
            skipped gets zeros.

    Raises:
        InvalidTypeError: If `texts` is a table, or an item is neither a string nor a list of strings.
    """
    encoded = encode_texts(as_vectors(vectors), [texts] if isinstance(texts, str) else texts, tokenizer, guess)
    matrix = compute_text_means(encoded, None, pre_normalize, post_normalize)
    result: FloatMatrix = matrix[0] if isinstance(texts, str) else matrix
    return result


def encode_texts(
    vectors: Vectors, texts: Texts, tokenizer: TokenizeFunction | None, guess: bool, parameter: str = "texts"
) -> EncodedTexts:
    """Tokenize `texts` and look up their tokens. An error calls `texts` by the name `parameter`."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1 or hasattr(texts, "columns"):
        raise InvalidTypeError(
            f"{parameter} must be a list or one column of texts. In a ColumnTransformer, select 'text', not ['text'].",
            parameter=parameter,
        )
    tokenize = tokenizer or get_tokenizer(vectors)
    # Each distinct token is stored and looked up once.
    token_ids: defaultdict[str, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    ends = [0]
    for text in texts:
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise InvalidTypeError(
                f"Text number {len(ends)} is {text!r:.40}, not a string or a list of tokens. "
                "Replace missing texts with '' first.",
                parameter=parameter,
            )
        tokens.extend(map(token_ids.__getitem__, tokenize(text) if isinstance(text, str) else text))
        ends.append(len(tokens))
    if not all(isinstance(token, str) for token in token_ids):
        raise InvalidTypeError("Tokens must be strings, not ids.", parameter=parameter)
    rows = vectors.find_rows(token_ids)
    if guess and (rows < 0).any():
        vectors = vectors.guess(token_ids)
        rows = np.array([vectors.key_to_index.get(token, -1) for token in token_ids], np.intp)
    rows = rows[np.array(tokens, np.intp)]
    (covered_indices,) = np.nonzero(rows >= 0)
    if tokens and not len(covered_indices):
        _log.warning("None of the words of these texts has a vector, so all their vectors are zero.")
    return EncodedTexts(vectors, rows[covered_indices], np.searchsorted(covered_indices, ends))


def compute_text_means(
    encoded: EncodedTexts, weights: Array | None, pre_normalize: bool, post_normalize: bool
) -> Matrix:
    """Return the mean vector of each text. `weights` has a weight for each of `encoded.rows`."""
    lengths = np.diff(encoded.bounds)
    text_ids = np.repeat(np.arange(len(lengths)), lengths)
    weights = np.ones(len(encoded.rows)) if weights is None else weights
    weights = weights / np.bincount(text_ids, weights, len(lengths))[text_ids]
    if pre_normalize:
        weights *= encoded.vectors.inverse_norms[encoded.rows]
    parts = [
        part.compute_weighted_sums(encoded.rows, weights.astype(np.float32), encoded.bounds)
        for part in encoded.vectors.parts.values()
    ]
    return stack_columns(normalize_blocks(parts) if post_normalize else parts)
