"""The exception types, and the helpers that format their messages. A message gives the cause and a hint."""

import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from types import ModuleType

# The latest Python version for which each of these extras has a build, as in pyproject.toml.
_LATEST_PYTHON = {"gensim": (3, 13), "ray": (3, 14)}
_FALLBACK_HINTS = {
    "gensim": "Save the vectors as a .bin file, which gensim loads in an environment of its own.",
    "ray": 'Under that version, in the wordlore directory, run: pip install ".[ray]"',
}


class WordloreError(Exception):
    """The base class of wordlore's errors.

    Attributes:
        parameter: The Python name of the parameter whose value caused the error, or None.
    """

    def __init__(self, *args: object, parameter: str | None = None) -> None:
        super().__init__(*args)
        self.parameter = parameter


class InvalidValueError(WordloreError, ValueError):
    """An argument has the right type, but is out of range or conflicts with another argument."""


class InvalidTypeError(WordloreError, TypeError):
    """An argument has the wrong type, or a keyword is unknown."""


class UnreadableError(WordloreError):
    """A file's content can't be extracted. The unreadable files of a corpus are reported together."""


class UnknownWordError(WordloreError, KeyError):
    """A word has no vector."""

    # KeyError.__str__ would quote the message.
    __str__ = Exception.__str__


def format_word_list(words: Sequence[str], max_items: int = 3) -> str:
    """Return the first `max_items` of `words`, quoted and comma-separated."""
    return ", ".join(repr(word[:60]) for word in words[:max_items]) + (", ..." if len(words) > max_items else "")


def format_suggestions(name: str, candidates: Iterable[str], min_similarity: int = 80) -> str:
    """Return a sentence with up to three `candidates`, or "" if none is `min_similarity`% similar to `name`."""
    from rapidfuzz import fuzz, process

    matches = process.extract(
        name, list(candidates), scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=min_similarity
    )
    return f" Did you mean {format_word_list([match[0] for match in matches])}?" if matches else ""


def import_optional(module: str, extra: str) -> ModuleType:
    """Import `module`. If it is missing, raise `WordloreError` with the command that installs `extra`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        hint = f'In the wordlore directory, run: pip install ".[{extra}]"'
        if (latest := _LATEST_PYTHON.get(extra)) and sys.version_info[:2] > latest:
            hint = f"It has builds only up to Python 3.{latest[1]}. {_FALLBACK_HINTS[extra]}"
        raise WordloreError(f"This needs {error.name}, which is not installed. {hint}") from error
