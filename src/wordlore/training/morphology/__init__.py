"""Smoothing of the vectors of morphologically related words, without a list of affixes, and so for any language.

`candidates` proposes pairs by spelling, `mixture` estimates from the fitted rows which of them are related, and
`smoothing` adds the rows of a word's neighbors to its own.
"""

from wordlore.training.morphology.candidates import Candidates, find_candidates
from wordlore.training.morphology.smoothing import BYTES_PER_WORD, MorphologicalSmoother

__all__ = ["BYTES_PER_WORD", "Candidates", "MorphologicalSmoother", "find_candidates"]
