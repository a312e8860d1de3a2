"""Resolves a `corpus` argument to files, directories and archives, or to Python objects."""

import io
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Protocol, runtime_checkable

import xxhash

from wordlore._io.archives import ZipArchive, iter_members
from wordlore._io.container import MAGIC
from wordlore._io.files import StrPath, get_format_suffix, read_file, validate_input_file
from wordlore._io.tables import is_binary_table
from wordlore.config import ReaderOptions
from wordlore.corpus.readers.objects import is_data_frame
from wordlore.errors import InvalidTypeError, InvalidValueError, UnreadableError

if TYPE_CHECKING:
    from wordlore.corpus.chunks import Chunk

STANDARD_INPUT = Path("-")
CHECKPOINT_SUFFIX = ".checkpoint"
# Files up to this size are read in groups. Tar members are copied into memory for that.
SMALL_BYTES = 4 << 20


class CorpusFile(NamedTuple):
    """A file on disk, a pipe or a member of an archive.

    `name` is its path below `root`, the directory or archive that the user passed. `size` is None for a pipe.
    `read` returns all its bytes, and is set if it has a `size`. `status` is set for a regular file, as it was listed.
    """

    root: Path | None
    name: str
    label: str
    size: int | None
    open: Callable[[], AbstractContextManager[BinaryIO]]
    read: Callable[[], bytes] | None = None
    status: os.stat_result | None = None
    is_container: bool = False
    in_archive: bool = False
    # Whether it must be read before the next file is listed.
    is_sequential: bool = False

    @property
    def path(self) -> Path:
        return STANDARD_INPUT if self is _STANDARD_INPUT_FILE else Path(self.label)

    def preload_bytes(self) -> "CorpusFile":
        """Return a copy that has its bytes in memory. If they can't be read, its reader gets the error again."""
        assert self.read is not None
        try:
            return self._replace(read=io.BytesIO(self.read()).getvalue)
        except UnreadableError:
            return self

    @property
    def is_small(self) -> bool:
        return self.size is not None and self.size <= SMALL_BYTES

    @property
    def fields(self) -> dict[str, str]:
        directory, _, file = self.name.rpartition("/")
        return {"file": file, "folder": directory or os.path.abspath(self.label).rsplit(os.sep, 2)[-2]}  # noqa: PTH100

    def find_encoding(self, options: ReaderOptions) -> str | None:
        """Return the encoding of the last `GLOB=NAME` entry of `options.encoding` that matches, or None."""
        entries = reversed(options.encodings_by_pattern)
        return next((name for pattern, name in entries if self.matches(pattern)), None)

    def matches(self, pattern: str) -> bool:
        """Return whether the glob `pattern` matches any consecutive components of the file's relative path."""
        pattern = unicodedata.normalize("NFC", Path(pattern).as_posix())
        parts = unicodedata.normalize("NFC", self.name).split("/")
        paths = ["/".join(parts[start:stop]) for stop in range(1, len(parts) + 1) for start in range(stop)]
        root_path = unicodedata.normalize("NFC", (self.root or Path(self.label).parent).as_posix())
        pattern = pattern.removeprefix(f"{root_path}/")
        return any(path == pattern or fnmatchcase(path, pattern) for path in paths)


_STANDARD_INPUT_FILE = CorpusFile(None, "standard input", "standard input", None, lambda: nullcontext(sys.stdin.buffer))


