"""L2-regularized logistic regression on examples that are weighted sums of word vectors.

It minimizes scikit-learn's objective, C Σ −log p(label) + ½ |w|², without materializing sparse examples. The mean of a
sentence's lexicon vectors has thousands of features, so each word is multiplied by the weights once and the products
are summed. With scikit-learn's `LogisticRegression`, the task `sst` takes five times as long on the default lexicon.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, eye_array
from scipy.special import log_softmax

from wordlore.vectors import Array, Matrix, Vectors
from wordlore.vectors.parts import group_by_layout

_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Examples:
    """A factored design matrix. An example concatenates `slot_count` vectors, each a weighted sum of word vectors.

    `word_weights` has a row for each example and a column for each (word, slot). `tables` are column blocks of the word
    vectors, and `columns` maps their columns to those of the `Vectors`.
    """

    word_weights: Matrix
    tables: Sequence[Matrix]
    columns: Array
    slot_count: int

    @classmethod
    def from_weighted_words(
        cls, vectors: Vectors, slots: Array, rows: Array, weights: Array, example_count: int, slot_count: int = 1
    ) -> "Examples":
        """Add `weights[i]` times the vector of `rows[i]` to `slots[i]`. Slots are numbered across all examples."""
        words, word_indices = np.unique(rows, return_inverse=True)
        # Scale the examples to a norm near 1, so that the score is independent of the scale of the vectors.
        rms_norm = np.sqrt(np.square(weights * vectors.norms[rows], dtype=np.float64).sum() / example_count) or 1
        coordinates = (slots // slot_count, word_indices * slot_count + slots % slot_count)
        word_weights = csr_array(
            ((weights / rms_norm).astype(np.float32), coordinates), shape=(example_count, len(words) * slot_count)
        )
        is_sparse_column = np.concatenate([np.full(part.dim, part.is_sparse) for part in vectors.parts.values()])
        tables, columns = [], []
        for sparse, names in group_by_layout(vectors.parts).items():
            table = vectors.part(*names).rows(words)
            used_columns = np.flatnonzero(np.bincount(table.indices)) if sparse else slice(None)
            tables.append(table[:, used_columns])
            columns.append(np.flatnonzero(is_sparse_column == sparse)[used_columns])
        if not vectors.is_sparse and slot_count == 1 and example_count < len(words):
            # With fewer dense examples than words, it is faster to materialize them.
            word_weights, tables = eye_array(example_count, dtype=np.float32, format="csr"), [word_weights @ tables[0]]
        return cls(word_weights, tables, np.concatenate(columns), slot_count)

    def take(self, indices: Array) -> "Examples":
        return replace(self, word_weights=self.word_weights[indices])

    def multiply(self, weights: Array) -> Array:
        """Return the design matrix times `weights`, which has a row for each (column, slot)."""
        blocks = np.split(
            weights.astype(np.float32).reshape(len(self.columns), -1),
            np.cumsum([table.shape[1] for table in self.tables[:-1]], dtype=int),
        )
        by_word = np.sum([table @ block for table, block in zip(self.tables, blocks, strict=True)], axis=0)
        return np.asarray(self.word_weights @ by_word.reshape(self.word_weights.shape[1], -1), dtype=np.float64)

    def multiply_transposed(self, values: Array) -> Array:
        by_word = (self.word_weights.T @ values.astype(np.float32)).reshape(self.tables[0].shape[0], -1)
        return np.vstack([table.T @ by_word for table in self.tables], dtype=np.float64).reshape(-1, values.shape[1])


class LogisticModel(NamedTuple):
    """`weights` has a column for each label, or a single one for two labels, and its last row is the intercept."""

    weights: Array
    center: Array
    label_coding: Array

    def compute_logits(self, examples: Examples) -> Array:
        # The intercept is not penalized, so centering affects only the speed of convergence.
        slopes, intercept = self.weights[:-1], self.weights[-1]
        return np.asarray((examples.multiply(slopes) - self.center @ slopes + intercept) @ self.label_coding)

    @property
    def label_weights(self) -> Array:
        """A row of weights for each label. With two labels, one row is the negation of the other."""
        return np.asarray((self.weights[:-1] @ (np.sign(self.label_coding))).T)


def fit_logistic_model(
    examples: Examples,
    targets: Array,
    label_count: int,
    inverse_penalty: float,
    warm_start: LogisticModel | None = None,
) -> LogisticModel:
    """Fit by Newton's method with conjugate gradients, starting from `warm_start`. `inverse_penalty` is C."""
    example_count = len(targets)
    label_coding = np.array([[-0.5, 0.5]]) if label_count == 2 else np.eye(label_count)
    center = examples.multiply_transposed(np.full((example_count, 1), 1 / example_count))[:, 0]
    shape, penalty = (len(center) + 1, len(label_coding)), 1 / (inverse_penalty * example_count)
    # The weights and probabilities of the last loss evaluation, which the Hessian products reuse.
    cache = [np.empty(0), np.empty(0)]

    def backpropagate(errors: Array, weights: Array) -> Array:
        errors = errors @ label_coding.T / example_count
        total = errors.sum(axis=0)
        slopes = examples.multiply_transposed(errors) - np.outer(center, total) + penalty * weights[:-1]
        return np.append(slopes, total)

    def compute_loss_and_gradient(flat_weights: Array) -> tuple[float, Array]:
        weights = flat_weights.reshape(shape)
        log_probabilities = log_softmax(LogisticModel(weights, center, label_coding).compute_logits(examples), axis=1)
        cache[:] = flat_weights.copy(), np.exp(log_probabilities)
        errors = np.exp(log_probabilities)
        errors[np.arange(example_count), targets] -= 1
        value = (
            penalty / 2 * np.square(weights[:-1]).sum() - log_probabilities[np.arange(example_count), targets].mean()
        )
        return value, backpropagate(errors, weights)

    def multiply_hessian(flat_weights: Array, direction: Array) -> Array:
        if not np.array_equal(flat_weights, cache[0]):
            compute_loss_and_gradient(flat_weights)
        weights, probabilities = direction.reshape(shape), cache[1]
        change = probabilities * LogisticModel(weights, center, label_coding).compute_logits(examples)
        return backpropagate(change - probabilities * change.sum(axis=1, keepdims=True), weights)

    initial_weights = np.zeros(shape) if warm_start is None else warm_start.weights
    solver_options = {"gtol": _TOLERANCE, "initial_trust_radius": 100.0, "max_trust_radius": 1e6, "maxiter": 100}
    solution = minimize(
        compute_loss_and_gradient,
        initial_weights.ravel(),
        method="trust-ncg",
        jac=True,
        hessp=multiply_hessian,
        options=solver_options,
    )
    return LogisticModel(solution.x.reshape(shape), center, label_coding)
