"""Vectorized hashes of the substrings and single edits of words, and an index from hashes to words."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from wordlore.types import Array

_MAX_WORD_LENGTH = 48
_SYLLABLE = re.compile("([\u3400-\u9fff\uac00-\ud7a3])")
# An index entry stores the word id in the low bits of the hash.
_ID_BITS = 19
MAX_WORDS = 1 << _ID_BITS
_ID_MASK = np.uint64(MAX_WORDS - 1)
_BASE = 0x9E3779B97F4A7C15
_POWERS, _INVERSE_POWERS = (
    np.array([pow(_BASE, sign * position, 2**64) for position in range(_MAX_WORD_LENGTH + 3)], np.uint64)
    for sign in (1, -1)
)


def get_comparable_spelling(word: str) -> str:
    """Return the characters by which `word` is compared with other words.

    The result is empty for numbers and codes, since similar ones need not be related. An ideograph or a Hangul syllable
    is about as informative as three letters, so it is tripled.
    """
    if not word.isalpha() and not all(
        character == "'" or unicodedata.category(character)[0] in "LM" for character in word
    ):
        return ""
    letters = word if word.isascii() else _SYLLABLE.sub(r"\1\1\1", word)
    return letters if len(letters) <= _MAX_WORD_LENGTH else ""


def expand_ranges(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Concatenate the ranges with these `starts` and `sizes`. Return each element's range index and its value."""
    range_ids = np.repeat(np.arange(len(sizes)), sizes)
    return range_ids, np.arange(len(range_ids)) + (starts - np.cumsum(sizes) + sizes)[range_ids]


class SubstringHasher:
    """Polynomial hashes over concatenated `words`: the sum of code point × base^(position + 1), modulo 2^64.

    `word_ids` and `positions` hold each character's word and its position in that word. A wildcard has the code 1.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.lengths = np.fromiter(map(len, words), np.intp, len(words))
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.word_ids, self.positions = expand_ranges(np.zeros_like(self.lengths), self.lengths)
        self.codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
        self._summands = self.codes * _POWERS[self.positions + 1]
        self._prefix_sums = np.zeros(len(self.codes) + 1, np.uint64)
        np.cumsum(self._summands, out=self._prefix_sums[1:])
        self.hashes = self._prefix_sums[self.starts + self.lengths] - self._prefix_sums[self.starts]

    def hash_substrings(self, word_ids: Array, start: Array | int, end: Array | int) -> Array:
        """Return the hash of `word[start:end]` for each of `word_ids`."""
        offsets = self.starts[word_ids]
        return np.asarray(
            (self._prefix_sums[offsets + end] - self._prefix_sums[offsets + start]) * _INVERSE_POWERS[start]
        )

    def hash_substitutions(self) -> Array:
        """Return, for each character, the hash of its word with that character replaced by a wildcard."""
        return np.asarray(self.hashes[self.word_ids] - self._summands + _POWERS[self.positions + 1])

    def hash_insertions(self) -> Array:
        """Return, for each character, the hash of its word with a wildcard inserted before that character."""
        prefix_hashes = self.hash_substrings(self.word_ids, 0, self.positions)
        return np.asarray(
            prefix_hashes + _POWERS[self.positions + 1] + (self.hashes[self.word_ids] - prefix_hashes) * _POWERS[1]
        )

    def hash_appends(self) -> Array:
        """Return the hash of each word with a wildcard appended."""
        return np.asarray(self.hashes + _POWERS[self.lengths + 1])

    def hash_deletions(self) -> Array:
        """Return, for each character, the hash of its word without that character."""
        prefix_hashes = self.hash_substrings(self.word_ids, 0, self.positions)
        return np.asarray(
            prefix_hashes + (self.hashes[self.word_ids] - prefix_hashes - self._summands) * _INVERSE_POWERS[1]
        )

    def hash_transpositions(self) -> Array:
        """Return, for each character, the hash of its word with it and the previous character, if any, swapped."""
        difference = np.where(self.positions > 0, self.codes.astype(np.uint64) - np.roll(self.codes, 1), np.uint64(0))
        return np.asarray(
            self.hashes[self.word_ids] + difference * (_POWERS[self.positions] - _POWERS[self.positions + 1])
        )


class HashIndex:
    """A sorted multimap from hashes to word ids."""

    def __init__(self, hashes: Array, word_ids: Array) -> None:
        self._entries = np.sort(hashes & ~_ID_MASK | word_ids.astype(np.uint64))

    def find_ranges(self, hashes: Array) -> tuple[Array, Array]:
        """Return the offset and the number of the entries of each of `hashes`."""
        # Searching in sorted order keeps the index in the CPU cache.
        order = np.argsort(hashes)
        starts, ends = np.empty((2, len(hashes)), np.intp)
        starts[order] = np.searchsorted(self._entries, hashes[order] & ~_ID_MASK)
        ends[order] = np.searchsorted(self._entries, hashes[order] | _ID_MASK, "right")
        return starts, ends - starts

    def get_word_ids(self, starts: Array, sizes: Array) -> tuple[Array, Array]:
        """Return the range index and the word id of each entry in the ranges."""
        range_ids, positions = expand_ranges(starts, sizes)
        return range_ids, (self._entries[positions] & _ID_MASK).astype(np.intp)

    def find(self, hashes: Array) -> tuple[Array, Array]:
        """Return the position in `hashes` and the word id of each match."""
        return self.get_word_ids(*self.find_ranges(hashes))
