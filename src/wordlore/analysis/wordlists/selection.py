"""The selection of the words, rows and parts of a table."""

import logging
import os
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from wordlore._io.files import StrPath
from wordlore._io.tables import read_words
from wordlore.errors import format_word_list
from wordlore.types import Array
from wordlore.vectors import Match, Vectors

_log = logging.getLogger(__name__)

type UnknownPolicy = Literal["skip", "guess"]

_MAX_GUESS_SOURCES = 3
_MATCH_DESCRIPTIONS = {
    "variant": "Matched in another case or spelling",
    "lemma": "Matched through a lemma",
    "prefix": "Matched by a wildcard",
    "guess": "Guessed from words with similar spelling",
    "unknown": "Unknown",
}


def match_words(
    vectors: Vectors, words: Iterable[str], unknown: UnknownPolicy
) -> tuple[list[Match], Vectors, Array, Array]:
    """Return each word's match, vectors that contain the words, each word's row, and a mask of the covered words.

    The row of a word that is not covered is 0.
    """
    lookup = vectors.lookup(words)
    matches = [Match(word, "lemma" if how == "alias" else how, matched) for word, how, matched in lookup]
    rows = lookup.rows
    if unknown == "guess" and not lookup.covered.all() and len(guessed := vectors.guess(lookup.words)):
        rows = np.array([guessed.key_to_index.get(word, -1) for word in lookup.words])
        for index in np.flatnonzero((rows >= 0) & ~lookup.covered):
            word = lookup.words[index]
            matches[index] = Match(word, "guess", " ".join(vectors.guessed_from(word)[:_MAX_GUESS_SOURCES]))
        vectors = guessed
    for how, description in _MATCH_DESCRIPTIONS.items():
        if matching_words := [match.word for match in matches if match.how == how]:
            level = logging.WARNING if how in ("unknown", "guess") else logging.INFO
            _log.log(
                level,
                "%s, %s of %s: %s",
                description,
                f"{len(matching_words):,}",
                f"{len(matches):,}",
                format_word_list(matching_words, 5),
            )
    return matches, vectors, rows.clip(0), rows >= 0


def load_word_list(words: StrPath | Iterable[str], column: str | None, header: bool | None, encoding: str) -> list[str]:
    """Return `words` as a list, read from a file if it is a string or a path."""
    if isinstance(words, str | os.PathLike):
        return read_words(words, column=column, header=header, encoding=encoding)
    return list(words)


def select_parts(vectors: Vectors, parts: str | Sequence[str]) -> Vectors:
    """Return the named `parts` of `vectors`, or all if `parts` is empty."""
    return vectors.part(*([parts] if isinstance(parts, str) else parts)) if parts else vectors
