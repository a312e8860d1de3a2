"""The paper's LSA baseline: the truncated SVD of a positive-PMI matrix."""

import numpy as np

import wordlore

WINDOW = 5


def compute_positive_pmi(counts):
    """Return max(0, ln(X_ij * X / (X_i * X_j))) for each entry of the symmetric matrix `counts`."""
    entries = counts.tocoo(copy=True)
    sums = counts.sum(axis=1)
    entries.data = np.maximum(np.log(entries.data * sums.sum() / (sums[entries.row] * sums[entries.col])), 0)
    entries.eliminate_zeros()
    return entries.tocsr().astype(np.float32)


def train_lsa(corpus, dim, min_count):
    """Return UΣ of the row-normalized PMI matrix. A pair at distance d has the weight 1 / d."""
    counts = wordlore.count(corpus, model="symmetric", window=WINDOW, min_count=min_count)
    return wordlore.Vectors(counts.words, compute_positive_pmi(counts.symmetric), counts=counts.word_counts).dense(dim)
