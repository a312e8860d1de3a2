"""Word usage in a corpus: concordances, and tests for differences between groups of documents."""

from wordlore.analysis.usage.concordance import passages
from wordlore.analysis.usage.contrast import contrast
from wordlore.analysis.usage.results import Contrast, Contrasts, GroupUse, Passage, Passages

__all__ = ["Contrast", "Contrasts", "GroupUse", "Passage", "Passages", "contrast", "passages"]
