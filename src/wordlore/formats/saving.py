"""`save`, and the resolution of an output's format from its extension or name."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wordlore._io.files import (
    COMPRESSION_SUFFIXES,
    StrPath,
    get_format_suffix,
    is_stream,
    replace_atomically,
    validate_output_path,
)
from wordlore._runtime.progress import ProgressCallback, ignore_progress
from wordlore.errors import InvalidValueError
from wordlore.formats import (
    delimited,
    features,
    license_notice,
    lore,
    npy,
    projector,
    stanford,
    static_embedding,
    word2vec,
)
from wordlore.formats.export import Export
from wordlore.formats.source import find_backing_file
from wordlore.formats.text_output import write_text
from wordlore.formatting import format_size
from wordlore.naming import Call
from wordlore.vectors import Vectors

_log = logging.getLogger(__name__)

_MAX_UNFORCED_BYTES = 10**9


class _Format(NamedTuple):
    write: Callable[[Export, Path], None]
    # The output size of each zero of a sparse part.
    bytes_per_zero: int = 4
    compressions: tuple[str, ...] = COMPRESSION_SUFFIXES
    is_directory: bool = False


_FORMATS = {
    "lore": _Format(lambda export, path: lore.write_lore(export.vectors, path), 0, ()),
    "glove": _Format(partial(write_text, header=False)),
    "word2vec": _Format(partial(write_text, header=True)),
    "word2vec-binary": _Format(word2vec.write_word2vec_binary),
    "stanford": _Format(stanford.write_stanford, 16, ()),
    "features": _Format(features.write_features, 0),
    "csv": _Format(delimited.write_delimited),
    "npy": _Format(npy.write_npy),
    "spacy": _Format(partial(write_text, header=True), compressions=(".gz",)),
    "projector": _Format(projector.write_projector, is_directory=True),
    "sentence-transformers": _Format(static_embedding.write_static_embedding, is_directory=True),
}
_FORMATS_BY_EXTENSION = {
    ".lore": "lore",
    ".txt": "glove",
    ".vec": "word2vec",
    ".bin": "word2vec-binary",
    ".csv": "csv",
    ".tsv": "csv",
    ".npy": "npy",
}


def resolve_output_format(path: StrPath, inputs: Iterable[object] = (), *, to: str | None = None) -> str:
    """Return `to`, or the format that the extension of `path` selects, after validating `path` for that format.

    Raises:
        InvalidValueError: If the format is unknown, or can't be written to a path of this type.
        WordloreError: If `path` is not writable, or is one of `inputs`.
    """
    target = Path(path)
    name = (
        _FORMATS_BY_EXTENSION.get(get_format_suffix(target), "glove" if is_stream(target) else None)
        if to is None
        else to.lower()
    )
    if name is None:
        raise InvalidValueError(
            f"{target} has no extension that selects a format. Use .lore, .txt (GloVe), .vec (word2vec text), .bin "
            f"(word2vec binary), .csv, .tsv or .npy, or specify a format, as in: {Call('Vectors.save', to='glove')}",
            parameter="path",
        )
    if name not in _FORMATS:
        raise InvalidValueError(
            f"Unknown output format {to!r}. The formats are: {', '.join(_FORMATS)}.", parameter="to"
        )
    if is_stream(target) and (_FORMATS[name].is_directory or name in ("npy", "stanford")):
        raise InvalidValueError(
            f"The format {name} has several files, so it can't be written to the stream {target}.", parameter="path"
        )
    if _FORMATS[name].is_directory:
        if target.exists() and not target.is_dir():
            raise InvalidValueError(
                f"{target} is a file, and the format {name} is a directory. Choose another path.", parameter="path"
            )
        validate_output_path(target / "config" if target.exists() else target)
        return name
    if target.suffix.lower() in {*COMPRESSION_SUFFIXES, ".zip"} - {*_FORMATS[name].compressions}:
        raise InvalidValueError(
            f"The format {name} can't be written as {target.suffix}. Remove that extension.", parameter="path"
        )
    validate_output_path(target, (find_backing_file(item) if isinstance(item, str | Path) else item for item in inputs))
    return name


def save(
    vectors: Vectors,
    path: StrPath,
    to: str | None = None,
    *,
    underscores: bool = False,
    force: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Write `vectors` atomically, in the format `to` or the one that the extension of `path` selects.

    `underscores` replaces the spaces in words. `force` allows sparse vectors to expand to more than 1 GB.
    """
    name, target = resolve_output_format(path, to=to), Path(path)
    output_format = _FORMATS[name]
    if underscores:
        vectors = _replace_spaces(vectors)
    export = Export.from_vectors(vectors, aliases=name not in ("lore", "projector"), progress=progress)
    if vectors.is_sparse and output_format.bytes_per_zero:
        _check_expanded_size(export, output_format.bytes_per_zero, force)
    if output_format.is_directory:
        _write_directory(target, partial(output_format.write, export))
    else:
        output_format.write(export, target)
    if name != "lore":
        license_notice.write_notice(target, vectors.sources)


def _check_expanded_size(export: Export, bytes_per_zero: int, force: bool) -> None:
    size = len(export.words) * export.dim * bytes_per_zero
    message = (
        f"These vectors are sparse: {len(export.words):,} rows of {export.dim:,} numbers, mostly zeros, take about "
        f"{format_size(size)} in this format, before any compression. To reduce them for other tools, use "
        f"{Call('Vectors.dense', width=300)}. The .lore format keeps them sparse."
    )
    if size > _MAX_UNFORCED_BYTES and not force:
        raise InvalidValueError(
            f"{message} To write them anyway, use: {Call('Vectors.save', force=True)}", parameter="force"
        )
    _log.warning("%s", message)


def _replace_spaces(vectors: Vectors) -> Vectors:
    replacements = {word: word.replace(" ", "_") for word in [*vectors.index_to_key, *vectors.aliases]}
    if len(set(replacements.values())) < len(replacements):
        originals: dict[str, str] = {}
        word = next(word for word, spelling in replacements.items() if originals.setdefault(spelling, word) != word)
        raise InvalidValueError(
            f"With underscores, {originals[replacements[word]]!r} and {word!r} are identical. Remove one of them.",
            parameter="underscores",
        )
    aliases = {replacements[alias]: replacements[word] for alias, word in vectors.aliases.items()}
    words = [replacements[word] for word in vectors.index_to_key]
    prefixes = {prefix: replacements[word] for prefix, word in vectors.prefixes.items()}
    return vectors.replace(words=words, aliases=aliases, prefixes=prefixes)


def _write_directory(directory: Path, write: Callable[[Path], None]) -> None:
    """Call `write` on a temporary directory, and then move its files into `directory`. Other files there are kept."""
    with tempfile.TemporaryDirectory(
        ".part", ".", directory if directory.is_dir() else directory.parent
    ) as temporary_directory:
        write(Path(temporary_directory))
        directory.mkdir(exist_ok=True)
        for file in Path(temporary_directory).iterdir():
            with replace_atomically(directory / file.name) as temporary:
                shutil.move(file, temporary)
