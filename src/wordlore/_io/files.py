"""Reading files and streams that may be compressed, and writing files atomically."""

import codecs
import io
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from wordlore.errors import InvalidValueError, WordloreError
from wordlore.naming import Param

StrPath = str | os.PathLike[str]

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
# The magic numbers of those formats.
COMPRESSION_MAGIC = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd")
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_SEPARATORS = f"/{os.sep}"


def get_format_suffix(path: StrPath) -> str:
    """Return the lower-case suffix that identifies the format of `path`: `.txt` for `a.TXT.gz`."""
    name = os.fspath(path).lower().rstrip(_SEPARATORS).rpartition(os.sep)[2].rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    if stem and f".{extension}" in COMPRESSION_SUFFIXES:
        stem, _, extension = stem.rpartition(".")
    return f".{extension}" if stem and extension else ""


def read_file(path: str, size: int) -> bytes:
    """Return the bytes of the file at `path`, which is expected to have `size` of them, in few system calls."""
    descriptor = os.open(path, READ_FLAGS)
    try:
        data = os.read(descriptor, size + 1)
        while len(data) != size and (rest := os.read(descriptor, 1 << 20)):
            data, size = data + rest, -1
        return data
    finally:
        os.close(descriptor)


def validate_input_file(path: StrPath) -> Path:
    """Return `path` as a `Path`. Raise `WordloreError` if it is missing or a directory."""
    path = Path(path)
    if not path.exists():
        raise WordloreError(f"{path} does not exist. Check the file name and the directory.")
    if path.is_dir():
        raise WordloreError(f"{path} is a directory. Specify a file in it.")
    return path


def make_unique_names(paths: Sequence[StrPath], reserved_names: Sequence[str] = ()) -> list[str]:
    """Return the file name of each of `paths`, or the path if two names are equal. Duplicates get a numeric suffix."""
    file_names, used_names = [Path(path).name for path in paths], list(reserved_names)
    for path, file_name in zip(paths, file_names, strict=True):
        base = file_name if file_names.count(file_name) == 1 else str(path)
        candidates = chain([base], (f"{base} {number}" for number in count(2)))
        used_names.append(next(name for name in candidates if name not in used_names))
    return used_names[len(reserved_names) :]


def find_unused_path(preferred_path: Path) -> Path:
    """Return `preferred_path`, with the lowest unused number from 2 appended to its stem if it exists."""
    numbered = (preferred_path.with_stem(f"{preferred_path.stem}{number}") for number in count(2))
    return next(path for path in chain([preferred_path], numbered) if not path.exists())


class _CallbackStream(io.RawIOBase):
    def __init__(self, readinto: Callable[[Any], int]) -> None:
        self.readinto = readinto  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True


class _BufferedStream(io.BufferedReader):
    # TextIOWrapper reads 8 kB at a time with `read1`, which would bypass the buffer.
    read1 = io.BufferedReader.read


def make_stream(readinto: Callable[[Any], int]) -> io.BufferedReader:
    """Return a buffered stream over `readinto`, which fills a buffer and returns the number of bytes written."""
    return _BufferedStream(_CallbackStream(readinto), 1 << 17)


def join_blocks(blocks: Iterable[bytes]) -> io.BufferedReader:
    """Return a stream of the bytes of `blocks`, which are requested as they are needed."""
    remaining, current = filter(None, blocks), io.BytesIO()

    def readinto(buffer: Any) -> int:
        nonlocal current
        if not (count := current.readinto(buffer)):
            current = io.BytesIO(next(remaining, b""))
        return count or current.readinto(buffer)

    return make_stream(readinto)


@contextmanager
def decompress_stream(raw_stream: BinaryIO, name: StrPath) -> Iterator[BinaryIO]:
    """Yield the content of `raw_stream`, decompressed if necessary. `name` identifies it in error messages."""
    from xopen import xopen

    def readinto(buffer: Any) -> int:
        try:
            return cast(io.BufferedIOBase, stream).readinto(buffer)
        # The errors of the decompressors share no base class.
        except Exception as error:
            raise WordloreError(f"{name} is corrupt or truncated ({error}). Replace it with an intact copy.") from error

    with xopen(raw_stream, "rb", threads=0) as stream:
        yield stream if stream is raw_stream else make_stream(readinto)


@contextmanager
def open_bytes(path: StrPath) -> Iterator[BinaryIO]:
    """Open `path` for binary reading, and decompress it if necessary."""
    with validate_input_file(path).open("rb") as raw_stream, decompress_stream(raw_stream, path) as stream:
        yield stream


@contextmanager
def decode_stream(
    stream: BinaryIO, name: object, encoding: str = "utf-8", newline: str | None = None
) -> Iterator[TextIO]:
    """Yield `stream` as text, without a byte order mark. `name` identifies it in error messages."""
    try:
        codec = codecs.lookup(encoding).name
        text = io.TextIOWrapper(stream, encoding="utf-8-sig" if codec == "utf-8" else codec, newline=newline)
    except LookupError:
        raise InvalidValueError(
            f"{Param('encoding', encoding)} is unknown. Examples: utf-8, utf-16, cp1252, latin-1.", parameter="encoding"
        ) from None
    try:
        yield text
    except UnicodeError as error:
        raise WordloreError(
            f"{name} is not {encoding} text. Save it as UTF-8, or specify its encoding with {Param('encoding')} "
            "(cp1252 and utf-16 are common on Windows).",
            parameter="encoding",
        ) from error
    finally:
        text.detach()


