"""A nearest-neighbor search for words as users type them, which guesses the vectors of unknown words."""

import logging
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from wordlore.errors import InvalidValueError
from wordlore.types import Matrix
from wordlore.vectors.languages import get_language_prefix, list_language_words
from wordlore.vectors.queries import Neighbors
from wordlore.vectors.suggestions import NotInVocabularyError, find_tagged_forms

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors

_log = logging.getLogger(__name__)

_MAX_LOGGED_SOURCES = 5


def find_similar(
    vectors: "Vectors",
    words: Sequence[str],
    minus: Sequence[str],
    *,
    top: int,
    within: Iterable[str] | None,
    language: str | None,
    cosmul: bool,
) -> Neighbors:
    """Implement `Vectors.find_similar`."""
    if language and within is None:
        within = list_language_words(vectors, language)
    elif language and within is not None:
        prefix = get_language_prefix(vectors, language)
        within = [prefix + word for word in ([within] if isinstance(within, str) else within)]
    keys = {word: _resolve_key(vectors, word, "words" if word in words else "minus") for word in [*words, *minus]}
    # A query of several words excludes them from its result, and so also the word that a typo most likely stands for.
    excluded = {vectors.guessed_from(word)[0] for word in keys if len(keys) > 1 and not isinstance(keys[word], str)}
    search = vectors.most_similar_cosmul if cosmul else vectors.most_similar
    neighbors = search(
        [keys[word] for word in words], [keys[word] for word in minus], top + len(excluded), within=within
    )
    return [(word, score) for word, score in neighbors if word not in excluded][:top]


def _resolve_key(vectors: "Vectors", word: str, parameter: str) -> str | Matrix:
    """Return the vocabulary word that matches `word`, or else a guessed unit vector. Log an inexact match."""
    (match,) = vectors.lookup([word])
    if match.matched is not None:
        if match.how != "exact":
            _log.info("%s stands for %s.", word, match.matched)
        return match.matched
    if word in vectors:
        raise InvalidValueError(
            f"The vector of {word!r} is all zeros in the part {', '.join(vectors.parts)}, so it has no neighbors.",
            parameter=parameter,
        )
    if find_tagged_forms(vectors, word) or word not in (guessed := vectors.guess(word)):
        raise NotInVocabularyError(word, vectors.suggest)
    sources = ", ".join(vectors.guessed_from(word)[:_MAX_LOGGED_SOURCES])
    _log.warning("%s is unknown, so its vector is guessed from %s.", word, sources)
    return guessed[word] / guessed.norms[0]
