"""LIWC-style wildcards in custom lexicons: `birch*` matches every word that starts with `birch`."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from wordlore.vectors import Part, Vectors
from wordlore.vectors.algebra import gather_rows

# Emoticons such as `:-*` and masked words such as `bull****` are not wildcards.
_WILDCARD = re.compile(r"[^\W\d][\w' -]*\*")


def apply_wildcards(vectors: Vectors, lexicons: Mapping[str, pl.DataFrame]) -> Vectors:
    """Return `vectors` with the wildcards of `lexicons` as lookup prefixes.

    A word whose row is empty in a lexicon's part gets the features of that lexicon's longest matching wildcard.
    """
    parts, prefixes = dict(vectors.parts), dict[str, str]()
    for name, frame in lexicons.items():
        lexicon_prefixes = _extract_prefixes(
            word for word in frame["word"].filter(frame["word"].str.ends_with("*")) if word in vectors
        )
        prefixes |= lexicon_prefixes
        if lexicon_prefixes and name in parts:
            matrix, source_rows = parts[name].matrix, np.arange(len(vectors))
            for row in np.flatnonzero(np.diff(matrix.indptr) == 0):
                word = vectors.index_to_key[row].lower()
                matches = (
                    lexicon_prefixes[word[:end]] for end in range(len(word), 0, -1) if word[:end] in lexicon_prefixes
                )
                source_rows[row] = vectors.key_to_index.get(next(matches, ""), row)
            parts[name] = Part(gather_rows(matrix, source_rows), parts[name].features)
    return vectors.replace(parts=parts, prefixes=prefixes) if prefixes else vectors


def _extract_prefixes(words: Iterable[str]) -> dict[str, str]:
    """Return a mapping from prefix to wildcard, for the wildcards among `words`."""
    return {word[:-1].lower().replace(" ", "_"): word for word in words if _WILDCARD.fullmatch(word)}
