"""Vectors whose every column is a named feature from a lexicon, after Faruqui and Dyer (2015)."""

from wordlore.lexicon.build import build_lexicon
from wordlore.lexicon.sources.registry import SOURCES

__all__ = ["SOURCES", "build_lexicon"]