@dataclass(frozen=True)
class Corpus:
    """Files, or else `items`: Python objects that are read once. `open_zips` caches a zip's directory by its label.

    A caller that has tokenized the text already passes `chunks`, each with a sample of its text, and empty `items`.
    """

    files: Sequence[CorpusFile] = ()
    items: Iterable[Any] | None = None
    open_zips: dict[str, ZipArchive] = field(default_factory=dict)
    chunks: "Iterable[tuple[Chunk, str]] | None" = None

    @cached_property
    def is_rereadable(self) -> bool:
        return self.items is None and all(file.status for file in self.files)

    @property
    def size(self) -> int:
        return sum(file.status.st_size for file in self.files if file.status)

    @property
    def plain_text_bytes(self) -> int:
        """The total size of the files whose names suggest plain text."""
        text_files = (
            file for file in self.files if file.name.endswith(".txt") or get_format_suffix(file.name) in ("", ".txt")
        )
        return sum(file.status.st_size for file in text_files if file.status)

    @property
    def file_identities(self) -> list[os.stat_result | Path]:
        """The files as inputs for `validate_output_path`, which then needs no system call for each."""
        return [file.status or file.path for file in self.files]

    def compute_fingerprint(self) -> str:
        """Return a hash of the files' bytes, or a random string if a file has changed since it was listed."""
        digest, buffer = xxhash.xxh3_128(), memoryview(bytearray(1 << 20))
        for file in self.files:
            assert file.status is not None
            try:
                with io.FileIO(file.label) as stream:
                    while length := stream.readinto(buffer):
                        digest.update(buffer[:length])
                    status = os.fstat(stream.fileno())
            except OSError:
                return os.urandom(16).hex()
            if (status.st_size, status.st_mtime_ns) != (file.status.st_size, file.status.st_mtime_ns):
                return os.urandom(16).hex()
            digest.update(b"\xfe")
        return digest.hexdigest()


@runtime_checkable
class DataFrame(Protocol):
    """A data frame of Polars, pandas or Arrow."""

    @property
    def columns(self) -> Any: ...


type CorpusLike = StrPath | DataFrame | Iterable[Any]


def find_corpus(corpus: Any) -> Corpus:
    """Resolve `corpus`. A single string or any path is a file or directory. Other items are documents."""
    if isinstance(corpus, Corpus):
        return corpus
    if isinstance(corpus, str | os.PathLike):
        return _list_files([corpus])
    if is_data_frame(corpus):
        return Corpus(items=corpus)
    if isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise InvalidTypeError(
            "The corpus must be a path, a data frame, or an iterable of paths, texts, token lists or records, "
            f"got {type(corpus).__name__}.",
            parameter="corpus",
        )
    items = iter(corpus)
    head = list(islice(items, 1))
    if head and isinstance(head[0], os.PathLike):
        head += items
        if all(isinstance(item, os.PathLike) for item in head):
            return _list_files(head)
    # Stop at the first string that is not a path, because each check is a system call.
    while head and isinstance(head[-1], str) and os.path.exists(head[-1]) and head[-1].strip("./"):  # noqa: PTH110
        next_items = list(islice(items, 1))
        if not next_items:
            raise InvalidValueError(
                f"These strings all name files, such as {head[0]!r}, but strings in a list are texts. "
                "To read the files, pass [Path(name) for name in names].",
                parameter="corpus",
            )
        head += next_items
    return Corpus(items=chain(head, items))


def _list_files(paths: Iterable[str | os.PathLike[str]]) -> Corpus:
    """List the files of `paths`. A directory is listed in order of name, without hidden files and containers."""
    files: list[CorpusFile] = []
    for argument in paths:
        path = Path(argument)
        if path == STANDARD_INPUT:
            files.append(_STANDARD_INPUT_FILE)
        elif os.path.isdir(path):  # noqa: PTH112
            if not (directory_files := list(_walk_directory(path, "", set()))):
                raise InvalidValueError(f"The directory {path} contains no files.", parameter="corpus")
            files += directory_files
        elif isinstance(argument, str) and _looks_like_text(argument):
            raise InvalidValueError(
                f"A single string is read as a path, but {argument[:40]!r} does not exist. Pass texts in a list.",
                parameter="corpus",
            )
        elif _is_workbook_sheet(path):
            workbook = probe_file(path.parent)
            files.append(workbook._replace(name=path.name, label=str(path), status=None))
        else:
            files.append(probe_file(path))
    return Corpus(files)


