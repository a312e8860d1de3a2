"""`load`, which reads vector files of every format."""

import codecs
import io
import logging
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from wordlore._io import container
from wordlore._io.files import StrPath, decode_stream, join_blocks
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.errors import InvalidValueError, WordloreError, format_word_list
from wordlore.formats import (
    delimited,
    detection,
    fasttext,
    features,
    license_notice,
    lore,
    npy,
    stanford,
    text,
    word2vec,
)
from wordlore.formats.rows import LoadOptions
from wordlore.formats.source import VectorFile, find_backing_file, open_vector_file, peek_head
from wordlore.naming import Call
from wordlore.validation import Hint, PositiveInt, validate_parameters_with, validate_value
from wordlore.vectors import Vectors
from wordlore.vectors.lookup import fold_word, list_likely_variants

_log = logging.getLogger(__name__)

_READERS = {
    "glove": text.read_text,
    "word2vec": text.read_text,
    "word2vec-binary": word2vec.read_word2vec_binary,
    "features": features.read_features,
    "csv": delimited.read_delimited,
    "npy": npy.read_npy,
}
# The keywords of gensim's load_word2vec_format.
_KEYWORD_HINTS = dict.fromkeys(["binary", "no_header"], "Omit it: the format is detected from the content.")

type InputFormat = Literal[
    "lore", "glove", "word2vec", "word2vec-binary", "features", "csv", "npy", "stanford", "fasttext"
]
type VectorsLike = Annotated[Vectors | StrPath, Hint("Wrap words and a matrix in wordlore.Vectors.")]


@validate_parameters_with(_KEYWORD_HINTS)
def load(
    path: StrPath,
    *,
    limit: PositiveInt | None = None,
    words: Iterable[str] | None = None,
    encoding: str = "utf-8",
    vocab: StrPath | None = None,
    format: InputFormat | None = None,
    header: bool | None = None,
    mmap: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Vectors:
    """Load a vector file, whose format is detected from its content.

    Args:
        path: The file, which may be compressed. A member of a zip is named like `glove.6B.zip/glove.6B.50d.txt`.
        limit: The maximum number of words to load, from the start of the file.
        words: The only words to load. They keep the file's order, and a variant replaces a word that is absent.
        encoding: The encoding of the words.
        vocab: The vocabulary file of Stanford's vectors.bin, if it is not in the same directory.
        format: The format, to override detection.
        header: Whether a table has a header row. By default it is detected.
        mmap: Whether to memory-map a `.lore` file, so that processes share its pages. The file must not be overwritten
            while it is mapped.
        progress: A callback that receives progress updates.

    Returns:
        The vectors.

    Raises:
        InvalidValueError: If an argument is out of range, or the file has none of `words`.
        InvalidTypeError: If an argument has the wrong type.
        WordloreError: If the file is missing, corrupt or not a vector file.
    """
    options = LoadOptions(
        limit, None if words is None else frozenset(words), resolve_encoding(encoding), progress, header
    )
    return read_vector_file(path, options, vocab, format, mmap)[0]


def as_vectors(
    vectors: VectorsLike, *, limit: int | None = None, progress: ProgressCallback = ignore_progress
) -> Vectors:
    """Return `vectors`, loaded if it is a path, and restricted to its first `limit` words."""
    if isinstance(vectors, Vectors):
        return _select_words(vectors, LoadOptions(limit))
    validate_value("vectors", vectors, VectorsLike)
    return load(vectors, limit=limit, progress=progress)


def resolve_encoding(encoding: str) -> str:
    """Return the canonical name of `encoding`. Raise `WordloreError` unless it is a known text encoding."""
    with decode_stream(io.BytesIO(), "", encoding):
        return codecs.lookup(encoding).name.removesuffix("-sig")


def read_vector_file(
    path: StrPath, options: LoadOptions, vocab: StrPath | None = None, format: str | None = None, mmap: bool = False
) -> tuple[Vectors, str]:
    """Return the vectors in `path`, and the name of the file's format."""
    if format == "lore" or container.read_container_type(path):
        # Selected rows are copied from a memory map, so that memory use is proportional to the result.
        is_subset = options.limit is not None or options.words is not None
        vectors, format = _select_words(lore.read_lore(path, mapped=mmap or is_subset), options), "lore"
    else:
        vectors, format = _read_external_format(
            path, _add_word_variants(options), vocab, format or (vocab and "stanford") or None
        )
        vectors = vectors if options.words is None else _select_words(vectors, options)
        if sources := license_notice.read_notice(find_backing_file(path)):
            vectors = vectors.replace(sources=sources)
    if options.words is not None:
        missing = sorted(word for word in options.words if word not in vectors and vectors.find(word) is None)
        if len(missing) == len(options.words):
            raise InvalidValueError(f"{path} has none of the requested words. Check their spelling.", parameter="words")
        if missing and len(vectors) != options.limit:
            _log.warning(
                "%s lacks %d of the %d words: %s", path, len(missing), len(options.words), format_word_list(missing)
            )
    elif not len(vectors) and format != "lore":
        raise WordloreError(f"{path} has no words. Copy or create it again.")
    return vectors, format


def _select_words(vectors: Vectors, options: LoadOptions) -> Vectors:
    if options.words is None:
        return vectors.take(range(min(options.limit, len(vectors)))) if options.limit else vectors
    matches = (vectors.get_index(word) if word in vectors else vectors.find(word) for word in options.words)
    rows = sorted({row for row in matches if row is not None})
    selected = vectors.take(rows[: options.limit])
    requested_words = options.words | set(map(fold_word, options.words))
    return selected.replace(
        aliases={alias: word for alias, word in selected.aliases.items() if alias in requested_words}
    )


def _add_word_variants(options: LoadOptions) -> LoadOptions:
    """Add the spellings that the lookup may fall back on to `options.words`, because a file is read only once."""
    if options.words is None:
        return options
    spellings = {spelling for word in options.words for spelling in list_likely_variants(word, fold_word(word))}
    cased = {case(spelling) for spelling in spellings for case in (str.title, str.capitalize, str.upper)}
    return replace(options, limit=None, words=options.words | spellings | cased, stop_after=options.words)


def _read_external_format(
    path: StrPath, options: LoadOptions, vocab: StrPath | None, format: str | None
) -> tuple[Vectors, str]:
    with ExitStack() as stack:
        source = stack.enter_context(open_vector_file(path))
        if format == "fasttext" or (not format and source.head.startswith(fasttext.MAGIC)):
            return _select_words(fasttext.read_fasttext(source, options.encoding), options), "fasttext"
        if options.encoding != "utf-8" and _is_text(source, format, options.encoding):
            decoded = stack.enter_context(decode_stream(source.stream, source.name, options.encoding))
            # The readers parse UTF-8.
            source = peek_head(source.name, join_blocks(iter(lambda: decoded.read(1 << 20).encode(), b"")), None)
            options = replace(options, encoding="utf-8")
        format = format or detection.detect_format(source)
        if format != "stanford":
            return _READERS[format](source, options), format
        if vocabulary := vocab or stanford.find_vocabulary(Path(path)):
            return stanford.read_stanford(source, options, vocabulary), format
        raise WordloreError(
            f"{source.name} is not a vector file in a known format, or is corrupt. If it is Stanford's vectors.bin, "
            f"put its vocab.txt in the same directory, or use: {Call('load', vocab='FILE')}"
        )


def _is_text(source: VectorFile, format: str | None, encoding: str) -> bool:
    if format:
        return format not in ("word2vec-binary", "stanford", "npy")
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    return is_wide or not (b"\0" in source.head or detection.is_word2vec_binary(source))
