"""The specification of a co-occurrence matrix."""

from dataclasses import dataclass

import numpy as np

from wordlore.errors import WordloreError
from wordlore.naming import Param
from wordlore.types import Array

# Words up to this count are never subsampled, since a small corpus needs all of its tokens.
_MIN_SUBSAMPLING_COUNT = 1000


@dataclass(frozen=True)
class MatrixSpec:
    """How one matrix is counted. Words with a relative frequency above `subsampling` are subsampled, as in word2vec."""

    name: str
    window: int
    symmetric: bool
    subsampling: float = 0

    def compute_keep_probabilities(self, counts: Array) -> Array | None:
        """Return the probability that a token of each word is counted, or None without subsampling."""
        if not self.subsampling:
            return None
        threshold = max(self.subsampling * counts.sum(), _MIN_SUBSAMPLING_COUNT)
        return np.asarray(np.sqrt(threshold / np.maximum(counts, threshold)))

    def compute_expected_factors(self, counts: Array) -> Array:
        """Return per-word factors whose pairwise products are the expected counts under independence."""
        keep_probabilities = self.compute_keep_probabilities(counts)
        tokens = np.maximum(counts * (1.0 if keep_probabilities is None else keep_probabilities), 1)
        window_weight = (1 + self.symmetric) * (1 / np.arange(1, self.window + 1)).sum()
        return np.asarray(tokens * np.sqrt(window_weight / tokens.sum()))


def create_no_pairs_error() -> WordloreError:
    """Return the error for a matrix without nonzero entries."""
    return WordloreError(
        "No two words of the vocabulary occur within one window. Windows stop at the end of a line: if each line is "
        f"one word, use {Param('boundary', 'paragraph')} or {Param('boundary', 'file')}. "
        f"Otherwise, lower {Param('min_count')}."
    )