def probe_file(path: Path) -> CorpusFile:
    """Return the `CorpusFile` for a `path` that the user passed. Raise `WordloreError` if it is missing."""
    is_regular = path.is_file()
    return _probe_entry(None, path.name, str(path if is_regular else validate_input_file(path)), is_regular)


def _probe_entry(root: Path | None, name: str, path: str, is_regular: bool) -> CorpusFile:
    """Get the status of a regular file, and whether it is one of wordlore's containers. A pipe is not opened."""
    open_file: Callable[[], Any] = partial(open, path, "rb")
    if not is_regular:
        return CorpusFile(root, name, path, None, open_file)
    status, is_container = os.stat(path), False  # noqa: PTH116
    # A directory may have a million text files, so they are not opened here. The reader skips any container.
    if root is None or not name.endswith(".txt"):
        # Reading the corpus reports an error.
        with suppress(OSError), io.FileIO(path) as stream:
            is_container = stream.read(len(MAGIC)) == MAGIC
    size = status.st_size
    return CorpusFile(root, name, path, size, open_file, partial(read_file, path, size), status, is_container)


def _looks_like_text(argument: str) -> bool:
    """Return whether `argument` is not an existing path, and is too long or has too many spaces to be meant as one."""
    return (len(argument) > 250 or argument.count(" ") > 5) and not os.path.exists(argument)  # noqa: PTH110


def _is_workbook_sheet(path: Path) -> bool:
    return is_binary_table(path) and path.parent.is_file()


def _is_hidden(name: str) -> bool:
    """Return whether `name` is a hidden or system file. Microsoft Office's lock files start with ~$."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _walk_directory(root: Path, name_prefix: str, visited: set[Path]) -> Iterator[CorpusFile]:
    """Yield the files of the directory `root / name_prefix`, recursively. `visited` stops cycles of links."""
    directory = root / name_prefix
    visited.add(directory.resolve())
    path_prefix = str(directory / "_")[:-1]
    with os.scandir(directory) as listing:
        entries = sorted(listing, key=attrgetter("name"))
    for entry in entries:
        name = entry.name
        if _is_hidden(name):
            continue
        # Unlike the methods of `entry`, those of os.path raise no error for a link that cannot be followed.
        path, is_link = path_prefix + name, entry.is_symlink()
        if os.path.isdir(path) if is_link else entry.is_dir():  # noqa: PTH112
            if not name.endswith(CHECKPOINT_SUFFIX) and Path(path).resolve() not in visited:
                yield from _walk_directory(root, f"{name_prefix}{name}/", visited)
        else:
            file = _probe_entry(root, name_prefix + name, path, os.path.isfile(path) if is_link else entry.is_file())  # noqa: PTH113
            if not file.is_container:
                yield file


def iter_archived_files(
    archive: CorpusFile, open_zips: dict[str, ZipArchive], advance: Callable[[int], None]
) -> Iterator[CorpusFile]:
    """Yield the members of `archive`. If the user passed it directly, it is their root, like a directory.

    A zip stays in `open_zips` until it has been listed to its end.
    """
    path, is_zip = Path(archive.label), get_format_suffix(archive.label) == ".zip"
    if is_zip and archive.label not in open_zips:
        open_zips[archive.label] = ZipArchive(path)
    root, name_parts = archive.root or path, [archive.name] * (archive.root is not None)
    for member in open_zips[archive.label].iter_members(advance) if is_zip else iter_members(path, advance):
        parts = [part for part in member.name.split("/") if part not in ("", ".", "..")]
        if any(map(_is_hidden, parts)):
            continue
        name, label = "/".join(name_parts + parts), "/".join([archive.label, *parts])
        file = CorpusFile(root, name, label, member.size, member.open, member.read, in_archive=True)
        if is_zip:
            yield file
        elif file.is_small:
            stream = io.BytesIO(data := member.read())
            yield file._replace(open=partial(io.BytesIO, data), read=stream.getvalue)
        else:
            yield file._replace(is_sequential=True)
    open_zips.pop(archive.label, None)
