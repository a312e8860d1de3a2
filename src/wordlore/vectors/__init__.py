"""`Vectors`, a list of words and their named parts, with its lookup and queries."""

from wordlore.types import Array, Matrix
from wordlore.vectors.core import SourceLicense, Vectors
from wordlore.vectors.lookup import Match, Matches
from wordlore.vectors.parts import Part

__all__ = ["Array", "Match", "Matches", "Matrix", "Part", "SourceLicense", "Vectors"]
