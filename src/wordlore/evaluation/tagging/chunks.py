"""Chunks as CoNLL's scorer reads them from tags, in any of the schemes IOB1, IOB2, BIOES and BILOU."""

import re
from collections.abc import Iterable, Sequence

# A chunk's first position, last position and type.
Span = tuple[int, int, str]


def is_chunk_scheme(tags: Iterable[str]) -> bool:
    """Return whether `tags` encode chunks rather than classes of single tokens."""
    distinct_tags = set(tags) - {"O"}
    return bool(distinct_tags) and all(re.match(r"[BIESLU]-.|[BI]$", tag) for tag in distinct_tags)


def extract_chunks(tags: Sequence[str]) -> list[Span]:
    """Return the chunks in `tags`. A tag that can't continue the previous chunk starts one, whatever its prefix."""
    spans: list[Span] = []
    open_type = None
    for position, tag in enumerate(tags):
        prefix, chunk_type = tag[0], tag[2:]
        if prefix in "IEL" and chunk_type == open_type:
            spans[-1] = (spans[-1][0], position, chunk_type)
        elif tag != "O":
            spans.append((position, position, chunk_type))
        open_type = chunk_type if prefix in "BI" else None
    return spans


def convert_to_bioes(tags: Sequence[str]) -> tuple[str, ...]:
    """Return the same chunks in the BIOES scheme, on which taggers are more accurate."""
    converted = ["O"] * len(tags)
    for first, last, chunk_type in extract_chunks(tags):
        prefixes = "S" if first == last else "B" + "I" * (last - first - 1) + "E"
        converted[first : last + 1] = [f"{prefix}-{chunk_type}" for prefix in prefixes]
    return tuple(converted)
