"""A scikit-learn transformer from texts to features."""

from collections.abc import Sequence
from typing import Any, Literal, Self, get_type_hints

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wordlore.formats import VectorsLike, as_vectors
from wordlore.formats.export import get_column_names
from wordlore.integrations.texts import EncodedTexts, Texts, TokenizeFunction, compute_text_means, encode_texts
from wordlore.types import FloatMatrix
from wordlore.validation import validate_value
from wordlore.vectors import Array
from wordlore.vectors.oov.inference import compute_guess_weights


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer from texts to the means of their word vectors. The result is sparse if any part is.

    Args:
        vectors: The vectors, or the path of their file, which is loaded in each fit.
        parts: The names of the parts to use. By default, all.
        weighting: With "idf", words are weighted by their inverse document frequency in the fitted texts.
        tokenizer: A function from a string to its tokens. By default, that of the training corpus.
        guess: Whether to guess the vectors of unknown tokens.
        pre_normalize: Whether each word's vector is normalized first.
        post_normalize: Whether each mean is normalized.
    """

    idf_: Array | None

    def __init__(
        self,
        vectors: VectorsLike,
        *,
        parts: str | Sequence[str] | None = None,
        weighting: Literal["uniform", "idf"] = "uniform",
        tokenizer: TokenizeFunction | None = None,
        guess: bool = True,
        pre_normalize: bool = True,
        post_normalize: bool = False,
    ) -> None:
        self.vectors = vectors
        self.parts = parts
        self.weighting = weighting
        self.tokenizer = tokenizer
        self.guess = guess
        self.pre_normalize = pre_normalize
        self.post_normalize = post_normalize

    def fit(self, X: Texts, y: Any = None) -> Self:
        """Load the vectors, and compute the idf weights if they are used.

        Args:
            X: The texts, each a string or a list of tokens.
            y: Ignored.

        Returns:
            This transformer.
        """
        self._load_vectors()
        if self.weighting == "idf":
            self._fit_idf(self._encode_texts(X))
        return self

    def fit_transform(self, X: Texts, y: Any = None) -> FloatMatrix:
        """Fit and transform in one pass, so the texts may come from a generator.

        Args:
            X: The texts, each a string or a list of tokens.
            y: Ignored.

        Returns:
            A row for each text.
        """
        self._load_vectors()
        encoded = self._encode_texts(X)
        if self.weighting == "idf":
            self._fit_idf(encoded)
        return self._compute_means(encoded)

    def transform(self, X: Texts) -> FloatMatrix:
        """Compute the mean vector of each text.

        Args:
            X: The texts, each a string or a list of tokens.

        Returns:
            A row for each text.
        """
        check_is_fitted(self)
        return self._compute_means(self._encode_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Get the names of the output columns.

        Args:
            input_features: Ignored.

        Returns:
            The feature names of a lexicon, and the part's name with an index for a column that has no name.
        """
        check_is_fitted(self)
        return np.array(get_column_names(self.vectors_), object)

    def _load_vectors(self) -> None:
        # By scikit-learn's convention, parameters are validated in `fit`, since `set_params` bypasses the constructor.
        for name, hint in get_type_hints(TextVectorizer.__init__, include_extras=True).items():
            if name != "return":
                validate_value(name, getattr(self, name), hint)
        vectors = as_vectors(self.vectors)
        names = [self.parts] if isinstance(self.parts, str) else self.parts
        self.vectors_ = vectors.part(*names) if names else vectors
        self.idf_ = None

    def _encode_texts(self, texts: Texts) -> EncodedTexts:
        return encode_texts(self.vectors_, texts, self.tokenizer, self.guess, "X")

    def _get_vocabulary_rows(self, encoded: EncodedTexts) -> Array:
        """Return each token's row in `vectors_`. A guess maps to its main source, or any typo would count as rare."""
        if encoded.vectors is self.vectors_:
            return encoded.rows
        rows = self.vectors_.find_rows(encoded.vectors)
        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = compute_guess_weights(
                self.vectors_, [encoded.vectors.index_to_key[row] for row in unknown]
            ).argmax(axis=1)
        return np.asarray(rows[encoded.rows])

    def _fit_idf(self, encoded: EncodedTexts) -> None:
        """Set `idf_`, which is smoothed as in scikit-learn's `TfidfTransformer`."""
        text_count, word_count = len(encoded.bounds) - 1, len(self.vectors_)
        pairs = np.unique(
            np.repeat(np.arange(text_count), np.diff(encoded.bounds)) * word_count + self._get_vocabulary_rows(encoded)
        )
        self.idf_ = np.log((1 + text_count) / (1 + np.bincount(pairs % word_count, minlength=word_count))) + 1

    def _compute_means(self, encoded: EncodedTexts) -> FloatMatrix:
        weights = None if self.idf_ is None else self.idf_[self._get_vocabulary_rows(encoded)]
        matrix: FloatMatrix = compute_text_means(encoded, weights, self.pre_normalize, self.post_normalize)
        return matrix

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
