"""One input of a fusion, and its rows in the joint vocabulary."""

from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from wordlore._runtime.parallel import count_usable_cores, open_thread_pool
from wordlore.fusion.prediction import normalize_with_noise, predict_rows
from wordlore.vectors import Array, Matrix, Part, Vectors
from wordlore.vectors.algebra import (
    build_sparse_matrix,
    compute_row_norms,
    gather_rows,
    replace_values,
    safe_reciprocal,
    scale_rows,
    stack_columns,
    stack_rows,
)
from wordlore.vectors.oov.inference import compute_guess_weights
from wordlore.vectors.parts import group_by_layout

# The fraction of an estimate that comes from related words in the input itself, if there are any.
_SPELLING_WEIGHT, _INFLECTION_WEIGHT = 0.7, 0.5


class FusionInput:
    """An input of `fuse`. Its arrays have an item for each of `words`, the joint vocabulary.

    Attributes:
        rows: The word's row in `vectors`, or -1.
        covered: Whether the input has the word.
        predicted: Whether the word's row was estimated.
        residuals: The fraction of the squared norm that the estimate doesn't account for.
    """

    def __init__(self, name: str, vectors: Vectors, words: Sequence[str], *, weighted: bool) -> None:
        self.name, self.vectors, self._words, self._weighted = name, vectors, words, weighted
        self.rows = vectors.lookup(words).rows
        if not weighted:
            self.rows[[word not in vectors for word in words]] = -1
        self.covered = self.rows >= 0
        self.predicted = np.zeros(len(words), bool)
        self.residuals = np.asarray(~self.covered, np.float32)
        # For each part, the joint words that were predicted together, and their rows.
        self._estimates: dict[str, list[tuple[Array, Matrix]]] = {name: [] for name in vectors.parts}

    def predict_from(self, other: "FusionInput", *, all_dense: bool, check_cancelled: Callable[[], None]) -> None:
        """Predict the rows of the words that only `other` has.

        With `all_dense`, the result has no columns for residuals, so estimates are normalized with noise.
        `check_cancelled` is called between steps, and raises to stop the prediction.
        """
        missing_ids = np.flatnonzero(other.covered & ~self.covered & ~self.predicted)
        common_ids = np.flatnonzero(self.covered & other.covered)
        if not len(missing_ids) or not len(common_ids):
            return
        # Sort by the rows of `other`, which for a corpus puts the most frequent words first.
        common_ids = common_ids[np.argsort(other.rows[common_ids], kind="stable")]
        inputs, query_rows = (
            stack_columns(other._gather_unit_rows(words, other.vectors.parts)) for words in (common_ids, missing_ids)
        )
        layouts, input_ids = group_by_layout(self.vectors.parts).values(), other.rows[common_ids]
        # Matching spellings mostly holds the GIL, which the regressions release.
        with ThreadPoolExecutor(1) as executor:
            pending = executor.submit(self._compute_related_weights, missing_ids, other)
            predictions = [
                predict_rows(
                    inputs,
                    stack_columns(self._gather_unit_rows(common_ids, names)),
                    query_rows,
                    input_ids,
                    check_cancelled,
                )
                for names in layouts
            ]
            related_weights = pending.result()
        del inputs, query_rows
        for names, prediction in zip(layouts, predictions, strict=True):
            estimates = self._split_into_parts(prediction, names)
            if related_weights.nnz:
                estimates = self._blend_related_rows(estimates, related_weights)
            if all_dense:
                estimates = self._split_into_parts(normalize_with_noise(stack_columns(list(estimates.values()))), names)
            for name, matrix in estimates.items():
                self.residuals[missing_ids] = np.maximum(
                    self.residuals[missing_ids] - compute_row_norms(matrix) ** 2, 0
                )
                self._estimates[name].append((missing_ids, matrix))
        self.predicted[missing_ids] = True

    def _compute_related_weights(self, missing_ids: Array, other: "FusionInput") -> Matrix:
        """Return weights on this input's rows for each of `missing_ids`. The regression gets the remainder to 1.

        The related words are inflected forms in a corpus, and words with a similar spelling in a lexicon.
        """
        words = [self._words[word] for word in missing_ids.tolist()]
        if self.vectors.is_sparse and len(self.vectors.languages) == 1:
            return compute_guess_weights(self.vectors, words) * np.float32(_SPELLING_WEIGHT)
        query_indices, rows = dict(zip(words, range(len(words)), strict=True)), self.vectors.key_to_index
        aliases = other.vectors.aliases
        pairs = [
            (query_indices[aliases[form]], row) for form, row in rows.items() if aliases.get(form) in query_indices
        ]
        lemmas, form_rows = np.array(pairs, int).reshape(-1, 2).T
        forms = build_sparse_matrix(lemmas, form_rows, 1, (len(words), len(rows)))
        return scale_rows(forms, _INFLECTION_WEIGHT * safe_reciprocal(forms.sum(axis=1)))

    def _blend_related_rows(self, estimates: dict[str, Matrix], related_weights: Matrix) -> dict[str, Matrix]:
        """Return `estimates` mixed with the unit rows that `related_weights` selects. Dense ones change in place."""
        remainders = 1 - np.asarray(related_weights.sum(axis=1))
        weights = replace_values(
            related_weights, related_weights.data * self.vectors.inverse_norms[related_weights.indices]
        )
        rows = np.flatnonzero(np.diff(weights.indptr))

        def blend_part(name: str) -> Matrix:
            part, matrix = self.vectors.parts[name], estimates[name]
            if part.is_sparse:
                return scale_rows(matrix, remainders) + weights @ part.matrix
            matrix[rows] = scale_rows(matrix[rows], remainders[rows]) + weights[rows] @ part.matrix
            return matrix

        return _map_parts(blend_part, estimates)

    def _gather_unit_rows(self, words: Array, names: Collection[str]) -> list[Matrix]:
        rows = self.rows[words]
        parts, factors = self.vectors.parts, self.vectors.inverse_norms[rows]
        return list(_map_parts(lambda name: scale_rows(parts[name].matrix[rows], factors), names).values())

    def _split_into_parts(self, matrix: Matrix, names: list[str]) -> dict[str, Matrix]:
        bounds = pairwise(np.cumsum([0, *(self.vectors.parts[name].dim for name in names)]))
        return {name: matrix[:, start:end] for name, (start, end) in zip(names, bounds, strict=True)}

    def build_parts(self, weight: float) -> dict[str, Part]:
        """Return the input's parts over the joint vocabulary, with squared norms multiplied by `weight`.

        This releases the estimates, so it can be called only once.
        """
        factor = np.float32(np.sqrt(weight))
        factors = factor * self.vectors.inverse_norms if self._weighted else np.full(len(self.vectors), factor)
        row_factors = np.where(self.covered, factors[self.rows], factor)

        def build_part(name: str) -> Part:
            part = self.vectors.parts[name]
            if part.is_sparse:
                blocks, rows = [part.matrix], self.rows.copy()
                for words, estimates in self._estimates.pop(name):
                    rows[words] = sum(block.shape[0] for block in blocks) + np.arange(len(words))
                    blocks.append(estimates)
                matrix = gather_rows(stack_rows(blocks), rows)
                matrix.data *= np.repeat(row_factors, np.diff(matrix.indptr))
            else:
                matrix = gather_rows(part.matrix, self.rows)
                for words, estimates in self._estimates.pop(name):
                    matrix[words] = estimates
                matrix *= row_factors[:, None]
            predicted = self.predicted | (False if part.predicted is None else self.covered & part.predicted[self.rows])
            return replace(part, matrix=matrix, predicted=predicted if predicted.any() else None)

        return _map_parts(build_part, self.vectors.parts)

    def summarize_coverage(self) -> dict[str, Any]:
        """Return the input's entry in the metadata of the fusion."""
        masks = {"known": self.covered, "predicted": self.predicted, "empty": ~self.covered & ~self.predicted}
        summary = {"name": self.name, "options": self.vectors.record.get("options")}
        return summary | {name: int(mask.sum()) for name, mask in masks.items()}


def _map_parts[Result](function: Callable[[str], Result], names: Collection[str]) -> dict[str, Result]:
    """Return `function(name)` for each of `names`, computed on all cores."""
    with open_thread_pool(count_usable_cores()) as pool:
        return dict(zip(names, pool.map(function, names), strict=True))
