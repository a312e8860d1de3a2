"""The lookup, which matches words to rows and reports how each one matched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import numpy as np

from wordlore.errors import InvalidTypeError
from wordlore.results import TabularResult
from wordlore.tokenizer import Tokenizer
from wordlore.types import Array
from wordlore.validation import Hint

if TYPE_CHECKING:
    import polars as pl

    from wordlore.vectors.core import Vectors

# "lemma" and "guess" occur only in the tables of word lists, where "lemma" means an alias.
type MatchType = Literal["exact", "alias", "variant", "prefix", "language", "unknown", "lemma", "guess"]
_STRING_HINT = "Words are strings. Drop missing values, or replace them with ''."
type Words = Annotated[str | Iterable[str], Hint(_STRING_HINT)]
_CASED_TOKENIZER = Tokenizer(keep_case=True)


class Match(NamedTuple):
    """How one word matched the vocabulary.

    Attributes:
        word: The word as the caller spelled it.
        how: The type of the match, or "unknown".
        matched: The vocabulary word whose row is used, or None.
    """

    word: str
    how: MatchType
    matched: str | None

    @property
    def note(self) -> str:
        """A description of the match, for messages."""
        return f"{self.word} is unknown" if self.matched is None else f"{self.word} as {self.matched} ({self.how})"


@dataclass(frozen=True, eq=False)
class Matches(TabularResult):
    """How each of several words matched the vocabulary. It is a sequence of `Match`.

    Attributes:
        vectors: The vectors that were searched.
        words: The words as the caller spelled them.
        rows: The row index of each word, or -1 if nothing matched.
        how: The type of each match.
    """

    vectors: "Vectors"
    words: list[str]
    rows: Array
    how: list[MatchType]

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: int) -> Match:
        """Get one match.

        Args:
            index: The position in `words`.

        Returns:
            The match of that word.
        """
        row = self.rows[index]
        return Match(self.words[index], self.how[index], None if row < 0 else self.vectors.index_to_key[row])

    def __iter__(self) -> Iterator[Match]:
        return map(self.__getitem__, range(len(self)))

    @property
    def covered(self) -> Array:
        """A mask of the words that matched a row."""
        return self.rows >= 0

    def to_polars(self) -> "pl.DataFrame":
        """Convert the matches to a data frame.

        Returns:
            A row for each word, with the columns `word`, `how`, `matched` and `row`.
        """
        import polars as pl

        schema = dict.fromkeys(Match._fields, pl.String)
        return pl.DataFrame(list(self), schema, orient="row").with_columns(row=pl.Series(self.rows))


def match_words(vectors: "Vectors", words: Iterable[str]) -> Matches:
    """Implement `Vectors.lookup`."""
    words = [words] if isinstance(words, str) else list(words)
    rows = np.fromiter(map(vectors.key_to_index.get, words, repeat(-1)), np.intp, len(words))
    rows[~vectors.nonzero_mask[rows]] = -1
    how: list[MatchType] = ["exact"] * len(words)
    if misses := np.flatnonzero(rows < 0).tolist():
        missed_words = [words[index] for index in misses]
        matches = {word: vectors._variant_index.match_word(word, "words") for word in dict.fromkeys(missed_words)}
        rows[misses] = [matches[word][0] for word in missed_words]
        for index, word in zip(misses, missed_words, strict=True):
            how[index] = matches[word][1]
    return Matches(vectors, words, rows, how)


def get_tokenizer(vectors: "Vectors") -> Tokenizer:
    """Return the tokenizer of `vectors`. The default keeps the case, since the lookup finds a word in any case."""
    return vectors.tokenizer or _CASED_TOKENIZER


class VariantIndex:
    """An index for the words that have no nonzero row under their exact spelling."""

    def __init__(self, vectors: "Vectors") -> None:
        # A reference to `vectors`, which owns this index, would form a cycle and delay freeing its memory.
        self._rows, self._aliases, self._prefixes = vectors.key_to_index, vectors.aliases, vectors.prefixes
        self._nonzero_mask, self._language = vectors.nonzero_mask, get_tokenizer(vectors).language
        self._max_prefix_length = max(map(len, self._prefixes), default=0)
        self._language_prefixes = tuple(f"{code}:" for code in vectors.languages) if len(vectors.languages) > 1 else ()

    def match_word(self, word: str, parameter: str) -> tuple[int, MatchType]:
        """Return the row of `word`, or -1, and the type of the match. An error calls `word` by the name `parameter`."""
        if not isinstance(word, str):
            raise InvalidTypeError(f"{parameter} has the value {word!r}. {_STRING_HINT}", parameter=parameter)
        if self._language_prefixes and not word.startswith(self._language_prefixes):
            # A word with its own row has priority over an alias. Ties go to the first language.
            matches = [
                match
                for prefix in self._language_prefixes
                if (match := self.match_word(prefix + word, parameter))[0] >= 0
            ]
            return (
                (min(matches, key=lambda match: match[1] != "variant")[0], "language") if matches else (-1, "unknown")
            )
        for row, how in self._iter_candidates(word):
            if self._nonzero_mask[row]:
                return row, how
        return -1, "unknown"

    def _iter_candidates(self, word: str) -> Iterator[tuple[int, MatchType]]:
        """Yield the rows that may stand for `word`, in order of preference. An alias without a row yields -1."""
        rows, aliases = self._rows, self._aliases
        if word in rows:
            yield rows[word], "variant"
        if word in aliases:
            yield rows.get(aliases[word], -1), "alias"
        if not (folded := fold_word(word, self._language)):
            return
        spellings = list_likely_variants(word, folded)
        for spelling in spellings:
            if spelling in rows:
                yield rows[spelling], "variant"
        for spelling in spellings:
            if spelling in aliases:
                yield rows.get(aliases[spelling], -1), "alias"
        if folded in self._folded_index:
            yield self._folded_index[folded]
        for length in range(min(len(folded), self._max_prefix_length), 0, -1):
            if folded[:length] in self._prefixes:
                yield self._rows[self._prefixes[folded[:length]]], "prefix"

    @cached_property
    def _folded_index(self) -> dict[str, tuple[int, MatchType]]:
        """The first word, or else alias, for each folded spelling. Words that equal their folded form are omitted."""
        index: dict[str, tuple[int, MatchType]] = {}
        for spellings, how in ((self._rows, "variant"), (self._aliases, "alias")):
            for spelling in spellings:
                if not spelling.isascii() or " " in spelling or spelling != spelling.lower():
                    row = self._rows.get(self._aliases[spelling] if how == "alias" else spelling, -1)
                    if self._nonzero_mask[row]:
                        index.setdefault(fold_word(spelling, self._language), (row, how))  # type: ignore[arg-type]
        return index


def list_likely_variants(word: str, folded: str) -> list[str]:
    """Return the spellings of `word` to try first, given its `folded` form. For `DOG`, `dog` precedes `Dog`."""
    normalized = word if word.isascii() else _CASED_TOKENIZER.normalize(word)
    spellings = [normalized]
    for form in (normalized,) if normalized == folded else (normalized, folded):
        if len(tokens := form.replace("_", " ").split()) > 1:
            spellings += "_".join(tokens), " ".join(tokens), "-".join(tokens)
    return [*spellings, folded]


def fold_word(word: str, language: str | None = None) -> str:
    """Return the normalized lowercase form, with underscores for spaces, that all variants of `word` have."""
    is_normalized = word.isascii() and word.islower()
    return "_".join((word if is_normalized else _get_tokenizer(language).normalize(word)).split())


@cache
def _get_tokenizer(language: str | None) -> Tokenizer:
    return Tokenizer(language=language)
