"""Adds to each word's row a weighted mean of its neighbors' rows, each shifted by the mean offset of its rule.

    x_i + sum over neighbors j of w_ij * (neighbor_weight * x_j + offset_weight * offset of the rule of i and j)

A rule's offset is the mean of x_i' - x_j' over its pairs. Without it, Austria would move toward Austrian.
"""

import numpy as np

from wordlore._runtime.parallel import Pool
from wordlore.corpus.interning import WORD_SEPARATOR, gather_words, join_words
from wordlore.corpus.vocabulary import Vocabulary
from wordlore.training.morphology.candidates import Candidates
from wordlore.training.morphology.mixture import estimate_probabilities
from wordlore.types import Array
from wordlore.vectors.algebra import build_sparse_matrix, stack_rows
from wordlore.vectors.morphological_neighbors import MorphologicalNeighbors

# The approximate peak memory of the search for neighbors.
BYTES_PER_WORD = 1500
# The posterior above which a pair is related. A false positive costs more than a false negative.
_MIN_PROBABILITY = 0.97
# A rule with this many related pairs has half its weight.
_HALF_WEIGHT_PAIRS = 60
# The weight of a compound's member or a prefixed word's base, relative to that of an inflected form.
_MEMBER_WEIGHT = 0.5
# A neighbor has full weight from the first count on, and a word is smoothed less from the second on. Both follow a
# power law with this exponent.
_TRUSTED_COUNT, _INDEPENDENT_COUNT, _COUNT_POWER = 100, 300, 0.25
# A rule's offset is shrunk toward 0 by this many pseudo-pairs.
_OFFSET_PRIOR = 5
_RULES_PER_TASK = 512


class MorphologicalSmoother:
    """The morphological neighbors of a vocabulary's words, estimated from `rows` of unit norm."""

    def __init__(self, vocabulary: Vocabulary, pairs: Candidates, rows: Array, pool: Pool) -> None:
        self._words, counts, word_count = vocabulary.words, vocabulary.counts, len(vocabulary)
        priors, posteriors = estimate_probabilities(pairs, rows, counts, pool)
        (related,) = np.nonzero(posteriors > _MIN_PROBABILITY)
        pairs = pairs.select_pairs(related)
        _, rules, rule_counts = np.unique(pairs.rule, return_inverse=True, return_counts=True)
        pair_weights = 1 / (rule_counts + _OFFSET_PRIOR)[rules]
        endpoints = np.append(pairs.second, pairs.first)
        self._differences = build_sparse_matrix(
            np.tile(rules, 2), endpoints, np.append(pair_weights, -pair_weights), (len(rule_counts), word_count)
        )

        # Rules that often hold and seldom fail are mostly inflections, which change the meaning least.
        strengths = priors[related] ** 2 * (rule_counts / (rule_counts + _HALF_WEIGHT_PAIRS))[rules]
        strengths[~pairs.mutual] *= _MEMBER_WEIGHT
        # Each pair is an edge from its first word to its second, and a mutual pair also has the reverse edge.
        edge_pairs = np.append(np.arange(len(rules)), np.flatnonzero(pairs.mutual))
        targets = np.append(pairs.second, pairs.first[pairs.mutual])
        sources = np.append(pairs.first, pairs.second[pairs.mutual])
        weights = strengths[edge_pairs] * (np.minimum(counts / _TRUSTED_COUNT, 1) ** _COUNT_POWER)[sources]
        target_scales = (1 + counts / _INDEPENDENT_COUNT) ** -_COUNT_POWER / (
            1 + np.bincount(targets, weights, word_count)
        )
        weights *= target_scales[targets]
        self._neighbor_weights = build_sparse_matrix(targets, sources, weights, (word_count, word_count))
        signed = np.where(targets == pairs.second[edge_pairs], weights, -weights)
        self._rule_weights = build_sparse_matrix(targets, rules[edge_pairs], signed, (word_count, len(rule_counts)))

    def compute_offsets(self, rows: Array, pool: Pool) -> Array:
        """Return each rule's mean difference between the `rows` of its pairs' second and first words."""
        starts = range(0, max(self._differences.shape[0], 1), _RULES_PER_TASK)
        return np.asarray(
            stack_rows(list(pool.map(lambda start: self._differences[start : start + _RULES_PER_TASK] @ rows, starts)))
        )

    def compute_correction(
        self, block: slice, rows: Array, offsets: Array, neighbor_weight: float, offset_weight: float
    ) -> Array:
        """Return the vectors to add to `rows[block]`."""
        shifts = (offset_weight * self._rule_weights[block]) @ offsets
        return np.asarray(
            shifts + (neighbor_weight * self._neighbor_weights[block]) @ rows if neighbor_weight else shifts
        )

    def build_neighbors(self) -> MorphologicalNeighbors:
        """Return each word's neighbors, in the form that `Vectors` stores."""
        weights = self._neighbor_weights
        targets = np.repeat(np.arange(len(self._words)), np.diff(weights.indptr))
        # A line is a word's id, followed by those of its neighbors in descending weight.
        active = np.flatnonzero(np.diff(weights.indptr))
        ids = np.insert(weights.indices[np.lexsort((-weights.data, targets))], weights.indptr[active], active)
        words = np.frombuffer(join_words(self._words), np.uint8)
        text = gather_words(words, np.append(0, np.flatnonzero(words == WORD_SEPARATOR) + 1), ids.astype(np.int64))
        separators = np.flatnonzero(text == WORD_SEPARATOR)
        text[separators] = ord("\t")
        text[separators[weights.indptr[active + 1] + np.arange(len(active))]] = ord("\n")
        return MorphologicalNeighbors(np.insert(text, 0, ord("\n")))
