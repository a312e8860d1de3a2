"""The mapping from a token position back to the original text."""

import re
from functools import lru_cache

import numpy as np

from wordlore.analysis.usage.index import TokenIndex
from wordlore.analysis.usage.results import Passage
from wordlore.types import Array

# Computing token offsets is slow, so it is done only for the block of about 500 characters that holds the occurrence.
_BLOCK = re.compile(r".{1,500}[^ \t\r\n]*", re.DOTALL)


class PassageExtractor:
    """Extracts passages with about `width` characters of context on each side."""

    def __init__(self, index: TokenIndex, width: int = 70) -> None:
        self._index, self._width, self._tokenizer = index, width, index.tokenizer.without_phrases()
        # The number of tokens that each id represents. The last entry is for id -1.
        self._lengths = np.append(np.ones(len(index.words), np.int64), 0)
        for phrase in index.tokenizer.phrases:
            if (word := index.word_to_id.get(phrase.replace(" ", "_"))) is not None:
                self._lengths[word] = phrase.count(" ") + 1
        self._get_blocks = lru_cache(256)(self._split_blocks)
        self._locate_tokens = lru_cache(1)(self._tokenizer.tokenize_with_offsets)

    def extract_passage(self, position: int, length: int) -> Passage:
        """Return the passage around the `length` ids that start at `position`."""
        index = self._index
        segment = int(index.find_segments(np.array(position)))
        text, (starts, token_offsets, id_offsets) = index.read_text(segment), self._get_blocks(segment)
        first, stop = id_offsets[position - index.starts[segment] :][[0, length]].tolist()
        first_block, last_block = (np.searchsorted(token_offsets, [first, stop - 1], "right") - 1).clip(
            0, len(starts) - 2
        )
        spans = self._locate_tokens(text[starts[first_block] : starts[last_block + 1]])
        start = starts[first_block] + spans[min(first - token_offsets[first_block], len(spans) - 1)][1]
        end = starts[first_block] + spans[min(stop - token_offsets[first_block], len(spans)) - 1][2]
        left, right = text[max(start - self._width, 0) : start], text[end : end + self._width]
        # Drop a word that `width` truncates.
        left = re.sub(r"^\S{0,20}\s", "", left) if start > self._width else left
        right = re.sub(r"\s\S{0,20}$", "", right) if end + self._width < len(text) else right
        parts = (re.sub(r"\s+", " ", part) for part in (left.lstrip(), text[start:end], right.rstrip()))
        return Passage(index.names[index.documents[segment]], *parts)

    def _split_blocks(self, segment: int) -> tuple[Array, Array, Array]:
        """Return the character and token offsets of each block of `segment`, and the token offset of each id."""
        blocks = _BLOCK.findall(self._index.read_text(segment))
        sizes = [list(map(len, blocks)), [len(self._tokenizer(block)) for block in blocks]]
        starts, token_offsets = np.cumsum(np.pad(sizes, [(0, 0), (1, 0)]), axis=1)
        return (
            starts,
            token_offsets,
            np.cumsum(np.append(0, self._lengths[self._index.read_ids(segment)]), dtype=np.int32),
        )
