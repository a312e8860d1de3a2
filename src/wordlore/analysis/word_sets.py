"""The word sets of `axis`, `weat` and `contrast`: parsing, lookup and cosines."""

import logging
import os
from collections.abc import Iterable, Sequence
from itertools import compress

from wordlore._io.files import StrPath
from wordlore.errors import InvalidValueError, format_word_list
from wordlore.naming import Param
from wordlore.types import Array
from wordlore.vectors import Vectors
from wordlore.vectors.cosine_matrix import compute_cosine_matrix
from wordlore.vectors.lookup import Matches

_log = logging.getLogger(__name__)

# A list of words, a string of comma-separated words, or the path of a word list.
type WordSetLike = StrPath | Iterable[str]

_MAX_WORDS = 5000
_WORD_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx")


def parse_word_set(words: WordSetLike, encoding: str) -> list[str]:
    """Return `words` as a list. A string is a path if it has no comma and has the extension of a word list."""
    if isinstance(words, str) and ("," in words or not words.lower().endswith(_WORD_LIST_SUFFIXES)):
        return words.split(",")
    if isinstance(words, str | os.PathLike):
        from wordlore._io.tables import read_words

        return read_words(words, encoding=encoding)
    return list(words)


def resolve_word_set(vectors: Vectors, words: Sequence[str], parameter: str) -> tuple[list[str], list[str]]:
    """Return the distinct vocabulary entries that `words` match, and the missing words. Errors name `parameter`."""
    if len(words) > _MAX_WORDS:
        raise InvalidValueError(
            f"{Param(parameter)} must have at most {_MAX_WORDS:,} words, got {len(words):,}.", parameter=parameter
        )
    matches = vectors.lookup([word.strip() for word in words if word.strip()])
    entries = list(dict.fromkeys(match.matched for match in matches if match.matched is not None))
    if not entries:
        raise InvalidValueError(
            f"No word of {Param(parameter)} has a vector: {format_word_list(matches.words, 20)}. Choose other words.",
            parameter=parameter,
        )
    return entries, report_missing_words(matches, f"words of {Param(parameter)}")


def report_missing_words(matches: Matches, description: str) -> list[str]:
    """Return the distinct words without a vector, and log a warning that refers to `matches` by `description`."""
    missing = list(dict.fromkeys(filter(None, compress(matches.words, ~matches.covered))))
    if missing:
        examples = format_word_list(missing, 20)
        _log.warning(f"Missing from the vectors, {len(missing):,} of {len(matches):,} {description}: {examples}")
    return missing


def compute_word_cosines(vectors: Vectors, row_words: Sequence[str], column_words: Sequence[str]) -> Array:
    """Return the float64 matrix of cosines between two lists of vocabulary entries."""
    return compute_cosine_matrix(vectors, vectors.find_rows(row_words), vectors.find_rows(column_words))
