"""Conversion to and from gensim's `KeyedVectors`."""

from typing import TYPE_CHECKING, Any

from wordlore.errors import InvalidTypeError, import_optional
from wordlore.formats import VectorsLike, as_vectors
from wordlore.formats.export import Export
from wordlore.integrations.densify import gather_dense_rows
from wordlore.validation import validate_parameters
from wordlore.vectors import Vectors

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


@validate_parameters
def to_gensim(vectors: VectorsLike) -> "KeyedVectors":
    """Copy vectors to gensim. Where gensim can't be installed, save a `.bin` file for it instead.

    Args:
        vectors: The vectors, or the path of their file.

    Returns:
        A `KeyedVectors` with a row for each word and alias, and the counts if there are any.

    Raises:
        InvalidValueError: If sparse rows would expand to more than 1 GB.
        WordloreError: If gensim is not installed.
    """
    vectors = as_vectors(vectors)
    export = Export.from_vectors(vectors)
    keyed = import_optional("gensim.models", "gensim").KeyedVectors(export.dim)
    keyed.vectors = gather_dense_rows(vectors, export.rows)
    keyed.index_to_key = export.words
    keyed.key_to_index = {word: row for row, word in enumerate(export.words)}
    if export.counts is not None:
        keyed.expandos["count"] = export.counts
    return keyed


@validate_parameters
def from_gensim(keyed: Any) -> Vectors:
    """Copy vectors from gensim.

    Args:
        keyed: A `KeyedVectors`, or a trained model that has one.

    Returns:
        The vectors, with their counts if there are any.

    Raises:
        InvalidTypeError: If `keyed` is another object.
    """
    keyed = getattr(keyed, "wv", keyed)
    if not hasattr(keyed, "expandos"):
        raise InvalidTypeError(
            f"keyed must be gensim's KeyedVectors or a trained model, got {type(keyed).__name__}.", parameter="keyed"
        )
    words = [str(key) for key in keyed.index_to_key if key is not None]
    counts = keyed.expandos.get("count")
    return Vectors(
        words, keyed.vectors[: len(words)].copy(), counts=None if counts is None else counts[: len(words)].copy()
    )
