"""Alignment of two sets of vectors, and the words that differ between them."""

from wordlore.analysis.comparison.alignment import align
from wordlore.analysis.comparison.shifts import Shift, Shifts, compare

__all__ = ["Shift", "Shifts", "align", "compare"]
