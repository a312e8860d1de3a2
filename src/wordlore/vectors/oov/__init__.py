"""Vectors for out-of-vocabulary words, inferred from the spelling of words in the vocabulary."""
