"""fastText `.bin` models. As in a model's `.vec` file, a word's vector is the mean of its own and its n-grams' rows."""

import re
import struct
from typing import BinaryIO, NamedTuple

import numpy as np

from wordlore.errors import WordloreError
from wordlore.formats.rows import MAX_WORD_BYTES, validate_dim
from wordlore.formats.source import VectorFile, prepend_bytes
from wordlore.vectors import Array, Vectors
from wordlore.vectors.algebra import build_sparse_matrix

MAGIC = b"\xba\x16\x4f\x2f"
_HEADER = struct.Struct("<4x2i24x4i12x2i12xq")
# A word, its count, and whether it is a label.
_ENTRY = re.compile(rb"([^\0]*+)\0(.{8}).", re.DOTALL)
# Whether the matrix is quantized, and its shape.
_MATRIX = struct.Struct("<?2q")
_SUPERVISED = 3
_FNV_OFFSET_BASIS, _FNV_PRIME = 2_166_136_261, 16_777_619
_WORDS_PER_BATCH = 20_000


class _Header(NamedTuple):
    """The model's parameters. N-grams have `min_n` to `max_n` characters, and are hashed into `buckets` rows.

    The dictionary has `entries` items, of which the first `words` are words and the rest are labels.
    """

    version: int
    dim: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    entries: int
    words: int
    pruned: int


def read_fasttext(source: VectorFile, encoding: str) -> Vectors:
    header = _Header._make(_read_struct(_HEADER, source.stream, source))
    validate_dim(source.name, header.dim)
    words, counts, read_ahead = _read_dictionary(source, header)
    stream = prepend_bytes(read_ahead, source.stream)
    is_quantized, *shape = _read_struct(_MATRIX, stream, source)
    if is_quantized or header.pruned >= 0:
        raise WordloreError(f"{source.name} is a quantized fastText model. Use its .bin or .vec file.")
    size = 4 * shape[0] * shape[1]
    if shape != [len(words) + max(header.buckets, 0), header.dim] or size > (source.size or size):
        raise _build_corruption_error(source)
    matrix = np.empty(shape, "<f4")
    if stream.readinto(matrix.data.cast("B")) < size:
        raise _build_corruption_error(source)
    word_rows, ngram_rows = matrix[: len(words)].copy(), matrix[len(words) :]
    # Supervised models of version 11 store an n-gram length, but have no n-grams.
    if len(ngram_rows) and (header.version, header.model) != (11, _SUPERVISED):
        for start in range(0, len(words), _WORDS_PER_BATCH):
            batch = slice(start, start + _WORDS_PER_BATCH)
            rows, (word_indices, hashes) = word_rows[batch], _hash_ngrams(words[batch], header.min_n, header.max_n)
            rows += (
                build_sparse_matrix(word_indices, hashes % len(ngram_rows), 1, (len(rows), len(ngram_rows)))
                @ ngram_rows
            )
            rows /= 1 + np.bincount(word_indices, minlength=len(rows))[:, None]
    return Vectors([word.decode(encoding, "backslashreplace") for word in words], word_rows, counts=counts)


def _read_dictionary(source: VectorFile, header: _Header) -> tuple[list[bytes], Array, bytes]:
    """Return the words, their counts, and the bytes that were read past the end of the dictionary."""
    words, counts, buffer, end = list[bytes](), list[bytes](), b"", 0
    while len(words) < header.entries:
        if entry := _ENTRY.match(buffer, end):
            words.append(entry[1])
            counts.append(entry[2])
            end = entry.end()
        elif len(buffer) - end <= MAX_WORD_BYTES and (chunk := source.stream.read(1 << 20)):
            buffer, end = buffer[end:] + chunk, 0
        else:
            raise _build_corruption_error(source)
    if not 0 < header.words <= header.entries:
        raise _build_corruption_error(source)
    return words[: header.words], np.frombuffer(b"".join(counts), "<i8")[: header.words], buffer[end:]


def _hash_ngrams(words: list[bytes], min_n: int, max_n: int) -> tuple[Array, Array]:
    """Return the word index and the hash of each n-gram of `<word>`. The end-of-sentence token has none."""
    padded_words = [b"" if word == b"</s>" else b"<" + word + b">" for word in words]
    # fastText's FNV-1a treats bytes as signed. Values below -64 are UTF-8 continuation bytes.
    text, sizes = np.frombuffer(b"".join([*padded_words, b"\0"]), np.int8), np.array(list(map(len, padded_words)))
    ends, offsets = sizes.cumsum(), np.flatnonzero(text[:-1] >= -64)
    word_indices = np.searchsorted(ends, offsets, "right")
    hashes, starts_word = np.full(len(offsets), _FNV_OFFSET_BASIS, np.uint32), offsets == (ends - sizes)[word_indices]
    batches = [(word_indices[:0], hashes[:0])]
    for length in range(1, min(max_n, sizes.max()) + 1):
        active = np.arange(len(offsets))
        while len(active):
            hashes[active] = (hashes[active] ^ text[offsets[active]].astype(np.uint32)) * np.uint32(_FNV_PRIME)
            offsets[active] += 1
            active = active[text[offsets[active]] < -64]
        has_more = offsets < ends[word_indices]
        if length >= min_n:
            # `<` and `>` alone are not n-grams.
            mask = has_more & ~starts_word if length == 1 else slice(None)
            batches.append((word_indices[mask], hashes[mask]))
        offsets, word_indices, hashes = offsets[has_more], word_indices[has_more], hashes[has_more]
    return np.concatenate([indices for indices, _ in batches]), np.concatenate([values for _, values in batches])


def _read_struct(layout: struct.Struct, stream: BinaryIO, source: VectorFile) -> tuple[int, ...]:
    if len(data := stream.read(layout.size)) < layout.size:
        raise _build_corruption_error(source)
    return layout.unpack(data)


def _build_corruption_error(source: VectorFile) -> WordloreError:
    return WordloreError(f"{source.name} is a corrupt or truncated fastText model. Copy it again.")
