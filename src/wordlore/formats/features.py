"""Faruqui & Dyer's `word feature feature ...` lines: binary vectors with named columns."""

import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from wordlore._io.files import StrPath, decode_stream, open_atomic_writer, open_text
from wordlore._io.tables import strip_markdown
from wordlore.errors import WordloreError
from wordlore.formats.export import SURROGATES, Export, get_column_names
from wordlore.formats.lines import NUMBER, get_bom_prefix
from wordlore.formats.rows import MAX_WORD_BYTES, LoadOptions, build_long_word_error
from wordlore.formats.source import VectorFile
from wordlore.vectors import Part, Vectors
from wordlore.vectors.algebra import build_sparse_matrix

_LABEL = "A word-and-features file"
# Spaces are separators, and control characters would make the file look binary.
_FORBIDDEN_CHARACTERS = "\0- "


def read_entries(path: StrPath, encoding: str = "utf-8") -> Iterator[tuple[int, str, list[str]]]:
    """Yield the line number, word and features of each nonempty line. The list of features may be empty."""
    with open_text(path, encoding) as text:
        yield from _parse_entries(text, path)


def _parse_entries(lines: Iterable[str], name: object) -> Iterator[tuple[int, str, list[str]]]:
    for line_number, line in enumerate(strip_markdown(lines), 1):
        # Only ASCII spaces and tabs are separators, because a word may contain a no-break space.
        if fields := list(filter(None, line.rstrip("\n").replace("\t", " ").split(" "))):
            if len(fields[0]) > MAX_WORD_BYTES:
                raise build_long_word_error(f"{name}, line {line_number}")
            yield line_number, fields[0], fields[1:]


def read_features(source: VectorFile, options: LoadOptions) -> Vectors:
    """Read a sparse part. A word on several lines, as in concatenated files, gets the union of their features."""
    words: dict[str, int] = {}
    columns: dict[str, int] = {}
    row_indices, column_indices = array("i"), array("i")
    with decode_stream(source.stream, source.name) as text:
        for _, word, features in _parse_entries(text, source.name):
            if word in words or (len(words) != options.limit and (options.words is None or word in options.words)):
                row_indices.extend([words.setdefault(word, len(words))] * len(features))
                column_indices.extend([columns.setdefault(feature, len(columns)) for feature in features])
    if words and not columns:
        raise WordloreError(f"{source.name} lists words, but no numbers or features. It is not a vector file.")
    matrix = build_sparse_matrix(row_indices, column_indices, 1, (len(words), len(columns)))
    matrix.data[:] = 1
    return Vectors(words, {"lexicon": Part(matrix, list(columns))}, key_to_index=words)


def write_features(export: Export, path: Path) -> None:
    parts = export.vectors.parts.values()
    if not all(part.is_sparse and part.features and np.isin(part.matrix.data, (0, 1)).all() for part in parts):
        raise WordloreError(
            f"{_LABEL} stores only named features that are 0 or 1, and these vectors have other values. "
            "Save them as .lore."
        )
    export.validate_words(_LABEL, _FORBIDDEN_CHARACTERS)
    names, matrix = np.array(get_column_names(export.vectors), object), export.get_matrix().copy()
    matrix.eliminate_zeros()
    valid_name = re.compile(f"[^{_FORBIDDEN_CHARACTERS}{SURROGATES}]+")
    for name in names:
        if not valid_name.fullmatch(name) or NUMBER.fullmatch(name.encode()):
            raise WordloreError(f"{_LABEL} can't store the feature {name!r}. Rename it, or save as .lore.")

    def iter_lines() -> Iterator[bytes]:
        for word, start, end in zip(export.words, matrix.indptr, matrix.indptr[1:], strict=False):
            yield " ".join([word, *names[matrix.indices[start:end]]]).encode() + b"\n"

    export.validate_detection(_LABEL, iter_lines())
    with open_atomic_writer(path) as stream:
        stream.write(get_bom_prefix(export.words[0]))
        stream.writelines(iter_lines())
