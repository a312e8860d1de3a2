"""The `synsets` part: a word has weight on its synsets, less on their neighbors, and negative weight on antonyms."""

import numpy as np

from wordlore.lexicon.enriched.weights import Weights
from wordlore.lexicon.sources.wordnet import WordNet
from wordlore.vectors import Array, Matrix
from wordlore.vectors.algebra import build_sparse_matrix, replace_values, safe_reciprocal, scale_rows

# WordNet's pointer symbols for each relation. The keys are fields of `Weights`.
_RELATIONS = {
    "hypernym": ("@", "@i"),
    "hyponym": ("~",),
    "similar": ("&",),
    "see_also": ("^", "$"),
    "derived": ("+", "\\", "<"),
    "entailed": ("*", ">"),
    "attribute": ("=",),
    "whole": ("#m", "#p", "#s"),
    "piece": ("%m", "%p", "%s"),
    "topic": (";c",),
}
_ANCESTOR_LEVELS = 7
_MAX_DEPTH = 20


class SynsetGraph:
    """WordNet's relations as sparse synset-by-synset adjacency matrices."""

    def __init__(self, wordnet: WordNet) -> None:
        self.synset_count = len(wordnet.synsets)
        self.links = {name: self._build_adjacency_matrix(wordnet, symbols) for name, symbols in _RELATIONS.items()}
        self.parents = _normalize_row_sums(self.links["hypernym"])
        # `huge` has no direct antonym, and inherits that of its head synset, `large`.
        is_satellite = (wordnet.synsets["pos"] == "s").to_numpy().astype(np.float32)
        direct_antonyms = self._build_adjacency_matrix(wordnet, ("!",))
        self.antonyms = _normalize_row_sums(
            direct_antonyms + scale_rows(self.links["similar"], is_satellite) @ direct_antonyms
        )
        self.specificity = self._compute_specificity()

    def _build_adjacency_matrix(self, wordnet: WordNet, symbols: tuple[str, ...]) -> Matrix:
        pointers = wordnet.get_pointers(*symbols)
        matrix = build_sparse_matrix(
            pointers["source"].to_numpy(), pointers["target"].to_numpy(), 1, (self.synset_count, self.synset_count)
        )
        return replace_values(matrix, np.ones_like(matrix.data))

    def _compute_specificity(self) -> Array:
        """Return each synset's information content, from its descendants and links: 1 for a leaf, near 0 for a root."""
        descendant_counts = level = np.ones(self.synset_count)
        for _ in range(_MAX_DEPTH):
            level = self.parents.T @ level
            descendant_counts = descendant_counts + level
        reachable_counts = descendant_counts + sum(
            _compute_out_degrees(self.links[name]) - 1 for name in ("similar", "topic", "derived")
        )
        return np.asarray(1 - np.log(reachable_counts) / np.log(1.2 * max(self.synset_count, reachable_counts.max())))

    def build_neighbor_matrix(self, weights: Weights) -> Matrix:
        """Return the weighted sum of the adjacency matrices of all relations."""
        return sum(
            scale_rows(links, getattr(weights, name) / _compute_out_degrees(links) ** weights.fan_power)
            for name, links in self.links.items()
        )

    def compute_features(self, synsets: Matrix, weights: Weights) -> Matrix:
        """Return the features of the synset that each row of `synsets` selects."""
        neighbors = self.build_neighbor_matrix(weights)
        antonyms = synsets @ self.antonyms
        features = synsets + synsets @ neighbors - weights.opposite * (antonyms + antonyms @ neighbors)
        # Adjectives and adverbs have no hypernyms, and reach some through the nouns and verbs that they derive from.
        level = weights.ancestor * (synsets + 0.5 * (synsets @ self.links["derived"])) @ self.parents
        for _ in range(_ANCESTOR_LEVELS):
            level = level @ self.parents
            features = features + level
            level = weights.decay * level
        return replace_values(features, features.data * (self.specificity**weights.specificity_power)[features.indices])


def _compute_out_degrees(links: Matrix) -> Array:
    """Return the number of links in each row, but at least 1."""
    return np.asarray(np.maximum(np.diff(links.indptr), 1), np.float32)


def _normalize_row_sums(links: Matrix) -> Matrix:
    return scale_rows(links, safe_reciprocal(links.sum(axis=1)))
