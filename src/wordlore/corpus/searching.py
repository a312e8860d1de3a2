"""Searches in UTF-8 that skip to a rare byte with memchr, which is far faster than a regular expression's own scan."""

import re
from collections.abc import Iterator

from wordlore.corpus.cleaning import TRIGGER_PATTERNS, TRIGGER_SUBSTRINGS
from wordlore.corpus.readers.utf8 import contains_substring

_SUBSTRINGS_BY_RARE_BYTE = [(max(substring), substring) for substring in TRIGGER_SUBSTRINGS]


def find_matches(pattern: re.Pattern[bytes], first_byte: int, data: bytes) -> Iterator[re.Match[bytes]]:
    """Like `pattern.finditer(data)`, for a `pattern` whose matches all start with `first_byte`."""
    offset = data.find(first_byte)
    while offset >= 0:
        if match := pattern.match(data, offset):
            yield match
        offset = data.find(first_byte, match.end() if match else offset + 1)


def needs_cleaning(data: bytes) -> bool:
    """Return False only if `clean_text` would leave the UTF-8 text `data` unchanged."""
    for rare_byte, substring in _SUBSTRINGS_BY_RARE_BYTE:
        if rare_byte in data and contains_substring(data, substring):
            return True
    for first_byte, pattern in TRIGGER_PATTERNS.items():
        if first_byte in data and any(find_matches(pattern, first_byte, data)):
            return True
    return False
