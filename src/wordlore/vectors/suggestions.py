"""Spelling suggestions for unknown words."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wordlore.errors import UnknownWordError, format_word_list

if TYPE_CHECKING:
    from wordlore.vectors.core import Vectors


class NotInVocabularyError(UnknownWordError):
    """An `UnknownWordError` that computes suggestions only when it is formatted, so catching it in a loop is cheap."""

    def __init__(self, word: object, suggest: Callable[[str], list[str]]) -> None:
        super().__init__(word)
        self._suggest = suggest

    def __str__(self) -> str:
        word = self.args[0]
        if not isinstance(word, str):
            return f"{word!r} is not in the vocabulary. Words are strings."
        suggestions = format_word_list(self._suggest(word))
        return f"{word!r} is not in the vocabulary." + (f" Did you mean {suggestions}?" if suggestions else "")

    def __reduce__(self) -> tuple[Any, ...]:
        return UnknownWordError, (str(self),)


def find_tagged_forms(vectors: "Vectors", word: str) -> list[str]:
    """Return the forms of `word` with a language or part-of-speech tag: `/c/en/oak`, `oak_NOUN`, `oak.n.01`."""
    folded = "_".join(word.lower().split())
    pattern = re.compile(rf"(?:.*[/:])?(?i:{re.escape(folded)})(?:[_|/][A-Z$]+|[-_.#/][nvarsj](?:[.#]\d+)?)?")
    return [other for other in vectors if folded and folded in other.lower() and pattern.fullmatch(other)]


def suggest_spellings(vectors: "Vectors", word: str) -> list[str]:
    """Return up to three words: the variant of `word`, its tagged forms, and those at the minimum edit distance.

    The distance is at most 1, or 2 if `word` has five or more characters.
    """
    from rapidfuzz import distance, process

    spellings, max_edits = [*vectors, *vectors.aliases], 1 + (len(word) > 4)
    nearest = process.extract(
        word, spellings, scorer=distance.OSA.distance, processor=str.lower, score_cutoff=max_edits
    )
    variants = [vectors.lookup([word])[0].matched, *find_tagged_forms(vectors, word)]
    return list(
        dict.fromkeys(
            filter(None, variants + [other for other, edit_count, _ in nearest if edit_count == nearest[0][1]])
        )
    )[:3]
