"""The members of zip and tar archives, as streams. Nothing is extracted to disk."""

import io
import os
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from lzma import LZMAError
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple

from wordlore._io.files import READ_FLAGS, decompress_stream, get_format_suffix, make_stream
from wordlore.errors import UnreadableError, WordloreError
from wordlore.formatting import format_size

try:
    # xopen requires ISA-L on the platforms that have a build of it.
    from isal import isal_zlib as fast_zlib
except ImportError:
    fast_zlib = zlib  # type: ignore[misc]

# Text compresses by a factor of 3 to 10. An archive is rejected if it exceeds both this ratio and this size.
MAX_EXPANSION_RATIO, EXPANSION_ALLOWANCE_BYTES = 100, 200_000_000
_ARCHIVE_SUFFIXES = (
    ".zip",
    ".tar",
    ".tgz",
    ".tbz",
    ".tbz2",
    ".txz",
    ".tar.gz",
    ".tar.bz",
    ".tar.bz2",
    ".tar.xz",
    ".tar.zst",
)
# zipfile raises RuntimeError for an encrypted member or an unknown compression method.
_ARCHIVE_ERRORS: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    LZMAError,
    EOFError,
    OSError,
    RuntimeError,
)
# A zip member's local header: its signature, and the lengths of the name and the extra field that follow it.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_MAX_EXTRA_BYTES = 256
# The flags of a zip member that is encrypted or a patch.
_SPECIAL_FLAGS = 0x61


class Member(NamedTuple):
    """A file in an archive. `open` streams it, and `read` returns all its bytes.

    A tar member can be read only until the next member is requested.
    """

    name: str
    size: int
    open: Callable[[], BinaryIO]
    read: Callable[[], bytes]


def is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def validate_expansion(size: int, compressed_size: int, label: str) -> None:
    """Raise `WordloreError` if `compressed_size` bytes expand to a `size` that suggests a decompression bomb."""
    if size > max(MAX_EXPANSION_RATIO * compressed_size, EXPANSION_ALLOWANCE_BYTES):
        raise WordloreError(
            f"{label} expands past the limit of {MAX_EXPANSION_RATIO} times its size, to {format_size(size)} or more. "
            "If you trust it, extract it first."
        )


@contextmanager
def _translate_errors(label: str, *extra_errors: type[Exception]) -> Iterator[None]:
    """Raise `UnreadableError` for an error of an archive library, or one of `extra_errors`."""
    try:
        yield
    except _ARCHIVE_ERRORS + extra_errors as error:
        cause = "it is password-protected" if "password" in str(error) else error
        raise UnreadableError(f"{label} is corrupt or can't be extracted ({cause})") from None


@contextmanager
def add_corruption_hint() -> Iterator[None]:
    """Append a hint to an `UnreadableError`. A corpus doesn't use this, since it has one hint for all its files."""
    try:
        yield
    except UnreadableError as error:
        raise WordloreError(f"{error}. Delete it, or replace it with an intact copy.") from error


def _open_member(open_member: Callable[[], IO[bytes] | None], label: str) -> BinaryIO:
    def readinto(buffer: Any) -> int:
        with _translate_errors(label):
            return stream.readinto(buffer)  # type: ignore[union-attr, no-any-return]

    with _translate_errors(label):
        stream = open_member()
    return make_stream(readinto)


def _read_member(open_member: Callable[[], IO[bytes] | None], label: str) -> bytes:
    return _open_member(open_member, label).read()


class ZipArchive:
    """A zip file whose members can be read from any thread, until it is closed or garbage-collected."""

    def __init__(self, path: Path) -> None:
        self._label = str(path)
        with _translate_errors(self._label):
            self._archive = zipfile.ZipFile(path)
        validate_expansion(sum(entry.file_size for entry in self._archive.infolist()), path.stat().st_size, self._label)
        # NUL sorts first and is in no name, so this compares paths component by component.
        self._entries = sorted(self._archive.infolist(), key=lambda entry: entry.filename.replace("/", "\0"))

    def close(self) -> None:
        self._archive.close()

    def iter_members(self, advance: Callable[[int], None]) -> Iterator[Member]:
        """Yield the files in order of name, and call `advance` with the compressed size of each."""
        for entry in self._entries:
            if not entry.is_dir() and not stat.S_ISLNK(entry.external_attr >> 16):
                yield Member(
                    entry.filename, entry.file_size, partial(self._open_entry, entry), partial(self._read_entry, entry)
                )
            advance(entry.compress_size)

    def _open_entry(self, entry: zipfile.ZipInfo) -> BinaryIO:
        return _open_member(partial(self._archive.open, entry), self._label)

    def _read_entry(self, entry: zipfile.ZipInfo) -> bytes:
        """Inflate in one call, and without zipfile's lock. Other methods, and all errors, are left to zipfile."""
        if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not entry.flag_bits & _SPECIAL_FLAGS:
            try:
                data = self._read_compressed(entry)
                if entry.compress_type == zipfile.ZIP_DEFLATED:
                    data = fast_zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, entry.file_size + 1)
                if len(data) == entry.file_size and fast_zlib.crc32(data) == entry.CRC:
                    return data
            except (OSError, struct.error, fast_zlib.error):  # type: ignore[misc]
                pass
        return self._open_entry(entry).read()

    def _read_compressed(self, entry: zipfile.ZipInfo) -> bytes:
        # A corrupt directory may claim any size.
        size = min(entry.compress_size, 2 * entry.file_size + 64)
        descriptor = os.open(self._label, READ_FLAGS)
        try:
            os.lseek(descriptor, entry.header_offset, os.SEEK_SET)
            data = os.read(descriptor, _LOCAL_HEADER.size + 4 * len(entry.filename) + _MAX_EXTRA_BYTES + size)
        finally:
            os.close(descriptor)
        signature, name_length, extra_length = _LOCAL_HEADER.unpack_from(data)
        start = _LOCAL_HEADER.size + name_length + extra_length
        return data[start : start + size] if signature == b"PK\3\4" else b""


def iter_members(path: Path, advance: Callable[[int], None] = lambda size: None) -> Generator[Member]:
    """Yield the files of the archive `path`: a zip's in order of name, and a tar's in stored order.

    `advance` is called with the number of compressed bytes that were consumed.
    """
    label, size = str(path), path.stat().st_size
    if get_format_suffix(path) == ".zip":
        with closing(ZipArchive(path)) as archive:
            yield from archive.iter_members(advance)
        return
    with _translate_errors(label), path.open("rb") as compressed:
        expanded_bytes = offset = 0
        with (
            decompress_stream(compressed, label) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as tar,
        ):
            for info in tar:
                validate_expansion(expanded_bytes := expanded_bytes + tarfile.BLOCKSIZE + info.size, size, label)
                if info.isfile():
                    arguments = (partial(tar.extractfile, info), label)
                    yield Member(
                        info.name, info.size, partial(_open_member, *arguments), partial(_read_member, *arguments)
                    )
                advance(compressed.tell() - offset)
                offset = compressed.tell()


@contextmanager
def open_package(data: bytes, label: str) -> Iterator[zipfile.ZipFile]:
    """Open a document that is a zip of XML files. A missing or malformed part raises `UnreadableError`."""
    with _translate_errors(label, LookupError, SyntaxError, UnicodeError), zipfile.ZipFile(io.BytesIO(data)) as package:
        validate_expansion(sum(entry.file_size for entry in package.infolist()), len(data), label)
        yield package
