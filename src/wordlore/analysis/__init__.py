"""Analyses of vectors and corpora: word list tables, comparisons, contrasts, axes, associations and predictions."""
