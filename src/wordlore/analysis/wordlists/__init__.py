"""Tables of features and similarities for a list of words, in the order of the list."""

from wordlore.analysis.wordlists.feature_table import FeatureTable, features
from wordlore.analysis.wordlists.similarities import PairTable, SimilarityMatrix, similarity, similarity_matrix

__all__ = ["FeatureTable", "PairTable", "SimilarityMatrix", "features", "similarity", "similarity_matrix"]
