"""Reading and writing of vector files, with a module for each format."""

from wordlore.formats.loading import VectorsLike, as_vectors, load
from wordlore.formats.saving import resolve_output_format, save

__all__ = ["VectorsLike", "as_vectors", "load", "resolve_output_format", "save"]
