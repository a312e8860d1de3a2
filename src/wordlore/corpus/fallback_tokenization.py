"""Tokenizes the pieces of text that the byte kernels can't. Worker processes import this, so it avoids Numba."""

from wordlore.tokenizer import Tokenizer

# Tokens take many times the memory of their text, so it is tokenized in slices of this size.
_SLICE_BYTES = 1 << 16


def tokenize_pieces(pieces: bytes, tokenizer: Tokenizer) -> bytes:
    """Return the tokens of `pieces`, with a WORD_SEPARATOR between tokens and a BREAK after each piece.

    Each of `pieces` ends with a WORD_SEPARATOR.
    """
    results, start = [], 0
    while start < len(pieces):
        stop = pieces.find(b"\xff", start + _SLICE_BYTES) + 1 or len(pieces)
        # A piece contains no line feed, and a token contains no space.
        lines = pieces[start:stop].replace(b"\xff", b"\n").decode()
        results.append(tokenizer.tokenize_lines(lines).encode().replace(b" ", b"\xff").replace(b"\n", b"\xfe"))
        start = stop
    return b"".join(results)