@contextmanager
def open_text(path: StrPath, encoding: str = "utf-8", newline: str | None = None) -> Iterator[TextIO]:
    """Open `path` as text in `encoding`, and decompress it if necessary."""
    with open_bytes(path) as stream, decode_stream(stream, path, encoding, newline) as text:
        yield text


def _make_temporary_path(target: Path) -> Path:
    # The suffix of `target` stays last, because it selects the compression.
    return target.with_name(f".{secrets.token_hex(4)}.part{target.suffix.lower()}")


def find_standard_descriptor(path: StrPath) -> int | None:
    """Return 1 or 2 if `path` is `-` or a name of standard output or error, such as /dev/stdout. Else None."""
    if os.fspath(path) == "-":
        return 1
    return next((descriptor for descriptor in (1, 2) if _is_same_file(path, descriptor)), None)


def is_stream(path: StrPath) -> bool:
    """Return whether `path` is standard output, a device or a pipe, next to which no file can be written."""
    target = Path(path)
    return find_standard_descriptor(path) is not None or (
        target.exists() and not target.is_file() and not target.is_dir()
    )


def _is_same_file(path: StrPath, other: object) -> bool:
    """Return whether `path` is the file `other`: a path, a descriptor or an open file. Other objects never match."""
    try:
        path_or_descriptor = other if isinstance(other, str | os.PathLike | int) else other.fileno()  # type: ignore[attr-defined]
        if not isinstance(path_or_descriptor, int) and Path(path).resolve() == Path(path_or_descriptor).resolve():
            return True
        return os.path.samestat(Path(path).stat(), os.stat(path_or_descriptor))  # noqa: PTH116
    except (OSError, ValueError, AttributeError):
        return False


def validate_output_path(path: StrPath, inputs: Iterable[object] = ()) -> None:
    """Raise `WordloreError` if `path` can't be written or is one of `inputs`.

    `inputs` are paths, results of `os.stat`, open files, `-` for standard input, and the other outputs of the job.
    """
    target = Path(path)
    if target.is_dir():
        raise WordloreError(f"{target} is a directory. Specify a file to write.")
    is_regular_file = str(target) != "-" and (target.is_file() or not target.exists())
    files = (0 if isinstance(other, str | Path) and str(other) == "-" else other for other in inputs)
    status = target.stat() if target.is_file() else None
    if is_regular_file and any(
        status and os.path.samestat(status, other)
        if isinstance(other, os.stat_result)
        else _is_same_file(target, other)
        for other in files
    ):
        raise WordloreError(
            f"{target} is also an input or another output, and would be overwritten. Choose another path."
        )
    if is_stream(target):
        return
    probe = _make_temporary_path(target.resolve())
    try:
        probe.touch(exist_ok=False)
    except OSError as error:
        raise WordloreError(f"Can't write {target}: {error.strerror}. Choose a writable directory.") from error
    probe.unlink()


def _open_output_stream(path: StrPath) -> BinaryIO:
    """Open the stream `path`. Standard output is not reopened by name, which would truncate a redirected log."""
    if (descriptor := find_standard_descriptor(path)) is None:
        return Path(path).open("wb")
    sys.stdout.flush()
    return open(descriptor, "wb", closefd=False)


@contextmanager
def replace_atomically(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces `path`, keeping its permissions, if the block raises no exception.

    A stream is never replaced. The temporary file is copied to it.
    """
    validate_output_path(path)
    if is_stream(path):
        with tempfile.TemporaryDirectory(prefix="wordlore-") as directory:
            yield (temporary := _make_temporary_path(Path(directory, Path(path).name)))
            with temporary.open("rb") as source, _open_output_stream(path) as stream:
                shutil.copyfileobj(source, stream)
        return
    target = Path(path).resolve()
    temporary, old_status = _make_temporary_path(target), target.stat() if target.exists() else None
    try:
        temporary.touch(0o600 if old_status else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as completed_file:
            os.fsync(completed_file.fileno())
        if old_status:
            with suppress(OSError, AttributeError):
                os.chown(temporary, -1, old_status.st_gid)
                os.chown(temporary, old_status.st_uid, -1)
            with suppress(OSError):
                temporary.chmod(stat.S_IMODE(old_status.st_mode))
        temporary.replace(target)
    except PermissionError as error:
        raise WordloreError(
            f"Can't replace {path}: another program may have it open. Close that program, or choose another path."
        ) from error
    except OSError as error:
        raise WordloreError(f"Can't write {path}: {error.strerror or error}. An existing file is unchanged.") from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def open_atomic_writer(path: StrPath) -> Iterator[BinaryIO]:
    """Open `path` for an atomic write, compressed according to its suffix. A plain stream is written directly."""
    from xopen import xopen

    if is_stream(path) and Path(path).suffix.lower() not in COMPRESSION_SUFFIXES:
        with _open_output_stream(path) as stream:
            yield stream
    else:
        with replace_atomically(path) as temporary, xopen(temporary, "wb", threads=0) as stream:
            yield stream
