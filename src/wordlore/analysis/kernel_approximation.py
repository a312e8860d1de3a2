"""A weighted sum of many exponential kernels, approximated at the cost of a fixed number of them.

The sum is f(x) = Σ weight × exp(s (x · example - 1)) over unit vectors. Most cosines are small, so the Taylor
polynomial of degree 2 carries most of f, and it sums to one quadratic form however many examples there are. The
remainder is a kernel too. It is projected onto the examples with the largest weights (Nyström's method), which on its
own would need several times as many landmarks for the same accuracy.
"""

import math

import numpy as np

from wordlore.types import Array

LANDMARK_COUNT = 2048
_BATCH_SIZE = 256
# Added to the diagonal, since landmarks can be duplicates.
_JITTER = 1e-3


def evaluate_kernel(rows: Array, examples: Array, sharpness: float) -> Array:
    """Return exp(sharpness × (cosine - 1)) for each of the unit `rows` and each of the unit `examples`."""
    kernel = sharpness * rows @ examples.T
    kernel -= sharpness
    return np.asarray(np.exp(kernel, out=kernel))


class ApproximateKernelSum:
    """A callable that approximates `evaluate_kernel(rows, examples, sharpness) @ weights` for a vector of `weights`."""

    def __init__(self, examples: Array, weights: Array, sharpness: float) -> None:
        self._sharpness = sharpness
        indices = np.argsort(-np.abs(weights), kind="stable")[:LANDMARK_COUNT]
        self._landmarks = examples[indices]
        gram = self._evaluate_remainder(self._landmarks) + _JITTER * math.exp(-sharpness) * np.eye(len(indices))
        batches = (slice(start, start + _BATCH_SIZE) for start in range(0, len(examples), _BATCH_SIZE))
        targets = sum(weights[batch] @ self._evaluate_remainder(examples[batch]) for batch in batches)
        self._landmark_weights = np.linalg.solve(gram, targets).astype(np.float32)
        # The landmarks are evaluated with the whole kernel, so their polynomial terms are subtracted here.
        coefficients = weights.copy()
        coefficients[indices] -= self._landmark_weights
        coefficients *= math.exp(-sharpness)
        self._constant = coefficients.sum()
        self._linear = sharpness * coefficients @ examples
        self._quadratic = (sharpness**2 / 2 * coefficients * examples.T) @ examples

    def __call__(self, rows: Array) -> Array:
        polynomial = self._constant + np.einsum("ij,ij->i", rows @ self._quadratic + self._linear, rows)
        return np.asarray(polynomial + evaluate_kernel(rows, self._landmarks, self._sharpness) @ self._landmark_weights)

    def _evaluate_remainder(self, rows: Array) -> Array:
        """Return the kernel of `rows` and the landmarks, minus its Taylor polynomial."""
        exponents = self._sharpness * rows @ self._landmarks.T
        return np.asarray((np.exp(exponents) - 1 - exponents * (1 + exponents / 2)) * math.exp(-self._sharpness))
